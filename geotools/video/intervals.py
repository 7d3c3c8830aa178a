"""95% intervals that take the video as their unit, since its frames are not independent."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# With fewer videos, their spread says too little about others.
FEWEST_VIDEOS = 3


class Estimate(NamedTuple):
    """A value and its limits, which are NaN where there are too few videos to tell."""

    value: float
    lower: float
    upper: float

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.lower)

    def text(self, form: str) -> str:
        """Return the value with any interval.

        >>> Estimate(0.85, 0.8, 0.9).text(".0%")
        '85% (80% to 90%)'
        """
        limits = f" ({self.lower:{form}} to {self.upper:{form}})" if self.is_known else ""
        return f"{self.value:{form}}{limits}"


def around(value: float, standard_error: float, videos: int) -> Estimate:
    """Return Student's interval for a mean, of what cannot be negative."""
    half = _student(videos) * standard_error if videos >= FEWEST_VIDEOS else math.nan
    return Estimate(float(value), float(np.maximum(value - half, 0)), float(value + half))


def mean(values: ArrayLike) -> Estimate:
    numbers = np.asarray(values, float)
    return ratio(numbers, np.ones(len(numbers)))


def ratio(parts: ArrayLike, wholes: ArrayLike, least_error: float = 0) -> Estimate:
    """Return the ratio of two sums over videos (Cochran 1977, section 6.4)."""
    value, standard_error, videos = _ratio(parts, wholes)
    return around(value, max(standard_error, least_error), videos)


def share(parts: ArrayLike, wholes: ArrayLike) -> Estimate:
    """As ``ratio``, for a share from 0 to 1 (Korn and Graubard 1998).

    It is the exact binomial interval for the number of independent trials that would be as precise.
    """
    from scipy.special import betaincinv

    value, standard_error, videos = _ratio(parts, wholes)
    if videos < FEWEST_VIDEOS:
        return Estimate(value, math.nan, math.nan)
    trials = float(np.sum(wholes))
    if standard_error:
        widened = standard_error * _student(videos) / 1.96
        trials = min(trials, value * (1 - value) / widened**2)
    hits, misses = value * trials, (1 - value) * trials
    lower = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    return Estimate(value, lower, betaincinv(hits + 1, misses, 0.975) if misses else 1.0)


def corrected(value: float, error: Estimate, measured_on: int, videos: int) -> Estimate:
    """Return the true mean of some videos, whose count is ``error`` times too large on average.

    The interval is one of prediction: these videos stray from that average as the others did.
    """
    half = (error.upper - error.value) * math.sqrt(1 + measured_on / videos)
    errors = [error.value, error.value + half, max(error.value - half, 0)]
    with np.errstate(divide="ignore", invalid="ignore"):
        return Estimate(*np.divide(value, errors).tolist())


def _student(videos: int) -> float:
    # SciPy takes a quarter as long to import as a simulation takes to run.
    from scipy.special import stdtrit

    return float(stdtrit(videos - 1, 0.975))


def _ratio(parts: ArrayLike, wholes: ArrayLike) -> tuple[float, float, int]:
    part, whole = np.asarray(parts, float), np.asarray(wholes, float)
    videos = int(np.count_nonzero(part + whole))
    if not whole.sum():
        return math.nan, math.nan, 0
    value = part.sum() / whole.sum()
    squares = np.sum((part - value * whole) ** 2) * videos / max(videos - 1, 1)
    return float(value), math.sqrt(squares) / whole.sum(), videos
