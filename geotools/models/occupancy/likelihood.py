"""The exact likelihood of detections, with presence summed out and site effects integrated out.

    present[season] ~ Bernoulli(ψ)      logit ψ = Xβ + u[site]      u ~ N(0, σ²)
    detected[visit] ~ Bernoulli(p), if present                      logit p = Wγ

A season is a site over a time in which presence does not change. The coefficients are β, then γ,
then log σ² if the sites have effects. The derivatives follow Louis (1982): the gradient is the
posterior mean of the complete data's, and the Hessian adds that gradient's posterior covariance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_expit

from geotools.models.hyper import Array, Indices
from geotools.models.occupancy.quadrature import site_effect_nodes
from geotools.models.terms import indicators

# Sites are taken in batches whose arrays stay in the processor's cache.
_BATCH_SEASONS = 1000


@dataclass(frozen=True)
class Batch:
    """Sites with equally many seasons, which makes their arrays rectangular."""

    sites: Indices
    # Sites by seasons.
    seasons: Indices

    def rows(self, matrix: sparse.csr_array) -> Array:
        """Return these seasons' rows of a matrix, as sites by seasons by columns."""
        return matrix[self.seasons.ravel()].toarray().reshape(*self.seasons.shape, -1)


@dataclass(frozen=True)
class Surveys:
    """Where and how people looked."""

    # Each season's site, numbered from 0 without gaps, and each visit's season.
    site: Indices
    season: Indices
    # X, a row for each season, and W, a row for each visit.
    occupancy: sparse.csr_array
    detection: sparse.csr_array

    @property
    def parts(self) -> tuple[slice, slice]:
        """Where β and γ stand among the coefficients."""
        width = self.occupancy.shape[1]
        return slice(0, width), slice(width, width + self.detection.shape[1])

    @cached_property
    def visits_of(self) -> sparse.csr_array:
        """A matrix of seasons by visits."""
        return indicators(self.season, len(self.site)).T.tocsr()

    @cached_property
    def batches(self) -> list[Batch]:
        counts, order = np.bincount(self.site), np.argsort(self.site, kind="stable")
        starts, batches = np.cumsum(counts) - counts, []
        for count in np.unique(counts):
            alike = np.flatnonzero(counts == count)
            pieces = min(len(alike), 1 + len(alike) * count // _BATCH_SEASONS)
            for sites in np.array_split(alike, pieces):
                batches.append(Batch(sites, order[starts[sites, None] + np.arange(count)]))
        return batches


@dataclass(frozen=True)
class AtNodes:
    """A batch of sites at each node of their effect."""

    nodes: Array
    log_likelihood: float
    # Sites by 1 by nodes: the posterior of the effect.
    weight: Array
    # Sites by seasons by nodes: the chance of presence before the season's visits, and after.
    prior: Array
    present: Array

    def mean(self, values: Array) -> Array:
        """Average over the nodes, which are on the last axis."""
        return np.vecdot(values, self.weight)


class Likelihood:
    """The log likelihood at some coefficients."""

    def __init__(self, surveys: Surveys, detected: NDArray[np.bool_], coefficients: Array) -> None:
        self.surveys, self.coefficients, self.detected = surveys, coefficients, detected
        beta, gamma = surveys.parts
        self._sd = float(np.exp(coefficients[-1] / 2)) if len(coefficients) > gamma.stop else None
        self._log_odds = surveys.occupancy @ coefficients[beta]
        self._detection = surveys.detection @ coefficients[gamma]
        history = surveys.visits_of @ log_expit(np.where(detected, 1, -1) * self._detection)
        self._found = surveys.visits_of @ detected > 0
        self._missed = np.where(self._found, 1.0, np.exp(history))
        self.batches = [self._at_nodes(batch) for batch in surveys.batches]
        self.value = float(history @ self._found) + sum(at.log_likelihood for at in self.batches)

    def _at_nodes(self, batch: Batch) -> AtNodes:
        log_odds = self._log_odds[batch.seasons]
        nodes: Array = np.zeros(1)
        log_weights = nodes
        if self._sd:
            nodes, log_weights = site_effect_nodes(self._sd, log_odds)
        odds = odds_at(log_odds, nodes)
        present = odds * self._missed[batch.seasons, None]
        chance = present + ~self._found[batch.seasons, None]
        present /= chance
        total = 1 + odds
        chance /= total
        joint = np.log(chance, out=chance).sum(axis=1, keepdims=True) + log_weights
        peak = joint.max(axis=2, keepdims=True)
        weight = np.exp(joint - peak)
        mass = weight.sum(axis=2, keepdims=True)
        value = float(np.sum(peak + np.log(mass)))
        return AtNodes(nodes, value, weight / mass, np.divide(odds, total, out=odds), present)

    @cached_property
    def detection_chance(self) -> Array:
        """Each visit's p."""
        return expit(self._detection)

    @cached_property
    def presence(self) -> Array:
        """Each season's chance of presence, given all visits to its site."""
        presence = np.zeros(len(self._found))
        for batch, at in zip(self.surveys.batches, self.batches, strict=True):
            presence[batch.seasons] = at.mean(at.present)
        return presence

    @cached_property
    def history_gradient(self) -> sparse.csr_array:
        """For each season, the gradient in γ of its visits' log chance given presence."""
        residual = self.detected - self.detection_chance
        return self.surveys.visits_of @ _scaled(self.surveys.detection, residual)

    def scores(self, batch: Batch, at: AtNodes) -> list[tuple[slice, Array, Array]]:
        """Return the sites' gradients given their effects, for β, for γ and for any log σ².

        Each is a sum over seasons of a row of columns times a multiplier at each node, and comes
        as the coefficients' place, the columns and the multipliers.
        """
        beta, gamma = self.surveys.parts
        scores = [
            (beta, batch.rows(self.surveys.occupancy), at.present - at.prior),
            (gamma, batch.rows(self.history_gradient), at.present),
        ]
        if self._sd:
            spread = np.broadcast_to(((at.nodes / self._sd) ** 2 - 1) / 2, at.weight.shape)
            scores.append((slice(gamma.stop, None), np.ones((len(spread), 1, 1)), spread))
        return scores

    def derivatives(self) -> tuple[Array, Array]:
        """Return the gradient, and minus the Hessian."""
        size, present = len(self.coefficients), self.presence
        gradient, curvature = np.zeros(size), np.zeros((size, size))
        for batch, at in zip(self.surveys.batches, self.batches, strict=True):
            doubt = present[batch.seasons] - at.mean(at.present**2)
            own = {(0, 0): doubt - at.mean(at.prior * (1 - at.prior)), (1, 0): doubt, (1, 1): doubt}
            scores, diagonal = self.scores(batch, at), np.arange(doubt.shape[1])
            for row, (place, columns, multipliers) in enumerate(scores):
                mean, flat = at.mean(multipliers), columns.reshape(-1, columns.shape[2])
                gradient[place] += mean.ravel() @ flat
                weighted = (multipliers - mean[..., None]) * at.weight
                for column, (other_place, other_columns, others) in enumerate(scores[: row + 1]):
                    between_seasons = weighted @ others.mT
                    if (row, column) in own:
                        between_seasons[:, diagonal, diagonal] += own[row, column]
                    product = (between_seasons @ other_columns).reshape(len(flat), -1)
                    curvature[place, other_place] -= flat.T @ product
        chance, detection = self.detection_chance, self.surveys.detection
        information = present[self.surveys.season] * chance * (1 - chance)
        gamma = self.surveys.parts[1]
        curvature[gamma, gamma] += (detection.T @ _scaled(detection, information)).toarray()
        if self._sd:
            curvature[-1, -1] += gradient[-1] + (self.surveys.site.max() + 1) / 2
        return gradient, np.tril(curvature) + np.tril(curvature, -1).T


def odds_at(log_odds: Array, nodes: Array) -> Array:
    """Return the odds at each node, on a new last axis. The limits keep every product finite."""
    return np.exp(log_odds.clip(-150, 150))[..., None] * np.exp(nodes.clip(-500, 500))


def _scaled(matrix: sparse.csr_array, by_row: Array) -> sparse.csr_array:
    values = matrix.data * np.repeat(by_row, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
