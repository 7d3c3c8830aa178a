"""COCO results with the annotation file that names their ids, or an annotation file alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError
from geotools.video.detections import STILL
from geotools.video.read.collector import NO_CORNERS, Collector
from geotools.video.read.fields import (
    MOST_IN_A_ROW,
    USUAL_THRESHOLD,
    corners_of,
    frame_number,
    sample_of,
    score,
    understood,
)
from geotools.video.read.json_stream import stream_json
from geotools.video.read.speciesnet import taxon_of


@dataclass
class _Names:
    """What an annotation file says of each id."""

    file: str
    frames: dict[Any, tuple[int, str, int]] = field(default_factory=dict)
    categories: dict[Any, str] = field(default_factory=dict)


def read_coco(path: Path, collector: Collector) -> None:
    """Add a bare list of results, or the annotations of a file that has its own names."""
    bare = next(stream_json(path), ("", None))[0] == ""
    companion = collector.options.classes if bare else path
    if not isinstance(companion, Path):
        raise InputError(
            f"{path.name} holds COCO results, which name neither their images nor their classes. "
            "Give their annotation file with --classes."
        )
    names = _read_names(companion, collector)
    boxes = (value for key, value in stream_json(path) if key in ("", "annotations"))
    used = _add_boxes(path.name, boxes, names, collector)
    for image in names.frames.keys() - used:
        collector.add(*names.frames[image], None)
    collector.threshold, collector.lists_empty = USUAL_THRESHOLD, True


def _read_names(path: Path, collector: Collector) -> _Names:
    names, videos, images = _Names(path.name), {}, []
    with understood(path.name, "a COCO annotation file"):
        for key, entry in stream_json(path):
            if key == "categories":
                names.categories[entry["id"]] = str(entry["name"])
            elif key == "videos":
                videos[entry["id"]] = str(entry.get("name") or entry["file_name"])
            elif key == "images":
                images.append(entry)
        for image in images:
            if "video_id" in image and "frame_id" in image:
                video = videos.get(image["video_id"], str(image["video_id"]))
                clip, frame = "", frame_number(image["frame_id"])
            else:
                video, clip = sample_of(image["file_name"], False, collector.options.sample)
                frame = STILL
            names.frames[image["id"]] = collector.video(video), clip, frame
    if not names.frames:
        raise InputError(f"{path.name} lists no images. Give the COCO annotation file.")
    return names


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
            corners = corners_of(box["bbox"]) if collector.corners and "bbox" in box else NO_CORNERS
            taxon = taxon_of(names.categories[category])
            collector.add(
                *names.frames[image], taxon, confidence, corners=corners, count=_count(box)
            )
            used.add(image)
    return used
