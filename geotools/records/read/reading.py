"""Read an input as records, and mark the rows that are no usable sighting."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.records.duplicates import repeated
from geotools.records.periods import within_years
from geotools.records.placing import centred_sides, is_coded, reject_vague
from geotools.records.read import wide
from geotools.records.read.columns import Layout, find_layout
from geotools.records.read.darwin_core import find_archive
from geotools.records.read.gather import gather
from geotools.records.read.roles import SPECIES
from geotools.records.read.sightings import reject_non_sightings
from geotools.records.read.values import Values
from geotools.records.records import Records, categories, spread
from geotools.records.spec import RecordOptions
from geotools.tables.reading import read_batches, read_header, read_table
from geotools.tables.roles import assign_roles
from geotools.tables.table import Table
from geotools.tables.taxon_names import species_name
from geotools.tables.text_values import name_key

_LABEL = "the table of records"
_BAD_POSITION = (
    "(.*;)?(ZERO_COORDINATE|COORDINATE_OUT_OF_RANGE|COORDINATE_INVALID"
    "|COUNTRY_COORDINATE_MISMATCH)(;.*)?"
)
_DATE_REMEDY = "Mend such dates, give their --date-format, or name another --date-field."
_NAME_REMEDY = "If these are species, write them in full, or name another --species-field."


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
    fixed = {}
    if options.species_columns:
        stacking = wide.Wide(wide.species_columns(header, options.species_columns), read)
        header, read = stacking.stacked(header), stacking.batches
        fixed = {"species": wide.SPECIES, "count": wide.COUNT}
    layout = find_layout(header, cache(lambda: next(read(None))), options, fixed)
    return RecordFile(options, header, layout, read)


def read_records(file: RecordFile) -> Records:
    """Return every row, with a reason on each one that cannot be used on any grid."""
    options = file.options
    gathered = gather(file.batches(), file.layout, options)
    name = file.header.name
    if not gathered.rows:
        raise InputError(f"{name} has a header but no records.")
    if options.species_name:
        codes = np.zeros(gathered.rows, np.int8)
        gathered.columns["species"] = pd.Categorical.from_codes(codes, [options.species_name])
    values = Values(gathered.rows, gathered.columns, file.layout, name, gathered.date_rows)
    dates, junk_dates = values.dates(options.date_format)
    counts, none_found = values.amounts()
    columns = {"species": values.species(), "date": dates, **_place(values, gathered.crs)}
    columns |= {**_effort(values), "count": counts}
    columns |= {role: values.columns.get(role) for role in ("occurrences", "id")}
    # An empty column says as little as none, so a file reads alike with and without it.
    told = {name: column for name, column in columns.items() if _is_told(name, column)}
    frame = pd.DataFrame(told, copy=False)
    records = Records(frame, gathered.crs, name, unread=gathered.unread)
    if options.species_columns:
        records.notes.append("Each filled cell of the species' columns counts as one row.")

    reject_non_sightings(records, values, none_found, options)
    _reject_unplaced(records, values)
    unnamed, written = records["species"].codes < 0, values.columns
    records.reject_unreadable(
        "not identified to species", unnamed, written["species"], _NAME_REMEDY
    )
    if junk_dates.any():
        days = written["date" if "date" in written else "year"]
        records.reject_unreadable("unreadable date", junk_dates, days, _DATE_REMEDY)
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


def _place(values: Values, crs: CRS) -> dict[str, Any]:
    x, y, cell, uncertainty = map(values.columns.get, ("x", "y", "cell", "uncertainty"))
    blank = np.broadcast_to(np.float32(np.nan), values.rows)
    if x is not None and y is not None:
        reach = values.columns.get("reach", blank)
        if cell is not None:
            # A point is finer than its cell. A polygon with a code is that cell.
            by_code = np.isnan(x + y) | ~np.isnan(reach) | values.matches("located_by", "cell")
            unstated = ~by_code & np.isnan(blank if uncertainty is None else uncertainty)
            if unstated.any():
                uncertainty = np.array(blank if uncertainty is None else uncertainty, float)
                uncertainty[unstated] = centred_sides(cell[unstated], x[unstated], y[unstated], crs)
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
        listed = listed_species(options.species_list, "the species list")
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


def listed_species(source: Source, label: str) -> set[str]:
    """Return the ``name_key`` of each species in a table or a bare list."""
    table = read_table(source, label)
    if len(table.frame.columns) == 1:
        # A bare list has no header, so its first line counts as a name too.
        column = table.frame.columns[0]
        written = pd.concat([pd.Series([str(column)]), table.text(column)])
    else:
        written = table.text(assign_roles(table, [replace(SPECIES, option=None)])["species"])
    # A name may be Latin with its author, or a common name of three words: accept either reading.
    readings = (species_name(name, latin) for name in written.dropna() for latin in (True, False))
    return set(map(name_key, filter(None, readings)))
