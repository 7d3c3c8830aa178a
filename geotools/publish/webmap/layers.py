"""Turn any layer into what a web map may show of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.publish.breaks import class_limits
from geotools.publish.content import MapLayer, Style
from geotools.publish.shapes import POINT, Paths, flatten
from geotools.publish.webmap.columns import Choice, choose_columns
from geotools.publish.webmap.generalise import in_cells, suitable_cell_size
from geotools.publish.webmap.location_privacy import round_features
from geotools.publish.wording import is_quantity, length_text, value_text

# The tools' main answers, which a map opens on in this order of preference.
_ANSWERS = ("rd", "gain", "richness", "intensity", "credibility", "species", "gini_simpson")
_INFORMED = ("informed", "Far from any visit")
_HOT_SPOT = ("hot_spot", "Hot spot on both richness maps")
_READINGS = ("richness", "richness_even")
_MODELLED = ("rd", "richness", "richness_even", "lower", "upper")
# No column of a file has this name, so it cannot clash.
_COUNT = "points\tin the cell"


@dataclass(frozen=True)
class Published:
    """What one input puts on the map, the verdict on each column, and what to tell the reader."""

    layers: list[MapLayer]
    choices: list[Choice]
    notes: list[str]


def publishable(
    layer: gpd.GeoDataFrame,
    name: str,
    named: Sequence[str],
    exact_points: bool,
    cell_size: float | None,
    own_style: Style | None = None,
) -> Published:
    """Return a layer's safe columns and the ``named`` ones, with its points counted in cells."""
    paths = flatten(layer.geometry.to_numpy())
    circles = () if exact_points else round_features(paths)
    if len(circles):
        shapes = layer.geometry.to_numpy().copy()
        shapes[circles] = shapely.centroid(shapes[circles])
        layer, paths = layer.set_geometry(shapes, crs=layer.crs), flatten(shapes)
    points = paths.where(paths.dimensions == POINT)
    hide_points = bool(len(points.owners)) and not exact_points
    choices = choose_columns(layer, named, hide_points, own_style)
    shown = [choice for choice in choices if choice.published]
    styles = _styles(layer, shown, named, own_style)
    popup = {choice.column: choice.meaning.label for choice in shown}
    layer = _without_lists(layer[[*popup, layer.active_geometry_name]])
    exact = MapLayer(layer, styles, popup, name, in_full=named)
    if not hide_points:
        return Published([exact], choices, [])
    located = _one_row_a_point(layer, points)
    size = cell_size or suitable_cell_size(located)
    layers = [_generalised(replace(exact, layer=located), size, named)]
    others = layer[~np.isin(np.arange(len(layer)), points.owners)]
    if len(others):
        layers.insert(0, replace(exact, layer=others, name=f"{name} (lines and areas)"))
    note = f"The points of {name} are counted in cells {length_text(size)} wide, not shown exactly."
    if len(circles):
        note += " So are its circles and ellipses, whose centres would give a point away."
    return Published(layers, choices, [note])


def opening_pair(styles: Sequence[Style]) -> tuple[str, str] | None:
    """Return the first theme's column and its rival reading's, or else its uncertainty's."""
    columns = [style.column for style in styles]
    if tuple(columns[:2]) == _READINGS and styles[0].breaks:
        return _READINGS
    for first in columns[:1]:
        for doubt in (f"{first}_cv", f"{first}_sd", *(["cv"] if first in _MODELLED else [])):
            if doubt in columns:
                return first, doubt
    return None


def two_readings(layers: Sequence[MapLayer]) -> str | None:
    """Return a caution if a richness map may depend on why people went where they did."""
    both = [entry.layer for entry in layers if set(_READINGS) <= set(entry.layer)]
    if all(layer["richness"].equals(layer["richness_even"]) for layer in both):
        return None
    return (
        "Richness is modelled in two ways here. The plain map is right if people go where it is "
        "rich; the one with sampling held even, if they only search longer where they go often. "
        "The model's report says whether the difference matters."
    )


def _styles(
    frame: pd.DataFrame, shown: Sequence[Choice], named: Sequence[str], own: Style | None
) -> list[Style]:
    flags = {choice.column for choice in shown if frame[choice.column].dropna().isin([0, 1]).all()}
    hatch, outline = (mark if mark[0] in flags else None for mark in (_INFORMED, _HOT_SPOT))
    styles = {
        choice.column: Style(
            choice.column,
            choice.meaning.label,
            choice.meaning.ramp,
            outline=outline if choice.column in _MODELLED else None,
            hatch_unless=hatch if choice.column in _MODELLED else None,
        )
        for choice in shown
        if choice.column != "cell" or choice.column in named
    }
    first = [*named, own.column] if own else [*named]
    if own and own.caution and own.column == "richness" and set(_READINGS) <= set(styles):
        breaks = class_limits(frame[list(_READINGS)])
        styles |= {column: replace(styles[column], breaks=breaks) for column in _READINGS}
        first += _READINGS
    measures = [column for column in styles if is_quantity(frame[column])]
    order = dict.fromkeys([*first, *(c for c in _ANSWERS if c in measures), *measures, *styles])
    return [styles[column] for column in order if column in styles]


def _without_lists(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the layer with lists and objects, which GeoJSON and Parquet can hold, as text."""
    nested = [name for name in layer if pd.api.types.infer_dtype(layer[name]).startswith("mixed")]
    return layer.assign(
        **{name: layer[name].map(value_text, na_action="ignore") for name in nested}
    )


def _one_row_a_point(layer: gpd.GeoDataFrame, points: Paths) -> gpd.GeoDataFrame:
    return layer.iloc[points.owners].set_geometry(shapely.points(points.vertices), crs=layer.crs)


def _generalised(points: MapLayer, size: float, named: Sequence[str]) -> MapLayer:
    # Numbers that stand for classes are listed, as text is, and not averaged.
    coded = {style.column: object for style in points.styles if style.ramp == "categories"}
    cells = in_cells(points.layer.astype(coded), size, _COUNT)

    def labelled(column: str, label: str) -> str:
        return f"{label}, mean in the cell" if is_quantity(cells[column]) else label

    count = Style(_COUNT, f"Points per {length_text(size)} cell", "effort")
    styles = [
        replace(style, label=labelled(style.column, style.label), outline=None, hatch_unless=None)
        for style in points.styles
        if is_quantity(cells[style.column]) or style.column in named
    ]
    opens_on_own = styles and styles[0].column in (*named, *_ANSWERS)
    styles.insert(1 if opens_on_own else 0, count)
    popup = {column: labelled(column, label) for column, label in points.popup.items()}
    return replace(points, layer=cells, styles=styles, popup={_COUNT: count.label} | popup)
