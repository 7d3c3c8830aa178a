"""Simulated landscapes and visits with known truth, for studies and timings."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from scipy import special, stats

from geotools.core.gaussian_field import gaussian_field
from geotools.core.ground import LOCAL

EFFECTS = {"wet": 0.6, "value": 0.35, "forest": 0.5}
COLLECTORS = 0.5


def landscape(
    rng: np.random.Generator, side: int, liking_scale: float = 2.5, habitat_scale: float = 5.0
) -> gpd.GeoDataFrame:
    """Return 1 km cells with three shares, the distance from home, and two unit fields."""
    row, column = np.indices((side, side)).reshape(2, -1)
    shape = (side, side)
    cells = {
        name: special.expit(1.5 * gaussian_field(rng, shape, 1.0).ravel() - 1) for name in EFFECTS
    }
    cells |= {
        "cell": np.char.add("c", np.arange(side**2).astype(str)),
        "x": 1000.0 * column + 500,
        "y": 1000.0 * row + 500,
        "home": np.hypot(column / side - 0.25, row / side - 0.5) * 49,
        "liking": gaussian_field(rng, shape, liking_scale).ravel(),
        "habitat": gaussian_field(rng, shape, habitat_scale, "exponential").ravel(),
    }
    squares = shapely.box(1000 * column, 1000 * row, 1000 * (column + 1), 1000 * (row + 1))
    return gpd.GeoDataFrame(cells, geometry=squares, crs=LOCAL)


def appeal(cells: pd.DataFrame) -> np.ndarray:
    """Return the chance that a citizen's visit falls in each cell."""
    weight = np.exp(1.5 * cells["value"] - 0.03 * cells["home"] + cells["liking"])
    return (weight / weight.sum()).to_numpy()


def log_rate(cells: pd.DataFrame, intercept: float, variance: float) -> pd.Series:
    return (
        intercept + cells[list(EFFECTS)] @ pd.Series(EFFECTS) + np.sqrt(variance) * cells["habitat"]
    )


def visit(
    rng: np.random.Generator,
    cells: pd.DataFrame,
    chosen: np.ndarray,
    eta: ArrayLike,
    nugget: float,
    truncated: bool,
) -> pd.DataFrame:
    """Return a visit to each chosen cell, whose log rate is ``eta`` plus its own effect."""
    rate = np.exp(np.asarray(eta) + rng.normal(0, np.sqrt(nugget), len(chosen)))
    least = np.exp(-rate) if truncated else 0
    found = stats.poisson.ppf(rng.uniform(least, 1, len(chosen)), rate)
    return pd.DataFrame({"cell": cells["cell"].to_numpy()[chosen], "found": found})


def expected(eta: ArrayLike, nugget: float, truncated: bool) -> np.ndarray:
    """Return the true expected count of a new visit."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    rate = np.exp(np.asarray(eta)[:, None] + np.sqrt(nugget) * nodes)
    return (rate / -np.expm1(-rate) if truncated else rate) @ weights / weights.sum()
