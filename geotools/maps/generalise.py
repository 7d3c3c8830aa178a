"""Count points in cells, so that a map gives away no exact place."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from geotools.core.ground import WGS84, is_local
from geotools.publish.breaks import round_step
from geotools.publish.wording import is_quantity, value_text

_METRES_PER_DEGREE = 111_195.0
_SMALLEST_CELL = 1000.0
_CELLS_ACROSS = 60
_MOST_LISTED = 5


def suitable_cell_size(points: gpd.GeoDataFrame) -> float:
    """Return a round width in metres that shows the points' pattern: on Earth, at least 1 km."""
    x, y = _coordinates(points)
    if is_local(points.crs):
        return round_step(max(_spread(x), _spread(y), _CELLS_ACROSS) / _CELLS_ACROSS)
    across = min(_spread(x), _spread(x % 360)) * np.cos(np.radians(np.median(y)))
    metres = max(across, _spread(y)) * _METRES_PER_DEGREE
    return round_step(max(metres / _CELLS_ACROSS, _SMALLEST_CELL))


def in_cells(points: gpd.GeoDataFrame, size: float, count: str) -> gpd.GeoDataFrame:
    """Return the cells that hold points: their ``count``, mean numbers and distinct texts.

    The cells lie in rows along the parallels, each row cut into squares, so that they have the
    same size anywhere on Earth and their edges say nothing of the points.
    """
    x, y = _coordinates(points)
    local = is_local(points.crs)
    bounds = _plain_cells(x, y, size) if local else _cells_on_earth(x, y, size)
    corners, cell = np.unique(bounds, axis=0, return_inverse=True)
    columns = {count: np.bincount(cell)}
    for name, values in points.drop(columns=points.active_geometry_name).items():
        columns[name] = _summary(values, cell).reindex(range(len(corners)))
    geometry = shapely.box(*corners.T)
    return gpd.GeoDataFrame(columns, geometry=geometry, crs=points.crs if local else WGS84)


def _coordinates(points: gpd.GeoDataFrame) -> NDArray[np.float64]:
    placed = points.geometry if is_local(points.crs) else points.geometry.to_crs(WGS84)
    return shapely.get_coordinates(placed.array).T


def _spread(values: NDArray[np.float64]) -> float:
    # A few strays must not coarsen the whole map.
    return float(np.ptp(np.quantile(values, [0.02, 0.98], method="nearest")))


def _plain_cells(
    x: NDArray[np.float64], y: NDArray[np.float64], size: float
) -> NDArray[np.float64]:
    column, row = np.floor(x / size), np.floor(y / size)
    return size * np.column_stack([column, row, column + 1, row + 1])


def _cells_on_earth(
    longitude: NDArray[np.float64], latitude: NDArray[np.float64], size: float
) -> NDArray[np.float64]:
    rows = 180 * _METRES_PER_DEGREE // size
    height = 180 / rows
    row = np.minimum((latitude + 90) // height, rows - 1)
    width = 360 / np.floor(360 * np.cos(np.radians((row + 0.5) * height - 90)) / height)
    column = (longitude + 180) % 360 // width
    edges = [column * width, row * height, (column + 1) * width, (row + 1) * height]
    return np.clip(np.column_stack(edges) - [180, 90] * 2, [-180, -90] * 2, [180, 90] * 2)


def _summary(values: pd.Series, cell: NDArray[np.intp]) -> pd.Series:
    if is_quantity(values):
        return values.groupby(cell).mean()
    distinct = pd.DataFrame({"cell": cell, "value": values.array}).dropna().drop_duplicates()
    return distinct["value"].map(value_text).astype(object).groupby(distinct["cell"]).agg(_listed)


def _listed(texts: pd.Series) -> str:
    rest = f" and {len(texts) - _MOST_LISTED} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(sorted(texts)[:_MOST_LISTED]) + rest
