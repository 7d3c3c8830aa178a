"""Points, cells, a mosaic of polygons and a land-use raster, over an area that grows with them."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from scipy import ndimage

from geotools.declare.example import Run

CRS = 31370
WEST, SOUTH = 60_000, 130_000
CLASSES = 8
PIXEL = 100
RUNS = [
    Run(
        "landcover",
        {"features": "points.gpkg", "raster": "land_use.tif", "output": "cover.gpkg"},
        "10,000 points, 250,000 pixels",
    ),
    Run(
        "polygon-cover",
        {
            "features": "cells.gpkg",
            "polygons": "mosaic.gpkg",
            "name": "share",
            "output": "shares.gpkg",
        },
        "2,500 cells, 10,000 polygons",
    ),
    Run(
        "distance",
        {"features": "points.gpkg", "to": "reserves.gpkg", "name": "km", "output": "far.gpkg"},
        "10,000 points, 1,000 polygons",
    ),
]


def write(folder: Path, scale: float) -> None:
    side = round(50 * scale**0.5)
    cells, kinds = layers(side, side, round(10_000 * scale))
    cells.to_file(folder / "cells.gpkg")
    kinds["mosaic"].to_file(folder / "mosaic.gpkg")
    kinds["overlapping"][::10].to_file(folder / "reserves.gpkg")
    write_land_use(folder / "land_use.tif", cells)
    points_on(folder / "land_use.tif", round(10_000 * scale)).to_file(folder / "points.gpkg")


def write_land_use(path: Path, cells: gpd.GeoDataFrame) -> None:
    """Write a patchy raster of classes under the cells."""
    west, south, east, north = cells.total_bounds
    height, width = round((north - south) / PIXEL), round((east - west) / PIXEL)
    noise = np.random.default_rng(1).standard_normal((CLASSES, height, width), np.float32)
    classes = 1 + ndimage.gaussian_filter(noise, (0, 3, 3)).argmax(axis=0).astype(np.uint8)
    transform = rasterio.Affine(PIXEL, 0, west, 0, -PIXEL, north)
    profile = {"dtype": "uint8", "nodata": 0, "crs": cells.crs, "compress": "deflate"}
    with rasterio.open(path, "w", "GTiff", width, height, 1, transform=transform, **profile) as tif:
        tif.write(classes, 1)


def points_on(path: Path, count: int) -> gpd.GeoDataFrame:
    """Return distinct points, spread evenly over the valid pixels of a raster."""
    rng = np.random.default_rng(1)
    with rasterio.open(path) as raster:
        pixels = np.argwhere(raster.read_masks(1))
        row, column = (rng.choice(pixels, count) + rng.random((count, 2))).T
        points = shapely.points(*(raster.transform @ (column, row)))
        return gpd.GeoDataFrame(geometry=points, crs=raster.crs).to_crs(4326)


def layers(
    columns: int = 140, rows: int = 100, count: int = 200_000
) -> tuple[gpd.GeoDataFrame, dict[str, gpd.GeoDataFrame]]:
    """Return the cells, and each kind of polygons by name."""
    rng = np.random.default_rng(1)
    x, y = np.mgrid[:columns, :rows].reshape(2, -1) * 1000.0 + [[WEST], [SOUTH]]
    cells = gpd.GeoDataFrame(geometry=shapely.box(x, y, x + 1000, y + 1000), crs=CRS)
    extent = shapely.box(*cells.total_bounds)
    seeds = shapely.points(rng.uniform(cells.total_bounds[:2], cells.total_bounds[2:], (count, 2)))
    tiles = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    mosaic = shapely.clip_by_rect(tiles, *extent.bounds)
    kinds = {
        "separate": shapely.buffer(mosaic, -10),
        "mosaic": mosaic,
        "overlapping": shapely.buffer(seeds, rng.uniform(30, 130, count), quad_segs=4),
    }
    return cells, {name: gpd.GeoDataFrame(geometry=kind, crs=CRS) for name, kind in kinds.items()}
