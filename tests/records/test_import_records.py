"""Each source's own rules, on small files laid out as that source writes them."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import geotools
from geotools.core.errors import InputError
from geotools.tables.reading import read_table

GBIF_ROW = {
    "locality": 'the "old pond',
    "species": "Bryum capillare",
    "taxonRank": "SPECIES",
    "scientificName": "Bryum capillare Hedw.",
    "occurrenceStatus": "PRESENT",
    "individualCount": "",
    "decimalLatitude": "51.0",
    "decimalLongitude": "5.4",
    "coordinateUncertaintyInMeters": "",
    "eventDate": "2023-09-04",
    "year": "2023",
    "speciesKey": "59R5F",
    "basisOfRecord": "HUMAN_OBSERVATION",
    "recordedBy": "obs001",
    "issue": "",
}


@pytest.fixture
def gbif(saved):
    """Write a simple download with a usual row, and then one row for each set of changes."""

    def write(*changes):
        rows = [
            {"gbifID": f"{n:03d}", **GBIF_ROW, **change} for n, change in enumerate([{}, *changes])
        ]
        return saved(*("\t".join(row) for row in [rows[0], *map(dict.values, rows)]))

    return write


def reasons(result):
    return result.outputs["rejected"]["reason"].tolist()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"occurrenceStatus": "ABSENT"}, "absence"),
        ({"occurrenceStatus": "absent", "individualCount": "3"}, "absence"),
        ({"occurrenceStatus": "", "individualCount": "0"}, "absence"),
        ({"occurrenceStatus": ""}, None),
        ({"individualCount": "0", "basisOfRecord": "PRESERVED_SPECIMEN"}, None),
        ({"taxonRank": "SUBSPECIES", "scientificName": "Bryum capillare subsp. x"}, None),
        ({"species": "", "speciesKey": "", "taxonRank": "GENUS"}, "not identified to species"),
        ({"speciesKey": ""}, "not identified to species"),
        ({"decimalLatitude": ""}, "missing coordinates"),
        ({"decimalLatitude": "0", "decimalLongitude": "0"}, "zero coordinates"),
        ({"decimalLongitude": "0"}, None),
        ({"decimalLatitude": "95"}, "coordinates out of range"),
        (
            {"issue": "COORDINATE_ROUNDED;COUNTRY_COORDINATE_MISMATCH"},
            "coordinates flagged by GBIF",
        ),
        ({"issue": "COORDINATE_ROUNDED;COORDINATE_PRECISION_INVALID"}, None),
        ({"basisOfRecord": "LIVING_SPECIMEN"}, "captive"),
        ({"basisOfRecord": "FOSSIL_SPECIMEN"}, "fossil"),
        ({"eventDate": "soon"}, "unreadable date"),
        ({"eventDate": "", "year": ""}, None),
        ({"gbifID": "000"}, "duplicate"),
        ({"gbifID": "000", "species": "Bryum argenteum"}, None),
        ({"coordinateUncertaintyInMeters": "5000"}, "too coarse"),
    ],
)
def test_gbif_rules(gbif, change, reason):
    result = geotools.import_records(gbif(change), max_uncertainty=1000)
    assert reasons(result) == ([reason] if reason else [])
    assert len(result.table) == (1 if reason else 2)


def test_rejected_rows_come_back_as_written(gbif):
    rejected = geotools.import_records(gbif({}, {"eventDate": "soon"})).outputs["rejected"]
    assert rejected[["row", "gbifID", "eventDate", "speciesKey"]].values.tolist() == [
        [3, "002", "soon", "59R5F"]
    ]


def test_dates_keep_their_own_precision(gbif):
    written = [
        "2023",
        "2023-09",
        "2023-09-05T23:30:00Z",
        "2023-01-13/2024-03-09",
        "2023-02/2023-03",
    ]
    changes = [{"eventDate": date, "year": ""} for date in written]
    table = geotools.import_records(gbif(*changes, {"eventDate": "", "year": "1998"})).table[1:]
    assert table["date"].tolist() == [*written[:2], "2023-09-05", *written[3:], "1998"]
    assert table["year"].tolist() == [2023, 2023, 2023, pd.NA, 2023, 1998]
    assert table["uncertainty"].isna().all()


def test_the_time_is_dropped_in_any_spelling_and_never_shifts_the_day(gbif):
    times = ["T23:30", " 23:30:05.5", "T23:30:00-05:00", "T23:30+0200", " 11:30 PM", ""]
    table = geotools.import_records(gbif(*({"eventDate": f"2023-09-05{t}"} for t in times))).table
    assert table["date"].tolist()[1:] == ["2023-09-05"] * len(times)


def test_dates_in_three_columns(saved):
    rows = ["2023,9,4", "2023,9,", "2023,,4", "2023,0,0", ",9,4"]
    path = saved("species,lon,lat,year,month,day", *(f"a,5,51,{row}" for row in rows))
    dates = geotools.import_records(path).table["date"]
    assert dates.fillna("").tolist() == ["2023-09-04", "2023-09", "2023", "2023", ""]


def test_a_download_saved_again_from_r(gbif, tmp_path):
    original = gbif({"occurrenceStatus": "ABSENT"}, {"individualCount": "2"})
    frame = pd.read_csv(original, sep="\t", quoting=3, dtype=str)
    frame.to_csv(tmp_path / "r.csv", index=False, na_rep="NA")
    assert geotools.import_records(tmp_path / "r.csv").table.equals(
        geotools.import_records(original).table
    )


def test_repeats_without_one_identifier_are_kept_and_marked(gbif, saved):
    for path in gbif({}), saved("species,lon,lat", "a,5,51", "a,5,51", name="own.csv"):
        result = geotools.import_records(path)
        assert result.table["repeat"].tolist() == [False, True]
        assert "`drop_repeats=True`" in result.notes[0]
        assert reasons(geotools.import_records(path, drop_repeats=True)) == ["repeat"]


@pytest.fixture
def inaturalist(saved):
    return saved(
        "id,observed_on,user_login,captive_cultivated,latitude,longitude,positional_accuracy,"
        "public_positional_accuracy,private_latitude,coordinates_obscured,scientific_name",
        "1,2023-05-01,obs001,false,51.0,5.4,8,10,,false,Motacilla alba yarrellii",
        "2,2023-05-01,obs001,true,51.0,5.4,8,8,,false,Pavo cristatus",
        "3,2023-05-01,obs001,false,51.1,5.5,8,27000,51.012345,true,Bubo bubo",
        "4,2023-05-01,obs001,false,,,8,,51.054321,true,Bubo bubo",
        "5,2023-05-01,obs001,false,51.0,5.4,8,8,,false,Motacilla",
    )


def test_inaturalist(inaturalist):
    result = geotools.import_records(inaturalist)
    assert result.table[["species", "uncertainty"]].values.tolist() == [["Motacilla alba", 10]]
    assert reasons(result) == [
        "captive",
        "obscured",
        "missing coordinates",
        "not identified to species",
    ]
    assert "12345" not in result.outputs["rejected"].to_csv() + result.table.to_csv()


def test_obscured_records_count_on_coarse_grids_only(inaturalist):
    fine, coarse = (
        geotools.aggregate(inaturalist, grid).summary for grid in ("eea10km", "eea50km")
    )
    assert (fine["records"], coarse["records"]) == (1, 2)


@pytest.mark.parametrize("name", ["clean.csv", "clean.shp"])
def test_a_kept_obscured_record_is_still_known_as_one(inaturalist, tmp_path, name):
    kept = geotools.import_records(inaturalist, max_uncertainty=50_000, output=tmp_path / name)
    assert kept.table["geoprivacy"].tolist() == ["open", "obscured"]
    assert reasons(geotools.import_records(tmp_path / name)) == ["obscured"]


def test_observation_org(saved):
    path = saved(
        "id,date,species name,scientific name,species type,number,lat,lng,accuracy,is escape",
        "1,2024-03-01,Merel,Turdus merula,soort,2,51.0,5.4,25,False",
        "2,2024-03-01,Rouwkwikstaart,Motacilla alba yarrellii,ondersoort,1,51.0,5.4,25,False",
        "3,2024-03-01,Kleine of Grote,Larus fuscus,verzamelsoort,1,51.0,5.4,25,False",
        "4,2024-03-01,Pauw,Pavo cristatus,soort,1,51.0,5.4,25,True",
    )
    result = geotools.import_records(path)
    assert result.table[["species", "count"]].values.tolist() == [
        ["Turdus merula", 2],
        ["Motacilla alba", 1],
    ]
    assert reasons(result) == ["not identified to species", "captive"]


def test_a_generalised_position_with_no_uncertainty_is_obscured(saved):
    path = saved(
        "species,lon,lat,uncertainty,dataGeneralizations",
        "a,5.4,51,,coordinates generalised to 0.05 degrees",
        "a,5.4,51,700,centre of a 1 km cell",
        "a,5.4,51,,",
    )
    assert geotools.import_records(path).outputs["rejected"][["row", "reason"]].values.tolist() == [
        [1, "obscured"]
    ]


@pytest.mark.parametrize("column", ["eeacellcode", "CELLCODE", "mgrscode", "QDGC square"])
def test_a_cube_shows_its_grid_by_its_values(saved, column):
    path = saved(f"species,yearmonth,{column},n", "a,2020-05,E010N52CB,4", "a,2020-06,e010n52cb,1")
    table = geotools.import_records(path).table
    assert table[["date", "cell", "count"]].values.tolist() == [
        ["2020-05", "E010N52CB", 4],
        ["2020-06", "E010N52CB", 1],
    ]
    assert table.geometry[0].equals(shapely.Point(10.375, 52.375))


def test_a_point_outranks_its_code_unless_the_code_is_named(saved):
    path = saved("species,lon,lat,cell", "a,10.1,52.1,E010N52CB", "b,,,E010N52CB")
    assert geotools.import_records(path).table.geometry.x.tolist() == [10.1, 10.375]
    assert (
        geotools.import_records(path, cell_field="cell").table.geometry.x.tolist() == [10.375] * 2
    )


def test_a_line_is_as_uncertain_as_it_is_long():
    shapes = [shapely.LineString([(200_000, 180_000), (203_000, 180_000)]), None, shapely.Point()]
    layer = gpd.GeoDataFrame({"species": ["a", "b", "c"]}, geometry=shapes, crs=31370)
    result = geotools.import_records(layer)
    assert (result.table.geometry.x[0], result.table["uncertainty"][0]) == (201_500, 1500)
    assert reasons(result) == ["missing coordinates"] * 2


def test_an_epithet_takes_its_genus(saved):
    path = saved(
        "genus,species,lon,lat",
        "Quercus,rubra,5,51",
        "Festuca,rubra,5,51",
        "Carex,sp.,5,51",
        "Poa,,5,51",
    )
    assert geotools.import_records(path).table["species"].tolist() == [
        "Quercus rubra",
        "Festuca rubra",
    ]


def test_an_uncertainty_that_is_no_number_is_an_error(saved):
    with pytest.raises(InputError, match="row 3"):
        geotools.import_records(saved("species,lon,lat,accuracy", "a,5,51,10", "a,5,51,far"))


@pytest.mark.parametrize("extension", ["gpkg", "csv", "parquet", "geojson", "xlsx", "shp"])
@pytest.mark.parametrize("source", ["points", "cube"])
def test_clean_records_read_back_to_the_same_result(
    gbif, saved, samples, tmp_path, source, extension
):
    if source == "points":
        path = gbif(
            {},
            {"eventDate": "2021", "recordedBy": "obs003;obs002"},
            {
                "eventDate": "2021-01-13/2022-03-09",
                "year": "",
                "coordinateUncertaintyInMeters": "30",
            },
            {"coordinateUncertaintyInMeters": "3000"},
            {"individualCount": "0"},
            {"occurrenceStatus": "ABSENT"},
        )
    else:
        path = saved(
            "species,year,ifbl,occurrences,uncertainty",
            "a,2020,D64523,3,5000",
            "b,2020,c6-27-24,2,",
            "b,2021,d6-45,1,",
        )
    clean = tmp_path / f"clean.{extension}"
    geotools.import_records(path, output=clean)
    direct, read_back = (
        geotools.aggregate(records, "ifbl1km", area=samples / "limburg_outline.gpkg")
        for records in (path, clean)
    )
    pd.testing.assert_frame_equal(direct.table, read_back.table)
    pd.testing.assert_frame_equal(direct.outputs["visits"], read_back.outputs["visits"])


def test_dates_that_cannot_tell_day_from_month_name_their_row(saved):
    path = saved("A title", "species,lon,lat,date", *["a,5,51,01/01/2020"] * 2, "a,5,51,02/03/2020")
    with pytest.raises(InputError, match=r"row 5.*`date_format`"):
        geotools.import_records(path)
    assert geotools.import_records(path, date_format="%d/%m/%Y").table["date"][2] == "2020-03-02"


def test_a_belgian_spreadsheet_gives_the_clean_files_records(saved, tmp_path):
    clean = saved(
        "species,x,y,date,observer",
        "Isoëtes lacustris,220000.5,190000,2020-03-13,007",
        "Isoëtes lacustris,221000,190000.25,2020-04-01,007",
    )
    untidy = tmp_path / "untidy.csv"
    untidy.write_bytes(
        "Telling 2020;;;;\r\n\r\nSoort;X;Y;Datum; Waarnemer\r\n"
        "Isoëtes lacustris;220000,5;190000;13/03/2020;007\r\n;;;;\r\n"
        "ISOËTES  lacustris ;221000;190000,25;1/04/2020;007\r\n".encode("cp1252")
    )
    first, second = (
        geotools.import_records(path, crs="EPSG:31370").table for path in (clean, untidy)
    )
    assert first.equals(second)
    assert first["observer"].tolist() == ["007", "007"]


def test_batches_give_the_result_of_one_read(samples, monkeypatch):
    whole = geotools.import_records(samples / "moss_records.csv").table
    monkeypatch.setattr("geotools.tables.delimited.CHUNK_BYTES", 20_000)
    assert geotools.import_records(samples / "moss_records.csv").table.equals(whole)


@pytest.mark.parametrize(
    ("yes", "no"), [("Y", "N"), ("T", "F"), ("1.0", "0.0"), ("ja", "nee"), ("seen", "Not present")]
)
def test_a_no_in_a_presence_column_is_an_absence(saved, yes, no):
    path = saved("species,lon,lat,present", f"a,5,51,{yes}", f"b,5,51,{no}")
    result = geotools.import_records(path)
    assert (result.table["species"].tolist(), reasons(result)) == (["a"], ["absence"])


def test_a_record_that_a_validator_rejected_is_no_sighting(saved):
    rows = ["a,5,51,unverified", "b,5,51,Rejected", "c,5,51,"]
    result = geotools.import_records(saved("species,lon,lat,validation status", *rows))
    assert result.table["species"].tolist() == ["a", "c"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "gpkg", "xlsx"])
@pytest.mark.parametrize("absent", [0, 3])
def test_writing_in_pieces_gives_the_same_files(gbif, tmp_path, monkeypatch, suffix, absent):
    changes = [{"occurrenceStatus": "ABSENT"}] * absent
    path = gbif(*changes, *({"decimalLongitude": f"5.{n}"} for n in range(5)), *changes)

    def written(name):
        files = {kind: tmp_path / f"{name}_{kind}.{suffix}" for kind in ("output", "rejected")}
        table = geotools.import_records(path, **files).table
        return [table, *(read_table(file, kind).frame for kind, file in files.items())]

    whole = written("whole")
    monkeypatch.setattr("geotools.records.tools.import_records.MANY_ROWS", 2)
    assert [len(frame) for frame in whole] == [6, 6, 2 * absent]
    for pieced, expected in zip(written("pieces"), whole, strict=True):
        pd.testing.assert_frame_equal(pieced, expected)
        assert getattr(pieced, "crs", None) == getattr(expected, "crs", None)


def test_a_total_and_notes_are_counted(saved):
    path = saved("species,lon,lat,count", "Pica pica,4,51,2", "Total,,,2", "Source: our survey")
    rows = {"read": 3, "used": 1, "dropped": {"total or note under the table": 2}}
    assert geotools.import_records(path).summary["rows"] == rows
    assert geotools.aggregate(path, "eea1km").summary["rows"] == rows


@pytest.mark.parametrize(
    ("column", "cells", "sightings"),
    [
        ("Status", ["Present", "N", "Absent"], 2),
        ("Presence", ["P", "A", "A"], 1),
        ("Presence", ["D", "A", "O"], 3),
        ("Presence/absence", ["1", "0", "1"], 2),
        ("occurrence", ["1", "0", "0"], 1),
        ("occurrence", ["plot/1", "plot/0", "plot/F"], 3),
        ("count", ["F", "not seen", "2"], 2),
    ],
)
def test_absences_of_a_field_table_are_no_sightings(saved, column, cells, sightings):
    path = saved(f"species,lon,lat,{column}", *(f"Pica pica,4,51,{cell}" for cell in cells))
    assert geotools.import_records(path).summary["records"] == sightings


@pytest.mark.parametrize("column", ["Accuracy (m)", "Coordinate uncertainty (m)"])
def test_an_uncertainty_may_name_its_unit(saved, column):
    path = saved(f"species,lon,lat,{column}", "Pica pica,4,51,10", "Pica pica,4,51,7071")
    assert geotools.aggregate(path, "eea1km").summary["rows"]["dropped"] == {"too coarse": 1}


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
@pytest.mark.parametrize(
    ("columns", "dropped"),
    [
        (
            {
                "occurrenceID": list("abcd"),
                "species": "Pica pica",
                "occurrenceStatus": ["PRESENT", "ABSENT", "PRESENT", "PRESENT"],
                "individualCount": 3,
                "coordinateUncertaintyInMeters": [5, 5, 9000, 5],
                "coordinatePrecision": 0.1,
                "eventDate": "2020-01-02",
                "basisOfRecord": [*["HUMAN_OBSERVATION"] * 3, "FOSSIL_SPECIMEN"],
            },
            {"absence": 1, "too coarse": 1, "fossil": 1},
        ),
        (
            {
                "observed_on": "2020-01-02",
                "captive_cultivated": [False, True, False, False],
                "positional_accuracy": [5, 5, 9000, 5],
                "taxon_geoprivacy": [None, None, None, "obscured"],
                "coordinates_obscured": [False, False, False, True],
                "scientific_name": "Pica pica pica",
            },
            {"captive": 1, "too coarse": 1, "obscured": 1},
        ),
    ],
)
def test_a_download_saved_as_a_shapefile_is_read_alike(tmp_path, columns, dropped):
    layer = gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy([4] * 4, [51] * 4), crs=4326)
    layer.to_file(tmp_path / "cut.shp")
    whole, cut = (
        geotools.import_records(source, max_uncertainty=1000)
        for source in (layer, tmp_path / "cut.shp")
    )
    assert cut.summary["rows"]["dropped"] == dropped
    pd.testing.assert_frame_equal(cut.table, whole.table.drop(columns="id", errors="ignore"))


def test_records_of_two_utm_zones_are_refused(saved):
    path = saved("species,x,y,utm_zone", "a,650000,5640000,31", "b,300000,5600000,32")
    with pytest.raises(InputError, match="utm_zone is 32"):
        geotools.import_records(path, crs="EPSG:32631")
