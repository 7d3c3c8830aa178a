"""The atlas on simulated worlds that are equally rich everywhere, but are recorded unevenly.

Any pattern in such a map is false. Each world has 30 by 30 cells. The truth is the mean count over
observers, each counting once. A sweep then changes one visit in 1,000 at each share of casual
visits, to look for cliffs. Run ``python -m benchmarks.atlas_worlds [REPLICATES]``.
"""

import logging
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import geotools
from benchmarks.harness import record
from benchmarks.uneven_recording import CELLS, WORLDS, atlas_of, casual_visits


def replicate(name, seed):
    logging.disable()
    visits, truth = WORLDS[name](np.random.default_rng([seed, 14]))
    try:
        table = atlas_of(visits, folds=0).table
    except geotools.FitError:
        return {"world": name, "fitted": 0}
    return {
        "world": name,
        "fitted": 1,
        "level": table["richness"].median() / truth,
        "hot_spots": table["hot_spot"].mean(),
        "coverage": ((table["lower"] <= truth) & (truth <= table["upper"])).mean(),
        "width": ((table["upper"] - table["lower"]) / truth).median(),
        "naive_level": visits["count"].mean() / truth,
    }


def moved(share, mean):
    """Return how far the cells move when a casual visit becomes a full one, or the reverse."""
    logging.disable()
    rng = np.random.default_rng([round(100 * share), mean])
    visits = casual_visits(rng, share, mean)
    before = atlas_of(visits, folds=0).table["richness"]
    changes = []
    for row, count in (visits["count"].idxmin(), mean), (visits["count"].idxmax(), 1):
        after = atlas_of(
            visits.assign(count=visits["count"].mask(visits.index == row, count)), folds=0
        )
        changes.append((after.table["richness"] / before - 1).abs())
    return {"median": max(c.median() for c in changes), "worst": max(c.max() for c in changes)}


def worlds(count):
    runs = Parallel(-1)(delayed(replicate)(name, seed) for name in WORLDS for seed in range(count))
    runs = pd.DataFrame(runs)
    kinds = {"fitted": "mean", "level": "median", "hot_spots": "mean", "coverage": "mean"}
    kinds |= {"width": "median", "naive_level": "median"}
    table = runs.groupby("world", sort=False).agg(kinds)
    table["worst_level"] = runs.groupby("world")["level"].agg(
        lambda v: v.iloc[np.log(v).abs().argmax()]
    )
    return table.round(4).to_dict("index") | {"pooled": runs.agg(kinds).round(4).to_dict()}


def sweep():
    steps = [(share, mean) for mean in (4, 12) for share in np.linspace(0, 0.9, 10)]
    changes = pd.DataFrame(Parallel(-1)(delayed(moved)(*step) for step in steps))
    return {"steps": len(steps), **changes.max().round(4).add_suffix("_cell")}


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    record("atlas_worlds", replicates=count, cells=CELLS, **worlds(count), sweep=sweep())
