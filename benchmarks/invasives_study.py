"""The sighting scores on simulated invasions whose seeds had no part in choosing the method."""

import itertools
import logging
import sys
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import geotools
from benchmarks.harness import record
from benchmarks.invasives_lattice import lattice_invasion
from geotools.invasives.backtest import History, morning_hives, replay
from geotools.invasives.globe import metres_per_degree
from geotools.invasives.metrics import PROBABILITY_CLASSES, calibration
from geotools.invasives.read.sightings import read_sightings
from geotools.invasives.season import PAPER_VARIANCE, paper_season
from geotools.invasives.sightings import Settings, as_days
from geotools.invasives.simulation import sightings_on, simulate_invasion
from geotools.invasives.spec import SightingInput

# Each scenario's simulator, first seed and number of invasions. Real sightings are about 4% of all
# where the species is common, and 1% where it is rare. Of the checked sightings of hornets in
# Washington, 0.7% were real.
SCENARIOS = {
    "common": (simulate_invasion, 20_000, 25),
    "rare": (partial(simulate_invasion, visibility=0.2), 21_000, 25),
    "lattice": (lattice_invasion, 22_000, 10),
}


def peak_days(count):
    """Return peaks from 1 July to 31 October. The paper assumes August."""
    return np.linspace(182, 304, count).round().astype(int)


def invasions_of(scenario):
    """Yield the invasions, passing over any with no confirmed sighting to rank."""
    simulate, first_seed, count = SCENARIOS[scenario]
    seeds = itertools.count(first_seed)
    for peak in peak_days(count):
        drawn = (simulate(seed, peak_day=peak) for seed in seeds)
        yield next(invasion for invasion in drawn if (invasion["status"] == "positive").any())


def as_sightings(invasion):
    return read_sightings(SightingInput(reports=invasion)).sightings


def raw_densities(hives, today):
    """Return the paper's sum with neither density divided by its peak: per month and square degree.

    It depends on those units, but is the letter of the paper, so it is a baseline too.
    """
    if not len(hives.degrees):
        return np.zeros(len(today))
    variance = hives.variance / metres_per_degree(hives.degrees) ** 2
    peak = 1 / (2 * np.pi * np.sqrt(variance.prod(axis=1)))
    metres, hive = hives.nearest(today)
    season = paper_season(today.seen)
    location = hives.indices(today, season)[0] * peak[hive]
    season = season / np.sqrt(2 * np.pi * PAPER_VARIANCE)
    return (0.4 * season + 0.6 * location) * (metres <= hives.settings.radius)


def replayed(invasion):
    """Return each score's average precision, and the probability's calibration table."""
    history = History(as_sightings(invasion), Settings("paper"))
    scored = replay(history)
    mornings = zip(morning_hives(history, ["paper"], None, 1), history.todays, strict=True)
    raw = [raw_densities(hives, history.checked[rows]) for (hives,), rows in mornings]
    scores = scored[["paper", "nearest_confirmed", "probability"]].assign(
        paper_raw_densities=np.concatenate(raw)
    )
    precision = scores.rank().apply(
        lambda score: average_precision_score(scored["confirmed"], score)
    )
    shown = scored.loc[scored["calibrated"], ["probability", "confirmed", "day"]]
    return precision, calibration(*(column.to_numpy() for _, column in shown.items()))


def waiting(invasion):
    """Return the calibration table of the sightings unchecked in the last mid-September."""
    last_year = invasion.loc[invasion["real"], "detection_date"].max().year
    today = sightings_on(invasion, pd.Timestamp(last_year, 9, 15))
    table = geotools.credibility(reports=today, clusters=0).table.dropna(subset="probability")
    unchecked = table.merge(invasion[["id", "real"]]).query("status == 'unverified'")
    days = as_days(unchecked["submission_date"])
    return calibration(unchecked["probability"].to_numpy(), unchecked["real"].to_numpy(), days)


def resampled(values):
    """Return the totals of 2,000 bootstrap samples of whole invasions, which are the first axis."""
    draws = np.random.default_rng(1).integers(len(values), size=(2000, len(values)))
    return np.asarray(values)[draws].sum(axis=1)


def interval(samples):
    return np.nanquantile(samples, [0.025, 0.975]).tolist()


def class_totals(table):
    """Return a row for each class of probability: its sightings, expected finds and finds."""
    totals = np.zeros((len(PROBABILITY_CLASSES) + 1, 3))
    columns = table["reports"], table["reports"] * table["predicted"], table["confirmed"]
    totals[np.digitize(table["predicted"], PROBABILITY_CLASSES)] = np.column_stack(columns)
    return totals


def pooled(tables):
    totals = np.array([class_totals(table) for table in tables])
    sightings, expected, confirmed = totals.sum(axis=0).T
    drawn_sightings, drawn_expected, drawn_confirmed = resampled(totals).T
    with np.errstate(invalid="ignore"):
        excess = (drawn_expected - drawn_confirmed) / drawn_sightings
    classes = {
        "reports": sightings.astype(int),
        "predicted": expected / sightings,
        "observed": confirmed / sightings,
        "excess_interval": map(interval, excess),
    }
    return {
        "expected_over_confirmed": expected.sum() / confirmed.sum(),
        "interval": interval(drawn_expected.sum(axis=0) / drawn_confirmed.sum(axis=0)),
        "calibration_error": np.abs(expected - confirmed).sum() / sightings.sum(),
        "classes": pd.DataFrame(classes).to_dict("records"),
    }


def interval_coverage(tables):
    """Return how often one replay's interval holds the share that its class has in the long run."""
    rows = pd.concat(tables)
    _, expected, confirmed = sum(map(class_totals, tables)).T
    place = np.digitize(rows["predicted"], PROBABILITY_CLASSES)
    long_run = rows["predicted"] * confirmed[place] / expected[place]
    return long_run.between(rows["lower"], rows["upper"]).mean()


def compared(precision):
    """Return the mean average precisions, and the probability's ratio to each with its interval."""
    totals = pd.DataFrame(resampled(precision), columns=precision.columns)
    ratios = {
        score: {
            "ratio": precision["probability"].mean() / precision[score].mean(),
            "interval": interval(totals["probability"] / totals[score]),
            "wins": int((precision["probability"] > precision[score]).sum()),
        }
        for score in precision.columns.drop("probability")
    }
    return {
        "invasions": len(precision),
        "mean_average_precision": precision.mean().to_dict(),
        "probability_over": ratios,
    }


def study(scenario):
    invasions = list(invasions_of(scenario))
    precisions, classes = zip(*map(replayed, invasions), strict=True)
    precision, peaks = pd.DataFrame(precisions), peak_days(len(invasions))
    record(
        f"invasives_study_{scenario}",
        share_real=pd.concat(invasions)["real"].mean(),
        all_seasons=compared(precision),
        august_peak=compared(precision[(peaks >= 213) & (peaks <= 243)]),
        calibration_in_replay=pooled(classes),
        interval_coverage=interval_coverage(classes),
        calibration_of_unchecked=pooled(map(waiting, invasions)),
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name in sys.argv[1:] or SCENARIOS:
        study(name)
