"""Cells as text: what counts as blank, and one spelling for each name."""

import datetime
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geotools.tables.headers import header_key, numbered

_BLANKS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
_NESTED = (list, tuple, dict, np.ndarray)


class CellError(ValueError):
    """A value that cannot be read. ``Table`` adds its file, row and column to the reason."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position


def text_frame(cells: pa.Table, names: Sequence[str]) -> pd.DataFrame:
    """Return columns of text as a frame, with R's ``NA`` as missing."""
    columns = {}
    for name, column in zip(numbered(names), cells.columns, strict=True):
        if may_hold(column, "N") and not _holds_countries(name):
            missing = pc.equal(column, "NA")
            column = pc.if_else(missing, None, column) if pc.any(missing).as_py() else column
        columns[name] = pd.array(column, dtype="str")
    return pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), copy=False)


def may_hold(column: pa.ChunkedArray, letter: str) -> bool:
    """Look for an ASCII letter in a text column's bytes, which is far quicker than cell by cell."""
    buffers = (chunk.buffers()[2] for chunk in column.chunks)
    return any((np.frombuffer(buffer or b"", np.uint8) == ord(letter)).any() for buffer in buffers)


def as_text(column: pd.Series) -> pd.Series:
    """Return any column as stripped text, missing where it is blank.

    >>> as_text(pd.Series([7.0, 2.5, None])).tolist()
    ['7', '2.5', nan]
    """
    if column.dtype == object:
        column = column.map(cell_text, na_action="ignore").astype("str")
    elif column.dtype != "str":
        codes, values = pd.factorize(column)
        texts = pd.array([cell_text(value) for value in values], dtype="str")
        column = pd.Series(texts.take(codes, allow_fill=True), column.index, name=column.name)
    text = column.str.strip()
    blank = text.isin([""] if _holds_countries(column.name) else _BLANKS)
    return text.mask(blank) if blank.any() else text


def lists_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame in which a column of lists has their items joined by semicolons."""
    for name in frame.columns[frame.dtypes == "object"]:
        first = frame[name].first_valid_index()
        if first is not None and isinstance(frame[name][first], _NESTED):
            frame[name] = as_text(frame[name])
    return frame


def cell_text(value: object) -> str:
    """Return a typed value as a text file would hold it."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, _NESTED):
        # GBIF's Parquet wraps each item of a list in a record of one field.
        items = value.values() if isinstance(value, dict) else value
        return ";".join(cell_text(item) for item in items if item is not None)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def name_key(name: str) -> str:
    """Return what two spellings of one name have in common.

    >>> name_key("Parus  MAJOR ")
    'parus major'
    """
    return _tidy(name).casefold()


def spellings(counts: pd.Series) -> dict[str, str]:
    """Map each spelling, given how often it occurs, to the commonest spelling of the same name.

    >>> spellings(pd.Series({"parus major": 1, "Parus  major": 1}))
    {'parus major': 'Parus major', 'Parus  major': 'Parus major'}
    """
    tidied = {spelling: _tidy(spelling) for spelling in counts.index.tolist()}
    totals = dict.fromkeys(tidied.values(), 0)
    for spelling, count in zip(counts.index.tolist(), counts.tolist(), strict=True):
        totals[tidied[spelling]] += count
    # Ties go to a spelling in mixed case with few capitals, as scientific names are written.
    ranked = sorted(
        totals, key=lambda name: (totals[name], name[:1].isupper() and not name.isupper(), name)
    )
    best = {name.casefold(): name for name in ranked}
    return {spelling: best[name.casefold()] for spelling, name in tidied.items()}


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _holds_countries(name: object) -> bool:
    """There ``NA`` is Namibia."""
    return header_key(name) in ("country", "countrycode")
