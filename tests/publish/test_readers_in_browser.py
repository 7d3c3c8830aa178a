"""What readers try to do with the maps and reports of the real Flemish and hornet records."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import binary_opening
from scipy.optimize import minimize
from selenium.webdriver import Keys
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM

import geotools
from geotools.publish import colours
from tests.publish.reader import PHONE, numbers_of, where

DESK = {"width": 1280, "height": 760}
DARKEST = colours.RAMPS["sequential"][-1]


@pytest.fixture(scope="module")
def liverworts(data):
    folder = data / "flanders"
    return {"records": folder / "liverworts_cube.tsv", "area": folder / "limburg.gpkg"}


@pytest.fixture(scope="module")
def counted(liverworts):
    return geotools.aggregate(**liverworts, grid="eea1km").table


@pytest.fixture(scope="module")
def species_map(counted):
    return html_of(counted, fields="species", title="Liverworts")


@pytest.fixture(scope="module")
def yearly(liverworts):
    return geotools.aggregate(**liverworts, grid="eea10km", period="year").table


@pytest.fixture(scope="module")
def atlas(liverworts, tmp_path_factory):
    file = tmp_path_factory.mktemp("atlas") / "map.html"
    result = geotools.atlas(**liverworts, grid="eea1km", home="5.33104,51.02153", folds=2, map=file)
    return result.table, file.read_text("utf-8"), result.report_html()


@pytest.fixture(scope="module")
def hornets(data, tmp_path_factory):
    file = tmp_path_factory.mktemp("hornets") / "map.html"
    result = geotools.credibility(
        reports=data / "hornets" / "reports.xlsx", map=file, queue=file.with_name("queue.csv")
    )
    return result.outputs["queue"], file.read_text("utf-8"), result.report_html()


def html_of(*layers, **options):
    return geotools.web_map(list(layers), **options).outputs["output"]


def find(page, text):
    page.one("#search input").clear()
    return page.click("#search input").press(text, Keys.ENTER)


def swatches(page, pane=0):
    """Return a legend's colours by label."""
    entries = page.evaluate(
        "[...arguments[0].querySelectorAll('.swatch')]"
        ".map(swatch => [swatch.parentElement.textContent, swatch.style.color])",
        page.all(".legend")[pane],
    )
    return {name: "#" + bytes(map(int, re.findall(r"\d+", rgb))).hex() for name, rgb in entries}


def map_picture(page, pane=0):
    box = page.boxes(".map")[pane]
    return page.screen()[int(box["top"]) : int(box["bottom"]), int(box["left"]) : int(box["right"])]


def middle(page, pane=0):
    box = page.boxes(".map")[pane]
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_atlas_marks_its_guesses(visit, atlas):
    cells, html, _ = atlas
    page = visit(html, **DESK)
    hatched = map_picture(page)
    (switch,) = page.evaluate("[document.querySelector('.hatch').parentElement]")
    words = switch.text
    switch.click()
    assert (map_picture(page.settled()) != hatched).any(axis=2).mean() > 0.03
    doubt = next(o.text for o in page.all(".theme option") if o.text.startswith("Uncertainty"))
    palest, *_ = swatches(page.choose(".theme", doubt)).values()
    picture = map_picture(page)
    assert len(where(picture, colours.UNKNOWN)[0]) > 3 * len(where(picture, palest)[0])
    find(page, cells["cell"][~cells["informed"]].iloc[100]).popup()
    page.choose(".theme", page.all(".theme option")[0].text)
    assert words in page.text(".popup")
    assert page.barriers() == []


def test_the_home_cannot_be_worked_out_from_a_default_map(atlas):
    cells, own_map, _ = atlas
    centres = cells.centroid.get_coordinates().to_numpy() / 1000
    visits, exposure = cells["visits"].to_numpy(float), cells["exposure_km2"].to_numpy()

    def miss_km(html):
        """Find the point from which visits fall off best, given the modelled columns."""
        modelled = pd.DataFrame(numbers_of(html)).filter(regex="^(richness|cv|lower|upper|intens)")
        logs = np.log(modelled)
        terms = np.column_stack([np.ones(len(cells)), logs.T.drop_duplicates().T])

        def misfit(point):
            design = np.column_stack([terms, np.linalg.norm(centres - point, axis=1)])
            return GLM(visits, design, Poisson(), exposure=exposure).fit(tol=1e-4).deviance

        start = centres.mean(axis=0)
        simplex = {"initial_simplex": start + 10 * np.eye(3, 2), "maxfev": 60}
        found = minimize(misfit, start, method="Nelder-Mead", options=simplex).x
        return cells["home_km"].iloc[np.linalg.norm(centres - found, axis=1).argmin()]

    for html in (html_of(cells), own_map):
        assert not {"home_km", "intensity", "field"} & set(numbers_of(html))
        assert miss_km(html) > 5


