"""Work out from its first lines how a delimited text file is laid out."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from geotools.core.errors import InputError
from geotools.tables.formula_escaping import restored
from geotools.tables.headers import Cells, column_names, find_header, is_blank, words
from geotools.tables.numbers import decimal_mark

MAX_LINE_BYTES = 64 * 2**20
_SEPARATORS = "\t;|,"
# No file has this separator, so the commas of a single column stay in their cells.
_ONE_COLUMN = "\x1f"
_SAMPLE_ROWS = 1000
_EXCEL_HINT = re.compile(r'"?sep=([\t;|, ])"?[\t;,]*\r?\n', re.IGNORECASE)
_UNSPLIT = re.compile(r"[\t;|]|,\S")

# The outline of one province, as WKT, is longer than the default limit on a cell.
csv.field_size_limit(MAX_LINE_BYTES)


@dataclass(frozen=True)
class Dialect:
    """The layout of a delimited text file.

    ``names`` has an entry for each cell of a full row, "" where the column is not read. ``quote``
    is "" for no quoting. ``skip`` counts the lines above the data. ``decimal`` is the decimal
    mark that the file shows, or "". ``padded`` says that a space follows each separator.
    ``complete`` says that the last column is nearly always filled, so that a short row has more
    likely lost a cell in its middle than left off an empty one at its end.
    """

    names: tuple[str, ...]
    separator: str = ","
    quote: str = '"'
    skip: int = 1
    encoding: str | None = None
    decimal: str = "."
    padded: bool = False
    complete: bool = False

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        """Return a ``csv.reader`` of lines in this dialect."""
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=bool(self.quote) and self.separator != " ",
            strict=strict,
        )


def sniff(text: str, name: str) -> Dialect:
    """Return the dialect of a file that starts with this text."""
    hint = _EXCEL_HINT.match(text)
    lines = list(itertools.islice(io.StringIO(text[hint.end() if hint else 0 :]), _SAMPLE_ROWS))
    separator = hint[1] if hint else _separator(lines)
    dialect = Dialect((), separator, _quote(lines, separator))
    reader = dialect.reader(lines)
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    position = find_header(rows)
    if position is None or not text.strip(_SEPARATORS + " \n"):
        raise InputError(f"{name} is empty.")
    body = [row for row in rows[position + 1 :] if not is_blank(row)]
    below = lines[ends[position + 1] :]
    header = _widened(rows[position], body, separator != "," or "".join(below[:1]).startswith('"'))
    shown = decimal_mark(itertools.chain.from_iterable(body))
    return replace(
        dialect,
        names=tuple(restored(pd.Series(column_names(header, body, name), dtype="str"))),
        skip=ends[position + 1] + bool(hint),
        decimal=shown or ("." if separator in (",", _ONE_COLUMN) else ""),
        padded=f'{separator} "' in text,
        complete=sum(is_blank(row[len(header) - 1 :]) for row in body) + 1 <= len(body) / 10,
    )


def _separator(lines: list[str]) -> str:
    """Return the separator that gives the header the most names."""
    # R's write.table separates quoted names by spaces.
    candidates = _SEPARATORS + " " * ('" "' in "".join(lines[:1]))
    top = "".join(lines[:80])
    scores = {mark: _header_score(lines[:80], mark) for mark in candidates if mark in top}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else _ONE_COLUMN


def _header_score(lines: list[str], separator: str) -> int:
    rows = [row for row in Dialect((), separator).reader(lines) if not is_blank(row)]
    position = find_header(rows)
    if position is None or len(rows[position]) < 2:
        return 0
    table = rows[position:]
    if 2 * sum(len(row) > 1 for row in table) < len(table):
        return 0
    return sum(not _UNSPLIT.search(word) for word in words(table[0]))


def _quote(lines: list[str], separator: str) -> str:
    """Tab files, as GBIF and eBird write them, have stray quotes and no quoting."""
    if separator != "\t":
        return '"'
    if not any('"' in line for line in lines):
        return ""
    plain = [row for row in Dialect((), separator, "").reader(lines) if not is_blank(row)]
    table = plain[find_header(plain) :]
    if not table or any(cell.startswith('"') for cell in table[0]):
        return '"'
    # A spreadsheet leaves the header bare, but quotes a cell that holds a tab or a line break.
    try:
        quoted = [
            row for row in Dialect((), separator).reader(lines, strict=True) if not is_blank(row)
        ]
    except csv.Error:
        return ""
    mended = _is_regular(quoted[find_header(quoted) :]) and not _is_regular(table)
    return '"' if mended else ""


def _is_regular(rows: list[list[str]]) -> bool:
    return len({len(row) for row in rows}) == 1


def _widened(header: Cells, body: list[list[str]], may_have_row_names: bool) -> list[str]:
    """Return the header with a blank for each cell that the rows regularly have beyond it."""
    if not body:
        return list(header)
    width = Counter(map(len, body)).most_common(1)[0][0]
    extra = width - len(header)
    firsts = [row[0] for row in body]
    numbered_rows = all(map(str.isdigit, firsts)) and len(set(firsts)) == len(firsts)
    overflows = any(not is_blank(row[len(header) :]) for row in body)
    if extra == 1 and overflows and may_have_row_names and numbered_rows and _is_regular(body):
        return ["", *header]
    return list(header) if overflows else [*header, *[""] * extra]
