"""VIAME and DIVE's CSV: a row for each animal, with as many species and scores as it has."""

import csv
import math
import re
from pathlib import Path

from geotools.video.detections import is_video
from geotools.video.read.collector import Collector
from geotools.video.read.fields import frame_number, track_number, understood
from geotools.video.read.text import first_lines, text_lines

_FIRST_PAIR = 9
_HEADING = "Detection or Track-id"
_RATE = re.compile(r"fps:\s*(\d+\.?\d*)")
_NUMBER = r' *"?[-+]?\d+([.,]\d*)?(e[-+]?\d+)?"? *'
# An id, an image, and then a frame, four corners and a confidence. A spreadsheet may have changed
# the separator.
_ROW = re.compile(rf' *"?\d+"?([,;\t])("[^"]*"|[^,;\t"]*)(\1{_NUMBER}){{6}}\1')


def is_viame(lines: list[str]) -> bool:
    """Tell from a file's first lines whether it is VIAME's, which may have comments alone."""
    filled = [line for line in lines if line.strip(",; \t")]
    rows = [line for line in filled if not line.lstrip('"').startswith("#")]
    if not rows:
        return bool(filled)
    return any(_HEADING in line for line in filled) or bool(_ROW.match(rows[0]))


def read_viame(path: Path, collector: Collector) -> None:
    """Add each row under the best-scoring species of its track's last row, as DIVE does.

    The video is named after the file, unless the second column names a video file.
    """
    first_row = next(filter(None, map(_ROW.match, first_lines(path))), None)
    separator = first_row[1] if first_row else ","
    rows = csv.reader(text_lines(path), delimiter=separator, skipinitialspace=True)
    videos: dict[str, int] = {}
    rate = 0.0
    collector.last_label_wins = True
    stem = path.stem
    with understood(lambda: f"{path.name}, line {rows.line_num:,},", "a VIAME row"):
        for row in filter(any, rows):
            if row[0].startswith("#"):
                stated = _RATE.search(",".join(row))
                rate = float(stated[1]) if stated else rate
                continue
            if len(row) < _FIRST_PAIR:
                raise ValueError(f"it has {len(row)} of the first {_FIRST_PAIR} fields")
            name = row[1] if is_video(row[1]) else stem
            if name not in videos:
                videos[name] = collector.video(name)
            taxon, confidence = _best_pair(row)
            corners = tuple(map(float if separator == "," else _number, row[3:7]))
            frame, track = frame_number(row[2]), track_number(row[0])
            collector.add(videos[name], "", frame, taxon, confidence, corners=corners, track=track)
    for name in videos or [stem]:
        collector.video(name)
        collector.frame_rates[name] = rate or math.nan


def _number(text: str) -> float:
    number = float(text.replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a number")
    return number


def _best_pair(row: list[str]) -> tuple[str, float]:
    taxon, best = "unknown", -math.inf
    for position in range(_FIRST_PAIR, len(row), 2):
        name = row[position]
        if not name or name[0] == "(":
            break
        if position + 1 == len(row):
            raise ValueError(f"{name!r} has no score")
        value = _number(row[position + 1])
        if value > best or (value == best and name < taxon):
            taxon, best = name, value
    confidence = _number(row[7]) if best == -math.inf else best
    # VIAME writes -1 for a score that it does not have.
    return taxon, confidence if confidence >= 0 else math.nan
