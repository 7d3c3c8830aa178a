"""The page's own workings, on cells whose right colours can be told by eye."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image
from selenium.webdriver import Keys

import geotools
from benchmarks.web_map import cells as many_cells
from geotools.core.ground import LOCAL
from geotools.publish import colours
from geotools.publish.classes import classify
from geotools.publish.content import MapLayer, Picker, Style, WebMap
from geotools.publish.webmap import render_web_map
from geotools.publish.webmap.page import BASE_MAPS
from tests.publish.reader import data_of, where

VISITS = Style("visits", "Visits", "effort")
RICHNESS = Style("richness", "Species per visit")
BACKGROUND = "#f3f6f6"
TILE = "#ff00ff"


def page_of(layer, *styles, **settings):
    return render_web_map(WebMap("Title", [MapLayer(layer, styles, {}, "cells")], **settings))


def spot(page, across, up, pane=0):
    """Return the pixel at shares of a square layer that fills the map's shorter side."""
    box = page.boxes(".map")[pane]
    side = min(box["width"], box["height"]) - 28
    return (
        box["x"] + box["width"] / 2 + (across - 0.5) * side,
        box["y"] + box["height"] / 2 - (up - 0.5) * side,
    )


def middles(page, pane=0):
    (west, south), (east, north) = spot(page, 1 / 6, 1 / 6, pane), spot(page, 5 / 6, 5 / 6, pane)
    return [(x, y) for y in np.linspace(south, north, 3) for x in np.linspace(west, east, 3)]


def colours_at(page, spots):
    picture = page.screen()
    return ["#" + picture[int(y), int(x)].tobytes().hex() for x, y in spots]


def expected_colours(layer, style):
    classes = classify(layer[style.column], style)
    return [classes.colours[code] for code in classes.codes]


@pytest.mark.parametrize("place", ["europe", "local", "antimeridian", "pole"])
def test_each_cell_has_its_colour_in_its_place(visit, cells, place):
    at_origin = cells.translate(-4_001_500, -3_101_500)
    if place == "local":
        cells = cells.set_crs(LOCAL, allow_override=True)
    elif place == "antimeridian":
        centred = at_origin.set_crs("+proj=laea +lon_0=180 +lat_0=-17", allow_override=True)
        cells = cells.set_geometry(centred.to_crs(4326))
    elif place == "pole":
        cells = cells.set_geometry(at_origin.set_crs("+proj=laea +lat_0=90", allow_override=True))
    page = visit(page_of(cells, VISITS))
    seen = colours_at(page, middles(page))
    assert seen == expected_colours(cells, VISITS)
    assert seen[-1] == colours.NO_VALUE != seen[0]
    assert len(page.all("#base")) == (place in ("europe", "antimeridian"))
    # The three cells are 3 km across, and the bar must agree with them.
    bar = ".leaflet-control-scale-line"
    metres_per_pixel = float(page.text(bar).removesuffix(" m")) / page.boxes(bar)[0]["width"]
    side = spot(page, 1, 0)[0] - spot(page, 0, 0)[0]
    assert metres_per_pixel * side == pytest.approx(3000, rel=0.12)


def test_text_appears_as_typed(visit, cells, awkward):
    cells[awkward] = awkward
    result = geotools.web_map(cells, fields=[awkward], title=awkward, caution=awkward)
    page = visit(result.outputs["output"])
    assert page.browser.title == page.text("h1") == page.text(".chooser span") == awkward
    assert awkward in page.text("#caution")
    assert page.text(".legend") == awkward
    assert page.tap(spot(page, 0.5, 0.5)).popup()[0][1][awkward] == awkward
    page.click("#search input").press("zlutas")
    assert page.texts("#found button") == [f"{awkward} Theme", f"{awkward} {awkward}"]
    assert not page.all("b")


def test_side_by_side_maps_move_together_and_change_theme_apart(visit, cells):
    page = visit(page_of(cells, VISITS, RICHNESS, side_by_side=("richness", "visits")))
    first, second = middles(page, 0), middles(page, 1)
    both = expected_colours(cells, RICHNESS) + expected_colours(cells, VISITS)
    assert colours_at(page, first + second) == both
    page.choose(".theme", "Species per visit", 1)
    assert colours_at(page, second) == expected_colours(cells, RICHNESS)
    assert page.texts(".legend > div > span") == 2 * [*classify(cells["richness"], RICHNESS).labels]
    page.drag(second[3], second[4])
    assert page.tap(first[4]).popup()[0][1] == {"Species per visit": "4.5", "Visits": "3"}
    assert len(page.click("#compare").all(".map")) == 1
    assert len(page.click(".leaflet-control-zoom-out").click("#compare").all(".map")) == 2


def test_a_picker_changes_colours_marks_and_popups_in_both_panes(visit, cells):
    chances = np.r_[np.linspace(0.05, 0.95, 9), np.linspace(0.95, 0.05, 9)]
    table = pd.DataFrame({"species": np.repeat(["Wren", "Jay"], 9), "cell": 2 * [*cells["cell"]]})
    table = table.assign(chance=chances, sd=chances / 10, recorded=table.index == 4)[:-1]
    style = Style("chance", "Chance", breaks=(0, 0.3, 0.6, 1), outline=("recorded", "Recorded"))
    picker = Picker("species", "Species", table, "cell", "Wren")
    layer = MapLayer(cells, [style, Style("sd", "SD"), VISITS], {}, picker=picker)
    page = visit(render_web_map(WebMap("Title", [layer], side_by_side=("chance", "sd"))))

    def outline_pixels():
        return (where(page.screen(), colours.OUTLINE)[0] > page.boxes(".map")[0]["y"]).sum()

    assert colours_at(page, middles(page)) == expected_colours(table[:9], style)
    assert outline_pixels() > 50
    page.click("#search input").press("jay", Keys.ENTER)
    jay = [*expected_colours(table[9:], style), colours.NO_VALUE]
    assert colours_at(page, middles(page)) == jay
    assert outline_pixels() == 0
    values = {"Chance": "0.95", "SD": "0.095", "Visits": "0"}
    assert page.tap(middles(page, 1)[0]).popup() == [("Jay", values)]
    assert len(page.choose(".theme", "Visits").texts(".picker")) == 1


