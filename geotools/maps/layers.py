"""Turn any layer into what a web map may show of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import shapely

from geotools.maps.columns import Choice, choose_columns
from geotools.maps.generalise import in_cells, suitable_cell_size
from geotools.maps.location_privacy import round_features
from geotools.maps.stacks import unstacked
from geotools.maps.themes import choose_themes
from geotools.publish.classes import is_blank
from geotools.publish.content import MapLayer, Style
from geotools.publish.shapes import POINT, Paths, flatten
from geotools.publish.wording import is_quantity, length_text

# No column of a file has this name, so it cannot clash.
_COUNT = "points\tin the cell"


@dataclass(frozen=True)
class Published:
    """What one input puts on the map, the verdict on each column, and what to tell the reader."""

    layers: list[MapLayer]
    choices: list[Choice]
    notes: list[str]
    # The columns of two themes to open on, if the first needs the second beside it.
    pair: tuple[str, str] | None = None
    caution: str | None = None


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
    themes = choose_themes(layer, shown, named, own_style)
    popup = {choice.column: choice.meaning.label for choice in shown}
    layer = layer[[*popup, layer.active_geometry_name]]
    exact = MapLayer(layer, themes.styles, popup, name, in_full=named)
    if not hide_points:
        entry, notes = unstacked(exact, own_style.time if own_style else None)
        return Published([entry], choices, notes, themes.pair, themes.caution)
    opens_on_own = {*named, *(choice.column for choice in shown if choice.meaning.answer)}
    located = _one_row_a_point(layer, points)
    size = cell_size or suitable_cell_size(located)
    layers = [_generalised(replace(exact, layer=located), size, named, opens_on_own)]
    others = layer[~np.isin(np.arange(len(layer)), points.owners)]
    if len(others):
        layers.insert(0, replace(exact, layer=others, name=f"{name} (lines and areas)"))
    note = f"The points of {name} are counted in cells {length_text(size)} wide, not shown exactly."
    if len(circles):
        note += " So are its circles and ellipses, whose centres would give a point away."
    return Published(layers, choices, [note], caution=themes.caution)


def with_outlines(layers: Sequence[MapLayer]) -> list[MapLayer]:
    """Return the layers, with areas such as reserves as outlines over the others' cells."""
    filled = [entry for entry in layers if entry.styles and not _are_odd_areas(entry.layer)]
    filled = filled or [entry for entry in layers if entry.styles][:1]
    # Areas that open on the same column as those are there to be compared with them.
    compared = {entry.styles[0].column for entry in filled}
    return [
        replace(entry, as_outline=not entry.styles or entry.styles[0].column not in compared)
        for entry in layers
    ]


def _are_odd_areas(layer: gpd.GeoDataFrame) -> bool:
    """Tell polygons of all sizes from the cells of a grid, and from lines and points."""
    areas = shapely.area(layer.geometry.array)
    if "cell" in layer or not areas.any():
        return False
    return len(areas) == 1 or np.mean(np.isclose(areas, np.median(areas), 0.1, 0)) < 0.5


def _one_row_a_point(layer: gpd.GeoDataFrame, points: Paths) -> gpd.GeoDataFrame:
    return layer.iloc[points.owners].set_geometry(shapely.points(points.vertices), crs=layer.crs)


def _generalised(
    points: MapLayer, size: float, named: Sequence[str], answers: Collection[str]
) -> MapLayer:
    # Numbers that stand for classes are listed, as text is, and not averaged.
    coded = {style.column: object for style in points.styles if style.ramp == "categories"}
    known = {
        style.column: points.layer[style.column].mask(is_blank(points.layer, style))
        for style in points.styles
        if style.blank_unless
    }
    cells = in_cells(points.layer.assign(**known).astype(coded), size, _COUNT)

    def labelled(column: str, label: str) -> str:
        return f"{label}, mean in the cell" if is_quantity(cells[column]) else label

    count = Style(_COUNT, f"Points per {length_text(size)} cell", "effort")
    styles = [
        Style(style.column, labelled(style.column, style.label), style.ramp, style.breaks)
        for style in points.styles
        if is_quantity(cells[style.column]) or style.column in named
    ]
    opens_on_own = styles and styles[0].column in answers
    styles.insert(1 if opens_on_own else 0, count)
    popup = {column: labelled(column, label) for column, label in points.popup.items()}
    return replace(points, layer=cells, styles=styles, popup={_COUNT: count.label} | popup)
