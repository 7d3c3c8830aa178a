"""The periods of a trend, and the visits that fall in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from geotools.models.hyper import Array, Indices
from geotools.records.records import categories, counts, spread
from geotools.species.visits import Visits

NO_PERIOD = -1
_LENGTHS = {"year": 1, "5years": 5, "decade": 10}
# A period at either end needs this many visited cells, and this share of the average period's.
_FEWEST_CELLS, _LEAST_SHARE = 3, 0.01


@dataclass(frozen=True)
class Periods:
    """Runs of whole years, in order and without overlap."""

    first: Indices
    last: Indices

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, kept: NDArray[np.bool_]) -> "Periods":
        return Periods(self.first[kept], self.last[kept])

    @property
    def labels(self) -> list[str]:
        ends = zip(self.first, self.last, strict=True)
        return [f"{first}" if first == last else f"{first}-{last}" for first, last in ends]

    def of(self, dates: pd.Categorical) -> Indices:
        """Return the period that holds all of each date, or ``NO_PERIOD``."""
        start, end = _years(dates)
        period = np.searchsorted(self.first, start, side="right") - 1
        return spread(dates, np.where(end <= self.last[period], period, NO_PERIOD), NO_PERIOD)


def periods_of(dates: pd.Categorical, length: str | None) -> Periods:
    """Return periods of this length. Without one: years or, if most dates are, runs of years."""
    start, end = _years(dates)
    records = counts(dates)
    if length or records @ (start == end) >= records.sum() / 2:
        years = _LENGTHS[length or "year"]
        first = np.unique(start // years * years)
        return Periods(first, first + years - 1)
    chosen: list[tuple[int, int]] = []
    spans = pd.Series(records).groupby([start, end]).sum()
    for first_year, last_year in spans.sort_values(ascending=False, kind="stable").index:
        if all(last_year < before or after < first_year for before, after in chosen):
            chosen.append((first_year, last_year))
    return Periods(*np.transpose(sorted(chosen)))


def _years(dates: pd.Categorical) -> tuple[Indices, Indices]:
    texts = categories(dates)
    ends = texts.str.replace(".*/", "", regex=True)
    return texts.str[:4].astype(int).to_numpy(), ends.str[:4].astype(int).to_numpy()


def well_recorded(period: Indices, cell: NDArray[np.integer], count: int) -> NDArray[np.bool_]:
    """Return which periods have records, less those at either end that have next to none.

    One old specimen would otherwise stretch every trend over a century that nobody surveyed.
    """
    cells = np.bincount(np.unique(cell.astype(np.int64) * count + period) % count, minlength=count)
    usual = cells[cells > 0].mean()
    enough = np.flatnonzero(cells >= min(usual, max(_FEWEST_CELLS, _LEAST_SHARE * usual)))
    return (cells > 0) & (np.arange(count) >= enough[0]) & (np.arange(count) <= enough[-1])


@dataclass(frozen=True)
class History:
    """Visits through the periods. A site is a visited cell, and a season a site in one period."""

    visits: Visits
    periods: Periods

    @cached_property
    def period(self) -> Indices:
        """Each visit's period."""
        return self.periods.of(self.visits.date)

    @cached_property
    def years(self) -> Array:
        """The mean year of each period's visits."""
        middle = np.add(*_years(self.visits.date))[self.visits.date.codes] / 2
        return np.bincount(self.period, middle) / np.bincount(self.period)

    @cached_property
    def cells(self) -> NDArray[np.int32]:
        """Each site's cell."""
        return np.unique(self.visits.cell)

    @cached_property
    def _seasons(self) -> tuple[Indices, Indices]:
        site = np.searchsorted(self.cells, self.visits.cell)
        return np.unique(site * len(self.periods) + self.period, return_inverse=True)

    @property
    def season(self) -> Indices:
        """Each visit's season. Seasons are in order of site, then period."""
        return self._seasons[1]

    @cached_property
    def season_site(self) -> Indices:
        return self._seasons[0] // len(self.periods)

    @cached_property
    def season_period(self) -> Indices:
        return self._seasons[0] % len(self.periods)

    @property
    def repeated_seasons(self) -> int:
        return int(np.sum(np.bincount(self.season) > 1))

    @cached_property
    def _listing(self) -> sparse.csc_array:
        return self.visits.listed.tocsc()

    def visits_listing(self, species: int) -> Indices:
        starts = self._listing.indptr
        return self._listing.indices[starts[species] : starts[species + 1]]

    def seasons_listing(self, species: int) -> tuple[Indices, Indices]:
        """Return the site and the period of each season in which a species was recorded."""
        seasons = np.unique(self.season[self.visits_listing(species)])
        return self.season_site[seasons], self.season_period[seasons]
