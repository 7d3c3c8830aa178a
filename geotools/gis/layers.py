"""Read an input that must have a place: a GIS layer, or a table with coordinates."""

import logging
from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from geotools.core.columns import note_roles
from geotools.core.earth import repaired
from geotools.core.errors import InputError
from geotools.core.ground import LOCAL, WGS84, is_local, transformer
from geotools.declare.common import Located
from geotools.declare.param import Source
from geotools.gis.coordinates import find_coordinates, no_coordinates
from geotools.tables.conditions import rows_where
from geotools.tables.geometry_text import from_wkt, parse_crs
from geotools.tables.reading import read_table
from geotools.tables.table import Table

log = logging.getLogger(__name__)

WKT_COLUMNS = ("geometry", "wkt", "geom", "the_geom", "wkt_geom")
# National grids are used some way past their stated area.
_MARGIN_DEGREES = 5
# The nearest land is farther than this from longitude 0, latitude 0.
_OPEN_SEA_DEGREES = 4


def read_layer(source: Source, label: str, located: Located) -> Table:
    """Read a layer with valid, two-dimensional geometry and a CRS."""
    return locate(read_table(source, label), located)


def read_area(source: Source, label: str, located: Located) -> gpd.GeoSeries:
    """Read polygons and return their union as a series of one geometry."""
    return area_of(read_area_layer(source, label, located), label)


def read_area_layer(source: Source, label: str, located: Located) -> Table:
    """Read an area's features, or those that meet ``--area-where`` in a tool that has it."""
    condition = getattr(located, "area_where", None)
    return rows_where(read_layer(source, label, located), condition, "--area-where")


def area_of(table: Table, label: str) -> gpd.GeoSeries:
    """As ``read_area``, for a layer that has been read."""
    parts = shapely.get_parts(table.frame.geometry.array)
    polygons = parts[shapely.get_dimensions(parts) == 2]
    if not len(polygons):
        found = f"{parts[0].geom_type.lower()}s" if len(parts) else "no geometry"
        raise InputError(f"{table.name} holds {found}, but {label} must be polygons.")
    if len(polygons) < len(parts):
        log.warning("The points and lines in %s are no part of the area.", table.name)
    return gpd.GeoSeries([shapely.union_all(polygons)], crs=table.frame.crs)


def has_place(table: Table, located: Located) -> bool:
    """Say whether a table has geometry, or columns from which ``locate`` would make it."""
    is_layer = getattr(table.frame, "active_geometry_name", None)
    return bool(is_layer or table.find(*WKT_COLUMNS) or find_coordinates(table, located))


def locate(table: Table, located: Located) -> Table:
    """Return the table as a GeoDataFrame with a CRS; a row with no place has the geometry None."""
    layer = _with_geometry(table, located)
    shapes = _mended(np.asarray(layer.geometry.array))
    corners = shapely.bounds(shapes)
    if layer is table.frame and layer.crs is not None and layer.crs.is_geographic:
        # A GIS layer may run past 180 degrees to stay whole across the Pacific.
        longitudes = corners[:, ::2]
        longitudes[(np.abs(longitudes) > 180) & (np.abs(longitudes) <= 360)] = 180
    crs = _settled_crs(layer.crs, located, corners, table.name)
    impossible = _beyond_earth(corners) if crs.is_geographic else np.isinf(corners).any(axis=1)
    unplaced = {"a position that is not on Earth": impossible}
    if crs.is_geographic:
        unplaced["the position 0, 0, far from the others"] = _placeholders(corners, impossible)
    for fault, rows in unplaced.items():
        if rows.any():
            first = table.row(int(rows.argmax()))
            count = f"{rows.sum():,}"
            log.warning(
                "%s rows have %s, and so have no place. The first is %s.", count, fault, first
            )
            shapes[rows] = None
    geometry = gpd.GeoSeries(shapes, layer.index, crs, name=layer.active_geometry_name)
    return replace(table, frame=layer.set_geometry(geometry))


