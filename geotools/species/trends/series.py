"""What every method tells of one species, and the one definition of its yearly change."""

from dataclasses import dataclass
from typing import Protocol

from scipy.special import softmax

from geotools.models.hyper import Array
from geotools.species.trends.periods import History


@dataclass(frozen=True)
class Series:
    # The yearly change in the log of occupancy, and its standard error.
    slope: float
    se: float
    # By period: ``occupancy``, ``lower`` and ``upper``, and any columns of the method's own.
    index: dict[str, Array]
    # By period: occupancy without the zeros and the noise that would wreck a geometric mean.
    smoothed: Array
    # By site: the chance that the species was gained, or lost, from the first period to the last.
    gained: Array
    lost: Array
    # By site: the occupancy in the last period.
    latest: Array


class Method(Protocol):
    """A model of these visits, ready for any of their species."""

    @property
    def history(self) -> History: ...

    def __call__(self, species: int) -> Series: ...


def growth_rate(years: Array, occupancy: Array) -> tuple[float, Array]:
    """Return the slope of the exponential curve through a series, and its gradient in the series.

    The curve has the series' sum and mean year, as in a Poisson regression. A line through the
    logarithms would be ruled by the years in which a vanishing species is all but gone.

    >>> import numpy as np
    >>> round(growth_rate(np.arange(5.0), 0.5 * 0.9 ** np.arange(5))[0], 4)
    -0.1054
    """
    mean, slope = years @ occupancy / occupancy.sum(), 0.0
    for _ in range(50):
        curve = softmax(slope * (years - mean))
        miss = curve @ (years - mean)
        spread = curve @ (years - mean - miss) ** 2
        if abs(miss) < 1e-9:
            break
        slope -= miss / spread
    return float(slope), (years - mean) / (occupancy.sum() * spread)
