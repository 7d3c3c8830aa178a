"""``video-calibrate``: a model's rates and cut-offs, from frames that a person labelled."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.tables.text_values import name_key
from geotools.video.calibration import LOSS_LEVELS, calibrate, confusion_table, overall
from geotools.video.detections import CORNERS, FRAME, Detections, too_weak
from geotools.video.matching import individuals, match
from geotools.video.pipelines import PAPER_LOSS
from geotools.video.read.fields import video_key
from geotools.video.read.model_tables import FORMAT_COLUMN, FORMAT_VERSION
from geotools.video.read.reading import read_detections
from geotools.video.spec import VideoCalibrate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Cut-offs that fall further short of their level on held-out videos do not carry over.
_SHORTFALL = 0.05
_COSTLY_LOSS = 0.5
_HEADINGS = {
    "taxon": "Taxon",
    "animals": "Animals",
    "recall": "Recall",
    "precision": "Precision",
    "accuracy": "Accuracy",
    "threshold": "Cut-off",
    "pooled": "Pooled",
    "discarded": "Wrong labels discarded",
    "lost": "Right labels lost",
}
_MISTAKES = 15


def run(options: VideoCalibrate) -> Result:
    corners = options.overlap > 0
    found = read_detections(options.detections, "the detections", options, corners=corners)
    truth = read_detections(options.truth, "the true labels", options, corners=corners, second=True)
    found.notes += truth.notes
    boxes, animals = _labelled_frames(found, truth, options)
    boxes["truth"] = match(boxes, animals, _overlap(boxes, animals, found, options))
    if boxes["truth"].isna().all():
        raise InputError(
            "No box matches a labelled animal. Check that both inputs number their frames alike "
            "and give boxes in the same units, or compare counts alone with --overlap 0."
        )
    if not (boxes["truth"] == boxes["taxon"]).any():
        given, true = (listing(table["taxon"].unique(), 4) for table in (boxes, animals))
        raise InputError(
            f"No label agrees with the truth: the detections have {given}, and the truth has "
            f"{true}. Use the same names in both."
        )
    floor = found.threshold if boxes["label_score"].isna().all() else 0.0
    table = calibrate(boxes, animals["taxon"], options.discard, floor)
    table[FORMAT_COLUMN] = FORMAT_VERSION
    measured = overall(table)
    confusion = confusion_table(boxes)
    summary = {
        **measured,
        "threshold": found.threshold,
        "videos": boxes["video"].nunique(),
        "animals": len(animals),
        "boxes": len(boxes),
        "truth_rows": truth.rows.as_dict(),
    }
    return Result(
        table,
        found.rows,
        partial(calibration_report, table, confusion, summary, options.discard),
        summary,
        [*found.checks, _held_out_check(measured, options.discard)],
        found.notes,
        outputs={"confusion": confusion},
    )


def _labelled_frames(
    found: Detections, truth: Detections, options: VideoCalibrate
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the boxes and the animals of the labelled frames, a row for each individual."""
    animals, empty, boxes = (_keyed(table) for table in (truth.boxes, truth.empty, found.boxes))
    videos = _shared_videos(found, truth)
    if options.labelled == "frames":
        frames = pd.MultiIndex.from_frame(pd.concat([animals[FRAME], empty]))
        labelled = boxes["video"].isin(videos).to_numpy(copy=True)
        labelled[labelled] = pd.MultiIndex.from_frame(boxes.loc[labelled, FRAME]).isin(frames)
        if empty.empty and (~labelled & boxes["video"].isin(videos)).any():
            message = (
                "The truth lists no empty frame, so false boxes in such frames go uncounted and "
                "precision may be too high. List them, or give --labelled videos if all were seen."
            )
            found.checks.append(Check("no_empty_frames", "warn", message))
    else:
        labelled = boxes["video"].isin(videos).to_numpy()
    faults = {
        "frame not labelled": ~labelled,
        "score under the threshold": too_weak(found.boxes, found.threshold, {}),
        "no score": boxes["confidence"].isna().to_numpy(),
    }
    boxes = individuals(boxes[found.rows.keep(faults)])
    animals = individuals(
        animals[truth.rows.keep({"video failed": ~animals["video"].isin(videos)})]
    )
    if boxes.empty or animals.empty:
        raise InputError(
            f"The labelled frames hold {len(animals):,} animals and {len(boxes):,} scored boxes "
            f"(left out: {found.rows.reasons() or 'none'}). Calibration needs both."
        )
    boxes["score"] = boxes["label_score"].fillna(boxes["confidence"])
    spelling = {name_key(taxon): taxon for taxon in boxes["taxon"].unique()}
    animals["taxon"] = animals["taxon"].map(name_key).map(spelling).fillna(animals["taxon"])
    images = pd.concat([boxes[FRAME], animals[FRAME]]).groupby(FRAME).ngroup().to_numpy()
    boxes["image"], animals["image"] = np.split(images, [len(boxes)])
    return boxes, animals


