import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

import geotools
from geotools.core.errors import InputError
from geotools.core.ground import LOCAL
from geotools.maps.generalise import in_cells
from geotools.publish.webmap.plane import unwrapped
from tests.publish.reader import data_of


def page(*arguments, **options):
    return geotools.web_map(*arguments, **options).outputs["output"]


def fields_of(html):
    return {field["column"]: field["texts"] for field in data_of(html)["layers"][0]["fields"]}


@pytest.fixture
def reports():
    return pd.DataFrame(
        {
            "latitude": [50.912345, 50.912401, 51.054321],
            "longitude": [5.312345, 5.312411, 5.454321],
            "species": ["Cetti's Warbler", "Wren", "Wren"],
            "observer": ["obs001", "obs002", "obs001"],
            "notes": "behind the shed",
            "user_id": 987654,
            "oost": [216123.0, 216127.0, 226004.0],
            "private_latitude": 50.98765,
            "count": [1, 3, 5],
        }
    )


def test_by_default_reports_give_away_no_person_text_or_place(reports):
    result = geotools.web_map(reports)
    html = result.outputs["output"] + result.report_html()
    for secret in ("obs001", "behind the shed", "987,654", "216,12", "50.91", "50.98"):
        assert secret not in html
    assert set(result.table.query("published")["column"]) == {"species", "count"}
    fields = fields_of(html)
    assert fields["species"] == ["Cetti's Warbler, Wren", "Wren"]
    assert fields["count"] == ["2", "5"]
    assert "counted in cells 1 km wide" in result.outputs["output"]


def test_letter_case_padding_and_dates_as_numbers_change_nothing(reports):
    untidy = reports.assign(species=[" Cetti's Warbler", "Wren ", "Wren"], date=40299)
    shown = fields_of(page(untidy.rename(columns=str.upper)))
    assert list(shown.values()) == list(fields_of(page(reports)).values())


def test_moving_points_within_their_cells_leaves_the_page_unchanged(reports):
    moved = reports.assign(
        latitude=reports["latitude"] + 2e-4, longitude=reports["longitude"] - 2e-4
    )
    assert page(moved) == page(reports)
    assert page(moved, exact_points=True) != page(reports, exact_points=True)


def test_points_among_other_shapes_are_hidden_too():
    def mixed(x):
        shapes = [
            shapely.box(5, 51, 5.1, 51.1),
            shapely.MultiPoint([(x, 51.05), (x, 51.07)]),
            shapely.GeometryCollection([shapely.Point(x, 51.02)]),
        ]
        return gpd.GeoDataFrame({"count": [1, 2, 3]}, geometry=shapes, crs=4326)

    assert page(mixed(5.05)) == page(mixed(5.05001))
    assert len(data_of(page(mixed(5.05)))["layers"]) == 2


def test_named_columns_are_shown_and_open_the_map(reports):
    html = page(reports, fields="Observer,notes")
    assert fields_of(html)["observer"] == ["obs001, obs002", "obs001"]
    assert data_of(html)["layers"][0]["themes"][0]["column"] == "observer"


def test_named_numbers_keep_their_digits_and_lists_become_text(cells):
    cells["tags"] = [["a", "b"]] * 8 + [None]
    fields = fields_of(page(cells.assign(depth=12.3456, cv=12.3456), fields="depth,tags"))
    assert (fields["depth"], fields["cv"], fields["tags"]) == (["12.3456"], ["12.3"], ["a;b", "–"])


@pytest.mark.parametrize("option", ["fields", "y_field"])
def test_private_columns_are_never_published(reports, option):
    with pytest.raises(InputError, match="never published"):
        page(reports, crs="EPSG:4326", **{option: "private_latitude"})


@pytest.mark.parametrize(
    "column",
    ["home_km", "distToHome", "OBSERVER ID", "userid", "POINT_X", "Lat", "postcode", "gbifID"],
)
def test_personal_numbers_are_withheld_from_areas(cells, column):
    shown = fields_of(page(cells.assign(**{column: 1.5, "wetland": 0.5})))
    assert "wetland" in shown
    assert column not in shown


@pytest.fixture
def grid():
    x, y = 1000.0 * np.mgrid[200:220, 170:190].reshape(2, -1)
    return gpd.GeoDataFrame(geometry=shapely.box(x, y, x + 1000, y + 1000), crs=31370)


@pytest.mark.parametrize(
    "homes", [[(207_123, 181_456)], [(190_000, 160_000)], [(203_100, 172_900), (215_700, 186_200)]]
)
@pytest.mark.parametrize("crs", [31370, 4326])
def test_a_distance_from_home_is_withheld_under_any_name(grid, homes, crs):
    home = gpd.GeoDataFrame(geometry=shapely.points(homes), crs=grid.crs)
    layer = geotools.distance(grid.to_crs(crs), to=home, name="d").table
    layer["distance_km"] = (layer["d"] / 1000).round(1)
    assert not fields_of(page(layer))
    assert list(fields_of(page(layer, fields="d"))) == ["d"]


