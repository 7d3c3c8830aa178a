"""Shares and means against exactextract, on windows that are built another way."""

from dataclasses import dataclass
from functools import cache, partial

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS, Proj, Transformer

import geotools
from geotools.covariates import integrals
from geotools.gis import edges

SINUSOIDAL = "+proj=sinu +R=6371007.181"
# A raster's CRS and pixel size, and the longitude and latitude of its middle.
PLACES = [
    (31370, 100, 5.4, 51.0),
    (3035, 100, 25.0, 66.0),
    (SINUSOIDAL, 463.3127, -122.3, 47.6),
    (4326, 0.002, 18.0, -34.0),
    (4326, 0.004, 16.0, 78.5),
    (3857, 150, -70.0, 60.0),
    (2263, 300, -73.9, 40.7),
    (32760, 100, 180.0, -17.0),
    (4326, 0.002, 180.0, 65.0),
    (3031, 200, 0.0, -89.99),
]
transformer = cache(partial(Transformer.from_crs, always_xy=True))
SIDE, MARGIN, NODATA = 60, 120, 255


@dataclass
class Scene:
    crs: CRS
    transform: Affine
    values: np.ndarray

    @classmethod
    def random(cls, place, rng):
        crs, pixel, *middle = place
        x, y = transformer(4326, crs).transform(*middle)
        values = rng.choice([0, 1, 2, 7, NODATA], (SIDE, SIDE), p=[0.3, 0.3, 0.2, 0.1, 0.1])
        corner = x - pixel * SIDE / 2, y + pixel * SIDE / 2
        transform = Affine.translation(*corner) @ Affine.scale(pixel, -pixel)
        return cls(CRS(crs), transform, values.astype("uint8"))

    def degrees(self, columns, rows):
        to_degrees = transformer(self.crs, 4326)
        longitude, latitude = to_degrees.transform(*(self.transform @ (columns, rows)))
        return (longitude + 180) % 360 - 180, latitude

    def placed(self, shape, longitude, latitude):
        """Return a shape in metres east and north of a point, in the raster's CRS."""
        local = Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
        onward = transformer(4326, self.crs)

        def move(east, north):
            x, y = onward.transform(*local(east, north, inverse=True))
            return (x % 360 if self.crs.is_geographic else x), y

        return shapely.transform(shape.segmentize(shape.length / 200), move, interleaved=False)

    def expected(self, windows):
        """Return the shares, valid share and mean, with off-raster ground as no data."""
        values = np.pad(self.values, MARGIN, constant_values=NODATA)
        frame = self.transform @ Affine.translation(-MARGIN, -MARGIN)
        bounds = rasterio.transform.array_bounds(*values.shape, frame)
        _, y = frame @ np.meshgrid(*[np.arange(len(values)) + 0.5] * 2)
        areas = np.ones(values.shape)
        if self.crs.is_geographic:
            areas = np.cos(np.radians(y))
        elif self.crs.to_epsg() == 3857:
            areas = np.cosh(y / 6378137) ** -2
        found = exact_extract(
            NumPyRasterSource(values, *bounds),
            gpd.GeoDataFrame(geometry=windows, crs=self.crs),
            ["unique", "weighted_frac"],
            weights=NumPyRasterSource(areas, *bounds),
            output="pandas",
        )
        shares = pd.DataFrame([dict(zip(*row, strict=True)) for row in found.to_numpy()]).fillna(0)
        shares = shares.drop(columns=NODATA, errors="ignore")
        valid = shares.sum(axis=1)
        shares = shares.div(valid, axis=0)
        mean = shares @ shares.columns.to_numpy(float)
        return shares.add_prefix("lc_").assign(valid_share=valid), mean


def assert_same(table, expected, tolerance=1e-3):
    # The shares of a sliver of valid ground are too sensitive to compare.
    sliver = expected["valid_share"].between(0, 0.05, inclusive="neither")
    columns = expected.columns.union(table.filter(like="lc_").columns)
    found, wanted = (t.reindex(columns=columns, fill_value=0.0) for t in (table, expected))
    assert np.abs(found["valid_share"] - wanted["valid_share"]).max() < tolerance
    empty = expected["valid_share"] == 0
    assert table.filter(regex="lc_|gini")[empty].isna().all(axis=None)
    kept = ~(sliver | empty)
    error = (found - wanted)[kept].abs().mul(wanted["valid_share"][kept], axis=0)
    assert (error < tolerance).all(axis=None), error.max()


