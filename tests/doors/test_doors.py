import inspect
import io
import json
import subprocess
import sys
from importlib.util import find_spec

import pandas as pd
import pytest

import geotools
from geotools.declare.tool import TOOLS
from scripts import write_reference

RELEASED = """
import-records import-ebird make-grid aggregate landcover polygon-cover distance lgcp richness-map
compare-maps fuse-surveys survey-priority atlas observer-skill detection-rates skill-sdm
accumulation-curves hive-clusters credibility credibility-update credibility-backtest
video-simulate video-advise video-maxn video-calibrate web-map
"""


def test_every_released_tool_still_exists():
    assert set(RELEASED.split()) <= set(TOOLS)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_each_declaration_reaches_python_and_the_command(tool, capsys):
    from geotools.doors.cli import main

    names = [parameter.name for parameter in tool.parameters]
    assert find_spec(tool.module)
    assert list(inspect.signature(getattr(geotools, tool.function_name)).parameters) == names
    assert {"output", "summary", "report", "overwrite"} <= set(names)
    assert all(p.help.endswith(".") and p.of in (None, *names) for p in tool.parameters)
    with pytest.raises(SystemExit):
        main([tool.name, "--help"])
    shown = capsys.readouterr().out
    assert all(parameter.option in shown for parameter in tool.parameters)


def test_help_imports_no_scientific_package():
    command = [sys.executable, "-X", "importtime", "-m", "geotools", "atlas", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "geotools.declare" in imported
    assert "numpy" not in imported


def test_the_reference_is_current():
    assert write_reference.TARGET.read_text("utf-8") == write_reference.reference(), "run make docs"


@pytest.fixture
def grid(samples):
    return ["make-grid", "--area", samples / "limburg_outline.gpkg", "--grid", "ifbl4km"]


def test_the_command_and_python_agree(command, grid, tmp_path):
    result = geotools.make_grid(grid="ifbl4km", area=str(grid[2]))
    status, printed, _ = command(*grid)
    assert status == 0
    assert pd.read_csv(io.StringIO(printed))["cell"].tolist() == result.table["cell"].tolist()
    assert command(*grid, "--summary", tmp_path / "s.json") == (0, "", "")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary | {"parameters": None} == result.summary | {"parameters": None}
    assert result.plot().axes
    assert "Make a grid" in result._repr_html_()


def test_a_file_is_replaced_only_when_asked(command, grid, tmp_path):
    target = tmp_path / "grid.csv"
    target.write_text("mine")
    status, _, message = command(*grid, "--output", target)
    assert (status, target.read_text()) == (2, "mine")
    assert "--overwrite" in message
    assert command(*grid, "--output", target, "--overwrite")[0] == 0
    assert "cell" in target.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required"),
        (["frobnicate"], "invalid choice"),
        (["make-grid", "--grid", "eea1km"], "needs --area"),
        (["lgcp", "--cell-size", "wide"], "--cell-size must be a number"),
        (["lgcp", "--cell-size", "-5"], "must be above 0"),
        (["lgcp", "--cell-size", "nan"], "must be a number"),
        (["lgcp", "--folds", "2.5"], "whole number"),
        (["lgcp", "--field", "gauss"], "one of 'matern'"),
        (["lgcp", "--cell", "x"], "unrecognized"),
        (["lgcp"], "either --cells"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(command, arguments, message):
    status, printed, errors = command(*arguments)
    assert (status, printed, len(errors.splitlines())) == (2, "", 1)
    assert message in errors


def test_doctor_names_the_versions(command):
    status, printed, _ = command("doctor")
    assert status == 0
    assert f"pandas {pd.__version__}" in printed
    assert "find their data" in printed


def test_a_list_of_inputs_may_be_longer_than_a_file_name(command):
    layers = ",".join(f"layer_number_{number}.gpkg" for number in range(30))
    status, _, errors = command("web-map", "--layers", layers)
    assert status == 2
    assert "layer_number_0.gpkg" in errors


def test_doctor_fails_on_a_broken_installation(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    status, printed, errors = command("doctor")
    assert (status, "pandas" in printed, "is broken" in errors) == (2, True, True)
