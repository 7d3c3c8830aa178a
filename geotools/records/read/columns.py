"""Which column of an input holds what."""

from dataclasses import dataclass, replace

import geopandas as gpd
from pyproj import CRS

from geotools.core.errors import InputError, listing
from geotools.core.ground import WGS84
from geotools.gis.layers import EASTINGS, UTM_ZONES, WKT_COLUMNS, coordinate_columns
from geotools.grids.catalogue import parse_codes
from geotools.records.read.status import PRIVACY
from geotools.records.spec import RecordOptions
from geotools.tables.geometry_text import LATITUDES, LONGITUDES
from geotools.tables.headers import header_key
from geotools.tables.table import Table

# Columns of these names hold Latin names of any rank, often with their authors.
SCIENTIFIC_NAMES = (
    *("scientificName", "acceptedScientificName", "Latin name"),
    *("wetenschappelijke naam", "nom scientifique", "scientific"),
)
SPECIES = (
    *("species", "taxon_species_name", *SCIENTIFIC_NAMES, "species name", "taxon", "taxon name"),
    *("soort", "soortnaam", "espèce", "common name", "vernacularName"),
)
# For each role, its usual columns from the most to the least trusted. Names that stop short at
# ten letters are those of a download that was saved as a shapefile.
USUAL = {
    "species": (*SPECIES, "speciesKey"),
    "species_key": ("speciesKey",),
    "genus": ("genus",),
    "rank": ("taxonRank", "species type", "rank"),
    "date": (
        *("eventDate", "date", "observed_on", "observed_o", "observation date", "visit date"),
        *("survey date", "date observed", "datum", "datetime", "timestamp"),
        *("yearmonthday", "yearmonth"),
    ),
    "year": ("year", "jaar", "année"),
    "month": ("month", "maand", "mois"),
    "day": ("day", "dag", "jour"),
    "observer": (
        *("recordedBy", "observer", "observers", "observer id", "observer name", "user_login"),
        *("user_id", "recorder", "recorders", "collector", "waarnemer", "waarnemers"),
        *("observateur", "recordedByID", "user"),
    ),
    "collectors": ("collectors", "party_size", "number of observers", "number observers"),
    "minutes": ("minutes", "duration minutes", "duration (min)"),
    "count": ("individualCount", "count", "observation count", "number", "abundance", "aantal"),
    "occurrences": ("occurrences",),
    "uncertainty": (
        *("coordinateUncertaintyInMeters", "public_positional_accuracy", "positional_accuracy"),
        *("uncertainty", "coordinate uncertainty", "uncertainty (m)", "coordinate uncertainty (m)"),
        *("accuracy", "accuracy (m)", "minCoordinateUncertaintyInMeters"),
        *("uncertaint", "public_pos", "positional"),
    ),
    "cell": (
        *("cell", "eeaCellCode", "mgrsCode", "mgrsCellCode", "eqdgCellCode", "cellCode", "ifbl"),
        *("ifbl code", "mgrs", "qdgc", "grid reference", "gridref", "grid cell", "hok"),
    ),
    "located_by": ("located_by",),
    "id": ("gbifID", "occurrenceID", "record_id", "id"),
    "status": (
        *("occurrenceStatus", "presence", "present", "detected", "presence/absence"),
        *("present/absent", "occurrence"),
    ),
    # It may as well tell of protection or origin, so that "N" is no absence here.
    "any_status": ("status",),
    "verdict": ("identificationVerificationStatus", "validation status"),
    "basis": ("basisOfRecord", "basisOfRec"),
    "establishment": ("degreeOfEstablishment", "establishmentMeans", "establishm"),
    "captive": ("captive_cultivated", "is escape", "captive", "captive_cu"),
    **PRIVACY,
    "issue": ("issue",),
}
# Cut names that could mean anything, except beside a column that shows where the shapefile is from.
_CUT_BESIDE = {
    "located_by": {"occurrences": ("occurrence",)},
    "basisOfRec": {
        "status": ("occurren_1",),
        "count": ("individual",),
        "uncertainty": ("coordinate",),
    },
}
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """The column that plays each role, and the CRS that ``x`` and ``y`` claim."""

    columns: dict[str, str]
    crs: CRS
    has_geometry: bool = False


def find_layout(header: Table, options: RecordOptions) -> Layout:
    """Return the layout that column names show. It may still lack any position."""
    named = {
        "species": options.species_field,
        "date": options.date_field,
        "observer": options.observer_field,
        "cell": options.cell_field,
        "count": options.count_field,
        "uncertainty": options.uncertainty_field,
        "minutes": options.minutes_field,
    }
    cut = next((names for mark, names in _CUT_BESIDE.items() if header.find(mark)), {})
    found = {
        role: header.find(*cut.get(role, ()), *usual, named=named.get(role))
        for role, usual in USUAL.items()
    }
    found["species"] = header.require(
        *USUAL["species"], named=named["species"], option="--species-field"
    )
    if options.species_field:
        found["species_key"] = None
    columns = {role: column for role, column in found.items() if column}
    if "cell" in columns:
        columns = _with_cube_count(columns, header)
    if options.cell_field:
        return Layout(columns, WGS84)
    if isinstance(header.frame, gpd.GeoDataFrame) and not options.x_field:
        return Layout(columns, WGS84, has_geometry=True)
    has_degrees = header.find(*LONGITUDES) or header.find(*LATITUDES)
    has_metres = header.find(*EASTINGS) and (options.crs or "cell" not in columns)
    if has_degrees or has_metres or options.x_field or options.y_field:
        x, y, crs = coordinate_columns(header, options)
        if crs.utm_zone and (zone := header.find(*UTM_ZONES)):
            columns["zone"] = zone
        return Layout(columns | {"x": x, "y": y}, crs)
    if "cell" not in columns and (wkt := header.find(*WKT_COLUMNS)):
        return Layout(columns | {"wkt": wkt}, WGS84, has_geometry=True)
    return Layout(columns, WGS84)


def with_cell_from_values(layout: Layout, first_rows: Table) -> Layout:
    """Complete a layout that has no position with the one column that holds grid codes."""
    sample = replace(first_rows, frame=first_rows.frame.head(_SAMPLE_ROWS))
    holders = []
    for column in sample.frame.columns.difference(layout.columns.values()):
        codes = sample.text(column).dropna()
        if sum(len(keys) for _, keys in parse_codes(codes)) > len(codes) / 2:
            holders.append(column)
    if len(holders) > 1:
        raise InputError(
            f"{sample.name} has grid codes in {listing(holders)}. Choose one with --cell-field."
        )
    if not holders:
        raise InputError(
            f"{sample.name} has no columns 'longitude' and 'latitude', and none of grid codes; it "
            f"has {listing(sample.frame.columns, 30)}. Name the right ones with --x-field and "
            "--y-field, or with --cell-field."
        )
    return replace(layout, columns=_with_cube_count(layout.columns | {"cell": holders[0]}, sample))


def _with_cube_count(columns: dict[str, str], header: Table) -> dict[str, str]:
    """In a cube, "n" is the records that a row stands for. In a field list, it is individuals."""
    n = header.find("n")
    if n is None or n in columns.values():
        return columns
    by_day = "date" in columns and not header_key(columns["date"]).startswith("year")
    return {"count" if by_day or "observer" in columns else "occurrences": n} | columns
