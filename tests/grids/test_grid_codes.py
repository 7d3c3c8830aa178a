"""Codes to cells and points to codes, against published examples and their own inverses."""

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS

from geotools.core.errors import InputError
from geotools.core.ground import WGS84
from geotools.grids.catalogue import grid_named, parse_codes
from geotools.grids.grid import NO_CELL
from geotools.grids.projection import project

LAMBERT = CRS.from_epsg(31370)
BELGIUM, BRITAIN = (2.6, 49.5, 6.4, 51.4), (-5.5, 50.0, 1.5, 58.5)
EUROPE, WORLD = (-10.0, 35.0, 30.0, 70.0), (-180.0, -80.0, 180.0, 83.99)
REGIONS = {
    **dict.fromkeys(["ifbl1km", "ifbl4km"], BELGIUM),
    **dict.fromkeys(["eea25m", "eea250m", "eea1km", "eea5km", "eea100km"], EUROPE),
    **dict.fromkeys(["bng10m", "bng1km", "bng2km", "bng5km", "bng100km"], BRITAIN),
    **dict.fromkeys(["irish100m", "irish1km", "irish2km", "irish10km"], (-8.5, 52.0, -6.5, 55.0)),
    **dict.fromkeys(["mgrs100m", "mgrs1km", "mgrs100km", "qdgc0", "qdgc2", "qdgc6"], WORLD),
}


def grid(name):
    return grid_named(name, lambda: LAMBERT)


def code_at(name, longitude, latitude):
    keys = grid(name).locate(np.array([longitude]), np.array([latitude]), WGS84)
    return grid(name).codes(keys)[0]


def cell(code):
    """Return a code's grid and polygon, or None."""
    for found, keys in parse_codes(pd.Series([code])):
        return found, found.polygons(keys.to_numpy()).iloc[0]
    return None


@pytest.mark.parametrize(
    ("name", "longitude", "latitude", "code"),
    [
        ("eea100km", 9.508333, 47.168611, "100kmE42N26"),
        ("eea50km", 9.508333, 47.168611, "50kmE425N265"),
        ("eea10km", 9.508333, 47.168611, "10kmE428N267"),
        ("eea1km", 9.508333, 47.168611, "1kmE4283N2672"),
        ("eea250m", 9.508333, 47.168611, "250mE428350N267275"),
        ("eea100m", 9.508333, 47.168611, "100mE42836N26729"),
        ("eea25m", 9.508333, 47.168611, "25mE4283675N2672900"),
        ("mgrs100km", 10, 52, "32UNC"),
        ("mgrs10km", 10, 52, "32UNC66"),
        ("mgrs1km", 10, 52, "32UNC6861"),
        ("mgrs100m", 10, 52, "32UNC686615"),
        ("mgrs100km", 151.2153, -33.8568, "56HLH"),
        ("mgrs100km", 5.32, 60.39, "32VKN"),
        ("mgrs100km", 15.63, 78.22, "33XWG"),
        ("qdgc2", 10.3, 52.3, "E010N52CB"),
        ("qdgc2", -10.3, -52.3, "W010S52BC"),
        ("qdgc0", -0.5, 0.5, "W000N00"),
        ("qdgc0", -10.0, -52.0, "W010S52"),
    ],
)
def test_known_points(name, longitude, latitude, code):
    assert code_at(name, longitude, latitude) == code


