"""Count records, visits and species on a grid."""

from functools import cache

import geopandas as gpd
import numpy as np
import shapely

from geotools.core.errors import InputError
from geotools.core.ground import WGS84
from geotools.gis.layers import read_area
from geotools.grids.cells import cells_over
from geotools.publish.result import Result
from geotools.records.aggregation import Aggregation, Area, aggregate
from geotools.records.placing import decode
from geotools.records.read.grids import read_grid
from geotools.records.read.reading import open_records, read_records, require_dates
from geotools.records.records import Records, calendar, categories, counts
from geotools.records.spec import Aggregate
from geotools.records.tools.on_demand import OnDemand
from geotools.records.tools.reports import aggregate_report, aggregate_styles


def run(options: Aggregate) -> Result:
    file = open_records(options)
    # The grid and area come first, so that a mistake in them shows before a long read.
    load = cache(lambda: read_records(file))
    outline = None if options.area is None else read_area(options.area, "the area", options)
    grid = read_grid(options, lambda: _extent(load()) if outline is None else outline)
    area = None if outline is None else Area(outline, cells_over(grid, outline))
    records = load()
    if options.period:
        require_dates(records, "--period")
    counted = aggregate(records, grid, area, options.period)
    unit, meaning = _visit_meaning(counted)
    summary = {"grid": grid.name, **counted.totals, "visit_unit": unit}
    return Result(
        counted.cells,
        records.rows(),
        lambda: aggregate_report(counted.cells, summary, meaning),
        summary,
        notes=[*records.notes, meaning],
        outputs=OnDemand("visits", counted.visits, counted.totals["visits"]),
        styles=aggregate_styles(unit),
    )


def _extent(records: Records) -> gpd.GeoSeries:
    if "x" in records and np.isfinite(records["x"][records.kept]).any():
        x, y, crs = records["x"][records.kept], records["y"][records.kept], records.crs
    else:
        cells = decode(categories(records["cell"]), WGS84)
        if not cells.grids:
            raise InputError(f"{records.name} has no coordinates, and no code of a known grid.")
        x, y, crs = cells.x, cells.y, WGS84
    # A stray record on another continent would pull the projection away, and skew every cell.
    (west, east), (south, north) = (
        np.nanquantile(axis, [0.01, 0.99], method="nearest") for axis in (x, y)
    )
    return gpd.GeoSeries([shapely.box(west, south, east, north)], crs=crs)


def _visit_meaning(counted: Aggregation) -> tuple[str, str]:
    """Return what to call a visit in a legend, and a sentence on what it is in these records."""
    blocks = counted.counts.visits
    visits = blocks[0]
    party = " and party of observers" if "observer" in visits else ""
    if "date" not in visits:
        unit = "recorded cell and observer" if party else "recorded cell"
        return unit, f"The records have no dates, so a visit is one cell{party}."
    dates = categories(visits["date"].values)
    weights = np.sum([counts(block["date"].values) for block in blocks], axis=0)
    spans = {"day": 10, "month": 7, "year": 4}
    vaguer = {span: weights[calendar(dates, digits).isna()].sum() for span, digits in spans.items()}
    span = next((span for span in spans if vaguer[span] <= weights.sum() / 2), "year")
    meaning = f"A visit is one cell{',' if party else ' and'} {span}{party}."
    if vaguer[span]:
        meaning += f" Visits with a vaguer date ({vaguer[span]:,}) may pool several outings."
    return "visit" if span == "day" else f"recorded cell-{span}", meaning
