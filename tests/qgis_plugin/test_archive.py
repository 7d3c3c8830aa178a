"""The ZIP meets the rules of QGIS's plugin repository. These tests need no QGIS."""

import ast
import configparser
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import geotools
from geotools.declare.tool import GROUPS, TOOLS

BUILD = Path(__file__).parents[2] / "scripts" / "build_plugin.py"
# The repository refuses an upload until the release steps have filled these in.
FILLED_IN_AT_RELEASE = {"email", "homepage", "repository", "tracker"}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    target = tmp_path_factory.mktemp("archive") / "plugin.zip"
    # Without site-packages, so that the build has only the standard library.
    subprocess.run([sys.executable, "-I", "-S", BUILD, target], check=True)
    return target


@pytest.fixture(scope="module")
def plugin(archive):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(archive.parent)
    return archive.parent / "geotools_eco"


def test_size_and_contents(archive):
    assert archive.stat().st_size <= 25_000_000
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()
        assert not [name for name in names if b"\0" in opened.read(name)]
    assert {name.split("/")[0] for name in names} == {"geotools_eco"}
    assert {f"geotools_eco/{n}" for n in ("__init__.py", "metadata.txt", "LICENSE")} <= set(names)
    assert not [n for n in names if any(bad in n for bad in ("..", "/.", "__pycache__", ".pyc"))]


def test_metadata(plugin):
    parser = configparser.ConfigParser()
    parser.read(plugin / "metadata.txt", encoding="utf-8")
    general = dict(parser["general"])
    assert general.keys() >= FILLED_IN_AT_RELEASE
    assert all(general[key] for key in ("name", "description", "about", "author"))
    assert general["version"] == geotools.__version__
    assert (general["qgisminimumversion"], general["qgismaximumversion"]) == ("3.34", "4.99")
    assert general["hasprocessingprovider"] == "yes"
    assert (plugin / general["icon"]).exists()


def test_the_plugin_s_code_names_no_tool_and_no_group(plugin):
    ours = {*GROUPS, *TOOLS, *(tool.function_name for tool in TOOLS.values())}
    for module in plugin.glob("*.py"):
        nodes = ast.walk(ast.parse(module.read_bytes()))
        assert not ours & {node.value for node in nodes if isinstance(node, ast.Constant)}, module


def test_the_plugin_is_python_3_9_and_imports_only_the_standard_library_and_qgis(plugin):
    imported = set()
    for module in plugin.glob("*.py"):
        for node in ast.walk(ast.parse(module.read_bytes(), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.split(".")[0])
    assert imported - sys.stdlib_module_names == {"qgis", "processing"}


def test_bandit_finds_nothing(plugin):
    command = [sys.executable, "-m", "bandit", "--quiet", "--format", "json", "-r", plugin]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert report["metrics"]["_totals"]["loc"] > 1000
    findings = ["{filename}:{line_number} {issue_text}".format(**it) for it in report["results"]]
    assert not findings, "\n".join(findings)


def test_detect_secrets_finds_nothing(plugin):
    decoy = plugin / "decoy.txt"
    decoy.write_text('password = "made-up-for-this-test"\n')
    command = [sys.executable, "-m", "detect_secrets", "scan", "--all-files", "--no-verify"]
    report = json.loads(subprocess.check_output(command, cwd=plugin))
    assert list(report["results"]) == [decoy.name]
