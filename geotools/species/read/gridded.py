"""Read the records, and put them in the cells of a grid."""

from dataclasses import dataclass
from functools import cache

import geopandas as gpd

from geotools.declare.param import Source
from geotools.gis.layers import read_area
from geotools.grids.cells import cells_over
from geotools.grids.grid import Grid, Keys
from geotools.records.aggregation import _occupied
from geotools.records.placing import OUTSIDE, clip, place
from geotools.records.read.grids import read_grid
from geotools.records.read.reading import open_records, read_records
from geotools.records.records import Records
from geotools.records.spec import GridOptions, RecordOptions
from geotools.records.tools.aggregate import _extent
from geotools.species.visits import Visits, visits_of


@dataclass(frozen=True)
class Gridded:
    """Records, the cells (``cell``, ``inside``, ``area_km2``), and each record's position there."""

    records: Records
    grid: Grid
    cells: gpd.GeoDataFrame
    position: Keys

    def visits(self, by_party: bool = False) -> Visits:
        """Return the visits of the records that are still kept."""
        self.records.require_some(f"{self.records.name} holds no usable record.")
        return visits_of(self.records, self.position, len(self.cells), by_party)


def read_gridded(options: RecordOptions, layout: GridOptions, area: Source | None) -> Gridded:
    """Place records in every cell of an area or, without one, in the cells that hold any.

    A record that is obscured or too coarse for its cell is left out, with that reason.
    """
    file = open_records(options)
    # The grid and area come first, so that a mistake in them shows before a long read.
    load = cache(lambda: read_records(file))
    outline = None if area is None else read_area(area, "the area", options)
    grid = read_grid(layout, lambda: _extent(load()) if outline is None else outline)
    cells = None if outline is None else cells_over(grid, outline)
    records = load()
    keys = place(records, grid, "outside the grid" if outline is None else OUTSIDE)
    if cells is not None:
        position = clip(records, keys, cells, outline)
    records.require_some(
        f"{grid.name if outline is None else 'The area'} holds no usable record of {records.name}.",
        "Check the CRS of each input, that x and y are not swapped, and the size of the grid.",
    )
    if cells is None:
        cells, position = _occupied(grid, keys, records.kept)
    return Gridded(records, grid, cells.reset_index(drop=True), position)
