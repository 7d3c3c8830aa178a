"""Grouped slopes that are correlated with their groups' intercepts.

The intercept is an independent part plus a multiple of the slope. That multiple takes the place
of a field's scale, so the engine estimates it with no change.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.models.effect_priors import Precision, Prior
from geotools.models.hyper import Array, Hyper, variance
from geotools.models.priors import LogNormal
from geotools.models.structures import as_matrix
from geotools.models.terms import Effect, Grouped, GroupEffect, Parts

# The variance, beside the slope's, that keeps the pair's precision finite.
_LEEWAY = 1e-4
# The intercept follows the slope by at most this many standard deviations of its column.
_MOST_MULTIPLE = 30.0


@dataclass(frozen=True)
class CorrelatedGrouped(Grouped):
    """As ``Grouped``, with one more parameter: ``column_slope_correlation``."""

    def parts(self, frame: pd.DataFrame) -> Parts:
        intercepts = GroupEffect(frame, self, None)
        return Parts(effects=[intercepts, CorrelatedEffect(frame, intercepts, str(self.slope))])


class CorrelatedEffect(Effect):
    """For each group, what its slope adds to its intercept at the column's mean, and the slope."""

    def __init__(self, frame: pd.DataFrame, intercepts: GroupEffect, slope: str) -> None:
        self._intercepts, self._slope, self.group = intercepts, slope, intercepts.group
        self.name = f"{self.group}_{slope}"
        values = frame[slope].to_numpy(float)
        self._mean, self._spread = values.mean(), values.std() or 1.0
        self.prior = _Pairs(len(intercepts.levels), self._spread)
        self.design = self.at(frame, 1.0)[0]
        reach = np.exp(_MOST_MULTIPLE)
        self.hypers = (
            variance(f"{self.name}_variance", 0.1, unit=self._spread**2),
            Hyper(f"{self.name}_multiple", 1.0, 1 / reach, reach, LogNormal(1.0, 2.0)),
        )
        self.parameters = [hyper.name for hyper in (*intercepts.hypers, *self.hypers)]

    def at(self, frame: pd.DataFrame, scale: float) -> tuple[sparse.csr_array, Array]:
        code = self._intercepts.levels.get_indexer(frame[self._intercepts.column])
        values = frame[self._slope].to_numpy(float) - self._mean
        columns = np.where(code[:, None] < 0, -1, 2 * code[:, None] + [0, 1])
        weights = np.column_stack([np.ones(len(frame)), values])
        share = (np.log(scale) * self._spread + values) ** 2 + _LEEWAY * self._spread**2
        return as_matrix(weights, columns, self.prior.size), np.where(code < 0, share, 0.0)

    def restated(
        self, logs: Array, covariance: Array, score: float
    ) -> dict[str, tuple[float, float, float, float]]:
        """Return the intercepts' whole variance and the correlation, where the column is 0.

        Each has a standard error, and limits ``score`` errors away on the log or Fisher's scale.
        """
        nudges = 1e-5 * np.eye(3)
        slopes = np.array([self._usual(logs + n) - self._usual(logs - n) for n in nudges]).T / 2e-5
        errors = np.sqrt(np.vecdot(slopes @ covariance, slopes))
        errors[errors == 0] = np.nan
        spans = self._usual(logs)[:, None] + score * np.outer(errors, [0, -1, 1])
        whole, correlation = np.exp(spans[0]), np.tanh(spans[1])
        return {
            self.parameters[0]: (whole[0], whole[0] * errors[0], *whole[1:]),
            f"{self.name}_correlation": (
                correlation[0],
                (1 - correlation[0] ** 2) * errors[1],
                *correlation[1:],
            ),
        }

    def _usual(self, logs: Array) -> Array:
        """Return the log of the intercepts' variance, and Fisher's transform of the correlation."""
        own, of_slopes = np.exp(logs[:2])
        own += of_slopes * _LEEWAY * self._spread**2
        shared = (logs[2] * self._spread - self._mean) * np.sqrt(of_slopes)
        return np.array([np.log(own + shared**2), np.arcsinh(shared / np.sqrt(own))])


class _Pairs(Prior):
    """Pairs (m·b + e, b), where b has variance 1, e is tiny and m is ``spread`` times log scale."""

    def __init__(self, count: int, spread: float) -> None:
        super().__init__(sparse.kron(sparse.eye_array(count), np.ones((2, 2)), format="csr"))
        self._count, self._spread = count, spread

    def precision(self, scale: float) -> Precision:
        m, leeway = np.log(scale) * self._spread, _LEEWAY * self._spread**2
        covariance = np.array([[m**2 + leeway, m], [m, 1]])
        return Precision(
            self.matrix(np.tile([1, -m, -m, leeway + m**2], self._count) / leeway),
            -self._count * np.log(leeway),
            self.matrix(np.tile([0, -1, -1, 2 * m], self._count) * self._spread / leeway),
            0.0,
            lambda right: (right.reshape(-1, 2) @ covariance).ravel(),
        )
