"""Small simulated inputs for the tests of the spatial models."""

import geopandas as gpd
import numpy as np
import shapely

from geotools.core.gaussian_field import gaussian_field
from geotools.core.ground import LOCAL


def landscape(seed, side=24, scale=3.0, spread=0.5, kind="exponential"):
    """Return 1 km cells in local metres with a covariate and the log of the true rate."""
    rng = np.random.default_rng(seed)
    row, column = np.indices((side, side)).reshape(2, -1)
    forest = rng.random(side**2)
    field = spread * gaussian_field(rng, (side, side), scale, kind).ravel()
    return gpd.GeoDataFrame(
        {
            "cell": [f"c{number}" for number in range(side**2)],
            "x": 1000.0 * column + 500,
            "y": 1000.0 * row + 500,
            "forest": forest,
            "truth": 1.0 + 0.7 * forest + field,
        },
        geometry=shapely.box(1000 * column, 1000 * row, 1000 * column + 1000, 1000 * row + 1000),
        crs=LOCAL,
    )


def visits_to(cells, seed, count=300, nugget=0.05, shift=0.0):
    """Return Poisson counts at random cells, keyed by cell alone."""
    rng = np.random.default_rng(seed)
    chosen = cells.iloc[rng.integers(len(cells), size=count)]
    rate = np.exp(chosen["truth"] + shift + rng.normal(0, np.sqrt(nugget), count))
    return chosen[["cell"]].assign(found=rng.poisson(rate)).reset_index(drop=True)


def verdicts(result):
    return {check["name"]: check["verdict"] for check in result.summary["checks"]}


def estimates(summary):
    both = summary["coefficients"] | summary["hyperparameters"]
    return {name: value["estimate"] for name, value in both.items()}
