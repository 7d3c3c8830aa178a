"""The tool that tells which species increase and which decline."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Outputs
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool
from geotools.records.spec import GridOptions
from geotools.species.shared_options import SpeciesOptions

UNMODELLED = ("periods_visited", "No visit that the method uses")


@tool(
    "species-trends",
    "Species trends",
    "species",
    columns={
        "species": Column(
            "Species", "In the indicator, the number of species that have joined.", "categories"
        ),
        "change": Column("Change (% a year)", "In the share of cells occupied.", "diverging"),
        "lower": Column(
            "Lower limit", "Of the 95% interval of the change, occupancy or indicator."
        ),
        "upper": Column("Upper limit", "Of the same interval."),
        "verdict": Column(
            "Verdict",
            "increase, decline, stable, uncertain or too few records. It allows for the number of "
            "species fitted, which the interval does not.",
            "categories",
        ),
        "q_value": Column(
            "Adjusted p-value",
            "For no change, after Benjamini and Hochberg. Under 0.05 is a change.",
        ),
        "records": Column("Records", "The visits used that list the species.", "effort"),
        "cells": Column("Cells with a record"),
        "year": Column("Year", "For a longer period, the mean year of its visits."),
        "period": Column("Period", "Only where periods are longer than a year.", "categories"),
        "occupancy": Column(
            "Occupancy",
            "The share of the modelled cells that is occupied. With frescalo, the share in which "
            "a thorough search would find the species.",
        ),
        "time_factor": Column(
            "Time factor", "Only with frescalo. 1 is the species' usual frequency."
        ),
        "time_factor_sd": Column("Time factor's standard deviation", ramp="uncertainty"),
        "indicator": Column("Indicator", "The species' geometric mean; 100 at the start."),
        "cell": Column("Cell", "The cell's code.", "categories"),
        "gains": Column(
            "Species gained",
            "The expected number absent in the first period and present in the last.",
            blank_unless=UNMODELLED,
        ),
        "losses": Column("Species lost", "The reverse.", blank_unless=UNMODELLED),
        "net_change": Column(
            "Species gained less lost", ramp="diverging", answer=1, blank_unless=UNMODELLED
        ),
        "periods_visited": Column(
            "Periods with a visit", "With few, a cell mostly follows the overall trends.", "effort"
        ),
    },
    citations=(
        "Isaac NJB, van Strien AJ, August TA, de Zeeuw MP, Roy DB (2014) Statistics for citizen "
        "science: extracting signals of change from noisy ecological data. Methods in Ecology and "
        "Evolution 5, 1052-1060.",
        "Outhwaite CL, Chandler RE, Powney GD, Collen B, Gregory RD, Isaac NJB (2018) Prior "
        "specification in Bayesian occupancy modelling improves analysis of species occurrence "
        "data. Ecological Indicators 93, 333-343.",
        "Hill MO (2012) Local frequency as a key to interpreting species occurrence data when "
        "recording effort is not known. Methods in Ecology and Evolution 3, 195-205.",
    ),
)
class SpeciesTrends(SpeciesOptions, GridOptions, Outputs):
    """Tell which species increase and which decline, allowing for changes in recording.

    Give the records of a whole group that people record together, such as bees: a visit that
    lists other species shows where one was looked for and missed. You get each species' change in
    % a year with a verdict, its occupancy in each year, an indicator over all species, and each
    cell's gains and losses. The trends describe the cells that people visit.
    """

    area: Source | None = param.layer(
        "Area",
        "The polygons of the study area. Records outside it are left out.",
        "polygon",
        default=None,
    )
    period: str | None = param.choice(
        "Period",
        "The step of the series. The default is a year or, if most records are dated only to a "
        "run of years, those runs.",
        ["year", "5years", "decade"],
        default=None,
    )
    method: str = param.choice(
        "Method",
        "auto takes occupancy where cells were visited again within a period or year after year, "
        "and otherwise frescalo. sparta is the occupancy model of British recording schemes.",
        ["auto", "occupancy", "sparta", "frescalo"],
        default="auto",
    )
    weights: Source | None = param.table(
        "Neighbourhood weights",
        "For frescalo: a table of cell, neighbour and weight. Without it, a cell's neighbours are "
        "the near cells with the most similar species.",
        default=None,
        advanced=True,
    )
    output: Path | None = param.output("Trends", "A row for each species.", "table")
    index: Path | None = param.output(
        "Yearly occupancy", "A row for each species and year.", "table"
    )
    indicator: Path | None = param.output("Indicator", "A row for each year.", "table")
    changes: Path | None = param.output(
        "Gains and losses", "Each cell's expected gains and losses of species.", "layer"
    )
