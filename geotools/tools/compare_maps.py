"""The ``compare-maps`` tool."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from geotools.core.errors import InputError, listing
from geotools.core.ground import ground_crs, to_crs
from geotools.core.version import SUMMARY_FORMAT
from geotools.io.cell_tables import CELL, cell_rows, read_cells
from geotools.io.json_files import read_json
from geotools.io.table import Table
from geotools.publish.reports.comparison import DIFFERENCE, comparison_report
from geotools.richness.comparison import comparable_column, relative_difference
from geotools.specs.param import Source
from geotools.specs.richness import CompareMaps
from geotools.tools.result import Result

# Metres by which one place can differ between two coordinate reference systems.
_DATUM_SHIFT = 5.0


def run(options: CompareMaps) -> Result:
    first = read_cells(options.first, "the first map", options)
    second = read_cells(options.second, "the second map", options)
    partner = _partners(first, second)
    ours = _values(first, options.first, options.first_field, "--first-field")
    theirs = _values(second, options.second, options.second_field, "--second-field")
    column = comparable_column(ours, theirs)
    theirs = theirs.reindex(partner).set_axis(ours.index)
    rows = first.rows()
    informed = rows.keep(
        {
            "not in the second map": partner < 0,
            "no prediction": ours[column].isna() | theirs[column].isna(),
            "not informed in both maps": (ours["informed"] != 1) | (theirs["informed"] != 1),
        }
    )
    if not informed.any():
        raise InputError(
            f"No cell is informed in both {first.name} and {second.name} ({rows.reasons()}). "
            "The two surveys must have visited some of the same places."
        )
    values = ours[column].to_numpy(), theirs[column].to_numpy()
    difference = np.where(informed, relative_difference(*values), np.nan)
    table = first.typed()[[*filter(None, [first.find(*CELL)]), first.frame.geometry.name]]
    table = table.assign(first=values[0], second=values[1], rd=difference, informed=informed)
    models = {
        "first": _model(options.first, options.first_summary),
        "second": _model(options.second, options.second_summary),
    }
    heights, edges = np.histogram(difference[informed], np.linspace(-1, 1, 41))
    quantiles = np.quantile(difference[informed], [0, 0.5, 1])
    summary = {
        "compared": column,
        "rd": dict(zip(("minimum", "median", "maximum"), quantiles, strict=True)),
        "histogram": {"edges": edges.round(2), "counts": heights},
        "models": {name: model for name, model in models.items() if model},
    }
    notes = [
        "One map is truncated and the other is not, so both count visits that record a species."
    ]
    return Result(
        table,
        rows,
        partial(comparison_report, table, summary, (first.name, second.name)),
        summary,
        notes=notes if column != "richness" else [],
        styles={"output": DIFFERENCE},
    )


def _partners(first: Table, second: Table) -> np.ndarray:
    """Return the position in the second map of each cell of the first, or −1."""
    partner = cell_rows(first, second)
    shared = partner >= 0
    if not shared.any():
        raise InputError(f"{first.name} and {second.name} share no cell. Make both on one grid.")
    crs = ground_crs(first.frame)
    ours = to_crs(first.frame.geometry, crs).array[shared]
    theirs = to_crs(second.frame.geometry, crs).array[partner[shared]]
    apart = shapely.distance(shapely.centroid(ours), shapely.centroid(theirs))
    side = np.sqrt(np.maximum(shapely.area(ours), shapely.area(theirs)))
    if np.mean(apart > np.maximum(side / 10, _DATUM_SHIFT)) > 0.5:
        raise InputError(
            f"The cells of {first.name} are not those of {second.name}. Make both on one grid."
        )
    return partner


def _values(table: Table, source: Source, named: str | None, option: str) -> pd.DataFrame:
    """Return one map's columns, without their prefix."""
    if named is None and isinstance(source, Result):
        named = f"{source.summary['parameters'].get('prefix') or ''}richness"
    column = table.require(named, option=option) if named else _only_map(table, option)
    prefix = column.lower().rpartition("richness")[0]
    informed = table.flags(table.require(f"{prefix}informed"))
    values = {"richness": table.numbers(column), "informed": informed.to_numpy(float, na_value=0)}
    # The second name is what a shapefile leaves of the first.
    recorded = table.find(f"{prefix}richness_recorded", f"{prefix}richness_r")
    if recorded and column.lower().endswith("richness"):
        values["richness_recorded"] = table.numbers(recorded)
    return pd.DataFrame(values)


def _only_map(table: Table, option: str) -> str:
    maps = [
        column
        for column in table.frame.columns
        if column.lower().endswith("richness")
        and table.find(f"{column[: -len('richness')]}informed")
    ]
    if len(maps) > 1:
        raise InputError(f"{table.name} holds the maps {listing(maps)}. Name one with {option}.")
    return maps[0] if maps else table.require("richness", option=option)


def _model(source: Source, given: Source | None) -> dict[str, Any] | None:
    """Return the estimates in a given summary, or else in that of a result that is in memory."""
    if given is None and not isinstance(source, Result):
        return None
    source = source if given is None else given
    summary = read_json(source) if isinstance(source, Path) else getattr(source, "summary", source)
    if isinstance(summary, dict) and summary.get("format") == SUMMARY_FORMAT:
        model = summary.get("models", {}).get("richness", summary)
        if "coefficients" in model and "hyperparameters" in model:
            return {key: model[key] for key in ("coefficients", "hyperparameters")}
    raise InputError(
        f"{getattr(source, 'name', 'That')} is not a summary of a richness model that this "
        "version can read. Give the file that --summary wrote."
    )
