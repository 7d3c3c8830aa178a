"""The count, mean and variance of the sightings within a radius of each of many centres."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from geotools.core.earth import geocentric
from geotools.invasives.globe import Array, Mask, offsets

_FEW_PAIRS = 250_000
_FEW_CENTRES = 32
_SHORT_DEGREE_OF_LATITUDE = 100_000.0


@dataclass(frozen=True)
class Moments:
    """For each centre: a column of counts, and the mean and summed squared deviations of its
    sightings, in degrees east and north of it."""

    count: Array
    mean: Array
    squares: Array

    @classmethod
    def of_groups(cls, group: NDArray[np.intp], values: Array, groups: int) -> "Moments":
        def totals(columns: Array) -> Array:
            return np.column_stack([np.bincount(group, column, groups) for column in columns.T])

        count = np.bincount(group, minlength=groups)[:, None].astype(float)
        mean = totals(values) / np.maximum(count, 1)
        return cls(count, mean, totals((values - mean.take(group, axis=0)) ** 2))

    @classmethod
    def joined(cls, *parts: "Moments") -> "Moments":
        columns = zip(*((part.count, part.mean, part.squares) for part in parts), strict=True)
        return cls(*map(np.vstack, columns))

    def __getitem__(self, chosen: NDArray[Any]) -> "Moments":
        return Moments(self.count[chosen], self.mean[chosen], self.squares[chosen])

    def __add__(self, other: "Moments") -> "Moments":
        """Welford's exact update, in the form of Chan et al. that takes many values at once."""
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        step = other.mean - self.mean
        squares = self.squares + other.squares + step**2 * self.count * share
        return Moments(count, (self.mean + step * share) * (count > 0), squares * (count > 0))

    def __sub__(self, other: "Moments") -> "Moments":
        return self + Moments(-other.count, other.mean, -other.squares)


def moments_around(centres: Array, degrees: Array, counted: Mask, radius: float) -> Moments:
    """Return the moments of the counted places within some metres of each centre ``with_space``."""
    if not len(centres) or not counted.any():
        return Moments.of_groups(np.empty(0, dtype=np.intp), np.empty((0, 2)), len(centres))
    # A box in degrees spares one new hive from placing a million sightings in space.
    margin = radius / _SHORT_DEGREE_OF_LATITUDE
    south, north = centres[:, 1].min() - margin, centres[:, 1].max() + margin
    near = degrees.compress(counted & (degrees[:, 1] > south) & (degrees[:, 1] < north), axis=0)
    poleward = np.radians(min(max(-south, north), 90))
    width = np.abs(offsets(centres[:, 0], centres[0, 0])).max() + margin / np.cos(poleward)
    near = near.compress(np.abs(offsets(near[:, 0], centres[0, 0])) < width, axis=0)
    return _divide(centres, with_space(near), radius)


def with_space(degrees: Array) -> Array:
    """Put geocentric coordinates beside longitudes and latitudes."""
    return np.hstack([degrees, geocentric(*degrees.T)])


def _divide(centres: Array, places: Array, radius: float) -> Moments:
    """Halve the centres until they have few places to visit, or lie close together."""
    if len(centres) * len(places) <= _FEW_PAIRS:
        near = cdist(places[:, 2:], centres[:, 2:], "sqeuclidean") <= radius**2
        place, centre = np.divmod(np.flatnonzero(near), len(centres))
        apart = offsets(places[:, :2].take(place, axis=0), centres[:, :2].take(centre, axis=0))
        return Moments.of_groups(centre, apart, len(centres))
    distance, spread = _from_middle(centres[:, 2:], places[:, 2:])
    places = places.compress(distance <= radius + spread, axis=0)
    # Sums of squares about one origin keep their digits only for centres near it.
    if spread > 4 * radius:
        halves = _halves(centres[:, 2:])
        parts = (_divide(centres[half], places, radius) for half in halves)
        return Moments.joined(*parts)[np.argsort(np.concatenate(halves))]
    apart = offsets(places[:, :2], centres[0, :2])
    powers = np.column_stack([np.ones(len(apart)), apart, apart**2])
    space = np.ascontiguousarray(places[:, 2:])
    count, sums, squares = np.hsplit(_sums_within(centres[:, 2:], space, powers, radius), [1, 3])
    mean = sums / np.maximum(count, 1)
    return Moments(count, mean - offsets(centres[:, :2], centres[0, :2]), squares - sums * mean)


def _sums_within(centres: Array, places: Array, values: Array, radius: float) -> Array:
    """Sum once the places that all these centres reach, and leave the rim to each half of them.

    A thousand finds in one town would otherwise each visit every sighting of that town.
    """
    distance, spread = _from_middle(centres, places)
    reached = distance < radius - spread
    sums = np.tile(reached @ values, (len(centres), 1))
    rim = np.flatnonzero(~reached & (distance <= radius + spread))
    places, values = places.take(rim, axis=0), values.take(rim, axis=0)
    if len(centres) <= _FEW_CENTRES:
        return sums + (cdist(centres, places, "sqeuclidean") <= radius**2) @ values
    for half in _halves(centres):
        sums[half] += _sums_within(centres[half], places, values, radius)
    return sums


def _from_middle(centres: Array, places: Array) -> tuple[Array, float]:
    """Return the metres from the centres' middle to each place, and to the farthest centre."""
    middle = centres.mean(axis=0, keepdims=True)
    # The millimetre leaves rounding at the very edge to the test of each pair.
    return cdist(middle, places)[0], cdist(middle, centres).max() + 0.001


def _halves(centres: Array) -> list[NDArray[np.intp]]:
    return np.array_split(np.argsort(centres[:, np.ptp(centres, axis=0).argmax()]), 2)
