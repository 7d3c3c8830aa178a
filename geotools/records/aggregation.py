"""From records to a layer of cells and a layer of visits."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.core.diversity import ENOUGH_VISITS
from geotools.core.errors import InputError
from geotools.grids.lattice import MAX_CELLS
from geotools.records.periods import periods, reject_between_periods
from geotools.records.placing import Placed, is_coded
from geotools.records.records import days_spanned, years
from geotools.records.tally import Tally, tally

_VISIT_COLUMNS = (
    *("cell", "period", "year", "date", "observer", "richness", "collectors", "minutes"),
    "date_span_days",
)


@dataclass(frozen=True)
class Aggregation:
    """A row for each cell, or each cell and period, and the visits behind it."""

    cells: gpd.GeoDataFrame
    counts: Tally
    totals: dict[str, int]
    # Each record's row among the cells.
    position: np.ndarray

    def visits(self) -> gpd.GeoDataFrame:
        """Return the visits, as points at their cells' centres."""
        visits = pd.concat(self.counts.visits, ignore_index=True)
        effort = visits.reindex(columns=["collectors", "named", "minutes"])
        unit = visits["unit"].to_numpy()
        labels = self.cells.columns.intersection(["cell", "period"])
        columns = {name: self.cells[name].array.take(unit) for name in labels}
        columns["collectors"] = effort["collectors"].fillna(effort["named"]).astype("Int64")
        columns["minutes"] = effort["minutes"]
        columns["year"] = years(visits["date"].values) if "date" in visits else pd.NA
        if "date" in visits:
            columns["date_span_days"] = days_spanned(visits["date"].values)
        table = visits.assign(**columns).astype({"year": "Int64"}).filter(_VISIT_COLUMNS)
        text = dict.fromkeys(table.select_dtypes("category"), "str")
        centres = shapely.centroid(np.asarray(self.cells.geometry.array))
        return gpd.GeoDataFrame(table.astype(text), geometry=centres[unit], crs=self.cells.crs)


def aggregate(placed: Placed, period: str | None) -> Aggregation:
    """Count records in every cell of an area or, without one, in the cells that hold any."""
    records = placed.records
    if "date" in records:
        # Pooling these would make one long visit, rich in species, out of many short ones.
        records.reject("no date", records["date"].codes < 0)
    if period:
        reject_between_periods(records, period)
    cells, position = placed.cells()
    of_record = periods(records, period) if period else None
    cell_count = len(cells)
    cells = _with_exposure(
        cells, clipped=2 * (is_coded(records) & records.kept).sum() < records.kept.sum()
    )
    if of_record is not None:
        position = of_record.codes.astype(np.int64) * cell_count + position
        cells = _by_period(cells, of_record.categories)
    counts = tally(records, position, len(cells))
    visited = counts.units["visits"].to_numpy().reshape(-1, cell_count).any(axis=0)
    table = pd.concat([cells.drop(columns="geometry"), counts.units], axis=1)
    table["enough_visits"] = table["visits"] >= ENOUGH_VISITS
    totals = {
        "cells": cell_count,
        "visited_cells": int(visited.sum()),
        "visits": int(table["visits"].sum()),
        "records": int(table["records"].sum()),
        "species": len(counts.species),
    }
    return Aggregation(gpd.GeoDataFrame(table, geometry=cells.geometry), counts, totals, position)


def _with_exposure(cells: gpd.GeoDataFrame, clipped: bool) -> gpd.GeoDataFrame:
    exposure = cells["area_km2"] * (cells["inside"] if clipped else 1)
    return cells.drop(columns="area_km2").assign(exposure_km2=exposure).reset_index(drop=True)


def _by_period(cells: gpd.GeoDataFrame, labels: pd.Index) -> gpd.GeoDataFrame:
    if len(cells) * len(labels) > MAX_CELLS:
        raise InputError(
            f"{len(cells):,} cells in {len(labels):,} periods make more than {MAX_CELLS:,} rows. "
            "Take a longer --period, fewer years or a coarser --grid."
        )
    repeated = cells.iloc[np.tile(np.arange(len(cells)), len(labels))].reset_index(drop=True)
    repeated.insert(1, "period", labels.repeat(len(cells)))
    return repeated