def test_other_smooth_numbers_are_published(grid):
    x, y = grid.centroid.x / 1000 - 210, grid.centroid.y / 1000 - 180
    road = shapely.LineString([(200_000, 171_000), (220_000, 187_000)])
    numbers = {"slope": x + y + 50, "bowl": 5 + x**2 + y**2, "road": grid.centroid.distance(road)}
    numbers |= {"serial": np.arange(400), "noise": np.random.default_rng(1).random(400), "flat": 0}
    assert list(fields_of(page(grid.assign(**numbers)))) == list(numbers)


def test_circles_and_ellipses_do_not_give_away_their_centres(grid):
    def ovals(x):
        circle = shapely.Point(x, 180_500).buffer(30_000)
        return gpd.GeoDataFrame(geometry=[circle, shapely.affinity.scale(circle, 0.1)], crs=31370)

    assert page(ovals(210_500)) == page(ovals(210_510))
    assert page(ovals(210_500), exact_points=True) != page(ovals(210_510), exact_points=True)
    hexagons = geotools.make_grid(grid, grid="hex:5000").table
    for cells in (grid, hexagons):
        assert not geotools.web_map(cells.set_geometry(cells.segmentize(200))).notes


def test_the_names_of_videos_are_withheld():
    table = pd.DataFrame({"video": ["C:/Users/obs001/a.mp4"], "frame": 1, "taxon": "fox"})
    places = table[["video"]].assign(latitude=51.0, longitude=5.0)
    assert "obs001" not in page(geotools.video_maxn(table, deployments=places).outputs["metrics"])


def test_a_tools_labels_go_only_to_its_own_results(cells):
    def label(layer):
        themes = data_of(page(layer))["layers"][0]["themes"]
        return next(theme["label"] for theme in themes if theme["column"] == "richness")

    assert label(cells[["cell", "visits", "richness", "geometry"]]) == "richness"
    assert "species per" in label(cells.assign(lower=1.0, upper=2.0, richness_even=1.0)).lower()


def test_a_richness_map_with_two_readings_says_so(cells):
    assert "Read this first" in page(cells.assign(richness_even=2.0))
    assert "Read this first" not in page(cells.assign(richness_even=cells["richness"]))


def test_rows_without_a_position_are_counted(cells):
    cells.loc[0, "geometry"] = None
    cells.loc[1, "geometry"] = shapely.Polygon()
    rows = geotools.web_map(cells).summary["rows"]
    assert rows == {"read": 9, "used": 7, "dropped": {"without a position": 2}}


def test_a_geotiff_is_mapped_by_its_pixels(tmp_path):
    profile = {"width": 2, "height": 2, "count": 1, "dtype": "int16", "nodata": -1, "crs": 3035}
    transform = Affine(1000, 0, 4e6, 0, -1000, 3e6)
    with rasterio.open(tmp_path / "a.tif", "w", transform=transform, **profile) as raster:
        raster.write(np.array([[[0, 7], [-1, 9]]]))
    assert fields_of(page(tmp_path / "a.tif")) == {"band_1": ["0", "7", "9"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fields", "nope"], "'nope'"),
        (["--exact-points", "--cell-size", "10"], "not both"),
    ],
)
def test_bad_usage_writes_nothing(command, cells, tmp_path, options, message):
    cells.to_file(tmp_path / "cells.gpkg")
    output = tmp_path / "map.html"
    status, _, error = command(
        "web-map", "--layers", tmp_path / "cells.gpkg", "--output", output, *options
    )
    assert (status, output.exists()) == (2, False)
    assert message in error


def test_layers_that_cannot_be_mapped_are_refused(cells):
    with pytest.raises(InputError, match="local metres"):
        page([cells, cells.set_crs(LOCAL, allow_override=True)])
    with pytest.raises(InputError):
        page(cells.iloc[:0])


@given(st.floats(-180, 180), st.floats(-85, 85), st.sampled_from([100, 1000, 50_000]))
def test_a_points_cell_holds_it_and_has_the_stated_width(longitude, latitude, size):
    point = gpd.GeoDataFrame(geometry=[shapely.Point(longitude, latitude)], crs=4326)
    west, south, east, north = in_cells(point, size, "n").total_bounds
    assert (longitude - west + 1e-9) % 360 <= east - west + 2e-9
    assert south - 1e-9 <= latitude <= north + 1e-9
    middle, length = (south + north) / 2, Geod(ellps="WGS84").line_length
    assert length([west, east], [middle, middle]) == pytest.approx(size, rel=0.03)
    assert length([west, west], [south, north]) == pytest.approx(size, rel=0.03)


@given(st.floats(-180, 180), st.lists(st.floats(0, 80), min_size=2, max_size=9))
def test_a_region_stays_in_one_piece_wherever_it_lies(start, offsets):
    longitude = (start + np.array(offsets) + 180) % 360 - 180
    for sizes in ([1] * len(offsets), [len(offsets)]):
        assert np.ptp(unwrapped(longitude, np.array(sizes))) == pytest.approx(
            np.ptp(offsets), abs=1e-9
        )


def test_a_path_round_the_world_is_left_alone():
    world = np.array([-180.0, 180, 180, -180, -180])
    assert unwrapped(world, np.array([5])).tolist() == world.tolist()
