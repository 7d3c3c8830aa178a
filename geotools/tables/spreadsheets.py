"""Read one sheet of an Excel or OpenDocument workbook as a table of text."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from geotools.core.errors import InputError, listing
from geotools.tables.headers import (
    column_names,
    filled,
    find_header,
    footer_length,
    footer_text,
    is_blank,
    positions_of,
)
from geotools.tables.numbers import any_in_doubt, decimal_mark
from geotools.tables.sheet_sizes import check_sheet_sizes
from geotools.tables.table import Table
from geotools.tables.text_values import cell_text, text_frame


def read_sheet(path: Path, sheet: str | None, columns: Collection[str] | None) -> Table:
    """Read the named sheet, or else the only one that holds a table."""
    if path.suffix.lower() != ".xls":
        check_sheet_sizes(path)
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            name = _sheet_name(workbook, sheet, path.name)
            values = _values(workbook, name, has_merges=path.suffix.lower() != ".ods")
    except (CalamineError, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from None
    rows = [list(map(cell_text, row)) for row in values]
    header = find_header(rows)
    if header is None:
        raise InputError(f"{path.name} is empty.")
    end = len(rows) - footer_length(rows[header + 1 :], len(filled(rows[header])))
    kept = [position for position in range(header + 1, end) if not is_blank(rows[position])]
    body = [rows[position] for position in kept]
    names = column_names(rows[header], body, path.name)
    positions = positions_of(names, columns)
    cells = pa.table(
        {str(p): pa.array([row[p] or None for row in body], pa.large_string()) for p in positions}
    )
    frame = text_frame(cells, [names[position] for position in positions])
    frame, numbers = frame.reindex(range(len(body))), pd.Series(kept) + 1
    return Table(frame, path.name, _decimal(values), numbers, footer=footer_text(rows[end:]))


def _decimal(values: list[list[Any]]) -> str:
    """Real numbers are spelt with a point here, but 1.200 typed as text may be anything."""
    texts = {value.strip() for row in values for value in row if isinstance(value, str)}
    return decimal_mark(texts) if any_in_doubt(texts) else "."


def _sheet_name(workbook: CalamineWorkbook, named: str | None, file: str) -> str:
    if named is not None:
        if named not in workbook.sheet_names:
            raise InputError(
                f"{file} has no sheet {named!r}; it has {listing(workbook.sheet_names)}."
            )
        return named
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) == 1:
        return shown[0]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    used = [sheet for sheet in sheets if sheet.height]
    # A sheet of notes has one column.
    tables = [sheet.name for sheet in used if sheet.width > 1 and sheet.height > 1]
    tables = tables or [sheet.name for sheet in used]
    if not tables:
        raise InputError(f"{file} is empty.")
    if len(tables) > 1:
        raise InputError(
            f"{file} has the sheets {listing(tables)}. "
            f'Name one, as in "{file}|layername={tables[0]}".'
        )
    return tables[0]


def _values(workbook: CalamineWorkbook, name: str, has_merges: bool) -> list[list[Any]]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, as a visit's date beside its species, holds for each of its rows.
    for (top, left), (bottom, _) in (has_merges and sheet.merged_cell_ranges) or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows
