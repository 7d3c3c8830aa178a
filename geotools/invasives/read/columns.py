"""Find and read the columns of a table of public sightings, as forms and databases export it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from geotools.tables.table import Table

_ARCGIS_BLANK = "<Null>"
_FIRST_ROWS = 1_000


def filled_text(table: Table, column: str) -> pd.Series:
    """Return a column as text, missing where it is blank."""
    text = table.text(column)
    return text.mask(text == _ARCGIS_BLANK)


def find_filled(table: Table, usual: Sequence[str], named: str | None) -> str | None:
    """As ``Table.find``, but an empty column does not hide a later one that is filled."""
    if named:
        return table.require(named)
    found = filter(None, map(table.find, usual))
    filled = (column for column in found if _holds_anything(table, column))
    return next(filled, None) or table.find(*usual)


def _holds_anything(table: Table, column: str) -> bool:
    cells = table.frame[column]
    if cells.dtype.kind != "O":
        return cells.notna().any()
    # The first rows nearly always tell, which spares stripping a million texts.
    parts = replace(table, frame=table.frame.head(_FIRST_ROWS)), table
    return any(filled_text(part, column).count() for part in parts)
