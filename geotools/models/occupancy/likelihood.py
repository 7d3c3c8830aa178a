"""The exact likelihood of detections, with presence summed out and site effects integrated out.

    present[season] ~ Bernoulli(ψ)      logit ψ = Xβ + u[site]      u ~ N(0, σ²)
    detected[visit] ~ Bernoulli(p), if present                      logit p = Wγ

A season is a site over a time in which presence does not change. The coefficients are β, then γ,
then log σ² if the sites have effects. The derivatives follow Louis (1982): the gradient is the
posterior mean of the complete data's, and the Hessian adds that gradient's posterior covariance.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_expit

from geotools.models.hyper import Array, Indices
from geotools.models.occupancy.quadrature import site_effect_nodes
from geotools.models.terms import indicators

# Sites are taken in batches whose arrays stay in the processor's cache.
_BATCH_SEASONS, _BATCH_SITE_COLUMNS = 2500, 25_000


@dataclass(frozen=True)
class Surveys:
    """Where and how people looked. Seasons are in order of site, and each has a visit."""

    # Each season's site, numbered from 0 without gaps; None if the sites have no effects.
    site: Indices | None
    # Each visit's season.
    season: Indices
    # X, a row for each season, and W, a row for each visit.
    occupancy: sparse.csr_array
    detection: sparse.csr_array

    @property
    def columns(self) -> int:
        return self.occupancy.shape[1] + self.detection.shape[1]

    @cached_property
    def visits_of(self) -> sparse.csr_array:
        """A matrix of seasons by visits."""
        return indicators(self.season, self.occupancy.shape[0]).T.tocsr()

    @cached_property
    def batches(self) -> list["Batch"]:
        site = np.arange(self.occupancy.shape[0]) if self.site is None else self.site
        starts = np.searchsorted(site, np.arange(site[-1] + 2))
        load = starts / _BATCH_SEASONS + np.arange(len(starts)) * self.columns / _BATCH_SITE_COLUMNS
        ends = np.unique([*np.searchsorted(load, np.arange(load[-1])), len(starts) - 1])
        return [
            Batch(slice(a, b), slice(starts[a], starts[b]), site[starts[a] : starts[b]] - a)
            for a, b in pairwise(ends)
        ]


@dataclass(frozen=True)
class Batch:
    sites: slice
    seasons: slice
    # Each season's site, counted from the batch's first.
    site: Indices

    @cached_property
    def seasons_of(self) -> sparse.csr_array:
        return indicators(self.site, self.site[-1] + 1).T.tocsr()

    @cached_property
    def most_seasons(self) -> int:
        return int(np.bincount(self.site).max())

    def by_site(self, columns: sparse.csr_array, values: Array) -> Array:
        """Sum each column times the seasons' values at each node: columns by sites by nodes."""
        count, width = self.site[-1] + 1, columns.shape[1]
        row = columns.indices * count + np.repeat(self.site, np.diff(columns.indptr))
        spread = sparse.csc_array((columns.data, row, columns.indptr), (width * count, len(values)))
        return (spread @ values).reshape(width, count, -1)


@dataclass(frozen=True)
class AtNodes:
    """A batch of sites at each node of their effect."""

    nodes: Array
    log_likelihood: float
    # Sites by nodes: the posterior of the effect.
    weight: Array
    # Seasons by nodes: the chance of presence before the season's visits, and after them.
    prior: Array
    present: Array


