"""The report of species-trends."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geotools.core.errors import in_prose
from geotools.publish import colours
from geotools.publish.breaks import class_limits
from geotools.publish.content import (
    Block,
    Chart,
    Gallery,
    Listing,
    Maps,
    Picker,
    Report,
    Section,
    SmallLines,
    SmallMaps,
    Style,
)
from geotools.species.trends.verdicts import FEWEST_CELLS, FEWEST_SEASONS, TOO_FEW, VERDICTS
from geotools.species.trends_spec import UNMODELLED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GAINS = Style("gains", "Species gained", blank_unless=UNMODELLED)
_LOSSES = Style("losses", "Species lost", blank_unless=UNMODELLED)
CHANGES_STYLE = Style(
    "net_change",
    "Species gained less lost",
    "diverging",
    blank_unless=UNMODELLED,
    themes=(_GAINS, _LOSSES),
)
_LATEST = Style(
    "occupancy",
    "Occupancy in the last period",
    breaks=(0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1),
    blank_unless=UNMODELLED,
)
_MOST_NAMED, _MOST_DRAWN = 5, 25
# Species times cells, which bounds the memory that the small maps take.
_MOST_MAPPED = 10_000_000
_HEADINGS = {
    "species": "Species",
    "verdict": "Verdict",
    "change": "Change (% a year)",
    "lower": "From",
    "upper": "To",
    "records": "Records",
    "cells": "Cells",
}
_METHODS = {
    "occupancy": (
        "Each species was fitted with an occupancy model. Occupancy had a linear trend, a random "
        "walk around it, a random effect of the cell, and an effect of the year in which the cell "
        "was first visited. Detection followed list length, the time of year and the year."
    ),
    "sparta": (
        "Each species was fitted with the random-walk occupancy model of Outhwaite et al. (2018), "
        "with list length in three classes, on the cells visited in more than one period. The "
        "posterior was found by quadrature and Laplace's method."
    ),
    "frescalo": (
        "Each species' time factors were found by Frescalo (Hill 2012), with a target frequency "
        "of 0.74 and a benchmark limit of 0.27, and a log-linear trend was fitted to them by "
        "quasi-likelihood."
    ),
}


def trends_report(
    table: pd.DataFrame,
    outputs: Mapping[str, Any],
    latest: pd.DataFrame,
    summary: Mapping[str, Any],
    sources: str,
) -> Report:
    order = table["verdict"].map(VERDICTS.index)
    steepness = table["change"].where(table["verdict"] != "increase", -table["change"])
    table = table.assign(order=order, steepness=steepness).sort_values(["order", "steepness"])
    fitted, years = (
        table.dropna(subset="change"),
        f"{summary['first_year']} to {summary['last_year']}",
    )
    listing = Listing(
        "The change in the share of cells occupied, with its 95% interval. The verdict allows for "
        "the number of species, so it can be uncertain though the interval leaves out 0.",
        table[list(_HEADINGS)].round(1).rename(columns=_HEADINGS),
        sortable=True,
    )
    sections, opening = [Section("All species", [listing])], []
    if len(fitted):
        opening = [_overview(fitted)]
        sections.append(Section("Each species", [_gallery(fitted, outputs, latest)]))
        sections += _totals(outputs)
    return Report(
        _answer(table, outputs["indicator"], summary, years),
        sections,
        opening=opening,
        methods=(
            f"Records from {years} were gathered into {summary['visits']:,} visits (a cell and a "
            f"date) to {summary['cells']:,} cells of {summary['grid']}. "
            f"{_METHODS[summary['method']]} A species needed records from {FEWEST_CELLS} cells, "
            f"and from {FEWEST_SEASONS} combinations of cell and period. Increases and declines "
            "were declared at a false discovery rate of 5% (Benjamini and Hochberg 1995). A "
            "species was called stable if its interval ruled out a loss of a quarter, or the "
            "matching gain, over the years covered (ten at least)."
        ),
        subtitle=f"{years}, in {summary['cells']:,} cells of the grid {summary['grid']}. {sources}",
    )


def _answer(
    table: pd.DataFrame, indicator: pd.DataFrame, summary: Mapping[str, Any], years: str
) -> list[str]:
    counts, fitted = summary["verdicts"], summary["species_fitted"]
    if not fitted:
        cause = "the fits failed" if summary["failed_fits"] else "there are too few records"
        return [f"No species has a trend from {years}, since {cause}."]
    lines = []
    for verdict, verb in (("decline", "declined"), ("increase", "increased")):
        named = table[table["verdict"] == verdict].head(_MOST_NAMED)
        words = [f"{row.species} by {abs(row.change):.1f}% a year" for row in named.itertuples()]
        most = ", most of all" if counts[verdict] > _MOST_NAMED else ":"
        lines.append(
            f"{counts[verdict]:,} of {fitted:,} species {verb} from {years}{most} "
            f"{in_prose(words)}."
            if words
            else f"No species clearly {verb} from {years}."
        )
    lines.append(
        f"Stable: {counts['stable']:,}. Uncertain: {counts['uncertain']:,}. "
        f"Too few records: {counts[TOO_FEW]:,}. The method is {summary['method']}."
    )
    last = indicator.iloc[-1]
    if pd.notna(last["lower"]):
        lines.append(
            f"The indicator of all fitted species went from 100 to {last['indicator']:.0f} "
            f"(95% interval {last['lower']:.0f} to {last['upper']:.0f})."
        )
    hidden = "not seen" if summary["method"] == "frescalo" else "partly hidden"
    return [
        *lines,
        "The trends describe the cells that people visited. Effort is judged from the other "
        f"species on each list, so a change that all species share is {hidden}.",
    ]


def _overview(fitted: pd.DataFrame) -> Block:
    drawn = fitted.nsmallest(_MOST_DRAWN, "q_value").sort_values("change", ascending=False)
    which = "" if len(drawn) == len(fitted) else f" These are the {len(drawn)} clearest."
    return Chart(
        f"Each species' change, with its 95% interval. Grey is stable or uncertain.{which}",
        partial(_draw_changes, drawn=drawn),
        (7.0, 1.0 + 0.2 * len(drawn)),
    )


def _gallery(fitted: pd.DataFrame, outputs: Mapping[str, Any], latest: pd.DataFrame) -> Gallery:
    entries = {
        row.species: f"{row.verdict}: {row.change:+.1f}% a year "
        f"({row.lower:+.1f} to {row.upper:+.1f})"
        for row in fitted.itertuples()
    }
    lines = SmallLines(outputs["index"], "species", "year", "occupancy", ("lower", "upper"))
    caption = "Each line is the share of cells occupied, with its 95% interval."
    cells, names = outputs["changes"], [name for name in entries if name in latest]
    if len(names) < len(entries):
        caption += " Sensitive species have no map."
    if len(names) > (most := _MOST_MAPPED // len(cells)):
        names = names[:most]
        caption += f" The page has room for the first {most:,} maps."
    if not names:
        return Gallery(caption, entries, lines=lines)
    codes = pd.Categorical(cells["cell"][latest.index])
    long = pd.DataFrame(
        {
            "species": pd.Categorical(names).repeat(len(codes)),
            "cell": codes.take(np.tile(np.arange(len(codes)), len(names))),
            "occupancy": latest[names].to_numpy().ravel("F"),
        }
    )
    maps = SmallMaps(cells, Picker("species", "Species", long, "cell"), _LATEST)
    return Gallery(caption, entries, maps, lines)


def _totals(outputs: Mapping[str, Any]) -> list[Section]:
    chart = Chart(
        "The geometric mean of the species' occupancy. The band shows how much the species differ.",
        partial(_draw_indicator, indicator=outputs["indicator"]),
        (7.0, 3.2),
    )
    sections = [Section("Indicator", [chart])]
    if outputs["changes"]["gains"].notna().any():
        caption = (
            "The expected number of the fitted species that each cell gained and lost between the "
            "first period and the last. A cell with few visits mostly follows the overall trends."
        )
        breaks = class_limits(outputs["changes"][["gains", "losses"]])
        styles = [replace(style, breaks=breaks) for style in (_GAINS, _LOSSES)]
        maps = Maps(caption, outputs["changes"], styles)
        sections.append(Section("Gains and losses", [maps]))
    return sections


def _draw_changes(figure: "Figure", drawn: pd.DataFrame) -> None:
    axes = figure.add_subplot(xlabel="Change in occupancy (% a year)")
    shades = dict(zip(VERDICTS, colours.along("diverging", [0.1, 0.9]), strict=False))
    colour, rows = drawn["verdict"].map(shades).fillna(colours.MUTED).tolist(), range(len(drawn))
    axes.axvline(0, color=colours.INK, linewidth=0.6)
    axes.hlines(rows, drawn["lower"], drawn["upper"], colour, linewidth=1.2)
    axes.scatter(drawn["change"], rows, 14, colour)
    axes.set_yticks(rows, drawn["species"].tolist(), parse_math=False)
    axes.set_ylim(-0.7, len(drawn) - 0.3)


def _draw_indicator(figure: "Figure", indicator: pd.DataFrame) -> None:
    axes = figure.add_subplot(xlabel="Year", ylabel="Indicator (start = 100)")
    axes.axhline(100, color=colours.MUTED, linewidth=0.6)
    limits = indicator["lower"], indicator["upper"]
    axes.fill_between(indicator["year"], *limits, color=colours.ACCENT, alpha=0.2, linewidth=0)
    axes.plot(indicator["year"], indicator["indicator"], color=colours.ACCENT)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_ylim(bottom=0)
