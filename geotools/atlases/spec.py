"""The atlas, which runs the other subjects' tools from records to maps."""

from pathlib import Path

import geotools.covariates.spec  # noqa: F401 (the atlas takes its columns from landcover)
from geotools.declare import param
from geotools.declare.common import Outputs, Split
from geotools.declare.param import Source
from geotools.declare.tool import TOOLS, Column, tool
from geotools.records.spec import GridOptions, RecordOptions
from geotools.richness.spec import INTENSITY, PAPER, PRIORITY, RICHNESS, Averaged, Fitted


def _cell_columns(name: str, *skipped: str) -> dict[str, Column]:
    return {key: column for key, column in TOOLS[name].columns.items() if key not in skipped}


@tool(
    "atlas",
    "Richness atlas",
    "richness",
    columns={
        **_cell_columns(
            "aggregate", "period", "year", "date", "observer", "richness", "collectors", "minutes"
        ),
        **_cell_columns("landcover", "<name>"),
        "polygon_share": Column("Share covered by the polygons"),
        "home_km": Column("Distance from home (km)", "It betrays the home's place.", private=True),
        **INTENSITY,
        **RICHNESS,
        **PRIORITY,
        "total_richness": Column(
            "Species that live in the cell",
            "Of those recorded anywhere in the data. Empty where visits are not repeated.",
            hatch_unless=("informed", "Far from any visit"),
        ),
        "total_lower": Column("Species in the cell, lower 95% limit"),
        "total_upper": Column("Species in the cell, upper 95% limit"),
    },
    citations=PAPER,
)
class Atlas(RecordOptions, GridOptions, Fitted, Averaged, Split, Outputs):
    """Go from records to maps of effort, richness and uncertainty.

    Counts visits on a grid, measures covariates, models where people went and then the species
    per visit, and picks where to go next. It tests the map on cells that were hidden from it, and
    says first if it is no better there than a flat one.
    """

    area: Source = param.layer("Area", "The polygons of the study area.", "polygon")
    landcover: Source | None = param.raster(
        "Land cover", "A raster of land-cover or land-use classes.", default=None
    )
    polygons: Source | None = param.layer(
        "Polygons", "Areas, such as reserves, whose share is a covariate.", "polygon", default=None
    )
    home: Source | None = param.layer(
        "Home",
        "Where the observers set out from. Its distance may explain effort.",
        default=None,
        private=True,
    )
    title: str | None = param.text("Title", "The heading of the map and the report.", default=None)
    no_sampling: bool = param.flag(
        "No sampling term", "Do not let richness follow where people like to go.", advanced=True
    )
    no_total: bool = param.flag(
        "No total", "Save time by not estimating the species that live in each cell.", advanced=True
    )
    folds: int | None = param.integer(
        "Cross-validation folds",
        "Test the map on this many sets of hidden blocks, in place of single cells hidden in "
        "thirds. 0 leaves the test out.",
        default=None,
        minimum=0,
        maximum=50,
        advanced=True,
    )
    covariates: tuple[str, ...] = param.text(
        "Covariates",
        "Such as lc_2,polygon_share. The default is the polygon share, and each land-cover class "
        "with a mean share of 5% or more but the commonest.",
        default=(),
        many=True,
        advanced=True,
    )
    legend: str | None = param.text(
        "Legend", "The land cover's legend, as for landcover.", default=None, advanced=True
    )
    band: str | None = param.text(
        "Band", "The land cover's band, if it has several.", default=None, advanced=True
    )
    at: tuple[str, ...] = param.text(
        "Standard visit",
        "The visit to predict, such as year=2020,collectors=2. The default is the median visit.",
        default=(),
        many=True,
        advanced=True,
    )
    sites: int = param.integer(
        "Priority sites",
        "How many cells to propose for the next visits.",
        default=20,
        minimum=0,
        maximum=1000,
        advanced=True,
    )
    output: Path | None = param.output("Atlas", "The cells with every column.", "layer")
    map: Path | None = param.output("Web map", "One page that opens offline.", "file", ["html"])
