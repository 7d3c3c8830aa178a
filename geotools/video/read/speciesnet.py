"""SpeciesNet's predictions, with one final label for each image or for each box."""

import math
from pathlib import Path
from typing import Any

from geotools.tables.taxon_names import is_person
from geotools.video.detections import STILL
from geotools.video.read.collector import Collector
from geotools.video.read.exports import USUAL_THRESHOLD
from geotools.video.read.fields import corners_of, score, understood
from geotools.video.read.json_entries import BARE, entries, is_bare
from geotools.video.read.labels import ELIMINATED, NOT_AN_ANIMAL, is_no_animal, taxon_of
from geotools.video.read.media import Media

_WHOLE_IMAGE, _ANIMAL, _PERSON, _VEHICLE = "0", "1", "2", "3"


def read_speciesnet(path: Path, collector: Collector) -> None:
    """Add the animal boxes under their final, geofenced label."""
    media = Media(collector, path.name)
    shared = 0
    for number, entry in enumerate(entries(path, BARE if is_bare(path) else "predictions"), 1):
        with understood(f"{path.name}, prediction {number:,},", "a SpeciesNet result"):
            shared += _add_image(entry, collector, media)
    media.close("SpeciesNet")
    if shared:
        collector.notes.append(
            "SpeciesNet names only the strongest box of an image. In images with several "
            f"animals ({shared:,}), the others were taken to be of the same taxon."
        )


def _add_image(entry: dict[str, Any], collector: Collector, media: Media) -> bool:
    """Add an image's boxes, and tell whether several animals took the one label that it has."""
    # Without a place the label is merely not geofenced.
    failed = bool(set(entry.get("failures") or ()) - {"GEOLOCATION"})
    name, clip = media.enter(entry["filepath"], moving=False, failed=failed)
    if failed:
        return False
    video, boxes = collector.video(name), []
    for box in entry["detections"]:
        # The whole-image model gives its label to a box of its own, which is no animal.
        if str(box["category"]) != _WHOLE_IMAGE:
            boxes.append(box)
        elif final := box.get("processed_classification"):
            entry = entry | {
                "prediction": final.get("class"),
                "prediction_score": final.get("score"),
            }
    if not boxes:
        collector.add(video, clip, STILL, None)
    clear = [str(box["category"]) for box in boxes if float(box["conf"]) >= USUAL_THRESHOLD]
    of_image = _label_of_image(entry, clear)
    for box in boxes:
        final = box.get("processed_classification")
        label, given = (final.get("class") or "animal", final.get("score")) if final else of_image
        label_score = math.nan if given is None else score(given)
        taxon = label if str(box["category"]) == _ANIMAL else NOT_AN_ANIMAL
        confidence = float(box["conf"])
        taxon = ELIMINATED if confidence < 0 else taxon
        collector.add(
            video, clip, STILL, taxon, score(abs(confidence)), label_score, corners_of(box)
        )
    named = taxon_of(of_image[0])
    return clear.count(_ANIMAL) > 1 and named != "animal" and not is_no_animal(named)


def _label_of_image(entry: dict[str, Any], categories: list[str]) -> tuple[str, Any]:
    """A label that is about a person's or a vehicle's box says nothing of an animal beside it."""
    label = entry.get("prediction") or "animal"
    name = taxon_of(label)
    if (is_person(name) or name == "vehicle") and {_PERSON, _VEHICLE} & set(categories):
        return "animal", None
    return label, entry.get("prediction_score")
