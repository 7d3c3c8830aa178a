import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.core.diversity import completeness, evenness_indices
from geotools.core.errors import InputError
from geotools.core.ground import WGS84
from geotools.records.tally import distinct

PLOT = gpd.GeoDataFrame(
    geometry=[shapely.box(4_000_000, 3_000_000, 4_001_500, 3_001_000)], crs=3035
)
WEST, EAST = "1kmE4000N3000", "1kmE4001N3000"


def on_plot(grid="eea1km", **columns):
    """Aggregate records given by column, at the plot's west cell unless they say otherwise."""
    options = columns.pop("options", {})
    place = {} if "cell" in columns else {"x": 4_000_500, "y": 3_000_500}
    records = pd.DataFrame({"species": "a", **place, **columns})
    return geotools.aggregate(records=records, grid=grid, area=PLOT, crs="EPSG:3035", **options)


def test_limburg(data):
    folder = data / "flanders"
    result = geotools.aggregate(
        records=folder / "liverworts_cube.tsv", area=folder / "limburg.gpkg", grid="eea1km"
    )
    totals = {"cells": 2653, "visited_cells": 499, "visits": 692, "records": 1397, "species": 71}
    assert {name: result.summary[name] for name in totals} == totals
    assert result.summary["visit_unit"] == "recorded cell-year"
    counts = ["cell", "records", "visits", "species"]
    expected = pd.read_csv(data / "expected" / "limburg_cells.csv")
    assert result.table[counts].equals(expected[counts])
    assert (result.table["exposure_km2"] == 1).all()


def test_a_real_cube_of_two_cell_sizes(data):
    path = data / "flanders" / "birds_mgrs_cube.csv"
    cube = pd.read_csv(path)
    fine = cube[cube["id_spat_res"] == "1km"]
    result = geotools.aggregate(records=path, grid="mgrs1km")
    records = result.table.set_index("cell")["records"]
    assert records.to_dict() == fine.groupby("mgrscode")["n"].sum().to_dict()
    assert result.summary["rows"]["dropped"] == {"too coarse": len(cube) - len(fine)}
    assert geotools.aggregate(records=path, grid="mgrs10km").summary["records"] == cube["n"].sum()


def test_counts_agree_with_a_spatial_join(samples):
    records = pd.read_csv(samples / "moss_records.csv")
    result = geotools.aggregate(records=records, grid="hex:3000")
    points = gpd.points_from_xy(records["longitude"], records["latitude"], crs=4326)
    cells = result.table[["cell", "geometry"]]
    joined = gpd.GeoDataFrame(records, geometry=points).to_crs(cells.crs).sjoin(cells)
    richness = joined.groupby(["cell", "date", "observer"])["species"].nunique()
    ours = result.table.set_index("cell").sort_index()
    assert ours["records"].tolist() == joined.groupby("cell").size().tolist()
    assert ours["species"].tolist() == joined.groupby("cell")["species"].nunique().tolist()
    assert ours["observers"].tolist() == joined.groupby("cell")["observer"].nunique().tolist()
    np.testing.assert_allclose(ours["mean_richness"], richness.groupby("cell").mean())
    visits = result.outputs["visits"].set_index(["cell", "date", "observer"])
    assert visits["richness"].to_dict() == richness.to_dict()


def test_row_order_changes_nothing(samples):
    records = pd.read_csv(samples / "moss_records.csv")
    first, second = (
        geotools.aggregate(records=frame, grid="square:2000")
        for frame in (records, records.sample(frac=1, random_state=1))
    )
    assert first.table.equals(second.table)
    assert first.outputs["visits"].equals(second.outputs["visits"])


# From vegan's specpool and diversity, and iNEXT's coverage.
@pytest.mark.parametrize(
    ("visits", "incidence", "expected"),
    [
        (5, [4, 3, 2, 2, 1, 1, 1], [8.8, 0.8392857, 0.8163265, 1.809514]),
        (4, [4, 3, 1, 1, 1], [7.25, 0.775, 0.72, 1.418484]),
        (3, [3, 1], [2, 1, 0.375, 0.5623351]),
        (3, [3, 2], [2, 1, 0.48, 0.6730117]),
    ],
)
def test_indices_match_vegan_and_inext(visits, incidence, expected):
    cell, incidence = np.zeros(len(incidence), int), np.array(incidence)
    found = [
        *completeness(cell, incidence, np.array([visits])),
        *evenness_indices(cell, incidence, 1),
    ]
    np.testing.assert_allclose(np.ravel(found), expected, atol=1e-6)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 70_000, 2**31 - 1])] * 3), min_size=1))
