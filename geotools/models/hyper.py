"""A positive parameter of a prior or a family, which the fit varies on the log scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geotools.models.priors import ExponentialSD, ParameterPrior

Array = NDArray[np.floating]
Indices = NDArray[np.intp]

# A standard deviation of 0.03 on the log scale changes no map.
NIL_VARIANCE = 1e-3
MOST_VARIANCE = 1e3


@dataclass(frozen=True)
class Hyper:
    name: str
    start: float
    lower: float
    upper: float
    # Its prior, if the model takes weak ones.
    weak: ParameterPrior | None = None


def variance(name: str, start: float, most: float = MOST_VARIANCE, unit: float = 1.0) -> Hyper:
    """A variance on the link scale: from nil for any purpose to beyond any real data.

    ``unit`` is the mean square of what its effects are multiplied by.
    """
    return Hyper(name, start / unit, 1e-7 / unit, most / unit, ExponentialSD(unit**-0.5))
