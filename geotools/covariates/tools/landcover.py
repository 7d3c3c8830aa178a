"""The ``landcover`` tool."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geotools.core.checks import Check
from geotools.core.earth import Floats, Geometries
from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.covariates import landcover
from geotools.covariates.classes import Legend, class_columns, legend_checks, numbering_of
from geotools.covariates.read.features import (
    obscured,
    points_or_polygons,
    precision_checks,
    read_placed,
    require_overlay,
    unplaced,
)
from geotools.covariates.read.legends import MOST_CLASSES, column_word, parse_merges, read_legend
from geotools.covariates.sampling import USUAL_CLASSES, block_near, holds_classes
from geotools.covariates.spec import DEFAULT_WINDOW, Landcover
from geotools.covariates.tools.reports import landcover_report
from geotools.covariates.windows import Window
from geotools.declare.tool import TOOLS
from geotools.gis.rasters import Raster, open_raster
from geotools.publish.content import Style
from geotools.publish.result import Result
from geotools.tables.table import Table

_MOST_SIZES = 20


def run(options: Landcover) -> Result:
    _check_options(options)
    legends, merges = read_legend(options.legend), parse_merges(options.merge)
    raster = open_raster(options.raster, options)
    table = read_placed(options.features, "the features", options)
    require_overlay(table, raster.grid.crs)
    features = points_or_polygons(table)
    bands, faults = _bands(table, raster, options)
    faults = {"no position": unplaced(features), "obscured position": obscured(table), **faults}
    rows = table.rows()
    bands[~rows.keep(faults)] = 0
    windows, described = _windows(features, options)

    with raster.kept_open(shared=options.jobs > 1 or options.scheduler is not None) as opened:
        measured = [
            _measure(features, table.frame.crs, bands, window, opened, legends[0], options)
            for window in windows.values()
        ]
    values, valid = [found for found, _ in measured], np.array([share for _, share in measured])
    rows.drop("no raster data", int(np.sum((valid == 0).all(axis=0))))
    if not rows.used:
        raise InputError(
            f"{raster.name} has no data under any feature of {table.name} ({rows.reasons()}). "
            "Check that they cover the same area, and that each has the right CRS."
        )

    if options.statistic == "mean":
        covered = (valid > 0).any(axis=0)
        checks = _amounts_checks(features[covered], table.frame.crs, raster, bands[covered].min())
        named = _as_mean(values, raster, options.name, checks)
    else:
        named = _as_classes(values, raster, legends, merges)
    new = [
        found.assign(valid_share=share).add_suffix(suffix)
        for suffix, found, share in zip(windows, named.values, valid, strict=True)
    ]
    output = table.with_columns(pd.concat(new, axis=1), options.prefix)
    labels = {
        options.prefix + column + suffix: label + suffix.replace("_", ", ", 1)
        for suffix in windows
        for column, label in named.labels.items()
    }
    main = replace(named.main, column=options.prefix + named.main.column + next(iter(windows)))
    across = min(2 * size for size in options.radius) if options.radius else min(options.window)
    unsure = precision_checks(table, across, "the window's width")
    return Result(
        output,
        rows,
        partial(landcover_report, output, labels, main, raster.name, described),
        summary={"classes": labels, "window": described, "bands": np.unique(bands[bands > 0])},
        checks=[_coverage_check(valid.min(axis=0), rows), *named.checks, *unsure],
        notes=[f"The window is {described}.", *_notes(options, rows)],
        styles={"output": main},
    )


@dataclass(frozen=True)
class _Named:
    """The values of each window size under their column names, and the column to map."""

    values: list[pd.DataFrame]
    main: Style
    labels: dict[str, str]
    checks: list[Check]


def _amounts_checks(features: Geometries, crs: CRS, raster: Raster, band: int) -> list[Check]:
    """Refuse a mean of what both pixels and colour table show to be classes; warn on the pixels."""
    if not holds_classes(features, crs, raster.grid, partial(raster.reading, int(band))):
        return []
    doubt = (
        f"{raster.name} holds a few whole numbers that follow in no order, as class codes do, and "
        "a mean of codes means nothing. For the share of each class, leave out --statistic mean."
    )
    if raster.has_palette:
        raise InputError(f"{doubt} If they are amounts, save the raster without its colour table.")
    return [Check("amounts", "warn", doubt)]


def _as_mean(
    means: list[pd.DataFrame], raster: Raster, name: str | None, checks: list[Check]
) -> _Named:
    name = name or column_word(Path(raster.name).stem)
    values = [mean.set_axis([name], axis=1) for mean in means]
    return _Named(values, Style(name, f"Mean of {raster.name}"), {}, checks)


def _as_classes(
    shares: list[pd.DataFrame], raster: Raster, legends: list[Legend], merges: dict[int, str]
) -> _Named:
    codes = sorted({code for found in shares for code in found.columns})
    legend = numbering_of(codes, legends)
    values, labels = class_columns(shares, legend, merges)
    checks = legend_checks(codes, legend, merges, raster.name, raster.declared_nodata)
    main = Style("gini_simpson", TOOLS["landcover"].columns["gini_simpson"].label)
    return _Named(values, main, labels, checks)


def _check_options(options: Landcover) -> None:
    mean = options.statistic == "mean"
    conflicts = {
        "Give --band or --year-field, not both.": options.band and options.year_field,
        "Give --window for squares or --radius for circles, not both.": options.radius
        and options.window != (DEFAULT_WINDOW,),
        "--first-year and --nearest-year need --year-field.": not options.year_field
        and (options.first_year is not None or options.nearest_year),
        "--legend and --merge are for classes, and a mean has none.": mean
        and (options.legend or options.merge),
        "--name is for --statistic mean. To rename shares, use --prefix.": options.name
        and not mean,
        "--name cannot be valid_share, which is another column.": options.name == "valid_share",
        f"Give at most {_MOST_SIZES} sizes.": len(options.radius or options.window) > _MOST_SIZES,
    }
    for message, conflict in conflicts.items():
        if conflict:
            raise InputError(message)


def _windows(features: Geometries, options: Landcover) -> tuple[dict[str, Window], str]:
    """Return the windows by the suffix of their columns, and what they are in words."""
    sizes = dict.fromkeys(options.radius or options.window)
    windows = [Window(size, circle=bool(options.radius)) for size in sizes]
    dimensions = shapely.get_dimensions(features[~unplaced(features)])
    if (dimensions == 2).all():
        return {"": windows[0]}, "each polygon itself"
    described = " and ".join(f"a {window}" for window in windows) + " around each point"
    if (dimensions == 2).any():
        described += ", and each polygon itself"
    if len(windows) == 1:
        return {"": windows[0]}, described
    return {f"_{window.size:g}m".replace(".", "_"): window for window in windows}, described


def _bands(table: Table, raster: Raster, options: Landcover) -> tuple[np.ndarray, dict]:
    """Return each row's band, which is 0 where it has none, and the reasons for that."""
    if options.year_field is None:
        return np.full(len(table), raster.band(options.band)), {}
    column = table.require(options.year_field)
    dates = table.dates(column, options.date_format)
    first, last = (dates[end].dt.year.to_numpy(float) for end in ("start", "end"))
    years = np.where(first == last, first, np.nan)
    bands = raster.band_of_rows(years, options.first_year, options.nearest_year)
    if not bands.any():
        raise InputError(
            f"No value of {column} in {table.name} is a year that {raster.name} has a band for "
            f"({raster.band_list()}). Check the column, or add --nearest-year."
        )
    return bands, {"no year": np.isnan(years), "no band for the year": bands == 0}


