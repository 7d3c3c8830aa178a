"""The ``distance`` tool."""

from functools import partial

import numpy as np
import pandas as pd
import shapely

from geotools.core.earth import unit_metres
from geotools.core.errors import InputError
from geotools.covariates.distance import from_centroids, from_edges
from geotools.covariates.read.features import (
    obscured,
    precision_checks,
    read_placed,
    require_overlay,
    shapes,
    unplaced,
)
from geotools.covariates.spec import Distance
from geotools.covariates.tools.reports import distance_report
from geotools.publish.content import Style
from geotools.publish.result import Result
from geotools.tables.conditions import rows_where
from geotools.tables.table import Table

# So few targets, each within so many metres, may be homes or nests.
_FEW_PLACES, _SMALL_PLACE = 10, 1000


def run(options: Distance) -> Result:
    table = read_placed(options.features, "the features", options)
    read = read_placed(options.to, "the targets", options)
    require_overlay(table, read.frame.crs)
    targets = rows_where(read, options.where)
    targets = targets.where(~unplaced(shapes(targets)))
    if not len(targets):
        raise InputError(f"No row of {read.name} that meets --where has a position.")
    measure = from_edges if options.measure_from == "edge" else from_centroids
    metres = measure(shapes(table), table.frame.crs, shapes(targets), targets.frame.crs)
    if np.isnan(metres).all():
        raise InputError(
            f"{table.name} or {read.name} lies off the map of its CRS. Check the CRSs."
        )
    rows = table.rows()
    kept = rows.keep({"no position": np.isnan(metres), "obscured position": obscured(table)})
    metres[~kept] = np.nan
    if not rows.used:
        raise InputError(f"{table.name} has no row to measure from ({rows.reasons()}).")

    notes = []
    if (shapely.get_dimensions(shapes(table)) > 0).any():
        origin = "nearest edge" if options.measure_from == "edge" else "centroid"
        notes.append(f"A line or polygon was measured from its {origin}; see --measure-from.")
    if len(targets) < len(read):
        notes.append(
            f"Used {len(targets):,} of the {len(read):,} rows of the targets; the others "
            + ("do not meet --where, or " if options.where else "")
            + "have no position."
        )
    unit, values = ("km", metres / 1000) if options.name.lower().endswith("_km") else ("m", metres)
    output = table.with_columns(pd.DataFrame({options.name: values}), options.prefix)
    style = Style(options.prefix + options.name, f"Distance to the nearest target ({unit})")
    quantiles = np.nanquantile(metres, [0, 0.5, 1])
    # The distances from three known places fix a fourth.
    private = rows.used >= 3 and _may_be_private(targets)
    figures = [None] * 3 if private else quantiles
    return Result(
        output,
        rows,
        partial(distance_report, output, style, unit, private),
        summary={
            "unit": unit,
            "metres": dict(zip(("minimum", "median", "maximum"), figures, strict=True)),
            "targets": {"read": len(read), "used": len(targets)},
        },
        checks=precision_checks(table, quantiles[1] or np.inf, "the median distance"),
        notes=notes,
        styles={"output": style},
    )


def _may_be_private(targets: Table) -> bool:
    west, south, east, north = shapely.bounds(shapes(targets)).T
    spans = np.maximum(east - west, north - south) * unit_metres(targets.frame.crs)
    return len(targets) <= _FEW_PLACES and bool(spans.max() <= _SMALL_PLACE)
