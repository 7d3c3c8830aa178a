"""Move coordinates and areas from one CRS to another."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geotools.core.earth import Floats, repaired, reproject
from geotools.core.errors import InputError
from geotools.core.ground import is_local, to_crs, transformer


def project(x: Floats, y: Floats, source: CRS, target: CRS) -> tuple[Floats, Floats]:
    """Return points in another CRS, always with x (east) first."""
    if is_local(source) != is_local(target):
        raise InputError(
            "One input is in local metres and the other, or the grid, has a place on Earth. "
            "Give a real --crs, or take a grid such as square:500."
        )
    return (x, y) if is_local(source) else transformer(source, target).transform(x, y)


def outline(area: gpd.GeoSeries, crs: CRS) -> shapely.Geometry:
    """Return an area's one geometry in a CRS, prepared for many tests."""
    if area.crs != crs or crs.is_geographic:
        # A long straight edge is a curve in another CRS.
        area = area.segmentize(shapely.length(area.iloc[0].envelope) / 2000)
        if crs.is_geographic and not is_local(area.crs):
            # An area across the antimeridian comes to lie at both ends of the map.
            area = gpd.GeoSeries(reproject(area.to_numpy(), area.crs, crs))
        else:
            area = to_crs(area, crs)
    if not np.isfinite(area.total_bounds).all():
        raise InputError(f"The area lies outside the part of the world that {crs.name} maps.")
    geometry = repaired(area.to_numpy())[0]
    shapely.prepare(geometry)
    return geometry