@pytest.mark.parametrize(
    ("code", "name", "bounds"),
    [
        ("1kmE4283N2672", "eea1km", (4283000, 2672000, 4284000, 2673000)),
        ("CRS3035RES1000mN2672000E4283000", "eea1km", (4283000, 2672000, 4284000, 2673000)),
        ("50kmE425N265", "eea50km", (4250000, 2650000, 4300000, 2700000)),
        ("31UES7418", "mgrs1km", (574000, 5618000, 575000, 5619000)),
        ("31U ES 74 18", "mgrs1km", (574000, 5618000, 575000, 5619000)),
        ("ES7418", "mgrs1km", (574000, 5618000, 575000, 5619000)),
        ("SO892437", "bng100m", (389200, 243700, 389300, 243800)),
        ("so 89 43", "bng1km", (389000, 243000, 390000, 244000)),
        ("TL29S", "bng2km", (526000, 294000, 528000, 296000)),
        ("TL29NW", "bng5km", (520000, 295000, 525000, 300000)),
        ("SV00", "bng10km", (0, 0, 10000, 10000)),
        ("HP61", "bng10km", (460000, 1210000, 470000, 1220000)),
        ("W010S52BC", "qdgc2", (-10.5, -52.5, -10.25, -52.25)),
        ("d6-45", "ifbl4km", (210017, 182173, 214017, 186173)),
        ("D645", "ifbl4km", (210017, 182173, 214017, 186173)),
    ],
)
def test_known_cells(code, name, bounds):
    found, polygon = cell(code)
    assert (found.name, polygon.bounds) == (name, bounds)


def test_eea_codes_are_read_with_east_first():
    found, polygon = cell("1kmE3846N3139")
    corner = project(*polygon.bounds[:2], found.crs, WGS84)
    assert corner == pytest.approx((3.19832, 51.16301), abs=1e-5)


def test_belgian_squares_east_of_six_degrees_are_in_zone_32():
    assert cell("LA0186")[1].equals(cell("32ULA0186")[1])
    assert cell("1CDN")[1].equals(cell("01CDN")[1])


