"""The chance that a sighting is confirmed, learned from the verdicts on the others.

The same distance to the nearest find means two things. For a sighting that came today, the finds
around it may still be ahead; for one of last year, they would have come by now. So there are two
regressions. *Foresight* is fitted to the checked sightings as they looked on arrival, *hindsight*
to how they look among all other verdicts. A waiting sighting moves from the first to the second as
later verdicts come in.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from geotools.invasives.evidence import Evidence, Neighbourhood
from geotools.invasives.globe import Array
from geotools.invasives.pools import ALL, FINDS, MISTAKES
from geotools.invasives.priors import FORESIGHT, HINDSIGHT, learn_coefficients
from geotools.invasives.sightings import (
    CONFIRMED,
    UNCHECKED,
    Settings,
    Sightings,
    drawn_at,
    sample_weight,
)

# Eight coefficients need no more finds than this. Few mistakes lie near a find, so more are kept.
_MOST_FINDS, _MOST_MISTAKES = 1_024, 2_048
_FOLDS = 10
_RECENT_DAYS = 90
_DOUBT_FINDS = 10
# With fewer verdicts of either kind, the chances can be wrong many times over.
FEWEST_VERDICTS = 10


@dataclass(frozen=True)
class Learner:
    """The evidence, and the checked sightings that the regressions are fitted to.

    ``offset`` is the log odds by which sampling favoured the confirmed examples, and
    ``on_arrival`` holds each example's neighbours on the morning it came. Each fold's
    regression is fitted when it is first needed, and kept.
    """

    evidence: Evidence
    examples: Sightings
    offset: float
    on_arrival: Neighbourhood
    _by_fold: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def fit(cls, sightings: Sightings, settings: Settings) -> "Learner":
        evidence = Evidence.gather(sightings, settings)
        examples, offset = _examples(evidence)
        return cls(evidence, examples, offset, evidence.earlier_neighbours(examples))

    def updated(
        self, sightings: Sightings, settings: Settings, keys: NDArray[np.uint64]
    ) -> "Learner":
        """Return the learner once the sightings with these keys are new or changed."""
        evidence = Evidence.gather(sightings, settings)
        examples, offset = _examples(evidence)
        outdated = np.isin(self.examples.key, keys)
        for kind, pool in evidence.pools.items():
            old = self.evidence.pools[kind]
            outdated |= pool.outdates(old, keys, self.examples, self.on_arrival[kind])
        rows = self.examples.rows_of(examples.key)
        rows[np.r_[outdated, True][rows]] = -1
        fresh = evidence.earlier_neighbours(examples[rows < 0])
        on_arrival = {kind: self.on_arrival[kind].patched(rows, fresh[kind]) for kind in fresh}
        return Learner(evidence, examples, offset, on_arrival)

    def probability(self, sightings: Sightings, terms: Array) -> Array:
        """Return each sighting's chance of confirmation, in which its own verdict has no part.

        A checked sighting is judged in hindsight, by a regression fitted with its whole fold left
        out: of the examples, and of the evidence about the other examples.
        """
        logit = np.empty(len(sightings))
        waiting = sightings.verdict == UNCHECKED
        if waiting.any():
            logit[waiting] = terms[waiting] @ self.foresight
            share = self._hindsight_share(sightings.arrived[waiting])
            if share.any():
                logit[waiting] += share * (terms[waiting] @ (self.hindsight - self.foresight))
        folds = np.where(waiting, -1, _fold(sightings))
        for fold in np.unique(folds[~waiting]):
            if fold not in self._by_fold:
                self._by_fold[fold] = self._hindsight_without(fold)
            logit[folds == fold] = terms[folds == fold] @ self._by_fold[fold]
        finds = len(self.evidence.confirmed) - self.evidence.pools[FINDS].includes(sightings)
        return expit(tempered(logit, finds))

    @cached_property
    def foresight(self) -> Array:
        dated = ~np.isnan(self.examples.arrived)
        terms = self.evidence.earlier_terms(self.examples, self.on_arrival)[dated]
        return learn_coefficients(
            terms, self.examples.verdict[dated] == CONFIRMED, FORESIGHT, self.offset
        )

    @cached_property
    def hindsight(self) -> Array:
        return self._in_hindsight(self.evidence, self.examples)

    def _hindsight_without(self, fold: int) -> Array:
        pools = {
            kind: pool if kind is ALL else pool.without(_fold(pool.sightings) == fold)
            for kind, pool in self.evidence.pools.items()
        }
        return self._in_hindsight(Evidence(pools), self.examples[_fold(self.examples) != fold])

    def _in_hindsight(self, evidence: Evidence, examples: Sightings) -> Array:
        terms = evidence.terms(examples, evidence.neighbours(examples))
        return learn_coefficients(terms, examples.verdict == CONFIRMED, HINDSIGHT, self.offset)

    def _hindsight_share(self, arrived: Array) -> Array:
        """From 0 with no verdict since a sighting came, to 1 with as many as in 90 days before."""
        known = np.sort(self.examples.known)
        earlier = np.searchsorted(known, arrived)
        recent = earlier - np.searchsorted(known, arrived - _RECENT_DAYS)
        share = np.minimum((len(known) - earlier) / (recent + 10), 1)
        return np.where(np.isnan(arrived), 1, share)


def example_weights(finds: int, mistakes: int) -> tuple[int, int]:
    """Return how many of so many finds, and of so many mistakes, each example stands for."""
    return sample_weight(finds, _MOST_FINDS), sample_weight(mistakes, _MOST_MISTAKES)


def _examples(evidence: Evidence) -> tuple[Sightings, float]:
    """Return a sample of the checked sightings, and the log odds by which it favours confirmed."""
    confirmed, rejected = evidence.confirmed, evidence.rejected
    pool_weight = evidence.pools[MISTAKES].weight
    confirmed_weight, rejected_weight = example_weights(len(confirmed), len(rejected))
    finds = confirmed[drawn_at(confirmed.key, confirmed_weight)]
    mistakes = rejected[drawn_at(rejected.key, pool_weight * rejected_weight)]
    return finds + mistakes, float(np.log(pool_weight * rejected_weight / confirmed_weight))


def tempered(logit: Array, finds: NDArray[np.intp]) -> Array:
    """Draw odds above evens back towards them while finds are few.

    A few finds come from fewer nests, and one lucky nest passes for a species that is often seen.
    """
    return np.where(logit > 0, logit * (finds + 1) / (finds + 1 + _DOUBT_FINDS), logit)


def _fold(sightings: Sightings) -> NDArray[np.intp]:
    return (sightings.key % _FOLDS).astype(np.intp)
