"""Declarations of the tools that judge public reports of an invasive species."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Located, Outputs, Prefixed, Seeded
from geotools.declare.param import Source
from geotools.declare.tool import Column, options, tool, tool_group

tool_group("invasives", "Report credibility", place=60)

_CITATIONS = (
    "Shi, Y. (2022). Distribution estimation of invasive species based on crowdsourcing reports.",
)
_MODEL_EXTENSIONS = ("sqlite", "db", "gpkg")


def _field(label: str, holds: str) -> str | None:
    help = f"The column of {holds}, if it has an unusual name."
    return param.column(label, help, "reports", default=None, advanced=True)


def _words(label: str, meaning: str) -> tuple[str, ...]:
    help = f"Your scheme's status words for a report that {meaning}."
    return param.text(label, help, default=(), many=True)


@options
class SightingInput(Located, Dated):
    """The reports, and how to read them."""

    reports: Source = param.layer(
        "Reports", "One row for each report: its id, place, dates and status.", "point"
    )
    positive: tuple[str, ...] = _words("Words for confirmed", "was confirmed")
    negative: tuple[str, ...] = _words("Words for rejected", "was found to be mistaken")
    unchecked: tuple[str, ...] = _words("Words for unchecked", "has no verdict")
    id_field: str | None = _field("Id column", "report ids")
    status_field: str | None = _field("Status column", "status words")
    date_field: str | None = _field("Detection date column", "the dates of the sightings")
    submission_field: str | None = _field("Submission date column", "the dates of the reports")
    verdict_date_field: str | None = _field("Verdict date column", "the dates of the verdicts")
    species_field: str | None = _field("Species column", "the species that was reported")
    one_species: bool = param.flag(
        "One species",
        "Take all reports to be of one species, whatever a column says. By default each species "
        "is scored by itself.",
        advanced=True,
    )


@options
class Fitting(SightingInput, Seeded):
    """The reports, and how the hives and the season are fitted to them."""

    since: str | None = param.text(
        "Fit from",
        "Learn only from reports detected on or after this date, as YYYY-MM-DD.",
        default=None,
    )
    clusters: int | None = param.integer(
        "Uncertain hives",
        "How many clusters to find. By default, the number at the elbow.",
        default=None,
        minimum=0,
        maximum=200,
    )
    radius: float = param.number(
        "Radius",
        "How far the species spreads from a hive in a year. A report beyond it is in a new area.",
        "metres",
        default=30_000.0,
        minimum=10,
        maximum=1_000_000,
    )
    method: str = param.choice(
        "Method",
        "'learned' takes the season from the confirmed reports and clusters in metres. 'paper' "
        "takes the season of hornets in Washington and clusters raw degrees, as Shi (2022) does.",
        ["learned", "paper"],
        default="learned",
    )


@options
class Triage(Prefixed):
    """What is made of the scores."""

    queue_size: int = param.integer(
        "Queue size",
        "The most reports in each of the two queues, on the spreadsheet and the map.",
        default=100,
        minimum=1,
        advanced=True,
    )
    date: str | None = param.text(
        "Date of the surface",
        "The day of the sighting that the surface scores, as YYYY-MM-DD. By default, the day of "
        "the latest report.",
        default=None,
        advanced=True,
    )
    cell_size: float | None = param.number(
        "Pixel size of the surface",
        "The side of the surface's pixels. By default a thirtieth of the radius, or more for a "
        "large region.",
        "metres",
        default=None,
        above=0,
        advanced=True,
    )
    output: Path | None = param.output("Scored reports", "The reports with their scores.", "layer")
    queue: Path | None = param.output(
        "Queue", "The unchecked reports to visit first, as a sheet for the field.", "table"
    )
    map: Path | None = param.output(
        "Field map",
        "An offline web map of the queue. It shows exact places: keep it within the team.",
        "file",
        ["html"],
    )
    surface: Path | None = param.output(
        "Surface", "The credibility and probability of a sighting at each place.", "raster"
    )


_SCORES = {
    "season_score": Column("Season score (0–1)", "An index of how well the date fits the season."),
    "location_score": Column(
        "Location score (0–1)", "An index: the nearest hive's density as a share of its peak."
    ),
    "credibility": Column(
        "Credibility index (0–1)",
        "0.4 of the season score and 0.6 of the location score; 0 with no hive within the radius.",
        answer=2,
    ),
    "error": Column("Error index (0–1)", "One minus the credibility.", "uncertainty"),
    "probability": Column(
        "Chance of confirmation",
        "Learned from the verdicts on other reports; empty until 10 are confirmed and 10 rejected.",
        answer=3,
    ),
    "rank": Column(
        "Rank", "The order of the table's reports of one species; 1 is the likeliest.", "rank"
    ),
    "new_area": Column(
        "New area",
        "No other confirmed report of the species lies within the radius; empty with no verdicts.",
        "categories",
    ),
    "confirmed_km": Column("Distance to the nearest other confirmed report (km)"),
    "reason": Column("Reason", "What speaks for and against the report, in one line."),
    "date_flag": Column(
        "Date problem", "What is wrong with the report's dates, if anything.", "categories"
    ),
}


@tool(
    "hive-clusters",
    "Hive clusters",
    "invasives",
    columns={
        "hive": Column("Hive", "Its number: the uncertain hives come first."),
        "species": Column("Species", "Only where the reports are of several.", "categories"),
        "kind": Column("Kind of hive", "'confirmed' or 'uncertain'.", "categories"),
        "report_id": Column("Report", "The id of a confirmed hive's report.", private=True),
        "latitude": Column("Latitude (°)", private=True),
        "longitude": Column("Longitude (°)", private=True),
        "reports": Column("Reports within the radius", "Those not rejected.", "effort"),
        "latitude_variance": Column("Variance of latitude (square degrees)"),
        "longitude_variance": Column("Variance of longitude (square degrees)"),
        "north_sd": Column("Standard deviation northward (m)"),
        "east_sd": Column("Standard deviation eastward (m)"),
        "pooled": Column(
            "Pooled variance", "The hive has too few reports for one of its own.", "categories"
        ),
    },
    citations=_CITATIONS,
)
class HiveClusters(Fitting, Outputs):
    """Find the confirmed and the uncertain hives behind public reports.

    Every confirmed report is a hive. The reports that were not rejected are clustered by k-means,
    and each centre is an uncertain hive. A hive's spread is that of the reports within its radius.
    An uncertain hive shows where people report, which is often a town: it is no place to search.
    """

    output: Path | None = param.output("Hives", "A point for each hive.", "layer")
    radii: Path | None = param.output("Radii", "The circle that each hive reaches.", "layer")
    ellipses: Path | None = param.output(
        "Ellipses", "The ellipse that holds 95% of each hive's normal distribution.", "layer"
    )


@tool("credibility", "Report credibility", "invasives", columns=_SCORES, citations=_CITATIONS)
class Credibility(Fitting, Triage, Outputs):
    """Rank public reports of an invasive species by their chance of being real.

    Each report gets the season, location and credibility indices of Shi (2022), and a probability
    that is learned from the verdicts so far. Reports that would extend the known range are marked,
    and form a queue of their own. With few verdicts there is an order but no probability, and with
    none the order follows the credibility index. Each species is scored by itself.
    """

    model: Path | None = param.output(
        "Model",
        "The model, for credibility-update. It holds every report's place: keep it as private.",
        "file",
        _MODEL_EXTENSIONS,
    )


@tool(
    "credibility-update",
    "Update report credibility",
    "invasives",
    columns=_SCORES,
    citations=_CITATIONS,
)
class CredibilityUpdate(SightingInput, Triage, Outputs):
    """Add new reports and changed verdicts to a saved model.

    Reports are matched by id, so the same file can be fed twice, and a list of ids and verdicts
    is enough for reports that the model has. The table scores and ranks the reports given; the
    queue and the field map cover the whole model. The model's own file is changed, all at once or
    not at all, unless you name another for the updated model.
    """

    model: Source = param.file("Model", "A model that the credibility tool saved.")
    updated: Path | None = param.output(
        "Updated model",
        "Write the updated model here, and leave the old one as it is.",
        "file",
        _MODEL_EXTENSIONS,
    )


@tool(
    "credibility-backtest",
    "Backtest report credibility",
    "invasives",
    columns={
        "score": Column("Score", "'credibility', 'nearest_confirmed', 'probability' or 'paper'."),
        "auc": Column("AUC", "The chance that a confirmed report outranks a rejected one."),
        "auc_*": Column("95% limit of the AUC"),
        "average_precision": Column(
            "Average precision", "The share confirmed down to each find, averaged over the finds."
        ),
        "average_precision_*": Column("95% limit of the average precision"),
        "top50": Column("Finds among the top 50 reports"),
        "top50_*": Column("95% limit of the finds among the top 50"),
    },
    citations=_CITATIONS,
)
class CredibilityBacktest(Fitting, Outputs):
    """Replay the reports to see which score would have found the real ones.

    Each checked report is scored from the reports and verdicts of earlier days alone: by the
    credibility index, by the distance to the nearest confirmed report, by the probability, and by
    the index exactly as Shi (2022) gives it.
    """

    verdict_delay: int = param.integer(
        "Verdict delay",
        "How long a verdict takes after submission. A later verdict date in the file counts.",
        "days",
        default=0,
        minimum=0,
        maximum=3650,
    )
    output: Path | None = param.output("Scores", "How well each score did.", "table")
