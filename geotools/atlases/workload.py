"""The records of the richness tools' visits, with their area and its land use."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.covariates.workload import write_land_use
from geotools.declare.example import Run
from geotools.richness import workload as richness

SPECIES = 300
RUNS = [
    Run(
        "atlas",
        {
            "records": "records.csv",
            "area": "area.gpkg",
            "grid": "eea1km",
            "landcover": "land_use.tif",
            "output": "atlas.gpkg",
            "map": "atlas.html",
            "report": "report.html",
        },
        richness.USUAL,
    ),
]


def write(folder: Path, scale: float) -> None:
    richness.write(folder, scale)
    cells, visits = gpd.read_file(folder / "cells.gpkg"), pd.read_csv(folder / "visits.csv")
    _records(np.random.default_rng(1), visits).to_csv(folder / "records.csv", index=False)
    gpd.GeoSeries([shapely.box(*cells.total_bounds)], crs=cells.crs).to_file(folder / "area.gpkg")
    write_land_use(folder / "land_use.tif", cells)


def _records(rng: np.random.Generator, visits: pd.DataFrame) -> pd.DataFrame:
    dated = visits.assign(
        date=np.datetime64("2010-01-01") + rng.integers(15 * 365, size=len(visits)),
        observer=[f"obs{number:03}" for number in rng.integers(50, size=len(visits))],
    )
    records = dated.loc[dated.index.repeat(dated["found"].astype(int))]
    species = [f"Species {number}" for number in rng.integers(SPECIES, size=len(records))]
    return records.drop(columns=["cell", "found"]).assign(species=species)
