"""Recognise the format of detections, and read them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.tables.archives import member_names
from geotools.tables.reading import read_header
from geotools.video.detections import Detections
from geotools.video.read import camtrap_dp, eventmeasure, plain, viame, yolo
from geotools.video.read.coco import read_coco
from geotools.video.read.collector import Collector
from geotools.video.read.json_stream import stream_json
from geotools.video.read.megadetector import read_megadetector
from geotools.video.read.pytorch_wildlife import is_pytorch_wildlife, read_pytorch_wildlife
from geotools.video.read.speciesnet import read_speciesnet
from geotools.video.read.text import first_lines
from geotools.video.shared_options import Detected

_FILE_READERS: dict[str, Callable[[Path, Collector], None]] = {
    "megadetector": read_megadetector,
    "speciesnet": read_speciesnet,
    "pytorch-wildlife": read_pytorch_wildlife,
    "coco": read_coco,
    "viame": viame.read_viame,
    "yolo": yolo.read_yolo,
}
_TABLE_READERS: dict[str, Callable[[Source, str, Collector], None]] = {
    "eventmeasure": eventmeasure.read_eventmeasure,
    "camtrap-dp": camtrap_dp.read_camtrap_dp,
    "table": plain.read_plain,
}
_JSON_KEYS = {
    "": "coco",
    "annotations": "coco",
    "detection_categories": "megadetector",
    "predictions": "speciesnet",
    "resources": "camtrap-dp",
}


def read_detections(
    sources: Sequence[Source],
    label: str,
    options: Detected,
    named_format: str = "auto",
    corners: bool = False,
    second: bool = False,
    stages: bool = False,
) -> Detections:
    """Read files, folders or frames as one set.

    A box's corners and stage are kept only on request. A tool's ``second`` input need not have the
    columns that the options name.
    """
    collector = Collector(options, corners, second, stages)
    formats, thresholds = set(), set()
    sources = _as_folder(sources)
    for source in (part for given in sources for part in _parts(given, named_format)):
        found = _recognise(source, label) if named_format == "auto" else named_format
        collector.begin(source.name if isinstance(source, Path) else label)
        if found in _TABLE_READERS:
            _TABLE_READERS[found](source, label, collector)
        elif isinstance(source, Path):
            _FILE_READERS[found](source, collector)
        else:
            raise InputError(f"The format {found} needs a file, but {label} are a table in memory.")
        formats.add(found)
        thresholds.add(collector.threshold)
    if len(formats) > 1:
        raise InputError(
            f"The files of {label} are of several formats ({', '.join(sorted(formats))}), whose "
            "scores and names do not compare. Give files of one format."
        )
    if len(thresholds) > 1 and options.threshold is None:
        raise InputError(
            f"The files of {label} come from detectors whose usual thresholds run from "
            f"{min(thresholds):g} to {max(thresholds):g}. Count them apart, or give --threshold."
        )
    collector.notes.insert(0, f"Read {label} as the format '{formats.pop()}'.")
    return collector.finish()


def _as_folder(sources: Sequence[Source]) -> Sequence[Source]:
    """Return the folder for a choice of all its YOLO labels, as a file dialog gives them."""
    if len(sources) < 2 or not all(isinstance(s, Path) and s.suffix == ".txt" for s in sources):
        return sources
    folder = sources[0].parent
    whole = set(yolo.label_files(folder)) == set(sources) - {folder / yolo.CLASSES}
    return [folder] if whole and _folder_format(folder) == "yolo" else sources


def _parts(source: Source, named_format: str) -> list[Source]:
    """Return the inputs that a source stands for: a folder of separate exports has several."""
    if not isinstance(source, Path):
        return [source]
    if source.suffix.lower() == ".zip" and not (
        _holds_one_table(source) or camtrap_dp.zipped_tables(source)
    ):
        raise InputError(f"{source.name} is an archive. Unpack it, and give its folder.")
    if not source.is_dir() or _folder_format(source) or named_format in ("camtrap-dp", "yolo"):
        return [source]
    files = sorted(
        file
        for file in source.iterdir()
        if file.name.lower().endswith((".csv", ".json", "points.txt")) and file.name[0] != "."
    )
    if not files:
        raise InputError(
            f"The folder {source} holds no Camtrap DP package, YOLO labels, EventMeasure points, "
            "CSV or JSON files."
        )
    return [*files]


def _holds_one_table(archive: Path) -> bool:
    suffixes = [Path(name).suffix.lower() for name in member_names(archive)]
    return ".json" not in suffixes and (suffixes.count(".csv") or len(suffixes)) == 1


def _folder_format(folder: Path) -> str | None:
    if any((folder / name).is_file() for name in (camtrap_dp.DESCRIPTOR, "observations.csv")):
        return "camtrap-dp"
    labels = yolo.label_files(folder)[:5]
    return "yolo" if any(yolo.is_yolo(first_lines(file)) for file in labels) else None


def _recognise(source: Source, label: str) -> str:
    if isinstance(source, Path):
        suffix = Path(source.name.lower().removesuffix(".gz")).suffix
        if source.is_dir():
            return str(_folder_format(source))
        if camtrap_dp.zipped_tables(source):
            return "camtrap-dp"
        if suffix == ".json":
            return _json_format(source)
        if suffix in (".csv", ".tsv") and viame.is_viame(first_lines(source)):
            return "viame"
        if suffix == ".txt" and (lines := first_lines(source)) and yolo.is_yolo(lines):
            return "yolo"
    header = read_header(source, label)
    if eventmeasure.is_eventmeasure(header):
        return "eventmeasure"
    return "camtrap-dp" if camtrap_dp.is_observations(header) else "table"


def _json_format(path: Path) -> str:
    for key, value in stream_json(path):
        if key == "images":
            return "coco" if isinstance(value, dict) and "id" in value else "megadetector"
        if key == "annotations" and is_pytorch_wildlife(value):
            return "pytorch-wildlife"
        if key in _JSON_KEYS:
            return _JSON_KEYS[key]
    if "".join(first_lines(path)).strip().startswith("["):
        return "coco"
    raise InputError(
        f"{path.name} lists no images, predictions or boxes, so it is not the output of "
        "MegaDetector, SpeciesNet, PytorchWildlife or a COCO model."
    )
