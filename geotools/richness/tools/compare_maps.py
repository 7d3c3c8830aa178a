"""The ``compare-maps`` tool."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.core.errors import InputError, listing
from geotools.core.ground import ground_crs, to_crs
from geotools.core.version import SUMMARY_FORMAT
from geotools.declare.param import Source
from geotools.gis.cell_tables import CELL, cell_rows, read_cells
from geotools.publish.breaks import class_limits
from geotools.publish.colours import ACCENT, CATEGORIES, MUTED
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.estimates import estimates_table
from geotools.publish.result import Result
from geotools.richness.comparison import (
    comparable_column,
    difference_limits,
    relative_difference,
    summarised,
)
from geotools.richness.spec import CompareMaps
from geotools.richness.tools.model_report import labelled_hypers
from geotools.tables.json_files import read_json
from geotools.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Metres by which one place can differ between two coordinate reference systems.
_DATUM_SHIFT = 5.0
_BY_CHANCE = 0.05
DIFFERENCE = Style(
    "rd",
    "Relative difference (above 0: the first is higher)",
    "diverging",
    outline=("differs", "A clear difference"),
)


def run(options: CompareMaps) -> Result:
    first = read_cells(options.first, "the first map", options)
    second = read_cells(options.second, "the second map", options)
    partner = _partners(first, second)
    ours = _values(first, options.first, options.first_field, "--first-field")
    theirs = _values(second, options.second, options.second_field, "--second-field")
    column = comparable_column(ours, theirs)
    theirs = theirs.reindex(partner).set_axis(ours.index)
    rows = first.rows()
    informed = rows.keep(
        {
            "not in the second map": partner < 0,
            "no prediction": ours[column].isna() | theirs[column].isna(),
            "not informed in both maps": (ours["informed"] != 1) | (theirs["informed"] != 1),
        }
    )
    if not informed.any():
        raise InputError(
            f"No cell is informed in both {first.name} and {second.name} ({rows.reasons()}). "
            "The two surveys must have visited some of the same places."
        )
    values = ours[column].to_numpy(), theirs[column].to_numpy()
    difference = np.where(informed, relative_difference(*values), np.nan)
    table = first.typed()[[*filter(None, [first.find(*CELL)]), first.frame.geometry.name]]
    lower, upper = np.where(informed, difference_limits(ours, theirs, column), np.nan)
    table = table.assign(
        first=values[0], second=values[1], rd=difference, rd_lower=lower, rd_upper=upper
    )
    table = table.assign(differs=(lower > 0) | (upper < 0), informed=informed)
    models = {
        "first": _model(options.first, options.first_summary),
        "second": _model(options.second, options.second_summary),
    }
    summary = {
        "compared": column,
        **summarised(table),
        "models": {name: model for name, model in models.items() if model},
    }
    notes = [
        "One map is truncated and the other is not, so both count visits that record a species."
    ]
    return Result(
        table,
        rows,
        partial(comparison_report, table, summary, (first.name, second.name)),
        summary,
        notes=notes if column != "richness" else [],
        styles={"output": DIFFERENCE},
    )


def _partners(first: Table, second: Table) -> np.ndarray:
    """Return the position in the second map of each cell of the first, or −1."""
    partner = cell_rows(first, second)
    shared = partner >= 0
    if not shared.any():
        raise InputError(f"{first.name} and {second.name} share no cell. Make both on one grid.")
    crs = ground_crs(first.frame)
    ours = to_crs(first.frame.geometry, crs).array[shared]
    theirs = to_crs(second.frame.geometry, crs).array[partner[shared]]
    apart = shapely.distance(shapely.centroid(ours), shapely.centroid(theirs))
    side = np.sqrt(np.maximum(shapely.area(ours), shapely.area(theirs)))
    if np.mean(apart > np.maximum(side / 10, _DATUM_SHIFT)) > 0.5:
        raise InputError(
            f"The cells of {first.name} are not those of {second.name}. Make both on one grid."
        )
    return partner


def _values(table: Table, source: Source, named: str | None, option: str) -> pd.DataFrame:
    """Return one map's columns, without their prefix."""
    if named is None and isinstance(source, Result):
        named = f"{source.summary['parameters'].get('prefix') or ''}richness"
    column = table.require(named, option=option) if named else _only_map(table, option)
    prefix = column.lower().rpartition("richness")[0]
    informed = table.flags(table.require(f"{prefix}informed"))
    values = {"richness": table.numbers(column), "informed": informed.to_numpy(float, na_value=0)}
    for limit in "lower", "upper":
        found = column.lower().endswith("richness") and table.find(f"{prefix}{limit}")
        values[limit] = table.numbers(found) if found else np.full(len(table), np.nan)
    # The second name is what a shapefile leaves of the first.
    recorded = table.find(f"{prefix}richness_recorded", f"{prefix}richness_r")
    if recorded and column.lower().endswith("richness"):
        values["richness_recorded"] = table.numbers(recorded)
    return pd.DataFrame(values)


def _only_map(table: Table, option: str) -> str:
    maps = [
        column
        for column in table.frame.columns
        if column.lower().endswith("richness")
        and table.find(f"{column[: -len('richness')]}informed")
    ]
    if len(maps) > 1:
        raise InputError(f"{table.name} holds the maps {listing(maps)}. Name one with {option}.")
    return maps[0] if maps else table.require("richness", option=option)