class Likelihood:
    """The log likelihood at some coefficients."""

    def __init__(self, surveys: Surveys, detected: NDArray[np.bool_], coefficients: Array) -> None:
        self.surveys, self._detected = surveys, detected
        self.beta, gamma, rest = np.split(
            coefficients, [surveys.occupancy.shape[1], surveys.columns]
        )
        self._sd = float(np.exp(rest[0] / 2)) if rest.size else None
        self._log_odds = surveys.occupancy @ self.beta
        self._detection = surveys.detection @ gamma
        history = surveys.visits_of @ log_expit(np.where(detected, 1, -1) * self._detection)
        self._found = surveys.visits_of @ detected > 0
        self._missed = np.where(self._found, 1.0, np.exp(history))
        self.batches = [self._at_nodes(batch) for batch in surveys.batches]
        self.value = float(history @ self._found) + sum(at.log_likelihood for at in self.batches)

    def _at_nodes(self, batch: Batch) -> AtNodes:
        log_odds = self._log_odds[batch.seasons]
        nodes = log_weights = np.zeros(1)
        if self._sd:
            nodes, log_weights = site_effect_nodes(self._sd, log_odds, batch.most_seasons)
        odds = odds_at(log_odds, nodes)
        present = odds * self._missed[batch.seasons, None]
        chance = present + ~self._found[batch.seasons, None]
        present /= chance
        total = 1 + odds
        chance /= total
        joint = batch.seasons_of @ np.log(chance, out=chance) + log_weights
        peak = joint.max(axis=1, keepdims=True)
        weight = np.exp(joint - peak)
        mass = weight.sum(axis=1, keepdims=True)
        value = float(np.sum(peak + np.log(mass)))
        return AtNodes(nodes, value, weight / mass, np.divide(odds, total, out=odds), present)

    @cached_property
    def history_gradient(self) -> sparse.csr_array:
        """For each season, the gradient in γ of its visits' log chance given presence."""
        residual = self._detected - expit(self._detection)
        return self.surveys.visits_of @ _scaled(self.surveys.detection, residual)

    def scores(self, batch: Batch, at: AtNodes) -> Array:
        """Return each site's gradient given its effect: coefficients by sites by nodes."""
        scores = [
            batch.by_site(self.surveys.occupancy[batch.seasons], at.present - at.prior),
            batch.by_site(self.history_gradient[batch.seasons], at.present),
        ]
        if self._sd:
            spread = ((at.nodes / self._sd) ** 2 - 1) / 2
            scores.append(np.broadcast_to(spread, (1, *at.weight.shape)))
        return np.concatenate(scores)

    def derivatives(self) -> tuple[Array, Array]:
        """Return the gradient, and minus the Hessian."""
        size = self.surveys.columns + bool(self._sd)
        gradient, curvature, moments = np.zeros(size), np.zeros((size, size)), []
        for batch, at in zip(self.surveys.batches, self.batches, strict=True):
            scores = self.scores(batch, at)
            mean = np.vecdot(scores, at.weight)
            gradient += mean.sum(axis=1)
            scores *= np.sqrt(at.weight)
            flat = scores.reshape(size, -1)
            curvature -= flat @ flat.T - mean @ mean.T
            weight = at.weight[batch.site]
            parts = (at.present, at.present * (1 - at.present), at.prior * (1 - at.prior))
            moments.append([np.vecdot(weight, part) for part in parts])
        present, doubt, prior_doubt = np.concatenate(moments, axis=1)
        x, w, history = self.surveys.occupancy, self.surveys.detection, self.history_gradient
        beta, gamma = slice(x.shape[1]), slice(x.shape[1], self.surveys.columns)
        chance = expit(self._detection)
        cross = _product(x, doubt, history)
        curvature[beta, beta] += _product(x, prior_doubt - doubt, x)
        curvature[beta, gamma] -= cross
        curvature[gamma, beta] -= cross.T
        curvature[gamma, gamma] += _product(
            w, present[self.surveys.season] * chance * (1 - chance), w
        ) - _product(history, doubt, history)
        if self._sd:
            curvature[-1, -1] += gradient[-1] + self.surveys.batches[-1].sites.stop / 2
        return gradient, curvature


def odds_at(log_odds: Array, nodes: Array) -> Array:
    """Return the odds at each node, on a new last axis. The limits keep every product finite."""
    return np.exp(log_odds.clip(-150, 150))[..., None] * np.exp(nodes.clip(-500, 500))


def _scaled(matrix: sparse.csr_array, by_row: Array) -> sparse.csr_array:
    values = matrix.data * np.repeat(by_row, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _product(left: sparse.csr_array, weight: Array, right: sparse.csr_array) -> Array:
    return (left.T @ _scaled(right, weight)).toarray()
