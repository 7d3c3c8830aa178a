"""How well the date of a sighting fits the species' season."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb

from geotools.invasives.globe import Array, Mask
from geotools.invasives.sightings import Settings, as_dates

_PAPER_MEAN, PAPER_VARIANCE = 8, 3.034234
_YEAR = 365.2425
# Each find is spread over the year as cos(angle / 2) ** 16, a bell with a standard deviation of
# 29 days. That is a sum of eight waves, so any set of finds is summed up by eight numbers.
_ORDERS = np.arange(1, 9)
_AMPLITUDES = 2 * comb(16, 8 - _ORDERS) / comb(16, 8)
_WAVES = np.exp(2j * np.pi * np.arange(366)[:, None] * _ORDERS / _YEAR)
# The flat season weighs as much as this many finds.
_FLAT_FINDS = 4


def paper_season(days: Array) -> Array:
    """Return Shi's (2022) normal density over the month, as a share of its peak in August.

    September to December take the values of April to January. NaN without a date.

    >>> paper_season(np.array([212.0, 243.0])).round(3)  # 1 August and 1 September
    array([1.   , 0.072])
    """
    month = as_dates(days).astype("datetime64[M]").astype(np.int64) % 12 + 1
    mirrored = np.where(month > _PAPER_MEAN, 13 - month, month)
    score = np.exp(-((mirrored - _PAPER_MEAN) ** 2) / (2 * PAPER_VARIANCE))
    return np.where(np.isnan(days), np.nan, score)


@dataclass(frozen=True)
class Season:
    """A circular density of the days of confirmed finds, shrunk towards a flat one.

    Densities are relative to a flat season, which is 1 all year; so is that of an unknown day.
    """

    days: Array

    def score(self, days: Array) -> Array:
        """Return the density as a share of its peak, from 0 to 1; NaN without a date."""
        year = self._through_year()
        return np.where(np.isnan(days), np.nan, year[_day_of_year(days)] / year.max())

    def density(self, days: Array, among_them: Mask) -> Array:
        """Return the density on some days, each without its own find if it is one."""
        finds = np.count_nonzero(~np.isnan(self.days)) + _FLAT_FINDS
        own = 1 + _AMPLITUDES.sum()
        total = finds * self._through_year()[_day_of_year(days)] - own * among_them
        return np.where(np.isnan(days), 1, total / (finds - among_them))

    def earlier_density(self, days: Array, seen: NDArray[np.intp]) -> Array:
        """Return the density on some days, each from only so many of the first finds."""
        dated = ~np.isnan(self.days)
        finds = np.r_[0, np.cumsum(dated)][seen]
        waves = _WAVES[np.r_[0, _day_of_year(self.days[dated])]]
        waves[0] = 0
        sums = np.cumsum(waves, axis=0)[finds]
        return np.where(np.isnan(days), 1, _density(_WAVES[_day_of_year(days)], sums, finds))

    def _through_year(self) -> Array:
        counts = np.bincount(_day_of_year(self.days[~np.isnan(self.days)]), minlength=len(_WAVES))
        return _density(_WAVES, counts @ _WAVES, counts.sum())


def season_score(settings: Settings, learned: Season, days: Array) -> Array:
    """Return the score of each day under the season that the method takes."""
    return paper_season(days) if settings.method == "paper" else learned.score(days)


def _density(waves: NDArray, sums: NDArray, finds: NDArray) -> Array:
    return 1 + (waves * sums.conj()).real @ _AMPLITUDES / (finds + _FLAT_FINDS)


def _day_of_year(days: Array) -> NDArray[np.intp]:
    return (np.nan_to_num(days) % _YEAR).astype(np.intp)
