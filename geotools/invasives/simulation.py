"""A simulated invasion and the public's sightings of it, with the truth kept.

Nests multiply each year, close to their parents or by a long jump with people. Real sightings come
from around the nests. False ones follow the human population, swell after publicity, and gather
around the finds, where people are on the lookout. Half are checked, and verdicts come late.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from pyproj import Proj

Array = NDArray[np.float64]

_REGION_KM = np.array([400.0, 300.0])
_FIRST_DAY = np.datetime64("2021-01-01")
_YEARS = 3
_TOWNS = 40


@dataclass(frozen=True)
class _Towns:
    centres: Array
    shares: Array

    @classmethod
    def drawn(cls, rng: Generator) -> "_Towns":
        sizes = 1 / np.arange(1, _TOWNS + 1)
        return cls(_anywhere(rng, _TOWNS), sizes / sizes.sum())

    def homes(self, rng: Generator, count: int) -> Array:
        """Return where some people live: most in a town, whose width grows with its size."""
        town = rng.choice(_TOWNS, count, p=self.shares)
        width = 2 + 25 * np.sqrt(self.shares[town, None])
        urban = self.centres[town] + width * rng.normal(size=(count, 2))
        return np.where(rng.random((count, 1)) < 0.85, urban, _anywhere(rng, count))


def simulate_invasion(
    seed: int,
    size: float = 1.0,
    centre: tuple[float, float] = (-121.5, 47.5),
    peak_day: int = 235,
    visibility: float = 1.0,
) -> pd.DataFrame:
    """Return three years of sightings, with ``real`` as the truth.

    Each seed draws its own rates of growth, spread, reporting and delay. ``size`` multiplies the
    founding nests and the false sightings (about 3,000 at 1). ``centre`` is a longitude and
    latitude, and ``peak_day`` the day of the year on which the species is most seen.
    ``visibility`` multiplies the real sightings of a nest: at 1, about 4% of all are real.
    """
    rng = np.random.default_rng(seed)
    towns = _Towns.drawn(rng)
    real_places, real_days = _real_sightings(rng, towns, size, peak_day, visibility)
    false_places, false_days = _false_sightings(rng, towns, size, peak_day, real_places, real_days)
    places = np.vstack([real_places, false_places])
    real = np.arange(len(places)) < len(real_places)
    detected = np.r_[real_days, false_days].astype(int)
    submitted = detected + rng.geometric(0.5, len(real)) - 1
    decided = submitted + rng.gamma(2, rng.uniform(1, 7), len(real)).astype(int)
    checked = rng.random(len(real)) < 0.5
    degrees = Proj(proj="aeqd", lon_0=centre[0], lat_0=centre[1], datum="WGS84")
    longitude, latitude = degrees(1000 * places[:, 0], 1000 * places[:, 1], inverse=True)
    sightings = pd.DataFrame(
        {
            "detection_date": _FIRST_DAY + detected,
            "submission_date": _FIRST_DAY + submitted,
            "verdict_date": pd.Series(_FIRST_DAY + decided).where(checked),
            "status": np.where(checked, np.where(real, "positive", "negative"), "unverified"),
            "longitude": longitude.round(5),
            "latitude": latitude.round(5),
            "real": real,
        }
    )
    sightings = sightings.iloc[np.lexsort([rng.random(len(real)), submitted])]
    sightings.insert(0, "id", [f"R{number:05}" for number in range(1, len(real) + 1)])
    return sightings.reset_index(drop=True)


def sightings_on(invasion: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Return the table that a response team has at the end of a day, without the truth."""
    sightings = invasion[invasion["submission_date"] <= day].drop(columns="real")
    decided = sightings["verdict_date"] <= day
    return sightings.assign(
        status=sightings["status"].where(decided, "unverified"),
        verdict_date=sightings["verdict_date"].where(decided),
    )


def _real_sightings(
    rng: Generator, towns: _Towns, size: float, peak_day: int, visibility: float
) -> tuple[Array, Array]:
    growth, flight_km = rng.uniform(1.8, 3.2), rng.uniform(3, 12)
    jump_share, sightings_per_nest = rng.uniform(0.03, 0.12), visibility * rng.uniform(2, 5)
    season_days = rng.uniform(25, 50)
    entries = towns.homes(rng, max(1, round(size)))
    nests = entries.repeat(4, axis=0) + flight_km * rng.normal(size=(4 * len(entries), 2))
    places, days = [], []
    for year in range(_YEARS):
        seen = nests.repeat(rng.negative_binomial(2, 2 / (2 + sightings_per_nest), len(nests)), 0)
        places.append(seen + 1.5 * rng.normal(size=seen.shape))
        days.append(365 * year + rng.normal(peak_day, season_days, len(seen)) % 365)
        nests = nests.repeat(1 + rng.poisson(growth - 1, len(nests)), axis=0)
        flown = nests + flight_km * rng.normal(size=nests.shape)
        jumped = rng.random((len(nests), 1)) < jump_share
        nests = np.where(jumped, towns.homes(rng, len(nests)), flown)
    return np.vstack(places), np.concatenate(days)


def _false_sightings(
    rng: Generator, towns: _Towns, size: float, peak_day: int, finds: Array, find_days: Array
) -> tuple[Array, Array]:
    total = size * rng.uniform(2000, 4000)
    wave_share, lookout_share = rng.uniform(0.25, 0.5), rng.uniform(0.02, 0.08)
    steady, wave = int(total * (1 - wave_share - lookout_share)), int(total * wave_share)
    # Look-alike native species have a longer season, which starts earlier.
    season = rng.normal(peak_day - rng.uniform(0, 50), 65, steady) % 365
    steady_days = 365 * rng.integers(_YEARS, size=steady) + season
    wave_days = rng.uniform(270, 900) + rng.exponential(rng.uniform(15, 45), wave)
    prompt = rng.choice(len(finds), int(total * lookout_share) if len(finds) else 0)
    lookout_places = finds[prompt] + 10 * rng.normal(size=(len(prompt), 2))
    lookout_days = find_days[prompt] + 7 + rng.exponential(30, len(prompt))
    places = np.vstack([towns.homes(rng, steady + wave), lookout_places])
    days = np.r_[steady_days, wave_days, lookout_days]
    return places[days < 365 * _YEARS], days[days < 365 * _YEARS]


def _anywhere(rng: Generator, count: int) -> Array:
    return (rng.random((count, 2)) - 0.5) * _REGION_KM
