"""PytorchWildlife's own JSON: for each image, a list of boxes and lists of their labels."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geotools.video.detections import STILL
from geotools.video.read.collector import NO_CORNERS, Collector
from geotools.video.read.fields import score, understood
from geotools.video.read.json_entries import entries, outer_values
from geotools.video.read.labels import NOT_AN_ANIMAL, is_no_animal
from geotools.video.read.media import Media

Names = dict[str, str]


def read_pytorch_wildlife(path: Path, collector: Collector) -> None:
    """Add the animals, each under its class if a classifier ran, or else under its category."""
    with understood(path.name, "a PytorchWildlife result"):
        names = _names(path)
        categories = names.get("det_categories") or names["categories"]
    media = Media(collector, path.name)
    for number, entry in enumerate(entries(path, "annotations"), start=1):
        with understood(f"{path.name}, image {number:,},", "a PytorchWildlife result"):
            name, clip = media.enter(entry["img_id"], moving=False)
            frame = collector.video(name), clip, STILL
            boxes = list(_boxes(entry, categories, names.get("clf_categories", {})))
            for label, confidence, label_score, corners in boxes:
                collector.add(*frame, label, confidence, label_score, corners)
            if not boxes:
                collector.add(*frame, None)
    media.close("PytorchWildlife")


def _names(path: Path) -> dict[str, Names]:
    """Return each set of names by number, whether it is a mapping or a list."""
    return {
        key: names if isinstance(names, dict) else {str(at): n for at, n in enumerate(names)}
        for key, names in outer_values(path, ["annotations"]).items()
        if key.endswith("categories") and names is not None
    }


def _name(names: Names, number: Any) -> str:
    if f"{number:g}" not in names:
        raise ValueError(f"the file does not name category or class {number:g}")
    return str(names[f"{number:g}"] or "unknown")


def _boxes(entry: dict[str, Any], categories: Names, classes: Names) -> Iterator[tuple[Any, ...]]:
    prefix = "det_" if "det_category" in entry else ""
    kinds = [_name(categories, number) for number in entry[f"{prefix}category"]]
    labelled = zip(entry.get("clf_category", ()), entry.get("clf_confidence", ()), strict=True)
    answers = [(_name(classes, number), score(value)) for number, value in labelled]
    # The classifier is usually shown the animals alone, and the file does not say which they are.
    shown = [at for at, kind in enumerate(kinds) if len(answers) == len(kinds) or kind == "animal"]
    if answers and len(answers) != len(shown):
        raise ValueError(f"it has {len(answers)} classes for {len(shown)} animals")
    answer_of = dict(zip(shown, answers, strict=False))
    boxes = entry.get("bbox") or [NO_CORNERS] * len(kinds)
    for at, (kind, value, box) in enumerate(
        zip(kinds, entry[f"{prefix}confidence"], boxes, strict=True)
    ):
        label, label_score = answer_of.get(at, (kind, math.nan))
        left, top, right, bottom = map(float, box)
        taxon = NOT_AN_ANIMAL if is_no_animal(kind) else label
        yield taxon, score(value), label_score, (left, top, right, bottom)