def centres(scene, rng):
    """Return points inside, one on the raster's edge, one on its corner and one far off it."""
    columns, rows = rng.uniform(0, SIDE, (2, 5))
    return scene.degrees(np.r_[columns, 0, SIDE, -70], np.r_[rows, 20, SIDE, 30])


@pytest.mark.parametrize("place", PLACES, ids=lambda place: f"{str(place[0])[:10]}@{place[3]}")
class TestRandomWindows:
    @settings(max_examples=4)
    @given(st.integers(0, 10**6), st.sampled_from([3000, 5, 60, 777, 4500]), st.booleans())
    def test_around_points(self, place, write_raster, seed, size, circle):
        rng = np.random.default_rng(seed)
        scene = Scene.random(place, rng)
        raster = write_raster(scene.values, scene.transform, scene.crs, nodata=NODATA)
        longitude, latitude = centres(scene, rng)
        half = size / 2
        shape = (
            shapely.Point(0, 0).buffer(half, 128)
            if circle
            else shapely.box(-half, -half, half, half)
        )
        windows = [scene.placed(shape, *point) for point in zip(longitude, latitude, strict=True)]
        points = pd.DataFrame({"longitude": longitude, "latitude": latitude})
        option = {"radius": half} if circle else {"window": size}
        expected, mean = scene.expected(windows)
        assert_same(geotools.landcover(points, raster, **option).table, expected)
        means = geotools.landcover(points, raster, statistic="mean", **option).table["cover"]
        sound = expected["valid_share"] > 0.5
        assert np.allclose(means[sound], mean[sound], atol=0.005)

    @settings(max_examples=3)
    @given(st.integers(0, 10**6), st.sampled_from([20, 900, 2500]))
    def test_polygons_with_holes_in_another_crs(self, place, write_raster, seed, size):
        rng = np.random.default_rng(seed)
        scene = Scene.random(place, rng)
        raster = write_raster(scene.values, scene.transform, scene.crs, nodata=NODATA)
        own = CRS(proj="aeqd", lon_0=place[2], lat_0=place[3], datum="WGS84")
        x, y = transformer(4326, own).transform(*centres(scene, rng))
        star = size * rng.uniform(0.5, 1, 9) * np.exp(2j * np.pi * np.arange(9) / 9)
        ring = np.c_[star.real, star.imag]
        shapes = [shapely.Polygon(ring + xy, [ring / 3 + xy]) for xy in np.c_[x, y]]
        shapes[0] = shapes[0].reverse() | shapes[1]
        expected, _ = scene.expected([scene.placed(shape, *place[2:]) for shape in shapes])
        features = gpd.GeoDataFrame(geometry=shapes, crs=own)
        assert_same(geotools.landcover(features, raster).table, expected)


@pytest.mark.parametrize("place", PLACES[:4], ids=lambda place: str(place[0])[:10])
def test_crowded_windows_over_several_tiles(place, write_raster, monkeypatch):
    monkeypatch.setattr("geotools.covariates.zonal.TILE", 32)
    monkeypatch.setattr("geotools.covariates.landcover._BATCH", 300)
    monkeypatch.setattr(integrals, "table_pays", lambda *_: True)
    rng = np.random.default_rng(5)
    scene = Scene.random(place, rng)
    raster = write_raster(scene.values, scene.transform, scene.crs, nodata=NODATA)
    longitude, latitude = scene.degrees(*rng.uniform(-20, SIDE + 20, (2, 100)))
    square = shapely.box(-1500, -1500, 1500, 1500)
    windows = [scene.placed(square, *point) for point in zip(longitude, latitude, strict=True)]
    table = geotools.landcover(pd.DataFrame({"lon": longitude, "lat": latitude}), raster).table
    assert_same(table, scene.expected(windows)[0], 3e-4)


