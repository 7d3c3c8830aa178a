"""The chance of confirmation in schemes that break its assumptions, beside the share confirmed.

The naive baseline gives every report the share confirmed so far.
"""

import logging
from functools import partial

import numpy as np
import pandas as pd

import geotools
from benchmarks.harness import record
from benchmarks.invasives_lattice import lattice_invasion
from benchmarks.invasives_study import as_sightings
from geotools.invasives.model import Model
from geotools.invasives.sightings import UNCHECKED, Settings
from geotools.invasives.simulation import simulate_invasion
from geotools.invasives.triage import expected_finds

SEEDS = range(30_000, 30_010)
VERDICTS = (5, 20, 50, 120, 400)
SIGHTINGS = 1200


def unpatterned(seed, share):
    """Whether a report is real has nothing to do with its place or date."""
    invasion = simulate_invasion(seed, size=0.3)
    return invasion.assign(real=np.random.default_rng(seed).random(len(invasion)) < share)


SCHEMES = {
    "rare": partial(simulate_invasion, size=0.3, visibility=0.1),
    "common": partial(simulate_invasion, size=0.3, visibility=0.5),
    "abundant": partial(simulate_invasion, size=0.3, visibility=8),
    "lattice": lattice_invasion,
    "no_pattern": partial(unpatterned, share=0.3),
    "no_pattern_mostly_real": partial(unpatterned, share=0.85),
}


def with_verdicts(invasion, checked):
    status = np.where(checked, np.where(invasion["real"], "positive", "negative"), "")
    return invasion.assign(status=status).drop(columns="verdict_date")


def judged(invasion, checked):
    """Score the unchecked, whether or not the tool would show their chances."""
    sightings = as_sightings(with_verdicts(invasion, checked))
    truth = as_sightings(with_verdicts(invasion, True)).verdict > 0
    model, waiting = (
        Model.fit(sightings, np.empty((0, 2)), Settings()),
        sightings.verdict == UNCHECKED,
    )
    chance, real = model.score(sightings[waiting]).probability, truth[waiting]
    figures = {
        "fewer_verdicts": min(model.verdicts),
        "expected_over_real": (chance.sum() + 1) / (real.sum() + 1),
        "brier": np.mean((chance - real) ** 2),
        "naive_brier": np.mean((truth[~waiting].mean() - real) ** 2),
    }
    if model.is_calibrated:
        first = np.argsort(-chance)[:10]
        _, lower, upper = expected_finds(model, chance[first])
        figures["top_ten_covered"] = float(lower <= real[first].sum() <= upper)
    return figures


def runs():
    """Each scheme with few to many verdicts: on its first reports, or on any."""
    for name, simulate in SCHEMES.items():
        for seed in SEEDS:
            invasion = simulate(seed)
            invasion = invasion.sample(min(len(invasion), SIGHTINGS), random_state=1)
            for order in (
                np.arange(len(invasion)),
                invasion["submission_date"].argsort().argsort(),
            ):
                for count in VERDICTS:
                    yield {"scheme": name} | judged(invasion, np.asarray(order) < count)


def described(rows):
    ratio = rows["expected_over_real"].quantile([0.05, 0.5, 0.95])
    means = rows[["brier", "naive_brier", "top_ten_covered"]].mean().dropna()
    return {"runs": len(rows), "expected_over_real": ratio.tolist(), **means}


def two_species():
    """A species that is seldom real, reported among another's finds: by itself or pooled."""
    totals = {"real": 0, "expected_by_itself": 0.0, "expected_pooled": 0.0}
    for seed in SEEDS:
        common = simulate_invasion(seed, size=0.3, visibility=8).assign(species="Alpha")
        rare = common.sample(frac=0.3, random_state=1).assign(
            species="Beta", id=lambda t: "B" + t["id"]
        )
        rare["real"] = np.random.default_rng(seed).random(len(rare)) < 0.1
        both = pd.concat([common, with_verdicts(rare, rare["status"] != "unverified")])
        alone, pooled = (
            geotools.credibility(both, clusters=0, one_species=is_pooled).table
            for is_pooled in (False, True)
        )
        rows = alone.eval("species == 'Beta' and status == ''") & alone["probability"].notna()
        totals["real"] += alone["real"][rows].sum()
        totals["expected_by_itself"] += alone["probability"][rows].sum()
        totals["expected_pooled"] += pooled["probability"][rows].sum()
    return totals


def main():
    logging.disable(logging.WARNING)
    table = pd.DataFrame(runs())
    classes = pd.cut(table["fewer_verdicts"], [0, 1, 5, 10, 30, np.inf], right=False)
    shown = table.dropna(subset="top_ten_covered")
    record(
        "invasives_breaks",
        by_fewer_verdicts={str(name): described(rows) for name, rows in table.groupby(classes)},
        where_shown=described(shown),
        by_scheme_where_shown={name: described(rows) for name, rows in shown.groupby("scheme")},
        two_species=two_species(),
    )


if __name__ == "__main__":
    main()
