"""The ``richness-map`` tool."""

from dataclasses import replace
from functools import partial

import pandas as pd
from pyproj import CRS

from geotools.core.ground import ground_crs
from geotools.gis.cell_tables import read_cells
from geotools.publish.result import Result
from geotools.richness import spec as specs
from geotools.richness.finished_map import RichnessMap, map_richness
from geotools.richness.fitting import X, Y
from geotools.richness.intensity_columns import FROM_OTHERS
from geotools.richness.tools.map_report import caution, richness_report, richness_style
from geotools.richness.tools.model_inputs import (
    counting_of,
    place_frame,
    roles_of,
    settings_of,
    visit_frame,
    with_observers_and_seasons,
)
from geotools.richness.tools.saved_models import RichnessModel, with_model
from geotools.richness.visits import OBSERVER, Roles
from geotools.tables.table import Table


def run(options: specs.RichnessMap) -> Result:
    places, mapped, crs = fitted_map(options)
    model = RichnessModel.of(mapped, crs, "richness-map")
    return with_model(map_result(places, mapped, options.prefix), model, options.model)


def map_result(places: Table, mapped: RichnessMap, prefix: str) -> Result:
    table = places.with_columns(mapped.columns, prefix)
    return Result(
        table,
        mapped.rows,
        partial(richness_report, mapped, mapped.columns.set_geometry(table.geometry)),
        summary=mapped.summary(),
        checks=mapped.checks,
        notes=mapped.notes,
        styles={"output": richness_style(prefix=prefix, caution=caution(mapped))},
    )


def fitted_map(options: specs.VisitModel) -> tuple[Table, RichnessMap, CRS]:
    """Read the visits and fit them; return the predicted places, the map, and its CRS."""
    roles = roles_of(options, options.exposure, options.observer_field)
    cells = None if options.cells is None else read_cells(options.cells, "the cells", options)
    visits = read_cells(options.visits, "the visits", options, cells)
    crs = ground_crs((visits if cells is None else cells).frame)
    frame = visit_frame(visits, cells, crs, roles, options)
    notes: list[str] = []
    frame, roles = with_observers_and_seasons(visits, frame, roles, options, notes)
    places = _distinct_sites(visits, frame, roles, options) if cells is None else cells
    place_columns = place_frame(places, crs, roles, frame, settings_of(options))
    mapped = map_richness(
        frame,
        visits.rows(),
        place_columns,
        roles,
        counting_of(options),
        settings_of(options),
        options.folds,
    )
    mapped.model.lists.notes += notes
    return places, mapped, crs


def _distinct_sites(
    visits: Table, frame: pd.DataFrame, roles: Roles, options: specs.VisitModel
) -> Table:
    """Return a row for each site, with the columns that describe the site and not the visit."""
    observer = options.observer_field or (roles.observers and OBSERVER)
    of_visit = [options.response, *roles.of_visit, *([observer] if observer else [])]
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
        column = visits.require(roles.sampling)
        sites = sites.drop(columns=f"{column}{FROM_OTHERS}", errors="ignore")
        sites[column] = means.array[first]
    return replace(visits, frame=sites)