def test_distinct_rows_of_any_width(rows):
    columns, counts = distinct(list(np.array(rows, np.int32).T))
    expected, expected_counts = np.unique(rows, axis=0, return_counts=True)
    assert np.array_equal(np.column_stack(columns), expected)
    assert np.array_equal(counts, expected_counts)


def test_an_unvisited_cell_has_no_visit_and_no_richness():
    result = on_plot(species=["a", "a", "b"])
    visited, unvisited = result.table.to_dict("records")
    assert (visited["records"], visited["visits"], visited["mean_richness"]) == (3, 1, 2)
    assert np.isnan([visited["chao2"], visited["coverage"]]).all()
    assert (unvisited["records"], unvisited["visits"], unvisited["species"]) == (0, 0, 0)
    assert np.isnan([unvisited[name] for name in ("mean_richness", "shannon", "chao2")]).all()
    assert result.outputs["visits"]["richness"].tolist() == [2]


def test_points_are_clipped_to_the_area_and_codes_count_whole():
    points = on_plot(x=[4_001_400, 4_001_600, 4_005_000])
    assert points.table["records"].tolist() == [0, 1]
    assert points.table["exposure_km2"].tolist() == [1, 0.5]
    assert points.summary["rows"]["dropped"] == {"outside the area": 2}
    codes = on_plot(cell=[EAST, "100mE40019N30000"], uncertainty=5000)
    assert codes.table["records"].tolist() == [0, 2]
    assert codes.table["exposure_km2"].tolist() == [1, 1]


def test_uncertain_points_and_coarse_codes_are_left_out_and_blanks_kept():
    assert on_plot(uncertainty=[1000, 1001, None]).summary["rows"]["dropped"] == {"too coarse": 1}
    dropped = on_plot(cell=[WEST, "10kmE400N300", "meadow", None]).summary["rows"]["dropped"]
    assert dropped == {"too coarse": 1, "unknown cell code": 1, "missing coordinates": 1}


def test_a_cube_sums_occurrences_and_never_its_higher_taxon_counts():
    table = on_plot(
        cell=WEST,
        species=["a", "b", "a"],
        year=[2020, 2020, 2021],
        occurrences=[5, 2, 1],
        familycount=7,
    ).table
    assert table.loc[0, ["records", "visits", "species", "mean_richness"]].tolist() == [
        8,
        2,
        2,
        1.5,
    ]
    assert table.loc[0, "species_gini_simpson"] == pytest.approx(1 - 0.75**2 - 0.25**2)


def test_a_party_is_one_visit_in_any_order():
    result = on_plot(
        species=list("abcde"),
        date="2020-05-01",
        recordedBy=["obs001|obs002", "obs002; OBS001", "obs002 & obs001", "obs003", None],
    )
    visits = result.outputs["visits"]
    assert visits["richness"].tolist() == [1, 3, 1]
    assert visits["collectors"].tolist() == [pd.NA, 2, 1]
    assert result.table["observers"].tolist() == [3, 0]


def test_visits_take_party_size_and_duration_from_their_records():
    visits = on_plot(
        date=["2020-05-02T09:00", "2020-05-01T09:00", "2020-05-02T15:00"],
        observer="obs001",
        collectors=[3, None, 3],
        minutes=[None, 0, 45],
    ).outputs["visits"]
    assert visits["collectors"].tolist() == [1, 3]
    np.testing.assert_array_equal(visits["minutes"], [np.nan, 45])


def test_undated_records_are_not_pooled_into_a_visit():
    result = on_plot(species=list("abc"), date=["2020-05-01", None, None])
    assert result.summary["rows"]["dropped"] == {"no date": 2}


