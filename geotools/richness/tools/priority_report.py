"""The report of ``survey-priority``."""

from dataclasses import replace

import geopandas as gpd
import pandas as pd

from geotools.publish.content import Block, Listing, Maps, Report, Section, Style
from geotools.richness.finished_map import RichnessMap
from geotools.richness.tools.map_report import (
    UNCERTAINTY,
    caution,
    richness_blocks,
    richness_methods,
)


def priority_style(prefix: str = "") -> Style:
    return Style(f"{prefix}rank", "Survey priority (1 is first)", "rank")


def priority_report(
    mapped: RichnessMap, layer: gpd.GeoDataFrame, cells: pd.Series | None
) -> Report:
    return Report(
        [priority_answer(layer)],
        [Section("The model", richness_blocks(mapped, layer, {}))],
        caution(mapped),
        priority_blocks(layer, cells),
        f"{richness_methods(mapped, {}, 'visit')} Sites were chosen one after the other, each as "
        "the one whose visit most lowered the summed variance of the map, given those before it.",
    )


def priority_answer(layer: gpd.GeoDataFrame) -> str:
    return (
        f"One visit to each of {layer['rank'].count():,} chosen cells would remove "
        f"{layer['gain'].sum():.1%} of the map's summed variance."
    )


def priority_blocks(layer: gpd.GeoDataFrame, cells: pd.Series | None) -> list[Block]:
    """``cells`` are the chosen cells' codes, best first."""
    chosen = layer.dropna(subset="rank").sort_values("rank")
    table = pd.DataFrame(
        {"Rank": chosen["rank"].astype(int), "Variance removed (%)": 100 * chosen["gain"]}
    )
    if cells is not None:
        table.insert(1, "Cell", cells.to_numpy())
    style = replace(UNCERTAINTY, blank_unless=None, outline=("chosen", "Visit next"))
    caption = (
        "The chosen cells over the map's uncertainty. They lower its variance most, so they lean "
        "to rich cells as well as to little-known ones."
    )
    return [
        Maps(caption, layer.assign(chosen=layer["rank"].notna()), [style]),
        Listing("The chosen cells, best first.", table),
    ]
