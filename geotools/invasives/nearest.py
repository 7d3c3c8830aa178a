"""Find the points nearest to each of many targets."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from geotools.core.nearest import nearest as in_tree
from geotools.invasives.globe import Array, Mask

# For so few targets, measuring every distance is quicker than building a tree.
_FEW_TARGETS = 8
_FEW_PAIRS = 20_000

# For each target: rising distances, infinite where the points run out, and the rows of the points.
Found = tuple[Array, NDArray[np.intp]]


def nearest(points: Array, targets: Array, count: int) -> Found:
    """Return so many of the points nearest to each target."""
    if _few(points, targets):
        return _smallest(cdist(targets, points), count)
    tree = KDTree(points, leafsize=20, balanced_tree=False)
    return in_tree(tree, targets, range(1, count + 1))


def nearest_others(points: Array, targets: Array, among_them: Mask, count: int) -> Found:
    """As ``nearest``, but a target that is among the points does not find itself."""
    distances, rows = nearest(points, targets, count + 1)
    for found in (distances, rows):
        found[among_them, :-1] = found[among_them, 1:]
    return distances[:, :-1], rows[:, :-1]


def nearest_earlier(points: Array, targets: Array, seen: NDArray[np.intp], count: int) -> Found:
    """As ``nearest``, but each target sees only so many of the first points.

    Halving the points leaves each target a few whole blocks to search, so the cost grows with the
    logarithm of their number.
    """
    if _few(points, targets):
        hidden = np.arange(len(points)) >= seen[:, None]
        return _smallest(np.where(hidden, np.inf, cdist(targets, points)), count)
    half = len(points) // 2
    late = seen >= half
    distances, rows = np.empty((len(targets), count)), np.empty((len(targets), count), np.intp)
    early = nearest_earlier(points[:half], targets[~late], seen[~late], count)
    distances[~late], rows[~late] = early
    first = nearest(points[:half], targets[late], count)
    second = nearest_earlier(points[half:], targets[late], seen[late] - half, count)
    distances[late], best = _smallest(np.hstack([first[0], second[0]]), count)
    rows[late] = np.take_along_axis(np.hstack([first[1], half + second[1]]), best, axis=1)
    return distances, rows


def _few(points: Array, targets: Array) -> bool:
    pairs = len(targets) * len(points)
    return len(targets) <= _FEW_TARGETS or pairs <= _FEW_PAIRS or len(points) < 2


def _smallest(distances: Array, count: int) -> Found:
    padded = np.hstack([distances, np.full((len(distances), count), np.inf)])
    target = np.arange(len(padded))[:, None]
    if count == 1:
        columns = padded.argmin(axis=1, keepdims=True)
    else:
        columns = np.argpartition(padded, count - 1, axis=1)[:, :count]
    columns = columns[target, np.argsort(padded[target, columns], axis=1)]
    return padded[target, columns], columns
