"""Read the records, and put them in the cells of a grid."""

from dataclasses import dataclass

import geopandas as gpd

from geotools.declare.param import Source
from geotools.grids.grid import Grid, Keys
from geotools.records.read.placed import read_placed
from geotools.records.records import Records
from geotools.records.spec import GridOptions, RecordOptions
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
    placed = read_placed(options, layout, area)
    cells, position = placed.cells()
    return Gridded(placed.records, placed.grid, cells.reset_index(drop=True), position)
