"""Simulated visits to a square of 30 km, recorded as unevenly as people do.

Each of the ``WORLDS`` is equally rich everywhere. It gives visits, with a cell, an observer, a date
and a count, and the true richness: the mean count over observers, each counting once.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

import geotools
from geotools.core.gaussian_field import gaussian_field
from geotools.publish.result import Result

World = tuple[pd.DataFrame, float]
SIDE, CELLS = 30, 900
_WEST, _SOUTH, _CRS = 200_000, 170_000, "EPSG:31370"
_SPECIES = np.array(
    [f"Muscus {''.join(p)}us" for p in product("bdflmnprst", "aeiou", "bdflmnprst")]
)


def atlas_of(visits: pd.DataFrame, **options: Any) -> Result:
    """Turn visits into records, and return their atlas."""
    rng = np.random.default_rng(0)
    rows = visits.loc[visits.index.repeat(visits["count"])]
    first = rng.integers(len(_SPECIES), size=len(visits))[rows.index]
    records = rows[["observer", "date"]].assign(
        x=_WEST + 1000 * (rows["cell"] % SIDE) + 500,
        y=_SOUTH + 1000 * (rows["cell"] // SIDE) + 500,
        species=_SPECIES[(first + rows.groupby(level=0).cumcount()) % len(_SPECIES)],
    )
    square = shapely.box(_WEST, _SOUTH, _WEST + 1000 * SIDE, _SOUTH + 1000 * SIDE)
    area = gpd.GeoDataFrame(geometry=[square], crs=_CRS)
    return geotools.atlas(
        area, records, "square:1000", crs=_CRS, **({"sites": 0, "no_total": True} | options)
    )


def _visits(rng: Generator, cell: np.ndarray, observer: np.ndarray, rate: Any) -> pd.DataFrame:
    """Return visits on different days of ten years, but for those that found nothing."""
    days = np.datetime64("2010-01-01") + rng.permutation(3650)[: len(cell)]
    columns = {"cell": cell, "observer": np.char.add("o", observer.astype(str))}
    visits = pd.DataFrame(
        columns | {"date": days.astype(str), "count": rng.poisson(rate, len(cell))}
    )
    return visits[visits["count"] > 0].reset_index(drop=True)


def _liked(rng: Generator, count: int) -> np.ndarray:
    appeal = np.exp(gaussian_field(rng, (SIDE, SIDE), 2).ravel())
    return rng.choice(CELLS, count, p=appeal / appeal.sum())


def few_sites(rng: Generator) -> World:
    """A hundred cells, chosen at random, have about two visits each."""
    cell = np.repeat(rng.choice(CELLS, 100, replace=False), 1 + rng.poisson(1, 100))
    rate = 18 * rng.lognormal(-0.125, 0.5, len(cell))
    return _visits(rng, cell, rng.integers(60, size=len(cell)), rate), 18.0


def garden(rng: Generator) -> World:
    """Beside 150 full lists, one person posts a species a day from one cell, 500 times."""
    cell = np.r_[_liked(rng, 150), np.full(500, rng.integers(CELLS))]
    visits = _visits(rng, cell, np.r_[rng.integers(100, size=150), np.full(500, 999)], 10)
    visits.loc[visits["observer"] == "o999", "count"] = 1
    return visits, 10 - 9 / visits["observer"].nunique()


def keen_recorders(rng: Generator) -> World:
    """Six of a hundred observers, of unequal skill, make 70% of 1,500 visits around their homes."""
    skill, homes = rng.lognormal(0, 0.4, 100), rng.uniform(3, SIDE - 3, (6, 2))
    keen = rng.integers(6, size=1050)
    column, row = (homes[keen] + rng.normal(0, 3, (1050, 2))).clip(0, SIDE - 0.01).astype(int).T
    cell = np.r_[row * SIDE + column, rng.integers(CELLS, size=450)]
    observer = np.r_[keen, rng.integers(6, 100, 450)]
    return _visits(rng, cell, observer, 10 * skill[observer]), float(10 * skill.mean())


def date_ranges(rng: Generator) -> World:
    """In the west, 800 visits lose their observers, and are all dated 2010/2019."""
    visits = _visits(rng, _liked(rng, 800), rng.integers(150, size=800), 10)
    visits.loc[visits["cell"] % SIDE < SIDE / 2, ["observer", "date"]] = None, "2010/2019"
    return visits, 10.0


def fifty_visits(rng: Generator) -> World:
    """About fifty visits, whose rates vary as a gamma variable of shape 0.7."""
    rate = rng.gamma(0.7, 10 / 0.7, 58)
    visits = _visits(rng, _liked(rng, 58), rng.integers(200, size=58), rate)
    return visits, 10 / (1 - (0.7 / 10.7) ** 0.7)


def casual_visits(rng: Generator, share: float, mean: float) -> pd.DataFrame:
    """Return 1,000 visits to an uneven world. A share of them record one species."""
    cell = _liked(rng, 1000)
    rate = mean * np.exp(0.3 * gaussian_field(rng, (SIDE, SIDE), 3).ravel())[cell]
    visits = _visits(rng, cell, rng.integers(200, size=1000), rate)
    return visits.assign(count=visits["count"].mask(rng.random(len(visits)) < share, 1))


WORLDS: dict[str, Callable[[Generator], World]] = {
    world.__name__: world
    for world in (few_sites, garden, keen_recorders, date_ranges, fifty_visits)
}
