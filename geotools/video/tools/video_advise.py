"""``video-advise``: the settings with the least expected error for a measured model."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.publish import colours
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.video.advice import RATES, Advice, advise
from geotools.video.calibration import loss_curve
from geotools.video.intervals import around
from geotools.video.pipelines import Grid, paper_loss
from geotools.video.read.model_tables import read_calibration
from geotools.video.simulation import Survey
from geotools.video.spec import VideoAdvise
from geotools.video.tools.simulation_inputs import levels, read_scene
from geotools.video.tools.video_simulate import LABELS, community_section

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


def run(options: VideoAdvise) -> Result:
    scene = read_scene(options)
    measured = {} if options.calibration is None else read_calibration(options.calibration)
    rates = _rates(options, measured, scene.accuracy)
    discard = levels(options.discard)
    if is_measured := bool(np.isfinite(measured.get("lost", np.nan))):
        loss = loss_curve(measured, discard)
    else:
        loss = paper_loss(discard)
        scene.notes.append(
            "As in the paper, right labels are taken to be lost at a twentieth of the discard "
            "level. A real model may lose far more: give --calibration, from two videos or more."
        )
    recall, precision, accuracy = ((rates[name],) for name in RATES)
    fps = levels(options.fps)
    model = Grid(
        fps, recall, precision, accuracy, discard, loss, scene.classifier, options.recurring
    )
    advice = advise(scene.survey, model, options.metric)
    worthiest = advice.improvements.iloc[0]
    summary = {
        "model": rates,
        "loss": [{"discard": d, "lost": lost} for d, lost in zip(discard, loss, strict=True)],
        "best": advice.ranking.to_dict("records")[0],
        "improve": worthiest["rate"] if worthiest["gain"] > 0 else None,
        "improvements": advice.improvements,
        **scene.summary(),
    }
    report = partial(advice_report, advice, rates, options.metric, scene.survey, is_measured)
    return Result(advice.ranking, scene.rows, report, summary, scene.checks, scene.notes)


def _rates(
    options: VideoAdvise, measured: dict[str, float], confusion_accuracy: float | None
) -> dict[str, float]:
    """A typed rate goes before a calibration's, and that before a confusion table's."""
    rates = {}
    for name in RATES:
        given = [getattr(options, name), measured.get(name)]
        given.append(confusion_accuracy if name == "accuracy" else None)
        rate = next((value for value in given if value is not None), None)
        if rate is None:
            raise InputError(
                f"video-advise needs --{name}, or the output of video-calibrate as --calibration."
            )
        rates[name] = rate
    return rates


def advice_report(
    advice: Advice, rates: dict[str, float], metric: str, survey: Survey, is_measured: bool
) -> Report:
    best, worthiest = advice.ranking.iloc[0], advice.improvements.iloc[0]
    measure = "the five metrics, on average" if metric == "all" else LABELS[metric]
    error = around(best["error"], best["error_se"], survey.videos)
    rivals = int((advice.ranking["error"][1:] <= error.upper).sum())
    doubt = (
        f" (95% interval: {error.lower:.1%} to {error.upper:.1%})."
        + f" Other settings within that interval: {rivals}." * bool(rivals)
        if error.is_known
        else ". So few videos cannot tell how much of that is chance."
    )
    loss = (
        "the right labels that your model lost in its calibration, where video-simulate takes the "
        "paper's twentieth of the discard level"
        if is_measured
        else "the paper's loss of right labels"
    )
    answer = [
        f"Process {best['fps']:g} frames a second ({best['frames']:,.0f} frames a video) and "
        f"discard {100 * best['discard']:g}% of the wrong labels. Expect an error of "
        f"{best['error']:.1%} in {measure}{doubt}",
        f"Settings are ranked by that error, and allow for {loss}. A single metric in the output "
        "of video-simulate may favour another. The simulation accepts a species from one frame; "
        "the least number of frames from video-calibrate makes higher frame rates safe too.",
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
