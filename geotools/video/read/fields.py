"""The pieces that several formats share: scores, frame numbers, boxes and media files."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.tables.table import Table
from geotools.tables.text_values import name_key

# Files that hold every box down to a confidence near 0 are cut here unless the user says otherwise.
USUAL_THRESHOLD = 0.2
MOST_FRAMES = 10**15
MOST_IN_A_ROW = 10**9
_VIDEO_ENDINGS = (
    ".asf", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"
)  # fmt: skip


def is_video(file: str) -> bool:
    return file.lower().endswith(_VIDEO_ENDINGS)


def video_key(name: str) -> str:
    """Return what two inputs' names for one video have in common.

    >>> video_key("Reef/Dive1.MP4") == video_key("reef/dive1")
    True
    """
    key = name_key(name.replace("\\", "/"))
    return key.rpartition(".")[0] if is_video(key) else key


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
        raise ValueError(f"the score {value} is not between 0 and 1")
    return number


def frame_number(value: Any) -> int:
    number = float(value)
    if not (0 <= number <= MOST_FRAMES and number.is_integer()):
        raise ValueError(f"the frame {value} is not a whole number from 0 up")
    return int(number)


def corners_of(box: Sequence[Any]) -> tuple[float, float, float, float]:
    """Return left, top, right and bottom from left, top, width and height."""
    left, top, width, height = map(float, box)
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


def require_filled(table: Table, column: str, blank: Any) -> None:
    """Refuse the first row that a mask marks as blank in a column."""
    if np.any(blank):
        raise InputError(f"{table.row(int(np.argmax(blank)))}: {column} is blank. Fill it in.")
