import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from geotools.core.errors import InputError
from geotools.records.read.grids import read_grid
from geotools.records.spec import GridOptions


def area(geometry, crs=31370):
    return gpd.GeoDataFrame(geometry=[geometry], crs=crs)


def test_limburg(data):
    cells = geotools.make_grid(area=data / "flanders" / "limburg.gpkg", grid="eea1km").table
    expected = pd.read_csv(data / "expected" / "limburg_cells.csv")
    assert cells["cell"].tolist() == expected["cell"].tolist()
    np.testing.assert_allclose(cells["inside"], expected["inside"], atol=0.001)


def test_cells_that_only_touch_the_area_are_not_in_it():
    cells = geotools.make_grid(area=area(shapely.box(0, 0, 1000, 750)), grid="square:500").table
    assert cells["cell"].tolist() == ["sq500_0_0", "sq500_500_0", "sq500_0_500", "sq500_500_500"]
    assert cells["inside"].tolist() == [1, 1, 0.5, 0.5]


@pytest.mark.parametrize(
    "grid",
    ["ifbl1km", "ifbl4km", "eea2km", "mgrs1km", "mgrs10km", "qdgc5", "square:900", "hex:900"],
)
def test_cells_cover_a_ring_across_two_utm_zones_exactly_once(grid):
    centre = shapely.Point(265_000, 130_000)
    ring = centre.buffer(12_000).difference(centre.buffer(5_000))
    cells = geotools.make_grid(area=area(ring), grid=grid).table
    assert cells["cell"].is_unique
    assert cells["inside"] @ cells["area_km2"] == pytest.approx(ring.area / 1e6, rel=1e-3)
    shares = shapely.area(cells.to_crs(31370).intersection(ring)) / cells.to_crs(31370).area
    np.testing.assert_allclose(cells["inside"], shares, atol=0.002)


@pytest.mark.parametrize("grid", ["mgrs10km", "qdgc3", "hex:10000"])
def test_an_area_across_the_antimeridian(grid):
    halves = shapely.box(179.5, -17, 180, -16.5) | shapely.box(-180, -17, -179.5, -16.5)
    cells = geotools.make_grid(area=area(halves, 4326), grid=grid).table
    assert cells["inside"] @ cells["area_km2"] == pytest.approx(5900, rel=0.01)


def test_squares_are_ground_metres_in_any_crs():
    plot = area(shapely.box(200_000, 180_000, 210_000, 190_000)).to_crs(3857)
    cells = geotools.make_grid(area=plot, grid="square:1000").table
    np.testing.assert_allclose(cells.to_crs(31370).area, 1e6, rtol=1e-3)


def test_far_flung_islands_cost_only_their_own_cells():
    islands = shapely.box(3e6, 2e6, 3e6 + 50, 2e6 + 50) | shapely.box(5e6, 4e6, 5e6 + 50, 4e6 + 50)
    assert len(geotools.make_grid(area=area(islands, 3035), grid="eea10m").table) == 50


def test_too_many_cells_are_refused_with_a_coarser_grid():
    with pytest.raises(InputError, match=r"100,000,000 cells.*grid eea100m"):
        geotools.make_grid(area=area(shapely.box(4e6, 3e6, 4.1e6, 3.1e6), 3035), grid="eea10m")


@pytest.mark.parametrize("grid", ["ifbl1km", "bng1km"])
def test_an_area_off_a_national_grid_is_refused(grid):
    with pytest.raises(InputError, match="outside"):
        geotools.make_grid(area=area(shapely.box(20, 40, 20.1, 40.1), 4326), grid=grid)


def test_overlapping_polygons_are_no_grid():
    discs = gpd.GeoDataFrame(geometry=gpd.points_from_xy([0, 10], [0, 0]).buffer(9), crs=31370)
    with pytest.raises(InputError, match="overlap"):
        geotools.make_grid(area=discs, grid="layer", grid_layer=discs)


def test_a_grid_file_is_never_overwritten(tmp_path):
    plot, path = area(shapely.box(0, 0, 10, 10)), tmp_path / "grid.geojson"
    plot.to_file(path)
    with pytest.raises(InputError, match="would overwrite"):
        geotools.make_grid(area=plot, grid=str(path), output=path, overwrite=True)


def test_a_frame_given_as_the_name_of_a_grid_gets_a_remedy():
    area = gpd.GeoDataFrame(geometry=[shapely.box(5, 51, 5.1, 51.1)] * 9, crs=4326)
    with pytest.raises(InputError, match="grid_layer"):
        geotools.make_grid(area, grid=area)


def test_rows_that_are_no_part_of_the_area_are_counted():
    shapes = [shapely.box(0, 0, 9, 9), shapely.box(9, 0, 20, 9), shapely.Point(50, 50), None]
    area = gpd.GeoDataFrame(geometry=shapes)
    rows = geotools.make_grid(area, "square:10", crs="local").summary["rows"]
    assert rows == {"read": 4, "used": 2, "dropped": {"no polygon": 2}}


WORLD = gpd.GeoSeries([shapely.box(-170, -55, 170, 70)], crs=4326)


@pytest.mark.parametrize("grid", ["square:100000", "hex:100000", "eea100km"])
def test_a_flat_grid_over_the_world_is_refused_and_one_in_degrees_named(grid):
    spread = pd.DataFrame(
        {"species": "a", "lon": [-120, -60, 5, 30, 140], "lat": [40, -20, 51, 0, -30]}
    )
    with pytest.raises(InputError, match=r"stretched.*qdgc0"):
        geotools.make_grid(area=WORLD, grid=grid)
    with pytest.raises(InputError, match=r"stretched.*qdgc0"):
        geotools.aggregate(spread, grid)


@pytest.mark.parametrize(
    ("bounds", "grid"),
    [
        ((5, 50.8, 5.7, 51.3), "eea1km"),
        ((-17, -35, 51, 37), "square:200000"),
        ((-170, -55, 170, 70), "qdgc0"),
    ],
)
def test_the_automatic_grid_suits_the_area(bounds, grid):
    area = gpd.GeoSeries([shapely.box(*bounds)], crs=4326)
    assert read_grid(GridOptions(grid="auto"), area)[0].name == grid


def test_the_automatic_grid_of_coded_records_is_their_own():
    records = pd.DataFrame({"species": "a", "gridref": ["SO8943"] * 19 + ["SO84"]})
    assert geotools.aggregate(records, "auto").summary["grid"] == "bng1km"
