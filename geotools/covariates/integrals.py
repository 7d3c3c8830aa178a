"""The exact amount of each class inside windows, for one tile of pixels.

Both routes integrate row-wise running sums along the windows' edges. Edges are in pixels from the
tile's corner and lie within it. ``classes`` numbers each pixel's class from 0, ``weights`` is what
a whole pixel adds, and the answer has a row for each window and a column for each class.
"""

from itertools import pairwise

import numpy as np

from geotools.core.earth import Floats, Indices
from geotools.gis.edges import Edges, batches, cut_rows

# Pieces handled at once, so that memory stays flat however many windows share a tile.
_BATCH = 100_000
# Pieces whose table entries are gathered at once, which keeps these in the processor's cache.
_CACHED = 1500
# Fourfold sums over a tile reach 1e9, which leaves rounding errors below this share of a pixel.
_TABLE_NOISE = 2e-5
# A piece of an edge takes about as long as so many entries of the table.
_ENTRIES_PER_PIECE = 15


def table_pays(edges: Edges, classes: Indices) -> bool:
    """Tell whether ``by_table`` is the quicker route."""
    across, down = np.abs(edges.x1 - edges.x0), np.abs(edges.y1 - edges.y0)
    saved = np.sum(across + down + 1 - 3 * (np.minimum(across, down) + 1))
    return bool(saved * _ENTRIES_PER_PIECE > classes.size * (classes.max() + 1))


def by_pixel(edges: Edges, classes: Indices, weights: Floats) -> Floats:
    """Integrate pixel by pixel along the edges, at a cost that follows the windows' perimeter."""
    height, width = classes.shape
    amounts = np.zeros((edges.window.max() + 1, classes.max() + 1))
    for batch in _batches(edges, np.abs(edges.x1 - edges.x0) + np.abs(edges.y1 - edges.y0)):
        pieces, row = cut_rows(batch)
        # From here on ``part`` carries the row, and x and y have changed places.
        pieces, column = cut_rows(pieces._replace(part=row).transposed())
        column = np.minimum(column, width - 1)
        pixel = np.minimum(pieces.part, height - 1) * width + column
        rise = pieces.x1 - pieces.x0
        sums, entry = _running_sums(pixel, classes, weights)
        amounts += _weighted_rows(sums, pieces.window, entry, rise, len(amounts))
        within = rise * ((pieces.y0 + pieces.y1) / 2 - column) * weights.ravel()[pixel]
        slot = pieces.window * amounts.shape[1] + classes.ravel()[pixel]
        amounts += np.bincount(slot, within, amounts.size).reshape(amounts.shape)
    return amounts


def by_table(edges: Edges, classes: Indices, weights: Floats) -> Floats:
    """Integrate with a summed-area table of the second order, for many large windows.

    A plain summed-area table answers upright edges at once. Summing twice along each axis gives
    the coefficients of a quadratic spline T with T_xxyy = f, which also answers any edge while it
    stays in one row or column. Along a flat edge F dy is d(T_yy) dy/dx, and along a steep one it
    is d(T_xy) - d(T_xx) dx/dy. A square turned by a degree so costs about six pieces at any size.
    """
    height, width = classes.shape
    table = np.zeros((width + 2, height + 2, classes.max() + 1))
    pixel = np.arange(2, width + 2)[:, None] * (height + 2) + np.arange(2, height + 2)
    table.ravel()[pixel * table.shape[2] + classes.T] = weights.T
    amounts = np.zeros((edges.window.max() + 1, table.shape[2]))
    across, down = np.abs(edges.x1 - edges.x0), np.abs(edges.y1 - edges.y0)
    flat = across > down

    _sum_twice(table)
    # Windows come row by row, so with y first their entries lie together.
    table = table.transpose(1, 0, 2).copy()
    for batch in _batches(edges.take(flat), down[flat]):
        amounts += _along_flat(batch, table, len(amounts))
    _sum_twice(table)
    for batch in _batches(edges.take(~flat), across[~flat]):
        amounts += _along_steep(batch, table, len(amounts))
    amounts[amounts < _TABLE_NOISE * weights.max()] = 0
    return amounts


