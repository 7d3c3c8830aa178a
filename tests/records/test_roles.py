"""Which column of a user's own table is taken for what, and when the tool stops to ask."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import geotools
from geotools.core.errors import InputError

SIGHTINGS = pd.DataFrame({"longitude": 5.4, "latitude": 51.0, "species": ["a", "b", "c"]})
UNPLACED = SIGHTINGS[["species"]]
DAYS = ["2023-05-01", "2023-05-01", "2023-06-14"]
PEOPLE = ["obs1", "obs2", "obs1"]


def imported(columns, table=SIGHTINGS, **options):
    return geotools.import_records(table.assign(**columns), **options)


def dropped(columns, **options):
    return imported(columns, **options).summary["rows"]["dropped"]


def visits(columns):
    return geotools.aggregate(SIGHTINGS.assign(**columns), grid="eea1km").table["visits"].sum()


@pytest.mark.parametrize(
    "name",
    [
        *("Date of record", "recordingDate", "OBS_DATE", "Start date", "waarnemingsdatum"),
        *("Date of sighting", "observation_time", "When did you see it?", "Datum"),
    ],
)
def test_the_date_of_the_sighting_outranks_clerical_ones(name):
    others = {"Timestamp": "2024-01-15 10:00:00", "created_at": "1712750000", "date type": "D"}
    result = imported({**others, "date modified": "2024-01-01", name: DAYS})
    assert (result.table["date"].tolist(), result.summary["columns"]["date"]) == (DAYS, name)


def test_a_timestamp_is_the_date_if_nothing_else_is():
    assert imported({"timestamp": DAYS}).table["date"].tolist() == DAYS


def test_so_is_a_period_of_years_but_not_a_numbered_one():
    dates = imported({"period": ["1962", "1987-1999", "1962"]}).table["date"]
    assert dates.tolist() == ["1962", "1987/1999", "1962"]
    assert "date" not in imported({"period": [1, 2, 1]}).summary["columns"]


def test_an_empty_column_does_not_hide_a_filled_one():
    assert imported({"eventDate": None, "date": DAYS}).table["date"].tolist() == DAYS


@pytest.mark.parametrize("name", ["Name of observer", "Observed by", "surveyor", "RecorderID"])
def test_an_observer_is_found_by_a_word_of_its_name(name):
    assert visits({"date": DAYS, name: PEOPLE, "observer comments": "wet"}) == 3


def test_clerical_columns_part_no_visits():
    assert visits({"dateIdentified": DAYS, "observer notes": PEOPLE}) == 1


@pytest.mark.parametrize(
    ("start", "end", "options"),
    [
        ("Start date", "End date", {}),
        ("Start date", "End date", {"date_field": "Start date"}),
        ("Date", "Date to", {}),
        ("begindatum", "einddatum", {}),
        ("set", "emptied", {"date_field": "set", "end_date_field": "emptied"}),
    ],
)
def test_a_start_and_an_end_make_a_range(start, end, options):
    starts, ends = ["01/01/1990", "04/06/2023", "04/06/2023"], ["31/12/1999", None, "04/06/2023"]
    table = imported({start: starts, end: ends}, **options).table
    assert table["date"].tolist() == ["1990/1999", "2023-06-04", "2023-06-04"]
    assert table["year"].isna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"date set": DAYS, "date emptied": DAYS[::-1]}, "date_field"),
        ({"observer 1": PEOPLE, "observer 2": ["obs3"] * 3}, "observer_field"),
        ({"egg count": [0, 1, 2]}, "count_field"),
        ({"total": [0, 1, 2]}, "count_field"),
        ({"seen": ["yes", "no", "yes"]}, "presence_field"),
        ({"approved": ["1", "0", "1"]}, "verdict_field"),
        ({"verdict": ["good", "bad", "good"]}, "verdict_field"),
        ({"GPS accuracy": [1, 2, 3], "map precision": [5, 5, 5]}, "uncertainty_field"),
    ],
)
def test_a_doubt_stops_the_run_until_an_option_settles_it(columns, option):
    with pytest.raises(InputError, match=option):
        imported(columns)
    assert len(imported(columns, **{option: "none"}).table) == 3


@pytest.mark.parametrize(
    ("columns", "options", "reason"),
    [
        ({"No. of individuals": [1, 0, 2]}, {}, "absence"),
        ({"How many?": [1, 0, 2]}, {}, "absence"),
        ({"animalCount": [1, 0, 2]}, {}, "absence"),
        ({"n": [1, 0, 2]}, {}, "absence"),
        ({"total": [1, 0, 2]}, {"count_field": "total"}, "absence"),
        ({"Absent": ["no", "yes", None]}, {}, "absence"),
        ({"pa": [1, 0, 1]}, {}, "absence"),
        ({"seen": ["yes", "no", "yes"]}, {"presence_field": "seen"}, "absence"),
        ({"Review outcome": ["fine", "Rejected", None]}, {"reject_words": "x"}, "rejected"),
        ({"status": ["Goedgekeurd (met bewijs)", "Afgekeurd", "Onbekend"]}, {}, "rejected"),
        ({"Verification": ["Accepted", "Not accepted - incorrect", "Plausible"]}, {}, "rejected"),
        ({"approved": ["1", "0", "1"]}, {"verdict_field": "approved"}, "rejected"),
        ({"verdict": ["good", "Bad", "good"]}, {"reject_words": "bad"}, "rejected"),
        ({"is certain": [True, False, True]}, {}, "doubted"),
        ({"GPS precision": [5, 5000, 5]}, {}, "too coarse"),
        ({"Location accuracy (km)": [0.1, 5, 0.1]}, {}, "too coarse"),
        ({"Resolution": ["100m", "10 km", "1km"]}, {}, "too coarse"),
    ],
)
def test_a_column_that_changes_a_rows_meaning_is_used(columns, options, reason):
    rejected = imported(columns, max_uncertainty=1000, **options).outputs["rejected"]
    assert rejected["row"].tolist() == [2]
    assert rejected["reason"][0].startswith(reason)


def test_columns_that_only_sound_alike_change_nothing():
    zeros = dict.fromkeys(["photo count", "count point", "identification accuracy", "county"], 0)
    assert dropped({**zeros, "verified": "no", "nest present": "no", "status": "N"}) == {}


@pytest.mark.parametrize(
    ("columns", "crs", "place"),
    [
        ({"tame": "No", "deploymentLongitude": 5.6, "deploymentLatitude": 51}, None, (5.6, 51)),
        ({"GPS lon": 5.6, "GPS lat": 51, "long grass": 1, "private_lat": 1}, None, (5.6, 51)),
        ({"country": "NL", "rd_x": 155000, "rd_y": 463000}, "EPSG:28992", (155000, 463000)),
        ({"Easting (m)": 389200, "Northing (m)": 243700}, "EPSG:27700", (389200, 243700)),
        ({"lon": 70.5, "EW": "W", "lat": 33.5, "NS": "S"}, None, (-70.5, -33.5)),
        ({"lon": -70.5, "lon_dir": "West", "lat": 33.5, "lat_dir": "n"}, None, (-70.5, 33.5)),
        ({"lon": 5, "lat": 51, "datum": "WGS 1984", "NS": 4}, None, (5, 51)),
        ({"lon": -0.1, "lat": 51.5, "geodeticDatum": "EPSG:4277"}, None, (-0.1016, 51.5005)),
        ({"lon": -0.1, "lat": 51.5, "Datum": "OSGB 1936"}, None, (-0.1016, 51.5005)),
        ({"lon": 5, "lat": 51, "geodeticDatum": "European Datum 1950"}, None, (4.9987, 50.9992)),
        ({"lon": -0.1, "lat": 51.5, "geodeticDatum": "mine"}, "EPSG:4326", (-0.1, 51.5)),
        ({"OS square": "SO8943", "county": "NO"}, None, (-2.1547, 52.0897)),
    ],
)
def test_places(columns, crs, place):
    point = imported(columns, UNPLACED, crs=crs).table.geometry[0]
    assert (point.x, point.y) == pytest.approx(place, abs=2e-4)


def test_a_columns_name_may_give_its_hemisphere():
    columns = {"Longitude (°W)": 70.5, "Latitude (°N)": 33.5}
    result = imported(columns, UNPLACED, x_field="Longitude (°W)", y_field="Latitude (°N)")
    assert result.table.geometry[0] == shapely.Point(-70.5, 33.5)


@pytest.mark.parametrize(
    ("columns", "crs", "message"),
    [
        ({"domestic": "No", "country": "NL"}, None, r"cell_field.\.$"),
        ({"grid": "NO"}, None, "cell_field"),
        ({"plot": "SO84"}, None, "'plot' look like grid codes"),
        ({"rd_x": 155000, "rd_y": 463000, "country": "NL"}, None, "which CRS rd_x"),
        ({"lat 1": 51, "lon 1": 5, "lat 2": 52, "lon 2": 6}, None, "Choose one"),
        ({"lon": 5, "lat": 51, "geodeticDatum": "mine"}, None, "'mine', which is no known datum"),
        ({"x": 650000, "y": 5650000, "zone": 32}, "EPSG:32631", "zone is 32"),
    ],
)
def test_no_place_is_guessed(columns, crs, message):
    with pytest.raises(InputError, match=message):
        imported(columns, UNPLACED, crs=crs)


def test_a_point_worked_out_from_a_coarse_square_is_as_coarse():
    centres = {"latitude": [53.598, 53.63, 53.63], "longitude": [-2.525, -2.53, -2.53]}
    squares = SIGHTINGS.assign(**centres, gridref=["SD653114", "SD61", "SD61"])
    assert geotools.aggregate(squares, "bng1km").summary["rows"]["dropped"] == {"too coarse": 2}
    exact = squares.assign(latitude=[53.598, 53.61, 53.66], gridref="SD61")
    assert geotools.aggregate(exact, "bng1km").summary["rows"]["dropped"] == {}


@pytest.mark.parametrize(
    ("columns", "shown", "remedy"),
    [
        ({"date": "soon"}, "'soon'", "date_format"),
        ({"species": "Carex sp."}, "'Carex sp.'", "species_field"),
        ({"latitude": None, "longitude": None, "cell": "meadow"}, "'meadow'", "cell_field"),
    ],
)
def test_a_message_shows_an_unreadable_value_and_the_remedy(columns, shown, remedy):
    with pytest.raises(InputError, match=f"{shown}.*{remedy}"):
        imported(columns)


def test_a_file_of_one_species():
    places = SIGHTINGS.drop(columns="species")
    with pytest.raises(InputError, match="species_name"):
        geotools.import_records(places)
    table = geotools.import_records(places, species_name="Vespa velutina").table
    assert table["species"].tolist() == ["Vespa velutina"] * 3
    with pytest.raises(InputError, match="species_list"):
        imported({}, species_name="a")


@pytest.mark.parametrize("given", [["Bryum capillare:Poa annua"], ["Poa annua", "Bryum capillare"]])
def test_a_wide_table_gives_the_records_of_a_long_one(saved, given):
    wide = saved(
        "plot,date,lon,lat,Bryum capillare,Poa annua",
        *("1,2020-05-01,5,51,2,0", "2,2020-05-02,5,51,+,3", "3,2020-05-03,5,51,,."),
    )
    with pytest.raises(InputError, match="Bryum capillare:Poa annua"):
        geotools.import_records(wide)
    with pytest.raises(InputError, match="'date', which cannot be species"):
        geotools.import_records(wide, species_columns="date:Poa annua")
    result = geotools.import_records(wide, species_columns=given)
    assert sorted(result.table[["date", "species", "count"]].fillna(-1).values.tolist()) == [
        ["2020-05-01", "Bryum capillare", 2],
        ["2020-05-02", "Bryum capillare", -1],
        ["2020-05-02", "Poa annua", 3],
    ]
    assert result.outputs["rejected"]["reason"].tolist() == ["absence"] * 2


def test_an_area_and_its_filter():
    boxes = [shapely.box(5, 50.5, 5.5, 51.5), shapely.box(5.5, 50.5, 6, 51.5)]
    area = gpd.GeoDataFrame({"name": ["west", "east"]}, geometry=boxes, crs=4326)
    records, east = SIGHTINGS.assign(longitude=[5.2, 5.8, 7]), {"area_where": "name = 'east'"}
    assert geotools.import_records(records, area=area).table["species"].tolist() == ["a", "b"]
    assert geotools.import_records(records, area=area, **east).table["species"].tolist() == ["b"]
    cells = geotools.aggregate(records, "qdgc2", area=area, **east).table
    assert (len(cells), cells["records"].sum()) == (8, 1)
    assert len(geotools.make_grid(area=area, grid="qdgc2", **east).table) == 8
    with pytest.raises(InputError, match="area_where"):
        geotools.aggregate(records, "qdgc2", **east)


def test_a_run_says_which_columns_it_took(command, saved):
    path = saved("Taxon,Date seen,lon,lat", "Pica pica,2020-05-01,5,51")
    status, _, messages = command("aggregate", "--records", path, "--grid", "eea1km")
    assert status == 0
    assert "species = 'Taxon'; date = 'Date seen'; x = 'lon'; y = 'lat'" in messages


@pytest.mark.parametrize(
    "options", [{"cell_field": "square", "x_field": "longitude"}, {"grid_field": "square"}]
)
def test_an_option_whose_column_would_not_be_used_is_an_error(options):
    with pytest.raises(InputError, match=f"{list(options)[-1]}.*would not use"):
        geotools.aggregate(SIGHTINGS.assign(square="SO8943"), "eea1km", **options)
