"""Portals' downloads, on small files built from their column lists."""

import datetime
import io
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import geotools
from geotools.records.read.status import is_obscured
from geotools.records.read.verdicts import verdict_of
from geotools.tables.table import Table


def reasons(result):
    return result.outputs["rejected"]["reason"].tolist()


@pytest.mark.parametrize("options", [{}, {"date_field": "Date from"}])
def test_irecord(saved, options):
    here, day = "52.0897,-2.1547", "15/06/2024,15/06/2024,15/06/2024"
    path = saved(
        "ID,Rank,Taxon,Latitude,Longitude,Precision,Date interpreted,Date from,Date to,Recorder,"
        "Count of sex or stage,Zero abundance,Verification status 1,Input on date",
        f'1,Species,Pieris rapae,{here},1000,{day},"Recorder, A",2,false,Accepted,01/07/2024',
        f'2,Species,Aglais io,{here},1000,{day},"Recorder, A",,T,Accepted,',
        f'3,Species,Papilio machaon,{here},1000,{day},"Recorder, A",1,false,Not accepted,',
        f'4,Species,Vanessa cardui,52.1035,-2.22,10000,{day},"Recorder, A",1,false,Accepted,',
        f'5,Genus,Pieris,{here},1000,{day},"Recorder, A",2-5,false,Unconfirmed,',
        f"6,Subspecies,Pieris napi sabellicae,{here},100,2019,01/01/2019,31/12/2019,B,,F,,",
    )
    result = geotools.aggregate(path, "bng1km", **options)
    assert result.table[["cell", "records", "species"]].values.tolist() == [["SO8943", 2, 2]]
    assert result.summary["rows"]["dropped"] == {
        "absence": 1,
        "rejected by a validator": 1,
        "not identified to species": 1,
        "too coarse": 1,
    }
    visits = result.outputs["visits"]
    assert visits[["date", "date_span_days"]].values.tolist() == [["2019", 365], ["2024-06-15", 1]]


def test_in_irecords_simple_format_zero_is_present_and_minus_seven_absent(saved):
    path = saved(
        "Taxon,Site,Gridref,VC,Recorder,Date,Quantity,Status",
        *(f"Pieris rapae,Wood,SO8943,37,A,15/06/2024,{n},Not recorded" for n in (0, -7, 3)),
    )
    result = geotools.import_records(path)
    assert (result.table["count"].fillna(-1).tolist(), reasons(result)) == ([-1, 3], ["absence"])


def test_nbn_atlas(tmp_path):
    lines = [
        "Scientific name,Start date,Start date day,Start date month,Start date year,End date,"
        "Latitude (WGS84),Longitude (WGS84),OSGR,OSGR 10km,Identification verification status",
        "Pieris napi,2021-05-04,4,5,2021,,53.598,-2.525,SD653114,SD61,Accepted - correct",
        "Aglais io,,,,1998,,53.598,-2.525,SD653114,SD61,Unconfirmed - not reviewed",
        "Aglais io,1990-01-01,1,1,1990,1994-12-31,54.6,-5.92,J3474,J37,Accepted",
    ]
    with zipfile.ZipFile(tmp_path / "records.zip", "w") as archive:
        for name in "records-2024.csv", "citation.csv", "headings.csv", "README.html":
            archive.writestr(name, "\n".join(lines) if name.startswith("rec") else "a,b\n1,2")
    table = geotools.import_records(tmp_path / "records.zip").table
    assert table["date"].tolist() == ["2021-05-04", "1998", "1990/1994"]
    assert table.geometry.x.tolist() == [-2.525, -2.525, -5.92]
    cells = geotools.aggregate(tmp_path / "records.zip", "bng1km").table.set_index("cell")
    assert cells.loc["SD6511", "records"] == 2


