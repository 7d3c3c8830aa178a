"""The columns of a scheme's checklists and detections, under its own names, eBird's or auk's."""

from dataclasses import replace

import pandas as pd

from geotools.records.read import roles
from geotools.records.read.verdicts import are_verdicts
from geotools.tables.roles import Role, are_flags, are_numbers
from geotools.tables.table import FLAGS

OWN_IDS = ("checklist", "checklist_id")
EBIRD_IDS = ("sampling_event_identifier", "submission_id")
# What a column of list types may say, besides yes and no. 1 is a complete list.
LIST_TYPES = {
    **dict.fromkeys(["complete", "complete list", "full", "full list", "volledig", "complet"], 1.0),
    **dict.fromkeys(["incomplete", "incomplete list", "partial", "partial list"], 0.0),
    **dict.fromkeys(["casual", "incidental", "opportunistic", "onvolledig", "incomplet"], 0.0),
}


def _tell_completeness(texts: pd.Series) -> bool:
    return bool(texts.str.lower().isin([*FLAGS, *LIST_TYPES]).mean() > 0.5)


def _are_list_types(texts: pd.Series) -> bool:
    return bool(texts.str.lower().isin(LIST_TYPES).mean() > 0.5)


CHECKLIST = Role(
    "checklist",
    (
        *(*OWN_IDS, *EBIRD_IDS),
        *("sample", "sample_id", "visit", "visit_id", "eventID", "list", "list_id", "survey_id"),
    ),
    "sample_field",
    required=True,
)
OBSERVER = replace(
    roles.OBSERVER,
    usual=("observer", "observer_id", *roles.OBSERVER.usual, "volunteer", "volunteer_id"),
    required=True,
)
# A list is complete unless one of these three says otherwise.
COMPLETENESS = (
    Role(
        "complete",
        ("complete", "all_species_reported", "all_obs_reported"),
        "complete_field",
        words=r"\b(complete|completeness|compleet|volledige?|full list|all (species|obs\w*))\b",
        unless=r"\b(not|date|by|form|percent|pct)\b",
        doubtful=r"\b(list|checklist|survey) completed\b|\bcompleted (list|checklist)\b",
        holds=_tell_completeness,
    ),
    Role(
        "incomplete",
        words=r"\b(incomplete|not complete|partial|casual|incidental|onvolledige?)\b",
        holds=are_flags,
    ),
    Role("list_type", words=r"\b(type|kind|status)\b", holds=_are_list_types),
)
SHARED_GROUP = Role("shared_group", ("shared_group", "group_identifier"))
SPECIES_COUNT = Role(
    "species_count",
    ("species_count", "n_species", "number_of_species", "richness", "list_length"),
    "count_field",
    words=r"\b(n|no|nr|num|number|total|aantal) (of )?(species|spp|soorten)\b|species richness",
    holds=are_numbers,
)
PROTOCOL = Role("protocol", ("protocol", "protocol_name", "protocol_type"))
SEARCH = (
    replace(roles.DATE, usual=("date", *roles.DATE.usual), required=True),
    Role(
        "minutes",
        ("minutes", "duration_minutes", "duration_min"),
        "minutes_field",
        required=True,
        words=r"\b(minutes|mins|minuten)\b|\b(duration|effort|time)\b.*\bmin\b",
        unless=r"\b(start|end|lat\w*|lon\w*|since|after)\b",
        holds=are_numbers,
    ),
    Role("start_time", ("start_time", "time_observations_started", "time_started", "time")),
    Role(
        "distance_km",
        ("distance_km", "effort_distance_km", "distance_traveled_km", "distance_travelled_km"),
    ),
    Role("party_size", ("party_size", "number_observers", "number_of_observers", "n_observers")),
    Role("checklist_number", ("checklist_number",)),
)
PLACE = Role(
    "place",
    (
        *("locality_id", "locationID", "site_id", "site_code", "site", "site_name", "locality"),
        *("location", "location_name", "place", "place_id", "hotspot", "transect", "transect_id"),
        *("route", "route_id", "plot", "plot_id", "station", "station_id", "square"),
    ),
    "place_field",
)
DETECTION = (
    roles.SPECIES,
    Role("detected", ("detected", "species_observed", "present")),
    Role("presence", ("occurrenceStatus", "presence", "observed")),
    replace(roles.COUNT, option=None, doubtful=None),
    Role(
        "verdict",
        words=r"verif|valid|verdict|^(record )?status$",
        unless=r"\b(date|by|2)\b",
        holds=are_verdicts,
    ),
)
