"""Count records, visits and species on a grid."""

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.diversity import ENOUGH_VISITS
from geotools.publish.result import Result
from geotools.records.aggregation import Aggregation, aggregate
from geotools.records.placing import Placed
from geotools.records.read.placed import read_placed
from geotools.records.read.reading import require_dates
from geotools.records.records import calendar, categories, counts
from geotools.records.spec import Aggregate
from geotools.records.tools.on_demand import OnDemand
from geotools.records.tools.reports import aggregate_report, aggregate_styles


def run(options: Aggregate) -> Result:
    placed = read_placed(options, options, options.area)
    if options.period:
        require_dates(placed.records, "--period")
    return counted_result(placed, aggregate(placed, options.period), options.period)


def counted_result(placed: Placed, counted: Aggregation, period: str | None = None) -> Result:
    """The last of its notes says what a visit is."""
    records, grid = placed.records, placed.grid
    unit, meaning = _visit_meaning(counted)
    summary = {"grid": grid.name, **counted.totals, "visit_unit": unit}
    return Result(
        counted.cells,
        records.rows(),
        lambda: aggregate_report(counted.cells, summary, meaning),
        summary,
        checks=_visits_check(counted.cells),
        notes=[*records.notes, meaning],
        outputs=OnDemand("visits", counted.visits, counted.totals["visits"]),
        styles=aggregate_styles(unit, "period" if period else None),
    )


def _visits_check(cells: pd.DataFrame) -> list[Check]:
    estimated = cells["chao2"].notna()
    if not estimated.any():
        return []
    few = int((estimated & ~cells["enough_visits"]).sum())
    message = (
        f"Of {estimated.sum():,} cells with a Chao2 and a coverage, {few:,} have fewer than "
        f"{ENOUGH_VISITS} visits, which is too few to trust either; see enough_visits."
    )
    if 2 * few > estimated.sum():
        return [Check("enough_visits", "warn", f"{message} A coarser --grid has more in a cell.")]
    return [Check("enough_visits", "pass", message)]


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
