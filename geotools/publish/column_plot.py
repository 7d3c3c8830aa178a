"""Draw one column of a result on axes that may be the user's own."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from geotools.core.errors import InputError, listing
from geotools.declare.tool import Column
from geotools.publish import colours
from geotools.publish.classes import classify_layer, marked
from geotools.publish.content import Style
from geotools.publish.wording import is_quantity, value_text


def style_of(
    table: pd.DataFrame, column: str, own: Style | None, declared: Mapping[str, Column]
) -> Style:
    """Return the tool's own style of a column, or else one from the column's declaration."""
    if column not in table or column == getattr(table, "active_geometry_name", None):
        raise InputError(f"The table has no column {column!r}; it has {listing(table, 30)}.")
    for style in (own, *own.themes) if own else ():
        if style.column == column:
            return style
    meaning = declared.get(column)
    if meaning is None:
        ramps = (known.ramp for key, known in declared.items() if fnmatchcase(str(column), key))
        meaning = Column(str(column), ramp=next(ramps, "sequential"))
    hatch, blank = (
        mark if mark and mark[0] in table else None
        for mark in (meaning.hatch_unless, meaning.blank_unless)
    )
    return Style(column, meaning.label, meaning.ramp, hatch_unless=hatch, blank_unless=blank)


def draw_column(axes: Axes, table: pd.DataFrame, style: Style, time: str | None) -> None:
    """Draw a map in the table's own CRS, so that other layers fit on it; or else a histogram."""
    # A name with dollar signs in it is a name, not a formula.
    with rc_context({"text.parse_math": False}):
        title = style.label
        if not isinstance(table, gpd.GeoDataFrame):
            _draw_counts(axes, table, style)
        elif time in table and len(table):
            latest = table[time].max()
            _draw_map(axes, table[table[time] == latest], style)
            title += f", {value_text(latest)}"
        else:
            _draw_map(axes, table, style)
        axes.set_title(title, loc="left", parse_math=False)


def _draw_map(axes: Axes, layer: gpd.GeoDataFrame, style: Style) -> None:
    layer = layer[~(layer.geometry.isna() | layer.geometry.is_empty)]
    if layer.empty:
        raise InputError("The table has no feature with a position, so there is nothing to map.")
    classes = classify_layer(layer, style)
    fills = np.array(classes.colours)[classes.codes]
    # A hairline of the same colour closes the seams that smoothing leaves between cells.
    layer.plot(ax=axes, color=fills, edgecolor=fills, linewidth=0.3, markersize=12)
    pairs = zip(classes.labels, classes.colours, strict=True)
    legend = [Patch(label=label, facecolor=colour) for label, colour in pairs]
    hatch: dict[str, Any] = {"hatch": "////", "edgecolor": colours.MUTED, "linewidth": 0}
    outline: dict[str, Any] = {"edgecolor": colours.OUTLINE, "linewidth": 1}
    for mark, state, look in (style.hatch_unless, False, hatch), (style.outline, True, outline):
        if mark and (chosen := marked(layer, mark[0], state)).any():
            layer[chosen].plot(ax=axes, facecolor="none", **look)
            legend.append(Patch(label=mark[1], facecolor="none", **look))
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    axes.set_axis_off()


def _draw_counts(axes: Axes, table: pd.DataFrame, style: Style) -> None:
    values = table[style.column]
    if is_quantity(values) and style.ramp != "categories":
        numbers = values.to_numpy(float, na_value=np.nan)
        axes.hist(numbers[np.isfinite(numbers)], bins="sturges", color=colours.ACCENT)
        axes.set(xlabel=style.column, ylabel="Rows")
        return
    classes = classify_layer(table, style)
    places = np.arange(len(classes.labels))
    axes.barh(places, np.bincount(classes.codes, minlength=len(places)), color=colours.ACCENT)
    axes.set_yticks(places, classes.labels, parse_math=False)
    axes.set(xlabel="Rows")