@given(st.integers(0, 10**6), st.booleans())
def test_both_integrals_equal_pixel_intersections(seed, on_pixel_corners):
    rng = np.random.default_rng(seed)
    classes, weights = rng.integers(0, 3, (7, 9)), rng.uniform(0.5, 2, (7, 9))
    corners = rng.uniform(0, [9, 7], (4, 5, 2))
    hulls = shapely.convex_hull(
        shapely.multipoints(corners.round() if on_pixel_corners else corners)
    )
    row, column = np.indices(classes.shape).reshape(2, -1)
    overlap = shapely.intersection(hulls[:, None], shapely.box(column, row, column + 1, row + 1))
    expected = (shapely.area(overlap) * weights.ravel()) @ np.eye(3)[classes.ravel()]
    for integrate in (integrals.by_pixel, integrals.by_table):
        found = integrate(edges.of_polygons(hulls), classes, weights)
        assert np.allclose(found, expected[: len(found)], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("crs", "corner"),
    [(4326, (-180, 90)), (4326, (0, 90)), (SINUSOIDAL, (-20015109.354, 10007554.677))],
    ids=["-180 to 180", "0 to 360", "sinusoidal"],
)
@pytest.mark.parametrize("longitude", [179.995, -179.995, 180, 0.005, -0.005])
def test_a_window_takes_from_both_ends_of_a_world_raster(write_raster, crs, corner, longitude):
    """The eastern hemisphere is class 1 and the western class 2."""
    halves = np.array([[1, 2] if corner[0] == 0 else [2, 1]], dtype="uint8")
    pixel = corner[1] / 90
    transform = Affine(pixel, 0, corner[0], 0, -pixel, corner[1])
    raster = write_raster(np.kron(halves, np.ones((180, 180), "uint8")), transform, crs)
    metres = 108_490 * np.degrees(np.arcsin(np.sin(np.radians(longitude))))
    point = gpd.GeoSeries([shapely.Point(longitude, 13.0)], crs=4326)
    own = CRS(proj="aeqd", lon_0=longitude, lat_0=13, datum="WGS84")
    square = gpd.GeoSeries([shapely.box(-1500, -1500, 1500, 1500)], crs=own)
    for features in (point, square, square.to_crs(4326)):
        row = geotools.landcover(features.to_frame("geometry"), raster).table.iloc[0]
        assert row["lc_1"] == pytest.approx(0.5 + metres / 3000, abs=1e-3)
        assert row["valid_share"] == pytest.approx(1, abs=1e-4)


def test_a_window_round_the_pole(write_raster):
    quarters = np.kron(np.array([[1, 2, 2, 2]], "uint8"), np.ones((200, 90), "uint8"))
    raster = write_raster(quarters, Affine(1, 0, -180, 0, -0.001, 90), 4326)
    row = geotools.landcover(pd.DataFrame({"lon": [30], "lat": [90]}), raster).table.iloc[0]
    assert row[["lc_1", "valid_share"]].tolist() == pytest.approx([0.25, 1], abs=2e-3)


def test_pixels_in_degrees_count_by_their_ground_area(write_raster):
    zones = np.kron(np.array([[2], [1]], "uint8"), np.ones((30, 10), "uint8"))
    raster = write_raster(zones, Affine(1, 0, 0, 0, -1, 60), 4326)
    features = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 10, 60)], crs=4326)
    south, whole = (Proj("EPSG:6933")(0, latitude)[1] for latitude in (30, 60))
    assert geotools.landcover(features, raster).table["lc_1"][0] == pytest.approx(
        south / whole, 1e-4
    )


def test_a_polygon_far_larger_than_a_regional_map(write_raster):
    values = np.tile(np.array([1, 1, 1, 2], "uint8"), (4, 1))
    raster = write_raster(values, Affine(25_000, 0, 450_000, 0, -25_000, 1e6), 32631)
    # In this UTM zone, the equator on the far side of the world is at both ends of the map.
    shapes = [
        shapely.box(-120, -60, 120, 60),
        shapely.Point(-177, 0),
        shapely.box(-178, -1, -176, 1),
    ]
    table = geotools.landcover(gpd.GeoDataFrame(geometry=shapes, crs=4326), raster).table
    whole = 4 * np.prod(Proj("EPSG:6933")(120, 60))
    assert table["lc_1"][0] == pytest.approx(0.75, 1e-4)
    assert table["valid_share"].tolist() == pytest.approx([1e10 / whole, 0, 0], 2e-3)


def test_georgia_windows(data):
    raster = data / "modis" / "mcd12q1_umd_georgia_2014_2022.tif"
    points = data / "expected" / "georgia_windows.csv"
    table = geotools.landcover(points, raster, year_field="year").table
    expected = table.filter(like="expected_").rename(columns=lambda name: name[9:])
    assert expected.shape == (200, 10)
    assert np.abs(table[expected.columns].to_numpy() - expected.to_numpy()).max() < 2e-4


def test_limburg_cells(data, limburg):
    expected, cells = limburg
    table = geotools.landcover(cells, data / "flanders" / "land_use_100m.tif").table
    columns = [*(f"lc_{code}" for code in range(1, 10)), "gini_simpson"]
    assert np.abs(table[columns].to_numpy() - expected[columns].to_numpy()).max() < 0.005
