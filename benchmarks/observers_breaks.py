"""The observer tools on simulations that break the paper's models, beside naive baselines.

For skill, the baseline is each observer's mean count with its standard error. For a map, it is the
share of all lists that have the species.
"""

import logging
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import t

import geotools
from benchmarks.harness import record
from geotools.observers.simulation import SOUTH, WEST, simulate_patches

SEEDS = range(2000, 2020)


def recounted(birders, draw):
    lists = birders.checklists
    return replace(birders, checklists=lists.assign(species_count=draw(lists["expected"])))


def overdispersed(seed):
    rng = np.random.default_rng(seed)
    return recounted(simulate_patches(seed), lambda mu: rng.poisson(rng.gamma(6, mu / 6)))


def short_even_lists(seed):
    """As in the Western Ghats: five species a list, few lists a person, and 0.4 of the variance."""
    rng, birders = np.random.default_rng(seed), simulate_patches(seed, 0.2, 0.15, observers=400)
    fewer = replace(birders, truth=birders.truth.assign(sac_index=birders.truth["sac_index"] / 3))

    def draw(mu):
        return rng.binomial((mu / 3 / 0.6 + rng.random(len(mu))).astype(int), 0.6)

    return recounted(fewer, draw)


def rich_districts(seed, skill_sd, stretch=1):
    """Richness changes smoothly, people roam 5 km from home, and no two lists share a position.

    ``stretch`` multiplies every distance.
    """
    rng = np.random.default_rng(seed)
    birders = simulate_patches(seed, skill_sd, site_sd=0, at_home=0.85)
    lists = birders.checklists.drop(columns="site")
    east = lists["longitude"] + rng.normal(0, 0.05, len(lists))
    north = lists["latitude"] + rng.normal(0, 0.03, len(lists))
    richness = 0.6 * np.sin(4 * np.pi * (east - WEST)) * np.sin(4 * np.pi * (north - SOUTH))
    moved = lists.assign(
        longitude=WEST + stretch * (east - WEST),
        latitude=SOUTH + stretch * (north - SOUTH),
        expected=lists["expected"] * np.exp(richness),
    )
    return recounted(replace(birders, checklists=moved), rng.poisson)


SKILL = {
    "equal_sites": partial(simulate_patches, site_sd=0),
    "equal_observers": partial(simulate_patches, skill_sd=0),
    "unequal_both": simulate_patches,
    "skilled_prefer_rich_sites": partial(simulate_patches, prefers_rich=True),
    "equal_observers_no_shared_site": partial(simulate_patches, skill_sd=0, at_home=1),
    "no_shared_site": partial(simulate_patches, at_home=1),
    "equal_observers_rich_districts": partial(rich_districts, skill_sd=0),
    "rich_districts": partial(rich_districts, skill_sd=0.25),
    "equal_observers_rich_landscapes": partial(rich_districts, skill_sd=0, stretch=4),
    "rich_landscapes": partial(rich_districts, skill_sd=0.25, stretch=4),
    "overdispersed": overdispersed,
    "short_even_lists": short_even_lists,
    "fifteen_observers": partial(simulate_patches, checklists=300, observers=15),
}


def naive_skill(lists):
    table = lists.groupby("observer")["species_count"].agg(["mean", "sem", "size"])
    index, reach = table["mean"].clip(lower=0.5), table["sem"] * t.ppf(0.975, table["size"] - 1)
    table = pd.DataFrame({"sac_index": index, "lower": index - reach, "upper": index + reach})
    table = table.fillna({"lower": 0, "upper": np.inf}).reset_index()
    return table.assign(distinct=(index - index.mean()).abs().gt(reach).to_numpy()), np.log(
        index
    ).std()


def judged_skill(birders, method):
    if method == "naive":
        table, spread = naive_skill(birders.checklists)
        limits = table["sac_index"].quantile([0.05, 0.95])
    else:
        result = geotools.observer_skill(birders.checklists, method=method)
        table, limits = result.table, result.summary["nine_in_ten"]
        spread = result.summary["observer_sd"]["estimate"]
    truth = birders.truth["sac_index"]
    return {
        "distinct": table["distinct"].mean(),
        "coverage": truth.between(table["lower"], table["upper"]).mean(),
        "stated_sd": spread,
        "true_sd": np.log(truth).std(),
        "within_nine_in_ten": truth.between(*limits).mean(),
        "log_error": np.sqrt(np.mean(np.log(table["sac_index"] / truth) ** 2)),
    }


