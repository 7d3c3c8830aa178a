"""Tools that model where people look and how many species they find there."""

from dataclasses import replace
from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Located, Outputs, Prefixed, Seeded, Split
from geotools.declare.param import Source
from geotools.declare.tool import Column, options, tool, tool_group
from geotools.records.spec import AreaFilter

tool_group("richness", "Richness maps", place=30)

PAPER = (
    "Neyens T et al. (2019) Mapping species richness using opportunistic samples: a case study on "
    "ground-floor bryophyte species richness in the Belgian province of Limburg. Scientific "
    "Reports 9, 19122.",
)
_FIELDS = ("matern", "exponential", "none")
_FIELD_HELP = "The correlation function of the spatial field. The Matérn has κ = 1."

FAR = ("informed", "Far from any visit")
_HOT = ("hot_spot", "Hot spot")
_TWO_READINGS = (
    "Richness is modelled in two ways here. The plain map is right if people go where it is rich; "
    "the one with sampling held even, if they only search longer where they go often. The model's "
    "report says whether the difference matters."
)

_INTENSITY = {
    "intensity": Column(
        "Modelled intensity (per km²)",
        "The posterior mean.",
        "effort",
        answer=3,
        doubt="intensity_cv",
    ),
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
    "field_loo": Column(
        "Sampling field, from the other cells",
        "The field as it is predicted without the cell's own count, so that it means the same "
        "where nobody went. A richness model takes it in place of field.",
        "diverging",
    ),
}
INTENSITY = {name: replace(column, reveals_covariates=True) for name, column in _INTENSITY.items()}
RICHNESS = {
    "richness": Column(
        "Modelled species per visit",
        "The count expected on a new standard visit, casual visits included, averaged over the "
        "observers and the seasons. Where no count is 0, on a visit that records a species. It is "
        "not the cell's total.",
        answer=5,
        hatch_unless=FAR,
        outline=_HOT,
        doubt="cv",
        rival=("richness_even", _TWO_READINGS),
    ),
    "cv": Column("Uncertainty of the richness (SD / mean)", ramp="uncertainty", blank_unless=FAR),
    "lower": Column(
        "Species per visit, lower 95% limit", "Of the expected count.", hatch_unless=FAR
    ),
    "upper": Column(
        "Species per visit, upper 95% limit", "Of the expected count.", hatch_unless=FAR
    ),
    "informed": Column(
        "Informed by a visit",
        "True in a visited cell, and where the field's correlation with the nearest visit is 0.75 "
        "or more.",
        "categories",
    ),
    "richness_even": Column(
        "Modelled species per visit, sampling held even",
        "As richness, with the sampling field at its mean everywhere.",
        hatch_unless=FAR,
        outline=_HOT,
        reveals_covariates=True,
    ),
    "rate": Column(
        "Untruncated mean count",
        "Empty visits included, for one unit of any exposure. Records without zeros hardly "
        "constrain it, and have none under a shifted family.",
        hatch_unless=FAR,
    ),
    "richness_recorded": Column(
        "Modelled species per visit that records any",
        "The footing on which truncated and other maps compare.",
        hatch_unless=FAR,
    ),
    "hot_spot": Column(
        "Hot spot",
        "An informed cell that is credibly richer than the area's mean (97.5% or more). Where "
        "effort and richness are confounded, on both maps.",
        "categories",
    ),
}
_BIAS = {
    "bias": Column(
        "Citizens' bias (log ratio)",
        "The log of their rate over the survey's: above 0 where they record more.",
        "diverging",
    )
}
PRIORITY = {
    "rank": Column("Survey priority (1 is first)", ramp="rank"),
    "gain": Column(
        "Share of the map's variance removed",
        "By a visit here, after those of lower rank.",
        answer=4,
    ),
}


@options
class Fitted(Seeded):
    priors: str = param.choice(
        "Priors",
        "'weak' keeps small or unruly data from giving wild estimates. 'none' fits the paper's own "
        "model by plain maximum likelihood, as glmmTMB does: one kind of visit, and the sampling "
        "field as it is.",
        ("weak", "none"),
        default="weak",
        advanced=True,
    )
    solver: str = param.choice(
        "Solver",
        "The exact route suits up to a few thousand places, the sparse one any number. "
        "'auto' is exact up to 250.",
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
        "Hide the data in this many sets of blocks, one set at a time, and compare the map there "
        "with a flat one. Five is usual.",
        default=None,
        minimum=2,
        maximum=50,
        advanced=True,
    )


