"""Write geotools/__init__.pyi, from which editors and type checkers learn the tools."""

import inspect
import textwrap
from pathlib import Path

import geotools
from geotools.declare.tool import TOOLS
from geotools.doors.functions import function_for

TARGET = Path(__file__).parents[1] / "geotools" / "__init__.pyi"
_OPENING = """\
# `make docs` writes this file from the declarations in each subject's spec.py.
# ruff: noqa: E501
# fmt: off
{docstring}

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Literal, TypeAlias

from pyproj import CRS

from geotools import models
from geotools.core.errors import FitError, InputError
from geotools.core.version import __version__
from geotools.publish.result import Result

__all__ = {names}

File: TypeAlias = str | PathLike[str]
# A file, an earlier result, or the frame, raster, list or model itself.
Input: TypeAlias = File | Result | Any
Text: TypeAlias = File | float | date
"""


def stubs() -> str:
    """Return the file."""
    opening = _OPENING.format(docstring=_quoted(geotools.__doc__), names=sorted(geotools.__all__))
    return "\n".join([opening, *map(_stub, TOOLS)])


def _stub(name: str) -> str:
    function = function_for(name)
    parameters = inspect.signature(function).parameters.values()
    lines = [f"{parameter}," for parameter in parameters]
    lines.insert(sum(p.kind != p.KEYWORD_ONLY for p in parameters), "*,")
    arguments, body = (
        textwrap.indent(t, "    ") for t in ("\n".join(lines), _quoted(function.__doc__))
    )
    return f"def {function.__name__}(\n{arguments}\n) -> Result:\n{body}\n"


def _quoted(docstring: str | None) -> str:
    return '"""' + str(docstring).strip().replace("\\", "\\\\").replace('"""', r"\"\"\"") + '\n"""'


if __name__ == "__main__":
    TARGET.write_text(stubs(), encoding="utf-8")
