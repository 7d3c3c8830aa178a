import base64

import numpy as np
import pandas as pd
import pytest

from benchmarks.web_map import cells as many_cells
from geotools.publish.classes import classify
from geotools.publish.content import Gallery, MapLayer, Picker, SmallLines, SmallMaps, Style, WebMap
from geotools.publish.small_figures import gallery_figures
from geotools.publish.webmap import render_web_map
from tests.publish.reader import pixels, texts_of

CHANCE = Style("chance", "Chance", breaks=(0, 0.25, 0.5, 0.75, 1))


def test_a_small_map_has_each_cells_colour_and_a_small_line_its_values(cells):
    table = pd.DataFrame({"name": np.repeat(["b", "a"], 9), "cell": 2 * [*cells["cell"]]})
    table = table.assign(chance=np.r_[np.linspace(0, 1, 9), np.zeros(9)], year=table.index % 9)
    maps = SmallMaps(cells, Picker("name", "Name", table, "cell"), CHANCE)
    gallery = Gallery(
        "", dict.fromkeys("abc", ""), maps, SmallLines(table, "name", "year", "chance")
    )
    _, entry, absent = gallery_figures(gallery)["entries"]
    picture = pixels(base64.b64decode(entry["png"]))[::-1]
    seen = ["#" + picture[y, x].tobytes().hex() for y in (30, 80, 130) for x in (30, 80, 130)]
    classes = classify(table["chance"][:9], CHANCE)
    assert seen == [classes.colours[code] for code in classes.codes]
    assert entry["line"]["points"].split()[::4] == ["0,64.0", "80,39.0", "160,14.0"]
    assert absent["png"] is absent["line"] is None


def test_three_hundred_species_on_two_thousand_cells_pack_small():
    cells, names = many_cells()[:2000], [f"Species {number:03}" for number in range(300)]
    table = pd.DataFrame({"name": np.repeat(names, 2000), "cell": np.tile(cells["cell"], 300)})
    # Noise is the hardest to compress.
    table["chance"] = np.random.default_rng(1).random(len(table))
    picker = Picker("name", "Name", table, "cell")
    page = render_web_map(WebMap("Title", [MapLayer(cells, [CHANCE], {}, picker=picker)]))
    assert len(page) < 1.5e6
    shown = np.char.replace(texts_of(page)["chance"][-2000:], "< 0.01", "0").astype(float)
    assert shown == pytest.approx(table["chance"][-2000:].to_numpy(), abs=0.005)
