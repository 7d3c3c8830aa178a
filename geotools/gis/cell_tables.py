"""Read cells or visits whose only position may be the code of a standard grid's cell."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.core.errors import InputError
from geotools.core.ground import centres, ground_crs, to_crs
from geotools.declare.common import Located
from geotools.declare.param import Source
from geotools.gis.coordinates import EASTINGS
from geotools.gis.layers import WKT_COLUMNS, locate
from geotools.grids.catalogue import parse_codes
from geotools.tables.geometry_text import LONGITUDES
from geotools.tables.reading import read_table
from geotools.tables.table import Table

CELL = ("cell", "cellcode", "eeacellcode")


def read_cells(source: Source, label: str, located: Located, cells: Table | None = None) -> Table:
    """Read a layer. Rows with only a ``cell`` take that cell's outline, from ``cells`` if given."""
    table = read_table(source, label)
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    code = table.find(*CELL)
    # A code gives the whole cell, so only a plainly named position outranks it.
    has_place = located.x_field or table.find(*LONGITUDES, *EASTINGS, *WKT_COLUMNS)
    if has_place or code is None or isinstance(table.frame, gpd.GeoDataFrame):
        return locate(table, located)
    if cells is not None and cells.find(*CELL):
        rows = _rows_by_code(table, cells)
        outlines = cells.frame.geometry.reset_index(drop=True).reindex(rows)
    else:
        outlines = _outlines(table, code)
    layer = gpd.GeoDataFrame(table.frame, geometry=outlines.array, crs=outlines.crs)
    return replace(table, frame=layer)


def cell_rows(table: Table, cells: Table) -> np.ndarray:
    """Return the position among the cells of each row's cell, or −1: by code, else by place."""
    outlines = cells.frame.geometry
    west, _, east, _ = shapely.bounds(outlines.array).T
    if outlines.crs.is_geographic and (east - west > 180).any():
        # A cell across the antimeridian would seem to go round the Earth.
        outlines = to_crs(outlines, ground_crs(outlines))
    spots = centres(table.frame, outlines.crs)
    if table.find(*CELL) and cells.find(*CELL):
        rows = _rows_by_code(table, cells)
        lowest, highest = np.hsplit(shapely.bounds(outlines.array.take(rows, allow_fill=True)), 2)
        sides = np.sqrt((highest - lowest).prod(axis=1))
        outside = np.linalg.norm(spots - spots.clip(lowest, highest), axis=1)
        astray = (sides > 0) & (outside > sides / 10)
        if astray.sum() * 2 > (rows >= 0).sum():
            raise InputError(
                f"{table.row(int(astray.argmax()))} and most other rows lie outside the cell of "
                f"{cells.name} that has their code. Make both on one grid, or remove a column of "
                "codes to join them by position."
            )
        return rows
    row, cell = shapely.STRtree(outlines.array).query(shapely.points(spots), "intersects")
    # A point on an edge goes to the cell farthest north, then east, whatever the rows' order.
    order = np.lexsort(shapely.bounds(outlines.array)[cell, :2].T)
    found = np.full(len(table), -1)
    found[row[order]] = cell[order]
    return found


def _rows_by_code(table: Table, cells: Table) -> np.ndarray:
    codes, known = (_canonical(part.text(part.require(*CELL))) for part in (table, cells))
    repeated = (known.duplicated() & known.notna()).to_numpy()
    if repeated.any():
        raise InputError(
            f"{cells.row(int(repeated.argmax()))} repeats the cell {known[repeated].iloc[0]!r}. "
            "Give one row for each cell."
        )
    positions = pd.Series(np.arange(len(cells)), known)[known.notna().to_numpy()]
    return codes.map(positions).fillna(-1).to_numpy(np.intp)


def _canonical(codes: pd.Series) -> pd.Series:
    """Return codes without case or punctuation, so that D6.45.23 is d6-45-23."""
    ifbl = codes.str.fullmatch(r"[A-Za-z]\d[-. ]\d\d([-. ]\d\d)?", na=False)
    return codes.mask(ifbl, codes.str.replace(r"[-. ]", "", regex=True)).str.lower()


def _outlines(table: Table, column: str) -> gpd.GeoSeries:
    codes = table.text(column).reset_index(drop=True)
    parts = [
        grid.polygons(keys.to_numpy()).set_axis(keys.index) for grid, keys in parse_codes(codes)
    ]
    if not parts:
        raise InputError(
            f"{table.name} has no coordinates, and its {column} holds no codes of a known grid. "
            "Add coordinates, or give the cells as a layer."
        )
    return pd.concat([part.to_crs(parts[0].crs) for part in parts]).reindex(codes.index)
