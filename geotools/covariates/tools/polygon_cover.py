"""The ``polygon-cover`` tool."""

from functools import partial

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geotools.core.checks import Check
from geotools.core.earth import Geometries, degrees_of, equal_area
from geotools.core.errors import InputError
from geotools.core.ground import ground_crs, is_local
from geotools.covariates.overlap import covered_share
from geotools.covariates.read.features import (
    obscured,
    points_or_polygons,
    polygons_only,
    precision_checks,
    read_placed,
    require_overlay,
    unplaced,
)
from geotools.covariates.read.legends import MOST_CLASSES, column_word
from geotools.covariates.spec import PolygonCover
from geotools.covariates.tools.reports import cover_report
from geotools.covariates.windows import Window
from geotools.publish.content import Style
from geotools.publish.result import Result
from geotools.tables.conditions import rows_where
from geotools.tables.table import Table


def run(options: PolygonCover) -> Result:
    table = read_placed(options.features, "the features", options)
    read = read_placed(options.polygons, "the polygons", options)
    require_overlay(table, read.frame.crs)
    cover = rows_where(read, options.where)
    classes = _classes(cover, options)
    windows, polygons = _on_one_map(table, cover, options.window)
    shares = pd.DataFrame(
        {
            column: covered_share(windows, polygons[chosen])
            for column, (_, chosen) in classes.items()
        }
    )
    rows = table.rows()
    rows.keep(
        {"obscured position": obscured(table), "no position or area": shares[options.name].isna()}
    )
    output = table.with_columns(shares, options.prefix)
    labels = {options.prefix + column: label for column, (label, _) in classes.items()}
    style = Style(options.prefix + options.name, f"Share covered by {cover.name}")
    counts = {"read": len(read), "used": int(np.sum(shapely.get_dimensions(polygons) == 2))}
    unsure = precision_checks(table, options.window or np.inf, "the window's width")
    return Result(
        output,
        rows,
        partial(cover_report, output, labels, style, cover.name),
        summary={"classes": labels, "polygons": counts},
        checks=[_overlap_check(shares[options.name], table, cover), *unsure],
        notes=_notes(counts, cover, options),
        styles={"output": style},
    )


def _classes(cover: Table, options: PolygonCover) -> dict[str, tuple[str, np.ndarray]]:
    """Return each new column's label, and which polygons count in it."""
    classes = {options.name: ("All polygons", np.ones(len(cover), dtype=bool))}
    if options.class_field is None:
        return classes
    column = cover.require(options.class_field)
    # A column of whole numbers with a blank in it arrives as 1.0, 2.0.
    values = cover.names(column).str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    if values.nunique() > MOST_CLASSES:
        raise InputError(
            f"{column} has {values.nunique():,} values in {cover.name}, and --class-field makes a "
            f"column for each. Choose one with at most {MOST_CLASSES:,}."
        )
    for value in sorted(values.dropna().unique()):
        name = f"{options.name}_{column_word(value)}"
        # Values such as "A+" and "A-" differ only in what a column's name cannot hold.
        while name in classes:
            name += "_"
        classes[name] = value, (values == value).to_numpy(bool, na_value=False)
    return classes


def _on_one_map(table: Table, cover: Table, side: float | None) -> tuple[Geometries, Geometries]:
    """Return the features' windows and the polygons, on a map that is true to area."""
    features, polygons = points_or_polygons(table), polygons_only(cover)
    crs: CRS = table.frame.crs
    is_point = (shapely.get_dimensions(features) == 0) & ~unplaced(features)
    if is_point.any() and side is None:
        raise InputError(
            f"{table.name} holds points, which have no area. "
            "Give --window, the side in metres of a square around each."
        )
    areas = features.copy()
    areas[is_point] = None
    on_map = partial(equal_area, degrees=degrees_of(crs))
    shared = crs == cover.frame.crs and not is_point.any() and ground_crs(table.frame) == crs
    if not (shared or is_local(crs)):
        areas, polygons = on_map(areas, crs), on_map(polygons, cover.frame.crs)
    if side is not None and is_point.any():
        is_point &= ~obscured(table)
        x, y = shapely.get_coordinates(features[is_point]).T
        squares, own = Window(side).polygons(x, y, crs)
        areas[is_point] = squares if is_local(crs) else on_map(squares, own)
    return areas, polygons


def _overlap_check(shares: pd.Series, table: Table, cover: Table) -> Check:
    touched = int((shares > 0).sum())
    if touched:
        return Check("overlap", "pass", f"The polygons reach {touched:,} of the features.")
    return Check(
        "overlap",
        "warn",
        f"No polygon of {cover.name} reaches a feature of {table.name}, so every share is 0. "
        "Check that they cover the same area, and that each has the right CRS.",
    )


def _notes(counts: dict[str, int], cover: Table, options: PolygonCover) -> list[str]:
    notes = []
    if counts["used"] < counts["read"]:
        notes.append(
            f"Used {counts['used']:,} of the {counts['read']:,} rows of {cover.name}; the others "
            + ("do not meet --where, or " if options.where else "")
            + "have no area."
        )
    if options.class_field and cover.text(cover.require(options.class_field)).isna().any():
        notes.append(f"Polygons with no {options.class_field} count in {options.name} only.")
    return notes
