"""How hard each visit searched, and how easily each species is found.

A visit meets a species that lives at its site at the rate ``effort × ease × season × abundance``,
and lists it if it meets it at all. Each list is taken at its length, as the first so many species
met, so a long list says nothing by being long. Abundance varies from site to site as a gamma
variable with mean 1, whose variance is the ``patchiness``.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import digamma

from geotools.models.community.basis import Matrix
from geotools.models.community.chance import mean_chance
from geotools.models.hyper import Array, Indices

# Beyond this, the records cannot tell a species that is absent from one that is ever so scarce.
_MOST_PATCHY = 1.0
_LEAST_PATCHY = 0.005
# Of its half-normal prior, which decides only where few species were listed twice in a site.
_PATCHINESS_SD = 0.2
# The efforts and the log odds follow a change in patchiness a round late; a full step overshoots.
_PATCHINESS_STEP = 0.3
# The variance of log ease is drawn to this value with the weight of so many species. With few
# repeats it would otherwise grow on and on, as rare species pass for common but hard to find.
_USUAL_EASE_VARIANCE, _EASE_WEIGHT = 0.5, 20


@dataclass(frozen=True)
class Lists:
    """Visits by species, with 1 where listed; and each visit's site and season, numbered from 0."""

    listed: sparse.csr_array
    site: NDArray[np.integer]
    season: NDArray[np.integer]


@dataclass(frozen=True)
class Information:
    """Fisher information by site and species: on the log odds, on the log rate, and between."""

    odds: Matrix
    cross: Matrix
    rate: Matrix


