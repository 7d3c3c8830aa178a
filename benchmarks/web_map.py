"""A web map of 100,000 cells against GeoPandas ``explore``: file size, and time to draw it.

Both pages open in one Chromium with no network; explore's Leaflet is read from the
same local copy that ours inlines. The clock runs from navigation to the first frame after the
cells are on the page.
"""

import re
import tempfile
from importlib.resources import files
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from selenium.webdriver.support.wait import WebDriverWait

import geotools
from benchmarks.browsers import launch, set_window
from benchmarks.harness import record, timed

COLUMNS, ROWS = 400, 250
LEAFLET = files("xstatic.pkg.leaflet") / "data"
OURS_DRAWN = "document.querySelector('.pane') && !document.querySelector('[aria-busy=true]')"
EXPLORE_DRAWN = "document.querySelector('.leaflet-overlay-pane path')"
# Reading a pixel makes the browser finish any painting that it has only queued.
NEXT_FRAME = """const done = arguments[0];
for (const canvas of document.querySelectorAll('canvas'))
  canvas.getContext('2d').getImageData(0, 0, 1, 1);
requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() / 1000)));"""


def cells(extra_columns=0):
    random = np.random.default_rng(1)
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(COLUMNS), np.arange(ROWS)))
    east, north = 3800 + x, 2900 + y
    field = np.sin(x / 40) + np.cos(y / 30) + random.normal(0, 0.3, x.size)
    columns = {
        "cell": [f"1kmE{e}N{n}" for e, n in zip(east, north, strict=True)],
        "richness": np.exp(1 + field / 2),
        "cv": random.gamma(4, 0.1, x.size),
        "visits": random.poisson(np.exp(field)),
    } | {f"lc_{code}": random.random(x.size) for code in range(extra_columns)}
    squares = shapely.box(*(1000 * np.array([east, north, east + 1, north + 1])))
    return gpd.GeoDataFrame(columns, geometry=squares, crs=3035)


def with_local_leaflet(html):
    """Explore needs its other scripts and styles only when a tooltip opens."""
    local = re.sub(r'https://[^"]*/(leaflet\.(js|css))', rf"{LEAFLET.as_uri()}/\1", html)
    return re.sub(r'<(script src|link rel="stylesheet" href)="https://.*', "", local)


def seconds_to_draw(browser, file, drawn, repeats):
    seconds = []
    for _ in range(repeats):
        browser.get("about:blank")
        browser.get(file.as_uri())
        WebDriverWait(browser, 600, 0.01).until(lambda b: b.execute_script(f"return !!({drawn})"))
        seconds.append(browser.execute_async_script(NEXT_FRAME))
    return min(seconds)


def main():
    layer = cells()
    with tempfile.TemporaryDirectory() as name, launch("chromium", name) as browser:
        ours, wide, theirs = (Path(name) / f"{n}.html" for n in range(3))
        writing, _ = timed(lambda: geotools.web_map(layer, output=ours))
        geotools.web_map(cells(extra_columns=21), output=wide)
        # Explore's legend loads a script from the network, so it is spared the legend.
        explore_writing, _ = timed(
            lambda: layer.explore("richness", tiles=None, legend=False).save(theirs)
        )
        theirs.write_text(with_local_leaflet(theirs.read_text("utf-8")), "utf-8")
        set_window(browser, 1280, 800)
        browser.command_executor.client_config.timeout = 600
        browser.set_script_timeout(600)
        drawing = seconds_to_draw(browser, ours, OURS_DRAWN, 3)
        explore_drawing = seconds_to_draw(browser, theirs, EXPLORE_DRAWN, 1)
        record(
            "web_map",
            cells=len(layer),
            megabytes=ours.stat().st_size / 1e6,
            megabytes_with_25_columns=wide.stat().st_size / 1e6,
            explore_megabytes=theirs.stat().st_size / 1e6,
            write_seconds=writing,
            explore_write_seconds=explore_writing,
            draw_seconds=drawing,
            explore_draw_seconds=explore_drawing,
            times_as_fast=explore_drawing / drawing,
        )


if __name__ == "__main__":
    main()
