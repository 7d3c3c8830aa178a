"""Read a small raster as a layer of cells, one for each pixel with a value."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from geotools.core.errors import InputError
from geotools.declare.common import Located
from geotools.gis.rasters import open_raster
from geotools.tables.table import Table

_MOST_PIXELS = 1_000_000


def read_pixels(path: Path, located: Located) -> Table:
    """Return a polygon for each pixel, with a column for each band."""
    raster = open_raster(path, located)
    grid = raster.grid
    if grid.width * grid.height > _MOST_PIXELS:
        raise InputError(
            f"{raster.name} has {grid.width * grid.height:,} pixels, and a web map holds up to "
            f"{_MOST_PIXELS:,}. Clip it, or resample it to larger pixels."
        )
    bands = {}
    for number, name in raster.bands.items():
        with raster.reading(number) as read:
            values = np.ma.filled(read(0, 0, grid.width, grid.height).astype(float), np.nan)
        bands[name if name and name not in bands else f"band_{number}"] = values
    row, column = np.nonzero(~np.isnan(list(bands.values())).all(axis=0))
    corners = np.broadcast_arrays(column[:, None] + [0, 0, 1, 1], row[:, None] + [0, 1, 1, 0], 1)
    squares = shapely.polygons(
        np.stack(corners, axis=-1) @ np.reshape(grid.transform[:6], (2, 3)).T
    )
    columns = {name: values[row, column] for name, values in bands.items()}
    return Table(gpd.GeoDataFrame(columns, geometry=squares, crs=grid.crs), raster.name)