def test_holes_lines_points_and_the_layer_switch(visit):
    def layer(name, geometry):
        frame = gpd.GeoDataFrame({name: [name]}, geometry=[geometry], crs=LOCAL)
        return MapLayer(frame, [Style(name, name)], {}, name)

    # The hole turns the same way as its shell, as in many files.
    holed = shapely.Polygon(
        shapely.box(0, 0, 90, 90).exterior, [shapely.box(30, 30, 60, 60).exterior]
    )
    layers = [
        layer("wood", holed),
        layer("path", shapely.LineString([(15, 0), (15, 90)])),
        layer("nest", shapely.MultiPoint([(45, 45), (80, 80)])),
    ]
    page = visit(render_web_map(WebMap("Title", layers)), width=1400)
    in_wood, in_hole, nest = spot(page, 0.8, 0.2), spot(page, 0.4, 0.4), spot(page, 0.5, 0.5)
    wood, _, own_colour = colours.CATEGORIES[:3]
    assert colours_at(page, [in_wood, in_hole, nest]) == [wood, BACKGROUND, own_colour]
    on_path = spot(page, 1 / 6, 0.2)
    for pixel, names in {nest: ["nest"], on_path: ["path", "wood"], in_wood: ["wood"]}.items():
        assert page.tap(pixel).popup() == [(name, {name: name}) for name in names]
        assert not page.click(".popup .close").texts(".popup")
    assert colours_at(page.click(".legend input"), [in_wood]) == [BACKGROUND]


def test_a_single_point_is_drawn_and_printed(visit):
    point = gpd.GeoDataFrame({"visits": [2]}, geometry=[shapely.Point(5, 51)], crs=4326)
    page = visit(page_of(point, VISITS))
    assert colours_at(page, [spot(page, 0.5, 0.5)]) == expected_colours(point, VISITS)
    (sheet,), _ = page.printed()
    assert np.ptp(where(sheet, *expected_colours(point, VISITS))[0]) > 100


@pytest.fixture(scope="module")
def large_map():
    return geotools.web_map(many_cells()).outputs["output"]


def test_a_map_of_100_000_cells_is_under_10_megabytes_and_asks_for_nothing(visit, large_map):
    assert data_of(large_map)["layers"][0]["count"] == 100_000
    assert len(large_map.encode()) < 10e6
    page = visit(large_map).click("#search input").press("1kmE4000N3000", Keys.ENTER)
    assert page.popup()[0][1]["cell"] == "1kmE4000N3000"


class TileServer(BaseHTTPRequestHandler):
    """Stands in for the tile servers, and for a website that holds the map."""

    def do_GET(self):
        body, kind, status = self.server.page.encode(), "text/html", 200
        if self.path.endswith(".png"):
            self.server.referers.append(self.headers["Referer"])
            Image.new("RGB", (256, 256), TILE).save(buffer := io.BytesIO(), "png")
            body, kind = buffer.getvalue(), "image/png"
            if self.server.refuses:
                body, kind, status = b"Forbidden", "text/plain", 403
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Cache-Control", "no-store")
        # Many sites set this, and OpenStreetMap then refuses their maps.
        self.send_header("Referrer-Policy", "no-referrer")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def tiles(cells, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), TileServer) as server:
        server.url, server.referers = f"http://127.0.0.1:{server.server_port}", []
        for base in BASE_MAPS:
            monkeypatch.setitem(base, "host", server.url)
        server.page, server.refuses = page_of(cells, VISITS), False
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def with_base(page, name):
    page.choose("#base", name)
    page.until(lambda: page.evaluate("[...document.images].every(tile => tile.complete)"))
    return page.settled()


def test_from_a_file_only_an_allowed_base_map_is_offered_and_a_failure_is_told(
    reader, tiles, tmp_path
):
    (tmp_path / "map.html").write_text(tiles.page, "utf-8")
    page = reader.open((tmp_path / "map.html").as_uri())
    assert tiles.referers == []
    (barred,) = page.all("#base option:disabled")
    assert barred.get_property("text") == "OpenStreetMap (only if this page is on a website)"
    tiles.refuses = True
    assert "The base map did not load" in with_base(page, "OpenTopoMap (online)").text("#trouble")
    assert page.choose("#base", "No base map").text("#trouble") == ""
    tiles.refuses = False
    assert with_base(page, "OpenTopoMap (online)").text("#trouble") == ""
    assert set(tiles.referers) == {None}
    assert len(where(page.saved_picture(), TILE)[0]) > 10_000


def test_on_a_website_openstreetmap_gets_its_referer_and_its_credit(reader, tiles):
    page = with_base(reader.open(f"{tiles.url}/map.html"), "OpenStreetMap (online)")
    assert set(tiles.referers) == {f"{tiles.url}/"}
    link = page.one(".leaflet-control-attribution a")
    assert link.text == "© OpenStreetMap contributors"
    assert link.get_property("href") == "https://www.openstreetmap.org/copyright"
    assert len(where(page.printed()[0][0], TILE)[0]) > 1000
    # A link to this view must not make its reader's browser ask for tiles.
    tiles.referers.clear()
    reader.open(page.browser.current_url)
    assert tiles.referers == []
