"""A simulation study of counts that defeat Laplace's method or a lognormal nugget.

Each replicate draws a landscape of 1,600 cells, and either 2,000 preferential visits or six to each
of 250 plots. All options are the defaults. The error is the root mean square, over that of a flat
map at the true mean. Run ``python -m benchmarks.richness_unruly [REPLICATES]``.
"""

import logging
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import geotools
from benchmarks.harness import record
from geotools.richness import landscapes

# No interval on a log scale reaches 0, so a barren cell is covered by one that starts below this.
NIL = 0.05


def scenarios(rng, cells):
    """Yield each scenario's name, the true map, and the tool with its inputs."""
    rate = np.exp(cells["liking"] - 3.5)
    counted = cells.assign(visits=rng.poisson(rate))
    yield "5% of cells visited", rate, geotools.lgcp, {"cells": counted, "count": "visits"}

    eta = landscapes.log_rate(cells, 0, 0.3).to_numpy()
    chosen = rng.choice(len(cells), 2000, p=landscapes.appeal(cells))
    common = {"cells": cells, "response": "found"}
    rare = landscapes.visit(rng, cells, chosen, eta[chosen] - 3.5, 0.25, truncated=False)
    truth = landscapes.expected(eta - 3.5, 0.25, truncated=False)
    yield "94% of counts 0", truth, geotools.richness_map, common | {"visits": rare}

    for name, share, extra in (
        ("50% casual", 0.5, 0.2),
        ("90% casual", 0.9, 0.2),
        ("90% single", 0.9, 0),
    ):
        lists = landscapes.visit(rng, cells, chosen, eta[chosen] + 2.3, 0.1, truncated=True)
        casual = 1 + rng.poisson(extra, len(chosen))
        lists["found"] = np.where(rng.random(len(chosen)) < share, casual, lists["found"])
        truth = share * (1 + extra) + (1 - share) * landscapes.expected(
            eta + 2.3, 0.1, truncated=True
        )
        yield name, truth, geotools.richness_map, common | {"visits": lists}

    plots = np.repeat(rng.choice(len(cells), 250, replace=False), 6)
    alive = (cells["liking"] > cells["liking"].median()).to_numpy()
    survey = landscapes.visit(rng, cells, plots, eta[plots] + 2, 0.1, truncated=False)
    survey["found"] *= alive[plots]
    truth = alive * landscapes.expected(eta + 2, 0.1, truncated=False)
    yield "half barren", truth, geotools.richness_map, common | {"visits": survey}


def replicate(seed):
    logging.disable()
    rng = np.random.default_rng([seed, 1])
    figures = []
    for name, truth, tool, inputs in scenarios(rng, landscapes.landscape(rng, 40)):
        try:
            table = tool(covariates=list(landscapes.EFFECTS), **inputs).table
        except geotools.FitError:
            figures.append({"scenario": name, "fitted": 0})
            continue
        mean, lower, upper = table.filter(regex="^(richness|intensity)$|lower$|upper$").to_numpy().T
        figures.append(
            {
                "scenario": name,
                "fitted": 1,
                "level": np.nanmean(mean) / np.mean(truth),
                "error": np.sqrt(np.nanmean((mean - truth) ** 2)) / np.std(truth),
                "coverage": np.mean((lower <= np.where(truth, truth, NIL)) & (truth <= upper)),
            }
        )
    return figures


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    runs = Parallel(-1)(delayed(replicate)(seed) for seed in range(count))
    groups = pd.DataFrame([row for run in runs for row in run]).groupby("scenario", sort=False)
    table = groups.mean().assign(lowest=groups["level"].min(), highest=groups["level"].max())
    record("richness_unruly", replicates=count, **table.round(3).to_dict("index"))
