"""detection-rates: each species' rate in the lowest and the highest quartile of observers."""

from functools import partial

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.io.cells import name_key
from geotools.io.checklists import (
    OBSERVER,
    covered_lists,
    read_checklists,
    read_pairs,
    require_empty_lists,
)
from geotools.io.table import Table
from geotools.io.tables import read_table
from geotools.observers.rates import detection_rates, likeness, logit_quadratic, quartiles
from geotools.observers.selection import (
    EVERYWHERE,
    by_region,
    list_faults,
    regional_summary,
    stacked,
)
from geotools.publish.reports.detection_rates import rates_report
from geotools.specs.observers import DetectionRates
from geotools.tools.result import Result

_MARKED = 20
_FEWEST_OBSERVERS = 10


def run(options: DetectionRates) -> Result:
    skill = read_table(options.skill, "the skill table")
    table, lists = read_checklists(options, needs_ids=True)
    require_empty_lists(table)
    if (
        (region := skill.find("region"))
        and options.regions is None
        and options.region_field is None
    ):
        # Skill that was estimated by region can only be compared by region.
        lists["region"] = _regions_named(table, skill.names(region))
    lists["quartile"] = _quartiles(skill, lists)
    rows, notes = table.rows(), list[str]()
    faults = list_faults(lists) | {
        "with no checklist id": lists["checklist"].isna(),
        "by an observer with no index": lists["quartile"].isna(),
    }
    lists = lists[rows.keep(faults)]
    if lists.empty:
        raise InputError(
            f"No checklist can be used: {rows.reasons()}. "
            f"Use the checklists and regions from which {skill.name} was estimated."
        )
    pairs, detection_rows = read_pairs(options.detections, lists)
    lists = covered_lists(table, lists, pairs, rows)
    rates = by_region(partial(_rates, options, pairs), lists, rows, notes)
    summaries = {
        region: _summary(own, lists[lists["region"] == region]) for region, own in rates.items()
    }
    summary = regional_summary(summaries) | {"detections": detection_rows.as_dict()}
    report = partial(rates_report, rates, summaries, options)
    return Result(stacked(rates), rows, report, summary, [_check(summaries)], notes)


def _regions_named(table: Table, regions: pd.Series) -> pd.Series:
    """Return the checklists' regions, from the one column that holds those of the skill table."""
    wanted = {name_key(region) for region in regions.dropna().unique()}
    found = [
        column
        for column in table.frame.columns.drop("geometry", errors="ignore")
        if wanted <= {name_key(value) for value in table.text(column).dropna().unique().tolist()}
    ]
    # Numbered regions could be matched by chance, by a column of counts.
    if len(found) == 1 and not all(region.isdigit() for region in wanted):
        return table.names(found[0])
    return table.names(table.require("region", option="--region-field"))


def _quartiles(skill: Table, lists: pd.DataFrame) -> np.ndarray:
    region = skill.find("region")
    regions = skill.names(region) if region else pd.Series(EVERYWHERE, skill.frame.index)
    if column := skill.find("quartile"):
        quartile = pd.Series(skill.numbers(column))
    else:
        index = pd.Series(skill.numbers(skill.require("sac_index")))
        quartile = index.dropna().groupby(regions).transform(quartiles).reindex(index.index)
    keys = _keys(regions, skill.names(skill.require(*OBSERVER)))
    for position in np.flatnonzero(keys.duplicated())[:1]:
        raise InputError(f"{skill.row(position)} repeats an observer. Give each one row a region.")
    wanted = _keys(lists["region"] if region else EVERYWHERE, lists["observer"])
    return quartile.set_axis(keys).reindex(wanted).to_numpy()


def _keys(region: pd.Series | str, observer: pd.Series) -> pd.Index:
    return pd.Index((region + "\t" + observer).str.lower())


def _rates(options: DetectionRates, pairs: pd.DataFrame, lists: pd.DataFrame) -> pd.DataFrame:
    rates = detection_rates(lists, pairs, options.min_rate, options.resamples, options.seed)
    return rates.assign(likeness=likeness(rates, _MARKED))


def _summary(rates: pd.DataFrame, lists: pd.DataFrame) -> dict:
    groups = {"low": lists[lists["quartile"] == 1], "high": lists[lists["quartile"] == 4]}
    return {
        "species": len(rates),
        "species_higher": int((rates["rate_high"] > rates["rate_low"]).sum()),
        "species_clearly_higher": int((rates["rate_high_lower"] > rates["rate_low_upper"]).sum()),
        "logit_quadratic": logit_quadratic(rates),
        "observers": {name: group["observer"].nunique() for name, group in groups.items()},
        "checklists": {name: len(group) for name, group in groups.items()},
    }


def _check(summaries: dict[str, dict]) -> Check:
    fewest = min(min(summary["observers"].values()) for summary in summaries.values())
    message = f"The smallest quartile has {fewest:,} observers."
    if fewest >= _FEWEST_OBSERVERS:
        return Check("observers", "pass", message)
    advice = (
        "Resampling so few gives intervals that are too narrow. Use more data or wider regions."
    )
    return Check("observers", "warn", f"{message} {advice}")
