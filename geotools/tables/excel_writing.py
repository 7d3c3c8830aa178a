"""Write a frame as an Excel workbook in which text stays text."""

import datetime
import io
import math
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from geotools.core.errors import InputError

_ROWS = 1_048_576
_COLUMNS = 16_384
_CELL_LETTERS = 32_767
# Excel keeps 15 digits, and has no dates before this one that other programs agree on.
_LARGEST_INTEGER = 10**15
_FIRST_DAY = (1900, 3)


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Write one sheet, or refuse a frame of which Excel would cut anything off."""
    if len(frame) >= _ROWS or len(frame.columns) > _COLUMNS:
        raise InputError(
            f"{path.name}: Excel holds {_ROWS - 1:,} rows of {_COLUMNS:,} columns, but there are "
            f"{len(frame):,} of {len(frame.columns):,}. Write a .csv or .parquet file."
        )
    packed = io.BytesIO()
    options = {"constant_memory": True, "use_zip64": True}
    cells = frame.astype(object).where(frame.notna(), None)
    try:
        with xlsxwriter.Workbook(packed, options) as workbook:
            sheet = _Sheet(workbook)
            sheet.write_row(0, frame.columns)
            for number, row in enumerate(cells.itertuples(index=False, name=None), start=1):
                sheet.write_row(number, row)
    except FileCreateError as error:
        raise OSError(str(error)) from error
    path.write_bytes(packed.getbuffer())


class _Sheet:
    def __init__(self, workbook: xlsxwriter.Workbook) -> None:
        self._sheet = workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, _COLUMNS - 1, 18)
        self._day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write_row(self, row: int, values: Any) -> None:
        for column, value in enumerate(values):
            if value is not None:
                self._write(row, column, value)

    def _write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif _is_excel_number(value):
            self._sheet.write_number(row, column, value)
        elif _is_excel_date(value):
            has_time = isinstance(value, datetime.datetime) and value.time() != datetime.time()
            self._sheet.write_datetime(row, column, value, self._moment if has_time else self._day)
        elif len(text := str(value)) > _CELL_LETTERS:
            raise InputError(
                f"Row {row + 1} has a text or a geometry of {len(text):,} characters, and an Excel "
                f"cell holds {_CELL_LETTERS:,}. Write a .gpkg or .csv file."
            )
        elif text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(row, column, text)


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < _LARGEST_INTEGER
    return isinstance(value, float) and math.isfinite(value)


def _is_excel_date(value: Any) -> bool:
    return (
        isinstance(value, datetime.date)
        and (value.year, value.month) >= _FIRST_DAY
        and getattr(value, "tzinfo", None) is None
    )
