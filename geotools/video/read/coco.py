"""COCO results with the annotation file that names their ids, or an annotation file alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError
from geotools.video.detections import STILL
from geotools.video.read.collector import Collector
from geotools.video.read.exports import USUAL_THRESHOLD
from geotools.video.read.fields import (
    MOST_IN_A_ROW,
    corners_of,
    frame_number,
    sample_of,
    score,
    understood,
)
from geotools.video.read.json_entries import BARE, entries, is_bare, outer_values
from geotools.video.spec import VideoCalibrate


@dataclass
class _Names:
    """What an annotation file says of each id."""

    file: str
    frames: dict[Any, tuple[int, str, int]] = field(default_factory=dict)
    categories: dict[Any, str] = field(default_factory=dict)
    # Images that could not be opened, and so do not show that nothing was there.
    corrupt: dict[Any, str] = field(default_factory=dict)


def read_coco(path: Path, collector: Collector) -> None:
    """Add a bare list of results, or the annotations of a file that has its own names."""
    bare = is_bare(path)
    companion = collector.options.classes if bare else path
    if not isinstance(companion, Path):
        raise InputError(
            f"{path.name} holds COCO results, which name neither their images nor their classes. "
            "Give their annotation file with --classes."
        )
    names = _read_names(companion, collector)
    boxes = entries(path, BARE if bare else "annotations")
    used = _add_boxes(path.name, boxes, names, collector)
    for image in names.frames.keys() - used:
        if image in names.corrupt:
            collector.skip("file not processed")
        else:
            collector.add(*names.frames[image], None)
    seen = {names.frames[image][0] for image in used | (names.frames.keys() - names.corrupt.keys())}
    collector.failed |= {
        v for image, v in names.corrupt.items() if names.frames[image][0] not in seen
    }
    collector.threshold, collector.lists_empty = USUAL_THRESHOLD, True


def _read_names(path: Path, collector: Collector) -> _Names:
    names = _Names(path.name)
    header = outer_values(path, ["annotations"])
    with understood(path.name, "a COCO annotation file"):
        names.categories = {kind["id"]: str(kind["name"]) for kind in header.get("categories", ())}
        videos = {
            video["id"]: str(video.get("name") or video["file_name"])
            for video in header.get("videos") or ()
        }
        images = header.get("images", ())
        by_location = _goes_by_location(images, collector)
        for image in images:
            if "video_id" in image and "frame_id" in image:
                video = videos.get(image["video_id"], str(image["video_id"]))
                clip, frame = "", frame_number(image["frame_id"])
            elif by_location and image.get("location") is not None:
                video, clip, frame = str(image["location"]), str(image["id"]), STILL
            else:
                video, clip = sample_of(image["file_name"], False, collector.options.sample)
                frame = STILL
            names.frames[image["id"]] = collector.video(video), clip, frame
            if image.get("corrupt"):
                names.corrupt[image["id"]] = video
    if not names.frames:
        raise InputError(f"{path.name} lists no images. Give the COCO annotation file.")
    return names


def _goes_by_location(images: Iterable[Any], collector: Collector) -> bool:
    """Tell whether COCO Camera Traps' locations group the images otherwise than their folders.

    A calibration keeps to the folders, since it pairs images with a detector's by their paths.
    """
    if collector.options.sample != "auto" or isinstance(collector.options, VideoCalibrate):
        return False
    pairs = {
        (sample_of(image["file_name"], False, "auto")[0], str(image["location"]))
        for image in images
        if image.get("location") is not None
    }
    differ = any(len(set(names)) < len(pairs) for names in zip(*pairs, strict=True))
    if differ:
        collector.notes.append("Each location is one video. For folders, give --sample folder.")
    return differ


def _count(annotation: dict[str, Any]) -> int:
    """COCO Camera Traps labels a whole image, with no box and at times with a count."""
    count = None if "bbox" in annotation else annotation.get("count")
    return count if isinstance(count, int) and 0 < count <= MOST_IN_A_ROW else 1


def _add_boxes(file: str, boxes: Iterable[Any], names: _Names, collector: Collector) -> set[Any]:
    """Add each box, and return the ids of the images that hold one."""
    used = set()
    number = 0
    with understood(lambda: f"{file}, box {number:,},", "a COCO box"):
        for number, box in enumerate(boxes, start=1):
            image, category = box["image_id"], box["category_id"]
            if image not in names.frames or category not in names.categories:
                raise InputError(
                    f"{file}, box {number:,}: {names.file} lacks image {image} or category "
                    f"{category}. Give the annotation file that these boxes belong to."
                )
            confidence = score(box["score"]) if "score" in box else math.nan
            frame, label = names.frames[image], names.categories[category]
            collector.add(*frame, label, confidence, corners=corners_of(box), count=_count(box))
            used.add(image)
    return used
