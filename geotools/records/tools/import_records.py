"""Turn any file of species records into clean records, and the rejected rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.core.threads import slices
from geotools.gis.batched_output import Pieces
from geotools.gis.layers import read_area
from geotools.grids.projection import outline, project
from geotools.publish.result import Result
from geotools.records.duplicates import repeated
from geotools.records.placing import OUTSIDE, decode, is_coded, reject_unknown_codes
from geotools.records.read.placed import require_area
from geotools.records.read.reading import RecordFile, open_records, read_records
from geotools.records.read.status import OBSCURED_METRES
from geotools.records.records import Records, calendar, categories, recoded, spread, years
from geotools.records.spec import ImportRecords
from geotools.records.tools.on_demand import MANY_ROWS, OnDemand
from geotools.records.tools.reports import import_report

_ALWAYS = {
    "species": "str",
    "date": "str",
    "year": "Int64",
    "observer": "str",
    "count": float,
    "uncertainty": float,
    "cell": "str",
    "repeat": bool,
}
_IF_PRESENT = {
    "located_by": "str",
    "geoprivacy": "str",
    "occurrences": float,
    "collectors": float,
    "minutes": float,
}


@dataclass(eq=False, repr=False)
class _Imported(Result):
    """Millions of points take gigabytes, so ``table`` is put together only if it is asked for."""

    table: pd.DataFrame = field(init=False)
    points: Pieces = field(kw_only=True)

    def __getattr__(self, name: str) -> Any:
        if name != "table":
            raise AttributeError(name)
        self.table = self.points.whole()
        return self.table


def run(options: ImportRecords) -> Result:
    file = open_records(options)
    require_area(options, options.area)
    area = None if options.area is None else read_area(options.area, "the area", options)
    records = read_records(file)
    if "obscured" in records and options.max_uncertainty is None:
        records.reject("obscured", records["obscured"])
    elif "obscured" in records:
        # In iNaturalist's own words, so that every tool knows these points again.
        hidden = records["obscured"] & (records["uncertainty"] >= OBSCURED_METRES)
        records.frame["geoprivacy"] = _either(hidden, "open", "obscured")
    if "cell" in records:
        _move_to_centres(records)
    if area is not None:
        x, y = project(records["x"], records["y"], records.crs, area.crs)
        records.reject(OUTSIDE, ~shapely.intersects_xy(outline(area, area.crs), x, y))
    records.require_some(f"{records.name} holds no usable record.")
    records.frame["repeat"] = repeated(records, by_id=False)
    by_species, by_year = _totals(records, "species"), _totals_by_year(records)
    summary = {
        "records": int(by_species.sum()),
        "species": len(by_species),
        "first_year": by_year.index.min(),
        "last_year": by_year.index.max(),
        "repeats": int(records["repeat"].sum()),
        "columns": file.layout.columns,
        "export": file.layout.export and file.layout.export.name,
    }
    notes = records.notes
    if summary["repeats"]:
        notes.append(
            f"{summary['repeats']:,} rows repeat another in species, place, date, observer and "
            "count. They may be real, so they are kept and marked; --drop-repeats leaves them out."
        )
    rows = records.rows()
    points, rejected = Pieces(partial(_clean, records)), Pieces(partial(_rejected, file, records))
    outputs = OnDemand("rejected", rejected.whole, rows.read)
    if rows.read >= MANY_ROWS:
        outputs |= {"output": points} | ({"rejected": rejected} if options.rejected else {})
    report = partial(import_report, by_species, by_year, summary, rows)
    return _Imported(rows, report, summary, notes=notes, outputs=outputs, points=points)


def _totals(records: Records, role: str) -> pd.Series:
    """Return the kept records of each text that has any."""
    column, kept = records[role], records.kept
    weights = records["occurrences"][kept] if "occurrences" in records else None
    totals = np.bincount(column.codes[kept] + 1, weights, len(column.categories) + 1)[1:]
    return pd.Series(totals.astype(int), column.categories)[totals > 0]


def _totals_by_year(records: Records) -> pd.Series:
    if "date" not in records:
        return pd.Series(dtype=int)
    by_date = _totals(records, "date")
    return by_date.groupby(calendar(by_date.index.to_series(), 4).astype("Int64")).sum()


def _move_to_centres(records: Records) -> None:
    """Give the rows that have only a cell code their cell's centre, and its standard spelling."""
    column, coded = records["cell"], is_coded(records)
    cells = decode(categories(column), records.crs)
    reject_unknown_codes(records, np.isnan(cells.side))
    for axis, centres in ("x", cells.x), ("y", cells.y):
        own = records.frame.get(axis, np.nan)
        records.frame[axis] = np.where(coded, spread(column, centres, np.nan), own)
    records.frame["cell"] = recoded(column, cells.codes)
    records.frame["located_by"] = _either(coded, "point", "cell")


def _either(flags: np.ndarray, if_false: str, if_true: str) -> pd.Categorical:
    return pd.Categorical.from_codes(flags.astype(np.int8), [if_false, if_true])


def _clean(records: Records) -> Iterator[gpd.GeoDataFrame]:
    kept = records.kept
    types = _ALWAYS | {name: kind for name, kind in _IF_PRESENT.items() if name in records}
    for part in slices(len(kept), MANY_ROWS):
        frame = records.frame.iloc[part][kept[part]].reset_index(drop=True)
        if "date" in frame:
            frame["year"] = years(frame["date"].values)
        if "occurrences" in frame and "count" not in frame:
            frame["count"] = frame["occurrences"]
        for name, text in frame.select_dtypes("category").items():
            # Unlike astype, this makes no Python string of each row.
            frame[name] = text.array.categories.array.take(text.array.codes, allow_fill=True)
        table = frame.reindex(columns=[*types, *frame.columns.intersection(["id"])]).astype(types)
        points = gpd.points_from_xy(frame["x"], frame["y"], crs=records.crs)
        yield gpd.GeoDataFrame(table, geometry=points)


def _rejected(file: RecordFile, records: Records) -> Iterator[pd.DataFrame]:
    """Yield the rejected rows as written. Only recognised columns are read, so no private one."""
    columns = list(dict.fromkeys(file.layout.columns.values()))
    reasons, start = records.reasons, 0
    for batch in [file.header] if records.kept.all() else file.batches():
        own = reasons[start : start + len(batch)]
        left_out = np.flatnonzero(own.notna())
        why = pd.DataFrame({"row": start + left_out + 1, "reason": own[left_out]})
        written = pd.DataFrame(batch.frame[columns]).iloc[left_out].reset_index(drop=True)
        written.columns = [f"input_{name}" if name.lower() in why else name for name in columns]
        yield why.astype({"reason": "str"}).join(written)
        start += len(batch)
