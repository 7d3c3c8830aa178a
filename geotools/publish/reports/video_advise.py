"""The report of ``video-advise``."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.publish import colours
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.publish.reports.video_simulate import LABELS, community_section
from geotools.video.advice import Advice
from geotools.video.simulation import Survey

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RANKING = {
    "rank": "Rank",
    "fps": "fps",
    "discard": "Discard level",
    "frames": "Frames a video",
    "error": "Error (%)",
    "error_se": "SE (%)",
    **{f"{name}_error": label for name, label in LABELS.items()},
}
_IMPROVEMENTS = ["Rate", "Now", "Improved", "fps", "Discard level", "Error (%)", "Gain (points)"]


def advice_report(advice: Advice, rates: dict[str, float], metric: str, survey: Survey) -> Report:
    best, worthiest = advice.ranking.iloc[0], advice.improvements.iloc[0]
    measure = "the five metrics, on average" if metric == "all" else LABELS[metric]
    answer = [
        f"Process {best['fps']:g} frames a second ({best['frames']:,.0f} frames a video) and "
        f"discard {100 * best['discard']:g}% of the wrong labels. Expect an error of "
        f"{best['error']:.1%} in {measure}."
    ]
    if worthiest["gain"] > 0:
        answer.append(
            f"{worthiest['rate'].capitalize()} is most worth improving: raising it from "
            f"{worthiest['now']:.3g} to {worthiest['improved']:.3g}, which halves its faults, "
            f"would bring the error to {worthiest['error']:.1%}."
        )
    ranking = Listing(
        "The ten best settings, and their error (%) in each metric.",
        _in_per_cent(advice.ranking.head(10)).rename(columns=_RANKING),
    )
    improvements = Listing(
        "The best setting after halving the faults of one rate.",
        _in_per_cent(advice.improvements).set_axis(_IMPROVEMENTS, axis=1),
    )
    model = ", ".join(f"{name} {rate:.3g}" for name, rate in rates.items())
    return Report(
        answer,
        [
            Section("Settings", [ranking]),
            Section("What to improve", [improvements]),
            community_section(survey),
        ],
        caution="A discard level is not a score cut-off. video-calibrate finds the cut-off for it.",
        opening=[Chart("Expected error of each setting.", partial(_draw_errors, advice.ranking))],
        methods=(
            f"We chose the frame rate and post-processing by simulating our model ({model}) on "
            f"{survey.videos:,} videos of {survey.seconds / 60:g} minutes, following Fleuré et "
            f"al. (2025), and taking the least mean relative error in {measure}."
        ),
    )


def _in_per_cent(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**(100 * table.filter(regex="error|gain")).round(1))


def _draw_errors(ranking: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Frames a second", ylabel="Expected error (%)")
    ticks = np.unique(ranking["fps"])
    shades = colours.shades(ranking["discard"].nunique())
    lines = ranking.sort_values("fps").groupby("discard")
    for shade, (level, line) in zip(shades, lines, strict=True):
        error, spread = 100 * line["error"], 100 * line["error_se"]
        axes.errorbar(range(len(ticks)), error, spread, color=shade, marker="o", label=f"{level:g}")
    axes.set_xticks(range(len(ticks)), [f"{tick:g}" for tick in ticks])
    axes.set_ylim(bottom=0)
    figure.legend(title="Discard level", loc="outside right upper")
