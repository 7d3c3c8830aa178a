import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geotools


def scored(sightings, **options):
    return geotools.credibility(reports=sightings, clusters=0, **options)


def test_any_schemes_words(few):
    dutch = few.assign(status=["Raak", " raak", "MIS", "open", None])
    with pytest.raises(geotools.InputError, match=r"row 2.*'Raak'.*`positive`"):
        scored(dutch)
    result = scored(dutch, positive="raak", negative="mis", unchecked="open")
    assert result.table["probability"].equals(scored(few).table["probability"])


def test_a_word_has_one_meaning(few):
    with pytest.raises(geotools.InputError, match="more than one"):
        scored(few, positive="seen", negative="Seen")


@pytest.mark.parametrize("junk", ["<Null>", "12/30/1899", "6/21/515", "1970-01-01", "2020", None])
def test_a_junk_date_gives_way_to_the_submission_date(few, junk):
    expected = scored(few.assign(detection_date="2020-08-16")).table
    few["detection_date"] = ["2020-08-16"] * 3 + [junk, "2020-08-16"]
    table = scored(few).table
    assert table["probability"].equals(expected["probability"])
    assert table["date_flag"].notna().tolist() == [False, False, False, True, False]


def test_sightings_with_no_date_are_scored_by_place(sightings):
    table = scored(sightings[["id", "status", "latitude", "longitude"]]).table
    assert table["season_score"].isna().all()
    assert table["credibility"].equals(table["location_score"])
    assert (table["date_flag"] == "no usable date").all()
    chance = table.groupby("status")["probability"].mean()
    assert chance["positive"] > 5 * chance["negative"]


@pytest.mark.parametrize("place", [(np.nan, -122), (0, 0), (480, -122), ("unknown", "<Null>")])
def test_a_sighting_with_no_position_keeps_its_row(few, place):
    few = few.astype({"latitude": object, "longitude": object})
    few.loc[3, ["latitude", "longitude"]] = place
    result = scored(few)
    assert result.summary["rows"]["dropped"] == {"with no usable position": 1}
    assert result.table.loc[3, "reason"] == "No usable position."
    assert result.table["rank"].isna().tolist() == [False, False, False, True, False]


def test_a_repeated_id_counts_once_and_its_verdict_wins(few):
    log = pd.concat([few.head(1).assign(status="pending"), few, few.tail(1)])
    result = scored(log)
    assert result.summary["rows"]["dropped"] == {"repeating another row's report": 2}
    expected = scored(few).table["probability"].take([0, 0, 1, 2, 3, 4, 4])
    assert result.table["probability"].tolist() == expected.tolist()


@pytest.mark.parametrize("change", [{"status": "negative"}, {"latitude": 47.0}])
def test_an_id_may_not_disagree_with_itself(few, change):
    with pytest.raises(geotools.InputError, match="have the id 'a'"):
        scored(pd.concat([few, few.head(1).assign(**change)]))


def test_sightings_without_ids_are_all_kept_and_known_again(few):
    nameless = pd.concat([few, few.tail(1)]).drop(columns="id")
    fitted = scored(nameless)
    assert fitted.summary["rows"]["used"] == 6
    nameless.iloc[3, nameless.columns.get_loc("status")] = "positive"
    update = geotools.credibility_update(model=fitted, reports=nameless[::-1])
    assert update.summary["update"] == {"added": 0, "changed": 1, "same": 5}


def test_a_projected_layer_keeps_its_crs(few):
    points = gpd.points_from_xy(few["longitude"], few["latitude"], crs=4326).to_crs(32610)
    table = scored(gpd.GeoDataFrame(few[["id", "status"]], geometry=points)).table
    assert table.crs == "EPSG:32610"
    np.testing.assert_allclose(table["confirmed_km"], scored(few).table["confirmed_km"])


@pytest.mark.parametrize(
    ("since", "message"), [("01/02/2020", "such as 2019-01-31"), ("2021-01-01", "earlier `since`")]
)
def test_a_bad_since(few, since, message):
    with pytest.raises(geotools.InputError, match=message):
        scored(few, since=since)


