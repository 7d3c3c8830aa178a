"""Read a table with a row for each sample and a column for each species as records."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.records.read import roles
from geotools.records.read.status import ABSENT
from geotools.tables.headers import header_key
from geotools.tables.table import Table

SPECIES, COUNT = "species", "count"
# In a table of cover or abundance, a dot or a dash stands where a species was not found.
_NOT_FOUND = rf"{ABSENT}|[-–.·]"
_OTHER_ROLES = (roles.SPECIES, roles.DATE, roles.OBSERVER, roles.COUNT, roles.CELL, *roles.EXACT)
_NO_SPECIES = {header_key(name) for role in _OTHER_ROLES for name in role.usual} | {
    *("total", "totaal", "sum", "richness", "notes", "comments", "remarks")
}


@dataclass(frozen=True)
class Wide:
    """Each filled cell of the ``species`` columns becomes a row, with its sample's other cells."""

    species: list[str]
    read: Callable[[Collection[str] | None], Iterator[Table]]

    def batches(self, columns: Collection[str] | None) -> Iterator[Table]:
        return map(self.stacked, self.read(None if columns is None else {*columns, *self.species}))

    def stacked(self, table: Table) -> Table:
        cells = [table.text(name).reset_index(drop=True).dropna() for name in self.species]
        counts = pd.concat(cells, keys=self.species).sort_index(level=1, sort_remaining=False)
        names, rows = (counts.index.get_level_values(level) for level in (0, 1))
        replaced = [
            c for c in table.frame if c in self.species or header_key(c) in (SPECIES, COUNT)
        ]
        frame = table.frame.drop(columns=replaced).iloc[np.asarray(rows, np.intp)]
        numbers = frame.index + 2 if table.row_numbers is None else table.row_numbers[frame.index]
        frame = frame.reset_index(drop=True)
        frame[SPECIES] = names.astype("str")
        frame[COUNT] = counts.mask(counts.str.fullmatch(_NOT_FOUND, case=False), "0").array
        return replace(table, frame=frame, row_numbers=pd.Series(np.asarray(numbers)))


def species_columns(header: Table, given: Sequence[str]) -> list[str]:
    """Return the columns that the user lists, where ``first:last`` stands for a run of them."""
    columns, chosen = header.frame.columns.tolist(), []
    for entry in given:
        ends = [entry] if header.find(entry) else entry.split(":", maxsplit=1)
        first, last = (columns.index(header.require(ends[end])) for end in (0, -1))
        if first > last:
            raise InputError(
                f"--species-columns: in {header.name}, {ends[0]!r} comes after {ends[-1]!r}. "
                "Name the first column first."
            )
        chosen += columns[first : last + 1]
    if others := [column for column in chosen if header_key(column) in _NO_SPECIES]:
        raise InputError(
            f"--species-columns takes in {listing(others)}, which cannot be species. Give a "
            "shorter run of columns, or several."
        )
    return list(dict.fromkeys(chosen))
