"""The accuracy of the observer tools: on simulated truth, and against mgcv on real checklists."""

import logging

import pandas as pd

import geotools
from benchmarks.harness import record
from benchmarks.observers_sdm import AUCS, run_mgcv, western_ghats, with_split
from geotools.observers.simulation import INTERCEPT_SD, LEARNING, SLOPE_SD, simulate_birders

REGIONS = 40
SEEDS = (1, 2, 3)


def recovery(checklists, observers):
    """Fit the paper's model to regions drawn from it, and pool their observers."""
    people, estimates = [], []
    for seed in range(REGIONS):
        birders = simulate_birders(checklists, observers, seed)
        result = geotools.observer_skill(birders.checklists, method="paper")
        truth = birders.truth.set_index("observer")["sac_index"]
        table = result.table.assign(truth=result.table["observer"].map(truth))
        people.append(table)
        figures = result.summary["hyperparameters"] | result.summary["coefficients"]
        estimates.append(
            {
                "intercept_sd": figures["observer_variance"]["estimate"] ** 0.5,
                "slope_sd": figures["observer_hours_variance"]["estimate"] ** 0.5,
                "learning": figures["log_checklist_number"]["estimate"],
                "rank_correlation": table["sac_index"].rank().corr(table["truth"].rank()),
            }
        )
    pooled = pd.concat(people)
    covered = pooled["truth"].between(pooled["lower"], pooled["upper"])
    return pd.DataFrame(estimates).mean().to_dict() | {
        "checklists": checklists,
        "observers": observers,
        "coverage": covered.mean(),
        "coverage_with_one_or_two_lists": covered[pooled["checklists"] <= 2].mean(),
        "coverage_with_over_50_lists": covered[pooled["checklists"] > 50].mean(),
    }


def gains(lists, detections):
    """The default's verdict on its 20 species by seed, and the paper's on the same splits."""
    runs = [geotools.skill_sdm(lists, detections, seed=seed) for seed in SEEDS]
    first = runs[0]
    same = {"species": list(first.table["species"]), "splits": first.summary["splits"]}
    paper = geotools.skill_sdm(lists, detections, method="paper", seed=SEEDS[0], **same)
    return {
        "splits": first.summary["splits"],
        "by_seed": [{key: run.summary[key] for key in ("auc_gain", "verdict")} for run in runs],
        "mean_auc": first.table[AUCS].mean().to_dict(),
        "mean_auc_of_paper": paper.table[AUCS].mean().to_dict(),
        "least_rise_over_paper": (first.table[AUCS] - paper.table[AUCS]).min().to_dict(),
        "species_that_rise": (first.table[AUCS] > paper.table[AUCS]).sum().to_dict(),
        "auc_gain_of_paper": paper.summary["auc_gain"],
    }


def agreement(lists, detections):
    """Against an analysis done wholly in mgcv, its own estimate of skill included."""
    result = geotools.skill_sdm(lists, detections, method="paper")
    _, peer = run_mgcv(with_split(lists, result), detections, result.table["species"])
    gaps = (result.table[AUCS] - peer[AUCS]).abs().max(axis=1)
    return {
        "species_within_0.01": int((gaps <= 0.01).sum()),
        "median_difference": gaps.median(),
        "largest_difference": gaps.max(),
        "mgcv_share_improved": (peer["auc_with"] > peer["auc_without"]).mean(),
        "mgcv_auc": dict(zip(peer["species"], peer[AUCS].to_numpy().tolist(), strict=True)),
    }


def main():
    logging.disable(logging.WARNING)
    record(
        "observers_study",
        truth={"intercept_sd": INTERCEPT_SD, "slope_sd": SLOPE_SD, "learning": LEARNING},
        regions=REGIONS,
        recovery=[recovery(1_000, 100), recovery(8_000, 400)],
        gains=gains(*western_ghats()),
        agreement=agreement(*western_ghats()),
    )


if __name__ == "__main__":
    main()
