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


@options
class Named:
    show_names: bool = param.flag(
        "Show names", "Show the observers' own ids in the report, in place of pseudonyms."
    )