def _model(source: Source, given: Source | None) -> dict[str, Any] | None:
    """Return the estimates in a given summary, or else in that of a result that is in memory."""
    if given is None and not isinstance(source, Result):
        return None
    source = source if given is None else given
    summary = read_json(source) if isinstance(source, Path) else getattr(source, "summary", source)
    if isinstance(summary, dict) and summary.get("format") == SUMMARY_FORMAT:
        model = summary.get("models", {}).get("richness", summary)
        if "coefficients" in model and "hyperparameters" in model:
            return {key: model[key] for key in ("coefficients", "hyperparameters")}
    raise InputError(
        f"{getattr(source, 'name', 'That')} is not a summary of a richness model that this "
        "version can read. Give the file that --summary wrote."
    )


def comparison_report(
    layer: gpd.GeoDataFrame, summary: dict[str, Any], names: tuple[str, str]
) -> Report:
    spread = summary["rd"]
    answer = (
        f"In the {layer['informed'].sum():,} cells where both maps are informed, {names[0]} is the "
        f"higher in {(layer['rd'].dropna() > 0).mean():.0%}. Its relative difference from "
        f"{names[1]} has the median {spread['median']:.2f}, and runs from {spread['minimum']:.2f} "
        f"to {spread['maximum']:.2f}."
    )
    first = Style(
        "first", "Species per visit, first map", breaks=class_limits(layer[["first", "second"]])
    )
    second = replace(first, column="second", label="Species per visit, second map")
    both = Maps(
        f"{names[0]} (first) and {names[1]} (second), on one scale.", layer, [first, second]
    )
    return Report(
        [_verdict(summary["cells"], names), answer],
        [
            Section("The two maps", [both]),
            Section("The two models", _side_by_side(summary["models"])),
        ],
        opening=[
            Maps("The relative difference where both maps are informed.", layer, [DIFFERENCE]),
            Chart("Its distribution.", lambda figure: _draw_histogram(figure, summary), (6.0, 3.0)),
        ],
        methods="The maps were compared by their relative difference, (μ₁ − μ₂) / max(μ₁, μ₂), in "
        "cells where the correlation of each model's field with its nearest visit was at least "
        "0.75 (Neyens et al. 2019). Its 95% interval combined the two maps' intervals on the "
        "log scale, taking them as independent.",
    )


def _verdict(cells: dict[str, int], names: tuple[str, str]) -> str:
    if not cells["with_interval"]:
        return "We cannot tell whether the maps differ: they lack the columns lower and upper."
    clear = cells["first_higher"] + cells["second_higher"]
    if clear <= _BY_CHANCE * cells["with_interval"]:
        return (
            f"The maps do not differ by more than their uncertainty. {clear:,} of "
            f"{cells['with_interval']:,} cells differ clearly, which is no more than chance gives."
        )
    return (
        f"The maps differ clearly in {clear:,} of {cells['with_interval']:,} cells: {names[0]} is "
        f"the higher in {cells['first_higher']:,}, and {names[1]} in {cells['second_higher']:,}."
    )


def _side_by_side(models: dict[str, Any]) -> list[Block]:
    if len(models) < 2:
        return ["Give --first-summary and --second-summary to see the coefficients side by side."]
    tables = {
        name: estimates_table(model["coefficients"] | labelled_hypers(model)).set_index("Term")
        for name, model in models.items()
    }
    parts = (t.drop(columns="Standard error").add_suffix(f", {name}") for name, t in tables.items())
    listing = Listing("Both models' estimates.", pd.concat(parts, axis=1).reset_index())
    first, second = (models[name]["coefficients"] for name in ("first", "second"))
    # The intercepts depend on each model's other terms, and their intervals would dwarf the rest.
    shared = [name for name in first if name in second and name != "intercept"]
    chart = Chart(
        "The effects that both models have, with 95% intervals.",
        lambda figure: _draw_coefficients(figure, {k: t.loc[shared] for k, t in tables.items()}),
        (6.0, 1.2 + 0.5 * len(shared)),
    )
    return [listing, chart] if shared else [listing]


def _draw_histogram(figure: "Figure", summary: dict[str, Any]) -> None:
    axes = figure.subplots()
    axes.stairs(
        summary["histogram"]["counts"], summary["histogram"]["edges"], fill=True, color=ACCENT
    )
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(xlabel="Relative difference", ylabel="Cells")


def _draw_coefficients(figure: "Figure", tables: dict[str, pd.DataFrame]) -> None:
    axes = figure.subplots()
    axes.axvline(0, color=MUTED, linewidth=0.8)
    for (name, table), shift, colour in zip(
        tables.items(), (-0.12, 0.12), CATEGORIES, strict=False
    ):
        place = np.arange(len(table)) + shift
        axes.hlines(place, table["Lower 95%"], table["Upper 95%"], color=colour)
        axes.plot(table["Estimate"], place, "o", color=colour, label=name)
    axes.set_yticks(range(len(table)), table.index)
    axes.set(xlabel="Coefficient", ylim=(len(table) - 0.5, -0.5))
    figure.legend(loc="outside right upper")
