"""Time and memory for two million records of 500 species on 15,000 cells over 30 years.

Twenty species are fitted, and their processor time is scaled to all. Every fourth cell of the same
records shows how time grows: another simulation would hold other species, whose times differ. Run
``python -m benchmarks.trends_scale``.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measured, record
from geotools.species.workload import scheme

_RUN = """
import json, sys, time
import geotools
from geotools.core.progress import listening
path, method, *species = sys.argv[1:]
marks = []
with listening(lambda label, *_: "species" in label and marks.append(time.process_time())):
    result = geotools.species_trends(records=path, grid="bng1km", species=species, method=method)
fitting = marks[-1] - marks[0]
print(json.dumps([time.process_time() - fitting, fitting, result.summary["species_fitted"]]))
"""


def figures(path, method, species):
    run = measured([sys.executable, "-c", _RUN, path, method, *species])
    once, fitting, fitted = json.loads(run.stdout)
    return {
        "species_fitted": fitted,
        "seconds_once": round(once, 1),
        "seconds_per_species": round(fitting / fitted, 3),
        "minutes_for_500": round((once + 500 * fitting / fitted) / 60, 1),
        "megabytes": round(run.megabytes),
    }


if __name__ == "__main__":
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        full = scheme(2_000_000, 500, 15_000, 30)
        quarter = full[full["cell"].isin(sorted(full["cell"].unique())[::4])]
        species = sorted(full["species"].unique())[::25]
        for size, table in (("quarter", quarter), ("full", full)):
            table.to_csv(path := Path(folder, "records.csv"), index=False)
            results[size] = {"records": len(table), "cells": table["cell"].nunique()}
            results[size] |= {m: figures(path, m, species) for m in ("occupancy", "frescalo")}
    record("trends_scale", **results)
