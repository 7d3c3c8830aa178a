"""Fill values, vague points and private targets, none of which may pass for what it is not."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas import GeoDataFrame

import geotools
from geotools.publish.content import Chart, Maps

WHOLE = GeoDataFrame(geometry=[shapely.box(150_000, 199_600, 150_400, 200_000)], crs=31370)
RIVER = pd.DataFrame({"latitude": [50.95], "longitude": [5.351]})
RECORDS = pd.DataFrame({"decimalLatitude": 50.95, "decimalLongitude": [5.35, 5.35]})


def slope(least, most, dtype="float32"):
    return np.linspace(least, most, 1600).reshape(40, 40).astype(dtype)


def mean_and_share(raster):
    table = geotools.landcover(WHOLE, raster, statistic="mean", name="mean").table
    return table.loc[0, ["mean", "valid_share"]].tolist()


def test_a_text_raster_with_an_undeclared_fill(tmp_path):
    path = tmp_path / "elevation.asc"
    path.write_text(
        "ncols 2\nnrows 2\nxllcorner 4000000\nyllcorner 3099800\ncellsize 100\n"
        "10.25 -999\n10.75 -999\n"
    )
    site = pd.DataFrame({"x": [4000100], "y": [3099900]})
    table = geotools.landcover(site, path, crs="EPSG:3035", statistic="mean", radius=50).table
    assert table.loc[0, ["elevation", "valid_share"]].tolist() == pytest.approx([10.5, 0.5], 1e-3)


@pytest.mark.parametrize(
    ("values", "fill"),
    [
        (slope(100, 2500), -999),
        (slope(100, 2500, "int16"), 9999),
        (slope(-5, 25), -99.9),
        (slope(-5, 25), 1e20),
        (slope(0, 1), -1),
        (slope(0, 100, "uint8"), 255),
    ],
)
def test_a_fill_value_does_not_enter_a_mean(write_raster, values, fill):
    filled = values.copy()
    filled[:, :10] = fill
    expected = [values[:, 10:].mean(), 0.75]
    assert mean_and_share(write_raster(filled)) == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize(
    "values",
    [
        slope(-1500, -500, "int16"),
        slope(900, 1100, "int16"),
        slope(-1, 1),
        slope(0, 255, "uint8"),
        255 * (slope(0, 1) > 0.5).astype("uint8"),
    ],
)
def test_the_same_number_among_its_like_is_a_measurement(write_raster, values):
    assert mean_and_share(write_raster(values)) == pytest.approx([values.mean(), 1], abs=1e-2)


@pytest.mark.parametrize(
    ("legend", "code", "fill"),
    [("nlcd", 41, 0), ("nlcd", 41, 250), ("corine", 23, -128), (None, 41, -999)],
)
def test_a_fill_value_is_no_class(write_raster, legend, code, fill):
    raster = write_raster(np.tile(np.int16([code, fill]), (40, 20)))
    row = geotools.landcover(WHOLE, raster, legend=legend).table.iloc[0]
    assert row[[f"lc_{code}", "gini_simpson", "valid_share"]].tolist() == pytest.approx([1, 0, 0.5])


def test_a_legend_can_make_a_class_of_a_usual_fill_value(write_raster, tmp_path):
    (tmp_path / "legend.csv").write_text("code,label\n1,Wood\n999,Other\n")
    raster = write_raster(np.tile(np.int16([1, 999]), (40, 20)))
    table = geotools.landcover(WHOLE, raster, legend=str(tmp_path / "legend.csv")).table
    assert table.loc[0, "lc_999"] == pytest.approx(0.5, 1e-3)


@pytest.mark.parametrize(
    "columns",
    [
        {"informationWithheld": ["position blurred for a protected taxon", None]},
        {"coordinateUncertaintyInMeters": [27_000, 10]},
    ],
)
def test_a_point_that_came_obscured_through_gbif_gets_no_distance(columns):
    result = geotools.distance(RECORDS.assign(**columns), RIVER, name="river_m")
    assert result.table["river_m"].tolist() == pytest.approx([np.nan, 70.3], abs=0.1, nan_ok=True)
    assert (result.rows.dropped, result.checks) == ({"obscured position": 1}, [])


def test_a_point_that_is_vaguer_than_the_distances_is_flagged():
    records = RECORDS.assign(coordinateUncertaintyInMeters=[700, 10])
    (check,) = geotools.distance(records, RIVER, name="river_m").checks
    assert check.message.startswith("1 of 2 points are uncertain")


@pytest.mark.parametrize("radius", [0, 30])
def test_distances_to_a_home_stay_out_of_the_report_and_the_summary(radius):
    x, y = np.mgrid[150_000:160_000:1000, 200_000:210_000:1000].reshape(2, -1)
    cells = GeoDataFrame(geometry=shapely.points(x, y), crs=31370)

    def published(x, y):
        home = shapely.Point(x, y).buffer(radius) if radius else shapely.Point(x, y)
        result = geotools.distance(cells, GeoDataFrame(geometry=[home], crs=31370), name="home_m")
        return result.report_html(), json.dumps(result.summary)

    assert published(152_345, 207_654) == published(158_100, 201_900)


def test_distances_to_a_river_are_reported_without_a_map():
    river = GeoDataFrame(geometry=[shapely.LineString([(5.351, 50.9), (5.351, 51)])], crs=4326)
    result = geotools.distance(pd.concat([RECORDS] * 2), river, name="river_m")
    assert result.summary["metres"]["median"] == pytest.approx(70.3, abs=0.1)
    report = result.report()
    kinds = {type(block) for block in [*report.opening, *report.sections[0].blocks]}
    assert Chart in kinds
    assert Maps not in kinds
