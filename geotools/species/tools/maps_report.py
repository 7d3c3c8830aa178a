"""The report, the web map and the style of ``species-maps``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd

from geotools.core.errors import in_prose
from geotools.declare.tool import TOOLS
from geotools.publish.content import (
    Block,
    Gallery,
    Listing,
    MapLayer,
    Maps,
    Picker,
    Ranking,
    Report,
    Section,
    SmallMaps,
    Style,
    WebMap,
)
from geotools.species.distributions import MODELLED
from geotools.species.spec import FAR_FROM_VISITS
from geotools.species.totals import TOTALS

_LABELS = {name: column.label for name, column in TOOLS["species-maps"].columns.items()}
_UNVISITED = ("visits", "Not visited")
_RECORDED = Style("species_recorded", _LABELS["species_recorded"], blank_unless=_UNVISITED)
_VISITS = Style("visits", "Visits", "effort", blank_unless=_UNVISITED)
_TOTALS = [Style(name, _LABELS[name], hatch_unless=FAR_FROM_VISITS) for name in TOTALS]
_CHANCES = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
_FREQUENCIES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
_METHODS = {
    "occupancy": "We fitted a multi-species occupancy model to the lists of {visits:,} visits. "
    "Each list was taken at its length, so that effort did not pass for richness. Detection varied "
    "by species, month and local abundance. Occupancy followed {terms}, with shared and species' "
    "own effects. A cell's total is the sum of the species' chances, given its records.",
    "frequency": "We modelled which species were recorded in each of {visited_cells:,} visited "
    "cells by a multi-species logistic regression on {terms}, with the other species' cells as "
    "background.",
}


@dataclass(frozen=True)
class Shown:
    """The three tables, whether they lack a total, and what the reader must know first."""

    cells: gpd.GeoDataFrame
    occupancy: pd.DataFrame
    ranges: pd.DataFrame
    no_total: bool
    caution: str | None

    @property
    def themes(self) -> list[Style]:
        return [_RECORDED, _VISITS] if self.no_total else [*_TOTALS, _RECORDED, _VISITS]

    @property
    def picker(self) -> Picker:
        return Picker("species", "Species", self.occupancy, "cell")

    @property
    def species_style(self) -> Style:
        return Style(
            "occupancy",
            "Relative frequency (1 where recorded)" if self.no_total else _LABELS["occupancy"],
            breaks=_FREQUENCIES if self.no_total else _CHANCES,
            outline=("recorded", "Recorded"),
            hatch_unless=FAR_FROM_VISITS,
        )


def cell_style(shown: Shown) -> Style:
    first, *others = shown.themes
    return replace(first, themes=tuple(others), caution=shown.caution)


def species_map(shown: Shown, summary: Mapping[str, Any]) -> WebMap:
    style, themes = shown.species_style, shown.themes
    listed = ["cell", *(theme.column for theme in themes), "lower", "upper", "protect_gain"]
    popup = {"cell": "Cell", "occupancy": style.label} | {name: _LABELS[name] for name in listed}
    layer = MapLayer(
        shown.cells,
        [style, *themes],
        popup,
        picker=shown.picker,
        ranking=Ranking("protect_rank", "Sites to protect", ["cell", "protect_gain"]),
    )
    return WebMap(
        "Where each species lives",
        [layer],
        shown.caution,
        side_by_side=(themes[0].column, "occupancy"),
        subtitle=_subtitle(summary),
    )


def maps_report(shown: Shown, summary: Mapping[str, Any]) -> Report:
    first = shown.themes[0]
    beside = _VISITS if shown.no_total else _RECORDED
    terms = in_prose(["place", *dict.fromkeys(map(_in_words, summary["covariates"]))])
    methods = _METHODS.get(summary["method"])
    return Report(
        _answer(shown, summary),
        [Section("Sites to protect", _sites(shown)), Section("The species", _species(shown))],
        caution=shown.caution,
        opening=[
            Maps(
                "The number of species recorded follows where people looked.",
                shown.cells,
                [first, beside],
            )
        ],
        methods=methods and methods.format(terms=terms, **summary),
        title="Where each species lives",
        subtitle=_subtitle(summary),
    )


def _in_words(covariate: str) -> str:
    if covariate.startswith("lc_"):
        return "the shares of land-cover classes"
    if covariate.startswith("raster_"):
        return "the means of continuous rasters"
    return "the share covered by the polygons" if covariate == "polygon_share" else covariate


def _subtitle(summary: Mapping[str, Any]) -> str:
    return "{species:,} species; {visits:,} visits to {visited_cells:,} of {cells:,} cells".format(
        **summary
    )


def _answer(shown: Shown, summary: Mapping[str, Any]) -> list[str]:
    cells = shown.cells
    recorded = cells.loc[cells["visits"] > 0, "species_recorded"].mean()
    lines = [f"A visited cell has records of {recorded:.1f} species on average."]
    if not shown.no_total:
        richest = cells.loc[cells["total_richness"].idxmax()]
        visited = cells.loc[cells["visits"] > 0, "total_richness"].mean()
        lines = [
            f"An average cell holds about {summary['mean_total']:.1f} of the "
            f"{summary['species']:,} species. The richest, {richest['cell']}, holds about "
            f"{richest['total_richness']:.0f} (95% interval {richest['total_lower']:.0f} to "
            f"{richest['total_upper']:.0f}).",
            f"In the visited cells, the records show {recorded / visited:.0%} of the species that "
            "live there. Species that nobody recorded anywhere are not counted.",
        ]
    if count := cells["protect_rank"].count():
        sites = "The best site is" if count == 1 else f"The best {count} sites together are"
        lines.append(f"{sites} expected to hold {cells['protect_gain'].sum():.1f} of the species.")
    return lines


def _sites(shown: Shown) -> list[Block]:
    ranked = shown.cells.dropna(subset="protect_rank").sort_values("protect_rank")
    columns = ["protect_rank", "cell", "protect_gain", "species_recorded", "visits"]
    table = ranked[columns + ([] if shown.no_total else TOTALS[:1])].round(2)
    caption = "Each site adds most to the expected number of species in the sites before it."
    return [Listing(caption, table.rename(columns=_LABELS | {"protect_rank": "Rank"}))]


def _species(shown: Shown) -> list[Block]:
    ranges = shown.ranges.dropna(axis=1, how="all").round(0)
    if not ranges["coarse_records"].any():
        ranges = ranges.drop(columns="coarse_records")
    recorded = shown.occupancy.groupby("species", observed=True)["recorded"].sum()
    lines = {name: f"Cells with a record: {count:,}" for name, count in recorded.items()}
    if not shown.no_total:
        for name, area, lower, upper in shown.ranges[["species", *MODELLED]].dropna().to_numpy():
            lines[name] += f". Lives in {area:,.0f} km² ({lower:,.0f} to {upper:,.0f})"
    return [
        "The area of occupancy and the extent of occurrence come from the records alone, and grow "
        "with effort. A Red List category takes more than these sizes.",
        Listing(
            "Sort by any size to find the rarest species.",
            ranges.rename(columns=_LABELS),
            sortable=True,
        ),
        Gallery(
            "Each species' chance in each cell. Darker is likelier.",
            lines,
            SmallMaps(shown.cells, shown.picker, shown.species_style),
        ),
    ]
