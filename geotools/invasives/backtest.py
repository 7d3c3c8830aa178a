"""Replay the sightings day by day, scoring each from what was known on the morning it came."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from geotools.core.progress import track
from geotools.invasives.clusters import find_clusters
from geotools.invasives.evidence import Evidence
from geotools.invasives.globe import Array, over_ground
from geotools.invasives.hives import UNCERTAIN, Hives
from geotools.invasives.learner import FEWEST_VERDICTS, example_weights, tempered
from geotools.invasives.moments import moments_around, with_space
from geotools.invasives.nearest import nearest_earlier
from geotools.invasives.pools import pool_weight
from geotools.invasives.priors import FORESIGHT, learn_coefficients
from geotools.invasives.season import Season, season_score
from geotools.invasives.sightings import (
    CONFIRMED,
    REJECTED,
    UNCHECKED,
    Settings,
    Sightings,
    drawn_at,
)

SCORES = ("credibility", "nearest_confirmed", "probability", "paper")
# The cluster centres are found again whenever the sightings have grown by this factor, and the
# coefficients whenever the finds or the mistakes have. With few verdicts, each new one counts.
_RECLUSTER_AT, _REFIT_AT, _FEW_VERDICTS = 2, 1.05, 2_500


class History:
    """Dated sightings, and how far their story had come on the morning of each checked one.

    A verdict counts from the day after it was known: its own date, or ``delay`` days after
    submission if that is later.
    """

    def __init__(self, sightings: Sightings, settings: Settings, delay: int = 0) -> None:
        sightings = sightings[np.lexsort([sightings.key, sightings.arrived])]
        is_checked = sightings.verdict != UNCHECKED
        known = np.where(is_checked, np.maximum(sightings.known, sightings.arrived + delay), np.nan)
        sightings = replace(sightings, decided=known.astype(np.float32))
        self.settings, self.checked = settings, sightings[is_checked]
        self.days, firsts = np.unique(self.checked.arrived, return_index=True)
        # For each morning, the rows of that day among the checked.
        self.todays = np.split(np.arange(len(self.checked)), firsts[1:])
        self.fitted = sightings[sightings.fitted(settings)]
        by_verdict = self.fitted[np.argsort(self.fitted.known, kind="stable")]
        self.finds = by_verdict[by_verdict.verdict == CONFIRMED]
        self.mistakes = by_verdict[by_verdict.verdict == REJECTED]
        # For each morning, how many of each of these three were known.
        self.arrived = np.searchsorted(self.fitted.arrived, self.days)
        self.found = np.searchsorted(self.finds.known, self.days)
        self.mistaken = np.searchsorted(self.mistakes.known, self.days)

    def on(self, morning: int) -> Sightings:
        """Return the sightings that a model would have learned from on a morning."""
        earlier = self.fitted[np.arange(self.arrived[morning])]
        return replace(earlier, verdict=earlier.verdict * (earlier.known < self.days[morning]))

    def by_sighting(self, by_morning: NDArray) -> NDArray:
        return by_morning.repeat([len(rows) for rows in self.todays], axis=0)


def replay(history: History, clusters: int | None = None, seed: int = 1) -> pd.DataFrame:
    """Return the ``SCORES`` of each checked sighting, with its ``day`` and if it was ``confirmed``.

    ``nearest_confirmed`` is minus the metres to the nearest find, so that higher is likelier for
    all. ``calibrated`` marks the mornings on which the probability would have been shown.
    """
    checked, found = history.checked, history.by_sighting(history.found)
    methods = list(dict.fromkeys([history.settings.method, "paper"]))
    indices = np.empty((len(methods), len(checked)))
    mornings = morning_hives(history, methods, clusters, seed)
    for rows, count, hives in zip(history.todays, history.found, mornings, strict=True):
        today, learned = checked[rows], Season(history.finds.seen[:count])
        for index, own in zip(indices, hives, strict=True):
            index[rows] = own.indices(today, season_score(own.settings, learned, today.seen))[1]
    chord, _ = nearest_earlier(history.finds.space, checked.space, found, 1)
    fewer = history.by_sighting(np.minimum(history.found, history.mistaken))
    return pd.DataFrame(
        {
            "credibility": indices[0],
            "nearest_confirmed": -over_ground(chord[:, 0]),
            "probability": expit(tempered(_logits(history), found)),
            "paper": indices[-1],
            "day": checked.arrived,
            "confirmed": checked.verdict == CONFIRMED,
            "calibrated": fewer >= FEWEST_VERDICTS,
        },
        checked.key,
    )


def morning_hives(
    history: History, methods: Sequence[str], clusters: int | None, seed: int
) -> Iterator[list[Hives]]:
    """Yield each morning's hives under each method.

    One running sum holds the sightings around every place that will ever be a hive.
    """
    settings = [replace(history.settings, method=method) for method in methods]
    places, centres = [history.finds.degrees], {}
    for morning in _growths(history.arrived[:, None], _RECLUSTER_AT):
        for own in settings:
            found = find_clusters(history.on(morning), own, clusters, seed, elbow_starts=1).centres
            centres[morning, own.method] = sum(map(len, places)) + np.arange(len(found))
            places.append(found)
    spots, radius = with_space(np.vstack(places)), history.settings.radius
    moments = moments_around(spots, np.empty((0, 2)), np.empty(0, bool), radius)
    arrived, mistaken = np.r_[0, history.arrived], np.r_[0, history.mistaken]
    current: dict[str, NDArray] = {}
    for morning in track(range(len(history.days)), "Replaying days"):
        gained = history.fitted.degrees[arrived[morning] : arrived[morning + 1]]
        lost = history.mistakes.degrees[mistaken[morning] : mistaken[morning + 1]]
        moments += moments_around(spots, gained, np.ones(len(gained), bool), radius)
        moments -= moments_around(spots, lost, np.ones(len(lost), bool), radius)
        hives = []
        for own in settings:
            if (morning, own.method) in centres:
                current[own.method] = centres[morning, own.method]
            chosen = np.r_[current[own.method], np.arange(history.found[morning])]
            row = np.where(chosen < len(history.finds), chosen, UNCERTAIN)
            hives.append(Hives(own, spots[chosen], row, moments[chosen]))
        yield hives


def _logits(history: History) -> Array:
    """Return each checked sighting's log odds, by the regression of its morning."""
    checked, terms = history.checked, _terms_on_arrival(history)
    real, known = checked.verdict == CONFIRMED, checked.known
    teaches = checked.fitted(history.settings)
    coefficients = np.empty((len(history.days), terms.shape[1]))
    counts = np.c_[history.found, history.mistaken]
    early = _growths(counts[counts.sum(axis=1) <= _FEW_VERDICTS], 1)
    for morning in sorted({*early, *_growths(counts, _REFIT_AT)}):
        weights = example_weights(int(history.found[morning]), int(history.mistaken[morning]))
        drawn = np.where(real, *(drawn_at(checked.key, weight) for weight in weights))
        rows = np.flatnonzero(drawn & teaches & (known < history.days[morning]))
        offset = np.log(weights[1] / weights[0])
        coefficients[morning:] = learn_coefficients(terms[rows], real[rows], FORESIGHT, offset)
    return np.vecdot(terms, history.by_sighting(coefficients))


def _terms_on_arrival(history: History) -> Array:
    """The evidence of a later morning serves all earlier ones that sample the pools alike."""
    counts = zip(history.arrived.tolist(), history.mistaken.tolist(), strict=True)
    weights = np.array([(pool_weight(arrived), pool_weight(lost)) for arrived, lost in counts])
    firsts, parts = _growths(weights, 1), []
    for first, stop in zip(firsts, [*firsts[1:], len(history.days)], strict=True):
        evidence = Evidence.gather(history.on(stop - 1), history.settings)
        scored = history.checked[np.concatenate(history.todays[first:stop])]
        parts.append(evidence.earlier_terms(scored, evidence.earlier_neighbours(scored)))
    return np.vstack(parts)


def _growths(counts: NDArray, factor: float) -> list[int]:
    """Return the first row, and each in which some count exceeds so many times the last one's.

    >>> _growths(np.array([[0], [1], [2], [3], [6], [7]]), 2)
    [0, 1, 3, 5]
    """
    rows = [0]
    for row, own in enumerate(counts):
        if (own > factor * counts[rows[-1]]).any():
            rows.append(row)
    return rows
