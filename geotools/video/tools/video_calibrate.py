"""``video-calibrate``: a model's rates and cut-offs, from frames that a person labelled."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.video.calibration import LOSS_LEVELS, Calibration, calibrate, confusion_table, overall
from geotools.video.intervals import FEWEST_VIDEOS
from geotools.video.labelled import side_by_side
from geotools.video.least_frames import RichnessError
from geotools.video.pipelines import PAPER_LOSS
from geotools.video.read.model_tables import calibration_table
from geotools.video.read.reading import read_detections
from geotools.video.spec import VideoCalibrate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Cut-offs that fall further short of their level on held-out videos do not carry over.
_SHORTFALL = 0.05
_COSTLY_LOSS = 0.5
# The error in richness, and the share of a video's species that are false, that can be borne.
_TOLERANCE = 0.15
_MISTAKES = 15


def run(options: VideoCalibrate) -> Result:
    corners = options.overlap > 0
    found = read_detections(options.detections, "the detections", options, corners=corners)
    truth = read_detections(options.truth, "the true labels", options, corners=corners, second=True)
    found.notes += truth.notes
    sample = side_by_side(found, truth, options.labelled == "videos", options.overlap)
    floor = found.threshold if sample.boxes["label_score"].isna().all() else 0.0
    unidentified, lineages = (
        found.unidentified | truth.unidentified,
        truth.lineages | found.lineages,
    )
    calibration = calibrate(sample, options.discard, floor, unidentified, lineages)
    measured = overall(calibration.table)
    confusion = confusion_table(sample.boxes)
    summary = {
        **measured,
        "intervals": {name: rate._asdict() for name, rate in calibration.rates.items()},
        "threshold": found.threshold,
        "counting_discard": calibration.counting,
        "min_frames": calibration.least.frames,
        "richness_ratio": calibration.richness.ratio._asdict(),
        "videos": sample.boxes["video"].nunique(),
        "animals": len(sample.animals),
        "boxes": len(sample.boxes),
        "truth_rows": truth.rows.as_dict(),
    }
    checks = [*_richness_checks(calibration.richness), _held_out_check(measured, options.discard)]
    return Result(
        calibration_table(calibration),
        found.rows,
        partial(calibration_report, calibration, confusion, summary.copy(), options.discard),
        summary,
        [*found.checks, *checks],
        found.notes,
        outputs={"confusion": confusion},
    )


def _richness_checks(error: RichnessError) -> list[Check]:
    """A detector that names no species has no richness to judge."""
    if not error.true:
        return []
    if not error.ratio.is_known:
        message = f"The error in richness cannot be told from fewer than {FEWEST_VIDEOS} videos."
        return [Check("richness", "warn", f"{message} Label more.")]
    message = (
        f"On held-out videos richness is {error.ratio.text('.0%')} of the truth. A video gains "
        f"{error.false:.1f} false species, and loses {error.lost:.1f} of its {error.true:.1f}."
    )
    if max(abs(error.ratio.value - 1), error.false / error.true) > _TOLERANCE:
        return [Check("richness", "warn", f"{message} Have a person check the rarer labels.")]
    if error.ratio.upper - error.ratio.lower > 2 * _TOLERANCE:
        return [Check("richness", "warn", f"{message} That is too uncertain: label more videos.")]
    return [Check("richness", "pass", message)]


def _held_out_check(measured: dict[str, float], discard: float) -> Check:
    discarded, lost = measured["discarded"], measured["lost"]
    if np.isnan(lost):
        return Check(
            "held_out", "warn", "One video leaves none to judge the cut-offs on. Label more."
        )
    if np.isnan(discarded):
        return Check(
            "held_out", "warn", "The sample holds no mistake to set a cut-off by. Label more."
        )
    message = (
        f"On held-out videos the cut-offs discard {discarded:.1%} of the wrong labels and "
        f"{lost:.1%} of the right ones."
    )
    if 1 - discarded > 2 * (1 - discard) or discarded < discard - _SHORTFALL:
        return Check(
            "held_out", "warn", f"{message} That misses {100 * discard:g}%: label more videos."
        )
    if lost > _COSTLY_LOSS:
        return Check("held_out", "warn", f"{message} That is costly: see what video-advise says.")
    return Check("held_out", "pass", message)


def calibration_report(
    calibration: Calibration, confusion: pd.DataFrame, measured: dict[str, Any], discard: float
) -> Report:
    table, frames = calibration.table, calibration.least.frames
    recall, precision, accuracy = (rate.text(".1%") for rate in calibration.rates.values())
    answer = [
        _richness_answer(calibration),
        f"Of {measured['animals']:,} labelled animals, the model boxes {recall}: its recall. Of "
        f"its boxes, {precision} hold an animal: its precision. Of those, {accuracy} get the right "
        "name: its accuracy.",
    ]
    opening: list[Block] = [_cutoff_listing(table)]
    costs = []
    if is_judged := not math.isnan(measured["discarded"]):
        answer.append(
            f"Cut-offs set to discard {100 * discard:g}% of the wrong labels discard "
            f"{measured['discarded']:.1%} of them on held-out videos, at the cost of "
            f"{measured['lost']:.1%} of the right ones."
        )
        caption = "What each discard level costs, on held-out videos."
        chart = Chart(caption, partial(_draw_losses, measured), (5.5, 3.0))
        costs.append(Section("Discard levels", [chart]))
    shares = 100 * table[["recall", "precision", "accuracy", "lost"]]
    taxa = table[["taxon", "animals"]].join(shares.round()).rename(columns=str.capitalize)
    return Report(
        answer,
        [
            *costs,
            Section(
                "Taxa",
                [
                    Listing(
                        "Each taxon's rates, and the right labels under its cut-off, in per cent.",
                        taxa,
                    )
                ],
            ),
            Section("Confusions", [_commonest_mistakes(confusion)]),
        ],
        opening=opening,
        methods=(
            f"We compared {measured['boxes']:,} boxes with {measured['animals']:,} labelled "
            f"animals, and set score cut-offs to discard {100 * discard:g}% of the wrong labels; "
            f"{table['pooled'].sum():,} of {len(table):,} taxa shared one pooled cut-off. The "
            f"least number of frames for a taxon ({frames}) was that at which as many true species "
            "were lost as false ones were kept. Such taxa were counted with cut-offs that discard "
            f"{100 * calibration.counting:g}%, at which MaxN came nearest that of the labels."
            + " Richness was judged by cross-validation over whole videos."
            * is_judged
        ),
    )


def _richness_answer(calibration: Calibration) -> str:
    error, frames = calibration.richness, calibration.least.frames
    if not error.true:
        return "We cannot tell how well this model counts species, since the labels name none."
    rule = "the cut-offs below" + f" and at least {frames} frames for a taxon" * (frames > 1)
    if not error.ratio.is_known:
        return (
            f"Count with {rule}. We cannot tell how near the truth that brings richness: that "
            f"needs labels in {FEWEST_VIDEOS} videos or more."
        )
    return (
        f"With {rule}, this model's richness is {error.ratio.value:.0%} of the true richness on "
        f"held-out videos (95% interval: {error.ratio.lower:.0%} to {error.ratio.upper:.0%}). "
        f"Uncorrected, it is {calibration.uncorrected:.0%}."
    )


def _cutoff_listing(table: pd.DataFrame) -> Listing:
    """Three columns fit a phone. Cut-offs are text, since 0.999646 must not be rounded to 1."""
    columns = {
        "Taxon": table["taxon"],
        "Cut-off": table["threshold"].map("{:.6f}".format),
        "For counting": table["count_threshold"].map("{:.6f}".format),
    }
    caption = (
        "A taxon is present if its labels reach the cut-off in enough frames. Its MaxN is then "
        "taken from the labels that reach the one for counting."
    )
    if pooled := table["pooled"].sum():
        caption += f" Taxa with too few mistakes of their own ({pooled:,}) share one cut-off."
    return Listing(caption, pd.DataFrame(columns))


def _commonest_mistakes(confusion: pd.DataFrame) -> Listing:
    cells = confusion.set_index("true_taxon").stack().reset_index()
    cells.columns = ["True taxon", "Label", "Boxes"]
    wrong = cells[(cells["True taxon"] != cells["Label"]) & (cells["Boxes"] > 0)]
    return Listing(
        "The commonest wrong labels on real animals.", wrong.nlargest(_MISTAKES, "Boxes")
    )


def _draw_losses(measured: dict[str, Any], figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Wrong labels to discard (%)", ylabel="Right labels lost (%)")
    levels = [100 * level for level in LOSS_LEVELS.values()]
    lost = [100 * measured[column] for column in LOSS_LEVELS]
    axes.plot(levels, lost, "o-", color=colours.ACCENT, label="This model")
    assumed = [level * PAPER_LOSS for level in levels]
    axes.plot(levels, assumed, "--", color=colours.MUTED, label="Assumed by Fleuré et al.")
    axes.set_xticks(levels)
    axes.set_ylim(bottom=0)
    axes.legend()
