"""The report of ``compare-maps``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.publish.breaks import class_limits
from geotools.publish.colours import ACCENT, CATEGORIES, MUTED
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.estimates import estimates_table, labelled_hypers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIFFERENCE = Style("rd", "Relative difference (above 0: the first is higher)", "diverging")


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
        [answer],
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
        "0.75 (Neyens et al. 2019).",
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
