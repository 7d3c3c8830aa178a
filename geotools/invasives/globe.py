"""Places as points in space, where the antimeridian and the equator are nothing special.

Longitudes and latitudes are WGS 84 degrees. The straight line between two points is 3 cm shorter
than the way over the ground at 30 km, and 0.1% shorter at 1,000 km.
"""

import numpy as np
from numpy.typing import NDArray

from geotools.core.earth import ELLIPSOID

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

_MEAN_RADIUS = 6_371_008.8


def offsets(degrees: Array, origins: Array) -> Array:
    """Return the degrees east and north from origins, the short way round.

    >>> offsets(np.array([[-179.5, 1.0]]), np.array([[179.5, 0.0]]))
    array([[1., 1.]])
    """
    difference = degrees - origins
    return difference - 360 * np.round(difference / 360)


def metres_per_degree(degrees: Array) -> Array:
    """Return the length of a degree eastward and northward at each place."""
    latitude = np.radians(degrees[:, 1])
    squash = 1 - ELLIPSOID.es * np.sin(latitude) ** 2
    east = np.cos(latitude) / np.sqrt(squash)
    north = (1 - ELLIPSOID.es) / squash**1.5
    return np.radians(ELLIPSOID.a) * np.column_stack([east, north])


def over_ground(chord: Array) -> Array:
    """Return straight-line metres as metres over the ground. Infinity stays."""
    arc = 2 * _MEAN_RADIUS * np.arcsin(np.minimum(chord / (2 * _MEAN_RADIUS), 1))
    return np.where(np.isinf(chord), np.inf, arc)
