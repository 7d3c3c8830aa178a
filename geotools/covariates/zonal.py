"""Add up a raster band inside windows, tile by tile, so that it never has to fit in memory."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np
import pandas as pd

from geotools.core.earth import Floats, Indices
from geotools.core.parallel import map_parts
from geotools.core.threads import in_threads, slices
from geotools.gis.edges import Edges, area_and_centroid, clamp_columns, cut_rows, spread
from geotools.gis.pixel_grid import PixelGrid
from geotools.gis.rasters import Reader

TILE = 256
_TILES_AT_ONCE = 16
# An amount below this share of its window is a rounding error.
NOISE = 1e-7

Band = Callable[[], AbstractContextManager[Reader]]
# Takes a tile's edges, pixels and pixel areas, and whether no window is tiny. Returns the names
# of some quantities, and the amount of each in each window.
Tally = Callable[[Edges, np.ma.MaskedArray, Floats, bool], tuple[list, Floats]]
_Amounts = tuple[Indices, list, Floats]


@dataclass(frozen=True)
class _Strip:
    """A row of tiles: its first pixel row, and the edges in it."""

    top: int
    edges: Edges
    # For each edge, whether its window is smaller than a few pixels.
    tiny: np.ndarray


def add_up(
    outline: Edges, windows: int, grid: PixelGrid, band: Band, tally: Tally
) -> tuple[pd.DataFrame, Floats]:
    """Return each window's amounts, and the share of its ground area that is on the raster."""
    x0, y0, x1, y1, window, _ = outline
    tiny = np.bincount(window, (x0 + x1) / 2 * (y1 - y0), windows) < 4
    pieces, row = cut_rows(outline, TILE, grid.height)
    strips = [
        _Strip(strip * TILE, pieces.take(members), tiny[pieces.window[members]])
        for strip, members in _groups(row)
    ]
    answers = map_parts(partial(_add_strip, grid, band, tally), strips, "Reading the raster")
    tiles = [tile for answer in answers for tile in answer]
    names = pd.Index(list(dict.fromkeys(name for _, names, _ in tiles for name in names)))
    position = {name: index for index, name in enumerate(names)}
    totals = np.zeros((len(names), windows))
    for members, tile_names, amounts in tiles:
        for name, amount in zip(tile_names, amounts.T, strict=True):
            totals[position[name], members] += amount
    return pd.DataFrame(totals.T, columns=names), _share_on_raster(outline, windows, grid)


def _add_strip(grid: PixelGrid, band: Band, tally: Tally, strip: _Strip) -> list[_Amounts]:
    tiles = list(_tiles(strip, grid.width))
    if not tiles:
        return []
    amounts = []
    with band() as read:
        for some in slices(len(tiles), _TILES_AT_ONCE):
            # A raster is read by one thread only.
            sums = [_tile_sum(edges, not tiny, grid, read, tally) for edges, tiny in tiles[some]]
            amounts += in_threads(call, sums)
    return amounts


def _tiles(strip: _Strip, width: int) -> Iterator[tuple[Edges, bool]]:
    """Clip each polygon of a strip to each tile that it reaches."""
    edges = strip.edges
    part = edges.part - edges.part.min()
    west, east = np.full(part.max() + 1, float(width)), np.zeros(part.max() + 1)
    np.minimum.at(west, part, np.minimum(edges.x0, edges.x1))
    np.maximum.at(east, part, np.maximum(edges.x0, edges.x1))
    first = (np.maximum(west, 0) / TILE).astype(np.intp)
    last = np.where(west < width, np.ceil(np.minimum(east, width) / TILE) - 1, -1).astype(np.intp)
    source, tile = spread(first[part], last[part])
    left = tile.astype(float) * TILE
    pieces, copy = clamp_columns(edges.take(source), left, np.minimum(left + TILE, width))
    tiny = strip.tiny[source[copy]]
    for _, members in _groups(tile[copy]):
        yield pieces.take(members), bool(tiny[members].any())


def _tile_sum(
    edges: Edges, large: bool, grid: PixelGrid, read: Reader, tally: Tally
) -> Callable[[], _Amounts]:
    """Read a tile, and return the work that is then left to do."""
    column, width = _span(edges.x0, edges.x1, grid.width)
    row, height = _span(edges.y0, edges.y1, grid.height)
    window, members = pd.factorize(edges.window)
    x0, x1 = (np.clip(x - column, 0, width) for x in (edges.x0, edges.x1))
    y0, y1 = (np.clip(y - row, 0, height) for y in (edges.y0, edges.y1))
    block = column, row, width, height
    local = Edges(x0, y0, x1, y1, window, window)
    pixels, areas = read(*block), grid.areas(*block)
    return lambda: (members, *tally(local, pixels, areas, large))


def _span(start: Floats, end: Floats, limit: int) -> tuple[int, int]:
    first = min(int(min(start.min(), end.min())), limit - 1)
    last = min(int(np.ceil(max(start.max(), end.max()))), limit)
    return first, max(last - first, 1)


def _share_on_raster(outline: Edges, windows: int, grid: PixelGrid) -> Floats:
    x, y = outline.x0, outline.y0
    crosses = np.zeros(windows, dtype=bool)
    crosses[outline.window[(x < 0) | (x > grid.width) | (y < 0) | (y > grid.height)]] = True
    whole = outline.take(crosses[outline.window])
    whole = whole._replace(window=(np.cumsum(crosses) - 1)[whole.window])
    inside, _ = cut_rows(whole, grid.height, grid.height)
    left = np.zeros(len(inside.x0))
    inside, _ = clamp_columns(inside, left, left + grid.width)
    on_raster, in_all = (_ground_area(e, int(crosses.sum()), grid) for e in (inside, whole))
    share = np.ones(windows)
    share[crosses] = np.clip(on_raster / np.where(in_all > 0, in_all, np.inf), 0, 1)
    return share


def _ground_area(edges: Edges, windows: int, grid: PixelGrid) -> Floats:
    area, x, y = area_and_centroid(edges, windows)
    return area * grid.area_at(x, y)


def _groups(keys: Indices) -> list[tuple[int, Indices]]:
    """Return each distinct key, with the positions that hold it."""
    # A narrow type lets NumPy sort by radix.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return list(zip(keys[order[starts]].tolist(), np.split(order, starts[1:]), strict=False))
