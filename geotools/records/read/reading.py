"""Read an input as records, and mark the rows that are no usable sighting."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.records.duplicates import repeated
from geotools.records.periods import within_years
from geotools.records.placing import is_coded, reject_vague
from geotools.records.read.columns import SPECIES, Layout, find_layout, with_cell_from_values
from geotools.records.read.darwin_core import find_archive
from geotools.records.read.gather import gather
from geotools.records.read.own_names import with_own_names
from geotools.records.read.status import ABSENT, PLAINLY_ABSENT
from geotools.records.read.values import Values
from geotools.records.records import Records, categories, spread
from geotools.records.spec import RecordOptions
from geotools.tables.reading import read_batches, read_header, read_table
from geotools.tables.table import Table
from geotools.tables.taxon_names import species_name
from geotools.tables.text_values import name_key

_LABEL = "the table of records"
_BAD_POSITION = (
    "(.*;)?(ZERO_COORDINATE|COORDINATE_OUT_OF_RANGE|COORDINATE_INVALID"
    "|COUNTRY_COORDINATE_MISMATCH)(;.*)?"
)
_REJECTED = r"(.*\()?(rejected|afgekeurd|rejeté|incorrect)\)?"


@dataclass(frozen=True)
class RecordFile:
    """An input whose columns have been recognised."""

    options: RecordOptions
    header: Table
    layout: Layout
    read: Callable[[Collection[str] | None], Iterator[Table]]

    def batches(self) -> Iterator[Table]:
        """Yield the rows, in the recognised columns only."""
        return self.read(set(self.layout.columns.values()))


def open_records(options: RecordOptions) -> RecordFile:
    """Recognise an input's columns, without reading it whole."""
    archive = find_archive(options.records)
    header = archive.header() if archive else read_header(options.records, _LABEL)
    read = archive.batches if archive else partial(read_batches, options.records, _LABEL)
    _refuse_ebird(header)
    layout = find_layout(header, options)
    if not (layout.has_geometry or layout.columns.keys() & {"x", "cell"}):
        layout = with_cell_from_values(layout, next(read(None)))
    layout = with_own_names(layout, header, lambda: next(read(None)))
    return RecordFile(options, header, layout, read)


def read_records(file: RecordFile) -> Records:
    """Return every row, with a reason on each one that cannot be used on any grid."""
    options = file.options
    gathered = gather(file.batches(), file.layout, options)
    values = Values(gathered.columns, file.layout, file.header.name, gathered.date_rows)
    if not len(values.columns["species"]):
        raise InputError(f"{file.header.name} has a header but no records.")
    dates, junk_dates = values.dates(options.date_format)
    columns = {"species": values.species(), "date": dates, **_place(values), **_effort(values)}
    columns |= {role: values.columns.get(role) for role in ("count", "occurrences", "id")}
    # An empty column says as little as none, so a file reads alike with and without it.
    told = {name: column for name, column in columns.items() if _is_told(name, column)}
    frame = pd.DataFrame(told, copy=False)
    records = Records(frame, gathered.crs, file.header.name, unread=gathered.unread)

    _reject_non_sightings(records, values)
    _reject_unplaced(records, values)
    records.reject("not identified to species", records["species"].codes < 0)
    records.reject("unreadable date", junk_dates)
    _reject_unwanted(records, options)
    if "id" in records:
        records.reject("duplicate", repeated(records, by_id=True))
    if options.drop_repeats:
        records.reject("repeat", repeated(records, by_id=False))
    records.require_some(f"{records.name} holds no usable record.")
    return records


def _refuse_ebird(header: Table) -> None:
    """A table that has a checklist_id has had its shared lists merged."""
    is_raw = header.find("SAMPLING EVENT IDENTIFIER") and header.find(
        "GROUP IDENTIFIER", "APPROVED"
    )
    if is_raw and not header.find("checklist_id"):
        raise InputError(
            f"{header.name} is an eBird download, which repeats shared lists and holds records "
            "that failed review. Run import-ebird with --shared once, and join its detections to "
            "its checklists."
        )


def _is_told(name: str, column: Any) -> bool:
    return name == "species" or (column is not None and not pd.isna(column).all())


