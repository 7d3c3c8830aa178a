"""landcover against exactextract: class shares in the 3 km ground square of 100,000 points.

Both sides start from points in WGS 84 and a raster's path, build the windows, and end with a table
of shares. exactextract's strategies are each run in full, and the quickest one counts. Our
time is the shortest of three runs, so it leaves out importing, as the peer's does.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from pyproj import Geod, Transformer

import geotools
from benchmarks.harness import DATA, record, timed
from geotools.covariates.workload import points_on

POINTS = 100_000
SIDE = 3000
RASTERS = {
    "flanders": DATA / "flanders" / "land_use_100m.tif",
    "modis": DATA / "modis" / "mcd12q1_umd_georgia_2014_2022.tif",
}


def with_exactextract(points, path, strategy):
    centres = shapely.get_coordinates(points.geometry.array)
    corners = np.broadcast_arrays(*centres.T[..., None], [45.0, 135, 225, 315], SIDE / np.sqrt(2))
    longitude, latitude, _ = Geod(ellps="WGS84").fwd(*corners)
    with rasterio.open(path) as raster:
        x, y = Transformer.from_crs(4326, raster.crs, always_xy=True).transform(longitude, latitude)
        windows = gpd.GeoDataFrame(geometry=shapely.polygons(np.dstack([x, y])), crs=raster.crs)
        # Held in memory, the raster is quicker for exactextract than read from its file.
        pixels = raster.read(1)
        band = NumPyRasterSource(
            pixels, *raster.bounds, nodata=pixels.dtype.type(raster.nodata).item()
        )
        found = exact_extract(band, windows, ["unique", "frac"], strategy=strategy, output="pandas")
    codes, column = np.unique(np.concatenate(found["unique"]).astype(int), return_inverse=True)
    shares = np.zeros((len(points), len(codes)))
    shares[np.repeat(found.index, found["unique"].map(len)), column] = np.concatenate(found["frac"])
    return pd.DataFrame(shares, columns=[f"lc_{code}" for code in codes])


def compare(path):
    points = points_on(path, POINTS)
    seconds, ours = timed(lambda: geotools.landcover(points, path, band="1").table, repeats=3)
    peer = {}
    for strategy in ("feature-sequential", "raster-sequential"):
        peer[strategy], theirs = timed(lambda s=strategy: with_exactextract(points, path, s))
    difference = np.abs(ours[theirs.columns].to_numpy() - theirs.to_numpy()).max()
    assert difference < 0.005, difference
    return {
        "points": POINTS,
        "geotools_seconds": seconds,
        "exactextract_seconds": peer,
        "speedup": min(peer.values()) / seconds,
        "largest_difference": difference,
    }


if __name__ == "__main__":
    record("covariates_landcover", **{name: compare(path) for name, path in RASTERS.items()})
