"""One report design for every tool: a self-contained page with the answer first."""

import base64
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geotools.declare.param import Parameter
from geotools.declare.tool import Tool
from geotools.publish.content import Block, Chart, Gallery, Listing, Maps, Report
from geotools.publish.pages import render
from geotools.publish.wording import column_texts, is_quantity, number_text, value_text

if TYPE_CHECKING:
    from geotools.publish.figures import HouseFigure

_MOST_ROWS, _MOST_SORTABLE_ROWS = 500, 5000
# The characters that fit across a phone, those between columns, and the narrowest wrapped prose.
_PHONE_WIDTH, _GAP, _PROSE_WIDTH = 44, 1.5, 16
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
        "report/page.html",
        report=report,
        tool=tool,
        private=any(map(_shows_exact_places, blocks)),
        opening=[_prepared(block) for block in report.opening],
        sections=[(part.title, list(map(_prepared, part.blocks))) for part in report.sections],
        checks=checks,
        concerns=[check for check in checks if check["verdict"] != "pass"],
        passed=[check for check in checks if check["verdict"] == "pass"],
        scripted=any(isinstance(b, Gallery) or getattr(b, "sortable", False) for b in blocks),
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
        return {"kind": "table", "caption": block.caption, **_table(block)}
    if isinstance(block, Gallery):
        from geotools.publish.small_figures import gallery_figures

        return {"kind": "gallery", "caption": block.caption, **gallery_figures(block)}
    from geotools.publish.figures import bare_maps, draw, narrow_png

    if isinstance(block, Maps):
        panels = [
            {"label": style.label, "legend": legend, "bar": bar, **_picture(figure)}
            for style, (figure, legend, bar) in zip(block.styles, bare_maps(block), strict=False)
        ]
        return {"kind": "maps", "caption": block.caption, "panels": panels}
    figure = draw(block)
    chart = {"kind": "chart", "caption": block.caption, **_picture(figure)}
    return chart | {"narrow": base64.b64encode(narrow_png(figure) or b"").decode()}


def _picture(figure: "HouseFigure") -> dict[str, Any]:
    return {
        "png": base64.b64encode(figure.png()).decode(),
        "width": round(figure.get_figwidth() * _PIXELS_PER_INCH),
    }


def _table(listing: Listing) -> dict[str, Any]:
    shown = listing.frame.head(_MOST_SORTABLE_ROWS if listing.sortable else _MOST_ROWS)
    columns = [column for _, column in shown.items()]
    texts = list(map(_cells, columns))
    widths = map(_least_width, shown.columns, texts)
    return {
        "headings": [column.name for column in columns],
        "numeric": [is_quantity(column.infer_objects()) for column in columns],
        "rows": list(zip(*texts, strict=True)),
        "total": len(listing.frame),
        "sortable": listing.sortable,
        "cards": sum(widths) > _PHONE_WIDTH,
    }


def _least_width(heading: Any, cells: list[str]) -> float:
    """Return the characters that a column needs once its words are wrapped."""
    longest = max(map(len, " ".join([str(heading), *cells]).split()), default=0)
    is_prose = max(map(len, cells), default=0) > 2 * _PROSE_WIDTH
    return max(longest, _PROSE_WIDTH * is_prose) + _GAP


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
