"""A credibility model: the reports so far, their hives, and what their verdicts have taught."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geotools.invasives.globe import Array, Mask, over_ground
from geotools.invasives.hives import Hives
from geotools.invasives.learner import Learner
from geotools.invasives.nearest import nearest_others
from geotools.invasives.pools import FINDS, MISTAKES, STEPS_PER_RADIUS, Neighbours
from geotools.invasives.season import paper_season
from geotools.invasives.sightings import Reports, Settings

_SEASON_WEIGHT = 0.4
# A report is among mistakes if so many lie within this share of the radius, and a year.
MANY_MISTAKES, MISTAKE_REACH = 3, 1 / 3
_BLOCK = 50_000


class Scores(NamedTuple):
    """What a model says of some reports. ``confirmed_metres`` is to the nearest other find."""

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
    reports: Reports
    hives: Hives
    learner: Learner

    @classmethod
    def fit(cls, reports: Reports, centres: Array, settings: Settings) -> "Model":
        """Fit reports with distinct keys, given the uncertain hives' longitudes and latitudes."""
        hives = Hives.fit(reports, centres, settings)
        return cls(settings, reports, hives, Learner.fit(reports, settings))

    def updated(self, news: Reports) -> "Model":
        """Return the model with these reports, each in place of any that has its key."""
        rows = self.reports.rows_of(news.key)
        before = self.reports[rows[rows >= 0]]
        reports = self.reports.with_rows(rows, news)
        rows[rows < 0] = np.arange(len(self.reports), len(reports))
        hives = self.hives.updated(before, reports, rows)
        learner = self.learner.updated(reports, self.settings, news.key)
        return Model(self.settings, reports, hives, learner)

    @property
    def has_verdicts(self) -> bool:
        return len(self.learner.examples) > 0

    def season_score(self, days: Array) -> Array:
        if self.settings.method == "paper":
            return paper_season(days)
        return self.learner.evidence.season.score(days)

    def score(self, reports: Reports) -> Scores:
        """Score reports that are in the model, or unchecked ones that are not."""
        # Blocks of nearby reports bound the memory, and keep the searches' cache warm.
        order = _by_place(reports.degrees)
        blocks = np.array_split(order, len(order) // _BLOCK + 1)
        columns = zip(*(self._score_block(reports[rows]) for rows in blocks), strict=True)
        back = np.argsort(order)
        return Scores(*(np.concatenate(parts)[back] for parts in columns))

    def _score_block(self, reports: Reports) -> Scores:
        evidence, finds = self.learner.evidence, self.learner.evidence.pools[FINDS]
        season = self.season_score(reports.seen)
        location, in_reach = self.hives.location_score(reports)
        combined = _SEASON_WEIGHT * season + (1 - _SEASON_WEIGHT) * location
        credibility = np.where(np.isnan(season), location, combined) * in_reach
        chord, _ = nearest_others(finds.reports.space, reports.space, finds.includes(reports), 1)
        near = evidence.neighbours(reports)
        probability = self.learner.probability(reports, evidence.terms(reports, near))
        metres = over_ground(chord[:, 0])
        return Scores(season, location, credibility, probability, metres, _many(near[MISTAKES]))


def _many(mistakes: Neighbours) -> Mask:
    close = mistakes.squared_steps <= (MISTAKE_REACH * STEPS_PER_RADIUS) ** 2
    return (close & (mistakes.years <= 1)).sum(axis=1) >= MANY_MISTAKES


def _by_place(degrees: Array) -> NDArray[np.intp]:
    return np.argsort(360 * np.round(20 * degrees[:, 1]) + degrees[:, 0])