def test_periods():
    dates = ["2019-12-31", "2020-01", "2021", "2019/2020"]
    result = on_plot(date=dates, options={"period": "decade"})
    assert result.table["period"].tolist() == ["2010-2019"] * 2 + ["2020-2029"] * 2
    assert result.table["visits"].tolist() == [1, 0, 2, 0]
    assert result.summary["rows"]["dropped"] == {"date too vague for the period": 1}
    assert (result.summary["cells"], result.summary["visited_cells"]) == (2, 1)
    months = on_plot(date=dates, options={"period": "month"}).outputs["visits"]
    assert months["period"].tolist() == ["2019-12", "2020-01"]
    assert (
        on_plot(date=dates, options={"first_year": 2020, "last_year": 2020}).summary["records"] == 1
    )


@pytest.mark.parametrize("header", [[], ["species"], ["scientificName"]])
def test_a_species_list_with_or_without_a_header(saved, header):
    path = saved(*header, "Bryum  argenteum Hedw.", "great spotted woodpecker")
    names = ["Bryum argenteum", "Great spotted woodpecker", "Bryum capillare"]
    result = on_plot(species=names, options={"species_list": path})
    assert result.summary["rows"]["dropped"] == {"not on the species list": 1}


def test_own_polygons_take_points_once_and_codes_by_name():
    halves = shapely.box([4_000_000, 4_000_500], 3_000_000, [4_000_500, 4_001_500], 3_001_000)
    layer = gpd.GeoDataFrame({"name": ["Marsh", "Heath"]}, geometry=halves, crs=3035)
    points = on_plot("layer", x=[4_000_100, 4_000_500, 4_000_900], options={"grid_layer": layer})
    assert points.table.set_index("cell")["records"].to_dict() == {"Heath": 2, "Marsh": 1}
    codes = on_plot("layer", cell=["marsh", "100mE40012N30001"], options={"grid_layer": layer})
    assert codes.table["records"].tolist() == [1, 1]


def test_a_saved_grid_gives_the_result_of_its_name(samples, tmp_path):
    given = {"records": samples / "moss_records.csv", "area": samples / "limburg_outline.gpkg"}
    geotools.make_grid(area=given["area"], grid="ifbl4km", output=tmp_path / "grid.gpkg")
    named, own = (
        geotools.aggregate(**given, grid=grid).table.set_index("cell").sort_index()
        for grid in ("ifbl4km", tmp_path / "grid.gpkg")
    )
    assert named[["records", "visits", "inside"]].equals(own[["records", "visits", "inside"]])


def test_local_metres():
    records = pd.DataFrame({"species": ["a", "b"], "x": [0, 7], "y": [0, 2]})
    table = geotools.aggregate(records=records, grid="square:5", crs="local").table
    assert table["cell"].tolist() == ["sq5_0_0", "sq5_5_0"]
    with pytest.raises(InputError, match="local metres"):
        geotools.aggregate(records=records, grid="eea1km", crs="local")


