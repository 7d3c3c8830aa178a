"""The rules of the layout that import contracts cannot hold."""

import ast
import re
from pathlib import Path

import geotools
from geotools.declare.tool import TOOLS
from geotools.doors.subjects import subjects

PACKAGE = Path(geotools.__file__).parent
SHARED = {path.parent.name for path in PACKAGE.glob("*/__init__.py")} - {*subjects(), "doors"}


def found(packages, is_fault, skipped=()):
    """Return the places of the nodes at fault, in modules that lie under no skipped name."""
    return [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for package in packages
        for path in (PACKAGE / package).rglob("*.py")
        if not set(skipped) & set(path.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if is_fault(node)
    ]


def test_nothing_outside_the_engine_touches_a_fits_insides():
    def is_inside(node):
        is_named = isinstance(node, ast.Attribute) and node.attr in ("optimum", "problem", "design")
        return is_named and ast.unparse(node.value) != "self"

    assert found(["models"], is_inside)
    assert not found({*SHARED, *subjects(), "doors"} - {"models"}, is_inside)


def test_shared_packages_name_no_subject():
    # A tool whose name is one ordinary word, such as distance, cannot be told from that word.
    names = [re.escape(name) for name in TOOLS if "-" in name]
    naming = re.compile(rf"(?<![\w-])({'|'.join(names)}|geotools\.({'|'.join(subjects())}))\b")

    def names_one(node):
        return isinstance(node, ast.Constant) and naming.search(str(node.value))

    assert found(subjects(), names_one)
    assert not found(SHARED, names_one)


def test_computation_neither_opens_files_nor_prints():
    calls = re.compile(r"print|open|.*\.(open|read_(csv|file|text|bytes)|write_\w+|to_(csv|file))")

    def opens_or_prints(node):
        return isinstance(node, ast.Call) and calls.fullmatch(ast.unparse(node.func))

    assert found(subjects(), opens_or_prints)
    assert not found(
        subjects(), opens_or_prints, skipped=["read", "tools", "sample.py", "workload.py"]
    )
