"""Read the layers that the covariate tools measure from and to."""

import numpy as np
import shapely
from pyproj import CRS

from geotools.core.checks import Check
from geotools.core.earth import Geometries
from geotools.core.errors import InputError
from geotools.core.ground import to_crs
from geotools.declare.common import Located
from geotools.declare.param import Source
from geotools.gis.layers import read_layer
from geotools.records.read.status import is_obscured, stated_uncertainty
from geotools.tables.table import Table

# Beyond the corners of a 10 km square, which is the coarsest unit that records are usually kept in.
_VAGUE_METRES = 10_000


def read_placed(source: Source, label: str, located: Located) -> Table:
    """Read a layer of which at least one row has a place."""
    table = read_layer(source, label, located)
    if unplaced(shapes(table)).all():
        raise InputError(f"{table.name} has no row with a position.")
    return table


def shapes(table: Table) -> Geometries:
    return np.asarray(table.frame.geometry.array)


def unplaced(geometries: Geometries) -> np.ndarray:
    """Tell which rows have no place. Reading has already turned empty shapes into None."""
    return shapely.is_missing(geometries)


def obscured(table: Table) -> np.ndarray:
    """Tell which points were moved on purpose, or are so vague that they may lie anywhere near."""
    return (is_obscured(table) | (stated_uncertainty(table) > _VAGUE_METRES)) & _are_points(table)


def precision_checks(table: Table, metres: float, scale: str) -> list[Check]:
    """Warn of the measured points that are less certain than the ``scale`` of what was measured."""
    unsure = (stated_uncertainty(table) > metres) & _are_points(table) & ~obscured(table)
    if not unsure.any():
        return []
    message = (
        f"{unsure.sum():,} of {len(table):,} points are uncertain by more than {scale}, so their "
        "values may be those of another place. Filter them by their uncertainty."
    )
    return [Check("position_precision", "warn", message)]


def _are_points(table: Table) -> np.ndarray:
    return shapely.get_dimensions(shapes(table)) == 0


def points_or_polygons(table: Table) -> Geometries:
    """Return a layer's geometry, refusing what has no window: lines and clusters of points."""
    geometries = shapes(table)
    dimensions = shapely.get_dimensions(geometries)
    faulty = (dimensions == 1) & ~unplaced(geometries)
    several = (dimensions == 0) & (shapely.get_num_coordinates(geometries) > 1)
    if (faulty | several).any():
        row = int(np.argmax(faulty | several))
        raise InputError(
            f"{table.row(row)} is a {geometries[row].geom_type}, but a feature must be one point "
            "or a polygon. Buffer the features, or take their centroids."
        )
    return geometries


def polygons_only(table: Table) -> Geometries:
    """Return a layer's geometry, refusing points and lines, which cover nothing."""
    geometries = shapes(table)
    if not (shapely.get_dimensions(geometries) == 2).any():
        raise InputError(f"{table.name} holds no polygons. Buffer its points or lines first.")
    return geometries


def require_overlay(table: Table, crs: CRS) -> None:
    """Refuse to combine local metres with a place on Earth."""
    to_crs(table.frame.geometry.iloc[:0], crs)
