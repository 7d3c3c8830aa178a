"""What the other sightings and their verdicts say about a sighting, as the terms of a regression.

The odds that a sighting is real are the rate of real ones at its place and time over the rate of
mistaken ones. Each term is the logarithm of a rough measure of one of the two.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from geotools.invasives.globe import Array
from geotools.invasives.pools import ALL, FINDS, MISTAKES, Kind, Neighbours, Pool
from geotools.invasives.season import Season
from geotools.invasives.sightings import Settings, Sightings, drawn_at, sample_weight

TERMS = (
    *("intercept", "nearest_find", "spread_from_finds", "recent_finds"),
    *("mistakes", "cluster", "surge", "season"),
)
# Subtracted from the terms, so that the intercept is that of a sighting at the edge of the range.
_TYPICAL = np.array([0, 2.5, -4, -2, 0, -1, 0, 0])

Neighbourhood = dict[Kind, Neighbours]


@dataclass(frozen=True)
class Evidence:
    """A pool of each kind."""

    pools: dict[Kind, Pool]

    @classmethod
    def gather(cls, sightings: Sightings, settings: Settings) -> "Evidence":
        days = sightings[drawn_at(sightings.key, sample_weight(len(sightings), 1_024))].arrived
        # Whole years, so that it seldom moves as sightings come in.
        middle = 0 if np.isnan(days).all() else 365 * (np.nanmedian(days) // 365 + 0.5)
        kinds = FINDS, MISTAKES, ALL
        return cls({kind: Pool.gather(kind, sightings, settings, middle) for kind in kinds})

    @property
    def confirmed(self) -> Sightings:
        return self.pools[FINDS].sightings

    @property
    def rejected(self) -> Sightings:
        return self.pools[MISTAKES].sightings

    @cached_property
    def season(self) -> Season:
        return Season(self.confirmed.seen)

    def neighbours(self, sightings: Sightings) -> Neighbourhood:
        return {kind: pool.neighbours(sightings) for kind, pool in self.pools.items()}

    def earlier_neighbours(self, sightings: Sightings) -> Neighbourhood:
        return {kind: pool.earlier_neighbours(sightings) for kind, pool in self.pools.items()}

    def terms(self, sightings: Sightings, near: Neighbourhood) -> Array:
        """Return a row of ``TERMS`` for each sighting, from all the others."""
        season = self.season.density(sightings.seen, self.pools[FINDS].includes(sightings))
        return self._terms(sightings, near, season)

    def earlier_terms(self, sightings: Sightings, near: Neighbourhood) -> Array:
        """Return a row of ``TERMS`` for each sighting, as they stood on the morning it arrived."""
        finds = self.pools[FINDS].count_before(sightings)
        return self._terms(sightings, near, self.season.earlier_density(sightings.seen, finds))

    def _terms(self, sightings: Sightings, near: Neighbourhood, season: Array) -> Array:
        measures = [
            _nearest_find(near[FINDS]),
            _spread_from_finds(near[FINDS]),
            _recent_finds(near[FINDS]),
            _mistakes(near[MISTAKES], self.pools[MISTAKES].weight),
            _cluster(near[ALL]),
            _surge(self.pools[ALL].known, sightings.arrived),
            season,
        ]
        return np.column_stack([np.ones(len(sightings)), *np.log(measures)]) - _TYPICAL


# The widths and floors below were fitted to simulated invasions, and rounded.


def _nearest_find(finds: Neighbours) -> Array:
    """A plant stays where it was found, however long ago that was."""
    return 1 + np.sqrt(finds.squared_steps.min(axis=1, initial=50**2))


def _spread_from_finds(finds: Neighbours) -> Array:
    """A find of this season marks a small place. As years pass, its offspring move away."""
    narrowness = 1 / (3.3**2 + (6 * finds.years) ** 2)
    kernel = narrowness * np.sqrt(narrowness) / (1 + finds.squared_steps * narrowness) ** 2
    return 3.3**3 * kernel.sum(axis=1) + 1e-4


def _recent_finds(finds: Neighbours) -> Array:
    """News of a find puts a whole district on the lookout, which brings mistakes too."""
    dilution = (1 + finds.squared_steps / 6**2) * (1 + (finds.years / 0.35) ** 2)
    return (1 / dilution).sum(axis=1) + 0.04


def _mistakes(mistakes: Neighbours, weight: int) -> Array:
    """Mistakes are made where people live."""
    return weight * (1 / (1 + mistakes.squared_distance(6) / 3**2)).sum(axis=1) + 0.4


def _cluster(sightings: Neighbours) -> Array:
    """Neighbours report one nest before any verdict is in. One garden's repeats do not count."""
    closeness = np.maximum(1 - sightings.squared_distance(ALL.steps_per_year) / 5**2, 0)
    elsewhere = sightings.squared_steps > 0.25**2
    return (closeness**2 * closeness * elsewhere).sum(axis=1) + 0.3


def _surge(arrivals: Array, days: Array) -> Array:
    """Publicity brings a wave of mistakes: the last week's sightings over a usual week's.

    A quiet week counts as a usual one, for it may be only a gap in the table.
    """
    row, days = pd.factorize(days, use_na_sentinel=False)
    earlier = np.searchsorted(arrivals, days)
    week, year = (earlier - np.searchsorted(arrivals, days - span) for span in (7, 365))
    first = arrivals.min(initial=np.inf, where=np.isfinite(arrivals))
    usual = year * 7 / np.clip(days - first, 7, 365)
    return np.fmax((week + 3) / (usual + 3), 1)[row]
