"""Squares and circles on the ground around points."""

from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS

from geotools.core import earth
from geotools.core.earth import Floats, Geometries
from geotools.core.ground import is_local, transformer
from geotools.gis import edges
from geotools.gis.edges import Edges
from geotools.gis.pixel_grid import PixelGrid

_CIRCLE_SIDES = 96
# A window's shape in pixels is computed on a lattice of this many degrees, and interpolated.
_LATTICE = 0.125
# Nearer the poles than this latitude, straight edges bend too much on a map to be drawn sparsely.
_POLAR = 72.0


@dataclass(frozen=True)
class Window:
    """A north-aligned square with this side, or a circle with this radius, in ground metres."""

    size: float
    circle: bool = False

    def __str__(self) -> str:
        shape = "circle of radius" if self.circle else "north-aligned square of side"
        return f"{shape} {self.size:,g} m"

    def vertices(self, finer: int = 1) -> tuple[Floats, Floats]:
        """Return the metres east and north of the centre of each vertex."""
        if self.circle:
            angle = np.linspace(0, 2 * np.pi, _CIRCLE_SIDES, endpoint=False)
            # The polygon has the circle's area.
            radius = self.size * np.sqrt(angle[1] / np.sin(angle[1]))
            return radius * np.cos(angle), radius * np.sin(angle)
        steps = finer * int(np.ceil(np.sqrt(self.size / (2 * earth.STRAIGHT))))
        side = np.linspace(-0.5, 0.5, steps, endpoint=False) - 0.5j
        ring = self.size * np.concatenate([side * turn for turn in (1, 1j, -1, -1j)])
        return ring.real, ring.imag

    def polygons(self, x: Floats, y: Floats, crs: CRS, finer: int = 1) -> tuple[Geometries, CRS]:
        """Return the windows around points as polygons, and the CRS that these are in."""
        if is_local(crs):
            east, north = self.vertices()
            return shapely.polygons(np.dstack([x[:, None] + east, y[:, None] + north])), crs
        degrees = earth.degrees_of(crs)
        centres = transformer(crs, degrees).transform(x, y)
        return shapely.polygons(np.dstack(self._ring(*centres, finer))), degrees

    def outline(self, x: Floats, y: Floats, crs: CRS, grid: PixelGrid) -> Edges:
        """Return the edges of the windows around points, in pixel coordinates."""
        if is_local(crs):
            return grid.outline(*self.polygons(x, y, crs))
        longitude, latitude = transformer(crs, earth.degrees_of(grid.crs)).transform(x, y)
        longitude = earth.nearest_turn(
            np.where(np.isfinite(longitude), longitude, 0), grid.meridian
        )
        west, south, east, north = grid.extent
        near = (latitude >= south) & (latitude <= north) & (longitude >= west) & (longitude <= east)
        reach = self.size / earth.METRES_PER_DEGREE + _LATTICE
        clear = (np.abs(latitude) + reach < _POLAR) & (
            np.abs(longitude - grid.meridian) + reach / np.cos(np.radians(_POLAR)) < 180
        )
        plain, awkward = np.flatnonzero(near & clear), np.flatnonzero(near & ~clear)
        longitude, latitude = longitude[plain], latitude[plain]
        centres = grid.from_degrees(longitude, latitude)
        columns, rows = self._offsets(longitude, latitude, grid) + np.array(centres)[..., None]
        on_map = np.isfinite(columns @ np.ones(columns.shape[1]))
        outline = edges.of_rings(columns[on_map], rows[on_map], plain[on_map])
        if not len(awkward):
            return outline
        rest = grid.outline(*self.polygons(x[awkward], y[awkward], crs, finer=16))
        rest = rest._replace(window=awkward[rest.window], part=rest.part + len(x))
        return edges.concatenate([outline, rest])

    def _ring(self, longitude: Floats, latitude: Floats, finer: int = 1) -> tuple[Floats, Floats]:
        east, north = self.vertices(finer)
        bearing, length = np.degrees(np.arctan2(east, north)), np.hypot(east, north)
        x, y, bearing, length = np.broadcast_arrays(
            longitude[:, None], latitude[:, None], bearing, length
        )
        return earth.ELLIPSOID.fwd(x, y, bearing, length)[:2]

    def _offsets(self, longitude: Floats, latitude: Floats, grid: PixelGrid) -> Floats:
        """Return the columns and the rows from each centre to each of its vertices.

        They vary smoothly, so interpolating them spares nearly all calls to PROJ.
        """
        (east, u), (north, v) = (_cell_and_rest(degrees) for degrees in (longitude, latitude))
        stride = 2**16
        cells, cell = np.unique(east * stride + north + stride // 2, return_inverse=True)
        nodes, corners = np.unique(cells + np.c_[[0, 1, stride, stride + 1]], return_inverse=True)
        centre = (nodes // stride) * _LATTICE, (nodes % stride - stride // 2) * _LATTICE
        ring_longitude, ring_latitude = self._ring(*centre)
        ring = earth.nearest_turn(ring_longitude, centre[0][:, None]), ring_latitude
        weights = (1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v
        with np.errstate(invalid="ignore"):
            at_nodes = np.subtract(
                grid.from_degrees(*ring), np.array(grid.from_degrees(*centre))[..., None]
            )
            return sum(  # type: ignore[return-value]
                at_nodes.take(corner[cell], axis=1) * weight[:, None]
                for corner, weight in zip(corners, weights, strict=True)
            )


def _cell_and_rest(degrees: Floats) -> tuple[np.ndarray, Floats]:
    cell = np.floor(degrees / _LATTICE)
    return cell.astype(np.int64), degrees / _LATTICE - cell
