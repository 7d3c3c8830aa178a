"""Tell which species increase and which decline."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.core.ground import centres, ground_crs
from geotools.publish.result import Result
from geotools.species.read.gridded import read_gridded
from geotools.species.read.history import read_history
from geotools.species.read.names import read_names
from geotools.species.read.weights import code_keys, read_weights, weight_matrix
from geotools.species.tools.trends_report import CHANGES_STYLE, trends_report
from geotools.species.trends.choice import choose_method, trend_checks
from geotools.species.trends.occupancy import sparta_model, trend_model
from geotools.species.trends.periods import History
from geotools.species.trends.series import Method
from geotools.species.trends.time_factors import frescalo_model
from geotools.species.trends.totals import cell_changes, indicator, latest_occupancy
from geotools.species.trends.verdicts import VERDICTS, fit_trends
from geotools.species.trends_spec import SpeciesTrends


def run(options: SpeciesTrends) -> Result:
    asked, weights = options.method, None
    if options.weights is not None:
        if asked not in ("auto", "frescalo"):
            raise InputError(f"--weights is for --method frescalo, and not for {asked}.")
        asked, weights = "frescalo", read_weights(options.weights)
    gridded = read_gridded(options, options, options.area)
    records, cells = gridded.records, gridded.cells
    # A species stays in the table even if the method can use none of its records.
    species = records["species"][records.kept].remove_unused_categories().categories.sort_values()
    named = read_names(options, species, records)
    if weights is not None:
        weighted = np.flatnonzero(code_keys(cells["cell"]).isin(weights["cell"]))
        records.reject("cell has no neighbourhood weights", ~np.isin(gridded.position, weighted))
        records.require_some(
            "The weights name no cell that has records.",
            f"They must use the codes of --grid, such as {cells['cell'][0]!r}.",
        )
    history = read_history(gridded, species, options.period, revisited_only=asked == "sparta")
    method, reason = choose_method(history, asked)
    trends = fit_trends(_model(method, history, cells, weights), np.flatnonzero(named.reported))
    hidden = set(np.flatnonzero(named.sensitive).tolist())
    changes, latest = cell_changes(trends, hidden), latest_occupancy(trends, hidden)
    outputs = {
        "index": trends.index(),
        "indicator": indicator(trends),
        "changes": cells[["cell", "geometry"]].join(changes),
    }
    summary = {
        "method": method,
        "grid": gridded.grid.name,
        "first_year": int(history.periods.first[0]),
        "last_year": int(history.periods.last[-1]),
        "periods": len(history.periods),
        "cells": len(history.cells),
        "visits": len(history.visits),
        "species": len(trends.table),
        "species_fitted": len(trends.series),
        "failed_fits": trends.failed,
        "verdicts": {word: int(trends.table["verdict"].eq(word).sum()) for word in VERDICTS},
    }
    table = trends.table.reset_index(drop=True)
    return Result(
        table,
        records.rows(),
        lambda: trends_report(table, outputs, latest, summary, _sources(records.name, options)),
        summary,
        trend_checks(trends, method),
        [*records.notes, *named.notes, reason],
        outputs,
        {"changes": CHANGES_STYLE},
    )


def _sources(records: str, options: SpeciesTrends) -> str:
    if options.area is None:
        return f"Records: {records}. Area: wherever they were made."
    area = options.area.name if isinstance(options.area, Path) else "the polygons given"
    where = f", where {options.area_where}" if options.area_where else ""
    return f"Records: {records}. Area: {area}{where}."


def _model(
    method: str, history: History, cells: gpd.GeoDataFrame, weights: pd.DataFrame | None
) -> Method:
    if method != "frescalo":
        return sparta_model(history) if method == "sparta" else trend_model(history)
    sites = cells.iloc[history.cells]
    if weights is None:
        return frescalo_model(history, centres(sites, ground_crs(sites)))
    return frescalo_model(history, weight_matrix(weights, sites["cell"]))
