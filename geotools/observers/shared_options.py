"""The parameters that the tools for checklists share."""

from geotools.declare import param
from geotools.declare.common import Dated, Located
from geotools.declare.param import Source
from geotools.declare.tool import options


def checklists_input() -> Source:
    return param.table(
        "Checklists", "One row per complete list, from import-ebird or from any other scheme."
    )


def detections_input() -> Source:
    return param.table("Detections", "One row per checklist and species: checklist, species.")


def sample_column() -> str | None:
    help = "The column of checklist ids, in each table, if it has an unusual name."
    return param.column("Checklist column", help, "checklists", default=None, advanced=True)


def complete_column() -> str | None:
    help = "The column that marks complete lists, if it has an unusual name; 'none' if all are."
    return param.column("Complete column", help, "checklists", default=None, advanced=True)


def species_column() -> str | None:
    help = "The column of species, if it has an unusual name."
    return param.column("Species column", help, "detections", default=None, advanced=True)


@options
class EffortLimits:
    """Which checklists are too long, too far or too crowded to compare with the others."""

    max_minutes: float | None = param.number(
        "Longest duration", "Leave out longer checklists.", "minutes", default=None, above=0
    )
    max_distance_km: float | None = param.number(
        "Longest distance", "Leave out checklists that went farther.", "km", default=None, minimum=0
    )
    max_party_size: int | None = param.integer(
        "Largest party", "Leave out checklists by more people.", "people", default=None, minimum=1
    )


@options
class Checklisted(Located, Dated):
    """A table of checklists, and the regions that are analysed apart."""

    checklists: Source = checklists_input()
    region_field: str | None = param.text(
        "Region column",
        "The column that names the region: of the checklists, or of the polygons if you give them.",
        default=None,
    )
    regions: Source | None = param.layer(
        "Regions", "Polygons, each analysed on its own.", "polygon", default=None
    )
    observer_field: str | None = param.column(
        "Observer column",
        "The column of observers, if it has an unusual name.",
        "checklists",
        default=None,
        advanced=True,
    )
    sample_field: str | None = sample_column()
    complete_field: str | None = complete_column()
    date_field: str | None = param.column(
        "Date column",
        "The column of dates, if it has an unusual name.",
        "checklists",
        default=None,
        advanced=True,
    )


@options
class SkillModel(Checklisted, EffortLimits):
    """Which checklists enter the model of skill, and the standard search that it predicts."""

    standard_date: str | None = param.text(
        "Standard date",
        "The day of the standard search as MM-DD. By default 09-01, or the median day of the "
        "checklists where they miss that season.",
        default=None,
    )
    earliest_start: str = param.text(
        "Earliest start", "Leave out lists begun before this time.", default="05:00", advanced=True
    )
    latest_start: str = param.text(
        "Latest start", "Leave out lists begun after this time.", default="20:00", advanced=True
    )
    count_field: str | None = param.column(
        "Species count column",
        "The number of species on each list, if it has an unusual name.",
        "checklists",
        default=None,
        advanced=True,
    )
    minutes_field: str | None = param.column(
        "Duration column",
        "The length of each search in minutes, if it has an unusual name.",
        "checklists",
        default=None,
        advanced=True,
    )
    place_field: str | None = param.column(
        "Place column",
        "The site of each list, if it has an unusual name. Without one, or with 'none', a place "
        "is a 1 km square.",
        "checklists",
        default=None,
        advanced=True,
    )
    method: str = param.choice(
        "Method",
        "'places' allows for where each list was made. 'paper' fits the models of Kelling et al. "
        "(2015), which take a rich home patch for skill and cannot map a local species.",
        ("places", "paper"),
        default="places",
    )
    priors: str = param.choice(
        "Priors",
        "'weak' keeps small or unruly data from giving wild estimates. 'none' gives plain maximum "
        "likelihood, as the paper's method always does.",
        ("weak", "none"),
        default="weak",
        advanced=True,
    )


@options
class Named:
    show_names: bool = param.flag(
        "Show names", "Show observers' own ids in the report and summary, not pseudonyms."
    )
