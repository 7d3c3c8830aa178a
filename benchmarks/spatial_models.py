"""``lgcp`` and ``richness-map`` against GPBoost and mgcv, at equal accuracy.

Each side fits, and gives every cell's mean and standard deviation; for ``richness-map`` also the
coefficients' standard errors. The error is the root mean square of the log rate against the truth.

``ratio`` is against the fastest peer setting whose error is within 2% of the best peer's, and
counts only if ours is too. On either side, a fit of under two seconds has the best of two more.
"""

import multiprocessing
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import geotools
from benchmarks.harness import RSCRIPT, record, timed
from geotools.richness import landscapes

COVARIATES = list(landscapes.EFFECTS)
# A setting is stopped after this many times the fastest accurate one so far, or these seconds.
PATIENCE, LONGEST_SECONDS = 8, 120
START_SECONDS, SHORT_SECONDS = 3, 2


def gpboost(data, cells, setting, nugget, errors):
    import gpboost

    shape, neighbours, algebra = setting

    def design(frame):
        return np.column_stack([np.ones(len(frame)), frame[COVARIATES]])

    def fit():
        model = gpboost.GPModel(
            "poisson",
            group_data=np.arange(len(data)) if nugget else None,
            gp_coords=data[["x", "y"]].to_numpy() / 1000,
            cov_fct_shape=shape,
            gp_approx="vecchia" if neighbours else "none",
            num_neighbors=neighbours or None,
            matrix_inversion_method=algebra,
        )
        model.fit(data["found"].to_numpy(), design(data))
        if errors:
            model.get_coef(std_err=True)
        return model.predict(
            False,
            True,
            gp_coords_pred=cells[["x", "y"]].to_numpy() / 1000,
            X_pred=design(cells),
            group_data_pred=-1 - np.arange(len(cells)) if nugget else None,
        )["mu"]

    return warmed(fit)


def warmed(fit):
    """Time a fit. A first call's costs matter in a short one."""
    seconds, eta = timed(fit)
    return timed(fit, repeats=2) if seconds < SHORT_SECONDS else (seconds, eta)


def in_gpboost(limit, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(gpboost, arguments).get(limit + START_SECONDS)


def in_r(limit, data, cells, setting):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("data.csv", "cells.csv", "out.csv")]
        data.to_csv(files[0])
        cells.to_csv(files[1])
        words = [
            RSCRIPT,
            Path(__file__).parent / "r" / "spatial_peers.R",
            str(setting),
            *files,
        ]
        seconds = float(subprocess.check_output(words, timeout=limit + START_SECONDS))
        return seconds, pd.read_csv(files[2])["eta"].to_numpy()


def fastest(runs, best_error):
    """Return the name of the fastest run within 2% of an error."""
    done = {name: run for name, run in runs.items() if "seconds" in run}
    near = [name for name, run in done.items() if run["error"] <= 1.02 * best_error]
    return min(near, key=lambda name: done[name]["seconds"])


def race(ours, peers, truth):
    """Return the figures of a race. ``peers`` maps a name to a function and its arguments."""

    def outcome(seconds, eta):
        return {"seconds": seconds, "error": float(np.sqrt(np.mean((eta - truth) ** 2)))}

    own, runs, limit = outcome(*warmed(ours)), {}, LONGEST_SECONDS
    for name, (peer, *arguments) in peers.items():
        try:
            runs[name] = outcome(*peer(limit, *arguments))
        except (multiprocessing.TimeoutError, subprocess.TimeoutExpired):
            runs[name] = {"stopped_after": limit}
        print(name, runs[name], file=sys.stderr)
        best = min(run["error"] for run in runs.values() if run.get("error"))
        limit = min(LONGEST_SECONDS, PATIENCE * runs[fastest(runs, best)]["seconds"])
    quickest = fastest(runs, best)
    return {
        "ratio": runs[quickest]["seconds"] / own["seconds"],
        "peer": quickest,
        "ours_within_2_percent": own["error"] <= 1.02 * best,
        "runs": {"geotools": own, **runs},
    }


def middle(table, prefix):
    return np.log(table[f"{prefix}lower"] * table[f"{prefix}upper"]).to_numpy() / 2


def lgcp_race(side, bases):
    rng = np.random.default_rng(side)
    cells = landscapes.landscape(rng, side, liking_scale=5)
    truth = (landscapes.log_rate(cells, -0.8, 0) + cells["liking"]).to_numpy()
    cells["found"] = rng.poisson(np.exp(truth))
    plain = pd.DataFrame(cells.drop(columns="geometry"))

    def ours():
        return middle(
            geotools.lgcp(cells=cells, count="found", covariates=COVARIATES).table, "intensity_"
        )

    settings = [
        *product([1.5], (5, 3, 7, 10, 20), ["cholesky"]),
        (1.5, 5, "iterative"),
        (0.5, 5, "cholesky"),
        (1.0, 10, "cholesky"),
    ]
    peers = {
        "GPBoost, shape {}, {} neighbours, {}".format(*setting): (
            in_gpboost,
            plain,
            plain,
            setting,
            False,
            False,
        )
        for setting in settings
    }
    peers |= {f"bam, k = {k}": (in_r, plain, plain, k) for k in bases}
    return race(ours, peers, truth)


def richness_race():
    rng = np.random.default_rng(20_000)
    cells, nugget = landscapes.landscape(rng, 120), 0.1
    truth = landscapes.log_rate(cells, 1.0, 0.3).to_numpy()
    chosen = rng.choice(len(cells), 20_000, p=landscapes.appeal(cells))
    visits = landscapes.visit(rng, cells, chosen, truth[chosen], nugget, truncated=False)
    plain = pd.DataFrame(cells.drop(columns="geometry"))
    data = visits.merge(plain)

    def ours():
        result = geotools.richness_map(visits, "found", cells=cells, covariates=COVARIATES)
        return (
            middle(result.table, "") - result.summary["hyperparameters"]["nugget"]["estimate"] / 2
        )

    peers = {
        "GPBoost, {1} neighbours, {2}".format(*setting): (
            in_gpboost,
            data,
            plain,
            setting,
            True,
            True,
        )
        for setting in product([0.5], (5, 10, 20), ("cholesky", "iterative"))
    }
    return race(ours, peers, truth)


RACES = {
    "lgcp_2500": lambda: lgcp_race(50, (10, 14, 17, 21, 26)),
    "richness_20000": richness_race,
    "lgcp_14400": lambda: lgcp_race(120, (21, 30, 40)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RACES:
        record(name, **RACES[name]())