def test_an_unvisited_cell_is_found_by_its_code_and_has_no_count(visit, counted, species_map):
    page = visit(species_map)
    legend, whole = swatches(page), page.text(".leaflet-control-scale-line")
    assert "0" not in legend
    assert legend["Not visited"] == colours.NOT_VISITED
    code = counted.query("visits == 0")["cell"].iloc[500]
    ((_, values),) = find(page, code.lower()).popup()
    assert (values["Cell"], values["Species recorded"]) == (code, "Not visited")
    richest = counted.nlargest(1, "species")
    place = richest.centroid.to_crs(4326).iloc[0]
    ((_, values),) = find(page, f"{place.y:.4f}, {place.x:.4f}").popup()
    assert values["Species recorded"] == str(richest["species"].item())
    assert page.click(".whole").text(".leaflet-control-scale-line") == whole
    assert "Nothing in this map matches" in find(page, "Timbuktu").text("#found")


def test_reserves_are_outlines_and_share_a_popup_with_the_cells(visit, data, counted):
    file = data / "flanders" / "natura2000.gpkg"
    page = visit(html_of(counted, file, fields="NAAM"), **DESK)
    assert len(page.all(".swatch.line")) == 1
    reserves = gpd.read_file(file).to_crs(counted.crs)
    inside = counted.sjoin(reserves, predicate="within").nlargest(1, "visits").iloc[0]
    (_, reserve), (_, cell) = find(page, inside["cell"]).popup()[::-1]
    assert (reserve["NAAM"], cell["Cell"]) == (inside["NAAM"], inside["cell"])
    # Inside a reserve the cell keeps its colour, with the reserves on or off.
    page.click(".popup .close")
    x, y = map(int, middle(page))
    seen = page.screen()[y, x].tobytes()
    assert page.click(".layer", "natura2000").screen()[y, x].tobytes() == seen


def test_years_are_picked_one_at_a_time_and_the_address_keeps_the_view(visit, yearly):
    page = visit(html_of(yearly, fields="species"))
    by_year = yearly.query("visits > 0").pivot(index="cell", columns="period", values="species")
    cell = by_year.count(axis=1).idxmax()
    first, *_, last = by_year.loc[cell].dropna().index
    legend = swatches(page)
    find(page, cell).popup()
    for year in (first, last):
        ((heading, values),) = page.choose(".picker select", year).popup()
        assert (heading, values["Species recorded"]) == (year, f"{by_year.loc[cell, year]:g}")
        assert swatches(page) == legend
    page.click(".popup .close").choose(".theme", "Records").click(".leaflet-control-zoom-in")
    page.click("#compare")
    before, years = (
        map_picture(page),
        page.evaluate("[...document.querySelectorAll('.picker select')].map(s => s.value)"),
    )
    assert years[0] == last != years[1]
    page.until(lambda: page.browser.current_url.count("theme=1.records") == 2)
    page.open(page.browser.current_url)
    assert page.texts(".chooser span") == ["Records", "Records"]
    assert [select.get_property("value") for select in page.all(".picker select")] == years
    assert (map_picture(page) != before).any(axis=2).mean() < 0.05


def test_two_layers_of_one_column_open_side_by_side_with_one_legend(visit, yearly):
    totals = yearly.groupby("period")["species"].max()
    poor, rich = (yearly[yearly["period"] == year] for year in (totals.idxmin(), totals.idxmax()))
    page = visit(html_of(poor, rich, fields="species"), **DESK)
    assert swatches(page, 0) == swatches(page, 1)
    darkest = [len(where(map_picture(page, pane), DARKEST)[0]) for pane in (0, 1)]
    assert darkest[0] == 0 < darkest[1]


def test_on_a_phone_a_popup_has_every_row_and_nothing_covers_it(visit, species_map):
    page = visit(species_map, **PHONE)
    ((_, values),) = page.tap(middle(page), "touch").popup()
    assert len(values) >= 10
    (popup,), (zoom,) = page.boxes(".popup"), page.boxes(".leaflet-control-zoom")
    assert zoom["bottom"] < popup["top"]
    assert all(
        0 <= row["top"] < row["bottom"] <= PHONE["height"] for row in page.boxes(".popup tr")
    )
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.barriers() == []


