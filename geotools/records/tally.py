"""Count records, visits, observers and species by cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from geotools.core.diversity import completeness, evenness_indices
from geotools.core.threads import in_threads, slices
from geotools.grids.grid import Keys
from geotools.records.records import Records, parties, spread

_VISIT = ("date", "observer")
_EFFORT = ("collectors", "minutes")
_RECORDS_PER_BLOCK = 400_000
_MOST_BLOCKS = 100
# One record in so many is looked at, to cut the blocks.
_SAMPLED = 100

# Some records' columns by name, with codes in place of text.
_Columns: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class Tally:
    """A row for each unit (a cell, or a cell in a period), and the visits block by block."""

    units: pd.DataFrame
    visits: list[pd.DataFrame]
    species: np.ndarray


def tally(records: Records, unit: Keys, units: int) -> Tally:
    """Count the kept records, each of which lies in the ``unit`` with that number.

    Units are counted in blocks of about equally many records, which stay in a processor's cache.
    """
    wanted = records.frame.columns.intersection(["species", "occurrences", *_VISIT, *_EFFORT])
    columns = {name: getattr(records[name], "codes", records[name]) for name in wanted}
    texts = {name: records[name].dtype for name in _VISIT if name in records}
    party = _Parties.of(records["observer"]) if "observer" in records else None
    kept = records.kept
    step = max(_RECORDS_PER_BLOCK, len(unit) // _MOST_BLOCKS) // _SAMPLED
    cuts = np.sort(unit[::_SAMPLED][kept[::_SAMPLED]])[step::step]
    edges = np.unique([0, *cuts, units])
    numbers = np.arange(len(edges), dtype=np.int8)
    block_of_unit = np.repeat(numbers[:-1], np.diff(edges))

    def deal(part: slice) -> _Dealt:
        # A stretch at a time, since picking a block's rows from all records misses the cache.
        block = np.where(kept[part], block_of_unit.take(unit[part], mode="clip"), np.int8(-1))
        order = np.argsort(block, kind="stable")
        own = {name: column[part].take(order) for name, column in columns.items()}
        own["unit"] = unit[part].astype(np.int32).take(order)
        return _Dealt(own, np.searchsorted(block, numbers, sorter=order))

    stretches = in_threads(deal, slices(len(unit), _RECORDS_PER_BLOCK))

    def count(number: int) -> Tally:
        own = {
            name: np.concatenate([stretch.of_block(number, name) for stretch in stretches])
            for name in [*columns, "unit"]
        }
        return _tally_block(own, range(*edges[number : number + 2]), texts, party)

    blocks = in_threads(count, range(len(edges) - 1))
    return Tally(
        pd.concat([part.units for part in blocks], ignore_index=True),
        [visits for part in blocks for visits in part.visits],
        np.unique(np.concatenate([part.species for part in blocks])),
    )


@dataclass(frozen=True)
class _Dealt:
    """A stretch of records in the order of their blocks, and the row where each block starts."""

    columns: _Columns
    starts: Keys

    def of_block(self, number: int, name: str) -> np.ndarray:
        return self.columns[name][self.starts[number] : self.starts[number + 1]]


@dataclass(frozen=True)
class _Parties:
    """Each party's size, and the numbers of all the parties' members end to end."""

    sizes: Keys
    ends: Keys
    members: Keys

    @classmethod
    def of(cls, observers: pd.Categorical) -> Self:
        members = parties(observers)
        sizes = np.bincount(members.index)
        return cls(sizes, sizes.cumsum(), pd.factorize(members)[0])

    def people(self, unit: np.ndarray, party: np.ndarray, units: int) -> Keys:
        """Count the different people named in each unit, whatever parties they came in."""
        unit, party = unit[party >= 0], party[party >= 0]
        size = self.sizes[party]
        member = np.arange(size.sum()) + np.repeat(self.ends[party] - size.cumsum(), size)
        (unit, _), _ = distinct([np.repeat(unit, size), self.members[member]])
        return np.bincount(unit, minlength=units)


def _tally_block(
    records: _Columns, block: range, texts: dict[str, pd.CategoricalDtype], party: _Parties | None
) -> Tally:
    records["unit"] -= block.start
    units = len(block)
    visits, listed = _visits(records, texts)
    visit_unit, richness = visits["unit"], visits["richness"]
    pair_unit, pair_species, pair_records = _species_records(records)
    incidence = distinct([np.repeat(visit_unit, richness), listed])[1]
    visit_count = np.bincount(visit_unit, minlength=units)
    observers = np.full(units, np.nan)
    if party:
        observers[:] = party.people(visit_unit, visits["observer"].codes, units)
        visits["named"] = spread(visits["observer"], party.sizes.astype(np.float32), np.nan)
    table = {
        "records": np.bincount(pair_unit, pair_records, units).astype(np.int64),
        "visits": visit_count,
        "observers": pd.array(observers, "Int64"),
        "species": np.bincount(pair_unit, minlength=units),
        "mean_richness": np.bincount(visit_unit, richness, units)
        / np.where(visit_count, visit_count, np.nan),
    }
    table["species_gini_simpson"], table["shannon"] = evenness_indices(
        pair_unit, pair_records, units
    )
    table["chao2"], table["coverage"] = completeness(pair_unit, incidence, visit_count)
    visits["unit"] += block.start
    species = np.flatnonzero(np.bincount(pair_species))
    return Tally(pd.DataFrame(table), [pd.DataFrame(visits, copy=False)], species)


def distinct(columns: Sequence[np.ndarray]) -> tuple[list[np.ndarray], Keys]:
    """Return the distinct rows of columns of small counts in order, and how often each occurs.

    >>> distinct([np.array([1, 0, 1]), np.array([5, 7, 5])])
    ([array([0, 1], dtype=int32), array([7, 5], dtype=int32)], array([1, 2]))
    """
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        order = np.lexsort(columns[::-1])
        starts = _starts([column[order] for column in columns])
        return [column[order[starts]] for column in columns], np.diff(starts, append=len(order))
    # Sorting one integer a row is some twenty times as fast as sorting by several columns.
    key: np.ndarray = np.zeros(len(columns[0]), np.int32 if sum(widths) < 32 else np.int64)
    for column, width in zip(columns, widths, strict=True):
        key <<= width
        key |= column
    key.sort()
    starts = _starts([key])
    counts, key = np.diff(starts, append=len(key)), key[starts]
    rows = []
    for width in reversed(widths):
        rows.append(np.bitwise_and(key, (1 << width) - 1, dtype=np.int32, casting="unsafe"))
        key >>= width
    return rows[::-1], counts


def _starts(columns: Sequence[np.ndarray]) -> Keys:
    """Return where each run of equal rows starts."""
    is_new = np.zeros(len(columns[0]), bool)
    is_new[:1] = True
    for column in columns:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)


def _visits(
    records: _Columns, texts: dict[str, pd.CategoricalDtype]
) -> tuple[dict[str, Any], np.ndarray]:
    """Return the columns of the visits in order, and their species lists end to end."""
    keys = [records["unit"], *(records[name] + 1 for name in texts)]
    (*of_visit, listed), _ = distinct([*keys, records["species"]])
    starts = _starts(of_visit)
    columns = {"unit": of_visit[0][starts], "richness": np.diff(starts, append=len(listed))}
    for (name, dtype), codes in zip(texts.items(), of_visit[1:], strict=True):
        columns[name] = pd.Categorical.from_codes(codes[starts] - 1, dtype=dtype, validate=False)
    for name in _EFFORT:
        if name in records:
            columns[name] = pd.Series(records[name]).groupby(keys).max().to_numpy()
    return columns, listed


def _species_records(records: _Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each unit's species, and the records of each."""
    keys = [records["unit"], records["species"]]
    (unit, species), totals = distinct(keys)
    if "occurrences" in records:
        totals = pd.Series(records["occurrences"]).groupby(keys).sum().to_numpy()
    # In the types that bincount takes, since it would convert them at each of many calls.
    return unit.astype(np.intp), species, totals.astype(float)
