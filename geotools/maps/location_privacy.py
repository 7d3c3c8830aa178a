"""Shapes and numbers that give away an exact place, whatever they are called."""

from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from geotools.core.ground import WGS84, is_local
from geotools.publish.shapes import POLYGON, Paths

# A ring of fewer sides is a cell of a grid, and not a drawn circle.
_ROUND_SIDES = 12
_ROUNDNESS = 0.1
# A distance has four unknowns, so that fewer values than this may fit one by chance.
_LEAST_VALUES = 6
_NEAREST = 12
_MISFIT = 0.1
# Projections bend a coordinate a little, so that it is never quite a plane.
_COORDINATE_MISFIT = 0.3


def round_features(paths: Paths) -> NDArray[np.intp]:
    """Return the features that hold a circle or an ellipse, whose centre is somebody's point."""
    rings = paths.where((paths.dimensions == POLYGON) & (paths.sizes > _ROUND_SIDES))
    if not len(rings.sizes):
        return rings.owners
    sizes = rings.sizes - 1
    starts = np.cumsum(sizes) - sizes

    def mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.repeat(np.add.reduceat(values, starts) / sizes, sizes)

    corners = np.delete(rings.vertices, rings.starts, axis=0).T
    x, y = (axis - mean(axis) for axis in corners)
    # The squared Mahalanobis distance from the centre is the same all round an ellipse.
    reach = mean(y * y) * x * x - 2 * mean(x * y) * x * y + mean(x * x) * y * y
    least, most = np.minimum.reduceat(reach, starts), np.maximum.reduceat(reach, starts)
    return np.unique(rings.owners[least > (1 - _ROUNDNESS) * most])


class Places:
    """Where a layer's features lie, worked out only if a column has to be judged by it."""

    def __init__(self, geometry: gpd.GeoSeries) -> None:
        self._geometry = geometry

    def is_distance_from_a_spot(self, values: pd.Series) -> bool:
        """Tell whether numbers are a distance from one point, or from the nearest of several.

        A few such values place that point, often a home, far more exactly than the cells' size.
        """
        numbers = values.to_numpy(float, na_value=np.nan)
        known = np.isfinite(numbers)
        if known.sum() < _LEAST_VALUES or numbers[known].min() < 0:
            return False
        numbers, places = numbers[known], self._centres[known]
        offsets = places - places[numbers.argmin()]
        near = np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")[:_NEAREST]
        return _is_cone(offsets[near], numbers[near]) or _is_cone(offsets, numbers)

    def may_be_a_coordinate(self, values: pd.Series) -> bool:
        """Tell whether numbers rise evenly across the map, or are too few to show otherwise."""
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
        known = np.isfinite(numbers)
        if known.sum() < _LEAST_VALUES:
            return True
        numbers, places = numbers[known] - numbers[known].mean(), self._centres[known]
        places = places - places.mean(axis=0)
        misfit = numbers - places @ np.linalg.lstsq(places, numbers)[0]
        return bool(misfit.std() <= _COORDINATE_MISFIT * numbers.std())

    @cached_property
    def _centres(self) -> NDArray[np.float64]:
        """Plain metres, or an azimuthal plane about the first feature."""
        crs = self._geometry.crs
        centres = gpd.GeoSeries(shapely.centroid(self._geometry.array), crs=crs)
        if not is_local(crs):
            first = centres.iloc[:1].to_crs(WGS84).iloc[0]
            centres = centres.to_crs(f"+proj=aeqd +R=6371000 +lon_0={first.x} +lat_0={first.y}")
        return np.nan_to_num(shapely.get_coordinates(centres.array), posinf=0, neginf=0)


def _is_cone(offsets: NDArray[np.float64], numbers: NDArray[np.float64]) -> bool:
    """Tell whether the numbers are a multiple of the distance from any one point."""
    if not (np.ptp(numbers) and offsets.any()):
        return False
    places, squares = offsets / np.abs(offsets).max(), (numbers / numbers.max()) ** 2
    # k |p - h|² is linear in |p|², p and a constant, and its slope in p then gives h.
    terms = np.column_stack([(places**2).sum(axis=1), places, np.ones(len(places))])
    (k, *slope, _), _, rank, _ = np.linalg.lstsq(terms, squares, rcond=1e-4)
    if k <= 0 or rank < terms.shape[1]:
        return False
    cone = k * ((places + np.array(slope) / (2 * k)) ** 2).sum(axis=1)
    return bool(np.mean((cone - squares) ** 2) < _MISFIT**2 * squares.var())