def test_the_keyboard_opens_and_closes_a_popup(visit, species_map):
    page = visit(species_map)
    for _ in range(12):
        if page.press(Keys.TAB).all(".map:focus"):
            break
    first = page.press(Keys.ENTER).popup()[0][1]["Cell"]
    assert not page.press(Keys.ESCAPE).texts(".popup")
    assert page.press(Keys.ARROW_LEFT).press(Keys.ENTER).popup()[0][1]["Cell"] != first


def test_a_print_and_a_saved_picture_hold_the_whole_map(visit, counted, species_map):
    page = visit(species_map, width=1800, height=800)
    (sheet,), text = page.printed()
    assert "Liverworts" in text and "Not visited" in text and "Save picture" not in text
    west, south, east, north = counted[counted["visits"] == 0].to_crs(3857).total_bounds
    for picture in (sheet, page.saved_picture()):
        # The edges of letters are grey too, but no more than a pixel wide.
        grey = np.zeros(picture.shape[:2], bool)
        grey[where(picture, colours.NOT_VISITED)] = True
        rows, columns = np.nonzero(binary_opening(grey, np.ones((3, 3))))
        # The legend's swatch lies above the map, past the widest gap.
        used = np.unique(rows)
        on_map = rows > used[np.diff(used).argmax()]
        shape = np.ptp(columns[on_map]) / np.ptp(rows[on_map])
        assert shape == pytest.approx((east - west) / (north - south), rel=0.03)
        assert np.ptp(columns[on_map]) > 0.6 * picture.shape[1]


def test_on_a_phone_the_field_team_sees_and_opens_the_first_report(visit, hornets):
    queue, html, _ = hornets
    first = queue.query("position == 1").sort_values("queue")["id"].tolist()
    page = visit(html, **PHONE)
    assert page.texts(".ranking .badge")[:3] == ["A1", "A2", "A3"]
    rows, columns = where(page.screen(), swatches(page)["0.3 – 1"])
    x = np.median(columns[(rows > page.boxes(".map")[0]["top"]) & (columns > 80)])
    y = np.median(rows[(rows > page.boxes(".map")[0]["top"]) & (columns > 80)])
    heading, values = page.tap((x, y), "touch").popup()[0]
    assert (heading.split()[0], values["Report"]) == ("A1", first[0])
    assert page.click(".ranking li button", "B1\n").popup()[0][1]["Report"] == first[1]
    legend = swatches(page.choose(".theme", "Queue"))
    assert len(set(legend.values())) == len(legend) == 3
    assert page.all(".swatch.diamond") and page.barriers() == []
    sheets, text = page.printed()
    assert "A10" in text and len(sheets) <= 3


def test_two_reports_at_one_place_both_open(visit, hornets):
    queue, html, _ = hornets
    twins = queue[queue.duplicated(["latitude", "longitude"], keep=False)]
    twins = twins[twins["latitude"] == twins["latitude"].iloc[0]]["id"]
    page = visit(html, **DESK)
    find(page, twins.iloc[-1]).popup()
    page.click(".popup .close")
    opened = [values.get("Report") for _, values in page.tap(middle(page)).popup()]
    assert len(twins) > 1 and set(twins) <= set(opened)


def is_all_in_sight(page, selector):
    boxes = pd.DataFrame(page.boxes(selector))
    return boxes["left"].min() >= 0 and boxes["right"].max() <= page.evaluate("innerWidth")


def test_on_a_phone_the_queue_shows_its_chances_and_reasons(visit, hornets):
    page = visit(hornets[2], width=390)
    assert any("confirmed find" in text for text in page.texts("td"))
    assert is_all_in_sight(page, "td")
    assert page.barriers() == []


def test_the_atlas_report_is_legible_on_a_phone_and_on_paper(visit, atlas):
    page = visit(atlas[2], width=390)
    assert is_all_in_sight(page, "td, .panel img, .legend span")
    assert min(box["width"] for box in page.boxes(".panel")) > 340
    sizes = [float(e.value_of_css_property("font-size")[:-2]) for e in page.all(".panel > *, .bar")]
    assert min(sizes) >= 12
    assert "PASS" not in page.texts(".verdict")
    assert "PASS" in page.click("#checks summary").texts(".verdict")
    assert page.barriers() == []
    sheets, text = page.printed()
    assert "Methods" in text
    assert all((sheet[:, -40:] == 255).all() for sheet in sheets)
