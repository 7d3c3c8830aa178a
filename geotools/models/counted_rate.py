"""The posterior of a Poisson rate whose count was seen.

A normal posterior of η ignores that a count of 0 rules out a high rate. Under a large variance its
mean rate is then many times too high. Here the prediction from all other rows is normal, and the
row's own count enters exactly (Cseke and Heskes 2011).
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from geotools.models.hyper import Array

# Formulas in the root r are 0/0 at the mode, and smooth around it.
_NEAR_MODE = 1e-4


class CountedRate:
    """The rate exp(η), given a normal prior of η and a count.

    At a distance d from the mode, the log density is lower by r²/2. That root r is close to
    standard normal however skewed η is, so integrals are taken over it.
    """

    def __init__(self, y: Array, mean: Array, variance: Array) -> None:
        self._y, self._mean, self._precision = y, mean, 1 / variance
        omega = special.wrightomega(mean + variance * y + np.log(variance))
        self._mode = np.maximum(omega / variance, 1e-200)
        self._spread = (self._mode + self._precision) ** -0.5

    def mean_and_cv(self) -> tuple[Array, Array]:
        _, rise, square = self._means(lambda _, rise: [rise, rise**2])
        return self._mode * (1 + rise), np.sqrt(square - rise**2) / (1 + rise)

    def site(self) -> tuple[Array, Array, Array]:
        """Return the count's log chance without its constant, and the normal factor most like it.

        That is exp(bη − aη²/2), as a and b, which leaves η the same mean and variance. By Stein's
        lemma a is the slope of the rate on η, which keeps its digits for any count.
        """
        width, shift, square, rise, product = self._means(lambda d, rise: [d, d**2, rise, d * rise])
        eta = np.log(self._mode)
        peak = self._y * eta - self._mode - self._precision * (eta - self._mean) ** 2 / 2
        weight = self._mode * (product - shift * rise) / (square - shift**2)
        natural_mean = self._y - self._mode * (1 + rise) + weight * (eta + shift)
        return peak + np.log(width * np.sqrt(self._precision)), weight, natural_mean

    def _means(self, functions: Callable[[Array, Array], list[Array]]) -> list[Array]:
        """Return the density's width, and the means of functions of d and of exp(d) − 1."""
        # A count of 0 puts a cliff in the density, which is the narrower the wider the prior is.
        step = np.clip(0.8 / self._spread.max(), 0.04, 0.7)
        totals = np.zeros(1)
        for root in step * (np.arange(-6.5 // step, 9 // step) + 0.5):
            distance = self._distance(root)
            mass = np.exp(-(root**2) / 2) * root / self._slope(distance)
            totals = totals + mass * [np.ones_like(mass), *functions(distance, np.expm1(distance))]
        width = totals[0] * step / np.sqrt(2 * np.pi)
        return [width, *totals[1:] / totals[0]]

    def quantile(self, score: float) -> Array:
        """Return the quantile whose standard normal score is given."""
        root = np.full_like(self._mode, score)
        # Whole steps would swing about the answer where η is very skewed.
        for share in (0.8, 0.6, 0.6, 0.6):
            miss = root + self._skew(root, self._distance(root)) - score
            root = _off_mode(root - share * miss)
        return self._mode * np.exp(self._distance(root))

    def chance_above(self, rate: Array) -> Array:
        distance = _off_mode(np.log(rate / self._mode) / self._spread) * self._spread
        root = self._root(distance)
        return special.ndtr(-root - self._skew(root, distance))

    def _root(self, distance: Array) -> Array:
        own = 2 * self._mode * (np.expm1(distance) - distance)
        return np.copysign(np.sqrt(own + self._precision * distance**2), distance)

    def _slope(self, distance: Array) -> Array:
        """Return the derivative of r²/2."""
        return self._mode * np.expm1(distance) + self._precision * distance

    def _distance(self, root: Array | float) -> Array:
        """Invert ``_root`` by Newton's method, from above, since it is convex."""
        relative = np.abs(root) / np.sqrt(self._mode)
        distance = np.minimum(root * self._spread, np.log1p(relative + relative**2 / 2))
        for _ in range(30):
            reached = self._root(distance)
            distance = distance - (reached - root) * reached / self._slope(distance)
            if np.abs(reached - root).max() < 1e-3:
                break
        return distance

    def _skew(self, root: Array, distance: Array) -> Array:
        """Return what makes the root a normal score to third order (Barndorff-Nielsen 1986)."""
        return np.log(self._slope(distance) * self._spread / root) / root


def _off_mode(root: Array) -> Array:
    return np.where(np.abs(root) < _NEAR_MODE, _NEAR_MODE, root)
