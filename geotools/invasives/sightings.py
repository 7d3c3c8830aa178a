"""Public sightings of a species as arrays, and the settings of a model of them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.earth import geocentric
from geotools.invasives.globe import Array, Mask

CONFIRMED, UNCHECKED, REJECTED = 1, 0, -1
# The species of a table that names none.
UNNAMED = ""


@dataclass(frozen=True)
class Settings:
    """What stays fixed through a model's updates. The radius is in metres."""

    method: str = "learned"
    radius: float = 30_000.0
    since: float | None = None


@dataclass(frozen=True)
class Sightings:
    """One entry for each sighting. Days count from 1 January 1970, and are NaN where unknown.

    Attributes
    ----------
    key
        A hash of the sighting's id. It also draws every sample and fold, so that none of them
        depends on the order in which sightings came.
    degrees
        Rows of WGS 84 longitude and latitude.
    detected, submitted, decided
        The days of the sighting, its submission and the verdict, as stated.
    verdict
        ``CONFIRMED``, ``UNCHECKED`` or ``REJECTED``.
    """

    key: NDArray[np.uint64]
    degrees: Array
    detected: NDArray[np.float32]
    submitted: NDArray[np.float32]
    decided: NDArray[np.float32]
    verdict: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.key)

    def __getitem__(self, chosen: NDArray[Any]) -> "Sightings":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Sightings(*(column.take(rows, axis=0) for column in self._columns()))

    @cached_property
    def space(self) -> Array:
        """Rows of x, y and z in metres."""
        return geocentric(*self.degrees.T)

    @property
    def seen(self) -> Array:
        """The day of detection, or failing that of submission."""
        return np.where(np.isnan(self.detected), self.submitted, self.detected).astype(float)

    @property
    def arrived(self) -> Array:
        """The day of submission, or failing that of detection."""
        return np.where(np.isnan(self.submitted), self.detected, self.submitted).astype(float)

    @property
    def known(self) -> Array:
        """The day on which the verdict was known; one with no date at all always was."""
        return np.fmax(np.fmax(self.decided, self.arrived), -np.inf)

    def count(self, verdict: int) -> int:
        return int(np.count_nonzero(self.verdict == verdict))

    def fitted(self, settings: Settings) -> Mask:
        """Tell which sightings a model learns from.

        With a first day, they are those detected from then on. A confirmed find is too precious
        to lose to a junk date, so its submission date may stand in.
        """
        if settings.since is None:
            return np.ones(len(self), dtype=bool)
        stands_in = np.isnan(self.detected) & (self.verdict == CONFIRMED)
        return (self.detected >= settings.since) | (stands_in & (self.submitted >= settings.since))

    def differs(self, other: "Sightings") -> Mask:
        """Tell, row for row, which sightings say something else."""
        differs = np.zeros(len(self), dtype=bool)
        for ours, theirs in zip(self._columns(), other._columns(), strict=True):
            unequal = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
            differs |= unequal.any(axis=tuple(range(1, unequal.ndim)))
        return differs

    def with_rows(self, rows: NDArray[np.intp], others: "Sightings") -> "Sightings":
        """Return a copy with other sightings at these rows. A row of -1 adds one at the end."""
        new = rows < 0
        columns = []
        for ours, theirs in zip(self._columns(), others._columns(), strict=True):
            columns.append(np.concatenate([ours, theirs[new]]))
            columns[-1][rows[~new]] = theirs[~new]
        return Sightings(*columns)

    def __add__(self, others: "Sightings") -> "Sightings":
        return self.with_rows(np.full(len(others), -1), others)

    def rows_of(self, keys: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Return the row that has each key, or -1."""
        found = np.flatnonzero(np.isin(self.key, keys, kind="sort"))
        return np.r_[found, -1][pd.Index(self.key[found]).get_indexer(keys)]

    def _columns(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)]


def rows_by_species(species: pd.Series) -> dict[str, NDArray[np.intp]]:
    """Return the ascending rows of each species, in order of name."""
    codes, names = pd.factorize(species, sort=True)
    return {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}


def keys_of(ids: pd.Series) -> NDArray[np.uint64]:
    """Return the key of each id."""
    return pd.util.hash_array(ids.to_numpy(dtype=object), categorize=False)


def sample_weight(count: int, most: int) -> int:
    """Return how many sightings each one stands for in a sample of about ``most`` or fewer.

    It is a power of two, so one sighting more seldom changes which others are drawn.

    >>> [sample_weight(count, 100) for count in (0, 100, 101, 201)]
    [1, 1, 2, 4]
    """
    return 1 << (max(count - 1, 0) // most).bit_length()


def drawn_at(keys: NDArray[np.uint64], weight: int) -> Mask:
    """Tell which sightings are in the sample of one in ``weight``."""
    return keys <= np.uint64((1 << 64) // weight - 1)


def as_days(dates: Any) -> NDArray[np.float32]:
    """Return dates as days from 1 January 1970."""
    days = np.asarray(dates, dtype="datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(np.int64)).astype(np.float32)


def as_dates(days: Any) -> NDArray[np.datetime64]:
    """Return days from 1 January 1970 as dates."""
    return np.asarray(days, dtype=float).astype("datetime64[D]")
