"""Range sizes from the records, as sections 4.9 and 4.10 of the Red List guidelines define them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geotools.core.earth import Floats
from geotools.core.ground import centres, ground_crs
from geotools.grids.grid import Grid, ground_km2
from geotools.grids.polygons import Polygons
from geotools.grids.projection import project
from geotools.records.placing import decode, is_coded
from geotools.records.records import Records, categories, spread

_SQUARE = 2000.0
# A nominal 2 km cell may measure a little more on the ground.
_COARSEST = 1.01 * _SQUARE


def recorded_ranges(
    records: Records, grid: Grid, cells: gpd.GeoDataFrame, position: np.ndarray
) -> pd.DataFrame:
    """Return the range sizes of the kept records, indexed by species."""
    # A standard grid's own squares, so that each of its 2 km cells counts once.
    is_standard = not isinstance(grid, Polygons) and cells.crs.is_projected
    crs = cells.crs if is_standard else ground_crs(cells)
    x, y, vagueness = (values[records.kept] for values in _places(records, cells, position, crs))
    species = records["species"][records.kept].remove_unused_categories()
    return range_sizes(species, x, y, vagueness > _COARSEST, crs)


def range_sizes(
    species: pd.Categorical, x: Floats, y: Floats, is_coarse: np.ndarray, crs: CRS
) -> pd.DataFrame:
    """Return ``aoo_km2``, ``eoo_km2`` and ``coarse_records``, from places in metres in a CRS."""
    places = pd.DataFrame({"species": species, "x": x, "y": y, "coarse": is_coarse})
    by_species = places.groupby("species", observed=True)
    fine = places[~is_coarse]
    squares = fine.assign(x=fine["x"] // _SQUARE, y=fine["y"] // _SQUARE).drop_duplicates()
    occupancy = squares.groupby("species", observed=True).size() * (_SQUARE / 1000) ** 2
    # A line through the places is built much faster than a point for each.
    hulls = [
        shapely.convex_hull(shapely.linestrings(own[["x", "y"]].to_numpy()[np.r_[0, : len(own)]]))
        for _, own in by_species
    ]
    table = by_species["coarse"].sum().to_frame("coarse_records")
    table.insert(0, "aoo_km2", occupancy)
    outlines = gpd.GeoSeries(shapely.segmentize(hulls, 50_000), crs=crs)
    extent = np.where(outlines.area > 0, ground_km2(outlines), np.nan)
    table.insert(1, "eoo_km2", np.fmax(extent, table["aoo_km2"]))
    return table.set_axis(table.index.astype("str"))


def _places(
    records: Records, cells: gpd.GeoDataFrame, position: np.ndarray, crs: CRS
) -> tuple[Floats, Floats, Floats]:
    """Return each record's place, and the side of its own cell or its uncertainty, in metres."""
    x, y = centres(cells, crs)[position].T
    vagueness = 1000 * np.sqrt(cells["area_km2"].to_numpy())[position]
    if "cell" in records:
        coded = decode(categories(records["cell"]), crs) if crs.geodetic_crs else None
        if coded and coded.grids:
            side = spread(records["cell"], coded.side, np.nan)
            # The user's own cell may be named like a standard one; it then keeps its own place.
            own = [spread(records["cell"], axis, np.nan) for axis in (coded.x, coded.y)]
            known = np.hypot(own[0] - x, own[1] - y) <= 3 * vagueness
            x[known], y[known], vagueness[known] = own[0][known], own[1][known], side[known]
    if "x" in records:
        points = records.kept & ~is_coded(records)
        x[points], y[points] = project(records["x"][points], records["y"][points], records.crs, crs)
        vagueness[points] = records["uncertainty"][points] if "uncertainty" in records else 0
    return x, y, vagueness
