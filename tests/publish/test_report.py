import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import rcParams
from matplotlib.image import imread

import geotools
from geotools.core.ground import LOCAL
from geotools.declare.tool import TOOLS
from geotools.publish.classes import classify
from geotools.publish.content import Chart, Listing, Maps, Report, Style
from geotools.publish.estimates import estimates_table
from geotools.publish.figures import draw, main_figure
from geotools.publish.report import render_report
from geotools.richness.tools.compare_maps import comparison_report
from geotools.richness.tools.model_report import labelled_hypers

TOOL = TOOLS["web-map"]


def summary(text="text", **parameters):
    return {
        "parameters": dict.fromkeys(p.name for p in TOOL.parameters) | parameters,
        "rows": {"read": 3, "used": 2, "dropped": {text: 1}},
        "checks": [
            {"name": "good", "verdict": "pass", "message": "Fine."},
            {"name": "bad", "verdict": "fail", "message": text},
        ],
        "notes": [text],
    }


def test_no_folder_is_named():
    layers = ["/home/obs001/a.gpkg", r"C:\Users\obs001\b.gpkg", "obs001/c.gpkg"]
    html = render_report(Report([]), TOOL, summary(layers=layers, output="/home/obs001/m.html"))
    assert "a.gpkg, b.gpkg, c.gpkg" in html
    assert "obs001" not in html


def test_tables_keep_small_numbers_and_places_and_say_when_they_are_cut():
    estimates = {"a": {"estimate": 12.3456, "se": 0.00042, "lower": None}, "b": {"se": 0.5}}
    long = pd.DataFrame({"Latitude": np.full(600, 48.99389)})
    blocks = [Listing("", estimates_table(estimates)), Listing("", long)]
    html = render_report(Report([], opening=blocks), TOOL, summary())
    for shown in (">12.35<", ">0.00042<", ">0.500<", ">–<", ">48.99389<", "first 500 of 600 rows"):
        assert shown in html


@pytest.mark.parametrize("crs", [3035, 4326, LOCAL])
def test_a_figure_has_each_cells_colour_and_a_true_scale_bar(cells, crs):
    layer = cells.set_crs(crs, allow_override=True) if crs is LOCAL else cells.to_crs(crs)
    style = Style("visits", "Visits")
    figure = draw(Maps("", layer, [style]))
    picture = np.rint(255 * imread(io.BytesIO(figure.png()))).astype(np.uint8)[::-1]
    (axes,) = figure.axes
    thirds = (0.2, 0.5, 0.8)
    shares = (axes.transAxes - figure.transFigure).transform(
        [(x, y) for y in thirds for x in thirds]
    )
    pixels = (shares * picture.shape[1::-1]).astype(int)
    classes = classify(cells["visits"], style)
    seen = ["#" + picture[y, x, :3].tobytes().hex() for x, y in pixels]
    assert seen == [classes.colours[code] for code in classes.codes]
    assert axes.texts[0].get_text() == "500 m"
    assert np.ptp(axes.lines[0].get_xdata()) * np.ptp(axes.get_xlim()) == pytest.approx(500)


def test_log_axes_have_plain_numbers():
    figure = draw(Chart("", lambda figure: figure.add_subplot(yscale="log").plot([1, 1000])))
    assert {"10", "1000"} <= {label.get_text() for label in figure.axes[0].get_yticklabels()}


def test_plot_falls_back_on_the_table_and_leaves_settings_alone(cells):
    before = dict(rcParams)
    assert main_figure(Report([]), cells, Style("cv", "CV")).axes[0].get_title("left") == "CV"
    assert main_figure(Report([]), pd.DataFrame({"n": [1, 2]}), None).axes[0].get_xlabel() == "n"
    assert geotools.web_map(cells).plot().axes
    assert dict(rcParams) == before


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("qgis_style", "matplotlib"),
        ("qgis_style", "jinja2"),
        ("webmap", "matplotlib"),
        ("figures", "matplotlib.pyplot"),
    ],
)
def test_modules_import_only_what_they_need(module, unwanted):
    code = f"import sys, geotools.publish.{module}; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_report_with_exact_places_says_that_it_is_private(cells):
    def is_private(block):
        return "Private." in render_report(Report(["Answer."], opening=[block]), TOOL, summary())

    styles = [Style("cv", "cv")]
    assert is_private(Maps("Points", cells.set_geometry(cells.centroid), styles))
    assert is_private(Listing("Places", pd.DataFrame({"Latitude": [51.0]})))
    assert is_private(Chart("Hives", lambda figure: figure.add_subplot(), exact_places=True))
    assert not is_private(Maps("Cells", cells, styles))


@pytest.mark.parametrize("effects", [[], ["forest"]])
def test_two_models_are_charted_by_their_effects_without_the_intercept(cells, effects):
    estimate = {"estimate": 1.0, "se": 0.5, "lower": 0.0, "upper": 2.0}
    model = {
        "coefficients": dict.fromkeys(["intercept", *effects], estimate),
        "hyperparameters": {"scale": estimate},
    }
    figures = {
        "rd": {"minimum": 0, "median": 0, "maximum": 0},
        "cells": {"with_interval": 0},
        "models": {"first": model, "second": model},
    }
    layer = cells.assign(first=1.0, second=1.0, rd=0.0, informed=True)
    listing, *charts = comparison_report(layer, figures, ("a", "b")).sections[-1].blocks
    assert listing.frame["Term"].tolist() == ["intercept", *effects, *labelled_hypers(model)]
    assert [t.get_text() for c in charts for t in draw(c).axes[0].get_yticklabels()] == effects
