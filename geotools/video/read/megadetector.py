"""MegaDetector's batch output, of still images or videos, with or without species."""

import math
import re
from operator import itemgetter
from pathlib import Path
from typing import Any

from geotools.video.detections import STILL, is_video
from geotools.video.read.collector import Collector
from geotools.video.read.exports import USUAL_THRESHOLD
from geotools.video.read.fields import corners_of, frame_number, score, understood
from geotools.video.read.json_entries import BARE, entries, outer_values
from geotools.video.read.labels import ELIMINATED, NOT_AN_ANIMAL, LeftOut, is_no_animal, ranks_in
from geotools.video.read.media import Media

_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
_PYTORCH_ANIMAL = "0"
# Versions 2 to 4 score far higher than later ones, and their files seldom state a threshold.
_EARLY_VERSION = re.compile(r"(?:^|md|megadetector)[ _]?v[234](?!\d)", re.IGNORECASE)
_EARLY_THRESHOLD = 0.8
# These formats are older than version 5, and did not have to name their detector.
_EARLY_FORMATS = ("1", "1.0", "1.1")
_SCORE_OF_CLASS = itemgetter(1)


class _Labels:
    """The names of a file's categories and classes."""

    def __init__(self, header: dict[str, Any], collector: Collector) -> None:
        categories = header.get("detection_categories", _CATEGORIES)
        self._classes = header.get("classification_categories", {})
        if not isinstance(categories, dict) or not isinstance(self._classes, dict):
            raise ValueError("it does not name its categories or classes by number")
        # A bare list has no header, and may give a category's name in place of its number.
        self._categories = {name: name for name in categories.values()} | categories
        for number, text in (header.get("classification_category_descriptions") or {}).items():
            if number in self._classes:
                collector.ranks[self._classes[number]] = ranks_in(text)

    def of(self, box: dict[str, Any]) -> tuple[str | LeftOut, float]:
        """Return a box's best class or else its category, and the class's score."""
        category = self._categories.get(str(box["category"]))
        if category is None:
            return LeftOut("unlisted category"), math.nan
        if is_no_animal(category):
            return NOT_AN_ANIMAL, math.nan
        if not (classes := box.get("classifications")):
            return category, math.nan
        best = max(classes, key=_SCORE_OF_CLASS) if len(classes) > 1 else classes[0]
        return str(self._classes.get(str(best[0])) or category), score(best[1])


def read_megadetector(path: Path, collector: Collector) -> None:
    """Add the animals, each under its best class or else its category."""
    media = Media(collector, path.name)
    header = outer_values(path, ["images"])
    with understood(f"The header of {path.name}", "MegaDetector's"):
        labels = _Labels(header, collector)
        collector.threshold = _threshold(header.get("info") or {})
    number = most_frames = 0
    with understood(lambda: f"{path.name}, image {number:,},", "a MegaDetector result"):
        for entry in entries(path, BARE if BARE in header else "images"):
            number += 1
            most_frames = max(most_frames, _add_file(entry, collector, media, labels))
    media.close("MegaDetector")
    if most_frames == 1:
        collector.warn(
            "one_frame_only",
            f"{path.name} keeps one frame for each category of a video, so MaxN is a lower "
            "bound. Export the results of all frames.",
        )


def _threshold(info: dict[str, Any]) -> float:
    stated = info.get("detector_metadata") or {}
    if detector := stated.get("megadetector_version") or info.get("detector"):
        early = bool(_EARLY_VERSION.search(str(detector)))
    else:
        early = str(info.get("format_version")) in _EARLY_FORMATS
    usual = _EARLY_THRESHOLD if early else USUAL_THRESHOLD
    return score(stated.get("typical_detection_threshold", usual))


def _add_file(entry: dict[str, Any], collector: Collector, media: Media, labels: _Labels) -> int:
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
    if not boxes:
        collector.add(video, clip, STILL, None)
    elif len(boxes[0].get("classifications") or ()) > 1:
        _deal_out_classes(boxes)
    frames: dict[str, set[int]] = {}
    for box in boxes:
        frame = frame_number(box["frame_number"]) if numbered else STILL
        given = float(box["confidence"] if "confidence" in box else box["conf"])
        label, label_score = labels.of(box) if given >= 0 else (ELIMINATED, math.nan)
        collector.add(video, clip, frame, label, score(abs(given)), label_score, corners_of(box))
        if moving:
            frames.setdefault(str(box["category"]), set()).add(frame)
    if frames and not numbered and len(boxes) > len(frames):
        raise KeyError("frame_number")
    if processed := set(map(frame_number, entry.get("frames_processed") or ())):
        collector.strides[name] = math.gcd(collector.strides.get(name, 0), *processed)
        collector.looked_at(video, clip, sorted(processed.difference(*frames.values())))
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
