"""Read the distinct values of a text column as species, dates and parties."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from geotools.records.read.columns import Layout
from geotools.records.read.observers import members
from geotools.records.records import PARTY_SEPARATOR, categories, counts, recoded, spread
from geotools.tables.table import FLAGS, Table
from geotools.tables.taxon_names import species_names
from geotools.tables.text_values import spellings

_ABOVE_SPECIES = (
    "kingdom|phylum|class|order|(super|sub)?family|tribe|(sub)?genus|section|complex"
    "|(sub|infra|super)(phylum|class|order|tribe)|division|generic hybrid"
    "|multispecies|verzamelsoort|hybride?"
)
_INDIVIDUALS = ".*(individu|count|number|specimen|organism|adult|exemplar).*"


@dataclass(frozen=True)
class Values:
    """An input's gathered columns by role. Each method works on distinct values, not on rows."""

    rows: int
    columns: dict[str, Any]
    layout: Layout
    name: str
    date_rows: dict[str, pd.Series]

    def matches(self, role: str, pattern: str) -> NDArray[np.bool_]:
        """Tell which rows' text fits a pattern in any letter case; none, without the column."""
        if role not in self.columns:
            return np.zeros(self.rows, bool)
        column = self.columns[role]
        return spread(column, categories(column).str.fullmatch(pattern, case=False), False)

    def says_yes(self, role: str) -> NDArray[np.bool_]:
        """Tell which rows' text is a yes, or repeats the role as "absent" does."""
        return self.matches(role, "|".join([role, *(word for word in FLAGS if FLAGS[word])]))

    def is_true(self, role: str) -> NDArray[np.bool_]:
        """Tell which rows say yes; none, without the column."""
        return self.columns.get(role, np.zeros(self.rows, bool))

    def amounts(self) -> tuple[NDArray[np.float64] | None, NDArray[np.bool_]]:
        """Return the numbers of individuals, and which rows' amounts say that there were none."""
        none = np.zeros(self.rows, bool)
        numbers, quantity = self.columns.get("count"), self.columns.get("quantity")
        if numbers is not None:
            none = numbers == (self.layout.export.absent_count if self.layout.export else 0)
        if quantity is not None:
            own = np.full(self.rows, np.nan) if numbers is None else numbers
            none |= (quantity == 0) & ~(own > 0)
            is_count = self.matches("quantity_type", _INDIVIDUALS)
            is_count |= ~self.matches("quantity_type", ".*")
            numbers = np.where(np.isnan(own) & is_count, quantity, own)
        return None if numbers is None else np.where(numbers > 0, numbers, np.nan), none

    def species(self) -> pd.Categorical:
        """Return each row's species; missing where it is not identified that far."""
        column = self.columns["species"]
        if "genus" in self.columns and categories(column).str.fullmatch(r"[a-z][a-z.-]*").all():
            column = _joined([self.columns["genus"], column], " ")
        names = species_names(column.categories.tolist(), self.layout.is_latin)
        column = recoded(column, _one_spelling(pd.Series(names, dtype="str"), column))
        unidentified = self.matches("rank", _ABOVE_SPECIES) | (self.columns["species"].codes < 0)
        if "species_key" in self.columns and len(self.columns["species_key"].categories):
            unidentified |= self.columns["species_key"].codes < 0
        column[unidentified] = np.nan
        return column

    def dates(self, date_format: str | None) -> tuple[pd.Categorical | None, NDArray[np.bool_]]:
        """Return ISO dates, each as precise as it was written, and which rows hold no real one."""
        dates, junk = None, np.zeros(self.rows, bool)
        if "end_date" in self.columns:
            dates, junk = self._ranges(date_format)
        elif "date" in self.columns:
            dates, junk = self._dates(
                self.columns["date"], "date", date_format, self.date_rows["date"]
            )
        if dates is not None and self.columns.keys() >= {"year", "month"}:
            dates = self._without_padding(dates)
        if "year" in self.columns and (dates is None or (dates.codes < 0).any()):
            wanted = np.ones(len(junk), bool) if dates is None else (dates.codes < 0) & ~junk
            composed, bad = self._dates(self._year_month_day(wanted), "year", None, None)
            junk[wanted] = bad
            dates = composed if dates is None else _filled(dates, wanted, composed)
        return dates, junk

    def parties(self, role: str) -> pd.Categorical:
        """Return each row's observers in one order and spelling."""
        column = self.columns[role]
        written = categories(column)
        known = set(written.str.casefold())
        listed = pd.Series(
            [members(party, known) for party in written.tolist()], dtype=object
        ).explode()
        people = _one_spelling(listed.astype("str"), column)
        by_party: list[set[str]] = [set() for _ in range(len(written))]
        for party, person in people.dropna().astype(object).items():
            by_party[party].add(person)
        return recoded(column, [PARTY_SEPARATOR.join(sorted(party)) or None for party in by_party])

    def _dates(
        self, column: pd.Categorical, role: str, date_format: str | None, rows: pd.Series | None
    ) -> tuple[pd.Categorical, NDArray[np.bool_]]:
        name = self.layout.columns[role]
        numbers = None if rows is None else pd.Series(rows[column.categories].to_numpy())
        distinct = Table(categories(column).to_frame(name), self.name, row_numbers=numbers)
        spans = distinct.dates(name, date_format)
        junk = spread(column, spans["junk"].to_numpy(bool), False)
        return recoded(column, _iso(spans["start"], spans["end"])), junk

    def _ranges(self, date_format: str | None) -> tuple[pd.Categorical, NDArray[np.bool_]]:
        """Both ends are read as one column, so that either may show the order of day and month."""
        both = union_categoricals([self.columns["date"], self.columns["end_date"]])
        rows = pd.concat([self.date_rows["date"], self.date_rows["end_date"]])
        days, junk = self._dates(both, "date", date_format, rows[~rows.index.duplicated()])
        starts, ends = days[: self.rows], days[self.rows :]
        texts = _joined([starts, ends], "/")
        dates, backwards = self._dates(
            recoded(texts, categories(texts).str.replace("/.*/", "/", regex=True)),
            "date",
            None,
            None,
        )
        return dates, junk[: self.rows] | backwards

    def _without_padding(self, dates: pd.Categorical) -> pd.Categorical:
        """Some exports pad a bare year to 1 January, which their blank month and day show."""
        has_year = self.columns["year"].codes >= 0
        for role, padding in ("month", "-01-01"), ("day", "-01"):
            if role in self.columns:
                texts = categories(dates)
                is_first = texts.str.endswith(padding) & (texts.str.len() == len("2000-01-01"))
                padded = spread(dates, is_first, False) & has_year & (self.columns[role].codes < 0)
                if padded.any():
                    cut = recoded(dates[padded], texts.str.removesuffix(padding))
                    dates = _filled(dates, padded, cut)
        return dates

    def _year_month_day(self, wanted: NDArray[np.bool_]) -> pd.Categorical:
        parts = []
        for role in ("year", "month", "day"):
            if role not in self.columns:
                break
            column = self.columns[role][wanted]
            numbers = categories(column).str.replace(r"[.,]0+$", "", regex=True)
            parts.append(recoded(column, numbers.str.zfill(2).mask(numbers.str.fullmatch("0+"))))
        return _joined(parts, "-")


