"""Square cells with a value, its uncertainty, and a mark on the guesses."""

from pathlib import Path

import numpy as np

from geotools.covariates.workload import layers
from geotools.declare.example import Run

RUNS = [Run("web-map", {"layers": "cells.gpkg", "output": "map.html"}, "2,500 cells")]


def write(folder: Path, scale: float) -> None:
    side = round(50 * scale**0.5)
    cells = layers(side, side, count=10)[0]
    value, doubt, near = np.random.default_rng(1).random((3, len(cells)))
    cells.assign(richness=20 * value, cv=doubt, informed=near > 0.5).to_file(folder / "cells.gpkg")
