"""Frescalo: frequencies scaled by the local frequency of common species.

After Hill (2012), Methods in Ecology and Evolution 3, 195. The constants are the defaults of his
program, and so is the tolerance of the scaling, so that the printed digits agree.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

Array = NDArray[np.floating]
Flags = NDArray[np.bool_]

_NEAREST, _MOST_ALIKE = 200, 100
_TARGET, _TARGET_TOLERANCE = 0.74, 0.0003
_BENCHMARK_SHARE = 0.2703
_MOST_FREQUENCY, _MOST_CHANCE = 0.99999, 0.98
_CASUAL_EFFORT = 0.0995
# Stands for a species recorded at every site that could have it, whose factor has no bound.
_MOST_FACTOR = 1000.0


def neighbourhoods(points: Array, recorded: Flags) -> sparse.csr_array:
    """Return each site's weights on the near sites that are most like it, a row for each site.

    ``points`` are in a projected CRS, and ``recorded`` is sites by species. Likeness is Sørensen's
    index of the species recorded; of two sites equally alike, the nearer ranks first.
    """
    count = len(points)
    nearest = KDTree(points).query(points, k=range(1, min(_NEAREST, count) + 1))[1]
    bits, richness = np.packbits(recorded, axis=1), recorded.sum(axis=1)
    likeness = np.column_stack(
        [
            np.bitwise_count(bits & bits[other]).sum(axis=1) / (richness + richness[other]).clip(1)
            for other in nearest.T
        ]
    )
    distance_rank = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_ALIKE]
    likeness_rank = np.arange(distance_rank.shape[1])
    weights = (1 - (distance_rank / _NEAREST) ** 2) * (1 - (likeness_rank / _MOST_ALIKE) ** 2)
    site = np.repeat(np.arange(count), len(likeness_rank))
    neighbour = np.take_along_axis(nearest, distance_rank, axis=1).ravel()
    return sparse.csr_array((weights.ravel() ** 4, (site, neighbour)), shape=(count, count))


@dataclass(frozen=True)
class LocalFrequencies:
    """Each site's neighbourhood, as a thorough survey would find it."""

    # Sites by species.
    frequency: Array
    benchmark: Flags
    # By how much each neighbourhood's effort was multiplied.
    alpha: Array
    # The estimate of each site's number of species.
    richness: Array

    def effort(
        self, site: NDArray[np.integer], period: NDArray[np.integer], species: NDArray[np.integer]
    ) -> Array:
        """Return the share of its benchmarks that each site recorded, as periods by sites.

        The arguments have one entry for each distinct record.
        """
        found = np.zeros((period.max() + 1, len(self.alpha)))
        np.add.at(found, (period, site), self.benchmark[site, species])
        return found / self.benchmark.sum(axis=1)


def local_frequencies(recorded: Flags, weights: sparse.csr_array) -> LocalFrequencies:
    """Scale each neighbourhood's frequencies until their weighted mean is 0.74.

    ``recorded`` is sites by species, over all periods.
    """
    raw = (weights @ recorded.astype(float)) / weights.sum(axis=1).clip(1e-10)[:, None]
    rate = -np.log1p(-raw.clip(max=_MOST_FREQUENCY))
    alpha, richness = _scaling(rate)
    frequency = -np.expm1(-alpha[:, None] * rate)
    # Rounded, so that the order of a sum does not decide between equally frequent species.
    rank = np.argsort(np.argsort(-rate.round(9), axis=1, kind="stable"), axis=1) + 1
    benchmark = (rank == 1) | (rank < _BENCHMARK_SHARE * richness[:, None])
    return LocalFrequencies(frequency, benchmark, alpha, richness)


def _scaling(rate: Array) -> tuple[Array, Array]:
    """Return α and richness, by Hill's steps; halve the bracket where a step would leave it."""
    log_alpha, richness, low, high = (
        np.full(len(rate), start) for start in (0.0, 0.0, -15.0, 15.0)
    )
    left = np.flatnonzero(rate.any(axis=1))
    for step in range(60):
        frequency = -np.expm1(-np.exp(log_alpha[left, None]) * rate[left])
        richness[left] = frequency.sum(axis=1)
        mean = np.vecdot(frequency, frequency) / richness[left]
        low[left] = np.where(mean < _TARGET, log_alpha[left], low[left])
        high[left] = np.where(mean > _TARGET, log_alpha[left], high[left])
        missed = np.abs(mean - _TARGET) >= _TARGET_TOLERANCE
        tried = log_alpha[left] + 1.86 * np.log((1 - mean).clip(1e-12) / (1 - _TARGET))
        inside = (low[left] < tried) & (tried < high[left]) & (step < 20)
        log_alpha[left] = np.where(inside | ~missed, tried, (low[left] + high[left]) / 2)
        if not (left := left[missed]).size:
            break
    return np.exp(log_alpha), richness


class ExpectedCounts:
    """The weighted number of sites that should record one species, given each period's factor."""

    def __init__(self, frequency: Array, effort: Array) -> None:
        """``frequency`` has the species' value at each site; ``effort`` is periods by sites."""
        self._weights = np.where(effort < _CASUAL_EFFORT, 10 * effort + 0.005, 1.0)
        # A thorough search of each site would find the species with chance 1 − exp(−factor · rate).
        self.thorough_rate = -np.log1p(-frequency.clip(max=_MOST_CHANCE))
        self._period, site = np.nonzero(effort * frequency)
        self._weight = self._weights[self._period, site]
        self._rate = -np.log1p(
            -(effort[self._period, site] * frequency[site]).clip(0, _MOST_CHANCE)
        )

    def observed(self, site: NDArray[np.integer], period: NDArray[np.integer]) -> Array:
        """Return the weighted number of the species' distinct records in each period."""
        return np.bincount(period, self._weights[period, site], len(self._weights)).astype(float)

    def at(self, factor: Array) -> tuple[Array, Array, Array]:
        """Return each period's expected count, its slope in the factor, and its variance."""
        missed = np.exp(-self._rate * factor[self._period])
        found = self._weight * (1 - missed)
        terms = (found, self._weight * self._rate * missed, self._weight * found * missed)
        mean, slope, variance = (
            np.bincount(self._period, term, len(factor)).astype(float) for term in terms
        )
        return mean, slope, variance

    def factors(self, counts: Array) -> Array:
        """Return the factors that give these counts: NaN where no site could have recorded it."""
        factor = np.zeros(len(counts))
        # The count is concave in the factor, so Newton's steps from 0 never overshoot.
        for _ in range(100):
            mean, slope, _variance = self.at(factor)
            last, factor = (
                factor,
                (factor + (counts - mean) / slope.clip(1e-12)).clip(0, _MOST_FACTOR),
            )
            if np.allclose(factor, last, rtol=1e-3, atol=1e-6):
                break
        return np.where(np.bincount(self._period, minlength=len(counts)) > 0, factor, np.nan)

    def time_factors(self, counts: Array) -> tuple[Array, Array]:
        """Return the factors, and how far each rises if its count rises by one deviation."""
        factor = self.factors(counts)
        return factor, self.factors(counts + np.sqrt(self.at(factor)[2])) - factor
