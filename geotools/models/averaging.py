"""Averages over the levels of a grouped effect, such as all observers or all months."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geotools.models.fitted import Fit
from geotools.models.hyper import Array

# Shifts of the linear predictor, and tables over it, go in these steps.
STEP = 0.02
_FARTHEST = 20.0
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Shifts:
    """What is added to η: the ``chances`` of ``first`` steps, of one step more, and so on."""

    first: int
    chances: Array

    @classmethod
    def of_normals(cls, mean: Array, variance: Array, weights: Array) -> Self:
        """Return a weighted mixture of normal distributions."""
        points = (mean[:, None] + np.sqrt(variance)[:, None] * _NODES).ravel()
        steps = points.clip(-_FARTHEST, _FARTHEST) / STEP
        masses = np.outer(weights, _NODE_WEIGHTS).ravel()
        first, above = int(np.floor(steps.min())), steps % 1
        below = np.floor(steps).astype(int) - first
        # Sharing each point between its two steps keeps the mean.
        chances = np.bincount(np.r_[below, below + 1], np.r_[masses * (1 - above), masses * above])
        return cls(first, chances / chances.sum())

    def __add__(self, other: Self) -> Self:
        """Return the distribution of the sum of two independent shifts."""
        return type(self)(self.first + other.first, np.convolve(self.chances, other.chances))

    @property
    def variance(self) -> float:
        steps = STEP * np.arange(len(self.chances))
        return float(self.chances @ (steps - self.chances @ steps) ** 2)

    def averaged(self, table: Array) -> Array:
        """Average a function of η, tabulated in steps, over the shifts.

        >>> Shifts(0, np.array([0.5, 0, 0.5])).averaged(np.array([0.0, 1, 2, 3]))
        array([1. , 2. , 2.5, 3. ])
        """
        reach = np.arange(len(table) + len(self.chances) - 1) + self.first
        return np.correlate(table.take(reach, mode="clip"), self.chances)


NO_SHIFT = Shifts(0, np.ones(1))


def level_effects(fit: Fit, column: str, levels: pd.Index) -> tuple[Array, Array]:
    """Return the posterior mean and variance of these levels' effects."""
    effects = fit.predict(pd.DataFrame({column: levels}), [column], free=False)
    return effects.mean, effects.given_variance
