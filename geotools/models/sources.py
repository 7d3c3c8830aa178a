"""Runs of rows that each have a family and a nugget of their own. Most models have one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from geotools.models.families import Derivatives, Family, Likelihood
from geotools.models.hyper import Array, Hyper
from geotools.models.nugget import ExactNugget, LaplaceNugget

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)


def normal_mean(function: Callable[[Array], Array], mean: Array, variance: Array | float) -> Array:
    """Return the mean of a function of a normal variable, by Gauss-Hermite quadrature.

    >>> normal_mean(np.exp, np.zeros(1), 2.0).round(6)
    array([2.718282])
    """
    if not np.any(variance):
        return function(mean)
    spread = np.sqrt(variance)
    terms = (w * function(mean + spread * x) for x, w in zip(_NODES, _NODE_WEIGHTS, strict=True))
    return sum(terms) / _NODE_WEIGHTS.sum()


@dataclass(frozen=True)
class Source:
    rows: slice
    family: Family
    nugget: bool = False
    # Put before the names of its parameters.
    prefix: str = ""


@dataclass(frozen=True)
class Counts:
    """A source at its estimates: the distribution of a new count given η."""

    source: Source
    # Its parameters' logs, and their places among all parameters.
    values: Array
    places: range

    @property
    def nugget(self) -> float:
        return float(np.exp(self.values[-1])) if self.source.nugget else 0.0

    @property
    def theta(self) -> Array:
        return self.values[: len(self.source.family.hypers)]

    def average(
        self, function: Callable[[Array, Array], Array], eta: Array, variance: Array | float = 0.0
    ) -> Array:
        """Average a method of the family over the nugget, and over any further variance of η."""
        return normal_mean(lambda at: function(at, self.theta), eta, variance + self.nugget)

    def mean(self, eta: Array, variance: Array | float = 0.0) -> Array:
        return self.average(self.source.family.mean, eta, variance)

    def variance(self, eta: Array, variance: Array | float = 0.0) -> Array:
        family = self.source.family
        square = self.average(
            lambda *at: family.variance(*at) + family.mean(*at) ** 2, eta, variance
        )
        return np.maximum(square - self.mean(eta, variance) ** 2, 1e-12)


class Sources(Likelihood):
    """``weights`` multiply the rows' log likelihoods."""

    def __init__(
        self, sources: Sequence[Source], exact_nugget: bool = False, weights: Array | None = None
    ) -> None:
        self.sources, self.is_exact, self.weights = sources, exact_nugget, weights
        nugget = ExactNugget if exact_nugget else LaplaceNugget
        self._parts = [nugget(s.family) if s.nugget else s.family for s in sources]
        ends = np.cumsum([0, *(len(part.hypers) for part in self._parts)]).tolist()
        self._own = [slice(a, b) for a, b in pairwise(ends)]

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        pairs = zip(self.sources, self._parts, strict=True)
        return tuple(replace(h, name=s.prefix + h.name) for s, part in pairs for h in part.hypers)

    def constant(self, y: Array) -> float:
        """Return the part of the log likelihood that no parameter changes."""
        each = np.concatenate([source.family.constants(y[source.rows]) for source in self.sources])
        return float(each.sum() if self.weights is None else self.weights @ each)

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        each = [
            part.derivatives(y[source.rows], eta[source.rows], theta[own])
            for source, part, own in zip(self.sources, self._parts, self._own, strict=True)
        ]
        joined = each[0]
        if len(each) > 1:
            full = (np.broadcast_arrays(*derivatives) for derivatives in each)
            joined = Derivatives(*map(np.concatenate, zip(*full, strict=True)))
        if self.weights is None:
            return joined
        weights = self.weights if eta.ndim == 1 else self.weights[:, None]
        return Derivatives(*(weights * part for part in joined))

    def counts(self, parameters: Array, first: int) -> list[Counts]:
        """Return each source at these parameters, of which the likelihood's start at ``first``."""
        places = [range(first + own.start, first + own.stop) for own in self._own]
        return [Counts(s, parameters[p], p) for s, p in zip(self.sources, places, strict=True)]
