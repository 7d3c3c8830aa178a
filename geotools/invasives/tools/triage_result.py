"""The result that ``credibility`` and ``credibility-update`` share: scores, queue, map, surface."""

from functools import cache

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.core.surface import Surface
from geotools.invasives.checks import verdict_check
from geotools.invasives.model import Model
from geotools.invasives.read.dates import parse_day
from geotools.invasives.read.model_file import SavedModel
from geotools.invasives.read.sightings import SightingTable
from geotools.invasives.shapes import score_surface
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, as_dates
from geotools.invasives.spec import Triage
from geotools.invasives.tools.triage_map import field_map
from geotools.invasives.tools.triage_report import credibility_report
from geotools.invasives.triage import BREAKS, checked_places, queues, triage
from geotools.publish.content import Style
from geotools.publish.result import Result

_VERDICTS = {"confirmed": CONFIRMED, "rejected": REJECTED, "unchecked": UNCHECKED}


def triage_result(options: Triage, source: SightingTable, saved: SavedModel) -> Result:
    """Score a table's sightings. The whole model is scored only for an output that needs it."""
    model = saved.model
    day = parse_day(options.date, "--date")
    scores = triage(model, source.sightings)
    flags = source.dates.flags(source.sightings)
    scores["date_flag"] = flags.astype("str")
    queue = cache(lambda: queues(model, saved.ids, options.queue_size))
    ranked_by = "probability" if model.has_verdicts else "credibility"
    label = "Chance of confirmation" if model.has_verdicts else "Credibility index (0–1)"
    flagged = {flag: count for flag, count in flags.value_counts().items() if count}
    result = Result(
        source.table.with_columns(_row_for_row(scores, source), options.prefix),
        source.rows,
        lambda: credibility_report(model, queue()),
        summary={
            "ranked_by": ranked_by,
            "verdicts": {
                name: model.sightings.count(verdict) for name, verdict in _VERDICTS.items()
            },
            "clusters": len(model.hives.centres),
            "date_flags": flagged,
        },
        checks=[verdict_check(model)],
        notes=source.notes + [f"{count:,} reports: {flag}." for flag, count in flagged.items()],
        styles={"output": Style(options.prefix + ranked_by, label, breaks=BREAKS[ranked_by])},
    )
    if options.queue:
        result.outputs["queue"] = queue()
    if options.map:
        from geotools.publish.webmap import render_web_map

        result.outputs["map"] = render_web_map(field_map(queue(), checked_places(model)))
    if options.surface:
        result.outputs["surface"] = _surface(model, day, options.cell_size, result.notes)
        result.styles["surface"] = Style("credibility", "Credibility index (0–1)")
    return result


def _row_for_row(scores: pd.DataFrame, source: SightingTable) -> pd.DataFrame:
    if (source.sighting_of_row >= 0).all():
        return scores.take(source.sighting_of_row)
    nullable = scores.astype({"rank": "Int64", "new_area": "boolean"})
    return nullable.reindex(source.sighting_of_row).fillna({"reason": "No usable position."})


def _surface(model: Model, day: float | None, cell_size: float | None, notes: list[str]) -> Surface:
    if day is None:
        day = np.fmax.reduce(model.sightings.arrived)
        if np.isnan(day):
            raise InputError("No report has a date, so --surface needs a --date.")
        notes.append(f"The surface is for {as_dates(day)}, the day of the latest report.")
    return score_surface(model, day, cell_size)
