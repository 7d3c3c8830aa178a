"""Twenty years of simulated bee records in the made-up outline, with the true totals and trends.

Recorders go most often, and search longest, where few species live. Visits become more frequent
over the years and lists shorter, so raw counts mislead about both the map and the trends.
"""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from scipy.spatial.distance import cdist
from scipy.special import expit

from geotools.core.earth import Floats
from geotools.declare.example import Example
from geotools.grids.catalogue import grid_named
from geotools.grids.cells import cells_over

RECORDS = {"records": "sample_data/bee_records.csv", "grid": "eea2km"}
EXAMPLES = [
    Example(
        "species-maps",
        RECORDS
        | {
            "area": "sample_data/limburg_outline.gpkg",
            "landcover": "sample_data/land_use.tif",
            "output": "results/bee_totals.gpkg",
            "occupancy": "results/bee_occupancy.csv",
            "ranges": "results/bee_ranges.csv",
            "map": "results/bee_map.html",
            "report": "results/bee_maps.html",
        },
    ),
    Example(
        "species-trends",
        RECORDS
        | {
            "output": "results/bee_trends.csv",
            "index": "results/bee_index.csv",
            "indicator": "results/bee_indicator.csv",
            "changes": "results/bee_changes.gpkg",
            "report": "results/bee_trends.html",
        },
    ),
]

_YEARS = np.arange(2005, 2025)
_SPECIES, _VISITS = 30, 3500
# The yearly change in the log odds of living in a cell, species by species in turn.
_SLOPES = (-0.15, 0.0, 0.0, 0.12, 0.0, -0.08)
_FOREST = 2


def write(folder: Path) -> None:
    """Write the records and the truth, in the landscape that the folder already holds."""
    rng = np.random.default_rng(2024)
    outline = gpd.read_file(folder / "limburg_outline.gpkg").geometry
    cells = cells_over(grid_named(RECORDS["grid"], lambda: outline.crs), outline)
    centres = cells.centroid.get_coordinates().to_numpy()
    popularity, *own = _smooth_fields(rng, centres, 1 + _SPECIES).T
    forest = _forest(cells, folder / "land_use.tif")
    log_odds = (
        rng.normal(-0.3, 1.1, _SPECIES)
        - 0.5 * popularity[:, None]
        + np.outer(forest - forest.mean(), rng.normal(1.5, 2.0, _SPECIES))
        + 0.8 * np.transpose(own)
    )
    change = np.multiply.outer(_YEARS - _YEARS.mean(), np.resize(_SLOPES, _SPECIES))
    # One draw for all years, so that a species leaves its worst cells first and stays in its best.
    lives = rng.random(log_odds.shape) < expit(log_odds + change[:, None, :])
    names = np.array([f"Andrena fict{v}{c}a" for c in "bcdlmn" for v in "aeiou"])
    share = lives.mean(axis=1)
    tables = {
        "bee_records": _records(rng, cells, outline, popularity, lives, names),
        "bee_truth_cells": pd.DataFrame({"cell": cells["cell"], "total": lives.any(0).sum(1)}),
        "bee_truth_species": pd.DataFrame(
            {
                "species": names,
                "cells": lives.any(axis=0).sum(axis=0),
                "first_occupancy": share[0].round(3),
                "last_occupancy": share[-1].round(3),
                "change": (100 * np.expm1(np.polyfit(_YEARS, np.log(share), 1)[0])).round(2) + 0,
            }
        ).sort_values("species"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


def _smooth_fields(rng: np.random.Generator, centres: Floats, count: int) -> Floats:
    kernel = np.exp(-cdist(centres, centres, "sqeuclidean") / (2 * 4000**2))
    fields = kernel @ rng.standard_normal((len(centres), count))
    return (fields - fields.mean(axis=0)) / fields.std(axis=0)


def _forest(cells: gpd.GeoDataFrame, land_use: Path) -> Floats:
    """Return the share of forest in the square of 2 km around each cell's centre."""
    with rasterio.open(land_use) as raster:
        centres = cells.centroid.to_crs(raster.crs)
        places = zip(
            *rasterio.transform.rowcol(raster.transform, centres.x, centres.y), strict=True
        )
        is_forest = raster.read(1) == _FOREST
    return np.array(
        [is_forest[max(r - 10, 0) : r + 10, max(c - 10, 0) : c + 10].mean() for r, c in places]
    )


def _records(
    rng: np.random.Generator,
    cells: gpd.GeoDataFrame,
    outline: gpd.GeoSeries,
    popularity: Floats,
    lives: np.ndarray,
    names: np.ndarray,
) -> pd.DataFrame:
    appeal = np.exp(0.9 * popularity + rng.normal(0, 0.6, len(cells)))
    cell = rng.choice(len(cells), _VISITS, p=appeal / appeal.sum())
    growth = np.linspace(1, 2.5, len(_YEARS))
    year = np.sort(rng.choice(len(_YEARS), _VISITS, p=growth / growth.sum()))
    day = rng.integers(80, 260, _VISITS)
    effort = np.exp(0.4 * popularity[cell] - 0.02 * year + rng.normal(0, 0.7, _VISITS))
    in_flight = np.exp(-0.5 * ((day[:, None] - rng.uniform(130, 210, _SPECIES)) / 60) ** 2)
    rate = effort[:, None] * in_flight * rng.lognormal(-0.9, 0.6, _SPECIES)
    x, y = (cells.bounds.to_numpy()[cell, :2] + rng.uniform(50, 1950, (_VISITS, 2))).T
    inside = shapely.contains_xy(outline.to_crs(cells.crs).iloc[0], x, y)
    visit, species = np.nonzero(
        inside[:, None] & lives[year, cell] & (rng.random(rate.shape) < -np.expm1(-rate))
    )
    points = gpd.points_from_xy(x, y, crs=cells.crs).to_crs(4326)
    dates = _YEARS[year].astype(str).astype("datetime64[D]") + day
    visits = pd.DataFrame(
        {"date": dates, "longitude": points.x.round(4), "latitude": points.y.round(4)}
    )
    return visits.iloc[visit].assign(species=names[species])
