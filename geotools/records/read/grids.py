"""Find the grid that the options ask for: one by name, or the user's own polygons."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.gis.layers import read_layer
from geotools.grids.catalogue import grid_named, parse_codes
from geotools.grids.grid import Grid
from geotools.grids.polygons import Polygons
from geotools.grids.suiting import require_true_cells
from geotools.records.extent import Extent
from geotools.records.placing import is_coded
from geotools.records.records import Records, categories, counts
from geotools.records.spec import GridOptions
from geotools.tables.paths import exists, split_layer
from geotools.tables.table import Table

_AUTO = "auto"
_MOST = 0.9
_NAMES = ("cell", "cellCode", "TAG", "code", "name", "id")


def read_grid(
    options: GridOptions, area: gpd.GeoSeries | None, records: Callable[[], Records] | None = None
) -> tuple[Grid, list[str]]:
    """Return the grid, and a note if it was chosen. It suits the area, or else the records."""
    name = options.grid.lower()
    if name in ("layer", _AUTO) and options.grid_layer is not None:
        return _own_grid(options.grid_layer, options), []
    if name == "layer" or options.grid_layer is not None:
        raise InputError("Give --grid-layer together with --grid layer, or neither of them.")
    if "\n" in name:
        raise InputError(
            '--grid is a name or a path. Give a frame as grid_layer, with grid="layer".'
        )
    file = split_layer(Path(options.grid))[0]
    if file.suffix and exists(file):
        return _own_grid(Path(options.grid), options), []

    @cache
    def extent() -> Extent:
        return Extent.of_records(records()) if area is None and records else Extent.of_area(area)

    notes = []
    if name == _AUTO:
        name = (records and _grid_of_codes(records())) or extent().suited_grid()
        notes.append(f"The grid {name} was chosen. Give another as --grid.")
    grid = grid_named(name if notes else options.grid, lambda: extent().flat_crs())
    if grid.name.startswith(("square", "hex", "eea")):
        require_true_cells(grid, extent().x, extent().y, extent().crs)
    return grid, notes


def _grid_of_codes(records: Records) -> str | None:
    """For records given by code, return the finest of their grids that takes nearly all."""
    if "cell" not in records or 2 * (is_coded(records) & records.kept).sum() < records.kept.sum():
        return None
    rows = counts(records["cell"][records.kept])
    found = parse_codes(categories(records["cell"]))
    by_grid = sorted((grid.side, grid.name, rows[keys.index].sum()) for grid, keys in found)
    shares = np.cumsum([count for *_, count in by_grid])
    return by_grid[np.searchsorted(shares, _MOST * shares[-1])][1] if by_grid else None


def _own_grid(source: Source, options: GridOptions) -> Polygons:
    table = read_layer(source, "the grid layer", options)
    table = table.where(table.frame.geom_type.notna() & ~table.frame.is_empty)
    if not len(table) or not table.frame.geom_type.str.endswith("Polygon").all():
        raise InputError(f"{table.name} cannot be a grid: it must hold polygons, and nothing else.")
    named = gpd.GeoDataFrame({"cell": _cell_names(table, options)}, geometry=table.frame.geometry)
    if not named["cell"].is_unique:
        named = named.dissolve("cell", as_index=False)
    return Polygons(table.name, named.set_index("cell").geometry)


def _cell_names(table: Table, options: GridOptions) -> pd.Series:
    if options.grid_field:
        names = table.text(table.require(options.grid_field))
        if names.isna().any():
            raise InputError(
                f"{table.row(int(np.argmax(names.isna())))}: {options.grid_field} is blank. "
                "Name every cell, or take another --grid-field."
            )
        return names
    for column in filter(None, map(table.find, _NAMES)):
        names = table.text(column)
        if names.is_unique and names.notna().all():
            return names
    numbers = pd.Series(table.frame.index + 1, table.frame.index).astype("str")
    return numbers.str.zfill(len(numbers.iloc[-1]))