def _measure(
    features: Geometries,
    crs: CRS,
    bands: np.ndarray,
    window: Window,
    raster: Raster,
    legend: Legend,
    options: Landcover,
) -> tuple[pd.DataFrame, Floats]:
    named = bool(legend.labels) or raster.has_palette
    shares = landcover.Shares(raster.name, MOST_CLASSES if named else USUAL_CLASSES)
    # Tree cover in per cent has a colour table too, but unlike classes has many values nearby.
    nearby = shares if legend.labels else replace(shares, most=USUAL_CLASSES)
    statistic = landcover.Mean() if options.statistic == "mean" else shares
    values, valid_share = [], np.full(len(features), np.nan)
    for number in np.unique(bands[bands > 0]):
        rows = np.flatnonzero(bands == number)
        nodata, classes = (
            (*options.nodata, *legend.nodata),
            [*legend.labels, *parse_merges(options.merge)],
        )
        band = partial(raster.reading, int(number), nodata, classes)
        found, valid = landcover.measure(features[rows], crs, window, raster.grid, band, statistic)
        if statistic is shares and valid.any():
            # A few small windows may see too few values to betray a continuous raster.
            block = block_near(features[rows[valid > 0]], crs, raster.grid, band)
            nearby.check_block(block, named)
        values.append(found.set_axis(rows))
        valid_share[rows] = valid
    return landcover.combine(values, valid_share), valid_share


def _coverage_check(valid_share: Floats, rows: Rows) -> Check:
    poor = np.count_nonzero(valid_share < 0.5)
    if not poor:
        return Check("raster_coverage", "pass", "The raster covers at least half of every window.")
    return Check(
        "raster_coverage",
        "warn",
        f"{poor:,} of {rows.read:,} rows have raster data in less than half of their window; "
        "their values describe only that part, or are empty. Filter on valid_share, or use a "
        "raster that covers them.",
    )


def _notes(options: Landcover, rows: Rows) -> list[str]:
    notes = []
    if options.nearest_year:
        notes.append("A row whose year has no band took the band of the nearest year.")
    if "no band for the year" in rows.dropped:
        notes.append("Rows whose year has no band are empty; --nearest-year would fill them.")
    return notes
