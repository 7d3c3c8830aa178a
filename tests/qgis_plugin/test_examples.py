"""Every tool's example, run from its dialog, gives what the command gives."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio

from geotools.declare.tool import GROUPS, TOOLS
from geotools.gis.writing import EXTENSIONS
from scripts.qgis_driver import algorithm_id, qgis_parameters
from tests.example_runs import EXAMPLES


def as_picked(parameter, value):
    """Return a typed option as the dialog's box for it takes it."""
    is_list = parameter.many and (parameter.kind in ("input", "choice") or parameter.of)
    return value.split(",") if is_list else value


def assert_same(ours, commands):
    if commands.suffix == ".html":
        assert ours.stat().st_size == pytest.approx(commands.stat().st_size, rel=0.01)
    elif commands.suffix == ".json":
        assert json.loads(ours.read_bytes()) == json.loads(commands.read_bytes())
    elif commands.suffix == ".model":
        assert ours.read_bytes() == commands.read_bytes()
    elif commands.suffix == ".sqlite":
        assert list(sqlite3.connect(ours).iterdump()) == list(sqlite3.connect(commands).iterdump())
    elif commands.suffix == ".tif":
        with rasterio.open(ours) as first, rasterio.open(commands) as second:
            np.testing.assert_array_equal(first.read(), second.read())
    else:
        tables = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl")}
        read = tables.get(commands.suffix, gpd.read_file)
        assert len(read(commands))
        pd.testing.assert_frame_equal(read(ours), read(commands), check_exact=True)


def without_outputs(summary, outputs):
    figures = json.loads(summary.read_bytes())
    for name in outputs:
        del figures["parameters"][name]
    return figures


def test_every_tool_has_an_example():
    assert {example.tool for example in EXAMPLES} == set(TOOLS)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.tool)
def test_the_dialog_gives_the_commands_numbers(example, example_runs, qgis, tmp_path):
    example_runs.make_inputs(example)
    parameters = {parameter.name: parameter for parameter in TOOLS[example.tool].parameters}
    given, written = example.given(example_runs.folder), example_runs.outputs(example)
    boxes = {name: as_picked(parameters[name], value) for name, value in given.items()}
    outputs = [name for name, parameter in parameters.items() if parameter.kind == "output"]
    boxes |= dict.fromkeys(outputs) | {name: tmp_path / it.name for name, it in written.items()}

    with ThreadPoolExecutor() as pool:
        algorithm = algorithm_id(example.tool)
        running = pool.submit(qgis.run_in_dialog, algorithm, qgis_parameters(boxes))
        example_runs.run(example)
    outcome, summary = running.result(), written["summary"]

    assert outcome["results"].keys() == qgis_parameters(written).keys(), outcome["log"]
    # The summary lists every parameter, so this also shows that the dialog has the same defaults.
    assert without_outputs(boxes["summary"], outputs) == without_outputs(summary, outputs)
    for name in written.keys() - {"summary"}:
        assert_same(boxes[name], written[name])


def test_every_tool_is_listed_with_its_group_icon_help_and_parameters(qgis):
    listed = qgis.algorithms()
    assert listed.keys() - {"setup", "sample_data"} == {t.function_name for t in TOOLS.values()}
    assert all(algorithm["has_icon"] for algorithm in listed.values())
    for tool in TOOLS.values():
        algorithm = listed[tool.function_name]
        assert algorithm["group"] == GROUPS[tool.group]
        assert algorithm["help"].startswith(tool.headline)
        for parameter in tool.parameters:
            shown = algorithm["parameters"][parameter.name.upper()]
            assert shown["advanced"] == (parameter.advanced and parameter.name != "overwrite")
            assert (shown["type"] == "field") == (parameter.of is not None)


def test_the_dialogs_offer_the_formats_that_the_library_writes(qgis):
    for content, endings in qgis.output_endings().items():
        assert set(endings) == set(EXTENSIONS[content])


def test_the_plugin_imports_no_scientific_package_into_qgis(qgis):
    assert qgis.scientific_modules() == []


def test_the_limburg_atlas_through_qgis_process(profile, data, tmp_path, command):
    flanders = data / "flanders"
    given = {
        "records": flanders / "liverworts_cube.tsv",
        "area": flanders / "limburg.gpkg",
        "grid": "eea1km",
        "landcover": flanders / "land_use_100m.tif",
        "polygons": flanders / "natura2000.gpkg",
    }
    words = [word for name, value in given.items() for word in (f"--{name}", value)]
    assert command("atlas", *words, "--output", tmp_path / "command.gpkg")[0] == 0

    parameters = qgis_parameters(given | {"output": "atlas.gpkg"})
    done = profile.qgis_process("geotools:atlas", parameters, tmp_path)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["results"] == {"OUTPUT": str(tmp_path / "atlas.gpkg")}
    assert_same(tmp_path / "atlas.gpkg", tmp_path / "command.gpkg")
    assert gpd.read_file(tmp_path / "atlas.gpkg").visits.sum() == 692


def test_the_sample_data_open_as_a_styled_map_with_its_pages(qgis):
    outcome = qgis.run_in_dialog("geotools:sample_data", {})
    top = qgis.project_layers()[0]
    assert (top["source"], top["renderer"]) == (outcome["results"]["OUTPUT"], "RuleRenderer")
    assert {outcome["results"]["REPORT"], outcome["results"]["MAP"]} <= set(qgis.viewer_pages())
