"""detection-rates: each species' rate in the lowest and the highest quartile of observers."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.observers.rates import (
    LEAST_ALIKE,
    MOST_ALIKE,
    detection_rates,
    length_ratio,
    likeness,
    quartiles,
    rates_summary,
)
from geotools.observers.read.checklists import read_checklists, require_empty_lists
from geotools.observers.read.columns import CHECKLIST, OBSERVER, SPECIES_COUNT
from geotools.observers.read.detections import covered_lists, read_pairs
from geotools.observers.selection import (
    EVERYWHERE,
    by_region,
    list_faults,
    of_region,
    regional_summary,
    stacked,
)
from geotools.observers.spec import DetectionRates
from geotools.publish.colours import CATEGORIES, MUTED, OUTLINE, RULE
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.tables.text_values import name_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKED = 20
_FEWEST_OBSERVERS = 10
_HEADINGS = {
    "species": "Species",
    "rate_low": "Lowest quartile",
    "rate_high": "Highest quartile",
    "ratio": "Ratio",
}


def run(options: DetectionRates) -> Result:
    skill = read_table(options.skill, "the skill table")
    source, lists = read_checklists(options, [CHECKLIST, SPECIES_COUNT])
    table = source.table
    require_empty_lists(source)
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
    pairs, detection_rows = read_pairs(options.detections, options, lists)
    lists = covered_lists(source, lists, pairs, rows)
    rates = by_region(partial(_rates, options, pairs), lists, rows, notes)
    summaries = {}
    for region, own in rates.items():
        compared = lists[lists["region"] == region]
        ratio = length_ratio(compared, pairs, options.resamples, options.seed)
        summaries[region] = rates_summary(own, compared) | {
            "list_length_ratio": ratio,
            "distinct_observers": _distinct(skill, region),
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
    keys = _keys(regions, skill.names(skill.require(*OBSERVER.usual)))
    for position in np.flatnonzero(keys.duplicated())[:1]:
        raise InputError(f"{skill.row(position)} repeats an observer. Give each one row a region.")
    wanted = _keys(lists["region"] if region else EVERYWHERE, lists["observer"])
    return quartile.set_axis(keys).reindex(wanted).to_numpy()


def _distinct(skill: Table, region: str) -> int | None:
    """Count a region's observers whom the skill table tells from the average, if it says."""
    if (column := skill.find("distinct")) is None:
        return None
    regions = skill.find("region")
    own = skill.names(regions).str.lower() == region.lower() if regions else True
    return int((skill.flags(column).fillna(False) & own).sum())


def _keys(region: pd.Series | str, observer: pd.Series) -> pd.Index:
    return pd.Index((region + "\t" + observer).str.lower())


def _rates(options: DetectionRates, pairs: pd.DataFrame, lists: pd.DataFrame) -> pd.DataFrame:
    rates = detection_rates(lists, pairs, options.min_rate, options.resamples, options.seed)
    return rates.assign(likeness=likeness(rates, _MARKED))


def _check(summaries: dict[str, dict]) -> Check:
    fewest = min(min(summary["observers"].values()) for summary in summaries.values())
    message = f"The smallest quartile has {fewest:,} observers."
    if fewest >= _FEWEST_OBSERVERS:
        return Check("observers", "pass", message)
    advice = (
        "Resampling so few gives intervals that are too narrow. Use more data or wider regions."
    )
    return Check("observers", "warn", f"{message} {advice}")


def rates_report(
    rates: dict[str, pd.DataFrame], summaries: dict[str, dict], options: DetectionRates
) -> Report:
    answer = [of_region(region, _answer(summary)) for region, summary in summaries.items()]
    sections = [
        Section(region or "Rates by species", _blocks(table, summaries[region]))
        for region, table in rates.items()
    ]
    return Report(
        answer,
        sections,
        caution="These are raw shares of checklists. The quartiles may also differ in where and "
        "how long they search, and they were formed from the same lists.",
        methods="Following Kelling et al. (2015), we compared the share of complete checklists "
        "that reported each species between observers in the lowest and highest quartiles of the "
        f"SAC index, for species on at least {100 * options.min_rate:g}% of checklists. The 95% "
        f"intervals are percentiles of {options.resamples} bootstrap samples of observers.",
    )


def _answer(summary: dict) -> str:
    ratio = summary["list_length_ratio"]
    counts = (
        f"The highest quartile of observers lists {summary['species_higher']} of "
        f"{summary['species']} species more often than the lowest; for "
        f"{summary['species_clearly_higher']}, the two 95% intervals do not overlap."
    )
    if summary["distinct_observers"] == 0:
        return (
            "We cannot tell which species depend on skill: no observer differs clearly from the "
            f"average, so the quartiles may be formed by chance. {counts}"
        )
    if not np.isfinite(ratio["lower"]):
        return f"With so few observers we cannot tell how much skill matters. {counts}"
    return (
        f"{counts} Its lists hold {ratio['estimate']:.2f} times as many species (95% interval "
        f"{ratio['lower']:.2f} to {ratio['upper']:.2f})."
    )


def _blocks(rates: pd.DataFrame, summary: dict) -> list[Block]:
    blocks: list[Block] = [
        Chart(
            "Each species' share of checklists, with 95% intervals. The grey line marks equal "
            "rates; the red one is a quadratic fitted to their logits.",
            partial(_draw_pairs, rates, summary["logit_quadratic"]),
            (6.0, 4.8),
        )
    ]
    for mark, step in ((MOST_ALIKE, 1), (LEAST_ALIKE, -1)):
        marked = rates[rates["likeness"] == mark].iloc[::step]
        if len(marked):
            caption = f"The {len(marked)} species whose rates are {mark}, by their ratio."
            size = (7.0, 1.2 + 0.24 * len(marked))
            blocks.append(Chart(caption, partial(_draw_bars, marked), size))
    table = rates[list(_HEADINGS)].round(3).rename(columns=_HEADINGS)
    return [*blocks, Listing("The share of checklists with each species, most alike first.", table)]


def _spread(rates: pd.DataFrame, column: str) -> np.ndarray:
    rate = rates[column]
    return np.maximum([rate - rates[f"{column}_lower"], rates[f"{column}_upper"] - rate], 0)


def _draw_pairs(rates: pd.DataFrame, quadratic: dict[str, float] | None, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Rate, lowest quartile", ylabel="Rate, highest quartile")
    low, high = rates["rate_low"], rates["rate_high"]
    across, up = _spread(rates, "rate_low"), _spread(rates, "rate_high")
    axes.errorbar(low, high, up, across, fmt="o", markersize=3.5, ecolor=RULE, elinewidth=1)
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
    if quadratic:
        inner = low[(low > 0) & (low < 1)]
        along = np.linspace(inner.min(), inner.max(), 200)
        logit = np.polyval(list(quadratic.values())[::-1], np.log(along / (1 - along)))
        axes.plot(along, 1 / (1 + np.exp(-logit)), color=OUTLINE, zorder=3)


def _draw_bars(rates: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Share of checklists")
    place = np.arange(len(rates))
    for shift, column, colour in ((-0.2, "rate_low", 1), (0.2, "rate_high", 0)):
        axes.barh(
            place + shift,
            rates[column],
            height=0.4,
            xerr=_spread(rates, column),
            color=CATEGORIES[colour],
            error_kw={"elinewidth": 0.7},
            label=_HEADINGS[column],
        )
    axes.set_yticks(place, rates["species"])
    axes.set_ylim(len(rates) - 0.4, -0.6)
    figure.legend(loc="outside upper right", ncols=2)
