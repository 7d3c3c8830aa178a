"""Tools that map each species and follow it through the years."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Outputs
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool
from geotools.records.spec import GridOptions
from geotools.species import trends_spec  # noqa: F401 (importing it registers its tool)
from geotools.species.shared_options import SpeciesOptions

FAR_FROM_VISITS = ("informed", "Far from any visit")
_TOTAL = {
    "total_richness": Column(
        "Species that live in the cell",
        "Those recorded there, plus the chance of each other one. It counts only species that were "
        "recorded somewhere in the data. Empty without enough repeat visits.",
        answer=9,
        hatch_unless=FAR_FROM_VISITS,
    ),
    "total_lower": Column("Species in the cell: lower 95% limit", hatch_unless=FAR_FROM_VISITS),
    "total_upper": Column("Species in the cell: upper 95% limit", hatch_unless=FAR_FROM_VISITS),
}


@tool(
    "species-maps",
    "Species maps and total richness",
    "species",
    columns={
        "cell": Column("Cell", "The cell's code.", "categories"),
        "visits": Column(
            "Visits",
            "Distinct dates and parties.",
            "effort",
            blank_unless=("visits", "Not visited"),
        ),
        "species_recorded": Column(
            "Species recorded", "It grows with effort.", blank_unless=("visits", "Not visited")
        ),
        **_TOTAL,
        "informed": Column("Near a visit", "Within five cells of a visited one.", "categories"),
        "protect_rank": Column(
            "Rank among the sites to protect",
            "1 is the cell with most species; each next one adds most to those before it.",
            "rank",
        ),
        "protect_gain": Column("Species that the site adds", "The expected number."),
        "species": Column("Species", ramp="categories"),
        "occupancy": Column(
            "Chance that the species lives in the cell",
            "1 where it was recorded. Without enough repeat visits it is the chance of being among "
            "a visited cell's records, which ranks the cells and no more.",
            answer=9,
            outline=("recorded", "Recorded"),
        ),
        "lower": Column("Chance: lower 95% limit"),
        "upper": Column("Chance: upper 95% limit"),
        "recorded": Column("Recorded in the cell", ramp="categories"),
        "aoo_km2": Column(
            "Area of occupancy (km²)",
            "4 km² for each 2 km square with a record. Empty if no record is that precise.",
        ),
        "eoo_km2": Column(
            "Extent of occurrence (km²)",
            "The convex hull of the records, and no less than the area of occupancy.",
        ),
        "coarse_records": Column(
            "Records coarser than 2 km", "They count in the extent, but not the area of occupancy."
        ),
        "modelled_km2": Column(
            "Modelled area (km²)",
            "The expected area of the cells where the species lives. It depends on their size.",
        ),
        "modelled_lower_km2": Column("Modelled area: lower 95% limit (km²)"),
        "modelled_upper_km2": Column("Modelled area: upper 95% limit (km²)"),
    },
    citations=(
        "Dorazio RM, Royle JA (2005) Estimating size and composition of biological communities by "
        "modeling the occurrence of species. Journal of the American Statistical Association 100, "
        "389-398.",
        "IUCN Standards and Petitions Committee (2022) Guidelines for using the IUCN Red List "
        "categories and criteria, version 15.1.",
    ),
)
class SpeciesMaps(SpeciesOptions, GridOptions, Outputs):
    """Map where each species lives, and how many species live in each cell.

    Tells a rich place from a long search by the names on the lists: a long search in a poor place
    finds the same species again and again. Also gives each species' range size, and the cells that
    together hold most species. Give the records of the whole group, dated or not. Without repeat
    visits it ranks the cells for each species, and gives no total.
    """

    grid: str = param.text(
        "Grid",
        "As for aggregate, such as eea1km, bng10km or hex:5000. Leave it if you give the cells.",
        default="auto",
    )
    area: Source | None = param.layer(
        "Area",
        "The polygons of the study area. Without it or the cells, only visited cells are mapped.",
        "polygon",
        default=None,
    )
    landcover: Source | None = param.raster(
        "Land cover", "A raster of classes, whose shares are covariates.", default=None
    )
    polygons: Source | None = param.layer(
        "Polygons", "Areas, such as reserves, whose share is a covariate.", "polygon", default=None
    )
    rasters: tuple[Source, ...] = param.raster(
        "Rasters",
        "Continuous rasters, such as elevation, whose means are covariates.",
        default=(),
        many=True,
    )
    cells: Source | None = param.layer(
        "Cells", "Any polygons to map, in place of a grid.", "polygon", default=None
    )
    covariates: tuple[str, ...] = param.column(
        "Covariates",
        "Columns of the cells: numbers, or classes as text.",
        "cells",
        default=(),
        many=True,
    )
    band: str | None = param.text(
        "Band", "The land cover's band, if it has several.", default=None, advanced=True
    )
    sites: int = param.integer(
        "Sites to protect", "How many cells to rank.", default=20, minimum=0, maximum=1000
    )
    output: Path | None = param.output("Cells", "Each cell's total and rank.", "layer")
    occupancy: Path | None = param.output(
        "Occupancy",
        "A row for each cell and species, with the chance that it lives there.",
        "table",
    )
    ranges: Path | None = param.output("Range sizes", "A row for each species.", "table")
    map: Path | None = param.output(
        "Web map", "One page that opens offline, with a species picker.", "file", ["html"]
    )
