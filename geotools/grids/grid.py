"""What every grid can do: points to cells, cells to codes, and cells to polygons."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray
from pyproj import CRS

from geotools.core.earth import Floats, equal_area
from geotools.core.ground import is_local
from geotools.core.progress import track
from geotools.core.threads import slices
from geotools.grids.projection import project

# A key is a cell's number within its grid. Keys sort from south to north, then west to east.
Keys: TypeAlias = NDArray[np.int64]
# What a family of grids finds among codes: each grid, with its cells' keys under the codes' index.
Parsed: TypeAlias = Iterator[tuple["Grid", pd.Series]]
NO_CELL = -1
# As many as keep the work within a processor's cache.
_POINTS_PER_STEP = 1 << 16
_BITS = 31
_MIDDLE = 1 << (_BITS - 1)
_EQUAL_AREA = "EPSG:6933"
# Half the width of that map, in metres.
_HALF_WORLD = 17_367_000


class Grid(ABC):
    """Cells that do not overlap. ``side`` is a cell's width in metres on the ground."""

    name: str
    crs: CRS
    side: float

    @abstractmethod
    def keys_at(self, x: Floats, y: Floats) -> Keys:
        """Return the cell of each point in the grid's CRS, or ``NO_CELL`` off the grid."""

    @abstractmethod
    def codes(self, keys: Keys) -> list[str]:
        """Return the cells' codes."""

    @abstractmethod
    def polygons(self, keys: Keys) -> gpd.GeoSeries:
        """Return the cells' outlines."""

    @abstractmethod
    def near(self, area: gpd.GeoSeries) -> Keys:
        """Return, in order, every cell that overlaps an area and perhaps some beside it."""

    def locate(self, x: Floats, y: Floats, crs: CRS) -> Keys:
        """As ``keys_at``, for points in any CRS."""
        keys = np.empty(len(x), np.int64)
        for part in track(slices(len(x), _POINTS_PER_STEP), "Placing records"):
            keys[part] = self.keys_at(*project(x[part], y[part], crs, self.crs))
        return keys

    def centres(self, keys: Keys) -> tuple[Floats, Floats]:
        """Return the cells' centres in the grid's CRS."""
        polygons = self.polygons(keys)
        x, y = shapely.get_coordinates(shapely.centroid(polygons.array)).T
        return project(x, y, polygons.crs, self.crs)

    def sides(self, keys: Keys) -> Floats | float:
        """Return the cells' widths in metres."""
        return self.side

    def km2(self, polygons: gpd.GeoSeries) -> Floats:
        """Return the areas of the cells' polygons."""
        return ground_km2(polygons) if polygons.crs.is_geographic else polygons.area.values / 1e6

    def keys_named(self, codes: pd.Series) -> Keys:
        """Return the cells that have these names, in a grid whose codes follow no standard."""
        return np.full(len(codes), NO_CELL)


def ground_km2(polygons: gpd.GeoSeries) -> Floats:
    """Return areas on the ground, whatever the CRS."""
    if is_local(polygons.crs):
        return shapely.area(polygons.array) / 1e6
    flat = polygons.to_crs(_EQUAL_AREA).to_numpy()
    west, _, east, _ = shapely.bounds(flat).T
    if (torn := east - west > _HALF_WORLD).any():
        flat[torn] = equal_area(polygons[torn].to_numpy(), polygons.crs)
    return shapely.area(flat) / 1e6


def pack(column: ArrayLike, row: ArrayLike, valid: ArrayLike = True) -> Keys:
    """Return the keys of whole-numbered columns and rows; ``NO_CELL`` for NaN or if not valid.

    >>> unpack(pack([3.0], [-2.0]))
    (array([3]), array([-2]))
    """
    column, row = np.asarray(column), np.asarray(row)
    usable = (np.abs(column) < _MIDDLE) & (np.abs(row) < _MIDDLE) & np.asarray(valid)
    with np.errstate(invalid="ignore"):
        keys = ((row.astype(np.int64) + _MIDDLE) << _BITS) + (column.astype(np.int64) + _MIDDLE)
    keys[~usable] = NO_CELL
    return keys


def unpack(keys: Keys) -> tuple[Keys, Keys]:
    """Return the columns and rows of keys."""
    return (keys & ((1 << _BITS) - 1)) - _MIDDLE, (keys >> _BITS) - _MIDDLE


def fields(codes: pd.Series, pattern: str) -> pd.DataFrame:
    """Return the named groups of the codes that match a pattern from end to end."""
    matching = codes[codes.str.fullmatch(pattern)]
    return matching.str.extract(f"^{pattern}$").fillna("")


def positions(letters: pd.Series, alphabet: str) -> Keys:
    """Return each letter's place in an alphabet, or -1."""
    return pd.Index(list(alphabet)).get_indexer(letters).astype(np.int64)


def size_label(metres: float) -> str:
    """Return a length as grid names and codes write it.

    >>> size_label(10_000), size_label(250)
    ('10km', '250m')
    """
    return f"{metres / 1000:.0f}km" if metres % 1000 == 0 else f"{metres:.10g}m"
