"""MegaDetector's batch output, of still images or videos, with or without species."""

import math
import re
from operator import itemgetter
from pathlib import Path
from typing import Any

from geotools.core.checks import Check
from geotools.video.detections import STILL
from geotools.video.read.collector import (
    NO_CORNERS,
    NOT_AN_ANIMAL,
    Collector,
    LeftOut,
    is_no_animal,
)
from geotools.video.read.fields import (
    USUAL_THRESHOLD,
    corners_of,
    frame_number,
    is_video,
    score,
    understood,
)
from geotools.video.read.json_stream import stream_json
from geotools.video.read.media import Media
from geotools.video.read.speciesnet import taxon_of

_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
_PYTORCH_ANIMAL = "0"
# Versions 2 to 4 score far higher than later ones, and their files seldom state a threshold.
_EARLY_VERSION = re.compile(r"(?:md|megadetector)[ _]?v[234](?!\d)", re.IGNORECASE)
_EARLY_THRESHOLD = 0.8
_SCORE_OF_CLASS = itemgetter(1)
# The JSON file, a box's category, and its best class if it has one.
Label = tuple[str, str, str | None]


def read_megadetector(path: Path, collector: Collector) -> None:
    """Add the animals, each under its best class or else its category."""
    media = Media(collector, path.name)
    header: dict[str, Any] = {}
    labels: set[Label] = set()
    entries = most_frames = 0
    source = str(path)
    with understood(lambda: f"{path.name}, image {entries:,},", "a MegaDetector result"):
        for key, value in stream_json(path):
            if key == "images":
                entries += 1
                most_frames = max(most_frames, _add_file(source, value, collector, media, labels))
            else:
                header[key] = value
    media.close()
    with understood(f"The header of {path.name}", "MegaDetector's"):
        collector.meanings |= {label: _meaning(label, header) for label in labels}
        collector.threshold = _threshold(header.get("info") or {})
    if most_frames == 1:
        message = (
            f"{path.name} keeps one frame for each category of a video, so MaxN is a lower "
            "bound. Export the results of all frames."
        )
        collector.checks.append(Check("one_frame_only", "warn", message))


def _threshold(info: dict[str, Any]) -> float:
    usual = (
        _EARLY_THRESHOLD if _EARLY_VERSION.search(str(info.get("detector"))) else USUAL_THRESHOLD
    )
    return score((info.get("detector_metadata") or {}).get("typical_detection_threshold", usual))


def _add_file(
    source: str, entry: dict[str, Any], collector: Collector, media: Media, labels: set[Label]
) -> int:
    """Add a file's boxes. Return the most frames that one category has in it, 0 for a still."""
    boxes = entry.get("detections")
    numbered = any("frame_number" in box for box in boxes or ())
    moving = numbered or "frame_rate" in entry or is_video(entry["file"])
    failed = bool(entry.get("failure")) or boxes is None
    name, clip = media.enter(entry["file"], moving, failed)
    if failed or boxes is None:
        return 0
    video = collector.video(name)
    rate = float(entry.get("frame_rate") or 0)
    if 0 < rate < math.inf:
        # The clips of a folder that differ in rate have none in common.
        same = collector.frame_rates.setdefault(name, rate) == rate
        collector.frame_rates[name] = rate if same else math.nan
    if processed := entry.get("frames_processed"):
        stride = collector.strides.get(name, 0)
        collector.strides[name] = math.gcd(stride, *map(frame_number, processed))
    if not boxes:
        collector.add(video, clip, STILL, None)
    elif len(boxes[0].get("classifications") or ()) > 1:
        _deal_out_classes(boxes)
    frames: dict[str, set[int]] = {}
    for box in boxes:
        frame = frame_number(box["frame_number"]) if numbered else STILL
        best, label_score = None, math.nan
        if classes := box.get("classifications"):
            top = max(classes, key=_SCORE_OF_CLASS) if len(classes) > 1 else classes[0]
            best, label_score = str(top[0]), score(top[1])
        label = source, str(box["category"]), best
        labels.add(label)
        corners = corners_of(box["bbox"]) if collector.corners else NO_CORNERS
        collector.add(video, clip, frame, label, score(box["conf"]), label_score, corners)
        if moving:
            frames.setdefault(label[1], set()).add(frame)
    if frames and not numbered and len(boxes) > len(frames):
        raise KeyError("frame_number")
    return max(map(len, frames.values())) if frames else 0


def _deal_out_classes(boxes: list[dict[str, Any]]) -> None:
    """Mend PytorchWildlife's Timelapse export, which gives each box the classes of all in turn."""
    classes = boxes[0]["classifications"]
    animals = [box for box in boxes if box["category"] == _PYTORCH_ANIMAL]
    shown = boxes if len(boxes) == len(classes) else animals
    pooled = all(box.get("classifications") == classes for box in boxes)
    if animals and pooled and len(shown) == len(classes):
        for box, own in zip(shown, classes, strict=True):
            box["classifications"] = [own]


def _meaning(label: Label, header: dict[str, Any]) -> str | LeftOut:
    _, category, best = label
    categories = header.get("detection_categories", _CATEGORIES)
    classes = header.get("classification_categories", {})
    if not isinstance(categories, dict) or not isinstance(classes, dict):
        raise ValueError("it does not name its categories or classes by number")
    name = categories.get(category)
    if name is None:
        return LeftOut("unlisted category")
    if is_no_animal(name):
        return NOT_AN_ANIMAL
    return taxon_of(classes.get(best, name))
