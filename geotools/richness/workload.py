"""A landscape of cells, citizens' visits, and a designed survey."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.declare.example import Run
from geotools.richness import landscapes

CRS, WEST, SOUTH = 3035, 3_900_000, 3_000_000
USUAL = "2,500 cells, 2,000 visits"
_CELLS = {"cells": "cells.gpkg", "covariates": ",".join(landscapes.EFFECTS)}
_MODEL = _CELLS | {"response": "found"}
_VISITS = _MODEL | {"visits": "visits.csv"}
RUNS = [
    Run("lgcp", _CELLS | {"count": "visits", "output": "sampling.gpkg"}, USUAL),
    Run("richness-map", _VISITS | {"output": "map.gpkg", "model": "map.model"}, USUAL),
    Run(
        "fuse-surveys",
        _MODEL | {"citizen": "visits.csv", "survey": "survey.csv", "output": "fused.gpkg"},
        f"{USUAL}, 300 sites",
    ),
    Run(
        "compare-maps",
        {"first": "map.gpkg", "second": "fused.gpkg", "output": "difference.gpkg"},
        "2,500 cells",
    ),
    Run("survey-priority", _VISITS | {"output": "priority.gpkg"}, USUAL),
    Run("predict", {"model": "map.model", "cells": "cells.gpkg", "output": "again.gpkg"}, USUAL),
]


def write(folder: Path, scale: float) -> None:
    rng = np.random.default_rng(1)
    cells = landscapes.landscape(rng, round(50 * scale**0.5))
    cells = cells.set_geometry(cells.translate(WEST, SOUTH)).set_crs(CRS, allow_override=True)
    chosen = rng.choice(len(cells), round(2000 * scale), p=landscapes.appeal(cells))
    visits = _visits(rng, cells, chosen)
    visits.to_csv(folder / "visits.csv", index=False)
    sites = rng.choice(len(cells), round(300 * scale), replace=False)
    _visits(rng, cells, sites).to_csv(folder / "survey.csv", index=False)

    cells["visits"] = np.bincount(chosen, minlength=len(cells))
    cells[["cell", *landscapes.EFFECTS, "visits", "geometry"]].to_file(folder / "cells.gpkg")


def _visits(rng: np.random.Generator, cells: gpd.GeoDataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """Return visits at the centres of the chosen cells, as ``aggregate`` places them."""
    eta = landscapes.log_rate(cells, 1.0, 0.3).to_numpy()[chosen]
    centres = cells.centroid.iloc[chosen].to_crs(4326)
    return landscapes.visit(rng, cells, chosen, eta, 0.1, truncated=True).assign(
        longitude=centres.x.to_numpy(), latitude=centres.y.to_numpy()
    )
