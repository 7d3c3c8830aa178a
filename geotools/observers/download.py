"""Gather the checklists and records of an eBird download that arrives in batches.

A download has a row per record, in no order of checklists. Each list is judged once, when it is
first met, and a record is held as three small numbers, so memory follows what is kept and not the
size of the file.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from geotools.core.rows import Rows
from geotools.observers.effort import career_numbers
from geotools.observers.taxa import species_of

UNSAMPLED = "on a list that the sampling file lacks"
# The record numbers of so many lists show whether records were taken out.
NUMBERED_LISTS = 5_000
# A scientific name, its subspecies name and its category.
Taxon = tuple[str, str, str]


@dataclass(frozen=True)
class Sightings:
    """Checklists, and their counts as a sparse matrix of list by species, with NaN for an X."""

    lists: pd.DataFrame
    species: pd.Index
    counts: csr_array

    @property
    def lengths(self) -> NDArray[np.integer]:
        return np.diff(self.counts.indptr)

    def of_species(self, wanted: pd.Index) -> "Sightings":
        return Sightings(self.lists, wanted, self.counts[:, self.species.get_indexer(wanted)])

    def detections(self) -> pd.DataFrame:
        """Return a row for each species on each list."""
        row = np.repeat(np.arange(len(self.lists), dtype=np.int32), self.lengths)
        return self._pairs(row, self.counts.indices, self.counts.data)

    def zero_filled(self) -> pd.DataFrame:
        """Return a row for every species on each complete list: only these show an absence."""
        complete = np.flatnonzero(self.lists["complete"])
        counts = self.counts[complete].toarray().ravel()
        row = np.repeat(complete, len(self.species))
        column = np.tile(np.arange(len(self.species)), len(complete))
        return self._pairs(row, column, counts).assign(detected=counts != 0)

    def merged(self) -> "Sightings":
        """Merge each shared list's copies: all their species, each with its first count."""
        lists = self.lists
        key = lists["shared_group"].fillna(lists["checklist"])
        by_id = lists["checklist"].argsort().to_numpy()
        leaders = np.sort(by_id[~key.iloc[by_id].duplicated()])
        merged = lists.assign(checklist=key).iloc[leaders].reset_index(drop=True)
        copies = self.counts[by_id].tocoo()
        row = pd.Index(merged["checklist"]).get_indexer(key.iloc[by_id])[copies.row]
        first = ~pd.Index(row * len(self.species) + copies.col).duplicated()
        entries = copies.data[first], (row[first], copies.col[first])
        return Sightings(merged, self.species, csr_array(entries, (len(merged), len(self.species))))

    def _pairs(self, row: NDArray, column: NDArray, counts: NDArray) -> pd.DataFrame:
        uncounted = np.isnan(counts)
        groups = pd.Categorical(self.lists["shared_group"])
        columns = {
            "checklist": self.lists["checklist"].array.take(row),
            "species": pd.Categorical.from_codes(column, self.species),
            "count": pd.arrays.IntegerArray(np.nan_to_num(counts).astype(np.int32), uncounted),
            "shared_group": groups.take(row),
        }
        return pd.DataFrame(columns, copy=False)


