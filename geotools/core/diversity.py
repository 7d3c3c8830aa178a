"""Diversity and completeness of many cells at once, from one row per cell and species."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer]

# With fewer, Chao2 and coverage rest on a handful of species seen once or twice.
ENOUGH_VISITS = 5


def shannon(counts: ArrayLike) -> Floats:
    """Return Shannon's entropy, ``-Σp ln p``, along the last axis; 0 where nothing was counted.

    >>> np.exp(shannon([[3, 3, 0], [0, 0, 0]]))
    array([2., 1.])
    """
    counts = np.asarray(counts)
    totals = counts.sum(axis=-1)
    totals = np.where(totals > 0, totals, 1)
    if counts.dtype.kind in "iu" and (largest := counts.max(initial=0)) < counts.size:
        # Many small counts take their logarithms from a table.
        terms = _entropy_terms(np.arange(largest + 1.0))[counts]
    else:
        terms = _entropy_terms(counts)
    return (terms.sum(axis=-1) - _entropy_terms(totals)) / totals


def _entropy_terms(shares: np.ndarray) -> Floats:
    return -shares * np.log(np.where(shares > 0, shares, 1))


def evenness_indices(cell: Integers, records: Floats, cells: int) -> tuple[Floats, Floats]:
    """Return Gini-Simpson, ``1 - Σp²``, and Shannon, ``-Σp ln p``, of the shares of records.

    Both are 0 for one species and NaN for none.

    >>> evenness_indices(np.array([0, 0, 0]), np.array([2.0, 1, 1]), 2)[0]
    array([0.625,   nan])
    """
    totals = np.bincount(cell, records, cells)
    share = records / totals[cell]
    undefined = np.where(totals > 0, 0, np.nan)
    return (
        undefined + 1 - np.bincount(cell, share**2, cells),
        undefined + np.bincount(cell, _entropy_terms(share), cells),
    )


def unseen_species(once: Integers, twice: Integers, visits: Integers) -> Floats:
    """Return what Chao2 adds to the species seen, from those recorded on one and on two visits.

    It is a lower bound (Chao 1987), bias-corrected where no species was recorded exactly twice, and
    NaN with fewer than two visits, which say nothing of what was missed.

    >>> unseen_species(np.array([4, 4]), np.array([2, 0]), np.array([2, 1]))
    array([ 2., nan])
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = np.where(twice > 0, once**2 / (2 * twice), once * (once - 1) / 2)
        return np.where(visits > 1, (visits - 1) / visits * pairs, np.nan)


def missed_again(unseen: Floats, once: Integers, visits: Integers | int) -> Floats:
    """Return the chance that a species so far unseen is also missed by the next visit."""
    return visits * unseen / np.maximum(visits * unseen + once, 1)


def completeness(cell: Integers, incidence: Integers, visits: Integers) -> tuple[Floats, Floats]:
    """Return Chao2 and sample coverage, from the number of visits that recorded each species.

    Coverage (Chao and Jost 2012) runs from 0 to 1. Both are NaN with fewer than two visits.
    """
    by_incidence = np.bincount(3 * cell + np.minimum(incidence, 3) - 1, minlength=3 * len(visits))
    once, twice, more = by_incidence.reshape(-1, 3).T
    seen, incidences = once + twice + more, np.bincount(cell, incidence, len(visits))
    unseen = unseen_species(once, twice, visits)
    with np.errstate(divide="ignore", invalid="ignore"):
        return unseen + seen, 1 - once / incidences * missed_again(unseen, once, visits)
