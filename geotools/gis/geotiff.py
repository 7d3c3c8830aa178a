"""Write a surface, or a layer of square cells on one grid, as a GeoTIFF with named bands."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from rasterio.io import MemoryFile

from geotools.core.errors import InputError
from geotools.core.surface import Surface

MAX_VALUES = 500_000_000
# As a share of a cell's side.
_TOLERANCE = 1e-4


def write_geotiff(content: Surface | pd.DataFrame, path: Path) -> None:
    """Write 32-bit bands with NaN for no value. Of a layer, each numeric column is a band."""
    surface = content if isinstance(content, Surface) else _surface(content, path.name)
    height, width = next(iter(surface.bands.values())).shape
    # Through memory, since GDAL may not report a full disk when it closes a file.
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            height=height,
            width=width,
            count=len(surface.bands),
            dtype="float32",
            nodata=np.nan,
            crs=surface.crs.to_wkt(),
            transform=surface.transform,
            compress="deflate",
            interleave="band",
            tiled=True,
            bigtiff="if_safer",
        ) as raster:
            for number, (name, band) in enumerate(surface.bands.items(), start=1):
                raster.write(band.astype("float32", copy=False), number)
                raster.set_band_description(number, name)
        path.write_bytes(memory.getbuffer())


def band_names(frame: pd.DataFrame) -> list[str]:
    """Return the columns of a layer that become bands, in the order of the bands."""
    return [column for column in frame.columns if frame[column].dtype.kind in "biuf"]


def _surface(cells: pd.DataFrame, name: str) -> Surface:
    rows, columns, transform = _grid_positions(cells, name)
    names = band_names(cells)
    if not names:
        raise InputError(
            f"{name}: this result has no numbers to make bands of. Write a .gpkg file."
        )
    shape = (int(rows.max()) + 1, int(columns.max()) + 1)
    if shape[0] * shape[1] * len(names) > MAX_VALUES:
        raise InputError(
            f"{name} would have {len(names)} bands of {shape[0]:,} by {shape[1]:,} pixels; "
            f"the limit is {MAX_VALUES:,} values. Write a .gpkg file."
        )
    bands = {column: np.full(shape, np.nan, dtype="float32") for column in names}
    for column, band in bands.items():
        band[rows, columns] = cells[column].to_numpy(float, na_value=np.nan)
    return Surface(dict(bands), transform, cells.crs)


def _grid_positions(cells: pd.DataFrame, name: str) -> tuple[np.ndarray, np.ndarray, Affine]:
    """Return each cell's row and column, north row first, and the grid's transform."""
    refusal = InputError(
        f"{name}: a GeoTIFF needs one row for each of some equal, square cells that line up in the "
        "layer's CRS, and this result is not like that. Write a .gpkg file."
    )
    if not getattr(cells, "active_geometry_name", None) or cells.empty:
        raise refusal
    west, south, east, north = shapely.bounds(cells.geometry.array).T
    side = float(np.median(east - west))
    if not side > 0:
        raise refusal
    places = np.array([north.max() - north, west - west.min()]) / side
    ratios = [
        (east - west) / side,
        (north - south) / side,
        shapely.area(cells.geometry.array) / side**2,
    ]
    whole = np.rint(places).astype(np.int64)
    if (
        not np.allclose(ratios, 1, rtol=0, atol=_TOLERANCE)
        or not np.allclose(places, whole, rtol=0, atol=10 * _TOLERANCE)
        or np.unique(whole, axis=1).shape[1] < len(cells)
    ):
        raise refusal
    return whole[0], whole[1], Affine(side, 0, west.min(), 0, -side, north.max())
