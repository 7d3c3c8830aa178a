"""Recognise the format of detections, and read them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.archives import member_names
from geotools.tables.paths import split_layer
from geotools.tables.reading import read_header, read_table
from geotools.video.detections import Detections
from geotools.video.read import camtrap_dp, eventmeasure, plain, viame, yolo
from geotools.video.read.coco import read_coco
from geotools.video.read.collector import Collector
from geotools.video.read.exports import EXPORTS, Export, table_export
from geotools.video.read.json_entries import entries, outer_keys
from geotools.video.read.megadetector import read_megadetector
from geotools.video.read.pytorch_wildlife import read_pytorch_wildlife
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
    for source in (part for given in sources for part in _parts(given, named_format, collector)):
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


def _parts(source: Source, named_format: str, collector: Collector) -> list[Source]:
    """Return the inputs that a source stands for: a folder of separate exports has several."""
    if not isinstance(source, Path):
        return [source]
    if source.suffix.lower() == ".zip":
        if _holds_one_table(source) or camtrap_dp.zipped_tables(source):
            return [source]
        members = {name: Path(f"{source}|layername={name}") for name in member_names(source)}
        if exported := _exported(members, collector):
            return exported
        raise InputError(f"{source.name} is an archive. Unpack it, and give its folder.")
    if not source.is_dir() or _folder_format(source) or named_format in ("camtrap-dp", "yolo"):
        return [source]
    files = {file.name: file for file in sorted(source.iterdir()) if file.name[0] != "."}
    others: list[Source] = [file for name, file in files.items() if _ends(name, ".csv", ".json")]
    if parts := _exported(files, collector) or others:
        return parts
    raise InputError(
        f"The folder {source} holds no Camtrap DP package, YOLO labels, EventMeasure points, "
        "CSV or JSON files."
    )


def _ends(name: str, *endings: str) -> bool:
    return name.lower().endswith(endings)


def _exported(files: dict[str, Path], collector: Collector) -> list[Source]:
    """Return the tables of a known export, without its lengths, cameras and other companions."""
    tables = {name: file for name, file in files.items() if _ends(name, ".csv", "points.txt")}
    exports = {name: _export_of(file) for name, file in tables.items()}
    export = next((known for known in EXPORTS if known in exports.values()), None)
    if export is None:
        return []
    used = [name for name in tables if exports[name] is export]
    places = [name for name in tables if _ends(name, "deployments.csv")]
    if export.format == "table" and "video" in export.columns and len(places) == 1:
        camtrap_dp.add_places(read_table(tables[places[0]], "the deployments"), collector)
    else:
        places = []
    if others := [n for n in files if _ends(n, ".csv", ".json", ".txt") and n not in used + places]:
        collector.notes.append(f"Read {export.name}, and passed over {listing(others, 5)}.")
    return [tables[name] for name in used]


def _export_of(file: Path) -> Export | None:
    try:
        return table_export(read_header(file, "the detections"))
    except InputError:
        # VIAME's files have no header. Any other is refused when it is read, or is passed over.
        return None


def _holds_one_table(archive: Path) -> bool:
    suffixes = [Path(name).suffix.lower() for name in member_names(archive)]
    return ".json" not in suffixes and (suffixes.count(".csv") or len(suffixes)) == 1


def _folder_format(folder: Path) -> str | None:
    export = _export_of(folder / "observations.csv")
    if (folder / camtrap_dp.DESCRIPTOR).is_file() or (export and export.format == "camtrap-dp"):
        return "camtrap-dp"
    labels = yolo.label_files(folder)[:5]
    return "yolo" if any(yolo.is_yolo(first_lines(file)) for file in labels) else None


def _recognise(source: Source, label: str) -> str:
    if isinstance(source, Path) and split_layer(source)[1] is None:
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
    export = table_export(read_header(source, label))
    return export.format if export else "table"


def _json_format(path: Path) -> str:
    for key in outer_keys(path):
        if exports := [export for export in EXPORTS if export.key == key]:
            first = next(entries(path, key), None) if len(exports) > 1 else None
            has = set(first) if isinstance(first, dict) else set()
            return next(export.format for export in exports if has >= set(export.signature))
    raise InputError(
        f"{path.name} lists no images, predictions or boxes, so it is not the output of "
        "MegaDetector, SpeciesNet, PytorchWildlife or a COCO model."
    )
