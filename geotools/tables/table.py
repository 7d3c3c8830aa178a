"""A table as it was read, and its columns as the numbers, names and dates that they hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.extensions import take

from geotools.core.columns import note_asked_for
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.tables.clock import parse_times
from geotools.tables.dates import parse_dates
from geotools.tables.headers import header_key
from geotools.tables.numbers import are_codes, parse_numbers, plain_numbers
from geotools.tables.text_values import CellError, as_text, spellings

_YES = ("true", "t", "1", "1.0", "yes", "y", "ja", "j", "waar", "oui", "vrai", "wahr")
_NO = ("false", "f", "0", "0.0", "no", "n", "nee", "onwaar", "non", "faux", "nein", "falsch")
FLAGS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


@dataclass(frozen=True)
class Table:
    """An input's rows. Columns of a text file are text until a method below reads them.

    Attributes
    ----------
    frame
        A GeoDataFrame for a layer. Its index numbers the data rows from 0 and is kept by
        ``where``, so that a message can name a row.
    name
        The file's, for messages.
    decimal
        The decimal mark that the file shows, or "" if it shows none.
    row_numbers
        The number that a spreadsheet gives each row, under the frame's index.
    has_types
        Whether the source keeps numbers apart from text, as a GIS layer does.
    footer
        The total and notes under the table, which are not in ``frame``. Only a file's last batch
        can tell: above more data, such lines are rows of the next batch.
    """

    frame: pd.DataFrame
    name: str
    decimal: str = "."
    row_numbers: pd.Series | None = None
    has_types: bool = False
    footer: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    def rows(self) -> Rows:
        """Start the count of this table's rows, with its footer left out."""
        rows = Rows(len(self) + len(self.footer))
        rows.drop("total or note under the table", len(self.footer))
        return rows

    def where(self, kept: ArrayLike) -> Self:
        """Return the rows that a mask keeps."""
        return replace(self, frame=self.frame[np.asarray(kept, dtype=bool)])

    def take(self, positions: NDArray[np.intp]) -> Self:
        """Return a copy of some rows."""
        frame = self.frame.take(positions)
        numbers = None if self.row_numbers is None else self.row_numbers[frame.index]
        return replace(self, frame=frame, row_numbers=numbers)

    def row(self, position: int) -> str:
        """Return how a message names the row at a position, such as ``visits.csv, row 12``."""
        label = self.frame.index[position]
        number = label + 2 if self.row_numbers is None else self.row_numbers[label]
        return f"{self.name}, row {number}"

    def find(self, *usual: str, named: str | None = None) -> str | None:
        """Return the column that the user named, or else the first usual one that is there."""
        if named is not None:
            return self.require(named)
        columns = self.frame.columns.tolist()
        keys = [header_key(column) for column in columns]
        for name in usual:
            wanted = header_key(name)
            alike = [column for column, key in zip(columns, keys, strict=True) if key == wanted]
            if alike:
                note_asked_for(name)
                return self._only([name] if name in alike else alike)
        return None

    def require(self, *usual: str, named: str | None = None, option: str | None = None) -> str:
        """As ``find``, but a missing column is an error that names ``option`` as the remedy."""
        column = self.find(*usual, named=named)
        if column is None:
            raise self.missing(usual[0], option)
        return column

    def missing(self, column: str, option: str | None = None) -> InputError:
        """Return the error for a column that is not there."""
        remedy = f" Name the right one with {option}." if option else ""
        return InputError(
            f"{self.name} has no column {column!r}; "
            f"it has {listing(self.frame.columns, 30)}.{remedy}"
        )

    def text(self, column: str) -> pd.Series:
        """Return a column as stripped text, missing where it is blank."""
        return as_text(self.frame[column])

    def names(self, column: str) -> pd.Series:
        """As ``text``, with one spelling for names that differ only in case or spacing."""
        codes, values = self._distinct(column)
        counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
        chosen = spellings(pd.Series(counts, index=values))
        names = pd.array([chosen[value] for value in values.tolist()], dtype="str")
        return pd.Series(names.take(codes, allow_fill=True), self.frame.index, name=column)

    def numbers(self, column: str, junk_is_blank: bool = False) -> NDArray[np.float64]:
        """Return a column as numbers, NaN where it is blank. Other text is an error."""
        cells = self.frame[column]
        if cells.dtype.kind in "biuf":
            numbers = cells.to_numpy(float, na_value=np.nan, copy=True)
            if not np.isinf(numbers).any():
                return numbers
        elif cells.dtype == "str" and (plain := plain_numbers(cells, self.decimal)) is not None:
            return plain

        def parse(values: pd.Series) -> NDArray[np.float64]:
            numbers = parse_numbers(values, self.decimal)
            if not junk_is_blank:
                _refuse(np.isnan(numbers), "which is not a number. Mend or empty that cell.")
            return numbers

        return self._parsed(column, parse)

    def flags(self, column: str) -> pd.Series:
        """Return a column of yes and no, in any usual spelling, as nullable booleans."""

        def parse(values: pd.Series) -> NDArray[np.float64]:
            flags = values.str.lower().map(FLAGS).to_numpy(float)
            _refuse(np.isnan(flags), "which is neither yes nor no. Mend or empty that cell.")
            return flags

        flags = self._parsed(column, parse)
        return pd.Series(pd.arrays.BooleanArray(flags == 1, np.isnan(flags)), self.frame.index)

    def dates(self, column: str, date_format: str | None = None) -> pd.DataFrame:
        """Return the first and last day that each date may mean, as ``start`` and ``end``.

        ``2023`` runs from 1 January to 31 December; a full date has equal ends. Both are NaT
        where the cell is blank or is no date, and ``junk`` is true for the latter. Day and month
        are ordered for the whole column; where it cannot decide, the error asks for --date-format.
        """
        codes, values = self._distinct(column)
        ends = self._parse(column, codes, values, lambda text: parse_dates(text, date_format))
        start, end = (take(days, codes, allow_fill=True) for days in ends.astype("M8[us]").T)
        junk = np.isnat(start) & (codes >= 0)
        return pd.DataFrame({"start": start, "end": end, "junk": junk}, self.frame.index)

    def times(self, column: str) -> NDArray[np.float64]:
        """Return clock times, of 12 or 24 hours, as hours after midnight; NaN where blank."""
        return self._parsed(column, parse_times)

    def typed(self) -> pd.DataFrame:
        """Return the frame for an output: columns of plain numbers as numbers, ``007`` as text."""
        frame = self.frame.reset_index(drop=True)
        for column in [] if self.has_types else frame.columns[frame.dtypes == "str"]:
            numbers = self._lossless_numbers(column)
            if numbers is not None:
                frame[column] = numbers
        return frame

    def with_columns(self, new: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
        """Return the typed frame with new columns, row for row. A name that clashes is an error."""
        new = new.add_prefix(prefix).reset_index(drop=True)
        taken = {str(column).casefold() for column in self.frame.columns}
        clashes = [column for column in new.columns if column.casefold() in taken]
        if clashes:
            raise InputError(
                f"{self.name} already has {listing(clashes)}. Give the new columns a --prefix."
            )
        return pd.concat([self.typed(), new], axis=1)

    def _only(self, alike: list[str]) -> str:
        """Return the first of the columns that answer to one name, unless they disagree."""
        first = alike[0]
        for other in [*alike[1:], f"{first} (2)"]:
            if other in self.frame and not self.frame[other].equals(self.frame[first]):
                raise InputError(
                    f"{self.name} has two columns named {first!r}. Rename or remove one of them."
                )
        return first

    def _distinct(self, column: str) -> tuple[NDArray[np.intp], pd.Series]:
        """Return each row's place among the column's distinct texts, -1 if blank, and the texts."""
        cells = self.frame[column]
        codes, raw = pd.factorize(as_text(cells) if cells.dtype == object else cells)
        merged, values = pd.factorize(as_text(pd.Series(raw, name=column)))
        return np.append(merged, -1)[codes], pd.Series(values, dtype="str")

    def _parsed(self, column: str, parse: Callable[[pd.Series], Any]) -> NDArray[np.float64]:
        codes, values = self._distinct(column)
        return np.append(self._parse(column, codes, values, parse), np.nan)[codes]

    def _parse(
        self, column: str, codes: NDArray, values: pd.Series, parse: Callable[[pd.Series], Any]
    ) -> NDArray:
        try:
            return parse(values)
        except CellError as error:
            row = self.row(int(np.argmax(codes == error.position)))
            raise InputError(
                f"{row}: {column} is {values[error.position][:80]!r}, {error}"
            ) from None

    def _lossless_numbers(self, column: str) -> ArrayLike | None:
        # Most columns of text show what they are in their first rows.
        if as_text(self.frame[column].iloc[:100]).str.contains("[A-DF-Za-df-z:/]|[0-9]-").any():
            return None
        try:
            numbers = self.numbers(column)
        except InputError:
            return None
        values = self._distinct(column)[1]
        if values.empty or are_codes(values):
            return None
        if values.str.contains("[.,eE]").any():
            return numbers
        return pd.array(numbers, dtype="Int64") if np.isnan(numbers).any() else numbers.astype(int)


def _refuse(faulty: NDArray[np.bool_], reason: str) -> None:
    if faulty.any():
        raise CellError(int(faulty.argmax()), reason)