class Download:
    """What is known so far of a download. ``rows`` counts records, ``list_rows`` checklists."""

    def __init__(self) -> None:
        self.rows = Rows()
        self.list_rows = Rows()
        # The ids met, ascending, and their serial numbers. The last stands for any other id.
        self._ids = np.array([np.iinfo(np.int64).max])
        self._serials = np.zeros(1, np.int32)
        # By serial number: the list's place among those kept, or minus the number of the reason
        # why it is left out.
        self._fates = np.array([-1], np.int32)
        self._reasons = {UNSAMPLED: 1}
        self._careers: list[pd.DataFrame] = []
        self._kept: list[pd.DataFrame] = []
        self._species: list[str | None] = []
        self._records: list[pd.DataFrame] = []
        self._strays = [np.empty(0, np.int64)]
        # The ``serial`` and ``record`` number of each record on the first lists.
        self.numbered: list[pd.DataFrame] = []

    def meet(self, ids: NDArray[np.int64], enrol: bool) -> tuple[NDArray, NDArray]:
        """Return each id's serial number, and the ascending positions of lists newly enrolled."""
        codes, distinct = pd.factorize(ids, sort=True)
        at = np.searchsorted(self._ids, distinct)
        known = self._ids[at] == distinct
        serials = self._serials[at] * known
        new = np.flatnonzero(~known & enrol)
        position = np.empty(len(distinct), np.intp)
        position[codes] = np.arange(len(codes))
        if not enrol:
            self._strays.append(distinct[~known])
        if len(new):
            serials[new[np.argsort(position[new])]] = len(self._ids) + np.arange(len(new))
            self._ids = np.insert(self._ids, at[new], distinct[new])
            self._serials = np.insert(self._serials, at[new], serials[new])
        return serials[codes], np.sort(position[new])

    def strays(self) -> list[str]:
        """Return the lists that have records, and that the sampling file lacks."""
        return [f"S{number}" for number in np.unique(np.concatenate(self._strays))]

    def add_lists(self, lists: pd.DataFrame, faults: dict[str, ArrayLike]) -> None:
        """Take the enrolled lists, in their order, and the reasons to leave some out."""
        fates = np.empty(len(lists), np.int32)
        self._reasons |= {reason: number for number, reason in enumerate(faults, start=2)}
        for reason, faulty in reversed(faults.items()):
            fates[np.asarray(faulty, bool)] = -self._reasons[reason]
        earlier = self.list_rows.used
        self.list_rows.read += len(lists)
        kept = self.list_rows.keep(faults)
        fates[kept] = np.arange(earlier, self.list_rows.used)
        self._fates = np.r_[self._fates, fates]
        self._careers.append(lists[["id", "observer", "date", "start"]].assign(place=fates))
        self._kept.append(lists[kept])

    def add_records(self, records: pd.DataFrame, taxa: list[Taxon]) -> None:
        """Take records: a list's ``serial``, a position in ``taxa``, ``count`` and ``approved``."""
        self._species += [species_of(name, rank) for name, _, rank in taxa[len(self._species) :]]
        fate = self._fates[records["serial"]]
        taxon, count = records["taxon"].to_numpy(), records["count"].to_numpy()
        kept = self.rows.keep(
            {reason: fate == -number for reason, number in self._reasons.items()}
            | {
                "not accepted by review": ~records["approved"],
                "not identified to species": pd.isna(self._species)[taxon],
                "with a count of 0": count <= 0,
            }
        )
        columns = {"list": fate[kept], "taxon": taxon[kept], "count": count[kept]}
        self._records.append(pd.DataFrame(columns, copy=False))

    def sightings(self) -> Sightings:
        """Return the kept lists in order of date, with subspecies rolled up within each."""
        with ThreadPoolExecutor(1) as thread:
            ordering = thread.submit(self._ordered_lists)
            species, counts = self._counts()
            lists, order = ordering.result()
        return Sightings(lists, species, counts[order])

    def _ordered_lists(self) -> tuple[pd.DataFrame, NDArray]:
        """The kept lists, numbered within their observers' careers, and their earlier places."""
        careers = pd.concat(self._careers, ignore_index=True).sort_values(["date", "start", "id"])
        kept = careers.assign(number=career_numbers(careers))[careers["place"] >= 0]
        order = kept["place"].to_numpy()
        lists = pd.concat(self._kept).iloc[order].reset_index(drop=True)
        self._careers, self._kept = [], []
        return lists.assign(checklist_number=kept["number"].to_numpy()), order

    def _counts(self) -> tuple[pd.Index, csr_array]:
        records, self._records = pd.concat(self._records, ignore_index=True), []
        names = pd.Series(self._species, dtype="str")
        present = np.bincount(records["taxon"], minlength=len(names)) > 0
        columns, species = pd.factorize(names.where(present), sort=True)
        shape = self.list_rows.used, len(species)
        counts = _rolled_up(records, columns, shape)
        repeats = _repeats(records, counts)
        if len(repeats):
            self.rows.drop("repeating another row", len(repeats))
            counts = _rolled_up(records.drop(repeats), columns, shape)
        return species, counts


def _rolled_up(records: pd.DataFrame, columns: NDArray, shape: tuple[int, int]) -> csr_array:
    # The matrix sums the entries of one cell, so a single X (NaN) makes the total an X.
    cells = records["list"].to_numpy(), columns.astype(np.int32)[records["taxon"]]
    return csr_array((records["count"].to_numpy(), cells), shape)


def _repeats(records: pd.DataFrame, counts: csr_array) -> pd.Index:
    """Return the records that are there twice, as where downloads that overlap were joined."""
    crowded = np.bincount(records["list"], minlength=counts.shape[0]) > np.diff(counts.indptr)
    suspects = records[crowded[records["list"]]]
    return suspects.index[suspects.duplicated()]
