"""A folder of YOLO labels: a text file for each frame that holds something."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from geotools.core.errors import InputError
from geotools.core.progress import track
from geotools.tables.decoding import read_text
from geotools.video.detections import STILL
from geotools.video.read.collector import Collector
from geotools.video.read.fields import frame_number, sample_of, score, track_number, understood
from geotools.video.read.text import text_lines

CLASSES = "classes.txt"
_VIDEO_FRAME = re.compile(r"(.+)_(\d{1,15})")
_BOX_FIELDS = 5


def is_yolo(lines: list[str]) -> bool:
    """Tell from a text file's first lines whether it holds YOLO labels; an empty one does."""
    return all(re.fullmatch(r"\s*(\d+(\.0+)?( +[-+.\deE]+){4,}\s*)?", line) for line in lines[:3])


def label_files(path: Path) -> list[Path]:
    """Return the label files in a folder and its subfolders, or the one file given."""
    files = sorted(path.rglob("*.txt")) if path.is_dir() else [path]
    return [file for file in files if not file.name.startswith((CLASSES, ".", "README"))]


def read_yolo(path: Path, collector: Collector) -> None:
    """Add each line as one animal. ``dive_12.txt`` is the twelfth processed frame of ``dive``."""
    folder = path if path.is_dir() else path.parent
    names = _class_names(folder, collector)
    files = label_files(path)
    sixth_is_score = _sixth_is_score(files, collector)
    # Frames that a person cut from a video may be counted from 0.
    collector.first_frame = int(not any(re.search("_0+$", file.stem) for file in files))
    for file in track(files, "Reading labels"):
        frame = _frame_of(file.relative_to(folder), collector)
        lines = list(_lines(file))
        if not lines:
            collector.add(*frame, None)
        for where, fields in lines:
            with understood(where, "a YOLO label"):
                index = frame_number(fields[0])
                x, y, width, height = map(float, fields[1:_BOX_FIELDS])
                if names and index not in names:
                    raise InputError(f"{where} has class {index}, which --classes does not name.")
                scored = len(fields) == 7 or (len(fields) == 6 and sixth_is_score)
                confidence = score(fields[_BOX_FIELDS]) if scored else math.nan
                label = names.get(index, str(index))
                if len(fields) > 7:
                    # Outlines, poses and turned boxes have more fields, with other meanings.
                    collector.add(*frame, label, shape=hash(tuple(map(float, fields))))
                    continue
                corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
                animal = track_number(fields[-1]) if len(fields) > _BOX_FIELDS + scored else 0
                collector.add(*frame, label, confidence, corners=corners, track=animal)


def _lines(file: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(text_lines(file), start=1):
        if fields := line.split():
            yield f"{file.name}, line {number},", fields


def _sixth_is_score(files: list[Path], collector: Collector) -> bool:
    """A last, sixth field is a confidence or a track id. Track ids are all whole numbers."""
    sixth = (fields[5] for file in files for _, fields in _lines(file) if len(fields) == 6)
    first = next(sixth, None)
    if first is None:
        return False
    if not (first.isdigit() and all(field.isdigit() for field in sixth)):
        return True
    collector.notes.append("The labels' sixth field is always whole, so it was read as a track id.")
    return False


def _frame_of(file: Path, collector: Collector) -> tuple[int, str, int]:
    name = "/".join(part for part in file.with_suffix("").parts if part != "labels") or file.stem
    if numbered := _VIDEO_FRAME.fullmatch(name):
        return collector.video(numbered[1]), "", int(numbered[2])
    video, clip = sample_of(name, False, collector.options.sample)
    return collector.video(video), clip, STILL


def _class_names(folder: Path, collector: Collector) -> dict[int, str]:
    beside = (file for file in (folder / CLASSES, folder / "data.yaml") if file.is_file())
    path = (
        collector.options.classes if collector.options.classes is not None else next(beside, None)
    )
    if not isinstance(path, Path):
        collector.notes.append("Taxa are YOLO's class numbers. Give --classes for their names.")
        return {}
    with understood(path.name, "a list of class names"):
        if path.suffix.lower() not in (".yaml", ".yml"):
            return {
                index: line.strip() for index, line in enumerate(text_lines(path)) if line.strip()
            }
        try:
            # This loader builds nothing but text, lists and mappings: a class "no" stays "no".
            names = yaml.load(read_text(path), yaml.BaseLoader)["names"]  # nosec B506
        except (yaml.YAMLError, RecursionError) as error:
            raise ValueError(error) from None
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(index): name.strip() for index, name in pairs}