@given(
    st.tuples(*(st.integers(*ends) for ends in [(0, 7), (0, 9), (1, 5), (1, 8), (1, 4), (1, 4)])),
    st.sampled_from(["{}{}-{}{}-{}{}", "{}{}.{}{}.{}{}", "{}{}{}{}{}{}", " {}{} {}{} {}{}"]),
    st.sampled_from([str.upper, str.lower]),
)
def test_ifbl_follows_its_formula_in_every_spelling(parts, spelling, case):
    row, n, r, c, q, s = parts
    x = 2017 + 32000 * n + 4000 * (c - 1) + 2000 * ((q - 1) % 2) + 1000 * ((s - 1) % 2)
    y = 258173 - 20000 * row - 4000 * (r - 1) - 2000 * ((q - 1) // 2) - 1000 * ((s - 1) // 2)
    code = case(spelling.format("abcdefgh"[row], n, r, c, q, s))
    assert cell(code)[1].bounds == (x, y - 1000, x + 1000, y)


def test_florabank_records_lie_at_the_centres_of_ifbl_cells(data):
    records = pd.read_csv(data / "flanders" / "impatiens_gbif.txt", sep="\t")
    x, y = project(*records[["decimalLongitude", "decimalLatitude"]].values.T, WGS84, LAMBERT)
    ifbl = grid("ifbl1km")
    assert np.abs(np.subtract(ifbl.centres(ifbl.keys_at(x, y)), (x, y))).max() < 5


@pytest.mark.parametrize("name", REGIONS)
def test_a_point_lies_in_the_cell_that_its_code_names(name):
    west, south, east, north = REGIONS[name]
    x, y = np.random.default_rng(1).uniform((west, south), (east, north), (200, 2)).T
    keys = grid(name).locate(x, y, WGS84)
    [(found, parsed)] = parse_codes(pd.Series(grid(name).codes(keys)))
    assert (found.name, parsed.tolist()) == (name, keys.tolist())
    polygons = found.polygons(keys)
    points = shapely.points(*project(x, y, WGS84, polygons.crs))
    # A 100 km square drawn in degrees has straight edges where the true ones bend.
    assert shapely.dwithin(polygons.array, points, 0.02 * (name == "mgrs100km") + 1e-6).all()


@given(st.sampled_from(sorted(REGIONS)), st.floats(0, 1), st.floats(0, 1))
def test_codes_read_back_at_the_ends_of_each_grid_too(name, across, up):
    west, south, east, north = REGIONS[name]
    code = code_at(name, west + across * (east - west), south + up * (north - south))
    [(found, keys)] = parse_codes(pd.Series([code]))
    assert (found.name, found.codes(keys.to_numpy())) == (name, [code])


@given(st.lists(st.text() | st.text("0123456789EWNSKMUABCD-. ", max_size=14), max_size=30))
def test_any_text_is_a_cell_or_is_passed_over(texts):
    for found, keys in parse_codes(pd.Series(texts, dtype="str")):
        assert (found.polygons(keys.to_numpy()).map(shapely.area) > 0).all()


@pytest.mark.parametrize(
    "code",
    ["d6-65-23", "d6-45-25", "5kmE4281N2670", "0kmE1N1", "61UES7418", "31UES741", "31UJS7418",
     "31TES7418", "SI1234", "TL29O", "E181N10", "E010N52CE", "7418", ""],
)  # fmt: skip
def test_near_misses_are_no_cells(code):
    assert cell(code) is None


@pytest.mark.parametrize("name", ["ifbl1km", "square:500", "hex:500"])
def test_a_point_on_a_corner_is_in_one_cell_that_touches_it(name):
    cells = grid(name)
    key = cells.keys_at(np.array([200_100.0]), np.array([180_100.0]))
    corners = shapely.get_coordinates(cells.polygons(key).array)
    owners = cells.polygons(cells.keys_at(*corners.T))
    assert shapely.dwithin(owners.array, shapely.points(corners), 1e-6).all()


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_a_hexagon_holds_its_points_and_has_its_stated_width(x, y):
    hexagons = grid("hex:500")
    polygon = hexagons.polygons(hexagons.keys_at(np.array([x]), np.array([y]))).iloc[0]
    assert polygon.distance(shapely.Point(x, y)) < 1e-6
    assert polygon.area == pytest.approx(500**2 * np.sqrt(3) / 2)


@pytest.mark.parametrize("name", ["ifbl1km", "eea1km", "eea25m", "bng2km", "square:500"])
def test_many_points_and_impossible_ones_are_located(name):
    west, south, east, north = REGIONS.get(name, BELGIUM)
    low, high = (west, south), (west + min(east - west, 1), south + min(north - south, 1))
    x, y = np.random.default_rng(2).uniform(low, high, (70_000, 2)).T
    x[:4], y[:4] = [np.nan, 0, 179, 1e30], [51, 0, -89, 51]
    cells = grid(name)
    keys = cells.locate(x, y, WGS84)
    np.testing.assert_array_equal(keys, cells.keys_at(*project(x, y, WGS84, cells.crs)))
    assert keys[0] == NO_CELL


@pytest.mark.parametrize("name", ["ifbl2km", "eea", "eea10", "mgrs5km", "hex:0", "square:-5", "x"])
def test_unknown_grids_are_refused(name):
    with pytest.raises(InputError, match="ifbl1km"):
        grid(name)


@pytest.mark.parametrize(
    ("code", "longitude", "latitude"),
    [
        ("d6-45", 5.251517, 50.964561),
        ("m9-51", 6.328335, 49.476613),
        ("m9-58", 6.714466, 49.469314),
    ],
)
def test_ifbl_matches_published_centres_down_to_its_southern_rows(code, longitude, latitude):
    ifbl = grid("ifbl4km")
    x, y = project(np.array([longitude]), np.array([latitude]), WGS84, ifbl.crs)
    keys = ifbl.keys_at(x, y)
    assert ifbl.codes(keys) == [code]
    assert np.abs(np.subtract(ifbl.centres(keys), (x, y))).max() < 7


def test_an_irish_square_is_where_the_nbn_atlas_puts_it():
    assert code_at("irish1km", -5.92, 54.6) == "J3474"
    assert cell("O 159 346")[1].bounds == (315_900, 234_600, 316_000, 234_700)
