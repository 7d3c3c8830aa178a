"""Lay a detector's boxes beside a person's labels, in the frames that both have looked at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.tables.text_values import name_key
from geotools.video.detections import (
    CORNERS,
    Detections,
    too_weak,
    video_key,
    were_processed,
)
from geotools.video.keys import FRAME, PAIR, among, without_folders
from geotools.video.matching import individuals, match

# So many frames of several animals, and such a share of them, are not left without a box by chance.
_SILENT_FRAMES, _SILENT_SHARE = 8, 0.15


@dataclass(frozen=True)
class Labelled:
    """What a calibration learns from.

    Attributes
    ----------
    boxes
        A row for each individual that the model found in a labelled frame: its ``video``,
        ``image``, ``taxon``, ``score``, and the ``truth``, which is missing for a false box.
    animals
        A row for each that the person found in the frames that the model processed.
    everywhere
        The boxes of all frames of the labelled videos, with ``score``, whether the frame is
        ``labelled``, and whether the box is too ``weak`` for the general threshold.
    present
        Each ``video`` and ``taxon`` that the person saw, in any frame.
    """

    boxes: pd.DataFrame
    animals: pd.DataFrame
    everywhere: pd.DataFrame
    present: pd.DataFrame
    videos: list[str]


def side_by_side(found: Detections, truth: Detections, whole: bool, overlap: float) -> Labelled:
    """Match the boxes, and add any doubts to ``found``. ``whole`` videos are labelled in full."""
    animals, empty, everywhere = map(_keyed, (truth.boxes, truth.empty, found.boxes))
    videos = _shared_videos(found, truth)
    in_video = everywhere["video"].isin(videos).to_numpy()
    labelled = in_video.copy()
    if not whole:
        labelled[in_video] = among(everywhere[in_video], pd.concat([animals[FRAME], empty]), FRAME)
        if empty.empty and (in_video & ~labelled).any():
            message = (
                "The truth lists no empty frame, so false boxes in such frames go uncounted and "
                "precision may be too high. List them, or give --labelled videos if all were seen."
            )
            found.checks.append(Check("no_empty_frames", "warn", message))
    everywhere["score"] = everywhere["label_score"].fillna(everywhere["confidence"])
    weak = too_weak(found.boxes, found.threshold, {})
    faults = {
        "frame not labelled": ~labelled,
        "score under the threshold": weak,
        "no score": everywhere["confidence"].isna().to_numpy(),
    }
    boxes = individuals(everywhere[found.rows.keep(faults)])
    everywhere = everywhere.assign(labelled=labelled, weak=weak)[in_video]

    spelling = {name_key(taxon): taxon for taxon in found.boxes["taxon"].cat.categories}
    animals["taxon"] = animals["taxon"].map(lambda name: spelling.get(name_key(name), name))
    failed, unseen = ~animals["video"].isin(videos), ~were_processed(found, animals)
    present = animals.loc[~failed, PAIR].astype("str").drop_duplicates()
    kept = truth.rows.keep({"video failed": failed, "frame not processed": unseen})
    if skipped := len(animals.loc[unseen & ~failed, FRAME].drop_duplicates()):
        found.notes.append(f"{skipped:,} labelled frames that the model skipped were left out.")
    animals = individuals(animals[kept])
    if boxes.empty or animals.empty:
        raise InputError(
            f"The labelled frames that the model processed hold {len(animals):,} animals and "
            f"{len(boxes):,} scored boxes (left out: {found.rows.reasons() or 'none'}). "
            "Calibration needs both. Check that both inputs number their frames alike."
        )
    images = pd.concat([boxes[FRAME], animals[FRAME]]).groupby(FRAME).ngroup().to_numpy()
    boxes["image"], animals["image"] = np.split(images, [len(boxes)])
    boxes["truth"] = match(boxes, animals, overlap if _have_boxes(boxes, animals, found) else None)
    _require_agreement(boxes, animals)
    found.checks += _silent_frames(boxes, animals)
    everywhere = everywhere.astype({"video": "str", "taxon": "str"})
    return Labelled(boxes, animals, everywhere, present, sorted(videos))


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
    # A table without boxes for a video cannot say whether the model saw nothing or never ran.
    filled = set(map(video_key, truth.boxes["video"].unique()))
    if lacking := [video for video in absent if video in filled or found.lists_empty]:
        names = without_folders(lacking).values()
        message = (
            f"The detections lack {listing(names, 5)}, whose labels were left out. Check the "
            "names. If the model ran and found nothing there, add a row without a taxon."
        )
        found.checks.append(Check("videos_not_detected", "warn", message))
    return labelled - set(processed.index[~processed]) - set(lacking)


def _have_boxes(boxes: pd.DataFrame, animals: pd.DataFrame, found: Detections) -> bool:
    if all(table[CORNERS].notna().all(axis=None) for table in (boxes, animals)):
        return True
    found.notes.append(
        "Counts were compared frame by frame, without boxes. A false box can then stand in for a "
        "missed animal, so recall and precision are upper bounds."
    )
    return False


def _require_agreement(boxes: pd.DataFrame, animals: pd.DataFrame) -> None:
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


def _silent_frames(boxes: pd.DataFrame, animals: pd.DataFrame) -> list[Check]:
    """Warn if too many frames lose all their animals at once, as skipped ones do."""
    held = animals["image"].value_counts()
    held = held[held > 1]
    found = boxes.dropna(subset="truth")["image"].value_counts().reindex(held.index, fill_value=0)
    if not found.any():
        return []
    # The recall of a binomial whose zeros go unseen, by iteration.
    recall, crowds = 1.0, held[found > 0].to_numpy()
    for _ in range(30):
        recall = found.sum() / np.sum(crowds / (1 - (1 - recall) ** crowds))
    silent = ~held.index.isin(boxes["image"])
    if silent.sum() - np.sum((1 - recall) ** held) < max(_SILENT_FRAMES, _SILENT_SHARE * len(held)):
        return []
    message = (
        f"{silent.mean():.0%} of the labelled frames with several animals have no box at all, "
        f"while recall in the others is {recall:.0%}. If the model skipped those frames, its "
        "recall here is too low: leave them out of the truth, or run the model on them."
    )
    return [Check("frames_without_boxes", "warn", message)]
