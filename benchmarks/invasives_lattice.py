"""A second simulated invasion, which shares no code or assumption about people with the first.

People live in a patchy field on a lattice. Colonies persist, die and spread with a fat tail, and
are seen more where there are people. Publicity is regional, nobody watches around each find, and
a real sighting's verdict takes longer than a mistaken one's.
"""

import numpy as np
import pandas as pd
from pyproj import Proj
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

CELL_KM = 2
FIRST_DAY = np.datetime64("2021-01-01")


class Country:
    """A square of cells, each with its share of the people."""

    def __init__(self, rng):
        self.rng, self.side = rng, rng.integers(80, 170)
        fields = [gaussian_filter(rng.normal(size=(self.side,) * 2), width) for width in (8, 2)]
        broad, fine = (field.ravel() / field.std() for field in fields)
        self.people = softmax(1.3 * broad + 0.9 * fine)
        self.corners = CELL_KM * np.indices((self.side,) * 2).reshape(2, -1).T

    def homes(self, count, interest=1):
        shares = self.people * interest
        cells = self.rng.choice(len(shares), count, p=shares / shares.sum())
        return self.corners[cells] + CELL_KM * self.rng.random((count, 2))

    def crowding(self, places):
        row, column = np.clip(places // CELL_KM, 0, self.side - 1).astype(int).T
        return self.people[row * self.side + column] * len(self.people)


def seasonal_days(rng, year, peak, sharpness, count):
    return 365 * (year + rng.vonmises(2 * np.pi * peak / 365, sharpness, count) / (2 * np.pi) % 1)


def sightings(rng, country, years, peak):
    """Return rows of x, y and day."""
    spread_km, births, forage_km = rng.uniform(1.5, 7), rng.uniform(1, 2.6), rng.uniform(0.5, 3)
    visibility, sharpness = np.exp(rng.uniform(-0.3, 2)), rng.uniform(1, 5)
    colonies = country.homes(1) + rng.normal(0, 4, (rng.integers(2, 7), 2))
    rows = []
    for year in range(years):
        eyes = np.minimum(country.crowding(colonies) ** 0.3, 2)
        seen = colonies.repeat(rng.poisson(visibility * eyes), axis=0)
        days = seasonal_days(rng, year, peak, sharpness, len(seen))
        rows.append(np.c_[rng.laplace(seen, forage_km), days])
        young = colonies.repeat(rng.poisson(births, len(colonies)), axis=0)
        tail = np.sqrt(3 / rng.chisquare(3, (len(young), 1)))
        young = rng.normal(young, spread_km * tail)
        carried = country.homes(rng.poisson(0.04 * len(young)))
        colonies = np.vstack([colonies[rng.random(len(colonies)) < 0.6], young, carried])
    return np.vstack(rows)


def mistakes(rng, country, years, peak, real):
    """Return rows of x, y and day: a growing stream, and a wave after each of a few finds."""
    yearly, peak, sharpness = rng.uniform(250, 900), rng.normal(peak, 28), rng.uniform(0.3, 2.5)
    rows = []
    for year in range(years):
        count = rng.poisson(yearly * 1.2**year)
        rows.append(np.c_[country.homes(count), seasonal_days(rng, year, peak, sharpness, count)])
    for *place, day in rng.permutation(real)[: rng.integers(1, 5)]:
        count = int(yearly * rng.uniform(0.1, 0.7))
        interest = 0.05 + np.exp(-np.linalg.norm(country.corners - place, axis=1) / 25)
        rows.append(np.c_[country.homes(count, interest), day + 10 + rng.gamma(1.5, 10, count)])
    return np.vstack(rows)


def lattice_invasion(seed, peak_day=235):
    """Return two to four years of sightings, with the columns of ``simulate_invasion``."""
    rng = np.random.default_rng(seed)
    country, years = Country(rng), rng.integers(2, 5)
    seen = sightings(rng, country, years, peak_day)
    x, y, day = np.vstack([seen, mistakes(rng, country, years, peak_day, seen)]).T
    real, checked = np.arange(len(day)) < len(seen), rng.random(len(day)) < rng.uniform(0.3, 0.9)
    submitted = FIRST_DAY + day.astype(int) + rng.exponential(2, len(day)).astype(int)
    wait = rng.lognormal(rng.uniform(0.5, 2.3) + 0.5 * real, 0.6).astype(int)
    degrees = Proj(proj="aeqd", lon_0=3, lat_0=45)(1000 * x, 1000 * y, inverse=True)
    return pd.DataFrame(
        {
            "id": [f"L{number}" for number in rng.permutation(len(day))],
            "detection_date": FIRST_DAY + day.astype(int),
            "submission_date": submitted,
            "verdict_date": pd.Series(submitted + wait).where(checked),
            "status": np.where(checked, np.where(real, "positive", "negative"), "unverified"),
            "longitude": degrees[0],
            "latitude": degrees[1],
            "real": real,
        }
    )