def _along_flat(edges: Edges, table: Floats, windows: int) -> Floats:
    """The table is indexed by y and x, and is summed along x only: it holds T_yy."""
    height, width = table.shape[0] - 2, table.shape[1] - 2
    edges = edges._replace(part=np.arange(len(edges.x0)))
    pieces, row = cut_rows(edges, end=height)
    slope = ((edges.y1 - edges.y0) / (edges.x1 - edges.x0))[pieces.part]
    column, u = _whole_and_rest(np.stack([pieces.x0, pieces.x1]), width)
    factors = _spline(u) * np.stack([-slope, slope])
    entries = (row + 2) * (width + 2) + column + np.arange(3)[:, None, None]
    return _weighted_rows(table, pieces.window, entries, factors, windows)


def _along_steep(edges: Edges, table: Floats, windows: int) -> Floats:
    """The table is indexed by y and x, and is summed along both: it holds T."""
    height, width = table.shape[0] - 2, table.shape[1] - 2
    edges = edges._replace(part=np.arange(len(edges.x0)))
    pieces, column = cut_rows(edges.transposed())
    pieces, column = pieces.transposed(), np.minimum(column, width - 1)
    slope = ((edges.x1 - edges.x0) / (edges.y1 - edges.y0))[pieces.part]
    row, v = _whole_and_rest(np.stack([pieces.y0, pieces.y1]), height)
    u = np.stack([pieces.x0, pieces.x1]) - column
    sign = np.array([[-1.0], [1.0]])
    factors = (sign * _spline_slope(v))[:, None] * _spline_slope(u)
    factors -= (sign * slope * _spline(v))[:, None] * np.array([1.0, -2.0, 1.0])[:, None, None]
    stencil = np.arange(3)[:, None] * (width + 2) + np.arange(3)
    entries = row * (width + 2) + column + stencil[..., None, None]
    return _weighted_rows(table, pieces.window, entries, factors, windows)


def _spline(u: Floats) -> Floats:
    return np.stack([(1 - u) ** 2 / 2, 0.5 + u * (1 - u), u**2 / 2])


def _spline_slope(u: Floats) -> Floats:
    return np.stack([u - 1, 1 - 2 * u, u])


def _whole_and_rest(position: Floats, size: int) -> tuple[Indices, Floats]:
    whole = np.minimum(position.astype(np.intp), size - 1)
    return whole, position - whole


def _sum_twice(table: Floats) -> None:
    # Adding whole slices is several times quicker than cumsum along the first axis.
    slices = list(table)
    for _ in range(2):
        for before, current in pairwise(slices):
            current += before


def _running_sums(pixels: Indices, classes: Indices, weights: Floats) -> tuple[Floats, Indices]:
    """Return a table of what lies left of some pixels in their rows, and each one's entry in it."""
    width, count = classes.shape[1], classes.max() + 1
    wanted = np.zeros(classes.size, dtype=bool)
    wanted[pixels] = wanted[::width] = True
    starts = np.flatnonzero(wanted)
    run = np.repeat(np.arange(len(starts)), np.diff(starts, append=classes.size))
    amounts = np.bincount(run * count + classes.ravel(), weights.ravel(), len(starts) * count)
    sums = np.zeros((len(starts), count))
    np.cumsum(amounts.reshape(-1, count)[:-1], axis=0, out=sums[1:])
    return sums - sums.take(run[starts - starts % width], axis=0), run[pixels]


def _weighted_rows(
    table: Floats, window: Indices, entries: Indices, factors: Floats, windows: int
) -> Floats:
    """Return each window's sum of table entries times their factors.

    Pieces are on the last axis of ``entries`` and ``factors``.
    """
    if not len(window):
        return np.zeros((windows, table.shape[-1]))
    table = table.reshape(-1, table.shape[-1])
    entries, factors = entries.reshape(-1, len(window)).T, factors.reshape(-1, len(window)).T
    pieces = np.empty((len(window), 1, table.shape[1]))
    for start in range(0, len(window), _CACHED):
        own = slice(start, start + _CACHED)
        np.matmul(factors[own, None].copy(), table.take(entries[own], axis=0), out=pieces[own])
    slot = (window * table.shape[1])[:, None] + np.arange(table.shape[1])
    sums = np.bincount(slot.ravel(), pieces.ravel(), windows * table.shape[1])
    return np.asarray(sums, dtype=float).reshape(windows, -1)


def _batches(edges: Edges, crossings: Floats) -> list[Edges]:
    return [edges.take(batch) for batch in batches(crossings + 1, _BATCH)]