def test_a_junk_submission_date_is_flagged(few):
    few.loc[3, "submission_date"] = "soon"
    assert scored(few).table["date_flag"].notna().tolist() == [False, False, False, True, False]
    assert scored(few.drop(columns="submission_date")).table["date_flag"].isna().all()


def test_an_empty_column_does_not_hide_a_filled_one(few):
    export = few.rename(columns={"detection_date": "date"}).assign(
        verdict="", GlobalID="<Null>", observed_on=None
    )
    assert scored(export).table["probability"].equals(scored(few).table["probability"])


def test_null_is_no_id_and_no_status(few):
    few.loc[3:, ["id", "status"]] = "<Null>"
    assert scored(few).summary["verdicts"] == {"confirmed": 2, "rejected": 1, "unchecked": 2}


def test_status_codes_may_have_become_decimals(few):
    result = scored(few.assign(status=["1.0", "1", "0.0", "", ""]), positive="1", negative="0")
    assert result.summary["verdicts"] == {"confirmed": 2, "rejected": 1, "unchecked": 2}


def test_a_verdict_cannot_be_a_word_for_blank(few):
    with pytest.raises(geotools.InputError, match="reads as a blank"):
        scored(few.replace("negative", "NA"), negative="NA")


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("Verification status 1", ("Accepted", "Not accepted", "Unconfirmed")),
        ("validation status", ("goedgekeurd (met bewijs)", "afgekeurd", "in behandeling")),
        ("Expert verdict", ("Correct", "Incorrect", "")),
    ],
)
def test_the_words_of_known_schemes(few, column, words):
    status = few.pop("status").map(
        dict(zip(["positive", "negative", "unverified"], words, strict=True))
    )
    summary = scored(few.assign(**{column: status})).summary
    assert summary["verdicts"] == {"confirmed": 2, "rejected": 1, "unchecked": 2}


def test_true_is_a_find_only_under_a_heading_that_asks_for_one(few):
    few = few.drop(columns="status")
    assert scored(few.assign(vv_confirmed=True)).summary["verdicts"]["confirmed"] == 5
    for column, values in (("verified", True), ("vv_confirmed", [True] * 4 + [False])):
        with pytest.raises(geotools.InputError, match="is not known"):
            scored(few.assign(**{column: values}))


@pytest.mark.parametrize(
    ("seen", "sent"),
    [
        ("Date of sighting", "Timestamp"),
        ("observation_time", "created_at"),
        ("When did you see it?", "Submitted on"),
    ],
)
def test_the_day_of_the_sighting_is_told_from_that_of_the_form(few, seen, sent):
    few["detection_date"] = "2020-05-15"
    form = few.rename(columns={"detection_date": seen, "submission_date": sent})
    result = scored(form[form.columns[::-1]], method="paper")
    assert result.table["season_score"].equals(scored(few, method="paper").table["season_score"])
    assert result.table["date_flag"].isna().all()


def test_unix_seconds_do_not_cost_the_dates(few):
    nests = few.rename(columns={"detection_date": "observation_time"}).drop(
        columns="submission_date"
    )
    result = scored(nests.assign(created_at=1597579200), method="paper")
    assert result.table["season_score"].tolist() == [1] * 5


@pytest.mark.parametrize("absence", [{"occurrenceStatus": "ABSENT"}, {"individualCount": 0}])
def test_an_accepted_absence_is_no_find(few, absence):
    result = scored(pd.concat([few, few.head(1).assign(id="z", latitude=49.0, **absence)]))
    assert result.summary["rows"]["dropped"] == {"stating an absence": 1}
    assert result.table["new_area"][4] and result.table["reason"][5] == "It states an absence."


def test_a_form_s_timestamp_is_the_submission_date(sightings):
    form = sightings.rename(columns={"submission_date": "Timestamp"})
    expected = geotools.credibility(sightings, clusters=0).table["probability"]
    assert geotools.credibility(form, clusters=0).table["probability"].equals(expected)