class Detection:
    """The detection part's current estimates, at the sites that were visited."""

    def __init__(self, lists: Lists) -> None:
        self.visited, self._site = np.unique(lists.site, return_inverse=True)
        self.is_revisited = np.bincount(self._site) > 1
        seasons, season = np.unique(lists.season, return_inverse=True)
        species = lists.listed.shape[1]
        self.shape = len(self.visited), species
        self._seasons = len(seasons)
        self._slot = self._site * self._seasons + season
        length = np.diff(lists.listed.indptr)
        self._visit = np.repeat(np.arange(len(length)), length)
        listed = lists.listed.indices
        self._kind = season[self._visit] * species + listed
        # The places in a matrix of sites by species that hold a record, and each record's own.
        self.found, self._pair = np.unique(
            self._site[self._visit] * species + listed, return_inverse=True
        )
        self.log_ease = np.zeros(species)
        self.ease_variance = _USUAL_EASE_VARIANCE
        self.patchiness = 0.05
        self._in_season = np.ones((self._seasons, species))
        self._season_variance = 0.2
        self._abundance: Array = np.ones(len(self.found))
        self._effort = length / max(species / 3, 1.5 * length.mean())
        self.effort_variance = (1 / np.bincount(self._site, length)).astype(np.float32)[:, None]
        self._presence = np.zeros(self.shape, np.float32)
        self._expose()

    def _expose(self) -> None:
        self._rate = self._in_season * np.exp(self.log_ease)
        by_slot = np.bincount(self._slot, self._effort, self.shape[0] * self._seasons)
        self._searched = by_slot.reshape(-1, self._seasons).astype(np.float32)
        self.exposure = np.maximum(self._searched @ self._rate.astype(np.float32), 1e-8)

    def missed(self) -> Matrix:
        """Return minus the log of the chance that a species that lives at a site was never listed.

        The site's effort is integrated out: its variance adds to the patchiness, and its mean is
        what it would be without this species.
        """
        doubt = self.effort_variance
        spread = np.float32(self.patchiness) * (1 + doubt) + doubt
        exposure = self.exposure * (1 + np.minimum(doubt * self._presence * self.exposure, 1))
        stretched = spread * exposure
        self._scarcity = exposure / (self.exposure * (1 + stretched))
        return np.log1p(stretched) / spread

    def weigh(self, log_odds: Matrix, variance: Matrix) -> tuple[Matrix, Matrix]:
        """Return each species' chance at each site given the lists, and what was ``missed``."""
        missed = self.missed()
        chance = mean_chance(log_odds - missed, variance)
        chance.ravel()[self.found] = 1
        # A species' presence is its expected abundance, less what a doubtful effort explains away.
        self._presence = chance * self._scarcity
        exposure = self.exposure.ravel()[self.found]
        own = self.patchiness * exposure / (1 + self.patchiness * exposure)
        doubt = self.effort_variance[self.found // self.shape[1], 0]
        self._explained = 1 - doubt * own * (1 - own)
        presence = self._abundance * self._explained
        self._presence.ravel()[self.found] = presence
        self._record_rate = self._rate.ravel()[self._kind]
        self._record_presence = presence[self._pair]
        self._record_exposure = self._effort[self._visit] * self._record_rate
        self._pull, self._bend = _slopes(self._record_exposure * self._record_presence, self._visit)
        # By site and listed species, the Poisson count and exposure with that slope and curvature.
        bend = np.bincount(self._pair, self._bend)
        passed = np.maximum(exposure - np.bincount(self._pair, self._record_exposure), 0)
        self._count = np.bincount(self._pair, self._pull) + bend
        self._count_exposure = passed + bend / presence
        return chance, missed

    def search(self) -> None:
        """Take a Newton step in each visit's log effort, given what was last weighed.

        The listed species pull it up, and the unlisted down.
        """
        total = (self._presence @ self._rate.T.astype(np.float32)).ravel()[self._slot]
        listed = np.bincount(self._visit, self._record_rate * self._record_presence)
        passed = self._effort * np.maximum(total - listed, 0)
        pull, bend = (np.bincount(self._visit, each) for each in (self._pull, self._bend))
        self._effort *= np.exp(np.clip((pull - passed) / (bend + passed), -1, 1))
        self._expose()

    def score(self) -> Matrix:
        """Return the slope of the log-likelihood in each site's and species' log rate."""
        score = -self._presence * self.exposure
        presence = self._abundance_at(self._count_exposure) * self._explained
        score.ravel()[self.found] = self._count - presence * self._count_exposure
        return score

    def _abundance_at(self, exposure: Array) -> Array:
        return (1 + self.patchiness * self._count) / (1 + self.patchiness * exposure)

    def slope(self) -> Matrix:
        """Return the slope of ``missed`` in the log rate."""
        return self.exposure * self._scarcity

    def information(self, prior: Matrix, missed: Matrix) -> Information:
        """Return the information, given each chance of living at a site before its own records."""
        exposure, patchiness = self.exposure, np.float32(self.patchiness)
        seen = -np.expm1(-missed)
        unseen = 1 - seen
        slope = self.slope()
        weight = prior / (seen * np.maximum(1 - prior * seen, 1e-6))
        by_odds, by_rate = (1 - prior) * seen, slope * unseen
        # A visit lists a species once, however often it meets it.
        share = np.bincount(self._site, self._effort**2) / self._searched.sum(axis=1) ** 2
        full = exposure * share.astype(np.float32)[:, None]
        counts = exposure / (1 + full * (0.5 + full / 6))
        self._counts = counts / (1 + patchiness * counts)
        repeats = prior * np.maximum(self._counts - slope * by_rate / seen, 0)
        rate = weight * by_rate**2 + repeats
        self.effort_variance = 1 / np.maximum(rate.sum(axis=1, keepdims=True), 1)
        weight *= by_odds
        return Information(weight * by_odds, weight * by_rate, rate)

    def move(self, by_site: Array, by_species: Array) -> None:
        """Add to the log effort of each site's visits, and to each species' log ease."""
        site, species = np.divmod(self.found, self.shape[1])
        change = np.exp(by_site[site] + by_species[species])
        self._abundance = self._abundance_at(self._count_exposure * change)
        self.log_ease += by_species
        # Only the product of effort and ease is known.
        centre = self.log_ease.mean()
        self.log_ease -= centre
        self._effort *= np.exp(by_site[self._site] + centre)
        self._expose()

    def learn_patchiness(self, chance: Matrix) -> None:
        """Take a scoring step in the patchiness, with the sites' efforts integrated out.

        A recorded species' likelihood in its abundance is taken as that of the Poisson count with
        the same slope and curvature, so that the count is negative binomial.
        """
        shape = 1 / self.patchiness
        stretched = np.float32(self.patchiness) * self.exposure
        slopes = np.log1p(stretched) - stretched / (1 + stretched)
        count, exposure = self._count, self._count_exposure
        slopes.ravel()[self.found] = (
            digamma(shape)
            - digamma(count + shape)
            + np.log1p(exposure / shape)
            + (count - exposure) / (shape + exposure)
        )
        information = np.vecdot(chance, self._counts**2) / 2
        score = shape**2 * np.vecdot(chance, slopes).sum(dtype=float)
        score += information @ self.effort_variance[:, 0]
        score -= self.patchiness / _PATCHINESS_SD**2
        step = _PATCHINESS_STEP * score / (information.sum(dtype=float) + _PATCHINESS_SD**-2)
        step = np.clip(step, -0.1, 0.1)
        self.patchiness = float(np.clip(self.patchiness + step, _LEAST_PATCHY, _MOST_PATCHY))

    def learn_ease_variance(self, doubt: Array) -> None:
        """Update the variance of log ease among species, given each one's posterior variance."""
        known = np.sum(1 - doubt / self.ease_variance).clip(0)
        squares = self.log_ease @ self.log_ease + _EASE_WEIGHT * _USUAL_EASE_VARIANCE
        self.ease_variance = float(squares / (known + _EASE_WEIGHT))

    def variances(self) -> dict[str, float]:
        """Return the learnt variances by name."""
        seasons = {"season": float(self._season_variance)} if self._seasons > 1 else {}
        return {"ease": self.ease_variance, "patchiness": self.patchiness, **seasons}

    def learn_seasons(self) -> None:
        """Update each species' seasonal factors, which are gamma variables with mean 1."""
        if self._seasons == 1:
            return
        listed = self._record_exposure * self._record_presence
        met, hidden = (
            np.bincount(self._kind, each, self._rate.size).reshape(self._rate.shape)
            for each in (self._pull + self._bend, listed - self._bend)
        )
        expected = (self._searched.T @ self._presence) * self._rate - hidden
        expected = np.maximum(expected, 1e-9)
        # What a whole season or a whole species lacks is for the efforts and the ease to make up.
        for axis in (0, 1):
            expected *= met.sum(axis, keepdims=True) / expected.sum(axis, keepdims=True)
        expected /= self._in_season
        variance = self._season_variance
        factor = (1 + variance * met) / (1 + variance * expected)
        known = variance * expected / (1 + variance * expected)
        self._season_variance = min((np.sum((factor - 1) ** 2) + 0.01) / (known.sum() + 1), 2)
        self._in_season = np.sqrt(self._in_season * factor)
        self._expose()


def _slopes(meetings: Array, visit: Indices) -> tuple[Array, Array]:
    """Return the slope of each record's log-likelihood in its log rate, and minus its curvature.

    ``meetings`` is how often its visit expects to meet the species. The visit stopped on first
    meeting the last of its species, and had met each of the others at least once.
    """
    meetings = np.clip(meetings, 1e-9, 50)
    pull = meetings / np.expm1(meetings)
    last = pull / np.bincount(visit, pull)[visit]
    excess = pull + meetings - 1
    bend = pull * excess
    return pull - last * excess, bend + last * (meetings - bend)
