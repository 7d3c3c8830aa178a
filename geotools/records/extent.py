"""Where an area or a set of records lies, as far as the choice of a grid needs to know."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geotools.core.earth import Floats
from geotools.core.ground import WGS84, ground_crs
from geotools.grids.grid import ground_km2
from geotools.grids.suiting import suited_grid
from geotools.records.placing import decode, reject_unknown_codes
from geotools.records.records import Records, categories

_SAMPLE = 5_000


@dataclass(frozen=True)
class Extent:
    """Some places that span it, and the surface that cells are to cover."""

    x: Floats
    y: Floats
    crs: CRS
    surface: gpd.GeoSeries

    @classmethod
    def of_area(cls, area: gpd.GeoSeries) -> Self:
        outline = shapely.segmentize(area.iloc[0], area.iloc[0].envelope.length / 200)
        points = shapely.get_coordinates(outline)
        x, y = points[:: len(points) // _SAMPLE + 1].T
        return cls(x, y, area.crs, area)

    @classmethod
    def of_records(cls, records: Records) -> Self:
        if "x" in records and np.isfinite(records["x"][records.kept]).any():
            x, y, crs = records["x"][records.kept], records["y"][records.kept], records.crs
        else:
            cells = decode(categories(records["cell"]), WGS84)
            reject_unknown_codes(records, np.isnan(cells.side))
            records.require_some(f"{records.name} has no coordinates, and no code of a known grid.")
            x, y, crs = cells.x, cells.y, WGS84
        # A stray record on another continent would pull the projection away, and skew every cell.
        (west, east), (south, north) = (
            np.nanquantile(axis, [0.01, 0.99], method="nearest") for axis in (x, y)
        )
        within = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        some = within[:: len(within) // _SAMPLE + 1]
        box = gpd.GeoSeries([shapely.box(west, south, east, north)], crs=crs)
        return cls(x[some], y[some], crs, box)

    def flat_crs(self) -> CRS:
        """Return the map on which plain squares and hexagons lie."""
        west, south, east, north = self.surface.total_bounds
        corners = gpd.points_from_xy([west, east], [south, north])
        return ground_crs(gpd.GeoSeries(corners, crs=self.crs))

    def suited_grid(self) -> str:
        square_metres = 1e6 * float(ground_km2(self.surface).sum())
        return suited_grid(square_metres, self.x, self.y, self.crs, self.flat_crs())
