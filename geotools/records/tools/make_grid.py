"""Make the cells of a grid over an area."""

import shapely

from geotools.gis.layers import area_of, read_area_layer
from geotools.grids.cells import cells_over
from geotools.publish.result import Result
from geotools.records.read.grids import read_grid
from geotools.records.spec import MakeGrid
from geotools.records.tools.reports import INSIDE, grid_report


def run(options: MakeGrid) -> Result:
    table = read_area_layer(options.area, "the area", options)
    area, rows = area_of(table, "the area"), table.rows()
    rows.keep({"no polygon": shapely.get_dimensions(table.frame.geometry.array) < 2})
    grid, notes = read_grid(options, area)
    cells = cells_over(grid, area).reset_index(drop=True)
    summary = {
        "grid": grid.name,
        "crs": cells.crs.to_string(),
        "cells": len(cells),
        "border_cells": int((cells["inside"] < 1).sum()),
        "area_km2": float(cells["inside"] @ cells["area_km2"]),
    }
    return Result(
        cells,
        rows,
        lambda: grid_report(cells, summary),
        summary,
        notes=notes,
        styles={"output": INSIDE},
    )
