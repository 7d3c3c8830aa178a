"""Expectation propagation (Minka 2001), for counts and outcomes that defeat Laplace's method.

Laplace's method sees a count of 0 only at the mode. If most counts are 0, it overrates a huge
variance, and runs off to one. Here each count is replaced by a normal factor, its site, that gives
its η the same mean and variance as the count itself would. For such factors Laplace's formulas are
exact, and once the sites have settled so is their gradient.
"""

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from geotools.models.counted_chance import chance_site
from geotools.models.counted_rate import CountedRate
from geotools.models.curvature import Curvature
from geotools.models.families import Binomial, Derivatives, Poisson
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace, Problem

_MOST_SWEEPS = 100
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
# In standard deviations of η. The Hessian is measured by changes a hundred times this.
_TOLERANCE = 2e-5
# All sites move at once, and neighbours would overshoot together.
_DAMPING = 0.8
_SWEEPS_REMEMBERED = 5
# Under this posterior variance of η, Laplace's method is safe.
_SAFE_VARIANCE = 1.0
# How far it may overrate the log likelihood: in all, and for each count above the least.
_SLACK, _SLACK_PER_COUNT = 1.0, 0.05


def is_misled(optimum: Laplace) -> bool:
    """Tell whether Laplace's method fails. A nugget that is held at its mode is left to it."""
    problem = optimum.problem
    if _is_yes_or_no(problem):
        return bool(np.median(optimum.row_variances) > _SAFE_VARIANCE)
    can_propagate = problem.likelihood.is_exact or _is_plain_poisson(problem)
    if not can_propagate or optimum.row_variances.max() < _SAFE_VARIANCE:
        return False
    above = sum(np.sum(problem.y[s.rows] > s.family.least) for s in problem.likelihood.sources)
    slack = max(_SLACK, _SLACK_PER_COUNT * above)
    # Correcting each row alone needs no factorisation, and tends to overstate the error.
    heights, _ = _matched(optimum, optimum.at.weight, optimum.at.score)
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
        heights, sites = _matched(self, weight, score)
        self.at, self._weight = Derivatives(heights, score, weight, np.zeros_like(weight)), weight
        self._joint = heights.sum() - self.mode @ self.prior_times(self.mode) / 2
        return sites

    @cached_property
    def _own_slopes(self) -> list[Derivatives]:
        if not self.problem.likelihood.hypers:
            return []
        points, _, shares, _ = _tilted(self, self.at.weight, self.at.score)
        nothing = np.zeros(len(points))
        return [
            Derivatives(
                np.vecdot(shares, at.log_density), np.vecdot(shares, at.score), nothing, nothing
            )
            for at in self.own_slopes(points)
        ]


def _is_plain_poisson(problem: Problem) -> bool:
    sources, weights = problem.likelihood.sources, problem.likelihood.weights
    is_plain = all(type(s.family) is Poisson and not s.nugget for s in sources)
    return is_plain and (weights is None or bool(np.all(weights == 1)))


def _is_yes_or_no(problem: Problem) -> bool:
    return all(s.family == Binomial(1) and not s.nugget for s in problem.likelihood.sources)


def _matched(near: Laplace, weight: Array, score: Array) -> tuple[Array, Array]:
    """Return the log heights at η that give these factors the counts' chances, and better sites."""
    problem, variance = near.problem, near.row_variances
    others = variance / np.maximum(1 - variance * weight, 1e-9)
    mean = near.eta - others * score
    if _is_yes_or_no(problem) or _is_plain_poisson(problem):
        row = problem.y, mean, others
        log_chance, *sites = (
            chance_site(*row) if _is_yes_or_no(problem) else CountedRate(*row).site()
        )
        return log_chance + (np.log1p(weight * others) + others * score**2) / 2, np.array(sites)
    _, at, shares, heights = _tilted(near, weight, score)
    # The first two derivatives of the count's log chance in the mean that the other rows predict.
    slope = np.vecdot(shares, at.score)
    bend = np.vecdot(shares, at.weight - (at.score - slope[:, None]) ** 2)
    site = np.maximum(bend / np.maximum(1 - others * bend, 1e-9), 1e-12)
    return heights, np.array([site, slope + site * (mean + others * slope)])


def _tilted(near: Laplace, weight: Array, score: Array) -> tuple[Array, Derivatives, Array, Array]:
    """Put each row's own likelihood in place of its factor, at points over its normal posterior.

    Returns the points, the likelihood there, the points' shares, and the log of their total.
    """
    steps = np.sqrt(near.row_variances)[:, None] * _NODES
    at = near.derivatives(points := near.eta[:, None] + steps)
    factor = steps * (score[:, None] - weight[:, None] * steps / 2)
    masses = at.log_density - factor + np.log(_NODE_WEIGHTS / _NODE_WEIGHTS.sum())
    return points, at, special.softmax(masses, axis=1), special.logsumexp(masses, axis=1)


def _extrapolated(history: Sequence[tuple[Array, Array]]) -> Array:
    """Return the mix of the latest sites whose misses best cancel (Anderson 1965)."""
    misses, sites = (np.array(parts) for parts in zip(*history, strict=True))
    products = misses @ misses.T
    shares = np.linalg.solve(products + 1e-8 * np.diag(products.diagonal()), np.ones(len(misses)))
    return np.tensordot(shares / shares.sum(), sites, 1)
