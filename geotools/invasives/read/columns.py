"""The columns of a table of public sightings, as forms and databases export it."""

from dataclasses import replace

import pandas as pd

from geotools.invasives.spec import SightingInput
from geotools.records.read.roles import COUNT, DATE, SPECIES
from geotools.records.read.verdicts import are_verdicts
from geotools.tables.roles import Role, are_dates, are_flags, assign_roles
from geotools.tables.table import Table

_ARCGIS_BLANK = "<Null>"
_ID = Role(
    "id",
    ("GlobalID", "report id", "id", "record id", "occurrenceID", "gbifID", "uuid", "RecordKey"),
    "id_field",
)
_STATUS = Role(
    "status",
    (
        *("lab status", "verdict", "verification status", "verification status 1"),
        *("validation status", "identificationVerificationStatus", "status", "lab result"),
        *("result", "outcome"),
    ),
    "status_field",
    words=r"verif|valid|confirm|verdict|\bstatus\b|\bquality grade\b",
    unless=r"\b(date|by|comments?|notes?|remarks?|e ?mail|consent|location|position|occurrence)\b",
    holds=lambda texts: are_verdicts(texts) or are_flags(texts),
)
_DECIDED = Role(
    "verdict_date",
    ("verdict date", "date verified", "verification date", "verified on", "dateIdentified"),
    "verdict_date_field",
    words=r"(verif|valid|confirm|verdict).*\b(date|on|at)\b|\bdate\b.*(verif|valid|confirm|verdict)",
    holds=are_dates,
)
_SUBMITTED = Role(
    "submission_date",
    (
        *("submission date", "date submitted", "submitted", "report date", "date reported"),
        *("reported", "created at", "input on date", "CreationDate"),
    ),
    "submission_field",
    words=r"\bsubmi|\bdate of report\b|\breported (on|at)\b",
    last_resort=("timestamp",),
    holds=are_dates,
)
_DETECTED = replace(
    DATE,
    name="detection_date",
    usual=("detection date", "date detected", "detected", *DATE.usual),
    last_resort=(),
)
_SPECIES = replace(SPECIES, required=False)
# Only what says that the species was not there after all.
_COUNT = Role("count", COUNT.usual)
_PRESENCE = Role("presence", ("occurrenceStatus",))


def sighting_columns(table: Table, options: SightingInput, has_species: bool) -> dict[str, str]:
    """Return the column of each role that has one."""
    roles = [_ID, _DECIDED, _SUBMITTED, _DETECTED, _PRESENCE, _STATUS, _COUNT]

    def without_nulls() -> Table:
        texts = table.frame.select_dtypes(["str", object])
        return replace(table, frame=table.frame.assign(**texts.mask(texts == _ARCGIS_BLANK)))

    return assign_roles(table, roles + [_SPECIES] * has_species, options, without_nulls)


def filled_text(table: Table, column: str) -> pd.Series:
    """Return a column as text, missing where it is blank."""
    text = table.text(column)
    return text.mask(text == _ARCGIS_BLANK)
