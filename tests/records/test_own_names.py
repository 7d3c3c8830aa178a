"""Dates and observers under names of the user's own."""

import pandas as pd
import pytest

import geotools

SIGHTINGS = pd.DataFrame({"longitude": 5.4, "latitude": 51.0, "species": ["a", "b", "c"]})
DAYS = ["2023-05-01", "2023-05-01", "2023-06-14"]
PEOPLE = ["obs1", "obs2", "obs1"]


def imported(columns):
    return geotools.import_records(SIGHTINGS.assign(**columns))


def visits(columns):
    return geotools.aggregate(SIGHTINGS.assign(**columns), grid="eea1km").table["visits"].sum()


@pytest.mark.parametrize(
    "name", ["Date of record", "recordingDate", "OBS_DATE", "Start date", "waarnemingsdatum"]
)
def test_a_date_is_found_by_a_word_of_its_name(name):
    others = {"date modified": "2024-01-01", "geodeticDatum": "WGS84", "date type": "D"}
    assert visits({name: DAYS, **others}) == 2


@pytest.mark.parametrize("name", ["Name of observer", "Observed by", "surveyor", "RecorderID"])
def test_an_observer_is_found_by_a_word_of_its_name(name):
    assert visits({"date": DAYS, name: PEOPLE, "observer comments": "wet"}) == 3


def test_clerical_columns_part_no_visits():
    assert visits({"dateIdentified": DAYS, "observer notes": PEOPLE}) == 1


def test_a_start_and_an_end_make_a_range():
    starts = ["01/01/1990", "14/06/2023", "14/06/2023"]
    result = imported({"Start date": starts, "End date": ["31/12/1999", None, "14/06/2023"]})
    assert result.table["date"].tolist() == ["1990/1999", "2023-06-14", "2023-06-14"]
    assert result.table["year"].isna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"date set": DAYS, "date emptied": DAYS}, "`date_field`"),
        ({"observer 1": PEOPLE, "observer 2": PEOPLE}, "`observer_field`"),
    ],
)
def test_two_likely_columns_need_a_choice(columns, option):
    with pytest.raises(geotools.InputError, match=f"Choose one with {option}"):
        imported(columns)
