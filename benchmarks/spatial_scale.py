"""The spatial models at their largest usual sizes, through the command. The target is 8 GB."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.richness import landscapes

COVARIATES = ["--covariates", ",".join(landscapes.EFFECTS)]


def many_cells(rng, folder):
    cells = landscapes.landscape(rng, 1000, liking_scale=5)
    cells["found"] = rng.poisson(np.exp(landscapes.log_rate(cells, -1.5, 0) + cells["liking"]))
    cells.to_parquet(folder / "cells.parquet")
    return ["lgcp", "--cells", folder / "cells.parquet", "--count", "found"]


def many_visits(rng, folder):
    """The hardest case: each visit has a place of its own."""
    cells = landscapes.landscape(rng, 200)
    chosen = rng.choice(len(cells), 100_000, p=landscapes.appeal(cells))
    eta = landscapes.log_rate(cells, 1.0, 0.3).to_numpy()[chosen]
    visits = landscapes.visit(rng, cells, chosen, eta, 0.1, truncated=True)
    visits[["x", "y"]] = cells[["x", "y"]].to_numpy()[chosen] + rng.uniform(-500, 500, (100_000, 2))
    visits.to_csv(folder / "visits.csv", index=False)
    cells.to_parquet(folder / "cells.parquet")
    inputs = ["--visits", folder / "visits.csv", "--cells", folder / "cells.parquet"]
    return ["richness-map", *inputs, "--response", "found", "--crs", "local"]


if __name__ == "__main__":
    figures = {}
    for name, prepare in {
        "lgcp_million_cells": many_cells,
        "richness_100000_visits": many_visits,
    }.items():
        with tempfile.TemporaryDirectory() as scratch:
            words = prepare(np.random.default_rng(1), Path(scratch))
            run = measured([*GEOTOOLS, *words, *COVARIATES, "--output", Path(scratch, "map.gpkg")])
            figures[name] = {"seconds": run.seconds, "megabytes": run.megabytes}
            print(name, figures[name], file=sys.stderr)
    record("spatial_scale", **figures)
