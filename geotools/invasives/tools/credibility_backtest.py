"""``credibility-backtest``: how each score would have done, had it been used each morning."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.errors import InputError
from geotools.invasives.backtest import SCORES, replay
from geotools.invasives.checks import replay_check
from geotools.invasives.globe import Array
from geotools.invasives.metrics import (
    METRICS,
    Ranking,
    calibration,
    resampled_metrics,
    spans_many_weeks,
)
from geotools.invasives.sightings import CONFIRMED, REJECTED
from geotools.invasives.spec import CredibilityBacktest
from geotools.invasives.tools.model_inputs import read_for_fitting
from geotools.publish import colours
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.publish.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCORES = {
    "credibility": "Credibility index",
    "nearest_confirmed": "Distance to the nearest find",
    "probability": "Probability",
}
_METRICS = {"auc": "AUC", "average_precision": "Average precision", "top50": "Finds in the top 50"}


@one_thread
def run(options: CredibilityBacktest) -> Result:
    source, settings = read_for_fitting(options)
    arrived = source.sightings.arrived
    faults = {
        "with no usable date": np.isnan(arrived),
        # These would all meet a model that has learned nothing.
        "submitted before --since": arrived < (settings.since or -np.inf),
    }
    sightings = source.sightings[source.rows.keep(faults)]
    confirmed, rejected = sightings.count(CONFIRMED), sightings.count(REJECTED)
    if not confirmed or not rejected:
        raise InputError(
            f"A replay needs both confirmed and rejected reports with dates; {source.table.name} "
            f"has {confirmed:,} and {rejected:,}. See --status-field and --submission-field."
        )
    scored = replay(sightings, settings, options.verdict_delay, options.clusters, options.seed)
    real, days = scored["confirmed"].to_numpy(), scored["day"].to_numpy()
    rankings = {score: Ranking.by(scored[score].to_numpy(), real) for score in SCORES}
    estimates = np.array([ranking.metrics() for ranking in rankings.values()])
    samples = resampled_metrics(list(rankings.values()), days, options.seed)
    table = _with_intervals(list(SCORES), estimates, samples)
    gain = estimates[-1] - estimates[:-1], samples[:, -1:] - samples[:, :-1]
    gains = _with_intervals(list(SCORES[:-1]), *gain)
    classes = calibration(scored["probability"].to_numpy(), real, days)
    notes = list(source.notes)
    if unsent := np.count_nonzero(np.isnan(sightings.submitted)):
        notes.append(
            f"{unsent:,} reports have no submission date and are replayed by their detection "
            "date, which flatters the scores if they came later. See --submission-field."
        )
    return Result(
        table,
        source.rows,
        lambda: backtest_report(table, gains, rankings, classes, days, options.verdict_delay),
        summary={
            "confirmed": confirmed,
            "rejected": rejected,
            "scores": table,
            "gain_of_probability_over": gains,
            "calibration": classes,
        },
        checks=[replay_check(confirmed)],
        notes=notes,
    )


def _with_intervals(scores: list[str], estimates: Array, samples: Array) -> pd.DataFrame:
    lower, upper = np.quantile(samples, [0.025, 0.975], axis=0)
    columns = {
        metric + suffix: values[:, position]
        for position, metric in enumerate(METRICS)
        for suffix, values in (("", estimates), ("_lower", lower), ("_upper", upper))
    }
    return pd.DataFrame({"score": scores, **columns})


def backtest_report(
    table: pd.DataFrame,
    gains: pd.DataFrame,
    rankings: dict[str, Ranking],
    classes: pd.DataFrame,
    days: np.ndarray,
    delay: int,
) -> Report:
    precision = table.set_index("score")["average_precision"]
    checked, confirmed = classes["reports"].sum(), classes["confirmed"].sum()
    expected = classes["reports"] @ classes["predicted"]
    finds = Chart(
        "Confirmed finds against reports checked, taking the reports in each score's order.",
        partial(_draw_finds, rankings=rankings),
    )
    calibration = Chart(
        "The share confirmed in each class of probability, with 95% intervals. A calibrated "
        "probability follows the dashed line.",
        partial(_draw_calibration, classes=classes),
        (5.0, 4.2),
    )
    comparison = [
        Listing("Each score, with 95% intervals.", _worded(table)),
        Listing("The probability's gain over the others, with 95% intervals.", _worded(gains)),
    ]
    expectation = f"The probabilities add up to {expected:,.1f} finds; there were {confirmed:,}."
    wait = f", a verdict taking at least {delay} days" if delay else ""
    resampled = "whole weeks" if spans_many_weeks(days) else "reports"
    return Report(
        [
            f"Of {checked:,} checked reports, {confirmed:,} were confirmed. The probability's "
            f"average precision is {precision['probability']:.2f}, against "
            f"{precision['credibility']:.2f} for the credibility index and "
            f"{precision['nearest_confirmed']:.2f} for the distance to the nearest find.",
            *(_verdict(gain) for _, gain in gains.iterrows()),
        ],
        [Section("Scores", comparison), Section("Calibration", [expectation, calibration])],
        opening=[finds],
        methods=(
            "Reports were replayed by submission date. Each checked report was scored from the "
            f"reports and verdicts of earlier days{wait}. The scores' intervals are percentiles "
            f"of 1,000 bootstrap samples of {resampled}. Those of the shares confirmed are "
            "Jeffreys intervals, widened for the clustering of reports in time."
        ),
    )


def _verdict(gain: pd.Series) -> str:
    other = _SCORES[gain["score"]].lower()
    if gain["average_precision_lower"] > 0:
        return f"It did clearly better than the {other}."
    if gain["average_precision_upper"] < 0:
        return f"It did clearly worse than the {other}."
    return f"These data cannot tell it from the {other}."


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    worded = {"Score": table["score"].map(_SCORES)}
    for metric in METRICS:
        digits = 0 if metric == "top50" else 2
        figures = table[[metric, f"{metric}_lower", f"{metric}_upper"]].to_numpy()
        worded[_METRICS[metric]] = [
            f"{value:z.{digits}f} ({lower:z.{digits}f} to {upper:z.{digits}f})"
            for value, lower, upper in figures
        ]
    return pd.DataFrame(worded)


def _draw_finds(figure: "Figure", rankings: dict[str, Ranking]) -> None:
    axes = figure.add_subplot(xlabel="Reports checked", ylabel="Confirmed finds", xscale="log")
    for score, ranking in rankings.items():
        checks, finds = ranking.finds_against_checks()
        steps = np.union1d(checks[checks > 0], np.geomspace(1, checks[-1], 200))
        axes.plot(steps, np.interp(steps, checks, finds), label=_SCORES[score])
    at_random = steps * finds[-1] / checks[-1]
    axes.plot(steps, at_random, "--", color=colours.MUTED, linewidth=1, label="In random order")
    axes.legend(loc="upper left")


def _draw_calibration(figure: "Figure", classes: pd.DataFrame) -> None:
    axes = figure.add_subplot(xlabel="Mean probability", ylabel="Share confirmed")
    # Square-root axes open up the small probabilities, where most sightings are, and keep zero.
    roots = np.sqrt(classes[["predicted", "observed", "lower", "upper"]])
    axes.plot([0, 1], [0, 1], "--", color=colours.MUTED, linewidth=1)
    axes.vlines(roots["predicted"], roots["lower"], roots["upper"], color=colours.ACCENT)
    axes.plot(roots["predicted"], roots["observed"], "o", color=colours.ACCENT)
    ticks = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(np.sqrt(ticks), [f"{tick:g}" for tick in ticks])
