"""The result that ``credibility`` and ``credibility-update`` share: scores, queue, map, surface."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.surface import Surface
from geotools.invasives.checks import verdict_check
from geotools.invasives.model import Model
from geotools.invasives.read.dates import parse_day
from geotools.invasives.read.model_file import SavedModel
from geotools.invasives.read.sightings import SightingTable
from geotools.invasives.shapes import score_surface
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, as_dates, rows_by_species
from geotools.invasives.spec import Triage
from geotools.invasives.tools.triage_map import field_map
from geotools.invasives.tools.triage_report import credibility_report
from geotools.invasives.triage import BREAKS, checked_places, queues, stacked, triage
from geotools.publish.content import Style
from geotools.publish.result import Result

_VERDICTS = {"confirmed": CONFIRMED, "rejected": REJECTED, "unchecked": UNCHECKED}


def triage_result(options: Triage, source: SightingTable, saved: SavedModel) -> Result:
    """Score a table's sightings. The whole model is scored only for an output that needs it."""
    models, day = saved.models, parse_day(options.date, "--date")
    knows_range = any(model.has_verdicts for model in models.values())
    scores = _scores(models, source, knows_range)
    flags = source.dates.flags(source.sightings)
    scores["date_flag"] = flags.astype("str")
    flagged = {flag: count for flag, count in flags.value_counts().items() if count}

    @cache
    def queue() -> pd.DataFrame:
        size = options.queue_size
        return stacked({s: queues(m, saved.ids[s], size, knows_range) for s, m in models.items()})

    summary = _summary(list(models.values())) | {"date_flags": flagged}
    if len(models) > 1:
        summary["species"] = {species: _summary([own]) for species, own in models.items()}
    result = Result(
        source.table.with_columns(_row_for_row(scores, source), options.prefix),
        source.rows,
        lambda: credibility_report(models, queue()),
        summary=summary,
        checks=[_named(verdict_check(model), species, models) for species, model in models.items()],
        notes=source.notes + [f"{count:,} reports: {flag}." for flag, count in flagged.items()],
        styles={"output": _style(list(models.values()), options.prefix)},
    )
    if options.queue:
        result.outputs["queue"] = queue()
    if options.map:
        from geotools.publish.webmap import render_web_map

        checked = stacked({species: checked_places(own) for species, own in models.items()})
        result.outputs["map"] = render_web_map(field_map(queue(), checked))
    if options.surface:
        surface = result.outputs["surface"] = _surface(models, day, options.cell_size, result.notes)
        result.styles["surface"] = Style(next(iter(surface.bands)), "Credibility index (0–1)")
    return result


def _scores(models: dict[str, Model], source: SightingTable, knows_range: bool) -> pd.DataFrame:
    # A table with no rows still gets its columns.
    rows = rows_by_species(source.species) or {next(iter(models)): np.empty(0, np.intp)}
    return pd.concat(
        triage(models[species], source.sightings[own], knows_range).set_axis(own)
        for species, own in rows.items()
    ).sort_index()


def _summary(models: list[Model]) -> dict:
    return {
        "ranked_by": "probability" if any(m.has_verdicts for m in models) else "credibility",
        "calibrated": all(model.is_calibrated for model in models),
        "verdicts": {
            name: sum(model.sightings.count(verdict) for model in models)
            for name, verdict in _VERDICTS.items()
        },
        "clusters": sum(len(model.hives.centres) for model in models),
    }


def _named(check: Check, species: str, models: dict[str, Model]) -> Check:
    return replace(check, message=f"{species}: {check.message}") if len(models) > 1 else check


def _style(models: list[Model], prefix: str) -> Style:
    if all(model.is_calibrated for model in models):
        return Style(f"{prefix}probability", "Chance of confirmation", breaks=BREAKS["probability"])
    if any(model.has_verdicts for model in models):
        return Style(f"{prefix}rank", "Rank (1 is the likeliest)", "rank")
    return Style(f"{prefix}credibility", "Credibility index (0–1)", breaks=BREAKS["credibility"])


def _row_for_row(scores: pd.DataFrame, source: SightingTable) -> pd.DataFrame:
    if (source.sighting_of_row >= 0).all():
        return scores.take(source.sighting_of_row)
    nullable = scores.astype({"rank": "Int64", "new_area": "boolean"})
    rows = nullable.reindex(source.sighting_of_row).reset_index(drop=True)
    why = np.where(source.absent, "It states an absence.", "No usable position.")
    return rows.fillna({"reason": pd.Series(why)})


def _surface(
    models: dict[str, Model], day: float | None, cell_size: float | None, notes: list[str]
) -> Surface:
    if day is None:
        day = np.fmax.reduce(np.concatenate([own.sightings.arrived for own in models.values()]))
        if np.isnan(day):
            raise InputError("No report has a date, so --surface needs a --date.")
        notes.append(f"The surface is for {as_dates(day)}, the day of the latest report.")
    return score_surface(models, day, cell_size)