def _one_spelling(names: pd.Series, column: pd.Categorical) -> pd.Series:
    """Return names, indexed by the column's category, each in its commonest spelling."""
    written = names.dropna().unique()
    chosen = spellings(pd.Series(1, written))
    # Counting millions of rows is needed only where two spellings compete.
    if len(set(chosen.values())) < len(written):
        chosen = spellings(pd.Series(counts(column)[names.index]).groupby(names.array).sum())
    return names.map(chosen)


def _joined(columns: list[pd.Categorical], separator: str) -> pd.Categorical:
    """Join text columns row by row, as far as the first blank one."""
    joined = columns[0]
    is_open = joined.codes >= 0
    for column in columns[1:]:
        is_open &= column.codes >= 0
        width = len(column.categories) + 1
        codes, pairs = pd.factorize(
            joined.codes.astype(np.int64) * width + np.where(is_open, column.codes + 1, 0)
        )
        head = categories(joined).reindex(pairs // width).reset_index(drop=True)
        tail = (separator + categories(column)).reindex(pairs % width - 1, fill_value="")
        joined = recoded(pd.Categorical.from_codes(codes, range(len(pairs))), head + tail.array)
    return joined


def _filled(column: pd.Categorical, rows: NDArray[np.bool_], new: pd.Categorical) -> pd.Categorical:
    codes = column.codes.astype(np.int32)
    codes[rows] = np.where(new.codes < 0, -1, new.codes.astype(np.int32) + len(column.categories))
    texts = [*column.categories, *new.categories]
    return recoded(pd.Categorical.from_codes(codes, range(len(texts))), texts)


def _iso(start: pd.Series, end: pd.Series) -> pd.Series:
    """Write spans of days as briefly as ISO 8601 can: ``2023``, ``2023-09``, a day or a range."""
    first, last = (
        pd.Series(day.to_numpy("datetime64[D]").astype(str), dtype="str") for day in (start, end)
    )
    for digits, whole in (
        (7, start.dt.is_month_start & end.dt.is_month_end),
        (4, start.dt.is_year_start & end.dt.is_year_end),
    ):
        first, last = (text.mask(whole.to_numpy(), text.str[:digits]) for text in (first, last))
    return first.where(first == last, first + "/" + last).where(start.notna().to_numpy())
