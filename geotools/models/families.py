"""Distributions of a count given its linear predictor η.

``theta`` holds the logs of a family's own parameters, in the order of ``hypers``.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from geotools.models.hyper import Array, Hyper
from geotools.models.priors import LogNormal

# Far beyond any real rate, and safe from overflow.
_ETA_RANGE = (-30.0, 40.0)


class Derivatives(NamedTuple):
    """Each row's log density without its constant, and its derivatives in η."""

    log_density: Array
    score: Array
    # Minus the second derivative, and the slope of that.
    weight: Array
    weight_slope: Array
    # What integrating out a row's own effect adds to the likelihood but not to the mode.
    adjustment: Array | float = 0.0
    adjustment_slope: Array | float = 0.0


class Likelihood(ABC):
    """What the Laplace fit needs to know of the data's distribution."""

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        return ()

    @abstractmethod
    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives: ...


class Family(Likelihood):
    """A distribution with a log link, unless it says otherwise."""

    @property
    @abstractmethod
    def name(self) -> str:
        """As ``--family`` spells it."""

    @property
    def least(self) -> int:
        """The least count that can occur."""
        return 0

    def constants(self, y: Array) -> Array:
        """Return the part of each log density that no parameter changes."""
        return -special.gammaln(y + 1)

    def log_density(self, y: Array, eta: Array, theta: Array) -> Array:
        return self.derivatives(y, eta, theta).log_density

    def link(self, count: Array) -> Array:
        """Return an η whose mean is about this count."""
        return np.log(count)

    def mean(self, eta: Array, theta: Array) -> Array:
        return np.exp(np.clip(eta, *_ETA_RANGE))

    def recorded(self, eta: Array, theta: Array) -> Array:
        """Return the chance of a count above 0."""
        return -np.expm1(self.log_density(np.zeros(1), eta, theta))

    @abstractmethod
    def variance(self, eta: Array, theta: Array) -> Array: ...

    @abstractmethod
    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        """Return the chance of a count of y or less, for a y that can occur."""


class Poisson(Family):
    name = "poisson"

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        eta = np.clip(eta, *_ETA_RANGE)
        rate = np.exp(eta)
        return Derivatives(y * eta - rate, y - rate, rate, rate)

    def log_density(self, y: Array, eta: Array, theta: Array) -> Array:
        eta = eta.clip(*_ETA_RANGE)
        return y * eta - np.exp(eta)

    def variance(self, eta: Array, theta: Array) -> Array:
        return self.mean(eta, theta)

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        return special.pdtr(y, self.mean(eta, theta))


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """Counts with variance μ + μ² / size."""

    name = "negative-binomial"

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        return (Hyper("size", 5.0, 1e-2, 1e5, LogNormal(10.0, 2.0)),)

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        size = np.exp(theta[0])
        # log Γ(y + size) − log Γ(size), in a form that keeps its digits when size is large.
        ways = np.where(
            y > 0, special.gammaln(y + (y == 0)) - special.betaln(y + (y == 0), size), 0
        )
        logistic = _logistic(y, y + size, np.clip(eta, *_ETA_RANGE) - theta[0])
        return logistic._replace(log_density=logistic.log_density + ways)

    def variance(self, eta: Array, theta: Array) -> Array:
        mean = self.mean(eta, theta)
        return mean + mean**2 / np.exp(theta[0])

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        return special.betainc(np.exp(theta[0]), y + 1, special.expit(theta[0] - eta))


@dataclass(frozen=True)
class Binomial(Family):
    """Successes out of a fixed number of trials, with a logit link."""

    name = "binomial"
    trials: int = 1

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        return _logistic(y, self.trials, eta)

    def constants(self, y: Array) -> Array:
        return -np.log1p(self.trials) - special.betaln(y + 1, self.trials - y + 1)

    def link(self, count: Array) -> Array:
        return special.logit(np.minimum(count / self.trials, 1 - 0.01 / self.trials))

    def mean(self, eta: Array, theta: Array) -> Array:
        return self.trials * special.expit(eta)

    def variance(self, eta: Array, theta: Array) -> Array:
        return self.mean(eta, theta) * special.expit(-eta)

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        return special.betainc(self.trials - y, y + 1, special.expit(-eta))


@dataclass(frozen=True)
class _WithoutZeros(Family):
    base: Family
    least = 1

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        return self.base.hypers

    def recorded(self, eta: Array, theta: Array) -> Array:
        return np.ones_like(eta)


class Shifted(_WithoutZeros):
    """One, plus a count from another family: η then concerns the species beyond the first."""

    @property
    def name(self) -> str:
        return f"shifted-{self.base.name}"

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        return self.base.derivatives(y - 1, eta, theta)

    def constants(self, y: Array) -> Array:
        return self.base.constants(y - 1)

    def link(self, count: Array) -> Array:
        return self.base.link(count - 1)

    def mean(self, eta: Array, theta: Array) -> Array:
        return self.base.mean(eta, theta) + 1

    def variance(self, eta: Array, theta: Array) -> Array:
        return self.base.variance(eta, theta)

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        return self.base.cdf(y - 1, eta, theta)


class ZeroTruncated(_WithoutZeros):
    """Another family, given that the count is not zero."""

    @property
    def name(self) -> str:
        return f"truncated-{self.base.name}"

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        whole = self.base.derivatives(y, eta, theta)
        zero = self.base.derivatives(np.zeros(1), eta, theta)
        positive = -np.expm1(zero.log_density)
        # The chain rule for -log(1 - exp(g)), where g is the log chance of a zero.
        first = np.exp(zero.log_density) / positive
        second = first / positive
        third = second * (1 + 2 * first)
        weight = whole.weight - second * zero.score**2 + first * zero.weight
        slope = (
            whole.weight_slope
            + zero.score * (3 * second * zero.weight - third * zero.score**2)
            + first * zero.weight_slope
        )
        # Rounding, or a negative binomial of small size, can bend the density the wrong way.
        concave = weight > 1e-12
        return Derivatives(
            whole.log_density - np.log(positive),
            whole.score + first * zero.score,
            np.where(concave, weight, 1e-12),
            np.where(concave, slope, 0.0),
        )

    def constants(self, y: Array) -> Array:
        return self.base.constants(y)

    def log_density(self, y: Array, eta: Array, theta: Array) -> Array:
        return self.base.log_density(y, eta, theta) - np.log(self.base.recorded(eta, theta))

    def link(self, count: Array) -> Array:
        return self.base.link(count)

    def mean(self, eta: Array, theta: Array) -> Array:
        return self.base.mean(eta, theta) / self.base.recorded(eta, theta)

    def variance(self, eta: Array, theta: Array) -> Array:
        square = self.base.variance(eta, theta) + self.base.mean(eta, theta) ** 2
        return np.maximum(
            square / self.base.recorded(eta, theta) - self.mean(eta, theta) ** 2, 1e-12
        )

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        above = (1 - self.base.cdf(y, eta, theta)) / self.base.recorded(eta, theta)
        return np.clip(1 - above, 0, 1)


def _logistic(y: Array, trials: Array | int, logit: Array) -> Derivatives:
    logit = np.clip(logit, -200, 200)
    odds = np.exp(logit)
    outcomes = 1 + odds
    chance = odds / outcomes
    expected = trials * chance
    weight = expected / outcomes
    return Derivatives(
        y * logit - trials * np.log1p(odds), y - expected, weight, weight * (1 - 2 * chance)
    )
