"""What a fitted community says: chances, totals and areas, each with a 95% interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import betaincinv, expit

from geotools.core.parallel import map_parts
from geotools.models.community.basis import Matrix, gram
from geotools.models.community.chance import mean_chance
from geotools.models.community.effects import OwnPrior
from geotools.models.hyper import Array, Indices

_TAILS = np.array([[0.025], [0.975]])
_Z = 1.959964
_SPECIES_PER_PART = 10


@dataclass(frozen=True)
class Searches:
    """What the doubt about detection adds. Rows are the visited sites.

    ``slope`` is the fall in an unlisted species' log odds as its log rate rises by 1, and
    ``response`` the fall in a site's log effort as all its log odds rise by 1.
    """

    slope: Matrix
    response: Array
    effort_variance: Array
    cross_information: Matrix
    ease_precision: Array


@dataclass(frozen=True)
class SpeciesLimits:
    """Limits of some species' chances by site, and the estimate and limits of their areas."""

    lower: Matrix
    upper: Matrix
    area: Array


@dataclass(frozen=True)
class Community:
    """A fit. ``log_odds`` are by site and species, given that the site's visits did not list it.

    Their variance is ``own_variance`` plus a site's ``shared_variance``. ``searches`` is None in a
    fit of frequencies. ``level_sd`` is the standard deviation of the mean log odds.
    """

    found: NDArray[np.bool_]
    log_odds: Matrix
    own_variance: Matrix
    shared_variance: Array
    prior: OwnPrior
    information: Matrix
    searches: Searches | None
    variances: dict[str, float]
    level_sd: float
    has_settled: bool

    @cached_property
    def chance(self) -> Matrix:
        """Each species' chance at each site, given the records: 1 where it was listed.

        A frequency is the median, since a rare species' mean is highest where least is known.
        """
        if self.searches is None:
            return np.where(self.found, np.float32(1), expit(self.log_odds))
        variance = self.own_variance + self.shared_variance.astype(np.float32)[:, None]
        return np.where(self.found, np.float32(1), mean_chance(self.log_odds, variance))

    @cached_property
    def _visited(self) -> Indices:
        return np.flatnonzero(self.found.any(axis=1))

    def totals(self, counted: NDArray[np.bool_]) -> tuple[Array, Array, Array]:
        """Return how many of the ``counted`` species live at each site: mean, lower and upper."""
        chance = self.chance[:, counted]
        spread = chance * (1 - chance)
        variance = spread.sum(axis=1, dtype=float)
        by_level = variance.copy()
        if searches := self.searches:
            by_effort = np.vecdot(spread[self._visited], searches.slope[:, counted])
            by_level[self._visited] += by_effort * searches.response
            variance[self._visited] += by_effort**2 * searches.effort_variance
        variance += by_level**2 * self.shared_variance
        total, least = chance.sum(axis=1, dtype=float), self.found[:, counted].sum(axis=1)
        # Each whole number stands for the half unit on either side of it.
        most = counted.sum()
        limits = _beta_limits(total, variance + 1 / 12, least - 0.5, most + 0.5)
        lower, upper = np.clip(np.round(limits), least, most)
        return total, np.minimum(lower, total), np.maximum(upper, total)

    def limits(self, species: Indices, areas: Array) -> SpeciesLimits:
        """Return the intervals of these species, from the exact curvature of each one's fit."""
        parts = np.array_split(species, -(-len(species) // _SPECIES_PER_PART))
        done = map_parts(_limits, [self._part(part, areas) for part in parts], "Species' intervals")
        return SpeciesLimits(
            np.hstack([part.lower for part in done]),
            np.hstack([part.upper for part in done]),
            np.hstack([part.area for part in done]),
        )

    def _part(self, species: Indices, areas: Array) -> "_Part":
        slope = np.zeros((len(species), len(areas)), np.float32)
        shared = np.tile(self.shared_variance, (len(species), 1))
        cross: Matrix = np.zeros((len(species), len(self._visited)), np.float32)
        ease_precision: Array = np.ones(len(species))
        if searches := self.searches:
            own = slope[:, self._visited] = searches.slope[:, species].T
            shared[:, self._visited] *= (1 + own * searches.response) ** 2
            shared[:, self._visited] += own**2 * searches.effort_variance
            cross = searches.cross_information[:, species].T
            ease_precision = searches.ease_precision[species]
        by_site: tuple[np.ndarray, ...] = (self.found, self.log_odds, self.chance, self.information)
        found, log_odds, chance, information = (matrix[:, species].T for matrix in by_site)
        return _Part(
            self.prior, self._visited, areas, self.level_sd, found, log_odds, chance,
            shared, slope, information, cross, ease_precision,
        )  # fmt: skip


@dataclass(frozen=True)
class _Part:
    """All that some species' intervals need. From ``found`` on, each has a row for a species."""

    prior: OwnPrior
    visited: Indices
    areas: Array
    level_sd: float
    found: NDArray[np.bool_]
    log_odds: Matrix
    chance: Matrix
    shared_variance: Array
    slope: Matrix
    information: Matrix
    cross_information: Matrix
    ease_precision: Array


def _limits(part: _Part) -> SpeciesLimits:
    columns, areas = part.prior.columns, part.areas
    fitted, size = columns[part.visited], columns.shape[1]
    sd, area_variance = np.empty_like(part.chance), np.empty(len(part.chance))
    spread = part.chance * (1 - part.chance)
    for row in range(len(sd)):
        # The species' coefficients, and last its log ease.
        precision = np.diag(np.append(1 / part.prior.variance, part.ease_precision[row]))
        precision[:size, :size] += gram(fitted, part.information[row])
        precision[size, :size] = precision[:size, size] = part.cross_information[row] @ fitted
        root = linalg.inv(linalg.cholesky(precision), check_finite=False).astype(np.float32)
        loadings = columns @ root[:size] - np.outer(part.slope[row], root[size])
        sd[row] = np.sqrt(
            np.vecdot(loadings, loadings) + part.prior.unseen + part.shared_variance[row]
        )
        pull = spread[row] * areas
        area_variance[row] = (
            pull @ areas + np.sum((pull @ loadings) ** 2) + (pull.sum() * part.level_sd) ** 2
        )
    area, least = part.chance @ areas, part.found @ areas
    lower, upper = _beta_limits(area, area_variance, least, areas.sum())
    return SpeciesLimits(
        np.where(part.found, 1, np.minimum(expit(part.log_odds - _Z * sd), part.chance)).T,
        np.maximum(expit(part.log_odds + _Z * sd), part.chance).T,
        np.array([area, np.minimum(lower, area), np.maximum(upper, area)]),
    )


def _beta_limits(mean: Array, variance: Array, least: Array, most: float) -> Array:
    """Return the limits of the beta distribution with these moments and bounds."""
    width = np.maximum(most - least, 1e-12)
    centre = np.clip((mean - least) / width, 1e-9, 1 - 1e-9)
    size = np.clip(centre * (1 - centre) * width**2 / (variance + 1e-12) - 1, 1, 1e9)
    return least + width * betaincinv(centre * size, (1 - centre) * size, _TAILS)
