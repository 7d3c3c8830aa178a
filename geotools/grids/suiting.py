"""Which grid suits some places, and which would distort its cells there."""

import numpy as np
from pyproj import CRS

from geotools.core.earth import ELLIPSOID, Floats
from geotools.core.errors import InputError
from geotools.core.ground import WGS84, is_local
from geotools.grids.grid import Grid, size_label
from geotools.grids.projection import project
from geotools.grids.qdgc import MAX_LEVEL

# An equal-area map stretches its cells by this share at 5,400 km from its centre.
_MOST_STRETCH = 0.1
# A few stray places do not condemn a grid.
_STRAYS = 0.01
_DEGREE_METRES = 111_195
_MOST_CELLS = 3_000
_SIDES = [digit * 10**power for power in range(2, 7) for digit in (1, 2, 5)]
# West, south, east and north of where the EEA's grid is the usual one.
_EUROPE = (-32, 27, 45, 72)


def require_true_cells(grid: Grid, x: Floats, y: Floats, crs: CRS) -> None:
    """Refuse a grid on one flat map, if that stretches its cells where these places are."""
    if is_stretched(grid.crs, x, y, crs):
        raise InputError(
            f"These places are too far apart, or too far from the middle of its map, for the grid "
            f"{grid.name}: its cells would be stretched by more than {_MOST_STRETCH:.0%}. Take "
            f"--grid {quarter_degrees(grid.side)}, whose cells follow longitude and latitude, or "
            "a smaller --area."
        )


def is_stretched(flat: CRS, x: Floats, y: Floats, crs: CRS) -> bool:
    """Say whether a map in metres is out of scale at more than a few of these places."""
    if is_local(flat) or is_local(crs) or not len(x):
        return False
    step, (longitude, latitude) = 100.0, project(x, y, crs, WGS84)
    start = np.array(project(longitude, latitude, WGS84, flat))
    is_true = np.ones(len(x), bool)
    for bearing in 0, 45, 90, 135:
        ends = ELLIPSOID.fwd(longitude, latitude, np.full(len(x), bearing), np.full(len(x), step))
        with np.errstate(invalid="ignore"):
            length = np.hypot(*(project(*ends[:2], WGS84, flat) - start))
        is_true &= np.abs(length / step - 1) <= _MOST_STRETCH
    return bool(np.mean(~is_true) > _STRAYS)


def quarter_degrees(side: float) -> str:
    """Return the name of the grid in degrees whose cells are about this many metres high."""
    return f"qdgc{int(np.clip(round(np.log2(_DEGREE_METRES / side)), 0, MAX_LEVEL))}"


def suited_grid(square_metres: float, x: Floats, y: Floats, crs: CRS, flat: CRS) -> str:
    """Return the name of a grid with a few thousand cells over these places.

    ``flat`` is the map on which plain squares would lie.
    """
    side = next((side for side in _SIDES if square_metres / side**2 <= _MOST_CELLS), _SIDES[-1])
    if not is_local(crs):
        longitude, latitude = project(x, y, crs, WGS84)
        west, south, east, north = _EUROPE
        within = (longitude > west) & (longitude < east) & (latitude > south) & (latitude < north)
        if np.mean(~within) <= _STRAYS:
            return f"eea{size_label(side)}"
    return quarter_degrees(side) if is_stretched(flat, x, y, crs) else f"square:{side}"