def test_the_command_writes_every_output(command, samples, tmp_path):
    names = {
        "output": "cells.gpkg",
        "visits": "visits.gpkg",
        "summary": "s.json",
        "report": "r.html",
    }
    outputs = [word for option, name in names.items() for word in (f"--{option}", tmp_path / name)]
    status, _, _ = command(
        "aggregate", "--records", samples / "moss_records.csv", "--grid", "ifbl4km", *outputs
    )
    assert status == 0
    summary = json.loads((tmp_path / "s.json").read_text())
    cells, visits = (gpd.read_file(tmp_path / name) for name in ("cells.gpkg", "visits.gpkg"))
    assert cells["visits"].sum() == len(visits) == summary["visits"]
    assert (visits.sjoin(cells).eval("cell_left == cell_right")).all()
    assert "obs0" not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("lines", "grid", "words"),
    [
        (["species,longitude,latitude", "a,51,5.4"], "ifbl1km", "holds no usable record"),
        (["species,longitude,latitude", "a,5.4,51"], "ifbl3km", "ifbl3km"),
        (["kind,longitude,latitude", "a,5.4,51"], "ifbl1km", "--species-field"),
        (["species,longitude", "a,5.4"], "ifbl1km", "--y-field"),
        (["species,site", "a,meadow"], "ifbl1km", "--cell-field"),
        (["species,x,y", "a,220000,190000"], "ifbl1km", "--crs"),
        (["species,longitude,latitude"], "ifbl1km", "no r"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(
    command, saved, samples, tmp_path, lines, grid, words
):
    output, area = tmp_path / "cells.gpkg", samples / "limburg_outline.gpkg"
    status, _, message = command(
        "aggregate", "--records", saved(*lines), "--grid", grid, "--area", area, "--output", output
    )
    assert (status, message.strip().count("\n"), output.exists()) == (2, 0, False)
    assert words in message


def test_blocks_and_pieces_change_nothing(samples, monkeypatch):
    given = {
        "records": pd.read_csv(samples / "moss_records.csv"),
        "grid": "ifbl4km",
        "period": "year",
    }
    whole = geotools.aggregate(**given)
    monkeypatch.setattr("geotools.records.tally._RECORDS_PER_BLOCK", 300)
    monkeypatch.setattr("geotools.records.read.gather._ROWS_PER_PIECE", 500)
    monkeypatch.setattr("geotools.records.tools.on_demand.MANY_ROWS", 10)
    split = geotools.aggregate(**given)
    assert split.table.equals(whole.table)
    assert split.outputs["visits"].equals(whole.outputs["visits"])


def test_n_counts_records_in_a_cube_and_individuals_in_a_field_list():
    assert on_plot(cell=[WEST], year=2020, n=7).summary["records"] == 7
    assert on_plot(cell=[WEST], date="2020-05-01", n=7).summary["records"] == 1


def test_a_stray_record_leaves_squares_square_on_the_ground():
    records = pd.DataFrame({"species": "a", "lon": [5] * 99 + [-120], "lat": [51] * 99 + [-40]})
    cells = geotools.aggregate(records, grid="square:1000").table
    corners = shapely.get_coordinates(cells.query("records == 99").to_crs(4326).geometry)
    assert WGS84.get_geod().line_lengths(*corners.T) == pytest.approx([1000] * 4, abs=1)


DATELINE = "+proj=aeqd +lon_0=180 +lat_0=-17 +datum=WGS84"
ACROSS = {
    "metres": gpd.GeoSeries([shapely.box(-5000, 0, 5000, 10_000)], crs=DATELINE),
    "degrees": gpd.GeoSeries([shapely.box(179.95, -17, 180.05, -16.9)], crs=4326),
}
NEAR_IT = pd.DataFrame({"species": "a", "lon": [179.99, -179.99, 170], "lat": -16.95})


@pytest.mark.parametrize("unit", ACROSS)
@pytest.mark.parametrize("grid", ["layer", "qdgc2", "mgrs10km", "square:5000"])
def test_cells_and_areas_across_the_antimeridian(grid, unit):
    shape = ACROSS[unit]
    given = {"grid_layer" if grid == "layer" else "area": shape}
    cells = geotools.aggregate(NEAR_IT, grid, **given).table
    assert cells["records"].sum() == 2
    assert cells["exposure_km2"].sum() == pytest.approx(shape.to_crs(DATELINE).area[0] / 1e6, 5e-3)


def test_an_area_nearly_round_the_world_is_taken_as_drawn():
    band = gpd.GeoSeries([shapely.box(-179, -17, 179, -16)], crs=4326)
    summary = geotools.aggregate(NEAR_IT, "qdgc0", area=band).summary
    assert (summary["cells"], summary["records"]) == (358, 1)


@pytest.mark.parametrize(("days", "verdict"), [(2, "warn"), (5, "pass")])
def test_chao2_of_a_few_visits_is_flagged(days, verdict):
    dates = [f"2020-05-0{day + 1}" for day in range(days)]
    records = pd.DataFrame({"species": ["a"] * days + ["b"] * days, "date": dates * 2})
    result = geotools.aggregate(records.assign(lon=5, lat=51), "eea1km")
    assert result.table[["chao2", "enough_visits"]].values.tolist() == [[2, verdict == "pass"]]
    assert [check.verdict for check in result.checks] == [verdict]
