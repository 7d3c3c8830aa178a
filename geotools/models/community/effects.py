"""The log odds of living at a site: what all species share, and what is each one's own.

Each coefficient is a shared value plus a species' own, and both have a variance by group of
columns, learnt by the method of Fellner and Schall. Each site also has a shared effect of its own.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from geotools.models.community.basis import Basis, Matrix, gram
from geotools.models.community.detection import Information
from geotools.models.hyper import Array

_LEVEL_VARIANCE = 1.5**2
# Each variance is drawn to this value with the weight of so many coefficients.
_USUAL_VARIANCE, _USUAL_WEIGHT = 0.1, 0.5
_LARGEST_VARIANCE = 25.0
_LONGEST_STEP = 2.0
_GRADIENT_STEPS = 2
# The information is approximate, and full steps would swing to and fro.
_SHARED_STEP, _OWN_STEP = 0.6, 0.7


@dataclass(frozen=True)
class OwnPrior:
    """The columns at all sites, the variances of a species' coefficients, and what these lack."""

    columns: Matrix
    variance: Array
    unseen: Array


class Effects:
    """The current estimates, and their approximate posterior variances."""

    def __init__(self, basis: Basis, visited: NDArray[np.integer], intercepts: Array) -> None:
        self.basis, self._visited = basis, visited
        self._columns = basis.columns[visited]
        self.shared = np.zeros(len(basis.group))
        self.own = np.zeros((len(basis.group), len(intercepts)), np.float32)
        self.shared[0], self.own[0] = intercepts.mean(), intercepts - intercepts.mean()
        self._last_step = np.zeros_like(self.own)
        self._stride = np.full(len(intercepts), _OWN_STEP)
        self.by_site = np.zeros(len(visited))
        self.shared_variance = np.full(len(basis.names), _USUAL_VARIANCE)
        self.own_variance = np.full(len(basis.names), 1 / len(basis.names))
        self.shared_variance[0], self.own_variance[0] = _LEVEL_VARIANCE, 1.5
        self.site_variance = _USUAL_VARIANCE
        self.variance = np.zeros((len(visited), len(intercepts)), np.float32)

    def log_odds(self) -> Matrix:
        """Return the posterior means at the visited sites."""
        coefficients = self.own + self.shared.astype(np.float32)[:, None]
        return self._columns @ coefficients + self.by_site.astype(np.float32)[:, None]

    def factorise(self, odds: Matrix, level: Array) -> None:
        """Approximate the posterior covariances, from the information on the log odds and levels.

        The information by site and species is taken as a product of a site's and a species' part,
        so that one eigendecomposition serves every species.
        """
        columns, group = self._columns, self.basis.group
        self._species_weight = odds.sum(axis=0) + np.float32(1e-6)
        root = np.sqrt(self.own_variance[group])
        curvature = gram(columns, odds.sum(axis=1) / self._species_weight.sum())
        values, self._turn = linalg.eigh(root[:, None] * curvature * root, driver="evd")
        self._directions = (root[:, None] * self._turn).astype(np.float32)
        self._left = (1 / (1 + np.outer(values.clip(0), self._species_weight))).astype(np.float32)
        self.variance = (columns @ self._directions) ** 2 @ self._left

        # The mean of the species' own effects moves all species alike, as a shared effect does.
        mean_share = np.sum(self._species_weight**2) / self._species_weight.sum() ** 2
        self._level_prior = (self.shared_variance + mean_share * self.own_variance)[group]
        self._level = level
        precision = gram(columns, level / (1 + self.site_variance * level))
        precision[np.diag_indices_from(precision)] += 1 / self._level_prior
        self.shared_covariance = linalg.inv(precision)
        self._field_variance = self._shared_variance_at(columns)

    def _shared_variance_at(self, columns: Matrix) -> Array:
        return np.vecdot(columns @ self.shared_covariance.astype(np.float32), columns).clip(0)

    def step_shared(self, score: Array, level: Array) -> Array:
        """Take a Newton step in the shared effects, and return each site's change."""
        group = self.basis.group
        damping = 1 / (1 + self.site_variance * level)
        pull = (score + level * self.by_site) * damping
        slope = pull.astype(np.float32) @ self._columns
        step = self.shared_covariance @ (slope - self.shared / self.shared_variance[group])
        field = self._columns @ step.astype(np.float32)
        by_site = self.site_variance * (pull - level * damping * field) - self.by_site
        length = min(_SHARED_STEP, _LONGEST_STEP / 2 / (np.abs(field).max() + 1e-9))
        by_site = np.clip(length * by_site, -0.5, 0.5)
        self.shared += length * step
        self.by_site += by_site
        self._share_out()
        return length * field + by_site

    def _share_out(self) -> None:
        """Split each coefficient between shared and own as the priors would have it."""
        group, species = self.basis.group, self.own.shape[1]
        shared, own = 1 / self.shared_variance[group], 1 / self.own_variance[group]
        moved = (own * self.own.sum(axis=1) - shared * self.shared) / (shared + species * own)
        self.shared += moved
        self.own -= moved[:, None]

    def step_own(
        self, score: Matrix, information: Information, ease_score: Array, ease_precision: Array
    ) -> Array:
        """Take a Newton step in each species' own effects and log ease; return the latter's."""
        columns = self._columns
        precision = (1 / self.own_variance[self.basis.group]).astype(np.float32)[:, None]
        cross = columns.T @ information.cross
        ease_score, ease_precision = np.array([ease_score, ease_precision], np.float32)
        residual = columns.T @ score - precision * self.own - cross * (ease_score / ease_precision)
        step, change = np.zeros_like(residual), np.zeros_like(score)
        direction, previous = np.zeros_like(residual), np.ones_like(ease_score)
        # Conjugate gradients, for all species at once.
        for _ in range(_GRADIENT_STEPS):
            eased = self._solve(residual)
            size = np.vecdot(residual.T, eased.T) + 1e-20
            direction, previous = eased + direction * (size / previous), size
            along = columns @ direction
            bent = columns.T @ (information.odds * along) + precision * direction
            bent -= cross * (np.vecdot(cross.T, direction.T) / ease_precision)
            length = size / (np.vecdot(direction.T, bent.T) + 1e-12)
            step += length * direction
            change += length * along
            residual -= length * bent
        ease_step = (ease_score - np.vecdot(cross.T, step.T)) / ease_precision
        longest = np.maximum(np.abs(change).max(axis=0), 2 * np.abs(ease_step))
        # The information on a species that lives nearly everywhere falls short of its curvature.
        turned = np.vecdot(step.T, self._last_step.T) < 0
        self._stride = np.minimum(self._stride * np.where(turned, 0.6, 1.2), _OWN_STEP)
        self._last_step = step
        length = self._stride * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
        self.own += length * step
        self._share_out()
        return length * ease_step

    def _solve(self, slopes: Matrix) -> Matrix:
        return self._directions @ (self._left * (self._directions.T @ slopes))

    def learn_variances(self, intercept_doubt: Array) -> None:
        """Update the variances. ``intercept_doubt`` is what unknown ease adds to an intercept's."""
        group = self.basis.group
        known = np.bincount(group, self._turn**2 @ (1 - self._left).sum(axis=1))
        explained = self.own_variance[0] - 1 / (self._species_weight + 1 / self.own_variance[0])
        known[0] *= max(1 - intercept_doubt.sum() / explained.sum(), 0)
        self.own_variance = _variance(np.bincount(group, (self.own**2).sum(axis=1)), known)
        share = self.shared_variance[group] / self._level_prior
        known = share * (1 - np.diag(self.shared_covariance) / self._level_prior)
        self.shared_variance = _variance(
            np.bincount(group, self.shared**2), np.bincount(group, known)
        )
        self.shared_variance[0] = _LEVEL_VARIANCE
        weight = self._level / (1 + self.site_variance * self._level)
        sites_known = self.site_variance * weight @ (1 - weight * self._field_variance)
        self.site_variance = float(_variance(self.by_site @ self.by_site, sites_known))

    def everywhere(self, without_effort: bool = False) -> tuple[Matrix, Matrix, Array]:
        """Return at all sites the log odds, their own variance, and the variance that all share."""
        columns, unseen = self.basis.columns, self.basis.unseen
        is_effort = self.basis.follows_effort[self.basis.group] & without_effort
        mean = columns @ (self.own + np.where(is_effort, 0, self.shared)[:, None]).astype(
            np.float32
        )
        own = (columns @ self._directions) ** 2 @ self._left
        own += (unseen @ self.own_variance)[:, None]
        if without_effort:
            return mean, own, self._shared_variance_at(columns * ~is_effort)
        mean[self._visited] += self.by_site[:, None]
        kept = np.ones(len(columns))
        kept[self._visited] = 1 / (1 + self.site_variance * self._level)
        shared = kept * self.site_variance + kept**2 * self._shared_variance_at(columns)
        unseen_shared = unseen @ self.shared_variance
        unseen_shared[self._visited] = 0
        return mean, own, shared + unseen_shared

    def prior(self) -> OwnPrior:
        basis = self.basis
        return OwnPrior(
            basis.columns, self.own_variance[basis.group], basis.unseen @ self.own_variance
        )

    def level_sd(self) -> float:
        """Return the standard deviation of the shared intercept."""
        return float(np.sqrt(self.shared_covariance[0, 0]))

    def variances(self) -> dict[str, float]:
        """Return the learnt variances by name."""
        names = self.basis.names
        return {
            **{f"own {n}": float(v) for n, v in zip(names, self.own_variance, strict=True)},
            **{
                f"shared {n}": float(v)
                for n, v in zip(names[1:], self.shared_variance[1:], strict=True)
            },
            "site": self.site_variance,
        }


def _variance(squares: np.ndarray, known: np.ndarray) -> Array:
    variance = (squares + _USUAL_WEIGHT * _USUAL_VARIANCE) / (known + _USUAL_WEIGHT)
    return np.minimum(variance, _LARGEST_VARIANCE)