def _with_geometry(table: Table, located: Located) -> gpd.GeoDataFrame:
    frame = table.frame
    if getattr(frame, "active_geometry_name", None):
        return frame
    wkt = None if located.x_field else table.find(*WKT_COLUMNS)
    found = None if wkt and located.crs else find_coordinates(table, located)
    if wkt and (found is None or found.crs is None):
        note_roles(table.name, {"wkt": wkt})
        return from_wkt(table, wkt, None)
    if found is None:
        raise no_coordinates(table, located)
    note_roles(table.name, found.columns)
    crs, xy = found.known_crs(table.name), found.read(table)
    points = shapely.points(*xy)
    points[np.isnan(xy).any(axis=0)] = None
    if crs.is_projected:
        _check_area_of_use(xy, crs, table.name)
    return gpd.GeoDataFrame(
        frame.rename(columns={"geometry": "geometry_text"}), geometry=points, crs=crs
    )


def _mended(shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    shapes = shapes.copy()
    raised = shapely.has_z(shapes)
    shapes[raised] = shapely.force_2d(shapes[raised])
    shapes = repaired(shapes)
    shapes[shapely.is_empty(shapes)] = None
    return shapes


def _settled_crs(own: CRS | None, located: Located, corners: NDArray, name: str) -> CRS:
    """Return the layer's own CRS, or --crs if it has none or cannot be in the degrees it claims."""
    given = parse_crs(located.crs) if located.crs else None
    corners = corners[np.isfinite(corners).all(axis=1)]
    if own is not None and own.name.lower().startswith("undefined"):
        own = None  # As a GeoPackage says that it has no CRS.
    crs = own or given
    if crs is None:
        raise InputError(f"{name} does not say which CRS it is in. Give --crs.")
    if crs.is_geographic and 2 * _beyond_earth(corners).sum() > len(corners):
        if not _beyond_earth(corners[:, ::-1]).any():
            raise InputError(
                f"{name} has latitudes beyond 90 degrees, so longitude and latitude seem swapped. "
                "Swap them back."
            )
        if given is None or given.is_geographic:
            raise InputError(
                f"{name} should be in degrees, but has positions such as {corners[0, 0]:.10g}, "
                f"{corners[0, 1]:.10g}. Give their real CRS with --crs."
            )
        return given
    if given is not None and given != crs and not (is_local(given) and is_local(crs)):
        log.info("%s is in %s, so --crs does not apply to it.", name, crs.name)
    return LOCAL if is_local(crs) else crs


def _beyond_earth(corners: NDArray) -> NDArray[np.bool_]:
    # World maps overshoot by a rounding error.
    return (np.abs(corners) > np.array([180, 90, 180, 90]) + 1e-6).any(axis=1)


def _placeholders(corners: NDArray, impossible: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the points at 0, 0, which forms send for no position, unless the data reach there."""
    zero: NDArray[np.bool_] = np.count_nonzero(corners, axis=1) == 0
    if not zero.any():
        return zero
    others = corners[~zero & ~impossible & ~np.isnan(corners[:, 0])]
    if not len(others):
        return np.zeros_like(zero)
    gap = max(*others[:, :2].min(axis=0), *-others[:, 2:].max(axis=0))
    return zero & (gap > _OPEN_SEA_DEGREES)


def _check_area_of_use(xy: NDArray, crs: CRS, name: str) -> None:
    """Refuse coordinates that cannot be in the CRS that was given for them."""
    xy = xy[:, np.isfinite(xy).all(axis=0)]
    if not xy.size:
        return
    if np.all(np.abs(xy) <= 180) and np.all(np.ptp(xy, axis=1) < 20) and np.any(xy % 1):
        raise InputError(
            f"The coordinates of {name} look like degrees, not like {crs.name}. "
            "Give --crs EPSG:4326, or --crs local for the metres of a small plot."
        )
    x, y = np.median(xy, axis=1)
    if not _in_area_of_use(x, y, crs):
        swapped = _in_area_of_use(y, x, crs)
        remedy = "x and y seem swapped; see --x-field and --y-field" if swapped else "check --crs"
        raise InputError(f"{name} lies far outside the area of {crs.name}: {remedy}.")


def _in_area_of_use(x: float, y: float, crs: CRS) -> bool:
    if crs.area_of_use is None:
        return True
    west, south, east, north = crs.area_of_use.bounds
    longitude, latitude = transformer(crs, WGS84).transform(x, y)
    width = (east - west) % 360 or 360
    return bool(
        south - _MARGIN_DEGREES <= latitude <= north + _MARGIN_DEGREES
        # Whole countries are mapped in the one UTM zone that holds their capital.
        and (longitude - west + 3 * _MARGIN_DEGREES) % 360 <= width + 6 * _MARGIN_DEGREES
    )
