"""Draw a layer on Matplotlib axes, with a legend and a scale bar."""

from collections.abc import Iterator, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from geotools.core.ground import ground_crs, to_crs
from geotools.publish import colours
from geotools.publish.breaks import round_step
from geotools.publish.classes import NO_VALUE, LegendEntry, classify_layer, hatched, marked
from geotools.publish.content import Style
from geotools.publish.shapes import LINE, POINT, POLYGON, Paths, flatten, rim
from geotools.publish.wording import length_text, wrapped

_WIDTH = 9.0
# The most inches across and up of a map in a report, alone and as one of several.
_ALONE, _PAIRED = (7.0, 4.8), (4.3, 4.3)
# Past this many metres no one scale holds across a map.
_WIDEST_WITH_SCALE = 6e6
_HATCH: dict[str, Any] = {"hatch": "/////", "facecolor": "none", "edgecolor": colours.MUTED}
# White under a mark keeps it visible on the darkest classes.
_HALO: dict[str, Any] = {"facecolor": "none", "edgecolor": "#ffffffe0"}
_OUTLINE: dict[str, Any] = {"facecolor": "none", "edgecolor": colours.OUTLINE, "linewidth": 1}


def draw_maps(figure: Figure, layer: gpd.GeoDataFrame, styles: Sequence[Style]) -> None:
    """Size a figure and draw the layer on it once for each style, two in a row."""
    layer, paths = _on_the_ground(layer)
    if layer.empty:
        figure.set_size_inches(_WIDTH, 1)
        figure.text(0.5, 0.5, "There is nothing to map.", ha="center")
        return
    low, high = _frame(paths.vertices)
    columns = min(len(styles), 2)
    rows = -(-len(styles) // columns)
    shape = (high - low)[1] / (high - low)[0]
    # A wide map in a pair leaves no room beside it for a legend.
    legend_below = columns == 2 and shape < 0.75
    map_width = _WIDTH / columns - (0.2 if legend_below else 1.4)
    height = np.clip(map_width * shape, 1.2 if legend_below else 2.2, 5.2)
    figure.set_layout_engine("constrained", h_pad=0.1)
    figure.set_size_inches(_WIDTH, rows * (height + (1.3 if legend_below else 0.7)))
    for place, style in enumerate(styles, start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        axes.set_axis_off()
        axes.set_title(wrapped(style.label, 96 // columns), y=1)
        _add_legend(axes, _draw_theme(axes, layer, paths, style), legend_below)
        if bar := _scale_bar(high[0] - low[0]):
            _add_scale_bar(axes, *bar)


def draw_bare_maps(
    figures: Sequence[Figure], layer: gpd.GeoDataFrame, styles: Sequence[Style]
) -> Iterator[tuple[list[LegendEntry], tuple[float, str] | None]]:
    """Draw each style on a figure of its own, without text; yield its legend and scale bar.

    A page sets those as text, which stays legible however small the picture is shown.
    """
    layer, paths = _on_the_ground(layer)
    if layer.empty:
        return
    low, high = _frame(paths.vertices)
    inches = (high - low) * min((_ALONE if len(styles) == 1 else _PAIRED) / (high - low))
    for figure, style in zip(figures, styles, strict=True):
        figure.set_size_inches(inches)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        yield _draw_theme(axes, layer, paths, style), _scale_bar(high[0] - low[0])


def _on_the_ground(layer: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, Paths]:
    layer = layer[~(layer.geometry.isna() | layer.geometry.is_empty)]
    if len(layer):
        layer = to_crs(layer, ground_crs(layer))
    return layer, flatten(layer.geometry.to_numpy())


def _frame(vertices: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    finite = vertices[np.isfinite(vertices).all(axis=1)]
    low, high = finite.min(axis=0), finite.max(axis=0)
    span = (high - low).max() or 1000.0
    margin = np.maximum(0.02 * span, (span / 4 - (high - low)) / 2)
    return low - margin, high + margin


def _draw_theme(
    axes: Axes, layer: gpd.GeoDataFrame, paths: Paths, style: Style
) -> list[LegendEntry]:
    classes = classify_layer(layer, style)
    entries = list(enumerate(zip(classes.labels, classes.colours, strict=True)))
    for code, (_, colour) in sorted(entries, key=lambda entry: entry[1][0] != NO_VALUE):
        _fill(axes, paths.where(classes.codes[paths.owners] == code), colour, len(layer))
    if style.hatch_unless:
        guesses = paths.where(hatched(layer, style)[paths.owners])
        cells = guesses.where(guesses.dimensions == POLYGON)
        _trace(axes, cells, linewidth=0, hatch_linewidth=0.9, **_HATCH | _HALO)
        _trace(axes, cells, linewidth=0, **_HATCH)
        _dots(axes, guesses, len(layer), marker="x", color=colours.INK, linewidths=0.5)
    if style.outline:
        column, _ = style.outline
        outlined = flatten(rim(layer.geometry.to_numpy()[marked(layer, column, True)]))
        edges = outlined.where(outlined.dimensions != POINT)
        # A few marks must catch the eye; many must leave the map to be seen.
        width = 1.6 if len(edges.sizes) <= 30 else 0.8
        _trace(axes, edges, linewidth=2.2 * width, **_HALO)
        _trace(axes, edges, **_OUTLINE | {"linewidth": width})
        _dots(axes, outlined, len(layer), **_OUTLINE)
    return classes.legend(style)


def _fill(axes: Axes, paths: Paths, colour: str, features: int) -> None:
    # A hairline of the same colour closes the seams that smoothing leaves between cells.
    seam = 0.3 if features < 50_000 else 0.1
    polygons, lines = (paths.where(paths.dimensions == kind) for kind in (POLYGON, LINE))
    _trace(axes, polygons, facecolor=colour, edgecolor=colour, linewidth=seam)
    _trace(axes, lines, facecolor="none", edgecolor=colours.MUTED, linewidth=2.2)
    _trace(axes, lines, facecolor="none", edgecolor=colour, linewidth=1.6)
    _dots(axes, paths, features, facecolor=colour, edgecolor=colours.INK, linewidths=0.25)


def _trace(axes: Axes, paths: Paths, **look: Any) -> None:
    if len(paths.sizes):
        codes = np.full(len(paths.vertices), Path.LINETO)
        codes[paths.starts] = Path.MOVETO
        # add_patch would walk every vertex in Python to find limits that are already set.
        axes.add_artist(
            PathPatch(Path(paths.vertices, codes), snap=False, capstyle="round", **look)
        )


def _dots(axes: Axes, paths: Paths, features: int, **look: Any) -> None:
    x, y = paths.where(paths.dimensions == POINT).vertices.T
    if len(x):
        axes.scatter(x, y, s=float(np.clip(600 / np.sqrt(features), 3, 45)), **look)


def _add_legend(axes: Axes, entries: list[LegendEntry], below: bool) -> None:
    place: dict[str, Any] = (
        {"loc": "upper left", "bbox_to_anchor": (0, -0.12), "ncols": 3}
        if below
        else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    )
    marks = {"hatch": _HATCH | {"linewidth": 0}, "outline": _OUTLINE}
    filled = {"edgecolor": colours.MUTED, "linewidth": 0.3}
    patches = [Patch(**marks.get(e.kind, filled | {"facecolor": e.colour})) for e in entries]
    labels = [wrapped(entry.label, 18) for entry in entries]
    axes.legend(patches, labels, fontsize=8, handlelength=1.2, handleheight=1.1, **place)


def _scale_bar(width: float) -> tuple[float, str] | None:
    """Return a bar's share of a map that many metres wide, and its label."""
    if width > _WIDEST_WITH_SCALE:
        return None
    metres = round_step(width / 8)
    return metres / width, length_text(metres)


def _add_scale_bar(axes: Axes, end: float, label: str) -> None:
    axes.plot(
        [0, end], [-0.02, -0.02], transform=axes.transAxes, clip_on=False,
        color=colours.INK, linewidth=2, solid_capstyle="butt",
    )  # fmt: skip
    axes.text(end + 0.02, -0.02, label, transform=axes.transAxes, va="center", fontsize=8)
