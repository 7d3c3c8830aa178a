"""Find the grid that the options ask for: one by name, or the user's own polygons."""

from collections.abc import Callable
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.core.errors import InputError
from geotools.core.ground import ground_crs
from geotools.declare.param import Source
from geotools.gis.layers import read_layer
from geotools.grids.catalogue import grid_named
from geotools.grids.grid import Grid
from geotools.grids.polygons import Polygons
from geotools.records.spec import GridOptions
from geotools.tables.paths import exists, split_layer
from geotools.tables.table import Table

_NAMES = ("cell", "cellCode", "TAG", "code", "name", "id")


def read_grid(options: GridOptions, extent: Callable[[], gpd.GeoSeries]) -> Grid:
    """Return the grid. Plain squares and hexagons lie in a CRS that suits the ``extent``."""
    if (options.grid.lower() == "layer") != (options.grid_layer is not None):
        raise InputError("Give --grid-layer together with --grid layer, or neither of them.")
    if options.grid_layer is not None:
        return _own_grid(options.grid_layer, options)
    if "\n" in options.grid:
        raise InputError(
            '--grid is a name or a path. Give a frame as grid_layer, with grid="layer".'
        )
    path = Path(options.grid)
    file = split_layer(path)[0]
    if not (file.suffix and exists(file)):
        return grid_named(options.grid, lambda: _ground_crs(extent()))
    return _own_grid(path, options)


def _ground_crs(extent: gpd.GeoSeries) -> CRS:
    west, south, east, north = extent.total_bounds
    corners = gpd.points_from_xy([west, east], [south, north])
    return ground_crs(gpd.GeoSeries(corners, crs=extent.crs))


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
