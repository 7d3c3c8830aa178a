"""skill-sdm's paper method for 20 species against mgcv's bam(discrete = TRUE), on the same split.

Both fit 60 models from tables in memory: two to each species' training lists, and one to all lists.
Each is timed once, with its libraries loaded. Only geotools' time includes estimating skill and
choosing the species, which mgcv is handed.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import geotools
from benchmarks.harness import DATA, RSCRIPT, measured, record, timed
from geotools.observers.simulation import simulate_birders, simulate_detections

AUCS = ["auc_without", "auc_with"]


def western_ghats():
    return [pd.read_csv(DATA / "western_ghats" / f"{n}.csv") for n in ("checklists", "detections")]


def with_split(lists, result):
    return lists.assign(
        held_out=lists["checklist"].isin(result.outputs["predictions"]["checklist"])
    )


def run_mgcv(lists, detections, species):
    """Return mgcv's seconds and AUCs. It fits skill itself unless the lists have a sac_index."""
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "lists.csv"), Path(folder, "detections.csv")
        lists.to_csv(paths[0], index=False)
        detections.to_csv(paths[1], index=False)
        script = Path(__file__).parent / "r" / "observer_bam.R"
        answer = json.loads(measured([RSCRIPT, script, *paths, *species]).stdout)
    return answer["seconds"], pd.DataFrame(answer["scores"])


def compare(lists, detections):
    fit = partial(geotools.skill_sdm, lists, detections, method="paper")
    fit()  # Loads the libraries.
    seconds, result = timed(fit)
    lists = with_split(lists, result)
    skill = geotools.observer_skill(lists[~lists["held_out"]], method="paper").table.set_index(
        "observer"
    )
    lists["sac_index"] = (
        lists["observer"].map(skill["sac_index"]).fillna(skill["sac_index"].median())
    )
    peer_seconds, peer = run_mgcv(lists, detections, result.table["species"])
    gaps = (result.table[AUCS] - peer[AUCS]).abs().to_numpy()
    return {
        "checklists": len(lists),
        "species": len(peer),
        "geotools_seconds": seconds,
        "bam_seconds": peer_seconds,
        "speedup": peer_seconds / seconds,
        "mean_auc_difference": gaps.mean(),
        "largest_auc_difference": gaps.max(),
    }


def main():
    birders = simulate_birders(35_755, 945, seed=1, classes=14)
    detections = simulate_detections(birders, [f"Avis simulata{k}" for k in range(150)], seed=1)
    record(
        "observers_sdm",
        western_ghats=compare(*western_ghats()),
        smallest_region=compare(birders.checklists, detections),
    )


if __name__ == "__main__":
    main()
