"""The finds, the mistakes or all sightings, as points in space and time to be searched."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.invasives.globe import Array, Mask
from geotools.invasives.nearest import Found, nearest, nearest_earlier, nearest_others
from geotools.invasives.sightings import (
    CONFIRMED,
    REJECTED,
    Settings,
    Sightings,
    drawn_at,
    sample_weight,
)

# Lengths here are in steps, 30 to the radius: kilometres at the hornet's 30 km.
STEPS_PER_RADIUS = 30
# Every find counts. The other sightings only show where people report, and a sample does that.
_MOST_OTHERS = 8_192


@dataclass(frozen=True)
class Kind:
    """The verdict of a pool's sightings (None for any), and how many of them a sighting looks at.

    They are the nearest, where a year apart counts as ``steps_per_year``.
    """

    verdict: int | None
    neighbours: int
    steps_per_year: float


FINDS, MISTAKES, ALL = Kind(CONFIRMED, 8, 5), Kind(REJECTED, 8, 8), Kind(None, 4, 10)


@dataclass(frozen=True)
class Neighbours:
    """A row for each sighting, of the squared steps and the years to each neighbour.

    The steps are infinite where the neighbours run out.
    """

    squared_steps: Array
    years: Array

    def squared_distance(self, steps_per_year: float) -> Array:
        return self.squared_steps + (steps_per_year * self.years) ** 2

    def patched(self, rows: NDArray[np.intp], fresh: "Neighbours") -> "Neighbours":
        """Return these rows, with the fresh ones in turn where a row is -1."""
        rows = np.where(rows < 0, len(self.years) + np.cumsum(rows < 0) - 1, rows)
        squared_steps = np.vstack([self.squared_steps, fresh.squared_steps])
        return Neighbours(squared_steps[rows], np.vstack([self.years, fresh.years])[rows])


@dataclass(frozen=True)
class Pool:
    """Sightings of one kind in the order in which they were known, each standing for ``weight``.

    A sighting with no date is placed on ``middle_day``.
    """

    kind: Kind
    settings: Settings
    sightings: Sightings
    weight: int
    middle_day: float

    @classmethod
    def gather(
        cls, kind: Kind, sightings: Sightings, settings: Settings, middle_day: float
    ) -> "Pool":
        fitting = sightings.fitted(settings)
        if kind is not ALL:
            fitting &= sightings.verdict == kind.verdict
        count = int(np.count_nonzero(fitting))
        weight = 1 if kind is FINDS else pool_weight(count)
        drawn = sightings[fitting & drawn_at(sightings.key, weight)]
        return cls(kind, settings, drawn[np.argsort(_known(kind, drawn))], weight, middle_day)

    @cached_property
    def known(self) -> Array:
        return _known(self.kind, self.sightings)

    def without(self, left_out: Mask) -> "Pool":
        return replace(self, sightings=self.sightings[~left_out])

    def includes(self, sightings: Sightings) -> Mask:
        return pd.Index(sightings.key).isin(self.sightings.key)

    def count_before(self, sightings: Sightings) -> NDArray[np.intp]:
        """Return how many of the pool were known before the day on which each sighting arrived."""
        return np.searchsorted(self.known, sightings.arrived)

    def neighbours(self, sightings: Sightings) -> Neighbours:
        """Return each sighting's neighbours among all the others."""
        targets, own = self._points(sightings), self.includes(sightings)
        return self._apart(targets, nearest_others(self._own, targets, own, self.kind.neighbours))

    def earlier_neighbours(self, sightings: Sightings) -> Neighbours:
        """Return each sighting's neighbours on the morning it arrived."""
        targets, seen = self._points(sightings), self.count_before(sightings)
        return self._apart(targets, nearest_earlier(self._own, targets, seen, self.kind.neighbours))

    def outdates(
        self, old: "Pool", keys: NDArray[np.uint64], sightings: Sightings, earlier: Neighbours
    ) -> Mask:
        """Tell whose earlier neighbours may be others than in a pool that differs by these keys."""
        if (self.weight, self.middle_day) != (old.weight, old.middle_day):
            return np.ones(len(sightings), dtype=bool)
        entries = np.vstack([pool._entries(keys) for pool in (old, self)])
        entries, pools = np.unique(entries, axis=0, return_counts=True)
        known, points = entries[pools == 1, 1], entries[pools == 1, 2:]
        outdated = ~(sightings.arrived <= known.min(initial=np.inf))
        if outdated.any():
            apart = nearest(points, self._points(sightings[outdated]), 1)[0][:, 0]
            farthest = earlier.squared_distance(self.kind.steps_per_year)[outdated, -1]
            outdated[outdated] = apart <= np.sqrt(farthest) + 1e-6
        return outdated

    @cached_property
    def _own(self) -> Array:
        return self._points(self.sightings)

    def _entries(self, keys: NDArray[np.uint64]) -> Array:
        chosen = np.isin(self.sightings.key, keys)
        return np.column_stack([self.sightings.key[chosen], self.known[chosen], self._own[chosen]])

    def _points(self, sightings: Sightings) -> Array:
        space = sightings.space * (STEPS_PER_RADIUS / self.settings.radius)
        days = _days(self.kind, sightings)
        years = np.where(np.isnan(days), self.middle_day, days) / 365
        return np.column_stack([space, years * self.kind.steps_per_year])

    def _apart(self, targets: Array, found: Found) -> Neighbours:
        distances, rows = found
        gap = np.abs(np.append(self._own[:, -1], 0).take(rows, mode="clip") - targets[:, -1:])
        return Neighbours(np.maximum(distances**2 - gap**2, 0), gap / self.kind.steps_per_year)


def pool_weight(count: int) -> int:
    """Return how many sightings each stands for, in a pool other than that of the finds."""
    return sample_weight(count, _MOST_OTHERS)


def _days(kind: Kind, sightings: Sightings) -> Array:
    """Finds are compared by when the animal was there, the others by when people reported them.

    A recollection from years before the scheme began is not free of mistakes for that.
    """
    return sightings.seen if kind is FINDS else sightings.arrived


def _known(kind: Kind, sightings: Sightings) -> Array:
    return np.fmax(sightings.arrived, -np.inf) if kind is ALL else sightings.known
