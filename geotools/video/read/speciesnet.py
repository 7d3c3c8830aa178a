"""SpeciesNet's predictions, with one final label for each image or for each box."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

from geotools.video.detections import STILL
from geotools.video.read.collector import NO_CORNERS, NOT_AN_ANIMAL, Collector
from geotools.video.read.fields import corners_of, score, understood
from geotools.video.read.json_stream import stream_json
from geotools.video.read.media import Media

_ANIMAL = "1"


def read_speciesnet(path: Path, collector: Collector) -> None:
    """Add the animal boxes under their final, geofenced label."""
    media = Media(collector, path.name)
    entries = (value for key, value in stream_json(path) if key == "predictions")
    for number, entry in enumerate(entries, start=1):
        with understood(f"{path.name}, prediction {number:,},", "a SpeciesNet result"):
            _add_image(entry, collector, media)
    media.close()


@lru_cache(maxsize=10_000)
def taxon_of(label: str) -> str:
    """Return the finest scientific name in a label; a label of another kind is the name itself.

    >>> taxon_of("id;mammalia;carnivora;ursidae;ursus;americanus;american black bear")
    'Ursus americanus'
    >>> taxon_of("id;mammalia;carnivora;ursidae;;;bear family"), taxon_of("id;;;;;;animal")
    ('Ursidae', 'animal')
    """
    if label.count(";") != 6:
        return label
    _, *higher, genus, species, common = label.strip().split(";")
    if genus == "no cv result":
        return "unknown"
    finest = next(filter(None, [f"{genus} {species}".strip(), *reversed(higher)]), "")
    return finest.capitalize() or common


def _add_image(entry: dict[str, Any], collector: Collector, media: Media) -> None:
    # Without a place the label is merely not geofenced.
    failed = bool(set(entry.get("failures") or ()) - {"GEOLOCATION"})
    name, clip = media.enter(entry["filepath"], moving=False, failed=failed)
    if failed:
        return
    video = collector.video(name)
    if not entry["detections"]:
        collector.add(video, clip, STILL, None)
    for box in entry["detections"]:
        final = box.get("processed_classification") or {}
        label = final.get("class") or entry.get("prediction") or "animal"
        given = final.get("score") if final else entry.get("prediction_score")
        label_score = math.nan if given is None else score(given)
        taxon = taxon_of(label) if str(box["category"]) == _ANIMAL else NOT_AN_ANIMAL
        corners = corners_of(box["bbox"]) if collector.corners else NO_CORNERS
        collector.add(video, clip, STILL, taxon, score(box["conf"]), label_score, corners)
