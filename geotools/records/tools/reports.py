"""What the reports of import-records, make-grid and aggregate say."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geotools.core.rows import Rows
from geotools.declare.tool import TOOLS
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.wording import in_visits_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TOP = 10


def _style(column: str, visit: str = "visit") -> Style:
    described = TOOLS["aggregate"].columns[column]
    return Style(
        column,
        in_visits_of(described.label, visit),
        described.ramp,
        hatch_unless=described.hatch_unless,
        blank_unless=described.blank_unless,
        visit=visit,
    )


INSIDE = _style("inside")


def aggregate_styles(visit: str, time: str | None) -> dict[str, Style]:
    cells = replace(_style("mean_richness", visit), time=time)
    return {"output": cells, "visits": _style("richness", visit)}


def import_report(
    by_species: pd.Series, by_year: pd.Series, summary: dict[str, Any], rows: Rows
) -> Report:
    commonest = by_species.nlargest(_TOP)
    blocks: list[Block] = [
        Listing(
            "The most recorded species.",
            pd.DataFrame({"Species": commonest.index, "Records": commonest.to_numpy()}),
        )
    ]
    answer = [
        f"{rows.used:,} of {rows.read:,} rows are usable. They hold {summary['records']:,} "
        f"records of {summary['species']:,} species."
    ]
    if len(by_year) > 1:
        answer.append(f"They date from {summary['first_year']} to {summary['last_year']}.")
        blocks.insert(0, _bars("Records by year.", by_year, "Year", "Records"))
    roles = pd.DataFrame(summary["columns"].items(), columns=["Read as", "Column"])
    known = f", as those of {summary['export']}" if summary["export"] else ""
    caption = f"The columns that were recognised{known}."
    how = Section("How the file was read", [Listing(caption, roles)])
    return Report(answer, [Section("The records", blocks), how])


def grid_report(cells: gpd.GeoDataFrame, summary: dict[str, Any]) -> Report:
    answer = (
        f"{summary['cells']:,} cells of {summary['grid']} overlap the area of "
        f"{summary['area_km2']:,.1f} km². {summary['border_cells']:,} lie partly outside it."
    )
    return Report(
        [answer], opening=[Maps("The cells, and their share in the area.", cells, [INSIDE])]
    )


def aggregate_report(cells: gpd.GeoDataFrame, summary: dict[str, Any], visit: str) -> Report:
    answer = [
        f"{summary['records']:,} records of {summary['species']:,} species come from "
        f"{summary['visits']:,} visits to {summary['visited_cells']:,} of "
        f"{summary['cells']:,} cells.",
        visit,
    ]
    sections, when = [], ""
    if "period" in cells:
        by_period = cells.groupby("period")[["visits", "records"]].sum()
        listing = Listing(
            "Effort by period.", by_period.reset_index().rename(columns=str.capitalize)
        )
        sections.append(Section("Periods", [listing]))
        busiest = by_period["visits"].idxmax()
        cells, when = cells[cells["period"] == busiest], f" in {busiest}, the busiest period"
    visited = cells["visits"] > 0
    richest = pd.DataFrame(cells[visited].nlargest(_TOP, "species")).filter(
        ["cell", "species", "visits", "mean_richness", "chao2", "coverage"]
    )
    styles = [_style(name) for name in ("mean_richness", "coverage") if cells[name].notna().any()]
    blocks: list[Block] = [
        _effort_chart(cells[visited]),
        Maps(
            f"Species per visit{when}, and how complete the lists are, which takes several visits.",
            cells,
            styles,
        ),
        Listing(
            f"The cells with most species{when}.",
            richest.rename(columns=lambda name: _style(name).label),
        ),
    ]
    return Report(
        answer,
        [Section("How far the counts follow effort", blocks), *sections],
        opening=[
            Maps(
                f"Where people went, and what they recorded{when}. Grey cells were not visited.",
                cells,
                [_style("visits"), _style("species")],
            )
        ],
        methods=(
            f"Records were assigned to the cells of the grid {summary['grid']}, without absences, "
            f"duplicates, and positions less certain than the side of a cell. {visit} Chao2 and "
            "sample coverage were estimated from the species' incidence over each cell's visits."
        ),
    )


def _bars(caption: str, heights: pd.Series, x_label: str, y_label: str) -> Chart:
    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        axes.bar(heights.index.to_numpy(int), heights.to_numpy())
        axes.locator_params(integer=True)

    return Chart(caption, draw, (7.0, 3.0))


def _effort_chart(visited: pd.DataFrame) -> Chart:
    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot(
            xlabel="Visits to the cell", ylabel="Species recorded", xscale="log"
        )
        pairs = visited.groupby(["visits", "species"]).size().reset_index(name="cells")
        sizes = 12 + 150 * pairs["cells"] / pairs["cells"].max()
        axes.scatter(pairs["visits"], pairs["species"], sizes, alpha=0.5, linewidths=0)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("{x:g}" if pairs["visits"].max() < 10 else "")

    return Chart("Species recorded against visits. A larger dot stands for more cells.", draw)
