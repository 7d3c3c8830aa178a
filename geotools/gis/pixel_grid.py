"""Where a raster's pixels lie on the ground, and how large they are there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from affine import Affine
from pyproj import CRS, Transformer

from geotools.core import earth
from geotools.core.earth import Extent, Floats, Geometries
from geotools.core.ground import is_local, transformer
from geotools.gis import edges
from geotools.gis.edges import Edges

# Pixel areas are interpolated over at most this many metres, which is right to about 1e-5.
_AREA_STEP = 50_000.0
# Degrees kept around a raster: more than the largest window, less than upsets a projection.
_MARGIN = 10.0
# EPSG's codes for the longitude of a projection's origin, in its several guises.
_ORIGIN_PARAMETERS = ("8802", "8812", "8822", "8833")


@dataclass(frozen=True)
class PixelGrid:
    """A raster's frame. Pixel coordinates are x in columns and y in rows, from its corner."""

    crs: CRS
    transform: Affine
    width: int
    height: int

    @cached_property
    def meridian(self) -> float:
        """The longitude in the middle of the raster's map of the world."""
        if self.crs.is_geographic:
            return (
                self.transform.c
                + (self.transform.a * self.width + self.transform.b * self.height) / 2
            )
        operation = (self.crs.source_crs if self.crs.is_bound else self.crs).coordinate_operation  # type: ignore[union-attr]
        parameters = operation.params if operation else []
        origins = (p for p in parameters if p.code in _ORIGIN_PARAMETERS)
        return next(
            (float(np.degrees(float(p.value) * p.unit_conversion_factor)) for p in origins), 0.0
        )

    @cached_property
    def extent(self) -> Extent:
        """The degrees around the raster. Beyond them a regional map may fold over itself."""
        lattice = np.meshgrid(np.linspace(0, self.width, 33), np.linspace(0, self.height, 33))
        east, north = self._to_degrees.transform(*_applied(self.transform, *lattice))
        if not np.isfinite([east, north]).all():
            return self.meridian - 180, -90, self.meridian + 180, 90
        east = earth.nearest_turn(east, self.meridian)
        margin = _MARGIN / np.cos(np.radians(min(np.abs(north).max(), 89)))
        first, last = east.min() - margin, east.max() + margin
        if first < self.meridian - 180 or last > self.meridian + 180:
            first, last = self.meridian - 180, self.meridian + 180
        return first, max(north.min() - _MARGIN, -90), last, min(north.max() + _MARGIN, 90)

    def from_map(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return _applied(~self.transform, x, y)

    def from_degrees(self, longitude: Floats, latitude: Floats) -> tuple[Floats, Floats]:
        return self.from_map(*earth.from_degrees(longitude, latitude, self.crs))

    def outline(self, polygons: Geometries, crs: CRS) -> Edges:
        """Return the edges of polygons in pixel coordinates."""
        if crs.is_geographic or not (is_local(crs) or crs == self.crs):
            polygons = earth.reproject(polygons, crs, self.crs, self.extent)
        x0, y0, x1, y1, window, part = edges.of_polygons(polygons)
        start, end = self.from_map(x0, y0), self.from_map(x1, y1)
        if self.transform.determinant < 0:
            start, end = end, start
        return Edges(*start, *end, window, part)

    def area_at(self, x: Floats, y: Floats) -> Floats:
        """Return the ground area of a pixel centred on each position, over its area on the map.

        It is 1 where a position lies off the map of the world.
        """
        if is_local(self.crs):
            return np.ones(np.shape(x))
        step = 0.25
        around = np.stack([x - step, x + step, x, x]), np.stack([y, y, y - step, y + step])
        left, right, up, down = earth.geocentric(
            *self._to_degrees.transform(*_applied(self.transform, *around))
        )
        area = np.linalg.norm(np.cross(right - left, down - up), axis=-1) / (2 * step) ** 2
        return np.where(np.isfinite(area), area / self.side**2, 1.0)

    def areas(self, column: int, row: int, width: int, height: int) -> Floats:
        """Return ``area_at`` for every pixel of a block."""
        (x, across), (y, down) = self._nodes(width), self._nodes(height)
        return down @ self.area_at(*np.meshgrid(x + column + 0.5, y + row + 0.5)) @ across.T

    def _nodes(self, size: int) -> tuple[Floats, Floats]:
        """Return a few of so many pixels, and the matrix that interpolates between them."""
        count = min(size, 2 + int(size * self.side / _AREA_STEP))
        nodes = np.linspace(0, size - 1, count)
        spacing = max(size - 1, 1) / max(count - 1, 1)
        return nodes, np.maximum(1 - np.abs(np.arange(size)[:, None] - nodes) / spacing, 0)

    @cached_property
    def side(self) -> float:
        """A pixel's side on the map, in metres."""
        return np.sqrt(abs(self.transform.determinant)) * earth.unit_metres(self.crs)

    @cached_property
    def _to_degrees(self) -> Transformer:
        return transformer(self.crs, earth.degrees_of(self.crs))


def _applied(move: Affine, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    with np.errstate(invalid="ignore"):
        return move.a * x + move.b * y + move.c, move.d * x + move.e * y + move.f
