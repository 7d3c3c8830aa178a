"""Regular squares and hexagons, and the search for those that an area touches."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geotools.core.earth import Floats
from geotools.core.errors import InputError
from geotools.grids.grid import Grid, Keys, pack, unpack
from geotools.grids.projection import outline

MAX_CELLS = 2_000_000
_ROW_STEP = np.sqrt(3) / 2


class TooManyCellsError(InputError):
    """An area needs about ``cells`` cells, which is past the limit."""

    def __init__(self, cells: float) -> None:
        super().__init__(f"about {cells:,.0f} cells, and the limit is {MAX_CELLS:,}")
        self.cells = cells


class Squares(Grid):
    """Squares counted from an origin. A cell holds its west and south edges."""

    origin = (0.0, 0.0)
    # The columns and rows that have a code: west, south, and just past east and north.
    extent = (-np.inf, -np.inf, np.inf, np.inf)

    def __init__(self, side: float, crs: CRS) -> None:
        self.name = f"square:{side:.10g}"
        self.side = self.step = side
        self.crs = crs

    def keys_at(self, x: Floats, y: Floats) -> Keys:
        west, south = self.origin
        return self.keys_of(np.floor((x - west) / self.step), np.floor((y - south) / self.step))

    def keys_of(self, column: Floats | Keys, row: Floats | Keys) -> Keys:
        """Return the keys of columns and rows."""
        west, south, east, north = self.extent
        return pack(
            column, row, (column >= west) & (column < east) & (row >= south) & (row < north)
        )

    def codes(self, keys: Keys) -> list[str]:
        corners = zip(*self._at(keys, 0), strict=True)
        return [f"sq{self.side:.10g}_{x:.12g}_{y:.12g}" for x, y in corners]

    def centres(self, keys: Keys) -> tuple[Floats, Floats]:
        return self._at(keys, 0.5)

    def polygons(self, keys: Keys) -> gpd.GeoSeries:
        return gpd.GeoSeries(shapely.box(*self._at(keys, 0), *self._at(keys, 1)), crs=self.crs)

    def near(self, area: gpd.GeoSeries) -> Keys:
        keys = self.keys_of(*touched(outline(area, self.crs), self.step, self.step, self.origin))
        return np.sort(keys[keys >= 0])

    def _at(self, keys: Keys, share: float) -> tuple[Floats, Floats]:
        column, row = unpack(keys)
        x, y = self.origin
        return x + (column + share) * self.step, y + (row + share) * self.step


class Hexagons(Grid):
    """Hexagons with a point to the north, whose centres lie ``side`` apart."""

    def __init__(self, side: float, crs: CRS) -> None:
        self.name = f"hex:{side:.10g}"
        self.side = side
        self.crs = crs

    def keys_at(self, x: Floats, y: Floats) -> Keys:
        # The even and the odd rows each form a plain lattice; the nearer of their centres wins.
        u, v = x / self.side, y / (self.side * _ROW_STEP)
        even_column, even_row = np.floor(u + 0.5), 2 * np.floor(v / 2 + 0.5)
        odd_column, odd_row = np.floor(u), 2 * np.floor(v / 2) + 1
        with np.errstate(invalid="ignore"):
            to_even = (u - even_column) ** 2 + 0.75 * (v - even_row) ** 2
            even = to_even <= (u - odd_column - 0.5) ** 2 + 0.75 * (v - odd_row) ** 2
        return pack(np.where(even, even_column, odd_column), np.where(even, even_row, odd_row))

    def codes(self, keys: Keys) -> list[str]:
        places = zip(*unpack(keys), strict=True)
        return [f"hex{self.side:.10g}_{column}_{row}" for column, row in places]

    def centres(self, keys: Keys) -> tuple[Floats, Floats]:
        column, row = unpack(keys)
        return (column + row % 2 / 2) * self.side, row * self.side * _ROW_STEP

    def polygons(self, keys: Keys) -> gpd.GeoSeries:
        # Corners are counted in whole steps, so that neighbours share them to the last bit.
        column, row = unpack(keys)
        x = ((2 * column + row % 2)[:, None] + [0, 1, 1, 0, -1, -1]) * (self.side / 2)
        y = (3 * row[:, None] + [-2, -1, 1, 2, 1, -1]) * (self.side * _ROW_STEP / 3)
        return gpd.GeoSeries(shapely.polygons(np.stack([x, y], axis=-1)), crs=self.crs)

    def near(self, area: gpd.GeoSeries) -> Keys:
        geometry = outline(area, self.crs)
        return np.sort(pack(*touched(geometry, self.side, self.side * _ROW_STEP, margin=0.7)))


def touched(
    geometry: shapely.Geometry,
    width: float,
    height: float,
    origin: tuple[float, float] = (0.0, 0.0),
    margin: float = 0.0,
) -> tuple[Keys, Keys]:
    """Return the columns and rows of the boxes that touch a geometry, once grown by a margin.

    Blocks are halved until they are single boxes, so that far-flung islands cost no more than
    their own cells.
    """
    if geometry.area / (width * height) > MAX_CELLS:
        raise TooManyCellsError(geometry.area / (width * height))
    step = np.array([width, height])
    low, high = (np.reshape(geometry.bounds, (2, 2)) - origin) / step
    blocks = np.floor(low - margin).astype(np.int64)[None]
    span = 1 << int(np.ceil(np.log2((high + margin - blocks).max() + 1)))
    while span > 1:
        span //= 2
        blocks = (blocks[:, None] + span * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])).reshape(
            -1, 2
        )
        corners = origin + (blocks - margin) * step, origin + (blocks + span + margin) * step
        blocks = blocks[shapely.intersects(geometry, shapely.box(*np.hstack(corners).T))]
        if len(blocks) * span > 2 * MAX_CELLS:
            raise TooManyCellsError(len(blocks) * span)
    return blocks[:, 0], blocks[:, 1]