@options
class Saved:
    model: Path | None = param.output(
        "Fitted model",
        "For predict. It holds each fitted row's place and count, and no name.",
        "file",
        ["model"],
    )


@options
class Averaged:
    """The effects that a map takes by default, and averages over."""

    no_observer: bool = param.flag(
        "No observer effect", "Treat all observers as alike, though they are named.", advanced=True
    )
    no_season: bool = param.flag(
        "No season effect", "Treat all months as alike, though visits have dates.", advanced=True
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
        "The distribution of the counts. 'auto' mixes full lists, which are Poisson and "
        "zero-truncated if no count is 0, with as many casual or barren visits as the data show. "
        "Any other choice has full lists alone.",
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
class VisitModel(RichnessModel, Averaged, Validated):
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
        "Gives each observer an effect. The map is the mean over them, each counting once. The "
        "default is a column named observer.",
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
class Lgcp(Fitted, Validated, AreaFilter, Prefixed, Saved, Outputs):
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


@tool("richness-map", "Richness map", "richness", RICHNESS, PAPER)
class RichnessMap(VisitModel, Saved, Outputs):
    """Map the species expected on a standard visit, and how sure that is.

    A geostatistical model of each visit's count, with covariates, effort, a time trend and a
    spatial field. It allows for casual records among full lists, and for the observer and the
    season if the visits have the columns observer and date. The map gives species per visit, not
    the total in a cell.
    """

    output: Path | None = param.output("Richness map", "The cells with the predictions.", "layer")


@tool(
    "compare-maps",
    "Compare two richness maps",
    "richness",
    columns={
        "first": Column("Species per visit, first map", hatch_unless=FAR),
        "second": Column("Species per visit, second map", hatch_unless=FAR),
        "rd": Column(
            "Relative difference",
            "(first − second) / the larger; empty unless both maps are informed.",
            "diverging",
            answer=7,
            outline=("differs", "A clear difference"),
        ),
        "rd_lower": Column("Relative difference, lower 95% limit", ramp="diverging"),
        "rd_upper": Column("Relative difference, upper 95% limit", ramp="diverging"),
        "differs": Column("A clear difference", "Its interval excludes 0.", "categories"),
        "informed": RICHNESS["informed"],
    },
    citations=PAPER,
)
class CompareMaps(Located, Outputs):
    """Map the relative difference between two richness maps.

    Cells are compared only where both maps are informed by a nearby visit, and like with like: a
    map of visits that record a species is never set against one of all visits. Each difference
    has an interval, which takes the two maps to come from different visits.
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
    columns=RICHNESS | _BIAS,
    citations=PAPER,
)
class FuseSurveys(RichnessModel, Saved, Outputs):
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


@tool(
    "predict",
    "Predict from a saved model",
    "richness",
    columns=RICHNESS
    | _BIAS
    | INTENSITY
    | {
        "mean": Column("Expected value", "Of a model from a formula, as are sd and the limits."),
        "sd": Column("Standard deviation of the expected value", ramp="uncertainty"),
    },
    citations=PAPER,
)
class Predict(Located, Prefixed, Outputs):
    """Map a fitted model for a new year, area or land use, without fitting it again.

    The columns are those of the tool that made the model. For a scenario, change the cells'
    covariates. Far from the data, a map follows the covariates alone, and is marked as a guess.
    """

    model: Source = param.file(
        "Fitted model", "A file that --model of lgcp, richness-map or fuse-surveys wrote."
    )
    cells: Source = param.layer(
        "Cells", "Where to predict, with the model's covariates and any sampling field."
    )
    at: tuple[str, ...] = param.text(
        "Values to hold",
        "Values for every cell, such as year=2030. The default is the first map's standard visit.",
        default=(),
        many=True,
    )
    output: Path | None = param.output("Prediction", "The cells with the predictions.", "layer")
