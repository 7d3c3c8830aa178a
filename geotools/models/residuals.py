"""Residuals of each row against what the model predicts from all other rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.sources import Counts


@dataclass(frozen=True)
class Predictive:
    """Counts, and the normal distribution of η that was predicted for each without seeing it."""

    counts: Counts
    y: Array
    mean: Array
    variance: Array
    row_weights: Array | None = None

    @property
    def weights(self) -> Array:
        return np.ones(len(self.y)) if self.row_weights is None else self.row_weights

    def thinned(self, most: int = 1500) -> "Predictive":
        """Return rows in proportion to their weights: enough to judge a distribution."""
        total = np.cumsum(self.weights)
        count = int(min(most, max(round(total[-1]), 1)))
        rows = np.searchsorted(total, (np.arange(count) + 0.5) * total[-1] / count)
        return Predictive(self.counts, self.y[rows], self.mean[rows], self.variance[rows])

    def squared_residuals(self) -> Array:
        """Return the mean square of each quantile residual over its randomisation."""
        below = np.clip(self._cdf(self.y - 1), 1e-9, 1 - 2e-9)
        shares = np.array([below, np.clip(self._cdf(self.y), below + 1e-9, 1 - 1e-9)])
        z = special.ndtri(shares)
        moment = z * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return 1 + (moment[0] - moment[1]) / (shares[1] - shares[0])

    @cached_property
    def expected(self) -> Array:
        return self.counts.mean(self.mean, self.variance)

    @cached_property
    def smearing(self) -> float:
        """The shift of η at which the predictions sum to the counts (after Duan 1983).

        A lognormal mean rests on an upper tail that few counts show. This takes it from them.
        """
        shift, total = 0.0, self.weights @ self.y
        for _ in range(3):
            here, above = (
                self.weights @ self.counts.mean(self.mean + shift + step, self.variance)
                for step in (0, 0.01)
            )
            shift += float(0.01 * np.log(total / here) / np.log(above / here))
            shift = min(max(shift, -1.0), 1.0)
        return shift

    def pearson(self) -> Array:
        spread = np.sqrt(self.counts.variance(self.mean, self.variance))
        return self.weights * (self.y - self.expected) / spread

    def quantile_residuals(self, rng: np.random.Generator) -> Array:
        """Return residuals that are standard normal if the model is right (Dunn and Smyth 1996).

        They are what ranking each count among endless simulations of it would give.
        """
        below, upto = self._cdf(self.y - 1), self._cdf(self.y)
        return special.ndtri(
            np.clip(below + rng.random(len(below)) * (upto - below), 1e-6, 1 - 1e-6)
        )

    def _cdf(self, y: Array) -> Array:
        counts = self.counts
        family, spread = counts.source.family, np.sqrt(self.variance + counts.nugget)
        # Many counts make the family's step sharper than any fixed rule can follow, so the
        # integral is taken on a grid across the step, and by the normal's own tail below it.
        low, high = self.mean - 6 * spread, self.mean + 6 * spread
        whole = np.maximum(y, family.least)
        middle = family.link(whole + 0.5)
        width = family.derivatives(whole, middle, counts.theta).weight ** -0.5
        start, stop = (np.clip(middle + k * 7 * width, low, high) for k in (-1, 1))
        edges = np.linspace(start, stop, 33)
        mass = special.ndtr((edges - self.mean) / np.maximum(spread, 1e-9))
        points = np.vstack([start, (edges[1:] + edges[:-1]) / 2, stop])
        shares = np.diff(mass, axis=0, prepend=0, append=1)
        chance = (shares * family.cdf(whole, points, counts.theta)).sum(axis=0)
        return np.where(y < whole, 0.0, chance)


def left_out(fit: Fit, counts: Counts) -> Predictive:
    """Return a source's leave-one-out predictions, taking each row's share from the posterior."""
    optimum, rows = fit.optimum, counts.source.rows
    shift = fit.design.weights.times(optimum.mean_shift)
    variance = optimum.row_variances / np.maximum(
        1 - optimum.row_variances * optimum.at.weight, 1e-9
    )
    mean = (
        optimum.eta
        + shift
        - variance * (optimum.at.score + optimum.skew - optimum.at.weight * shift)
    )
    y, weights = fit.problem.y, fit.problem.likelihood.weights
    weights = None if weights is None else weights[rows]
    return Predictive(counts, y[rows], mean[rows], variance[rows], weights)
