"""Counts that mix full lists with a pile of very short ones, such as casual records.

    P(y) = π · short(y) + (1 − π) · full(y)

``split_counts`` fits this to the counts' histogram, and so gives each count its chance r of being a
full list. The likelihood then falls into two concave parts, each with a linear predictor of its
own: the counts weighted by r, and r itself as the outcome of a logistic model. Whatever r is, the
mean count is E[r] times the weighted mean plus E[1 − r] times the pile's. So a doubtful split can
blunt a map but not bias it, and with no pile the model is that of the full lists alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from geotools.models.families import Family
from geotools.models.hyper import Array

# Each further species is at most this likely on a short list, whose mean is then at most 2.
_MOST_TAIL = 0.5
# The log prior falls by this times √n times π: about two standard errors of the score at π = 0.
_SCEPTICISM = 0.5
# The rate is integrated in steps of its log that resolve any count up to the largest.
_STEP, _LARGEST = 0.03, 1000
# A row of no weight at all would leave its working column undefined.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class Split:
    """Each row's chance of being a full list, and the mean of the short lists."""

    full: Array
    short_mean: float
    # The share of the short lists that hold a species.
    short_recorded: float

    @property
    def share(self) -> float:
        """The share of short lists."""
        return float(1 - self.full.mean())


def split_counts(y: Array, family: Family) -> Split:
    """Split counts whose full lists follow a family with a lognormal rate.

    >>> from geotools.models.families import Poisson
    >>> lists = np.random.default_rng(1).poisson(20, 300)
    >>> round(split_counts(np.r_[lists, np.zeros(100)], Poisson()).share, 2)
    0.25
    """
    # SciPy's optimisers take as long to import as a small model takes to fit.
    from scipy.optimize import minimize

    values, which, times = np.unique(
        np.minimum(y, _LARGEST), return_inverse=True, return_counts=True
    )
    log_rates = np.arange(-8, np.log(values[-1] + 1) + 2, _STEP)
    edges = np.r_[-np.inf, log_rates[1:] - _STEP / 2, np.inf]
    given_rate = np.exp(
        family.log_density(values[:, None], log_rates, np.zeros(0))
        + family.constants(values)[:, None]
    )

    def parts(guess: Array) -> tuple[Array, Array]:
        share, empty, tail, level, spread = guess
        full = given_rate @ np.diff(special.ndtr((edges - level) / spread))
        longer = (1 - empty) * (1 - tail) * tail ** np.maximum(values - 1, 0)
        return share * np.where(values == 0, empty, longer), (1 - share) * full + 1e-100

    def loss(guess: Array) -> float:
        log_prior = -_SCEPTICISM * np.sqrt(len(y)) * guess[0]
        return -(times @ np.log(np.add(*parts(guess))) + log_prior) / len(y)

    empty = (0.0, 0.0) if family.least else (0.0, 1.0)
    bounds = [(0, 1 - 5 / (len(y) + 5)), empty, (0, _MOST_TAIL), (-8, 8), (0.1, 3.5)]
    starts = [[0.0, empty[1] / 2, 0.1, np.log(values[which].mean() + 1e-3), 0.6]]
    if (y > 2).any():
        level = np.log(values[which][y > 2]).mean()
        starts.append([0.9 * np.mean(y <= 2), empty[1] / 2, 0.1, level, 0.6])
    peaks = [
        minimize(loss, start, method="SLSQP", bounds=bounds, options={"ftol": 1e-11})
        for start in starts
    ]
    # Averaged, so that the answer does not jump where two peaks are about as high.
    heights = special.softmax([-len(y) * peak.fun / 2 for peak in peaks])
    chances = [full / (short + full) for short, full in (parts(peak.x) for peak in peaks)]
    chance = (heights @ chances)[which].clip(_LEAST_WEIGHT, 1)
    pile = 1 - chance + 1e-12
    return Split(chance, float(np.average(y, weights=pile)), float(np.average(y > 0, weights=pile)))
