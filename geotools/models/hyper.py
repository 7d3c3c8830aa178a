"""A positive parameter of a prior or a family, which the fit varies on the log scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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


def variance(name: str, start: float, most: float = MOST_VARIANCE) -> Hyper:
    """A variance on the link scale: from nil for any purpose to beyond any real data."""
    return Hyper(name, start, 1e-7, most)
