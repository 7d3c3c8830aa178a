"""Records as visits, each with its cell, its date and its list of species."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from geotools.records.records import Records, calendar, categories, spread
from geotools.records.tally import distinct

UNKNOWN = -1


@dataclass(frozen=True)
class Visits:
    """Visits in order of cell, and what each one listed.

    Attributes
    ----------
    species
        The names of the species that have a usable record, in alphabetical order.
    cell_count
        The number of cells, visited or not.
    cell
        Each visit's position among the cells.
    date
        Each visit's date as ISO text at its own precision, such as ``2023-09-04``, ``2023`` or
        ``1990/1999``. It is missing where the records give none.
    listed
        A matrix of visits by species, with 1 where the visit listed the species.
    """

    species: pd.Index
    cell_count: int
    cell: NDArray[np.int32]
    date: pd.Categorical
    listed: sparse.csr_array

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def length(self) -> NDArray[np.int32]:
        """The number of species on each visit's list."""
        return np.diff(self.listed.indptr)

    @cached_property
    def year(self) -> NDArray[np.int32]:
        """Each visit's year; ``UNKNOWN`` where its date is missing or spans several years."""
        years = calendar(categories(self.date), 4).astype(float)
        return spread(self.date, years.fillna(UNKNOWN).astype(np.int32), UNKNOWN)

    @cached_property
    def month(self) -> NDArray[np.int32]:
        """Each visit's month, from 1; ``UNKNOWN`` where its date does not lie within one."""
        months = calendar(categories(self.date), 7).str[5:].astype(float)
        return spread(self.date, months.fillna(UNKNOWN).astype(np.int32), UNKNOWN)

    @cached_property
    def day(self) -> NDArray[np.int32]:
        """Each visit's day of the year, from 1; ``UNKNOWN`` where its date is no single day."""
        days = pd.to_datetime(calendar(categories(self.date), 10), format="%Y-%m-%d")
        return spread(self.date, days.dt.day_of_year.fillna(UNKNOWN).astype(np.int32), UNKNOWN)


def visits_of(records: Records, position: np.ndarray, cell_count: int, by_party: bool) -> Visits:
    """Gather the kept records, each of which lies in the cell at its ``position``, into visits.

    A visit is a cell and a date, and with ``by_party`` also a party of observers. A cell's undated
    records make one visit.
    """
    kept = records.kept
    species = records["species"][kept].remove_unused_categories()
    species = species.reorder_categories(species.categories.sort_values())
    if "date" in records:
        dates = records["date"][kept].remove_unused_categories()
    else:
        dates = pd.Categorical.from_codes(np.full(len(species), -1), pd.Index([], dtype="str"))
    keys = [position[kept], dates.codes.astype(np.int32) + 1]
    if by_party and "observer" in records:
        keys.append(records["observer"].codes[kept].astype(np.int32) + 1)
    (*of_visit, listed), _ = distinct([*keys, species.codes])
    is_first = np.any([np.diff(key, prepend=-1) != 0 for key in of_visit], axis=0)
    starts = np.flatnonzero(is_first)
    return Visits(
        species.categories,
        cell_count,
        of_visit[0][starts].astype(np.int32),
        pd.Categorical.from_codes(of_visit[1][starts] - 1, dtype=dates.dtype),
        sparse.csr_array(
            (np.ones(len(listed), np.int32), listed, np.append(starts, len(listed))),
            shape=(len(starts), len(species.categories)),
        ),
    )
