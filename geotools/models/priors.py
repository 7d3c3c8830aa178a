"""Priors on coefficients, variances and scales. With any, a fit finds the posterior's mode.

A positive parameter is fitted as its logarithm, and its prior is a density of that logarithm. So
the mode of a variance is never exactly 0.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from geotools.core.errors import InputError


class ParameterPrior(ABC):
    @abstractmethod
    def at(self, value: float) -> tuple[float, float, float]:
        """Return the log density less its constant, its slope, and minus its second derivative."""


@dataclass(frozen=True)
class Normal(ParameterPrior):
    """For a coefficient, in the units of its column."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        _require_positive(sd=self.sd)

    def at(self, value: float) -> tuple[float, float, float]:
        precision, miss = self.sd**-2, value - self.mean
        return -precision * miss**2 / 2, -precision * miss, precision


@dataclass(frozen=True)
class LogNormal(ParameterPrior):
    """For a variance, a scale or a size. ``sd`` is that of its logarithm."""

    median: float
    sd: float

    def __post_init__(self) -> None:
        _require_positive(median=self.median, sd=self.sd)

    def at(self, value: float) -> tuple[float, float, float]:
        return Normal(math.log(self.median), self.sd).at(value)


@dataclass(frozen=True)
class ExponentialSD(ParameterPrior):
    """For a variance: its square root is exponential with this mean (Simpson et al. 2017).

    It prefers the model without the effect, and gives way to data that need a large one.
    """

    mean: float

    def __post_init__(self) -> None:
        _require_positive(mean=self.mean)

    def at(self, value: float) -> tuple[float, float, float]:
        ratio = math.exp(value / 2) / self.mean
        return value / 2 - ratio, (1 - ratio) / 2, ratio / 4


@dataclass(frozen=True)
class Priors:
    """A model's priors: those ``named`` by parameter, and for the rest weak ones or none.

    The weak prior of a coefficient is normal, with this ``effect_sd`` for the change in the linear
    predictor over one standard deviation of its column. The intercept has none.
    """

    weak: bool = True
    named: Mapping[str, ParameterPrior] = field(default_factory=dict)
    effect_sd: float = 2.5


WEAK_PRIORS, NO_PRIORS = Priors(), Priors(weak=False)


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise InputError(f"A prior's {name} must be above 0; got {value}.")
