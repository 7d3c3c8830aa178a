import numpy as np
import pandas as pd
import pytest

from geotools.publish.content import (
    Chart,
    Gallery,
    Listing,
    Maps,
    Picker,
    Report,
    Section,
    SmallLines,
    SmallMaps,
    Style,
)
from geotools.publish.report import render_report
from tests.example_runs import EXAMPLES
from tests.publish.test_report import TOOL, summary


@pytest.mark.parametrize("width", [360, 1000])
def test_the_page_is_in_order_fits_the_screen_and_shows_text_as_typed(visit, cells, awkward, width):
    blocks = [
        awkward,
        Listing(awkward, pd.DataFrame({awkward: [awkward]})),
        Chart(awkward, lambda figure: figure.add_subplot(title=awkward)),
        Chart("Two panels", lambda figure: figure.subplots(1, 2)),
    ]
    opening = [Maps(awkward, cells, [Style("visits", awkward)])]
    sections = [Section("Own", blocks)]
    report = Report([awkward], sections, awkward, opening, awkward, awkward, awkward, awkward)
    page = visit(render_report(report, TOOL, summary(awkward, title=awkward)), width=width)
    assert page.browser.title == page.text("h1") == page.text(".subtitle") == awkward
    assert page.text("main").count(awkward) == 15
    assert page.text("main").startswith("Read this first.")
    assert page.texts("h2") == [
        "Checks", "Own", "Methods", "Rows read and left out", "Notes", "Parameters", "Versions",
    ]  # fmt: skip
    assert page.texts(".verdict") == ["FAIL"]
    assert page.text("summary") == "1 other check passed"
    assert page.evaluate("document.documentElement.scrollWidth") == width
    # A chart's 9-point text is 21 pixels high in its picture, and must stay above 9 on screen.
    shrunk = page.evaluate("[...document.images].slice(1).map(i => i.width / i.naturalWidth)")
    assert len(shrunk) == 2 and 21 * min(shrunk) > 9
    assert bool(page.texts(".cue")) == (width == 360)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.tool)
def test_every_page_of_the_examples_fits_a_phone(visit, example_runs, example):
    example_runs.run(example)
    pages = [file for file in example_runs.outputs(example).values() if file.suffix == ".html"]
    assert pages
    for file in pages:
        page = visit(file.read_text("utf-8"), width=390)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert max((cell["right"] for cell in page.boxes("td, th")), default=0) <= 390


def test_a_table_is_sorted_and_a_gallery_searched(visit, cells, awkward):
    names = ["Wren", awkward, "Jay", "Rook"]
    table = pd.DataFrame({"Species": names, "Change": [9.0, np.nan, -2.5, 12_000.0]})
    long = pd.DataFrame({"species": np.repeat(names, 9), "cell": 4 * [*cells["cell"]]})
    long = long.assign(year=2000 + long.index % 9, chance=long.index / 36)
    gallery = Gallery(
        "Species",
        dict.fromkeys(names, "stable"),
        SmallMaps(cells, Picker("species", "Species", long, "cell"), Style("chance", "Chance")),
        SmallLines(long, "species", "year", "chance"),
    )
    report = Report([], opening=[Listing("Trends", table, sortable=True), gallery])
    page = visit(render_report(report, TOOL, summary()), width=390)
    first_cells = ".sortable td:first-child"
    assert page.click("th button", "Change").texts(first_cells) == ["Jay", "Wren", "Rook", awkward]
    assert page.click("th button", "Change").texts(first_cells) == ["Rook", "Wren", "Jay", awkward]
    page.all("input")[1].send_keys("ZLUTAS")
    assert page.texts(".gallery strong") == [awkward]
    assert len(page.boxes(".gallery img, .gallery svg")) == 2
    assert page.barriers() == []
