"""A credibility model: the sightings so far, their hives, and what their verdicts have taught."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geotools.invasives.globe import Array, Mask, over_ground
from geotools.invasives.hives import Hives
from geotools.invasives.learner import FEWEST_VERDICTS, Learner
from geotools.invasives.nearest import nearest_others
from geotools.invasives.pools import FINDS, MISTAKES, STEPS_PER_RADIUS, Neighbours
from geotools.invasives.season import season_score
from geotools.invasives.sightings import Settings, Sightings

# A sighting is among mistakes if so many lie within this share of the radius, and a year.
MANY_MISTAKES, MISTAKE_REACH = 3, 1 / 3
_BLOCK = 50_000


class Scores(NamedTuple):
    """What a model says of some sightings. ``confirmed_metres`` is to the nearest other find.

    Unless the model ``is_calibrated``, only the order of ``probability`` may be shown.
    """

    season: Array
    location: Array
    credibility: Array
    probability: Array
    confirmed_metres: Array
    among_mistakes: Mask


@dataclass(frozen=True, repr=False)
class Model:
    """A model never changes: an update returns a new one, equal to a fit with the same centres."""

    settings: Settings
    sightings: Sightings
    hives: Hives
    learner: Learner

    @classmethod
    def fit(cls, sightings: Sightings, centres: Array, settings: Settings) -> "Model":
        """Fit sightings with distinct keys, given the uncertain hives' longitudes and latitudes."""
        hives = Hives.fit(sightings, centres, settings)
        return cls(settings, sightings, hives, Learner.fit(sightings, settings))

    def updated(self, news: Sightings) -> "Model":
        """Return the model with these sightings, each in place of any that has its key."""
        rows = self.sightings.rows_of(news.key)
        before = self.sightings[rows[rows >= 0]]
        sightings = self.sightings.with_rows(rows, news)
        rows[rows < 0] = np.arange(len(self.sightings), len(sightings))
        hives = self.hives.updated(before, sightings, rows)
        learner = self.learner.updated(sightings, self.settings, news.key)
        return Model(self.settings, sightings, hives, learner)

    @property
    def has_verdicts(self) -> bool:
        return len(self.learner.examples) > 0

    @property
    def verdicts(self) -> tuple[int, int]:
        """The numbers of confirmed and of rejected sightings that the model learns from."""
        mistakes = self.learner.evidence.pools[MISTAKES]
        return len(self.learner.evidence.confirmed), mistakes.weight * len(mistakes.sightings)

    @property
    def is_calibrated(self) -> bool:
        return min(self.verdicts) >= FEWEST_VERDICTS

    def season_score(self, days: Array) -> Array:
        return season_score(self.settings, self.learner.evidence.season, days)

    def score(self, sightings: Sightings) -> Scores:
        """Score sightings that are in the model, or unchecked ones that are not."""
        # Blocks of nearby sightings bound the memory, and keep the searches' cache warm.
        order = _by_place(sightings.degrees)
        blocks = np.array_split(order, len(order) // _BLOCK + 1)
        columns = zip(*(self._score_block(sightings[rows]) for rows in blocks), strict=True)
        back = np.argsort(order)
        return Scores(*(np.concatenate(parts)[back] for parts in columns))

    def _score_block(self, sightings: Sightings) -> Scores:
        evidence, finds = self.learner.evidence, self.learner.evidence.pools[FINDS]
        season = self.season_score(sightings.seen)
        location, credibility = self.hives.indices(sightings, season)
        chord, _ = nearest_others(
            finds.sightings.space, sightings.space, finds.includes(sightings), 1
        )
        near = evidence.neighbours(sightings)
        probability = self.learner.probability(sightings, evidence.terms(sightings, near))
        metres = over_ground(chord[:, 0])
        return Scores(season, location, credibility, probability, metres, _many(near[MISTAKES]))


def _many(mistakes: Neighbours) -> Mask:
    close = mistakes.squared_steps <= (MISTAKE_REACH * STEPS_PER_RADIUS) ** 2
    return (close & (mistakes.years <= 1)).sum(axis=1) >= MANY_MISTAKES


def _by_place(degrees: Array) -> NDArray[np.intp]:
    return np.argsort(360 * np.round(20 * degrees[:, 1]) + degrees[:, 0])
