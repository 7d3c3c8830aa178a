"""Read a table of public sightings: who is who, where, when, and with what verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.core.ground import WGS84, centres, is_local
from geotools.core.rows import Rows
from geotools.gis.layers import has_place, locate
from geotools.invasives.globe import Array, Mask
from geotools.invasives.read.columns import sighting_columns
from geotools.invasives.read.dates import DateColumns
from geotools.invasives.read.ids import distinct_rows, read_ids
from geotools.invasives.read.model_file import SavedModel
from geotools.invasives.read.scheme import Scheme
from geotools.invasives.read.species import blank_species, refuse_identifications, stated_species
from geotools.invasives.read.status import read_verdicts
from geotools.invasives.sightings import UNCHECKED, UNNAMED, Sightings, keys_of
from geotools.invasives.spec import SightingInput
from geotools.records.read.status import ABSENT, is_obscured
from geotools.tables.reading import read_table
from geotools.tables.table import Table

# A sighting that moves by more than this, and changes its date too, is another sighting.
_SAME_PLACE_METRES = 100


@dataclass(frozen=True)
class SightingTable:
    """A table, and its distinct sightings that have a place.

    ``sighting_of_row`` gives each row's position among ``sightings``, ``ids`` and ``species``, or
    -1. ``absent`` marks the rows that say that the species was not there.
    """

    table: Table
    scheme: Scheme
    dates: DateColumns
    ids: pd.Series
    species: pd.Series
    sightings: Sightings
    sighting_of_row: NDArray[np.intp]
    absent: Mask
    rows: Rows
    notes: list[str]


class _JunkIsBlank(Table):
    """A coordinate such as "unknown" costs its own sighting's place, not the morning's queue."""

    def numbers(self, column: str, junk_is_blank: bool = True) -> Array:
        return super().numbers(column, junk_is_blank)


def read_sightings(options: SightingInput, saved: SavedModel | None = None) -> SightingTable:
    """Read the sightings. What a row leaves out of one that is ``saved`` stays as it was."""
    table = read_table(options.reports, "the reports")
    scheme = (saved.scheme if saved else Scheme()).amended(options)
    options = scheme.applied(options, table)
    columns = sighting_columns(table, options, has_species=not scheme.one_species)
    dates = DateColumns(*map(columns.get, ("detection_date", "submission_date", "verdict_date")))
    if saved and "id" in columns and not has_place(table, options):
        degrees = np.full((len(table), 2), np.nan)
    else:
        table = replace(table, frame=locate(_JunkIsBlank(**vars(table)), options).frame)
        degrees = _degrees(table)
    verdict, stated = read_verdicts(table, columns.get("status"), scheme.words)
    detected, submitted, decided = dates.read(table, options.date_format)
    decided[verdict == UNCHECKED] = np.nan
    known = list(saved.models) if saved else []
    species = stated_species(table, columns.get("species"), known)
    if "species" in columns and not saved and options.species_field is None:
        refuse_identifications(table, columns["species"], species, verdict)
    blank, content = blank_species(species, known), np.c_[degrees.round(6), detected, submitted]
    ids, made = read_ids(table, columns.get("id"), content, species.fillna(blank), verdict)
    sightings = Sightings(keys_of(ids), degrees, detected, submitted, decided, verdict)
    species = _of_same_id(species, sightings.key)
    if saved:
        earlier, earlier_species = saved.matching(sightings.key)
        as_before = pd.Series(sightings.key, species.index).map(earlier_species)
        species = species.fillna(as_before.astype("str"))
        sightings = _completed(table, ids, sightings, earlier, stated, dates)
    species = species.fillna(blank)
    rows, absent = table.rows(), _is_absence(table, columns)
    unplaced = np.isnan(sightings.degrees[:, 0])
    kept = rows.keep({"stating an absence": absent, "with no usable position": unplaced})
    distinct, row_map = distinct_rows(table, ids, species, sightings, kept)
    rows.drop("repeating another row's report", rows.used - len(distinct))
    ids, species = (column.take(distinct).reset_index(drop=True) for column in (ids, species))
    notes = _notes(table, columns, made, unplaced) + _species_notes(columns, species, known)
    return SightingTable(
        table, scheme, dates, ids, species, sightings[distinct], row_map, absent, rows, notes
    )


def _of_same_id(species: pd.Series, keys: NDArray[np.uint64]) -> pd.Series:
    """A log's line with the verdict need not repeat the species."""
    return species.fillna(species.groupby(keys).transform("first")) if species.count() else species


