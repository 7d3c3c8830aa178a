"""Correlation functions of distance over scale, u / φ."""

from typing import Literal

import numpy as np
from scipy import special

from geotools.models.hyper import Array

Kind = Literal["matern", "exponential"]
# The distance, in scales, at which the correlation has fallen to 0.05.
PRACTICAL_RANGE: dict[Kind, float] = {"matern": 3.9985, "exponential": 2.9957}
# Added to a correlation matrix's diagonal, so that sites a hair apart leave it invertible.
JITTER = 1e-7


def correlation(kind: Kind, ratio: Array) -> Array:
    """Return exp(−u/φ), or the Matérn correlation for κ = 1, (u/φ) K₁(u/φ).

    >>> correlation("matern", np.array([0.0, 1.0, PRACTICAL_RANGE["matern"]])).round(4)
    array([1.    , 0.6019, 0.05  ])
    """
    ratio = _bounded(ratio)
    return np.exp(-ratio) if kind == "exponential" else ratio * special.k1(ratio)


def correlation_slope(kind: Kind, ratio: Array) -> Array:
    """Return the derivative of the correlation in log φ."""
    ratio = _bounded(ratio)
    return ratio * np.exp(-ratio) if kind == "exponential" else ratio**2 * special.k0(ratio)


def _bounded(ratio: Array) -> Array:
    # Past the upper limit, products of correlations become subnormal numbers, which are slow.
    return np.clip(ratio, 1e-15, 40.0)


class Distances:
    """An array of distances that holds each distinct one once, as Bessel functions are dear."""

    def __init__(self, kind: Kind, distances: Array) -> None:
        self._kind = kind
        self._distinct, self._which = distances.ravel(), None
        if kind == "matern":
            self._distinct, self._which = np.unique(distances.ravel(), return_inverse=True)
        self._shape = distances.shape

    def correlation(self, scale: float) -> Array:
        return self._spread(correlation(self._kind, self._distinct / scale))

    def slope(self, scale: float) -> Array:
        return self._spread(correlation_slope(self._kind, self._distinct / scale))

    def _spread(self, values: Array) -> Array:
        return (values if self._which is None else values[self._which]).reshape(self._shape)
