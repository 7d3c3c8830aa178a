"""Polygons as a heap of directed edges, which arrays can clip and integrate.

By Green's theorem, the integral of f over a polygon is that of F dy along its edges, where F is
the integral of f along x. So edges need no order, and level ones may be left out.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from geotools.core.earth import Floats, Geometries, Indices, polygon_parts


class Edges(NamedTuple):
    """Edges directed so that the integral of x dy is the area that they enclose.

    ``window`` says whose each edge is, and ``part`` which of a window's polygons it bounds.
    """

    x0: Floats
    y0: Floats
    x1: Floats
    y1: Floats
    window: Indices
    part: Indices

    def take(self, index: np.ndarray | slice) -> "Edges":
        """Return the edges at some positions, in a slice, or where a mask is true."""
        if isinstance(index, slice):
            return Edges._make(field[index] for field in self)
        positions = np.flatnonzero(index) if index.dtype == bool else index
        return Edges._make(field.take(positions) for field in self)

    def shifted(self, x: Floats | float, y: Floats | float) -> "Edges":
        return self._replace(x0=self.x0 + x, y0=self.y0 + y, x1=self.x1 + x, y1=self.y1 + y)

    def transposed(self) -> "Edges":
        return self._replace(x0=self.y0, y0=self.x0, x1=self.y1, y1=self.x1)


def concatenate(heaps: Sequence[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*heaps, strict=True)))


def of_polygons(geometries: Geometries) -> Edges:
    """Return the edges of polygons; ``window`` is each one's position."""
    polygons, window = polygon_parts(geometries)
    # Only polygons with holes are taken apart, since that copies them.
    holed = shapely.get_num_interior_rings(polygons) > 0
    rings, parent = shapely.get_rings(polygons[holed], return_index=True)
    part = np.r_[np.flatnonzero(~holed), np.flatnonzero(holed)[parent]]
    is_hole = np.diff(part, prepend=-1) == 0
    is_hole[: np.count_nonzero(~holed) + 1] = False
    points, ring = shapely.get_coordinates(np.r_[polygons[~holed], rings], return_index=True)
    start = np.flatnonzero(ring[:-1] == ring[1:])
    x, y, ring = points[:, 0], points[:, 1], ring[start]
    twice_area = np.bincount(ring, (x[start] + x[start + 1]) * (y[start + 1] - y[start]), len(part))
    backwards = ((twice_area < 0) != is_hole)[ring]
    start, end = start + backwards, start + ~backwards
    return Edges(x[start], y[start], x[end], y[end], window[part[ring]], part[ring])


def of_rings(x: Floats, y: Floats, window: Indices) -> Edges:
    """Return the edges of unclosed rings, one in each row of x and y."""
    next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
    backwards = np.einsum("ij,ij->i", x + next_x, next_y - y)[:, None] < 0
    pairs = ((x, next_x), (y, next_y), (next_x, x), (next_y, y))
    x0, y0, x1, y1 = (np.where(backwards, other, own).ravel() for own, other in pairs)
    window = np.repeat(window, x.shape[1])
    return Edges(x0, y0, x1, y1, window, window)


def spread(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return every whole number of each range, after the position of its range.

    >>> spread(np.array([3, 7]), np.array([4, 7]))
    (array([0, 0, 1]), array([3, 4, 7]))
    """
    counts = np.maximum(last - first + 1, 0)
    source = np.repeat(np.arange(len(counts)), counts)
    return source, np.arange(len(source)) + (first + counts - np.cumsum(counts))[source]


def batches(sizes: np.ndarray, most: int) -> list[slice]:
    """Split items into runs whose sizes add up to about a limit.

    >>> batches(np.array([2, 2, 2]), 5)
    [slice(0, 2, None), slice(2, 3, None)]
    """
    total = np.cumsum(sizes)
    starts = np.searchsorted(total, np.arange(most, sizes.sum(), most), side="right")
    return [slice(*ends) for ends in pairwise(sorted({0, *starts.tolist(), len(sizes)}))]


def cut_rows(edges: Edges, height: int = 1, end: float = np.inf) -> tuple[Edges, Indices]:
    """Cut edges into rows of a height, between y = 0 and an end. Return each piece's row too."""
    low = np.maximum(np.minimum(edges.y0, edges.y1), 0)
    high = np.minimum(np.maximum(edges.y0, edges.y1), end)
    first = (np.minimum(low, end) / height).astype(np.intp)
    # A level edge on the border between two rows goes to the later one.
    last = np.maximum(np.ceil(high / height).astype(np.intp) - 1, first)
    source, row = spread(first, np.where((low <= high) & (low < end), last, -1))
    rise = edges.y1 - edges.y0
    slope = np.divide(edges.x1 - edges.x0, rise, out=np.zeros_like(rise), where=rise != 0)[source]
    pieces = edges.take(source)
    top = row * float(height)
    bottom = np.minimum(top + height, end)
    y0, y1 = (np.minimum(np.maximum(y, top), bottom) for y in (pieces.y0, pieces.y1))
    x0, x1 = pieces.x0 + slope * (y0 - pieces.y0), pieces.x1 + slope * (y1 - pieces.y1)
    return pieces._replace(x0=x0, y0=y0, x1=x1, y1=y1), row


def clamp_columns(edges: Edges, left: Floats, right: Floats) -> tuple[Edges, Indices]:
    """Press what lies beyond each edge's limits flat against them, which clips its polygon.

    Also returns the edge that each piece came from.
    """
    inside = (np.minimum(edges.x0, edges.x1) >= left) & (np.maximum(edges.x0, edges.x1) <= right)
    kept, cut = np.flatnonzero(inside), np.flatnonzero(~inside)
    x0, y0, x1, y1, window, part = edges.take(cut)
    start, stop = np.clip(x0, left[cut], right[cut]), np.clip(x1, left[cut], right[cut])
    slope = np.divide(y1 - y0, x1 - x0, out=np.zeros_like(x0), where=start != stop)
    enters = y0 + slope * (start - x0)
    leaves = y1 + slope * (stop - x1)
    pieces = concatenate(
        [
            edges.take(kept),
            Edges(start, y0, start, enters, window, part),
            Edges(start, enters, stop, leaves, window, part),
            Edges(stop, leaves, stop, y1, window, part),
        ]
    )
    sloping = np.flatnonzero(pieces.y0 != pieces.y1)
    return pieces.take(sloping), np.r_[kept, cut, cut, cut][sloping]


def area_and_centroid(edges: Edges, windows: int) -> tuple[Floats, Floats, Floats]:
    """Return each window's area, and the x and y of its centroid."""
    # About a vertex of its own, or a small window far from the origin loses its digits.
    x, y = np.zeros((2, windows))
    x[edges.window], y[edges.window] = edges.x0, edges.y0
    x0, y0, x1, y1, window, _ = edges.shifted(-x[edges.window], -y[edges.window])
    area, about_y, about_x = (
        np.bincount(window, (y1 - y0) * term, windows)
        for term in (
            (x0 + x1) / 2,
            (x0 * x0 + x0 * x1 + x1 * x1) / 6,
            (x0 * (2 * y0 + y1) + x1 * (y0 + 2 * y1)) / 6,
        )
    )
    divisor = np.where(area > 0, area, np.inf)
    return area.astype(float), x + about_y / divisor, y + about_x / divisor
