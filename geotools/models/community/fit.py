"""Fit many species at once, by Fisher scoring on a Gaussian variational approximation.

Time and memory grow as the records plus the sites times the species.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from geotools.core.progress import track
from geotools.models.community.basis import Basis, Group, Matrix
from geotools.models.community.chance import mean_chance
from geotools.models.community.detection import Detection, Information, Lists
from geotools.models.community.effects import Effects
from geotools.models.community.posterior import Community, Searches
from geotools.models.hyper import Array

_LEAST_ROUNDS, _SPELL, _MOST_ROUNDS = 10, 25, 200
# The fit has settled when a round moves the sites' totals by less than this share, on average.
_SETTLED = 1e-3
_LABEL = "Fitting the species"


def fit_occupancy(lists: Lists, groups: Sequence[Group], sites: int) -> Community:
    """Fit the chance that each species lives at each site. Repeat visits set its level."""
    detection = Detection(lists)
    found = np.zeros((sites, detection.shape[1]), bool)
    visited = detection.visited
    found[visited[detection.found // found.shape[1]], detection.found % found.shape[1]] = True
    within_reach = -np.expm1(-detection.exposure).sum(axis=0)
    share = np.clip((found.sum(axis=0) + 0.5) / (within_reach + 1), 1e-4, 0.8)
    effects = Effects(Basis.of(groups, found.sum(axis=1) > 0), visited, logit(share))
    settling = _Settling()
    for number in track(count(), _LABEL):
        log_odds, variance = effects.log_odds(), effects.variance
        prior = mean_chance(log_odds, variance)
        for _ in range(1 if number else 4):
            detection.weigh(log_odds, variance)
            detection.search()
        chance, missed = detection.weigh(log_odds, variance)
        information = detection.information(prior, missed)
        response, level = _without_effort(information, detection.is_revisited)
        is_last = settling.is_over(chance)
        if number % 2 == 0 or is_last:
            effects.factorise(information.odds, level)
        if is_last:
            break
        ease_precision = information.rate.sum(axis=0) + 1 / detection.ease_variance
        _step(effects, detection, chance, prior, information, ease_precision)
        # A species with few records may be scarce or hard to find.
        between = information.cross.sum(axis=0)
        trade = between / (information.odds.sum(axis=0) + 1 / effects.own_variance[0])
        ease_doubt = 1 / (ease_precision - trade * between)
        if number % 2:
            effects.learn_variances(trade**2 * ease_doubt)
            detection.learn_ease_variance(ease_doubt)
    log_odds, variance, shared = effects.everywhere()
    log_odds[visited] -= detection.missed()
    searches = Searches(
        detection.slope(), response, detection.effort_variance[:, 0], information.cross,
        information.rate.sum(axis=0) + 1 / detection.ease_variance,
    )  # fmt: skip
    variances = effects.variances() | detection.variances()
    return Community(
        found, log_odds, variance, shared, effects.prior(), information.odds,
        searches, variances, effects.level_sd(), settling.has_settled,
    )  # fmt: skip


def fit_frequency(found: NDArray[np.bool_], groups: Sequence[Group]) -> Community:
    """Fit the chance that each species is among a site's records, given that the site has any.

    The other species' sites are each one's background. What all species share at one site, or in
    a group of columns that ``follows_effort``, is taken for effort and left out of the result.
    """
    is_visited = found.sum(axis=1) > 0
    listed = found[is_visited]
    intercepts = logit((listed.sum(axis=0) + 0.5) / (len(listed) + 1))
    effects = Effects(Basis.of(groups, is_visited), np.flatnonzero(is_visited), intercepts)
    none = np.zeros(found.shape[1])
    settling = _Settling()
    for _ in track(count(), _LABEL):
        chance = mean_chance(effects.log_odds(), effects.variance)
        weight = chance * (1 - chance)
        level = weight.sum(axis=1, dtype=float)
        effects.factorise(weight, level)
        if settling.is_over(chance):
            break
        score = listed - chance
        shift = effects.step_shared(score.sum(axis=1, dtype=float), level).astype(np.float32)
        score -= weight * shift[:, None]
        effects.step_own(score, Information(weight, 0 * weight, weight), none, none + 1)
        effects.learn_variances(none)
    log_odds, variance, shared = effects.everywhere(without_effort=True)
    return Community(
        found, log_odds, variance, shared, effects.prior(), weight,
        None, effects.variances(), effects.level_sd(), settling.has_settled,
    )  # fmt: skip


def _without_effort(
    information: Information, is_revisited: NDArray[np.bool_]
) -> tuple[Array, Array]:
    """Return how far a site's log effort falls as all its log odds rise by 1, and what is then
    left of the information on such a rise.
    """
    cross = information.cross.sum(axis=1, dtype=float)
    response = cross / (information.rate.sum(axis=1, dtype=float) + 1e-6)
    level = information.odds.sum(axis=1, dtype=float) - response * cross
    return response, is_revisited * np.maximum(level, 0)


def _step(
    effects: Effects,
    detection: Detection,
    chance: Matrix,
    prior: Matrix,
    information: Information,
    ease_precision: Array,
) -> None:
    """Move the shared effects, and then the species' own with the slopes that this leaves."""
    score, rate_score = chance - prior, detection.score()
    detection.learn_patchiness(chance)
    detection.learn_seasons()
    response, level = _without_effort(information, detection.is_revisited)
    on_effort = rate_score.sum(axis=1, dtype=float)
    on_level = score.sum(axis=1, dtype=float) - response * on_effort
    # One list says next to nothing of a site's level, and in a sparse survey the small errors of
    # the approximation, summed over such sites, would outweigh the repeats.
    unfounded = on_level * ~detection.is_revisited
    on_level -= unfounded
    score -= (
        information.odds * (unfounded / information.odds.sum(axis=1)).astype(np.float32)[:, None]
    )
    shift = effects.step_shared(on_level, level).astype(np.float32)
    effort = on_effort * detection.effort_variance[:, 0] - shift * response
    effort = np.clip(effort, -1, 1, dtype=np.float32)
    score -= information.odds * shift[:, None] + information.cross * effort[:, None]
    ease_score = rate_score.sum(axis=0) - shift @ information.cross - effort @ information.rate
    ease_score -= detection.log_ease / detection.ease_variance
    detection.move(effort, effects.step_own(score, information, ease_score, ease_precision))


class _Settling:
    """Follows the sites' totals from round to round."""

    def __init__(self) -> None:
        self._changes: list[float] = []
        self._totals: Array | float = 0.0
        self.has_settled = False

    def is_over(self, chance: Matrix) -> bool:
        totals = chance.sum(axis=1, dtype=float)
        self._changes.append(np.abs(totals - self._totals).sum() / totals.sum())
        self._totals, rounds = totals, len(self._changes)
        self.has_settled = rounds >= _LEAST_ROUNDS and bool(max(self._changes[-2:]) < _SETTLED)
        return self.has_settled or rounds >= _MOST_ROUNDS or self._is_swinging()

    def _is_swinging(self) -> bool:
        """Tell whether large changes have stopped shrinking, as they may in a uniform world."""
        if len(self._changes) < 2 * _SPELL:
            return False
        before, now = np.median(np.reshape(self._changes[-2 * _SPELL :], (2, -1)), axis=1)
        return bool(now > max(10 * _SETTLED, 0.8 * before))
