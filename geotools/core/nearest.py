"""Nearest neighbours, on a few threads where the points are many."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from geotools.core.threads import THREADS

_WORTH_THREADS = 1000


def nearest(
    tree: KDTree, points: np.ndarray, ranks: int | Sequence[int] = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances to the nearest points of a tree, and their positions in it."""
    return tree.query(points, k=ranks, workers=THREADS if len(points) > _WORTH_THREADS else 1)
