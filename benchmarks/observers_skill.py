"""observer-skill against lme4's glmer(nAGQ = 0), at the paper's smallest and largest regions.

Both are timed from a table in memory to the observers' scores, with their libraries loaded. The
whole commands, with start-up and reading, are timed too. glmer's splines are unpenalised.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import geotools
from benchmarks.harness import GEOTOOLS, RSCRIPT, measured, record, timed
from geotools.observers.simulation import INTERCEPT_SD, SLOPE_SD, simulate_birders

SIZES = {"smallest": (35_755, 945), "largest": (312_987, 3_660)}


def compare(folder, checklists, observers):
    lists, path = (
        simulate_birders(checklists, observers, 1, classes=14).checklists,
        folder / "l.csv",
    )
    lists.to_csv(path, index=False)
    seconds, result = timed(partial(geotools.observer_skill, lists), repeats=5)
    command = measured([*GEOTOOLS, "observer-skill", "--checklists", path])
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
        figures = {name: compare(Path(folder), *size) for name, size in SIZES.items()}
    record("observers_skill", **figures)


if __name__ == "__main__":
    main()
