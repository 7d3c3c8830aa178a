"""The metrics of a vector of MaxN, alone and against the truth. Species are the last axis."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geotools.core.diversity import shannon

METRICS = ("abundance", "richness", "hill", "jaccard", "bray_curtis")


def hill(maxn: ArrayLike) -> NDArray[np.float64]:
    """Return exp(Shannon entropy): the number of equally common species that is as diverse.

    It runs from 1 to the richness, and is 0 where nothing was seen.

    >>> hill([[3, 3, 0], [0, 0, 0]])
    array([2., 0.])
    """
    counts = np.asarray(maxn)
    return np.exp(shannon(counts)) * counts.any(axis=-1)


def metrics(maxn: NDArray[np.integer], truth: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the five ``METRICS`` along the last axis.

    Jaccard and Bray-Curtis are similarities to the truth, from 0 to 1. Seeing nothing in an empty
    video is a perfect answer.

    >>> metrics(np.array([1, 1, 0]), np.array([3, 0, 0]))
    array([2. , 2. , 2. , 0.5, 0.4])
    """
    abundance, richness = maxn.sum(axis=-1), np.count_nonzero(maxn, axis=-1)
    shared = np.minimum(maxn, truth.astype(maxn.dtype))
    both, there = np.count_nonzero(shared, axis=-1), np.count_nonzero(truth)
    jaccard = 1 - (richness + there - 2 * both) / np.maximum(richness + there - both, 1)
    total = abundance + truth.sum()
    bray_curtis = 1 - (total - 2 * shared.sum(axis=-1)) / np.maximum(total, 1)
    return np.stack([abundance, richness, hill(maxn), jaccard, bray_curtis], axis=-1)


def errors(maxn: NDArray[np.integer], truth: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return how far each metric is from its true value, as a share of it, and last their mean.

    In an empty video, whose true values are 0, the error is the estimate itself.
    """
    true = metrics(truth, truth)
    each = np.abs(metrics(maxn, truth) - true) / np.maximum(true, 1)
    return np.concatenate([each, each.mean(axis=-1, keepdims=True)], axis=-1)
