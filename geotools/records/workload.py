"""Point records, and an area to divide into cells."""

from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyarrow.csv
import shapely

from geotools.declare.example import Run

# About the size of Flanders, with sides that follow the cells so that a peer need not clip.
AREA = gpd.GeoDataFrame(
    geometry=[shapely.box(3_830_000, 3_080_000, 4_030_000, 3_150_000)], crs=3035
)
_RECORDS = {"records": "records.csv"}
RUNS = [
    Run("import-records", _RECORDS | {"output": "clean.gpkg"}, "100,000 records"),
    Run(
        "make-grid", {"area": "disc.gpkg", "grid": "eea1km", "output": "grid.gpkg"}, "10,000 cells"
    ),
    Run(
        "aggregate",
        _RECORDS | {"area": "area.gpkg", "grid": "eea1km", "output": "cells.gpkg"},
        "100,000 records",
    ),
]


def write(folder: Path, scale: float) -> None:
    pyarrow.csv.write_csv(simulated(round(100_000 * scale)), folder / "records.csv")
    AREA.to_file(folder / "area.gpkg")
    disc = shapely.buffer(AREA.centroid[0], 56_000 * scale**0.5, quad_segs=250)
    gpd.GeoSeries([disc], crs=AREA.crs).to_file(folder / "disc.gpkg")


def simulated(size: int, seed: int = 1) -> pa.Table:
    """Return records in outings of about five, each with a position of its own, in random order."""
    rng = np.random.default_rng(seed)
    outings = size // 5
    outing = rng.integers(outings, size=size)
    days = np.arange("2000-01-01", "2025-01-01", dtype="datetime64[D]").astype(str)

    def pick(names: Sequence[str] | np.ndarray, numbers: np.ndarray) -> pa.Array:
        return pa.array(names).take(numbers)

    def scatter(low: float, high: float) -> np.ndarray:
        return (rng.uniform(low, high, outings)[outing] + rng.normal(0, 0.001, size)).round(5)

    return pa.table(
        {
            "species": pick([f"Species {n}" for n in range(2000)], rng.zipf(1.2, size) % 2000),
            "eventDate": pick(days, rng.integers(len(days), size=outings)[outing]),
            "recordedBy": pick(
                [f"obs{n:04d}" for n in range(5000)], rng.integers(5000, size=outings)[outing]
            ),
            "decimalLongitude": scatter(3.0, 5.9),
            "decimalLatitude": scatter(50.7, 51.35),
        }
    )
