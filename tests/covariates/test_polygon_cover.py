import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Proj
from shapely import box

import geotools
from geotools.core.errors import InputError
from geotools.covariates.overlap import covered_share


def layer(*shapes, crs=31370, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def cover(features, polygons, **options):
    return geotools.polygon_cover(features, polygons, "wet", **options)


CELLS = layer(box(0, 0, 100, 100), box(100, 0, 200, 100))
HABITATS = layer(
    box(0, 0, 50, 100),
    box(25, 0, 75, 100),
    box(50, 0, 150, 50),
    kind=["Very wet", "Very wet", "dry"],
    score=[1, 2, None],
)


def random_polygons(kind, rng):
    seeds = shapely.points(rng.uniform(-1, 9, (25, 2)))
    mosaic = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    x, y = rng.integers(0, 8, (2, 25))
    return {
        "discs": shapely.buffer(seeds, rng.uniform(0.1, 2, 25), quad_segs=3),
        "rings": shapely.buffer(seeds, 2, quad_segs=400) - shapely.buffer(seeds, 1.5),
        "boxes": box(x, y, x + rng.integers(1, 3, 25), y + 1),
        "mosaic": mosaic[:20],
        "mosaic with copies": np.r_[mosaic[:20], mosaic[: rng.integers(1, 4)]],
        "mosaic twice": np.r_[mosaic, mosaic],
        "mosaic thrice": np.r_[mosaic, mosaic, mosaic[:5]],
        "mosaic with an island": np.r_[mosaic, [seeds[0].buffer(0.05, 1)]],
        "two mosaics": np.r_[mosaic[:20], box(x, y, x + 1, y + 1)[:6]],
    }[kind]


@pytest.mark.parametrize("kind", [
    "discs", "boxes", "mosaic", "mosaic with copies", "mosaic twice", "mosaic thrice",
    "mosaic with an island", "two mosaics",
])  # fmt: skip
@given(st.integers(0, 10**6))
def test_shares_equal_a_plain_union_and_intersection(kind, seed):
    assert_like_geos(kind, np.random.default_rng(seed))


def test_detailed_polygons_over_several_blocks(monkeypatch):
    monkeypatch.setattr("geotools.covariates.overlap._BLOCK", 5)
    assert_like_geos("rings", np.random.default_rng(1))


def test_one_shape_in_many_blocks_is_left_as_it_was(monkeypatch):
    monkeypatch.setattr("geotools.covariates.overlap._BLOCK", 2)
    cell = box(0, 0, 4, 4)
    shapely.prepare(cell)
    assert covered_share(np.full(20, cell), box([1], [1], [3], [3])).tolist() == [0.25] * 20
    assert shapely.is_prepared(cell)


def assert_like_geos(kind, rng):
    polygons = random_polygons(kind, rng)
    x, y = np.mgrid[0:8:2, 0:8:2].reshape(2, -1)
    centre = shapely.Point(rng.uniform(0, 8, 2))
    odd = [
        centre.buffer(3, 50),
        centre.buffer(2, 2) - centre.buffer(1, 1),
        box(0, 0, 1, 1) | box(3, 3, 9, 4),
    ]
    features = np.r_[box(x, y, x + 2, y + 2), odd]
    shared = shapely.intersection(features, shapely.union_all(polygons))
    expected = shapely.area(shared) / shapely.area(features)
    assert np.allclose(covered_share(features, polygons), expected, atol=1e-8, rtol=0)


def test_limburg_natura_2000(data, limburg):
    expected, cells = limburg
    table = cover(cells, data / "flanders" / "natura2000.gpkg").table
    assert np.abs(table["wet"].to_numpy() - expected["natura"].to_numpy()).max() < 0.005


def test_overlaps_count_once_in_each_class_and_in_the_total():
    result = cover(CELLS, HABITATS, class_field="kind")
    assert result.table.drop(columns="geometry").round(6).to_dict("list") == {
        "wet": [0.875, 0.25],
        "wet_very_wet": [0.75, 0],
        "wet_dry": [0.25, 0.25],
    }
    assert "Very wet" in result.report_html()
    assert list(cover(CELLS, HABITATS, class_field="score").summary["classes"]) == [
        "wet",
        "wet_1",
        "wet_2",
    ]


@pytest.mark.parametrize(
    "where", ["kind = 'Very wet'", "score >= 1", "\"KIND\" ILIKE '%WET' AND score IN (1, 2)"]
)
def test_where(where):
    assert cover(CELLS, HABITATS, where=where).table["wet"].tolist() == pytest.approx([0.75, 0])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("\"knd\" <> 'dry'", "has the columns 'kind', 'score'"),
        ("kind = 'wet'", "No row"),
        ("score", "not true or false"),
        ("__import__('math').pi > 3", "Write it in SQL"),
        ("score > 0; SELECT 1", "Write it in SQL"),
        ("EXISTS (SELECT * FROM read_text('{file}'))", "Write it in SQL"),
    ],
)
def test_where_is_one_sql_condition_on_the_layer(where, message, tmp_path):
    file = tmp_path / "other.txt"
    file.write_text("text")
    with pytest.raises(InputError, match=message):
        cover(CELLS, HABITATS, where=where.format(file=file))


def test_a_bow_tie_is_repaired_and_a_row_with_no_place_is_kept():
    bow_tie = shapely.Polygon([(0, 0), (100, 100), (100, 0), (0, 100)])
    result = cover(layer(None, box(0, 0, 100, 100)), layer(bow_tie))
    assert result.table["wet"].tolist() == pytest.approx([np.nan, 0.5], nan_ok=True)
    assert result.rows.used == 1


@pytest.mark.parametrize("crs", [4326, 3857])
def test_areas_are_those_on_the_ground(crs):
    features, polygons = (layer(box(0, 0, 10, north), crs=4326).to_crs(crs) for north in (60, 30))
    south, whole = (Proj("EPSG:6933")(0, latitude)[1] for latitude in (30, 60))
    assert cover(features, polygons).table["wet"][0] == pytest.approx(south / whole, 1e-6)


def test_across_the_antimeridian():
    own = "+proj=aeqd +lon_0=180 +lat_0=-17 +datum=WGS84"
    square = layer(box(-1000, -500, 3000, 500), crs=own)
    east = layer(box(-180, -20, -170, -10), crs=4326)
    for features in (square, square.to_crs(4326)):
        assert cover(features, east).table["wet"][0] == pytest.approx(0.75, 1e-3)


def test_points_need_a_window():
    points = pd.DataFrame({"x": [150_010], "y": [200_000]})
    polygons = layer(box(150_000, 190_000, 160_000, 210_000))
    assert cover(points, polygons, window=100, crs=31370).table["wet"][0] == pytest.approx(
        0.6, 1e-3
    )
    with pytest.raises(InputError, match="`window`"):
        cover(points, polygons, crs=31370)


def test_polygons_that_miss_are_reported():
    result = cover(CELLS, layer(box(500, 500, 600, 600)))
    assert result.table["wet"].tolist() == [0, 0]
    assert result.checks[0].verdict == "warn"


def test_lines_cover_nothing():
    with pytest.raises(InputError, match="no polygons"):
        cover(CELLS, layer(box(0, 0, 9, 9).boundary))
