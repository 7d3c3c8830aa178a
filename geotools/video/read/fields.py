"""The pieces that several formats share: scores, frame numbers, boxes and media files."""

import csv
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.tables.table import Table

BY_EVENT = (
    "Counts are of events, so MaxN is the largest group of any event. Its animals may never have "
    "been in one picture together."
)
UNPLACED = (
    "Boxes of video files come without their frames, and may be one animal in many frames. They "
    "were not added up, so MaxN there is a lower bound. Give the detector's own JSON file."
)
MOST_FRAMES = 10**15
MOST_IN_A_ROW = 10**9
_IMAGE_ENDINGS = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


def is_image(file: str) -> bool:
    return file.lower().endswith(_IMAGE_ENDINGS)


def sample_of(file: str, moving: bool, sample: str) -> tuple[str, str]:
    """Return the video that a media file belongs to, and its name as a clip of that video.

    >>> sample_of("site1/a.jpg", False, "auto"), sample_of("site1/a.mp4", True, "auto")
    (('site1', 'a.jpg'), ('site1/a.mp4', ''))
    """
    file = file.replace("\\", "/")
    folder, _, name = file.rpartition("/")
    if sample == "folder" or (folder and not moving and sample != "file"):
        return folder or ".", name
    return file, "" if moving else name


@contextmanager
def understood(where: str | Callable[[], str], expected: str) -> Iterator[None]:
    """Turn the failure to take an entry apart into a message that names the entry.

    Around a long loop, ``where`` is a function that tells how far the loop has come.
    """
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, csv.Error) as error:
        entry = where() if callable(where) else where
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{entry} is not {expected}: {cause}. Mend it, or export the file again."
        ) from None


def score(value: Any) -> float:
    number = float(value)
    if not 0 <= number <= 1:
        raise ValueError(f"the score {number:g} is not between 0 and 1")
    return number


def frame_number(value: Any) -> int:
    number = float(value)
    if not (0 <= number <= MOST_FRAMES and number.is_integer()):
        raise ValueError(f"the frame {value} is not a whole number from 0 up")
    return int(number)


def track_number(text: str) -> int:
    """Return a track's id plus 1, or 0 for the -1 of a box that no tracker followed."""
    return int(text) + 1 if text.isdecimal() else frame_number(max(float(text), -1) + 1)


def corners_of(entry: Mapping[str, Any]) -> tuple[float, float, float, float]:
    """Return left, top, right and bottom from any ``bbox`` of left, top, width and height."""
    left, top, width, height = map(float, entry.get("bbox") or [math.nan] * 4)
    return left, top, left + width, top + height


def bounded(
    table: Table, column: str, least: float, most: float, whole: bool = False
) -> NDArray[np.float64]:
    """Return a column's numbers, NaN where blank. One that is out of range is an error."""
    values = table.numbers(column)
    wrong = (values < least) | (values > most) | (whole & (np.floor(values) < values))
    if wrong.any():
        position = int(wrong.argmax())
        raise InputError(
            f"{table.row(position)}: {column} is {values[position]:g}, but must be a "
            f"{'whole ' if whole else ''}number from {least:,} to {most:,}. Mend that cell."
        )
    return values


def optional_text(table: Table, *names: str) -> pd.Series:
    """Return the first of these columns that a table has, with "" where it says nothing."""
    column = table.find(*names)
    return table.text(column).fillna("") if column else pd.Series("", table.frame.index, "str")


def hashed(columns: pd.DataFrame) -> NDArray[np.int64]:
    """Return a number for each row that is equal for equal rows, and 0 for a blank one."""
    hashes = pd.util.hash_pandas_object(columns, index=False).to_numpy().view(np.int64)
    return np.where(columns.notna().any(axis=1), hashes, 0)


def events_only(name: str, column: str) -> InputError:
    return InputError(
        f"{name} has counts of events only. An event's count is not a count in one frame, so it "
        "gives no MaxN. Export the observations of single pictures; or, to take the largest group "
        f"of any event in its place, give --frame-field {column}."
    )


def require_filled(table: Table, column: str, blank: Any) -> None:
    """Refuse the first row that a mask marks as blank in a column."""
    if np.any(blank):
        raise InputError(f"{table.row(int(np.argmax(blank)))}: {column} is blank. Fill it in.")
