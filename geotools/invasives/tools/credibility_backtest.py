"""``credibility-backtest``: how each score would have done, had it been used each morning."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.invasives.backtest import SCORES, History, replay
from geotools.invasives.checks import replay_check
from geotools.invasives.learner import FEWEST_VERDICTS
from geotools.invasives.metrics import (
    METRICS,
    Ranking,
    calibration,
    compare_scores,
    spans_many_weeks,
)
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, rows_by_species
from geotools.invasives.spec import CredibilityBacktest
from geotools.invasives.tools.model_inputs import read_for_fitting
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCORES = {
    "credibility": "Credibility index",
    "nearest_confirmed": "Distance to the nearest find",
    "probability": "Probability",
    "paper": "Paper's index",
}
_METRICS = {"auc": "AUC", "average_precision": "Average precision", "top50": "Finds in the top 50"}


def run(options: CredibilityBacktest) -> Result:
    source, settings = read_for_fitting(options)
    arrived = source.sightings.arrived
    faults = {
        "with no usable date": np.isnan(arrived),
        # These would all meet a model that has learned nothing.
        "submitted before --since": arrived < (settings.since or -np.inf),
    }
    dated = source.rows.keep(faults)
    sightings = source.sightings[dated]
    confirmed, rejected = sightings.count(CONFIRMED), sightings.count(REJECTED)
    if not confirmed or not rejected:
        raise InputError(
            f"A replay needs both confirmed and rejected reports with dates; {source.table.name} "
            f"has {confirmed:,} and {rejected:,}. See --status-field and --submission-field."
        )
    scored = pd.concat(
        replay(History(own, settings, options.verdict_delay), options.clusters, options.seed)
        for own in (sightings[rows] for rows in rows_by_species(source.species[dated]).values())
        if own.count(UNCHECKED) < len(own)
    )
    real, days = scored["confirmed"].to_numpy(), scored["day"].to_numpy()
    rankings = {score: Ranking.by(scored[score].to_numpy(), real) for score in SCORES}
    table, gains = compare_scores(rankings, days, options.seed)
    shown = scored["calibrated"].to_numpy()
    classes = calibration(scored["probability"].to_numpy()[shown], real[shown], days[shown])
    notes = list(source.notes)
    if unsent := np.count_nonzero(np.isnan(sightings.submitted)):
        notes.append(
            f"{unsent:,} reports have no submission date and are replayed by their detection "
            "date, which flatters the scores if they came later. See --submission-field."
        )
    return Result(
        table,
        source.rows,
        lambda: backtest_report(table, gains, rankings, classes, days, options),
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


def backtest_report(
    table: pd.DataFrame,
    gains: pd.DataFrame,
    rankings: dict[str, Ranking],
    classes: pd.DataFrame,
    days: np.ndarray,
    options: CredibilityBacktest,
) -> Report:
    precision = _worded(table).set_index(table["score"])[_METRICS["average_precision"]]
    confirmed = np.count_nonzero(rankings["probability"].confirmed)
    finds = Chart(
        "Confirmed finds against reports checked, taking the reports in each score's order.",
        partial(_draw_finds, rankings=rankings),
    )
    is_papers = options.method == "paper"
    comparison: list[Block] = [
        Listing("Each score, with 95% intervals.", _worded(table)),
        Listing("The probability's gain over the others, with 95% intervals.", _worded(gains)),
        "Average precision is the share of real reports among those ranked at or above a real "
        "one, averaged over the real ones. A random order gives about "
        f"{confirmed / len(days):.2g}, and a perfect one 1. The AUC is the chance that a real "
        "report outranks a mistaken one: 0.5 at random. Finds in the top 50 are the real reports "
        "among the 50 that a score ranks highest in the whole replay.",
        "The paper's index is the score of Shi (2022), with the season of hornets in Washington. "
        + (
            "With this method, the credibility index is the same."
            if is_papers
            else "The credibility index is not the paper's: it has the same form, but learns the "
            "season from the confirmed reports and finds its clusters in metres."
        ),
    ]
    delay = options.verdict_delay
    wait = f", a verdict taking at least {delay} days" if delay else ""
    resampled = "whole weeks" if spans_many_weeks(days) else "reports"
    answer = [
        f"Of {len(days):,} checked reports, {confirmed:,} were confirmed. Ranked by the "
        f"probability, their average precision is {precision['probability']}, where 1 would put "
        "every real report first and the brackets hold a 95% interval.",
        *(
            f"{_verdict(gain)} the {_SCORES[gain['score']].lower()}, at {precision[gain['score']]}."
            for _, gain in gains.iterrows()
            if not (is_papers and gain["score"] == "credibility")
        ),
    ]
    return Report(
        [" ".join(answer)],
        [Section("Scores", comparison), Section("Calibration", _calibration(classes))],
        opening=[finds],
        methods=(
            "Reports were replayed by submission date. Each checked report was scored from the "
            f"reports and verdicts of its species on earlier days{wait}. The scores' intervals are "
            f"percentiles of 1,000 bootstrap samples of {resampled}. Those of the shares confirmed "
            "are Jeffreys intervals, widened for the clustering of reports in time."
        ),
    )


def _calibration(classes: pd.DataFrame) -> list[Block]:
    needed = f"{FEWEST_VERDICTS} confirmed and {FEWEST_VERDICTS} rejected reports"
    if classes.empty:
        return [f"The replay cannot tell whether the chances come true: they need {needed} first."]
    return [
        f"Chances are given once there are {needed}. From then on they add up to "
        f"{classes['reports'] @ classes['predicted']:,.1f} finds, and there were "
        f"{classes['confirmed'].sum():,}.",
        Chart(
            "The share confirmed in each class of probability, with 95% intervals. A calibrated "
            "probability follows the dashed line.",
            partial(_draw_calibration, classes=classes),
            (5.0, 4.2),
        ),
    ]


def _verdict(gain: pd.Series) -> str:
    if gain["average_precision_lower"] > 0:
        return "That is clearly better than"
    if gain["average_precision_upper"] < 0:
        return "That is clearly worse than"
    return "These data cannot tell it from"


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
