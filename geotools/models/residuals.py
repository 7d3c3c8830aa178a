"""Residuals of each row against what the model predicts from all other rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from geotools.models.cholesky import Cholesky, Pattern
from geotools.models.fields.term import FieldEffect
from geotools.models.fitted import Fit
from geotools.models.hyper import Array, Indices
from geotools.models.sources import Counts

_SITES_ACROSS = 100


@dataclass(frozen=True)
class Predictive:
    """Counts, and the normal distribution of η that was predicted for each without seeing it."""

    counts: Counts
    y: Array
    mean: Array
    variance: Array
    # Numbers the groups of rows that were left out together, if they were not left out singly.
    sites: Indices | None = None

    def thinned(self, most: int = 1500) -> "Predictive":
        """Return evenly spaced rows: enough to judge a distribution, whatever the data's size."""
        rows = slice(None, None, -(-len(self.y) // most))
        return replace(self, y=self.y[rows], mean=self.mean[rows], variance=self.variance[rows])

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

    def pearson(self) -> Array:
        return (self.y - self.expected) / np.sqrt(self.counts.variance(self.mean, self.variance))

    def misfit(self) -> float:
        """Return the Kolmogorov-Smirnov distance of the quantile residuals from normal."""
        shares = np.sort(special.ndtr(self.quantile_residuals(np.random.default_rng(0))))
        return float(np.abs(shares - (np.arange(len(shares)) + 0.5) / len(shares)).max())

    def log_density(self) -> Array:
        below, upto = self._cdf(self.y - 1), self._cdf(self.y)
        return np.log(np.maximum(upto - below, 1e-15))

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
    return Predictive(counts, fit.problem.y[rows], mean[rows], variance[rows])


def left_out_by_site(fit: Fit, singly: Predictive, field: FieldEffect) -> Predictive:
    """As ``left_out``, but without any row of the same site.

    A site is a small square, since a plot's coordinates differ from visit to visit. One of several
    rows is predicted from the field's estimates elsewhere, as if those were known. That understates
    the variance a little.
    """
    optimum, rows, number = fit.optimum, singly.counts.source.rows, fit.design.effects.index(field)
    variance, scale = fit.problem.variance_and_scale(number, optimum.parameters)
    precision = fit.problem.precision(number, scale).matrix / variance
    squares = np.round(field.prior.locations / field.diameter * _SITES_ACROSS)
    site_of_node = np.unique(squares @ [1, 1j], return_inverse=True)[1]
    entries = precision.tocoo()
    kept = site_of_node[entries.row] == site_of_node[entries.col]
    within = sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])))
    pattern = Pattern(within, field.prior.locations)
    diagonal = np.equal(*within.tocoo().coords)
    before = Cholesky(pattern, within.data)
    with_counts = within.data.copy()
    with_counts[diagonal] += optimum.at.weight @ field.design
    learned = before.selected_inverse - Cholesky(pattern, with_counts).selected_inverse
    own_part = before.solve(
        precision @ (optimum.mode + optimum.mean_shift)[fit.design.slices[number]]
    )
    mean = optimum.eta + fit.design.weights.times(optimum.mean_shift) - field.design @ own_part
    spread = optimum.row_variances + field.design @ learned[diagonal]
    sites = (field.design @ site_of_node).astype(np.intp)
    several = (np.bincount(sites)[sites] > 1)[rows]
    return replace(
        singly,
        mean=np.where(several, mean[rows], singly.mean),
        variance=np.where(several, spread[rows], singly.variance),
        sites=sites[rows],
    )
