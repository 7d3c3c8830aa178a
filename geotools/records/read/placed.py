"""Read the records, the grid and the area that the options ask for, and put them together."""

from functools import cache

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.gis.layers import read_area
from geotools.grids.cells import cells_over
from geotools.records.placing import OUTSIDE, Area, Placed, place
from geotools.records.read.grids import read_grid
from geotools.records.read.reading import open_records, read_records
from geotools.records.spec import AreaFilter, GridOptions, RecordOptions


def read_placed(options: RecordOptions, layout: GridOptions, area: Source | None) -> Placed:
    """Return the records on their grid. One that is too coarse for its cell is left out."""
    file = open_records(options)
    # The grid and area come first, so that a mistake in them shows before a long read.
    load = cache(lambda: read_records(file))
    require_area(layout, area)
    outline = None if area is None else read_area(area, "the area", layout)
    grid, notes = read_grid(layout, outline, load)
    bounds = None if outline is None else Area(outline, cells_over(grid, outline))
    records = load()
    records.notes += notes
    return Placed(
        records, grid, bounds, place(records, grid, OUTSIDE if bounds else "outside the grid")
    )


def require_area(options: AreaFilter, area: Source | None) -> None:
    if options.area_where is not None and area is None:
        raise InputError("--area-where chooses among the polygons of --area. Give that too.")
