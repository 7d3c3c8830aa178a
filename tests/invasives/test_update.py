import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyogrio
import pytest

import geotools
from geotools.invasives.read.model_file import read_model
from geotools.invasives.simulation import sightings_on

SCORES = ["season_score", "location_score", "credibility", "probability", "rank", "reason"]
# A process that dies with an update half written: its small cache spills into the file.
KILLED = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE reports SET verdict = 1, id = id || hex(zeroblob(500))")
os._exit(1)
"""


@pytest.fixture
def model(invasion, tmp_path):
    earlier = sightings_on(invasion, pd.Timestamp("2023-08-01"))
    geotools.credibility(reports=earlier, clusters=0, model=tmp_path / "model.gpkg")
    return tmp_path / "model.gpkg"


def test_the_updated_file_scores_as_a_new_fit(model, sightings):
    geotools.credibility_update(model=model, reports=sightings)
    once = model.read_bytes()
    again = geotools.credibility_update(model=model, reports=sightings)
    assert again.summary["update"] == {"added": 0, "changed": 0, "same": len(sightings)}
    assert model.read_bytes() == once
    refitted = geotools.credibility(reports=sightings, clusters=0)
    pd.testing.assert_frame_equal(again.table[SCORES], refitted.table[SCORES])


def test_updated_leaves_the_model_alone(model, sightings, tmp_path):
    before = model.read_bytes()
    geotools.credibility_update(model=model, reports=sightings, updated=tmp_path / "new.sqlite")
    assert model.read_bytes() == before
    assert sorted(read_model(tmp_path / "new.sqlite").ids[""]) == sorted(sightings["id"])


def test_a_model_in_memory_is_left_alone_too(few):
    fitted = geotools.credibility(reports=few, clusters=0)
    verdicts = pd.DataFrame({"id": ["e", "unheard of"], "status": "confirmed"})
    update = geotools.credibility_update(model=fitted, reports=verdicts)
    assert update.summary["rows"]["dropped"] == {"with no usable position": 1}
    neighbour = few.tail(1).assign(id="f", latitude=49.0)
    before, after = (
        geotools.credibility_update(model=source, reports=neighbour).table.iloc[0]
        for source in (fitted, update)
    )
    assert before["new_area"] and not after["new_area"]
    assert after["probability"] > 0.5 > before["probability"]


def test_a_list_of_verdicts_changes_no_sighting(few):
    verdicts = pd.DataFrame({"id": ["d"], "status": "rejected", "date": "2021-01-10"})
    fitted = geotools.credibility(reports=few, clusters=0, method="paper")
    update = geotools.credibility_update(model=fitted, reports=verdicts)
    assert update.summary["update"]["changed"] == 1
    assert update.table["season_score"].tolist() == [1]


def test_the_model_remembers_the_status_words(few, tmp_path):
    path = tmp_path / "model.sqlite"
    geotools.credibility(reports=few.replace("positive", "ja"), positive="ja", model=path)
    update = geotools.credibility_update(model=path, reports=few.tail(1).assign(status="Ja"))
    assert update.summary["verdicts"]["confirmed"] == 3


def test_the_model_remembers_the_named_columns(few, tmp_path):
    path, named = tmp_path / "model.sqlite", {"id_field": "nr", "status_field": "oordeel"}
    dutch = few.rename(columns={"id": "nr", "status": "oordeel"})
    geotools.credibility(reports=dutch, model=path, **named)
    for table, changed in ((dutch.replace("unverified", "negative"), 2), (few.head(3), 0)):
        update = geotools.credibility_update(model=path, reports=table).summary["update"]
        assert update == {"added": 0, "changed": changed, "same": 3}


@pytest.mark.parametrize(
    ("first", "second"), [("007", "7"), ("{AB-1}", "ab-1"), ("x", None), (None, "x")]
)
def test_a_sighting_whose_id_was_lost_or_respelt_does_not_count_twice(few, first, second):
    fitted = geotools.credibility(reports=few.assign(id=[first, *"bcde"]), clusters=0)
    with pytest.raises(geotools.InputError, match="would count twice"):
        geotools.credibility_update(model=fitted, reports=few.assign(id=[second, *"bcde"]))


def test_a_second_sighting_from_one_place_and_day_is_added(few):
    fitted = geotools.credibility(reports=few, clusters=0)
    update = geotools.credibility_update(model=fitted, reports=few.head(1).assign(id="f"))
    assert update.summary["update"]["added"] == 1


def test_verdicts_and_dates_go_only_when_a_file_says_so(few):
    fitted = geotools.credibility(reports=few, clusters=0)
    blank = few.assign(status="")
    for table in (few.drop(columns="status"), few.drop(columns="detection_date"), blank):
        silent = geotools.credibility_update(model=fitted, reports=table)
        assert silent.summary["update"]["changed"] == 0
    log = pd.concat([blank, few.head(1).assign(status="negative")])
    verdicts = geotools.credibility_update(model=fitted, reports=log).summary["verdicts"]
    assert verdicts == {"confirmed": 1, "rejected": 2, "unchecked": 2}
    stale = geotools.credibility_update(model=fitted, reports=few.assign(status="pending"))
    assert stale.summary["verdicts"]["unchecked"] == 5
    assert "3 reports had a verdict" in stale.summary["checks"][-1]["message"]


def test_a_file_with_no_news(model, few):
    assert geotools.credibility_update(model=model, reports=few.head(0)).table.empty


def test_an_id_used_again_is_refused(few):
    fitted = geotools.credibility(reports=few, clusters=0)
    other = few.assign(latitude=47.0, submission_date="2020-09-01")
    with pytest.raises(geotools.InputError, match="another place and day"):
        geotools.credibility_update(model=fitted, reports=other)


def test_an_output_that_fails_leaves_the_model_whole(model, sightings, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = model.read_bytes()
    monkeypatch.setattr("geotools.doors.outputs.write", full_disk)
    with pytest.raises(geotools.InputError, match="No space"):
        geotools.credibility_update(model=model, reports=sightings, output=tmp_path / "out.csv")
    assert model.read_bytes() == before


def test_an_update_that_stops_halfway_leaves_the_model_whole(model, sightings, tmp_path):
    with closing(sqlite3.connect(model)) as database:
        database.execute(
            "CREATE TRIGGER stop BEFORE INSERT ON reports WHEN (SELECT count(*) FROM reports) > "
            f"{len(sightings) - 10} BEGIN SELECT RAISE(FAIL, 'stopped'); END"
        )
    before = model.read_bytes()
    with pytest.raises(geotools.InputError, match="stopped"):
        geotools.credibility_update(model=model, reports=sightings, output=tmp_path / "out.csv")
    assert model.read_bytes() == before
    assert not (tmp_path / "out.csv").exists()


def test_a_killed_update_is_undone_on_reading(model):
    ids, before = read_model(model).ids[""], model.read_bytes()
    subprocess.run([sys.executable, "-c", KILLED, model], check=False)
    assert model.read_bytes() != before
    assert read_model(model).ids[""].equals(ids)


def test_the_model_opens_as_a_geopackage(model):
    assert len(pyogrio.read_dataframe(model, layer="reports")) == len(read_model(model).ids[""])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE credibility_model SET format_version = 3", "has model format 3"),
        ("DROP TABLE credibility_model", "cannot be used as a credibility model"),
        ("UPDATE credibility_model SET settings = '{'", "is damaged"),
        ("UPDATE reports SET latitude = 'north'", "is damaged"),
    ],
)
def test_a_model_that_cannot_be_read(model, few, damage, message):
    with closing(sqlite3.connect(model)) as database, database:
        database.execute(damage)
    with pytest.raises(geotools.InputError, match=message):
        geotools.credibility_update(model=model, reports=few)


def test_a_model_of_format_1_opens_whole_and_takes_news(samples, tmp_path):
    """geotools 0.1.0 wrote the file from the sample reports."""
    path = Path(shutil.copyfile(Path(__file__).parent / "stored/hornets.sqlite", tmp_path / "m.db"))
    reports, before = samples / "hornet_reports.csv", path.read_bytes()
    opened = geotools.credibility_update(model=path, reports=reports, updated=tmp_path / "new.db")
    assert path.read_bytes() == before
    assert opened.summary["update"] == {"added": 0, "changed": 0, "same": len(opened.table)}
    assert sorted(read_model(path).ids[""]) == sorted(opened.table["id"])
    assert (opened.summary["clusters"], opened.summary["verdicts"]["confirmed"]) == (5, 27)
    fresh = geotools.credibility(reports, clusters=0)
    assert opened.table["probability"].tolist() == pytest.approx(
        fresh.table["probability"].tolist()
    )

    news = geotools.credibility_update(model=path, reports=samples / "hornet_news.csv").summary
    again = geotools.credibility_update(model=path, reports=samples / "hornet_news.csv").summary
    assert news["update"]["added"] > 0 == again["update"]["added"] + again["update"]["changed"]
    assert (again["verdicts"], again["clusters"]) == (news["verdicts"], 5)
