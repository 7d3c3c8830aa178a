"""Read a table of public sightings: who is who, where, when, and with what verdict."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.core.ground import WGS84, centres, is_local
from geotools.core.rows import Rows
from geotools.gis.layers import EASTINGS, WKT_COLUMNS, locate
from geotools.invasives.globe import Array, Mask
from geotools.invasives.read.columns import find_filled
from geotools.invasives.read.dates import DateColumns
from geotools.invasives.read.ids import distinct_rows, read_ids
from geotools.invasives.read.scheme import Scheme
from geotools.invasives.read.status import read_verdicts
from geotools.invasives.sightings import UNCHECKED, Sightings, keys_of
from geotools.invasives.spec import SightingInput
from geotools.tables.geometry_text import LONGITUDES
from geotools.tables.reading import read_table
from geotools.tables.table import Table

_IDS = ("GlobalID", "report id", "id", "record id", "occurrenceID", "gbifID", "uuid")
_STATUSES = (
    *("lab status", "verdict", "verification status", "validation status"),
    *("identificationVerificationStatus", "status", "lab result", "result", "outcome"),
)
# A sighting that moves by more than this, and changes its date too, is another sighting.
_SAME_PLACE_METRES = 100


@dataclass(frozen=True)
class SightingTable:
    """A table, and its distinct sightings that have a place.

    ``sighting_of_row`` gives each row's position among ``sightings`` and ``ids``, or -1.
    """

    table: Table
    scheme: Scheme
    dates: DateColumns
    ids: pd.Series
    sightings: Sightings
    sighting_of_row: NDArray[np.intp]
    rows: Rows
    notes: list[str]


class _JunkIsBlank(Table):
    """A coordinate such as "unknown" costs its own sighting's place, not the morning's queue."""

    def numbers(self, column: str, junk_is_blank: bool = True) -> Array:
        return super().numbers(column, junk_is_blank)


def read_sightings(
    options: SightingInput, scheme: Scheme, earlier: Sightings | None = None
) -> SightingTable:
    """Read the sightings. What a row leaves out of an ``earlier`` sighting stays as it was."""
    table = read_table(options.reports, "the reports")
    scheme = scheme.amended(options)
    options = scheme.applied(options, table)
    id_column = find_filled(table, _IDS, options.id_field)
    status = find_filled(table, _STATUSES, options.status_field)
    dates = DateColumns.find(table, options)
    if earlier is not None and id_column and not _has_places(table, options):
        degrees = np.full((len(table), 2), np.nan)
    else:
        table = replace(table, frame=locate(_JunkIsBlank(**vars(table)), options).frame)
        degrees = _degrees(table)
    verdict, stated = read_verdicts(table, status, scheme.words)
    detected, submitted, decided = dates.read(table, options.date_format)
    decided[verdict == UNCHECKED] = np.nan
    ids, made = read_ids(table, id_column, np.c_[degrees.round(6), detected, submitted], verdict)
    sightings = Sightings(keys_of(ids), degrees, detected, submitted, decided, verdict)
    if earlier is not None:
        sightings = _completed(table, ids, sightings, earlier, stated, dates)
    rows = table.rows()
    placed = rows.keep({"with no usable position": np.isnan(sightings.degrees[:, 0])})
    distinct, sighting_of_row = distinct_rows(table, ids, sightings, placed)
    rows.drop("repeating another row's report", rows.used - len(distinct))
    notes = _notes(table, status, dates, made, placed)
    ids = ids.take(distinct).reset_index(drop=True)
    return SightingTable(
        table, scheme, dates, ids, sightings[distinct], sighting_of_row, rows, notes
    )


def _has_places(table: Table, options: SightingInput) -> bool:
    is_layer = isinstance(table.frame, gpd.GeoDataFrame)
    return is_layer or bool(table.find(*LONGITUDES, *EASTINGS, *WKT_COLUMNS, named=options.x_field))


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


def _notes(
    table: Table, status: str | None, dates: DateColumns, made_ids: int, placed: Mask
) -> list[str]:
    notes = []
    if status is None:
        notes.append(f"{table.name} has no status column; name one with --status-field.")
    if dates.detected is None and dates.submitted:
        notes.append(
            f"The date of the sighting is taken from {dates.submitted!r}; "
            "name another column with --date-field."
        )
    if not placed.all():
        notes.append(
            "Reports with no usable position are not scored. "
            f"The first is {table.row(int(placed.argmin()))}."
        )
    if made_ids:
        notes.append(
            f"{made_ids:,} reports have no id, and are known by their place and dates. An update "
            "takes a report with the same place and dates for the same one."
        )
    return notes
