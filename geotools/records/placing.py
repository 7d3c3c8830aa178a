"""Put records in the cells of a grid, by their coordinates or their cell codes."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from geotools.core.earth import Floats
from geotools.core.threads import in_threads, slices
from geotools.grids.catalogue import parse_codes
from geotools.grids.grid import NO_CELL, Grid, Keys
from geotools.grids.projection import outline, project
from geotools.records.records import Records, categories, spread

TOO_COARSE = "too coarse"
OUTSIDE = "outside the area"
_KEYS_PER_STEP = 1 << 18


@dataclass(frozen=True)
class CodedCells:
    """The cells that distinct codes name: centres and sides, NaN for text that is no code."""

    x: Floats
    y: Floats
    side: Floats
    codes: np.ndarray
    grids: dict[str, float]


def decode(codes: pd.Series, crs: CRS) -> CodedCells:
    """Return the cells that codes name, with their centres in a CRS."""
    codes = codes.reset_index(drop=True)
    x, y, side = np.full((3, len(codes)), np.nan)
    spelled = codes.to_numpy(object, copy=True)
    sides = {}
    for grid, keys in parse_codes(codes):
        x[keys.index], y[keys.index] = project(*grid.centres(keys.to_numpy()), grid.crs, crs)
        side[keys.index] = grid.side
        spelled[keys.index] = grid.codes(keys.to_numpy())
        sides[grid.name] = grid.side
    return CodedCells(x, y, side, spelled, sides)


def is_coded(records: Records) -> NDArray[np.bool_]:
    """Tell which rows are placed by a cell code."""
    return records["cell"].codes >= 0 if "cell" in records else np.zeros(len(records.frame), bool)


def reject_vague(records: Records, limit: Floats | float) -> None:
    """Leave out the points whose uncertainty is over a limit in metres. A blank one is kept."""
    if "uncertainty" in records:
        vague = (records["uncertainty"] > limit) & ~is_coded(records)
        if "obscured" in records:
            records.reject("obscured", vague & records["obscured"])
        records.reject(TOO_COARSE, vague)


def place(records: Records, grid: Grid, off_grid: str = "outside the grid") -> Keys:
    """Return each record's cell, and leave out those that have none or are too coarse for it."""
    if "x" not in records:
        keys = _place_codes(records, grid)
    else:
        keys = grid.locate(records["x"], records["y"], records.crs)
        if "cell" in records:
            keys = np.where(is_coded(records), _place_codes(records, grid), keys)
    records.reject(off_grid, keys == NO_CELL)
    reject_vague(records, grid.sides(keys))
    return keys


def positions_in(cells: gpd.GeoDataFrame, keys: Keys) -> Keys:
    """Replace each key, in place, by its position among cells, or by -1."""
    known = pa.array(cells.index.to_numpy())

    def look_up(part: slice) -> None:
        keys[part] = pc.index_in(keys[part], known).fill_null(-1)

    # Each look-up hashes the cells anew, so it takes many more keys than there are cells.
    in_threads(look_up, slices(len(keys), max(_KEYS_PER_STEP, 8 * len(cells))))
    return keys


def clip(records: Records, keys: Keys, cells: gpd.GeoDataFrame, area: gpd.GeoSeries) -> Keys:
    """As ``positions_in`` for an area's cells, and leave out the records outside the area."""
    position = positions_in(cells, keys)
    outside = position < 0
    if "x" in records:
        on_border = (cells["inside"].to_numpy() < 1)[position]
        doubtful = np.flatnonzero(on_border & ~outside & records.kept & ~is_coded(records))
        x, y = project(records["x"][doubtful], records["y"][doubtful], records.crs, cells.crs)
        outside[doubtful] = ~shapely.intersects_xy(outline(area, cells.crs), x, y)
    records.reject(OUTSIDE, outside)
    return position


def _place_codes(records: Records, grid: Grid) -> Keys:
    column = records["cell"]
    own = grid.keys_named(categories(column))
    named = decode(categories(column).mask(own >= 0), grid.crs)
    keys = np.where(own >= 0, own, grid.keys_at(named.x, named.y))
    records.reject("unknown cell code", spread(column, (own < 0) & np.isnan(named.side), False))
    records.reject(TOO_COARSE, spread(column, named.side > grid.sides(keys), False))
    if others := [
        name
        for name, side in named.grids.items()
        if name != grid.name and side <= grid.side * 1.001
    ]:
        records.notes.append(
            f"Records on {', '.join(others)} were put in the cell of {grid.name} that holds the "
            "centre of their own cell."
        )
    return spread(column, keys, NO_CELL)
