"""observer-skill against lme4's glmer(nAGQ = 0), at the paper's smallest and largest regions.

Both are timed once, from a table in memory to the observers' scores, with their libraries loaded.
The whole commands, with start-up and reading, are timed too. glmer has the same terms, but its
splines are unpenalised, its counts are Poisson, and it is handed the codes of the places.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import geotools
from benchmarks.harness import GEOTOOLS, RSCRIPT, measured, record, timed
from geotools.declare.common import Located
from geotools.gis.layers import locate
from geotools.observers.places import place_codes
from geotools.observers.read.positions import positions
from geotools.observers.simulation import INTERCEPT_SD, SLOPE_SD, simulate_birders
from geotools.tables.table import Table

SIZES = {"smallest": (35_755, 945), "largest": (312_987, 3_660)}


def with_places(lists):
    located = locate(Table(lists, "lists"), Located())
    return lists.join(place_codes(lists.join(positions(located, located)[["x", "y"]])))


def compare(folder, method, checklists, observers):
    lists, path = (
        simulate_birders(checklists, observers, 1, classes=14).checklists,
        folder / "l.csv",
    )
    lists.to_csv(path, index=False)
    geotools.observer_skill(lists.head(500), method=method)  # Loads the libraries.
    seconds, result = timed(partial(geotools.observer_skill, lists, method=method))
    command = measured([*GEOTOOLS, "observer-skill", "--checklists", path, "--method", method])
    if method != "paper":
        with_places(lists).to_csv(path, index=False)
    peer = measured([RSCRIPT, Path(__file__).parent / "r" / "observer_glmer.R", path])
    glmer = json.loads(peer.stdout)
    effects = result.table["observer"].map(pd.Series(glmer["effect"], glmer["observer"]))
    variances = result.summary["hyperparameters"]
    return {
        "checklists": checklists,
        "observers": observers,
        "geotools_seconds": seconds,
        "glmer_seconds": glmer["seconds"],
        "speedup": glmer["seconds"] / seconds,
        "geotools_command_seconds": command.seconds,
        "glmer_command_seconds": peer.seconds,
        "geotools_megabytes": command.megabytes,
        "glmer_megabytes": peer.megabytes,
        "true_sd": [INTERCEPT_SD, SLOPE_SD],
        "geotools_sd": [
            variances[name]["estimate"] ** 0.5
            for name in ("observer_variance", "observer_hours_variance")
        ],
        "glmer_sd": glmer["sd"],
        "correlation": np.corrcoef(np.log(result.table["sac_index"]), effects)[0, 1],
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        figures = {
            name + suffix: compare(Path(folder), method, *size)
            for name, size in SIZES.items()
            for method, suffix in (("places", ""), ("paper", "_paper"))
        }
    record("observers_skill", **figures)


if __name__ == "__main__":
    main()
