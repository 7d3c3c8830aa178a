"""Measure a workbook's sheets before they are loaded.

A sheet is loaded as a full rectangle, so one far cell in a tiny file could fill the memory.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from geotools.core.errors import InputError
from geotools.tables.archives import member_names, read_chunks

MAX_CELLS = 30_000_000
# A cell that has content, and so does not close its own tag.
_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,6})([0-9]{1,12})"[^<>/]*>')
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(\s[^<>]*|/?)>")
_ODS_REPEATS = re.compile(rb'-repeated="([0-9]{1,12})"')


def check_sheet_sizes(path: Path) -> None:
    """Refuse an .xlsx or .ods file that has a sheet of too many cells."""
    for member in member_names(path):
        if member == "content.xml":
            sizes = _ods_sizes(read_chunks(path, member))
        elif "worksheets/" in member:
            sizes = _excel_sizes(read_chunks(path, member))
        else:
            continue
        for height, width in sizes:
            if height * width > MAX_CELLS:
                raise InputError(
                    f"{path.name} has a sheet of {height:,} rows by {width:,} columns; the limit "
                    f"is {MAX_CELLS:,} cells. Delete any stray far cell, or save the sheet as CSV."
                )


def _excel_sizes(chunks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the height and width that the sheet has reached, as it is scanned."""
    height = width = 0
    for chunk in chunks:
        cells = _EXCEL_CELL.findall(chunk)
        height = max([height, *map(int, {row for _, row in cells})])
        width = max([width, *map(_column_number, {letters for letters, _ in cells})])
        yield height, width


def _column_number(letters: bytes) -> int:
    """Return the number of a column.

    >>> _column_number(b"AB")
    28
    """
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _ods_sizes(chunks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    """As ``_excel_sizes``. Here a row or a cell says how often it repeats, not where it is."""
    row = column = width = 0
    for chunk in chunks:
        for kind, attributes in _ODS_TAG.findall(chunk):
            repeats = int(match[1]) if (match := _ODS_REPEATS.search(attributes)) else 1
            if kind == b"-row":
                row, column = row + repeats, 0
            elif kind == b"-cell":
                column += repeats
                if b"office:" in attributes:
                    width = max(width, column)
                    yield row, width
            else:
                row = width = 0
