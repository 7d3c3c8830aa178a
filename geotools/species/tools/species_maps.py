"""The ``species-maps`` tool."""

from dataclasses import replace
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.covariates.spec import Landcover, PolygonCover
from geotools.covariates.tools import landcover, polygon_cover
from geotools.publish.result import Result
from geotools.records.records import categories, spread
from geotools.species.community import fit_species
from geotools.species.distributions import Distributions
from geotools.species.map_checks import map_checks
from geotools.species.ranges import recorded_ranges
from geotools.species.read.cells import read_cells
from geotools.species.read.gridded import Gridded
from geotools.species.read.names import read_names
from geotools.species.spec import SpeciesMaps
from geotools.species.tools.maps_report import Shown, cell_style, maps_report, species_map
from geotools.species.totals import described

_LEAST_MEAN_SHARE = 0.01


def run(options: SpeciesMaps) -> Result:
    gridded, covariates = read_cells(options)
    records = gridded.records
    ranges = recorded_ranges(records, gridded.grid, gridded.cells, gridded.position)
    named = read_names(options, ranges.index, records)
    hidden, wanted = ranges.index[named.sensitive], ranges.index[named.reported]
    if wanted.difference(hidden).empty:
        raise InputError("Every species to report is sensitive, so there is nothing to map.")
    # Left in, a sensitive species would show as a total less the other species' chances.
    is_hidden = categories(records["species"]).isin(hidden)
    records.reject("sensitive species", spread(records["species"], is_hidden, False))
    if options.area is None and options.cells is None:
        gridded = _visited_only(gridded)
        covariates = pd.DataFrame(index=gridded.cells.index)
    measured, checks = _measured(gridded.cells, options)
    covariates = covariates.assign(**measured)

    visits, cells = gridded.visits(by_party=True), described(gridded.cells, covariates)
    model = fit_species(visits, cells)
    reported = visits.species.isin(wanted)
    maps = Distributions(model, gridded.cells["cell"], cells.areas, visits.species, reported)
    layer = gpd.GeoDataFrame(maps.by_cell(options.sites), geometry=gridded.cells.geometry)
    doubts = map_checks(model)
    caution = next((check.message for check in doubts if check.verdict != "pass"), None)
    sizes = maps.ranges(ranges.loc[wanted])
    shown = Shown(layer, maps.occupancy(), sizes, bool(model.no_total), caution)
    summary = {
        "grid": gridded.grid.name,
        "cells": len(layer),
        "visited_cells": int(np.count_nonzero(model.visits)),
        "visits": len(visits),
        "species": int(reported.sum()),
        "covariates": list(covariates),
        "method": model.method,
        "mean_total": layer["total_richness"].mean(),
        "hyperparameters": model.community.variances if model.community else {},
    }
    notes = [*records.notes, *named.notes, *_notes(covariates, model.visits > 0)]
    if len(hidden):
        notes.append("Sensitive species have range sizes, but count in no total and no rank.")
    outputs: dict[str, object] = {"occupancy": shown.occupancy, "ranges": shown.ranges}
    if options.map:
        from geotools.publish.webmap import render_web_map

        outputs["map"] = render_web_map(species_map(shown, summary))
    return Result(
        layer,
        records.rows(),
        partial(maps_report, shown, summary),
        summary,
        checks=[*doubts, *checks],
        notes=notes,
        outputs=outputs,
        styles={"output": cell_style(shown)},
    )


def _visited_only(gridded: Gridded) -> Gridded:
    """Drop the cells that only a sensitive species' records brought in."""
    visited = np.unique(gridded.position[gridded.records.kept])
    cells = gridded.cells.iloc[visited].reset_index(drop=True)
    position = np.searchsorted(visited, gridded.position)
    return replace(gridded, cells=cells, position=position)


def _measured(cells: gpd.GeoDataFrame, options: SpeciesMaps) -> tuple[pd.DataFrame, list[Check]]:
    """Return the covariates from rasters and polygons, and the checks on them."""
    shapes, crs, steps = cells[["geometry"]], options.crs, []
    if options.landcover is not None:
        shares = Landcover(features=shapes, crs=crs, raster=options.landcover, band=options.band)
        step = landcover.run(shares)
        means = step.table[list(step.summary["classes"])].mean()
        steps.append((step, means.index[means >= _LEAST_MEAN_SHARE].tolist()))
    if options.polygons is not None:
        name = "polygon_share"
        cover = PolygonCover(features=shapes, crs=crs, polygons=options.polygons, name=name)
        steps.append((polygon_cover.run(cover), [name]))
    for number, raster in enumerate(options.rasters, start=1):
        name = f"raster_{number}"
        mean = Landcover(features=shapes, crs=crs, raster=raster, statistic="mean", name=name)
        steps.append((landcover.run(mean), [name]))
    columns = {name: step.table[name].to_numpy() for step, names in steps for name in names}
    return pd.DataFrame(columns, cells.index), [c for step, _ in steps for c in step.checks]


def _notes(covariates: pd.DataFrame, visited: np.ndarray) -> list[str]:
    notes = []
    is_flat = covariates[visited].nunique() < 2
    if is_flat.any():
        flat = listing(covariates.columns[is_flat])
        notes.append(f"Left out {flat}, which is the same in every visited cell.")
    for name, count in covariates.loc[:, ~is_flat].isna().sum().items():
        if count:
            notes.append(f"Cells without a value of {name!r} ({count:,}) are taken as average.")
    return notes
