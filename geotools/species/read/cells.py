"""Read the records into the cells to map, which are a grid's or the user's own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.gis.layers import read_layer
from geotools.grids.cells import cell_layer
from geotools.grids.grid import NO_CELL
from geotools.records.placing import positions_in
from geotools.records.read.placed import read_placed
from geotools.species.read.gridded import Gridded, read_gridded
from geotools.species.spec import SpeciesMaps
from geotools.tables.fill_values import measurements
from geotools.tables.table import Table

_MOST_CLASSES = 50


def read_cells(options: SpeciesMaps) -> tuple[Gridded, pd.DataFrame]:
    """Return the records in their cells, and the cells' own covariates."""
    if options.cells is None:
        if options.covariates:
            raise InputError("--covariates names columns of --cells. Give that too.")
        gridded = read_gridded(options, options, options.area)
        return gridded, pd.DataFrame(index=gridded.cells.index)
    if options.grid.lower() != "auto" or options.grid_layer is not None:
        raise InputError("Give either --cells or a --grid, not both.")
    table = read_layer(options.cells, "the cells", options)
    table = table.where(table.frame.geom_type.notna() & ~table.frame.is_empty)
    names = [table.require(name, option="--covariates") for name in options.covariates]
    values = {name: _covariate(table, name) for name in names}
    placed = read_placed(options, replace(options, grid_layer=options.cells), options.area)
    inner = table.frame.representative_point()
    keys = placed.grid.locate(inner.x.to_numpy(), inner.y.to_numpy(), inner.crs)
    if placed.area:
        cells, position = placed.cells()
    else:
        placed.require_some()
        cells = cell_layer(placed.grid, np.unique(keys[keys != NO_CELL]))
        position = positions_in(cells, placed.keys)
    covariates = pd.DataFrame(values, index=keys).groupby(level=0).first().reindex(cells.index)
    gridded = Gridded(placed.records, placed.grid, cells.reset_index(drop=True), position)
    return gridded, covariates.reset_index(drop=True)


def _covariate(table: Table, name: str) -> object:
    """Return a column as classes if most of it is words, and otherwise as numbers."""
    text = table.text(name)
    if 2 * pd.notna(table.numbers(name, junk_is_blank=True)).sum() >= text.count():
        return measurements(table, name)
    if text.nunique() > _MOST_CLASSES:
        raise InputError(
            f"--covariates {name!r} holds {text.nunique():,} different words. A covariate is a "
            f"number, or one of at most {_MOST_CLASSES} classes."
        )
    return text.array
