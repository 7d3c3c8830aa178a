"""Tools that model where people look and how many species they find there."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Located, Outputs, Prefixed, Seeded, Split
from geotools.declare.param import Source
from geotools.declare.tool import Column, options, tool, tool_group

tool_group("richness", "Richness maps", place=30)

PAPER = (
    "Neyens T et al. (2019) Mapping species richness using opportunistic samples: a case study on "
    "ground-floor bryophyte species richness in the Belgian province of Limburg. Scientific "
    "Reports 9, 19122.",
)
_FIELDS = ("matern", "exponential", "none")
_FIELD_HELP = "The correlation function of the spatial field. The Matérn has κ = 1."

INTENSITY = {
    "intensity": Column("Modelled intensity (per km²)", "The posterior mean.", "effort"),
    "intensity_cv": Column("Uncertainty of the intensity (SD / mean)", ramp="uncertainty"),
    "intensity_lower": Column("Intensity, lower 95% limit (per km²)", ramp="effort"),
    "intensity_upper": Column("Intensity, upper 95% limit (per km²)", ramp="effort"),
    "exceedance": Column(
        "Chance of exceeding the threshold", "That the true intensity is above it.", "effort"
    ),
    "field": Column(
        "Sampling field (log scale)",
        "What the covariates leave unexplained: the field's posterior mode.",
        "diverging",
    ),
    "field_sd": Column(
        "Standard deviation of the field", "Given the model's parameters.", "uncertainty"
    ),
}
RICHNESS = {
    "richness": Column(
        "Modelled species per visit",
        "The count expected on a new standard visit; under a truncated family, on one that "
        "records a species. It is not the cell's total.",
    ),
    "cv": Column("Uncertainty of the richness (SD / mean)", ramp="uncertainty"),
    "lower": Column("Species per visit, lower 95% limit", "Of the expected count."),
    "upper": Column("Species per visit, upper 95% limit", "Of the expected count."),
    "informed": Column(
        "Informed by a visit",
        "True where the field's correlation with the nearest visit is 0.75 or more.",
        "categories",
    ),
    "richness_even": Column(
        "Modelled species per visit, sampling held even",
        "As richness, with the sampling field at its mean everywhere.",
    ),
    "rate": Column(
        "Untruncated mean count",
        "Empty visits included, for one unit of any exposure. Records without zeros hardly "
        "constrain it, and have none under a shifted family or in two parts.",
    ),
    "richness_recorded": Column(
        "Modelled species per visit that records any",
        "The footing on which truncated and other maps compare.",
    ),
}
HOT_SPOT = {
    "hot_spot": Column(
        "Hot spot on both maps", "In the top tenth of richness and of richness_even.", "categories"
    )
}
PRIORITY = {
    "rank": Column("Survey priority (1 is first)", ramp="rank"),
    "gain": Column(
        "Share of the map's variance removed", "By a visit here, after those of lower rank."
    ),
}


@options
class Fitted(Seeded):
    solver: str = param.choice(
        "Solver",
        "The exact route suits up to a few thousand places, the sparse one any number. "
        "'auto' is exact up to 600.",
        ("auto", "exact", "sparse"),
        default="auto",
        advanced=True,
    )
    method: str = param.choice(
        "Method",
        "'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower, and "
        "matters for the variances of sparse counts.",
        ("laplace", "mcml"),
        default="laplace",
        advanced=True,
    )


@options
class Validated(Split):
    folds: int | None = param.integer(
        "Cross-validation folds",
        "Test the model on held-out spatial blocks against one with no field. Five is usual.",
        default=None,
        minimum=2,
        maximum=50,
        advanced=True,
    )


@options
class RichnessModel(Fitted, Located, Dated, Prefixed):
    """The terms of a richness model."""

    response: str = param.column("Species count", "The column with each visit's number of species.")
    covariates: tuple[str, ...] = param.column(
        "Covariates",
        "Columns of numbers, or of classes (words, or codes such as 01). Those that the visits "
        "lack are taken from their cells.",
        default=(),
        many=True,
    )
    sampling: str | None = param.column(
        "Sampling field",
        "The column with the field of lgcp, usually 'field', to allow for where people like to go.",
        default=None,
    )
    effort: tuple[str, ...] = param.column(
        "Effort",
        "Columns such as collectors or minutes. Each enters as its logarithm.",
        default=(),
        many=True,
    )
    time: str | None = param.column(
        "Time", "A column of years or dates, for a trend.", default=None
    )
    knots: tuple[float, ...] = param.number(
        "Knots",
        "Years at which a cubic spline of time bends. Without them the trend is straight.",
        default=(),
        many=True,
        advanced=True,
    )
    at: tuple[str, ...] = param.text(
        "Standard visit",
        "The visit to predict, such as year=1998,collectors=2. The default is the median visit.",
        default=(),
        many=True,
    )
    family: str = param.choice(
        "Family",
        "The distribution of the counts. 'auto' is Poisson, and zero-truncated if no count is 0. "
        "Where that fails, as on casual records or barren plots, it takes two parts or a negative "
        "binomial.",
        (
            "auto",
            "poisson",
            "truncated-poisson",
            "negative-binomial",
            "truncated-negative-binomial",
            "shifted-negative-binomial",
            "binomial",
        ),
        default="auto",
        advanced=True,
    )
    trials: int | None = param.integer(
        "Species pool",
        "For the binomial family: how many species a visit could find.",
        default=None,
        minimum=1,
        advanced=True,
    )
    field: str = param.choice("Field", _FIELD_HELP, _FIELDS, default="exponential", advanced=True)
    no_nugget: bool = param.flag(
        "No nugget", "Leave out the random effect that each visit has of its own.", advanced=True
    )


@options
class VisitModel(RichnessModel, Validated):
    visits: Source = param.table(
        "Visits", "A row for each visit, with a position or the code of a cell."
    )
    cells: Source | None = param.layer(
        "Cells",
        "Where to predict, with the covariates. Without it you get a row for each visited site.",
        default=None,
    )
    exposure: str | None = param.column(
        "Exposure",
        "A column, such as seconds, to which the count is proportional.",
        "visits",
        default=None,
        advanced=True,
    )
    observer_field: str | None = param.column(
        "Observer column",
        "Gives each observer a random effect. The map is for the median observer.",
        "visits",
        default=None,
        advanced=True,
    )


@tool(
    "lgcp",
    "Sampling intensity (LGCP)",
    "richness",
    columns={"count": Column("Points in the cell", "Only from points.", "effort")} | INTENSITY,
    citations=PAPER,
)
class Lgcp(Fitted, Validated, Located, Prefixed, Outputs):
    """Model where visits or other points fall: a log-Gaussian Cox process.

    Give cells with a count, or points with an area and a cell size. The log of the intensity is
    the covariates' effects plus a spatial field. For sampling effort count visits, not records:
    twenty species on one walk are one choice of place. Intensities are per km².
    """

    cells: Source | None = param.layer("Cells", "Cells with a count, zeros included.", default=None)
    count: str | None = param.column("Count", "The cells' column of counts.", "cells", default=None)
    covariates: tuple[str, ...] = param.column(
        "Covariates",
        "The cells' columns of numbers or classes. With rasters, the default is all of them.",
        default=(),
        many=True,
    )
    points: Source | None = param.layer(
        "Points", "Instead of cells: the points to count.", "point", default=None
    )
    area: Source | None = param.layer(
        "Area", "With points: the polygons in which they were sought.", "polygon", default=None
    )
    cell_size: float | None = param.number(
        "Cell size", "With points: the side of the square cells.", "metres", default=None, above=0
    )
    rasters: tuple[Source, ...] = param.raster(
        "Rasters",
        "Continuous covariates. Each is averaged over the cell, and named after its file.",
        default=(),
        many=True,
    )
    exposure: str | None = param.column(
        "Exposure",
        "The cells' column with the area searched, in km². The default is the whole cell.",
        "cells",
        default=None,
        advanced=True,
    )
    threshold: float | None = param.number(
        "Threshold",
        "The intensity whose chance of being exceeded is mapped. The default is the area's mean.",
        "points per km²",
        default=None,
        above=0,
        advanced=True,
    )
    field: str = param.choice("Field", _FIELD_HELP, _FIELDS, default="matern", advanced=True)
    output: Path | None = param.output(
        "Sampling intensity", "The cells with the modelled intensity.", "layer"
    )


@tool("richness-map", "Richness map", "richness", RICHNESS | HOT_SPOT, PAPER)
class RichnessMap(VisitModel, Outputs):
    """Map the species expected on a standard visit, and how sure that is.

    A geostatistical model of each visit's count, with covariates, effort, a time trend, a spatial
    field and a nugget. Records that cannot show an empty visit get a zero-truncated family. The
    map gives species per visit, not the total in a cell.
    """

    output: Path | None = param.output("Richness map", "The cells with the predictions.", "layer")


@tool(
    "compare-maps",
    "Compare two richness maps",
    "richness",
    columns={
        "first": Column("Species per visit, first map"),
        "second": Column("Species per visit, second map"),
        "rd": Column(
            "Relative difference",
            "(first − second) / the larger; empty unless both maps are informed.",
            "diverging",
        ),
        "informed": RICHNESS["informed"],
    },
    citations=PAPER,
)
class CompareMaps(Located, Outputs):
    """Map the relative difference between two richness maps.

    Cells are compared only where both maps are informed by a nearby visit, and like with like: a
    map of visits that record a species is never set against one of all visits.
    """

    first: Source = param.layer("First map", "An output of richness-map, atlas or fuse-surveys.")
    second: Source = param.layer("Second map", "Another, on the same cells.")
    first_summary: Source | None = param.file(
        "First summary", "Its summary, to set the coefficients side by side.", default=None
    )
    second_summary: Source | None = param.file("Second summary", "The other's.", default=None)
    first_field: str | None = param.column(
        "First map's column",
        "Such as new_richness, where --prefix has put several maps in one layer.",
        "first",
        default=None,
        advanced=True,
    )
    second_field: str | None = param.column(
        "Second map's column", "The other's.", "second", default=None, advanced=True
    )
    output: Path | None = param.output(
        "Relative difference", "The cells with both values and their difference.", "layer"
    )


@tool(
    "fuse-surveys",
    "Fuse citizen and survey data",
    "richness",
    columns=RICHNESS
    | {
        "bias": Column(
            "Citizens' bias (log ratio)",
            "The log of their rate over the survey's: above 0 where they record more.",
            "diverging",
        )
    },
    citations=PAPER,
)
class FuseSurveys(RichnessModel, Outputs):
    """Make one richness map from citizens' visits and a designed survey.

    Both share the covariates' effects and a spatial field. The citizens have their own level,
    effort and sampling terms, bias field and nugget, and the map is on the survey's scale.
    """

    citizen: Source = param.table("Citizens' visits", "A row for each opportunistic visit.")
    survey: Source = param.table("Survey visits", "A row for each visit of the designed survey.")
    cells: Source = param.layer("Cells", "Where to predict, with the covariates.")
    output: Path | None = param.output("Fused map", "The cells with the predictions.", "layer")


@tool("survey-priority", "Survey priority", "richness", PRIORITY, PAPER)
class SurveyPriority(VisitModel, Outputs):
    """Choose the cells whose next visits would sharpen the map most.

    Fits the model of richness-map, then picks cells one after the other: each is the one where a
    standard visit most lowers the map's summed variance, given those already picked.
    """

    sites: int = param.integer(
        "Sites", "How many cells to choose.", default=20, minimum=1, maximum=1000
    )
    output: Path | None = param.output("Priority sites", "The chosen cells, best first.", "layer")
