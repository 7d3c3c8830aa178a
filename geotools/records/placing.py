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
from geotools.core.errors import InputError
from geotools.core.ground import is_local
from geotools.core.threads import in_threads, slices
from geotools.grids.catalogue import parse_codes
from geotools.grids.cells import cell_layer
from geotools.grids.grid import NO_CELL, Grid, Keys
from geotools.grids.lattice import MAX_CELLS
from geotools.grids.projection import outline, project
from geotools.records.records import Records, categories, spread

TOO_COARSE = "too coarse"
OUTSIDE = "outside the area"
_KEYS_PER_STEP = 1 << 18
# How near to its cell's centre a point that was worked out from the code lies, in sides. Degrees
# with two decimals are up to 0.06 of a 10 km square away.
_AT_THE_CENTRE = 0.07


@dataclass(frozen=True)
class Area:
    """A study area as a series of one geometry, and the cells of a grid that overlap it."""

    outline: gpd.GeoSeries
    cells: gpd.GeoDataFrame


@dataclass(frozen=True)
class Placed:
    """Records, and each one's key on a grid. More may be left out before ``cells`` is called."""

    records: Records
    grid: Grid
    area: Area | None
    keys: Keys

    def cells(self) -> tuple[gpd.GeoDataFrame, Keys]:
        """Return an area's cells, or else those that hold a record, and each record's position.

        The keys become the positions, so this can be called only once.
        """
        records, area = self.records, self.area
        if area:
            position = clip(records, self.keys, area.cells, area.outline)
        self.require_some()
        if area:
            return area.cells, position
        occupied = np.sort(pd.unique(self.keys[records.kept]))
        if len(occupied) > MAX_CELLS:
            raise InputError(
                f"The records fill {len(occupied):,} cells of {self.grid.name}, and the limit is "
                f"{MAX_CELLS:,}. Take a coarser --grid, or give an --area."
            )
        cells = cell_layer(self.grid, occupied)
        return cells, positions_in(cells, self.keys)

    def require_some(self) -> None:
        self.records.require_some(
            f"{'The area' if self.area else self.grid.name} holds no usable record of "
            f"{self.records.name}.",
            "Check the CRS of each input, that x and y are not swapped, and the size of the grid.",
        )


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


def centred_sides(codes: pd.Categorical, x: Floats, y: Floats, crs: CRS) -> Floats:
    """Return the side of each point's cell where the point only stands for that cell; else NaN.

    A code may be worked out from an exact point, or the point from a coarse code. In the second
    case most points with a code of that size lie at their cell's centre or south-west corner.
    """
    sides = np.full(len(x), np.nan)
    if is_local(crs):
        return sides
    codes = codes.remove_unused_categories()
    for grid, keys in parse_codes(categories(codes)):
        key = spread(codes, keys.reindex(range(len(codes.categories)), fill_value=NO_CELL), NO_CELL)
        rows = np.flatnonzero(key != NO_CELL)
        some = rows[:: len(rows) // 1000 + 1]
        cells = grid.polygons(key[some])
        low, high = np.hsplit(shapely.bounds(cells.array), 2)
        share = (np.column_stack(project(x[some], y[some], crs, cells.crs)) - low) / (high - low)
        apart = np.minimum(np.abs(share - 0.5).max(axis=1), np.abs(share).max(axis=1))
        if np.mean(apart <= _AT_THE_CENTRE) > 0.5:
            sides[rows] = grid.side
    return sides


def reject_unknown_codes(records: Records, is_unknown: NDArray[np.bool_]) -> None:
    """Leave out the rows with one of these distinct codes."""
    remedy = "Mend such codes, name another --cell-field, or give the cells as the --grid."
    rows = spread(records["cell"], is_unknown, False)
    records.reject_unreadable("unknown cell code", rows, records["cell"], remedy)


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
    reject_unknown_codes(records, (own < 0) & np.isnan(named.side))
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
