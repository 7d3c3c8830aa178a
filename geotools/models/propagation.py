"""Expectation propagation (Minka 2001), for counts and outcomes that defeat Laplace's method.

Laplace's method sees a count of 0 only at the mode. If most counts are 0, it overrates a huge
variance, and runs off to one. Here each count is replaced by a normal factor, its site, that gives
its η the same mean and variance as the count itself would. For such factors Laplace's formulas are
exact, and once the sites have settled so is their gradient.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from geotools.models.counted_chance import chance_site
from geotools.models.counted_rate import CountedRate
from geotools.models.curvature import Curvature
from geotools.models.families import Binomial, Derivatives, Poisson
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace, Problem

_MOST_SWEEPS = 100
# In standard deviations of η. The Hessian is measured by changes a hundred times this.
_TOLERANCE = 2e-5
# All sites move at once, and neighbours would overshoot together.
_DAMPING = 0.8
_SWEEPS_REMEMBERED = 5
# Under this posterior variance of η, Laplace's method is safe.
_SAFE_VARIANCE = 1.0
# How far it may overrate the log likelihood: in all, and for each count above 0.
_SLACK, _SLACK_PER_COUNT = 1.0, 0.05


def is_misled(optimum: Laplace) -> bool:
    """Tell whether Laplace's method fails on plain Poisson counts, or on outcomes of 0 and 1."""
    y, sources = optimum.problem.y, optimum.problem.likelihood.sources
    if _is_yes_or_no(optimum.problem):
        return bool(np.median(optimum.row_variances) > _SAFE_VARIANCE)
    is_plain = all(isinstance(s.family, Poisson) and not s.nugget for s in sources)
    if not is_plain or optimum.row_variances.max() < _SAFE_VARIANCE:
        return False
    slack = max(_SLACK, _SLACK_PER_COUNT * np.count_nonzero(y))
    # Correcting each row alone needs no factorisation, and tends to overstate the error.
    heights, _ = _matched(
        optimum.problem, optimum.eta, optimum.row_variances, optimum.at.weight, optimum.at.score
    )
    if np.sum(optimum.at.log_density - heights) < slack:
        return False
    return bool(
        optimum.value - Propagation(optimum.problem, optimum.parameters, optimum).value > slack
    )


class Propagation(Laplace):
    """The approximation by sites: ``at`` describes them, and ``mode`` is the posterior mean."""

    def _find_mode(self, near: Laplace | None) -> None:
        near = near or Laplace(self.problem, self.parameters)
        sites = np.array([near.at.weight, near.at.score + near.at.weight * near.eta])
        prior = self._prior_values()
        history: deque[tuple[Array, Array]] = deque(maxlen=_SWEEPS_REMEMBERED)
        for _ in range(_MOST_SWEEPS):
            change = self._sweep(prior, *sites) - sites
            spread = np.sqrt(self.row_variances)
            miss = np.append(change[0] * spread**2, (change[1] - change[0] * self.eta) * spread)
            if np.abs(miss).max() < _TOLERANCE:
                return
            sites = sites + _DAMPING * change
            history.append((miss, sites))
            if np.abs(miss).max() < 0.5:
                mixed = _extrapolated(history)
                sites = np.where(mixed[0] > 0, mixed, sites)
        raise np.linalg.LinAlgError("The sites did not settle.")

    def _sweep(self, prior: tuple[Array, Array], weight: Array, natural_mean: Array) -> Array:
        """Take the posterior under these sites, and return the sites that it asks for."""
        weights = self.problem.design.weights
        self.curvature = Curvature(self.problem.design, *prior, weight)
        self.mode = self.curvature.solve(
            weights.transposed_times(natural_mean - weight * self.fixed)
        )
        self.eta = self.fixed + weights.times(self.mode)
        self.row_variances = self.curvature.variances(weights)
        score = natural_mean - weight * self.eta
        heights, sites = _matched(self.problem, self.eta, self.row_variances, weight, score)
        self.at, self._weight = Derivatives(heights, score, weight, np.zeros_like(weight)), weight
        self._joint = heights.sum() - self.mode @ self.prior_times(self.mode) / 2
        return sites


def _is_yes_or_no(problem: Problem) -> bool:
    return all(s.family == Binomial(1) and not s.nugget for s in problem.likelihood.sources)


def _matched(
    problem: Problem, eta: Array, variance: Array, weight: Array, score: Array
) -> tuple[Array, Array]:
    """Return the log heights at η that give these factors the counts' chances, and better sites."""
    others = variance / np.maximum(1 - variance * weight, 1e-9)
    row = problem.y, eta - others * score, others
    log_chance, *sites = chance_site(*row) if _is_yes_or_no(problem) else CountedRate(*row).site()
    return log_chance + (np.log1p(weight * others) + others * score**2) / 2, np.array(sites)


def _extrapolated(history: Sequence[tuple[Array, Array]]) -> Array:
    """Return the mix of the latest sites whose misses best cancel (Anderson 1965)."""
    misses, sites = (np.array(parts) for parts in zip(*history, strict=True))
    products = misses @ misses.T
    shares = np.linalg.solve(products + 1e-8 * np.diag(products.diagonal()), np.ones(len(misses)))
    return np.tensordot(shares / shares.sum(), sites, 1)