def test_observation_org_statuses(saved):
    rows = {
        "accepted (with evidence),False,": None,
        "unknown,True,0": None,
        "rejected,True,": "rejected by a validator",
        "unknown,False,": "doubted by its observer",
        "unknown,True,1000": "obscured",
        "a word of tomorrow,True,": None,
    }
    path = saved(
        "date,scientific name,species type,number,lat,lng,is escape,embargo date,"
        "validation status,is certain,obscurity",
        *(f"2024-03-01,Turdus merula,species,1,51,5,False,2030-01-01,{row}" for row in rows),
    )
    result = geotools.import_records(path)
    assert reasons(result) == list(filter(None, rows.values()))
    assert "'a word of tomorrow'" in result.notes[0]


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        ("accepted", ["Accepted - considered correct", "approved on expert judgement", "Correct"]),
        ("rejected", ["Not accepted - unable to verify", "Incorrect", "afgekeurd", "REJECTED"]),
        ("unchecked", ["Unconfirmed - plausible", "accepted (plausible)", "Niet te beoordelen"]),
        (None, ["verified", "no"]),
    ],
)
def test_status_words(verdict, words):
    assert set(map(verdict_of, words)) == {verdict}


@pytest.mark.parametrize("form", ["file", "folder", "zip"])
def test_gbif_parquet(tmp_path, form):
    def wrapped(*lists):
        return [[{"array_element": item} for item in items] for items in lists]

    table = pa.table(
        {
            "gbifid": [1, 2, 3],
            "species": ["Pieris rapae", "Aglais io", "Aglais io"],
            "decimallatitude": [51.0] * 3,
            "decimallongitude": [5.0] * 3,
            "eventdate": [datetime.datetime(2024, 6, 15, 23), None, datetime.datetime(2014, 1, 1)],
            "day": [15, None, None],
            "month": [6, None, None],
            "year": [2024, None, 2014],
            "recordedby": wrapped(["obs2", "obs1"], [], []),
            "issue": [[], ["COORDINATE_ROUNDED", "COUNTRY_COORDINATE_MISMATCH"], None],
        }
    )
    parts = {"000000": b"", "_SUCCESS": b"x"}
    for name, rows in {"000001": table[:1], "000002": table[1:], "_whole": table}.items():
        pyarrow.parquet.write_table(rows, packed := io.BytesIO())
        parts[name] = packed.getvalue()
    path = tmp_path / ("download.zip" if form == "zip" else "occurrence.parquet")
    if form == "file":
        path.write_bytes(parts["_whole"])
    elif form == "folder":
        path.mkdir()
        for name, content in parts.items():
            (path / name).write_bytes(content)
    else:
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in parts.items():
                archive.writestr(f"occurrence.parquet/{name}", content)
    result = geotools.import_records(path)
    assert result.table["date"].tolist() == ["2024-06-15", "2014"]
    assert result.table["observer"][0] == "obs1 | obs2"
    assert reasons(result) == ["coordinates flagged by GBIF"]


def test_a_date_padded_to_the_first_is_as_vague_as_its_blank_day_and_month(saved):
    rows = ["2014-01-01T00:00:00,,,2014", "2015-03-01,,3,2015", "2016-01-01,1,1,2016"]
    path = saved("species,lon,lat,eventDate,day,month,year", *(f"a,5,51,{row}" for row in rows))
    assert geotools.import_records(path).table["date"].tolist() == ["2014", "2015-03", "2016-01-01"]
    dropped = geotools.aggregate(path, "eea1km", period="month").summary["rows"]["dropped"]
    assert dropped == {"date too vague for the period": 1}


def test_a_quantity_of_zero_is_an_absence_and_only_individuals_are_a_count(saved):
    rows = [",3,individuals", ",0,individuals", ",12.5,% cover", ",0,% cover", "4,r,Tansley"]
    path = saved(
        "scientificName,lon,lat,individualCount,organismQuantity,organismQuantityType",
        *(f"Poa annua,5,51,{row}" for row in rows),
    )
    result = geotools.import_records(path)
    assert result.table["count"].fillna(-1).tolist() == [3, -1, 4]
    assert result.outputs["rejected"]["row"].tolist() == [2, 4]


@pytest.mark.parametrize(
    "columns",
    [
        {"informationWithheld": ["observer's name", "position blurred for a protected taxon"]},
        {"informationWithheld": [None, "Coordinate uncertainty increased to 27000m"]},
        {"institutionCode": "iNaturalist"},
    ],
)
def test_an_obscured_point_is_known_through_gbif(columns):
    places = {"species": "Bubo bubo", "decimalLatitude": 51, "decimalLongitude": 5}
    frame = pd.DataFrame({**places, "coordinateUncertaintyInMeters": [30, 27_000], **columns})
    assert is_obscured(Table(frame, "a download")).tolist() == [False, True]
    assert reasons(geotools.import_records(frame)) == ["obscured"]
