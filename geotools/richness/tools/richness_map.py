"""The ``richness-map`` tool."""

from dataclasses import replace
from functools import partial

import pandas as pd

from geotools.core.ground import ground_crs
from geotools.gis.cell_tables import read_cells
from geotools.publish.result import Result
from geotools.richness import spec as specs
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import X, Y
from geotools.richness.tools.map_report import caution, richness_report, richness_style
from geotools.richness.tools.model_inputs import (
    counting_of,
    place_frame,
    roles_of,
    settings_of,
    visit_frame,
)
from geotools.richness.visit_model import map_richness
from geotools.richness.visits import Roles
from geotools.tables.table import Table


def run(options: specs.RichnessMap) -> Result:
    places, mapped = fitted_map(options)
    return map_result(places, mapped, options.prefix)


def map_result(places: Table, mapped: RichnessMap, prefix: str) -> Result:
    table = places.with_columns(mapped.columns, prefix)
    return Result(
        table,
        mapped.rows,
        partial(richness_report, mapped, mapped.columns.set_geometry(table.geometry)),
        summary=mapped.summary(),
        checks=mapped.model.checks,
        notes=mapped.notes,
        styles={"output": richness_style(prefix=prefix, caution=caution(mapped))},
    )


def fitted_map(options: specs.VisitModel) -> tuple[Table, RichnessMap]:
    """Read the visits and fit them; return the places that were predicted, and the map."""
    roles = roles_of(options, options.exposure, options.observer_field)
    cells = None if options.cells is None else read_cells(options.cells, "the cells", options)
    visits = read_cells(options.visits, "the visits", options, cells)
    crs = ground_crs((visits if cells is None else cells).frame)
    frame = visit_frame(visits, cells, crs, roles, options, options.observer_field)
    places = _distinct_sites(visits, frame, roles, options) if cells is None else cells
    place_columns = place_frame(places, crs, roles, frame)
    mapped = map_richness(
        frame, visits.rows(), place_columns, roles, counting_of(options), settings_of(options)
    )
    return places, mapped


def _distinct_sites(
    visits: Table, frame: pd.DataFrame, roles: Roles, options: specs.VisitModel
) -> Table:
    """Return a row for each site, with the columns that describe the site and not the visit."""
    of_visit = [options.response, *roles.of_visit, *filter(None, [options.observer_field])]
    values = visits.frame.drop(columns=[*map(visits.require, of_visit)])
    site = frame.round({X: 3, Y: 3}).groupby([X, Y], sort=False).ngroup().to_numpy()
    first = (site >= 0) & ~pd.Series(site).duplicated().to_numpy()
    sites = values[first].copy()
    for column in values.columns.drop(values.geometry.name):
        # A blank at one visit does not make a column vary; another visit fills it in.
        text = visits.names(column)
        if (text.groupby(site).nunique() > 1).any():
            del sites[column]
        else:
            known = values[column].where(text.notna()).groupby(site).transform("first")
            sites[column] = known.array[first]
    if roles.sampling:
        means = frame[roles.sampling].groupby(site).transform("mean")
        sites[visits.require(roles.sampling)] = means.array[first]
    return replace(visits, frame=sites)
