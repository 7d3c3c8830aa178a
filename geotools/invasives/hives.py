"""Hives after Shi (2022): confirmed finds and cluster centres, each with a normal distribution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geotools.invasives.globe import Array, Mask, metres_per_degree, offsets
from geotools.invasives.moments import Moments, moments_around, with_space
from geotools.invasives.nearest import nearest
from geotools.invasives.sightings import CONFIRMED, REJECTED, Settings, Sightings

_FEWEST_SIGHTINGS = 3
# Sightings whose spread is less than this share of the radius come from one garden, not a range.
_NARROWEST = 0.01
_SEASON_WEIGHT = 0.4
UNCERTAIN = -1


@dataclass(frozen=True)
class Hives:
    """The hives' places, ``with_space``, and the moments of the sightings around each.

    ``row`` is a confirmed hive's row among the sightings, or ``UNCERTAIN`` for a cluster centre.
    """

    settings: Settings
    spots: Array
    row: NDArray[np.intp]
    moments: Moments

    @classmethod
    def fit(cls, sightings: Sightings, centres: Array, settings: Settings) -> "Hives":
        rows = np.flatnonzero(sightings.fitted(settings) & (sightings.verdict == CONFIRMED))
        spots = with_space(np.vstack([centres, sightings.degrees[rows]]))
        row = np.r_[np.full(len(centres), UNCERTAIN), rows]
        return cls(settings, spots, row, _around(spots, sightings, settings))

    def updated(self, before: Sightings, sightings: Sightings, rows: NDArray[np.intp]) -> "Hives":
        """Return the hives once some rows of the sightings are new or no longer as ``before``."""
        after = sightings[rows]
        stays = ~np.isin(self.row, rows)
        spots = self.spots[stays]
        gained, lost = (_around(spots, part, self.settings) for part in (after, before))
        found = rows[after.fitted(self.settings) & (after.verdict == CONFIRMED)]
        new = with_space(sightings.degrees[found])
        moments = Moments.joined(
            self.moments[stays] + gained - lost, _around(new, sightings, self.settings)
        )
        return Hives(self.settings, np.vstack([spots, new]), np.r_[self.row[stays], found], moments)

    @property
    def degrees(self) -> Array:
        return self.spots[:, :2]

    @property
    def centres(self) -> Array:
        return self.degrees[self.row == UNCERTAIN]

    @cached_property
    def pooled(self) -> Mask:
        """Which hives have too few sightings, or too close together, for their own variance."""
        wide = (self._own_variance > (_NARROWEST * self.settings.radius) ** 2).all(axis=1)
        return ~wide | (self.moments.count[:, 0] < _FEWEST_SIGHTINGS)

    @cached_property
    def variance(self) -> Array:
        """Each hive's variance eastward and northward, in square metres."""
        weights = self.moments.count[:, 0] * ~self.pooled
        even_disc = self.settings.radius**2 / 4
        pool = weights @ self._own_variance / weights.sum() if weights.any() else even_disc
        return np.where(self.pooled[:, None], pool, self._own_variance)

    def nearest(self, sightings: Sightings) -> tuple[Array, NDArray[np.intp]]:
        """Return the metres from each sighting to the nearest hive, and which that is."""
        metres, hive = nearest(self.spots[:, 2:], sightings.space, 1)
        return metres[:, 0], hive[:, 0]

    def indices(self, sightings: Sightings, season: Array) -> tuple[Array, Array]:
        """Return the location score and, given the season score, the credibility index.

        The former is the nearest hive's density as a share of its peak. Both are 0 out of reach.
        """
        if not len(self.degrees):
            return np.zeros(len(sightings)), np.zeros(len(sightings))
        distance, hive = self.nearest(sightings)
        apart = offsets(sightings.degrees, self.degrees[hive]) * self._scale[hive]
        in_reach = distance <= self.settings.radius
        location = np.exp(-0.5 * (apart**2 / self.variance[hive]).sum(axis=1)) * in_reach
        combined = _SEASON_WEIGHT * season + (1 - _SEASON_WEIGHT) * location
        return location, np.where(np.isnan(season), location, combined) * in_reach

    @cached_property
    def _scale(self) -> Array:
        return metres_per_degree(self.degrees)

    @cached_property
    def _own_variance(self) -> Array:
        return self.moments.squares / np.maximum(self.moments.count, 1) * self._scale**2


def _around(spots: Array, sightings: Sightings, settings: Settings) -> Moments:
    counted = sightings.fitted(settings) & (sightings.verdict != REJECTED)
    return moments_around(spots, sightings.degrees, counted, settings.radius)
