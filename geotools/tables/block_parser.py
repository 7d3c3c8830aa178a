"""Parse blocks of delimited text so that no cell ever lands in the wrong column or row.

Arrow parses a block in which each line is one full row. Any other block goes through the ``csv``
module, which can say which row is at fault.
"""

import csv
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from geotools.core.errors import InputError
from geotools.tables.dialects import Dialect
from geotools.tables.formula_escaping import restored
from geotools.tables.headers import filled, footer_length, footer_text, is_blank, is_total
from geotools.tables.table import Table
from geotools.tables.text_values import may_hold, text_frame

_LONE_RETURN = re.compile(rb"\r(?![\r\n])")
_ARROW_BYTES = 3 * 2**20
_FOOTER_BYTES = 5000
# What a spreadsheet makes of a cell with a comma or a quote, even in a tab file.
_WRAPPED = r'"[^",;]*(?:[,;]|"")(?:[^"]|"")*"'


class BlockParser:
    """Turns a file's blocks of UTF-8 into tables, keeping count of its rows."""

    def __init__(self, dialect: Dialect, positions: list[int], name: str) -> None:
        self._dialect = dialect
        self._positions = positions
        self._name = name
        self._width = len(dialect.names)
        self._next_row = dialect.skip + 1
        self._rows_kept = 0
        # The lines of a quoted cell that runs on into the next block.
        self._unfinished = b""
        # The lines that are the table's footer, unless another block brings more data.
        self._footer: list[bytes] = []

    def parse(self, block: bytes) -> Table:
        block, self._unfinished = b"".join([*self._footer, self._unfinished]) + block, b""
        cells, blank = self._parse_lines(block) or self._parse_records(block)
        frame = self._frame(cells)
        self._footer = [] if self._unfinished else self._footer_lines(block, blank)
        rows = len(blank) - len(self._footer)
        kept = np.flatnonzero(~(blank | _repeats_header(frame))[:rows])
        if len(kept) < len(frame):
            frame = frame.iloc[kept]
        frame.index = pd.RangeIndex(self._rows_kept, self._rows_kept + len(kept))
        row_numbers = pd.Series(kept + self._next_row, index=frame.index)
        self._next_row += rows
        self._rows_kept += len(kept)
        footer = footer_text(self._split(self._footer))
        return Table(frame, self._name, self._dialect.decimal, row_numbers, footer=footer)

    def finish(self) -> None:
        if self._unfinished:
            raise self._stray_quote(0)

    def _footer_lines(self, block: bytes, blank: np.ndarray) -> list[bytes]:
        lines = _without_lone_returns(block[-_FOOTER_BYTES:]).splitlines(keepends=True)
        lines = lines[len(block) > _FOOTER_BYTES :]
        length = footer_length(self._split(lines), len(filled(self._dialect.names)))
        footer = lines[len(lines) - length :]
        # The last lines of a quoted cell are no rows, however much they look like a footer.
        ends_cell = self._dialect.quote and any(line.count(b'"') % 2 for line in footer)
        are_rows = list(map(is_blank, self._split(footer))) == list(blank[len(blank) - length :])
        return footer if are_rows and not ends_cell else []

    def _split(self, lines: list[bytes]) -> list[list[str]]:
        return [next(self._dialect.reader([line.decode(errors="replace")])) for line in lines]

    def _frame(self, cells: pa.Table) -> pd.DataFrame:
        names = [self._dialect.names[position] for position in self._positions]
        frame = text_frame(cells.select(range(len(names))), names)
        for name, column in zip(frame, cells.columns, strict=False):
            if not self._dialect.quote and may_hold(column, '"'):
                frame[name] = _unwrapped(frame[name])
            if may_hold(column, "'"):
                frame[name] = restored(frame[name])
        return frame

    def _parse_lines(self, block: bytes) -> tuple[pa.Table, np.ndarray] | None:
        """Return the cells and which rows are blank, or None unless each line is one row."""
        quote = self._dialect.quote.encode()
        quoted = bool(quote) and quote in block
        last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
        if quoted and (self._dialect.padded or last_line.count(quote) % 2):
            return None
        cells = self._arrow(block)
        if cells is None and not (quoted or self._dialect.complete) and block.endswith(b"\n"):
            block = self._filled_out(block)
            cells = self._arrow(block)
        if cells is None:
            return None
        if quoted and len(cells) != block.count(b"\n") + (not block.endswith(b"\n")):
            return None
        return cells, self._blank_lines(cells, block)

    def _blank_lines(self, cells: pa.Table, block: bytes) -> np.ndarray:
        blank = np.ones(len(cells), dtype=bool)
        for column in cells.columns:
            if blank.any():
                blank &= column.is_null().to_numpy()
        if blank.any():
            lines, filler = block.splitlines(), self._dialect.separator.encode() + b' "'
            blank[blank] = [not lines[row].strip(filler) for row in np.flatnonzero(blank)]
        return blank

    def _filled_out(self, block: bytes) -> bytes:
        separator = self._dialect.separator.encode()
        lines = _without_lone_returns(block).splitlines()
        return b"".join(
            line + separator * (self._width - 1 - line.count(separator)) + b"\n"
            for line in (line if line.strip() else b"" for line in lines)
        )

    def _arrow(self, block: bytes) -> pa.Table | None:
        labels = [str(position) for position in range(self._width)]
        wanted = [labels[position] for position in self._positions or [0]]
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(block),
                pyarrow.csv.ReadOptions(column_names=labels, block_size=_ARROW_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self._dialect.separator,
                    quote_char=self._dialect.quote or False,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _parse_records(self, block: bytes) -> tuple[pa.Table, np.ndarray]:
        rows = self._records(block)
        blank = np.array([is_blank(row) for row in rows], dtype=bool)
        self._check_widths(rows, is_last=not block.endswith(b"\n"))
        columns = {
            str(position): pa.array(
                [row[position] or None if position < len(row) else None for row in rows],
                pa.large_string(),
            )
            for position in self._positions or [0]
        }
        return pa.table(columns), blank

    def _records(self, block: bytes) -> list[list[str]]:
        lines = io.StringIO(_without_lone_returns(block).decode(), newline="").readlines()
        # The line added here is swallowed by a quote that is still open, and is empty otherwise.
        reader = self._dialect.reader([*lines, "\n"])
        rows: list[list[str]] = []
        start = 0
        try:
            for row in reader:
                if reader.line_num > len(lines):
                    self._unfinished = "".join(lines[start:]).encode()
                    break
                if reader.line_num > start + 1:
                    # Two stray quotes would merge all the rows between them into one cell.
                    list(self._dialect.reader(lines[start : reader.line_num], strict=True))
                rows.append(row)
                start = reader.line_num
        except csv.Error:
            raise self._stray_quote(len(rows)) from None
        return rows

    def _check_widths(self, rows: list[list[str]], is_last: bool) -> None:
        # A line of one cell is a footnote.
        widths = {
            position: len(row)
            for position, row in enumerate(rows)
            if len(row) > 1 and not is_blank(row)
        }
        *others, last = widths.values() or [0]
        if is_last and len(others) > 1 and last == len(rows[-1]) < min(others):
            raise InputError(
                f"{self._row(len(rows) - 1)} stops after {last} of {self._width} cells, "
                "so the file seems cut short. Download or save it again."
            )
        for position, width in widths.items():
            if width > self._width:
                remedy = f"Put quotes around any cell that holds {self._dialect.separator!r}."
            elif width < self._width and self._dialect.complete and not is_total(rows[position]):
                remedy = "Put back the cell that is missing, empty if need be."
            else:
                continue
            raise InputError(
                f"{self._row(position)} has {width} cells, but the header has {self._width}. "
                + remedy
            )

    def _stray_quote(self, position: int) -> InputError:
        return InputError(
            f"{self._row(position)} opens a quote that is not closed. Close or remove it."
        )

    def _row(self, position: int) -> str:
        return f"{self._name}, row {self._next_row + position}"


def _without_lone_returns(block: bytes) -> bytes:
    """A carriage return inside a comment would split its row in two."""
    return _LONE_RETURN.sub(b" ", block)


def _repeats_header(frame: pd.DataFrame) -> np.ndarray:
    """Return which rows are the header again, as in files that were joined end to end."""
    repeats = np.full(len(frame), len(frame.columns) > 1)
    for column in frame:
        if not repeats.any():
            break
        repeats &= (frame[column] == column).to_numpy()
    return repeats


def _unwrapped(text: pd.Series) -> pd.Series:
    if not text.str.startswith('"').any():
        return text
    return text.mask(text.str.fullmatch(_WRAPPED), text.str[1:-1].str.replace('""', '"'))
