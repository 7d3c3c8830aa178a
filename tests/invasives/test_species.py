"""A table of several species: each is scored from its own sightings alone."""

import numpy as np
import pandas as pd
import pytest

import geotools
from geotools.invasives.read.model_file import read_model

OLD, NEW = "Faxonius limosus", "Procambarus virginalis"
SCORES = ["season_score", "location_score", "credibility", "probability", "rank", "new_area"]


@pytest.fixture
def crayfish():
    """One species with 80 finds and 40 mistakes, and the first report of another among them."""
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(121)],
            "species": [OLD] * 120 + [NEW],
            "latitude": rng.normal(51, 0.02, 121),
            "longitude": rng.normal(4.4, 0.05, 121),
            "date": np.datetime64("2024-06-01") + rng.integers(90, size=121),
            "status": ["confirmed"] * 80 + ["rejected"] * 40 + ["unchecked"],
        }
    )


def scored(table, **options):
    return geotools.credibility(table, clusters=1, **options)


@pytest.mark.parametrize("column", ["species", "scientificName", "Soort", "Reported species"])
def test_a_first_record_borrows_no_other_species_finds(crayfish, column):
    result = scored(crayfish.rename(columns={"species": column}))
    first = result.table.iloc[-1]
    assert (
        first["new_area"] and np.isnan(first[["probability", "confirmed_km"]].astype(float)).all()
    )
    pd.testing.assert_frame_equal(result.table[SCORES][:120], scored(crayfish[:120]).table[SCORES])
    assert result.summary["species"][NEW]["verdicts"]["unchecked"] == 1


def test_every_output_tells_the_species_apart(crayfish, tmp_path):
    crayfish.loc[:4, "status"] = "unchecked"
    files = {"queue": tmp_path / "q.csv", "surface": tmp_path / "s.tif", "map": tmp_path / "m.html"}
    result = scored(crayfish, cell_size=10_000, report=tmp_path / "r.html", **files)
    assert result.outputs["queue"].groupby("species")["position"].max().tolist() == [5, 1]
    assert list(result.outputs["surface"].bands)[1:] == [f"probability {OLD}", f"credibility {NEW}"]
    hives = geotools.hive_clusters(crayfish, clusters=1, report=tmp_path / "h.html").table
    assert hives.groupby("species")["reports"].max().to_dict() == {OLD: 80, NEW: 1}


def test_the_replay_keeps_the_species_apart(crayfish):
    other = crayfish[:120].assign(id=range(120), species=NEW)
    once, twice = (
        geotools.credibility_backtest(table, clusters=0).table.set_index("score")["auc"]
        for table in (crayfish[:120], pd.concat([crayfish[:120], other]))
    )
    assert twice.tolist() == pytest.approx(once.tolist())


def test_spellings_and_blanks_of_one_species_are_one(crayfish):
    spellings = [OLD, f"{OLD} (Rafinesque, 1817)", OLD.upper(), None]
    typed = crayfish.assign(species=np.resize(np.array(spellings), 121))
    pd.testing.assert_frame_equal(
        *(scored(t).table[SCORES] for t in (typed, typed.drop(columns="species")))
    )


def test_a_column_of_what_was_found_is_not_taken_for_the_species(crayfish):
    found = crayfish.assign(species=np.where(crayfish["status"] == "rejected", "Astacus", OLD))
    with pytest.raises(geotools.InputError, match=r"what was found.*one_species"):
        scored(found)
    assert scored(found, one_species=True).table["probability"].notna().all()
    assert len(scored(found, species_field="species").summary["species"]) == 2


@pytest.mark.parametrize("columns", [slice(None), slice("species", None)])
def test_a_saved_model_takes_a_new_species_as_a_new_fit_would(crayfish, tmp_path, columns):
    table, path = crayfish.loc[:, columns].copy(), tmp_path / "model.sqlite"
    table.loc[120, ["latitude", "longitude", "date"]] = table.loc[
        0, ["latitude", "longitude", "date"]
    ]
    geotools.credibility(table[:120], clusters=0, model=path)
    assert (
        geotools.credibility_update(model=path, reports=table[120:]).summary["update"]["added"] == 1
    )
    again = geotools.credibility_update(model=path, reports=table)
    assert again.summary["update"]["same"] == 121
    fresh = geotools.credibility(table, clusters=0)
    pd.testing.assert_frame_equal(again.table[SCORES], fresh.table[SCORES])


def test_a_verdict_needs_no_species_and_may_correct_it(crayfish, tmp_path):
    path = tmp_path / "model.sqlite"
    scored(crayfish, model=path)
    verdict = pd.DataFrame({"id": ["r120"], "status": "confirmed"})
    summary = geotools.credibility_update(model=path, reports=verdict).summary
    assert summary["species"][NEW]["verdicts"]["confirmed"] == 1
    corrected = geotools.credibility_update(model=path, reports=verdict.assign(species=OLD))
    assert corrected.summary["verdicts"]["confirmed"] == 81
    assert not corrected.table["new_area"][0]
    assert list(read_model(path).models) == [OLD]


def test_a_model_that_names_no_species_takes_only_one(crayfish):
    fitted = scored(crayfish[:120].drop(columns="species"))
    same = geotools.credibility_update(model=fitted, reports=crayfish[:120])
    assert same.summary["update"]["same"] == 120
    with pytest.raises(geotools.InputError, match="does not tell species apart"):
        geotools.credibility_update(model=fitted, reports=crayfish)