def _keyed(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(video=table["video"].map(video_key))


def _shared_videos(found: Detections, truth: Detections) -> set[str]:
    """Return the labelled videos that the detector processed."""
    processed = found.videos["processed"].rename(video_key)
    labelled = set(map(video_key, truth.videos.index[truth.videos["processed"]]))
    absent = sorted(labelled - set(processed.index))
    if len(absent) == len(labelled):
        raise InputError(
            f"The detections ({listing(found.videos.index, 3)}) and the truth "
            f"({listing(truth.videos.index, 3)}) have no video in common. Name them alike."
        )
    if absent:
        fate = "were left out" if found.lists_empty else "count as missed, which lowers recall"
        message = (
            f"The detections lack {listing(absent, 5)}, whose animals {fate}. Check the names."
        )
        found.checks.append(Check("videos_not_detected", "warn", message))
    return labelled - set(processed.index[~processed]) - set(absent if found.lists_empty else [])


def _overlap(
    boxes: pd.DataFrame, animals: pd.DataFrame, found: Detections, options: VideoCalibrate
) -> float | None:
    """Return the overlap that makes a match, or None if only counts can be compared."""
    if all(table[CORNERS].notna().all(axis=None) for table in (boxes, animals)):
        return options.overlap
    found.notes.append(
        "Counts were compared frame by frame, without boxes. A false box can then stand in for a "
        "missed animal, so recall and precision are upper bounds."
    )
    return None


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
    table: pd.DataFrame, confusion: pd.DataFrame, measured: dict[str, Any], discard: float
) -> Report:
    answer = [
        f"On {measured['animals']:,} labelled animals, the model has a recall of "
        f"{measured['recall']:.3f}, a precision of {measured['precision']:.3f} and an accuracy of "
        f"{measured['accuracy']:.3f}."
    ]
    opening: list[Block] = []
    if is_judged := not math.isnan(measured["discarded"]):
        answer.append(
            f"Cut-offs set to discard {100 * discard:g}% of the wrong labels discard "
            f"{measured['discarded']:.1%} of them on held-out videos, at the cost of "
            f"{measured['lost']:.1%} of the right ones."
        )
        caption = "What each discard level costs, on held-out videos."
        opening.append(Chart(caption, partial(_draw_losses, measured), (7.0, 3.2)))
    taxa = Listing(
        "A pooled cut-off comes from the mistakes of all labels, since its own were too few.",
        table[list(_HEADINGS)].rename(columns=_HEADINGS),
    )
    return Report(
        answer,
        [Section("Taxa", [taxa]), Section("Confusions", [_commonest_mistakes(confusion)])],
        opening=opening,
        methods=(
            f"We compared {measured['boxes']:,} boxes with {measured['animals']:,} labelled "
            f"animals, and set score cut-offs to discard {100 * discard:g}% of the wrong labels; "
            f"{table['pooled'].sum():,} of {len(table):,} taxa shared one pooled cut-off."
            + " Cut-offs were judged by cross-validation over whole videos."
            * is_judged
        ),
    )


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
