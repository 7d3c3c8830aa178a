"""How a row says that its species was absent, or that its position is hidden."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from geotools.tables.roles import name_words
from geotools.tables.table import Table

# Whole cells, in any letter case. These mean absence in whatever column they stand.
PLAINLY_ABSENT = "absente?|absence|afwezig|not.?(detected|present|found|seen|observed)"
# And these in a column that says whether the species was there. A term may be given as its URI.
ABSENT = (
    f"(.*[/#])?({PLAINLY_ABSENT}|excluded)|0([.,]0+)?|f|false|onwaar|faux|falsch|n|no|non|nee|nein"
)
# The columns that tell of a hidden position, by role, also as a shapefile cuts them.
PRIVACY = {
    "obscured": ("coordinates_obscured",),
    "privacy": ("geoprivacy",),
    "taxon_privacy": ("taxon_geoprivacy", "taxon_geop"),
    "withheld": ("informationWithheld", "informatio"),
    "generalised": ("dataGeneralizations", "dataGenera"),
    "obscurity": ("obscurity", "vervaging"),
    "publisher": ("institutionCode", "institutio"),
}
UNCERTAINTIES = (
    *("coordinateUncertaintyInMeters", "public_positional_accuracy", "positional_accuracy"),
    *("uncertainty", "coordinate uncertainty", "uncertainty (m)", "coordinate uncertainty (m)"),
    *("accuracy", "accuracy (m)", "minCoordinateUncertaintyInMeters"),
    *("uncertaint", "public_pos", "positional"),
)
# The diagonal of iNaturalist's 0.2° cell at the equator, and the least that it is anywhere.
OBSCURED_METRES, _LEAST_OBSCURED_METRES = 31_400, 22_000
# The usual figure of Observation.org.
_GENERALISED_METRES = 5_000
LENGTH = r"(?:[±<~] ?)?(-?[0-9][0-9., ]*?) ?(m|metres?|meters?|km|ft|feet)?"
_METRES_IN = {"km": 1000.0, "ft": 0.3048, "feet": 0.3048}
_MOVED = "(?i)blur|obscur|fuzz|generali[sz]|uncertainty increased|vervaagd|flout"


def is_obscured(table: Table) -> NDArray[np.bool_]:
    """Tell which rows' positions were moved or hidden on purpose, by any column that says so."""
    return ~np.isnan(obscured_metres(table, stated_uncertainty(table)))


def stated_uncertainty(table: Table) -> NDArray[np.float64]:
    """Return each position's uncertainty in metres, from a column of a usual name; else NaN."""
    column = table.find(*UNCERTAINTIES)
    return metres(table, column, junk_is_blank=True) if column else np.full(len(table), np.nan)


def metres(table: Table, column: str, junk_is_blank: bool = False) -> NDArray[np.float64]:
    """Return lengths in metres. A cell such as "1 km", or the column's name, may give the unit."""
    named = re.search(r"\b(km|ft|feet)\b", name_words(column))
    scale = np.full(len(table), _METRES_IN[named[1]] if named else 1.0)
    cells = table.frame[column]
    if cells.dtype.kind == "O" and (text := table.text(column)).str.contains("[A-Za-z±<~]").any():
        parts = text.str.lower().str.extract(f"^{LENGTH}$")
        own = parts[1].map(_METRES_IN).fillna(1).to_numpy(float)
        scale = np.where(parts[1].notna(), own, scale)
        table = replace(table, frame=parts[0].fillna(text).to_frame(column))
    return scale * table.numbers(column, junk_is_blank)


def obscured_metres(table: Table, stated: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how far an obscured position may be from the true one, and NaN for any other."""
    columns = {role: table.find(*usual) for role, usual in PRIVACY.items()}

    def says(role: str, pattern: str) -> NDArray[np.bool_]:
        if (column := columns[role]) is None:
            return np.zeros(len(table), bool)
        return table.text(column).str.contains(pattern).to_numpy(bool)

    hidden = says("privacy", "(?i)obscured|private") | says("taxon_privacy", "(?i)obscured|private")
    if columns["obscured"]:
        hidden |= table.flags(columns["obscured"]).to_numpy(bool, na_value=False)
    # GBIF's simple download has no column that says so, and only the uncertainty shows it.
    hidden |= says("publisher", "(?i)^iNaturalist$") & (stated >= _LEAST_OBSCURED_METRES)
    generalised = says("generalised", ".") & ~says("generalised", "(?i)^(?:no|none|false)$")
    moved = says("withheld", _MOVED) | (generalised & np.isnan(stated))
    reach = np.where(moved, np.where(np.isnan(stated), _GENERALISED_METRES, stated), np.nan)
    if columns["obscurity"]:
        blur = metres(table, columns["obscurity"], junk_is_blank=True)
        reach = np.where(blur > 0, np.fmax(reach, blur), reach)
    return np.where(hidden, np.fmax(stated, OBSCURED_METRES), reach)