def _is_absence(table: Table, columns: dict[str, str]) -> Mask:
    absent = np.zeros(len(table), bool)
    if count := columns.get("count"):
        absent |= table.numbers(count, junk_is_blank=True) == 0
    if presence := columns.get("presence"):
        absent |= table.text(presence).str.fullmatch(ABSENT, case=False).to_numpy(bool)
    return absent


def _degrees(table: Table) -> Array:
    if is_local(table.frame.crs):
        raise InputError(f"{table.name} is in local metres, but reports need a place on Earth.")
    degrees = centres(table.frame, WGS84)
    # A form that failed to get a position sends 0, 0.
    usable = np.isfinite(degrees).all(axis=1, keepdims=True) & degrees.any(axis=1, keepdims=True)
    return np.where(usable, degrees, np.nan)


def _completed(
    table: Table,
    ids: pd.Series,
    sightings: Sightings,
    earlier: Sightings,
    has_status: Mask,
    dates: DateColumns,
) -> Sightings:
    match = earlier.rows_of(sightings.key)
    rows = np.flatnonzero(match >= 0)
    new, old = sightings[rows], earlier[match[rows]]
    metres = np.linalg.norm(new.space - old.space, axis=1)
    strangers = rows[(metres > _SAME_PLACE_METRES) & (np.abs(new.arrived - old.arrived) > 0)]
    if len(strangers):
        raise InputError(
            f"{table.row(strangers[0])}: the model has a report {ids.iloc[strangers[0]]!r} from "
            "another place and day. Give each report an id that is never used again, and name "
            "its column with --id-field."
        )
    # In a list of verdicts, which has no places, a "date" is not that of the sighting.
    unplaced = np.isnan(new.degrees[:, 0])
    new.detected[unplaced] = new.submitted[unplaced] = np.nan
    if dates.detected is None:  # The submission date must not replace a sighting's own.
        new.detected[:] = np.nan
    # Where one row of a sighting has a status, another that has none adds nothing to it.
    silent = ~np.isin(new.key, sightings.key[has_status])
    verdict = np.where(silent, old.verdict, new.verdict)
    decided = np.where(verdict == old.verdict, old.decided, np.nan)
    completed = replace(
        new,
        degrees=_filled(new.degrees, old.degrees),
        detected=_filled(new.detected, old.detected),
        submitted=_filled(new.submitted, old.submitted),
        decided=_filled(new.decided, decided),
        verdict=verdict,
    )
    return sightings.with_rows(rows, completed)


def _filled(values: NDArray, otherwise: NDArray) -> NDArray:
    return np.where(np.isnan(values), otherwise, values)


def _species_notes(columns: dict[str, str], species: pd.Series, known: list[str]) -> list[str]:
    if UNNAMED in known and "species" in columns:
        return ["The model names no species, so these reports are taken to be of its own."]
    if len(names := sorted({*species.unique(), *known})) > 1:
        return [
            f"Each of {len(names):,} species is scored from its own reports alone: "
            f"{listing(names, 8)}. If these are names of one species, fit with --one-species."
        ]
    return []


def _notes(table: Table, columns: dict[str, str], made_ids: int, unplaced: Mask) -> list[str]:
    notes = []
    if "status" not in columns:
        notes.append(f"{table.name} has no status column; name one with --status-field.")
    if "detection_date" not in columns and "submission_date" in columns:
        notes.append(
            f"The date of the sighting is taken from {columns['submission_date']!r}; "
            "name another column with --date-field."
        )
    if unplaced.any():
        notes.append(
            "Reports with no usable position are not scored. "
            f"The first is {table.row(int(unplaced.argmax()))}."
        )
    if obscured := np.count_nonzero(is_obscured(table)):
        notes.append(
            f"The source has moved {obscured:,} positions on purpose, by up to 30 km. Their "
            "scores are for the wrong place: ask it for the true positions."
        )
    if made_ids:
        notes.append(
            f"{made_ids:,} reports have no id, and are known by their place and dates. An update "
            "takes a report with the same place and dates for the same one."
        )
    return notes
