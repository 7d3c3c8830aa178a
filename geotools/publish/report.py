"""One report design for every tool: a self-contained page with the answer first."""

import base64
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from geotools.declare.param import Parameter
from geotools.declare.tool import Tool
from geotools.publish.content import Block, Chart, Listing, Maps, Report
from geotools.publish.pages import render
from geotools.publish.wording import column_texts, is_quantity, number_text, value_text

_MOST_ROWS = 500
_PIXELS_PER_INCH = 100
_VERDICTS = ("fail", "warn", "pass")
_LIBRARIES = ("numpy", "scipy", "pandas", "geopandas", "shapely", "pyproj")
# Four digits would move a place by kilometres.
_COORDINATES = ("latitude", "longitude", "x", "y")


def render_report(report: Report, tool: Tool, summary: Mapping[str, Any]) -> str:
    """Return the page for a tool's own content and its run's summary."""
    checks = sorted(summary["checks"], key=lambda check: _VERDICTS.index(check["verdict"]))
    given = summary["parameters"]
    blocks = [*report.opening, *(block for part in report.sections for block in part.blocks)]
    return render(
        "report.html",
        report=report,
        tool=tool,
        private=any(map(_shows_exact_places, blocks)),
        opening=[_prepared(block) for block in report.opening],
        sections=[(part.title, list(map(_prepared, part.blocks))) for part in report.sections],
        checks=checks,
        concerns=[check for check in checks if check["verdict"] != "pass"],
        rows=summary["rows"],
        notes=summary["notes"],
        parameters=[
            (parameter, _setting(parameter, given[parameter.name]))
            for parameter in tool.parameters
            if _bears_on_result(parameter) and given[parameter.name] not in (None, "", [])
        ],
        libraries={"Python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    )


def _shows_exact_places(block: Block) -> bool:
    if isinstance(block, Maps):
        return bool(block.layer.geom_type.isin(["Point", "MultiPoint"]).any())
    if isinstance(block, Listing):
        return any(str(heading).casefold() in _COORDINATES for heading in block.frame)
    return isinstance(block, Chart) and block.exact_places


def _prepared(block: Block) -> dict[str, Any]:
    if isinstance(block, str):
        return {"kind": "text", "text": block}
    if isinstance(block, Listing):
        columns = [column for _, column in block.frame.head(_MOST_ROWS).items()]
        return {
            "kind": "table",
            "caption": block.caption,
            "headings": [column.name for column in columns],
            "numeric": [is_quantity(column.infer_objects()) for column in columns],
            "rows": list(zip(*map(_cells, columns), strict=True)),
            "total": len(block.frame),
        }
    from geotools.publish.figures import draw

    figure = draw(block)
    return {
        "kind": "figure",
        "caption": block.caption,
        "png": base64.b64encode(figure.png()).decode(),
        "width": round(figure.get_figwidth() * _PIXELS_PER_INCH),
    }


def _cells(column: pd.Series) -> list[str]:
    if not is_quantity(column):
        return list(map(value_text, column))
    values = column.to_numpy(float, na_value=np.nan)
    if str(column.name).casefold() in _COORDINATES:
        return [number_text(value, 7) for value in values]
    return column_texts(values)


def _bears_on_result(parameter: Parameter) -> bool:
    return parameter.kind != "output" and parameter.name not in ("overwrite", "jobs", "scheduler")


def _setting(parameter: Parameter, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_setting(parameter, item) for item in value)
    if parameter.kind == "input" or (parameter.kind == "text" and _is_full_path(value)):
        # A report gets passed on, and a folder's name often gives away a person's.
        return PureWindowsPath(value).name
    return f"{value_text(value, 12)} {parameter.unit}".strip()


def _is_full_path(text: str) -> bool:
    return bool(PureWindowsPath(text).root)
