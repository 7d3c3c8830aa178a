import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from geotools.core.gaussian_field import gaussian_field


@pytest.fixture(scope="session")
def visits():
    """900 simulated visits by 30 observers to 100 sites, with several kinds of response."""
    rng, count = np.random.default_rng(7), 900
    site, who, year = (rng.integers(0, levels, count) for levels in (100, 30, 15))
    frame = pd.DataFrame(
        {
            "x": 200_000 + 1000.0 * (site % 10),
            "y": 180_000 + 1000.0 * (site // 10),
            "observer": [f"Recorder {number:02}" for number in who],
            "year": 2005 + year,
            "forest": rng.random(count),
            "habitat": rng.choice(["bog", "heath", "wood"], count),
            "elevation": rng.uniform(0, 600, count),
            "day": rng.integers(0, 365, count),
            "hours": rng.uniform(0.5, 3, count),
            "tried": rng.integers(3, 9, count),
        }
    )
    skill, lean = rng.multivariate_normal(
        [0, 0], [[0.3, -0.2], [-0.2, 0.4]], 30, method="cholesky"
    ).T
    base = 0.6 + frame["forest"] * (0.5 + 0.4 * (frame["habitat"] == "wood")) + skill[who]
    curves = 0.6 * np.sin(frame["elevation"] / 100) + 0.5 * np.cos(2 * np.pi * frame["day"] / 365)
    field = 0.6 * gaussian_field(rng, (10, 10), 2.0, "exponential").ravel()[site]
    walk = np.cumsum(rng.normal(0, 0.2, 15))[year]
    frame = frame.assign(
        spread=rng.poisson(frame["hours"] * np.exp(base) * rng.gamma(4, 1 / 4, count)),
        sloped=rng.poisson(np.exp(base + 1 + lean[who] * frame["forest"])),
        curved=rng.poisson(np.exp(base + curves)),
        placed=rng.poisson(np.exp(base + field)),
        walked=rng.poisson(np.exp(base + walk)),
        found=rng.binomial(frame["tried"], 1 / (1 + np.exp(1 - base))),
    )
    return gpd.GeoDataFrame(frame, geometry=gpd.points_from_xy(frame["x"], frame["y"]), crs=31370)