def skill_study(seeds):
    figures = {}
    for name, simulate in SKILL.items():
        regions = [simulate(seed) for seed in seeds]
        figures[name] = {
            method: pd.DataFrame(judged_skill(birders, method) for birders in regions)
            .mean()
            .to_dict()
            for method in ("places", "paper", "naive")
        }
    return figures


def patch(east, north):
    return np.where(np.hypot(east - 0.5, north - 0.5) < 0.25, 0.6, 0.01)


RANGES = {
    "patch": patch,
    "gradient": lambda east, north: expit(4 * east - 3),
    "everywhere_alike": lambda east, north: np.full(len(east), 0.2),
}


def mapped(seed, method):
    """Map each of the ``RANGES``, and return the errors by species."""
    lists, rng = simulate_patches(seed, site_sd=0).checklists, np.random.default_rng(seed)
    east, north = np.mgrid[0.02:0.98:25j, 0.02:0.98:25j].reshape(2, -1)
    at_lists = lists["longitude"] - WEST, lists["latitude"] - SOUTH
    found = {name: rng.random(len(lists)) < rate(*at_lists) for name, rate in RANGES.items()}
    detections = pd.concat(lists.loc[f, ["checklist"]].assign(species=n) for n, f in found.items())
    if method != "naive":
        cells = pd.DataFrame({"longitude": WEST + east, "latitude": SOUTH + north})
        options = {"species": list(RANGES), "cells": cells, "method": method, "splits": 1}
        layer = geotools.skill_sdm(lists, detections, **options).outputs["map"]
    for name, rate in RANGES.items():
        truth = rate(east, north)
        chance = (
            np.full(len(truth), found[name].mean())
            if method == "naive"
            else layer[f"encounter_{name}"]
        )
        figures = {"range": name, "mean_absolute_error": np.abs(chance - truth).mean()}
        if method != "naive":
            figures["coverage"] = np.mean(
                (layer[f"lower_{name}"] <= truth) & (truth <= layer[f"upper_{name}"])
            )
        if name == "patch":
            figures |= {"inside": chance[truth > 0.5].mean(), "outside": chance[truth < 0.5].mean()}
        yield figures


def verdict(seed, effect, method):
    """Do four species depend on skill? They do depend on the site, whose richness they share."""
    birders, rng = simulate_patches(seed, checklists=1500), np.random.default_rng(seed)
    lists = birders.checklists
    skill = np.log(lists["observer"].map(birders.truth.set_index("observer")["sac_index"]) / 15)
    site = np.log(lists["expected"] / 15) - skill
    chance = expit(-1.5 + 2 * site + effect * skill)
    names = ["Avis prima", "Avis secunda", "Avis tertia", "Avis quarta"]
    detections = pd.concat(lists[rng.random(len(lists)) < chance].assign(species=n) for n in names)
    options = {"species": names, "method": method, "test_share": 0.2, "splits": 5}
    return geotools.skill_sdm(lists, detections[["checklist", "species"]], **options).summary[
        "verdict"
    ]


def distribution_study(seeds):
    maps = {
        method: pd.DataFrame(row for seed in seeds for row in mapped(seed, method))
        .groupby("range")
        .apply(lambda rows: rows.mean().dropna().to_dict())
        .to_dict()
        for method in ("places", "paper", "naive")
    }
    verdicts = {
        name: {
            method: pd.Series([verdict(seed, effect, method) for seed in seeds])
            .value_counts()
            .to_dict()
            for method in ("places", "paper")
        }
        for name, effect in (("skill_does_not_matter", 0), ("skill_matters", 3))
    }
    return {"maps": maps, "verdicts": verdicts}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = sys.argv[1:] or ["skill", "sdm"]
    if "skill" in parts:
        record("observers_breaks_skill", regions=len(SEEDS), **skill_study(SEEDS))
    if "sdm" in parts:
        record("observers_breaks_sdm", regions=len(SEEDS[:8]), **distribution_study(SEEDS[:8]))