def _place(values: Values) -> dict[str, Any]:
    x, y, cell, uncertainty = map(values.columns.get, ("x", "y", "cell", "uncertainty"))
    blank = np.broadcast_to(np.float32(np.nan), len(values.columns["species"]))
    if x is not None and y is not None:
        reach = values.columns.get("reach", blank)
        if cell is not None:
            # A point is finer than its cell. A polygon with a code is that cell.
            by_code = np.isnan(x + y) | ~np.isnan(reach) | values.matches("located_by", "cell")
            cell[~by_code] = np.nan
            x[cell.codes >= 0] = y[cell.codes >= 0] = np.nan
            cell, reach = cell.remove_unused_categories(), np.where(cell.codes >= 0, blank, reach)
        if "reach" in values.columns:
            uncertainty = reach if uncertainty is None else np.fmax(uncertainty, reach)
    obscured = values.is_true("obscured")
    return {
        "x": x,
        "y": y,
        "cell": cell,
        "uncertainty": uncertainty,
        "obscured": obscured if obscured.any() else None,
    }


def _effort(values: Values) -> dict[str, Any]:
    effort = {}
    if "collectors" in values.columns:
        column = values.columns["collectors"]
        sizes = pd.to_numeric(categories(column), errors="coerce").astype(float)
        if sizes.notna().any():
            effort["collectors"] = spread(column, sizes.where(sizes >= 1).round(), np.nan)
        else:
            effort["observer"] = values.parties("collectors")
    if "observer" in values.columns:
        effort["observer"] = values.parties("observer")
    if "minutes" in values.columns:
        minutes = values.columns["minutes"]
        effort["minutes"] = np.where(minutes > 0, minutes, np.nan)
    return effort


def _reject_non_sightings(records: Records, values: Values) -> None:
    absent = values.matches("status", ABSENT) | values.matches("any_status", PLAINLY_ABSENT)
    if values.matches("status", "p").any():
        # Without a P beside it, an A may be "abundant".
        absent |= values.matches("status", "a")
    if "count" in records:
        absent |= (records["count"] == 0) & ~values.matches("status", "(.*[/#])?present")
        # A specimen with a count of 0 was not counted.
        records.frame.loc[records["count"] == 0, "count"] = np.nan
    records.reject("absence", absent)
    if "occurrences" in records:
        records.frame["occurrences"] = records.frame["occurrences"].fillna(1)
        records.reject("absence", records["occurrences"] <= 0)
    records.reject("rejected by a validator", values.matches("verdict", _REJECTED))
    records.reject("fossil", values.matches("basis", "fossil.?specimen"))
    records.reject(
        "captive",
        values.is_true("captive")
        | values.matches("basis", "living.?specimen")
        | values.matches("establishment", "captive|cultivated|managed"),
    )


def _reject_unplaced(records: Records, values: Values) -> None:
    if "x" not in records or "y" not in records:
        records.frame = records.frame.drop(columns=["x", "y"], errors="ignore")
        records.reject("missing coordinates", ~is_coded(records))
        return
    x, y = records["x"], records["y"]
    records.reject("missing coordinates", ~(np.isfinite(x) & np.isfinite(y)) & ~is_coded(records))
    if not records.crs.is_engineering:
        records.reject("zero coordinates", (x == 0) & (y == 0))
    if records.crs.is_geographic:
        records.reject("coordinates out of range", (x < -180) | (x > 180) | (y < -90) | (y > 90))
    records.reject("coordinates flagged by GBIF", values.matches("issue", _BAD_POSITION))


def _reject_unwanted(records: Records, options: RecordOptions) -> None:
    if options.first_year or options.last_year:
        require_dates(records, "--first-year or --last-year")
        wanted = within_years(categories(records["date"]), options.first_year, options.last_year)
        records.reject("no date", records["date"].codes < 0)
        records.reject("outside the years", ~spread(records["date"], wanted, True))
    if options.max_uncertainty is not None:
        reject_vague(records, options.max_uncertainty)
    if options.species_list is not None:
        names = categories(records["species"]).map(name_key)
        listed = _listed_species(options)
        records.reject(
            "not on the species list", ~spread(records["species"], names.isin(listed), True)
        )


def require_dates(records: Records, option: str) -> None:
    """Refuse an option that needs dates, if the records have none."""
    if "date" not in records:
        raise InputError(
            f"{option} needs dates, and {records.name} has none. "
            "Name their column with --date-field."
        )


def _listed_species(options: RecordOptions) -> set[str]:
    table = read_table(options.species_list, "the species list")
    if len(table.frame.columns) == 1:
        # A bare list has no header, so its first line counts as a name too.
        column = table.frame.columns[0]
        written = pd.concat([pd.Series([str(column)]), table.text(column)])
    else:
        written = table.text(table.require(*SPECIES))
    # A name may be Latin with its author, or a common name of three words: accept either reading.
    readings = (species_name(name, latin) for name in written.dropna() for latin in (True, False))
    return set(map(name_key, filter(None, readings)))
