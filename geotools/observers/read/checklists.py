"""Read the tables of any checklist scheme: its lists and their detections."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.declare.param import Source
from geotools.observers.effort import tidy_effort
from geotools.observers.selection import EVERYWHERE
from geotools.observers.shared_options import Checklisted, SkillModel
from geotools.records.read.status import ABSENT
from geotools.tables.fill_values import measurements
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.tables.taxon_columns import whole_names

_OWN_IDS = ("checklist", "checklist_id")
_EBIRD_IDS = ("sampling_event_identifier", "submission_id")
SAMPLE = (
    *(*_OWN_IDS, *_EBIRD_IDS),
    *("sample", "sample_id", "visit", "visit_id", "eventID", "list", "list_id"),
)
OBSERVER = ("observer", "observer_id", "recordedBy", "recorder", "user_id", "user_login")
SPECIES = ("species", "scientific_name", "taxon", "species_name", "common_name")
_DATE = ("date", "observation_date", "eventDate", "observed_on")
_COUNT = ("species_count", "n_species", "number_of_species", "richness", "list_length")
_MINUTES = ("minutes", "duration_minutes", "duration_min")
_START = ("start_time", "time_observations_started", "time")
_PROTOCOL = ("protocol", "protocol_name", "protocol_type")
_COMPLETE = ("complete", "all_species_reported", "all_obs_reported")
_OPTIONAL_NUMBERS = {
    "distance_km": ("distance_km", "effort_distance_km", "distance_traveled_km"),
    "party_size": ("party_size", "number_observers", "number_of_observers"),
    "number": ("checklist_number",),
}


@dataclass(frozen=True)
class Detections:
    """Each row's ``checklist`` and ``species``. ``found`` marks the rows that are detections."""

    table: Table
    pairs: pd.DataFrame
    found: np.ndarray
    rows: Rows


def read_checklists(options: Checklisted, needs_ids: bool) -> tuple[Table, pd.DataFrame]:
    """Return the table, and for each row who made the list, in which region, and how.

    The columns are checklist, observer, region, complete, shared_group and repeated.
    """
    table = read_table(options.checklists, "the checklists")
    if not len(table):
        raise InputError(f"{table.name} has no checklists.")
    observer = table.require(*OBSERVER, named=options.observer_field, option="--observer-field")
    identifier = table.require(*SAMPLE) if needs_ids else table.find(*SAMPLE)
    lists = pd.DataFrame(
        {
            "checklist": _text(table, identifier),
            "observer": table.names(observer),
            "region": regions_of(table, options),
            "complete": completeness(table),
            "shared_group": shared_groups(table),
        }
    )
    return table, lists.assign(repeated=_repeated(table, lists["checklist"]))


def as_given(observers: pd.Series, table: Table, options: Checklisted) -> pd.Series:
    """Return observers' ids as numbers if the table holds them so, to let a result join back."""
    given = table.frame[table.require(*OBSERVER, named=options.observer_field)]
    return pd.to_numeric(observers) if given.dtype.kind in "iuf" else observers


def read_searches(table: Table, options: SkillModel) -> pd.DataFrame:
    """Return each list's date, effort, land cover and species count; NaN where it has none."""
    require_all_species(table)
    date = table.require(*_DATE, named=options.date_field, option="--date-field")
    dates = table.dates(date, options.date_format)
    count = table.require(*_COUNT, named=options.count_field, option="--count-field")
    start = table.find(*_START)
    searches = pd.DataFrame(
        {
            "date": dates["start"].where(dates["start"] == dates["end"]),
            "start": table.times(start) if start else np.nan,
            "minutes": measurements(table, table.require(*_MINUTES)),
            "protocol": _text(table, table.find(*_PROTOCOL)),
            "species_count": measurements(table, count),
        }
    )
    # Midnight throughout is what a date without a time leaves behind.
    if (searches["start"] == 0).all():
        searches["start"] = np.nan
    counts = searches["species_count"]
    _refuse(table, count, (counts < 0) | (counts % 1 > 0), "a whole number of species")
    for ours, usual in _OPTIONAL_NUMBERS.items():
        column = table.find(*usual)
        searches[ours] = measurements(table, column) if column else np.nan
    return tidy_effort(searches).join(read_cover(table))


def read_cover(table: Table) -> pd.DataFrame:
    """Return the columns lc_<code> and gini_simpson, in a fixed order."""
    cover = {}
    for column in table.frame.columns:
        name = re.sub(r"\W+", "_", str(column).strip().lower())
        if re.fullmatch(r"lc_\w+|gini_simpson", name):
            cover[name] = shares = measurements(table, column)
            _refuse(table, column, (shares < -1e-6) | (shares > 1.001), "a share from 0 to 1")
    frame = pd.DataFrame(dict(sorted(cover.items())), table.frame.index)
    if any(np.isnan(shares).any() for shares in cover.values()):
        # A pivot table leaves a class blank where it does not occur.
        classes = frame.filter(regex="^lc_")
        frame[classes.columns] = classes.fillna(0).where(
            classes.sum(axis=1) > 0.99, classes, axis=0
        )
    return frame


def completeness(table: Table) -> pd.Series:
    """Return which lists are complete. A scheme that does not say has complete lists only."""
    column = table.find(*_COMPLETE)
    if column is None:
        return pd.Series(True, table.frame.index)
    return table.flags(column).fillna(False).astype(bool)


def shared_groups(table: Table) -> pd.Series:
    """Return the id that the copies of a shared list have in common."""
    return _text(table, table.find("shared_group", "group_identifier"))


def regions_of(table: Table, options: Checklisted) -> pd.Series:
    """Return each row's region, from its column or from the polygon that holds it."""
    if options.regions is not None:
        return _polygon_names(table, options)
    if options.region_field is not None:
        return table.names(table.require(options.region_field, option="--region-field"))
    return pd.Series(EVERYWHERE, table.frame.index, dtype="str")


def read_detections(
    source: Source, sample_field: str | None = None, species_field: str | None = None
) -> Detections:
    """Read detections. The zeros of a zero-filled table are no detections."""
    table = read_table(source, "the detections")
    # auk adds a checklist_id to what it has rolled up.
    if table.find("taxonomic_order") and table.find(*_EBIRD_IDS) and not table.find(*_OWN_IDS):
        raise InputError(
            f"{table.name} is a raw eBird download, with hybrids, 'sp.' records and incomplete "
            "lists. Run import-ebird, and give its --detections."
        )
    ids = table.text(table.require(*SAMPLE, named=sample_field))
    names = whole_names(table, table.require(*SPECIES, named=species_field))
    pairs = pd.DataFrame({"checklist": ids, "species": names})
    absent = np.zeros(len(table), bool)
    if count := table.find("count", "observation_count", "individualCount", "abundance", "number"):
        absent |= table.numbers(count, junk_is_blank=True) == 0
    if found := table.find("detected", "species_observed", "present"):
        absent |= ~table.flags(found).fillna(True).to_numpy(bool)
    for column in filter(None, map(table.find, ("occurrenceStatus", "presence", "observed"))):
        absent |= table.text(column).str.fullmatch(ABSENT, case=False).to_numpy(bool)
    rows = table.rows()
    kept = rows.keep(
        {
            "with no checklist id": pairs["checklist"].isna(),
            "with no species": pairs["species"].isna(),
            "stating an absence": absent,
        }
    )
    if not kept.any():
        raise InputError(f"{table.name} has no detections.")
    return Detections(table, pairs, kept, rows)


def read_pairs(source: Source, lists: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
    """Return the distinct pairs of ``list``, a label of these lists, and ``species``."""
    detections = read_detections(source)
    found, rows = detections.pairs[detections.found], detections.rows
    ids = pa.array(lists["checklist"].astype("str"))
    position = pc.index_in(pa.array(found["checklist"]), ids).fill_null(-1).to_numpy()
    species = pd.Categorical(found["species"])
    again = pd.Index(position * np.int64(len(species.categories)) + species.codes).duplicated()
    kept = rows.keep({"on a list that is not used": position < 0, "repeating another row": again})
    if not kept.any():
        raise InputError(
            f"No detection of {detections.table.name} is on these checklists: its ids are like "
            f"{found['checklist'].iloc[0]!r}, theirs like {lists['checklist'].iloc[0]!r}."
        )
    species = species[kept].remove_unused_categories()
    return pd.DataFrame({"list": lists.index[position[kept]], "species": species}), rows


def require_all_species(table: Table) -> None:
    """Refuse the checklists or detections of a download of some species."""
    if _is_cut(table):
        raise InputError(
            f"{table.name} comes from a download that is cut to some species, so it does not tell "
            "how many species were found. Import a download of all species; if this is one, "
            "import it with --download all-species."
        )


def require_empty_lists(table: Table) -> None:
    """Refuse a download of some species that holds only the lists on which one was found."""
    if _is_cut(table) and not (table.numbers(table.require(*_COUNT)) == 0).any():
        raise InputError(
            f"{table.name} comes from a download that is cut to some species, and lacks the lists "
            "with none of them, so every rate would be too high. Import it with --sampling."
        )


def covered_lists(
    table: Table, lists: pd.DataFrame, pairs: pd.DataFrame, rows: Rows
) -> pd.DataFrame:
    """Return the lists that ``read_pairs``' detections cover, and count the others in ``rows``."""
    lacking = lacking_detections(table, pairs["list"].value_counts().reindex(lists.index))
    return lists[rows.keep({"missing from the detections": lacking})]


def lacking_detections(table: Table, found: pd.Series) -> pd.Series:
    """Mark the lists that have species but no detection, where the others have all of theirs.

    The detections then cover only some lists, and the rest must not count as absences. ``found``
    is the number of species detected on some of the table's lists, NaN for none.
    """
    column = table.find(*_COUNT)
    lengths = table.numbers(column, junk_is_blank=True)[found.index] if column else np.nan
    stated = pd.Series(lengths, found.index)
    whole = (found == stated)[found.notna()].mean() > 0.9 and found.mean() >= 2
    return found.isna() & (stated > 0) & whole


def _is_cut(table: Table) -> bool:
    column = table.find("species_subset")
    return column is not None and bool(table.flags(column).any())


def _text(table: Table, column: str | None) -> pd.Series:
    return table.text(column) if column else pd.Series(index=table.frame.index, dtype="str")


def _refuse(table: Table, column: str, faulty: pd.Series | np.ndarray, wanted: str) -> None:
    for position in np.flatnonzero(faulty)[:1]:
        raise InputError(
            f"{table.row(position)}: {column} is {table.frame[column].iloc[position]}, "
            f"but must be {wanted}. Mend or empty that cell."
        )


def _repeated(table: Table, ids: pd.Series) -> pd.Series:
    """Mark the rows that repeat another. Two different lists with one id are an error."""
    again = ids.duplicated() & ids.notna()
    if again.any():
        for position in np.flatnonzero(again & ~table.frame.duplicated())[:1]:
            raise InputError(
                f"{table.row(position)}: another checklist also has the id {ids.iloc[position]!r}. "
                "The table needs one row per checklist, each with an id of its own."
            )
    return again


def _polygon_names(table: Table, options: Checklisted) -> pd.Series:
    from geotools.core.ground import to_crs
    from geotools.gis.layers import locate, read_layer

    polygons = read_layer(options.regions, "the regions", options)
    column = polygons.find("region", "name", named=options.region_field)
    numbers = pd.Series(range(1, len(polygons) + 1)).astype("str")
    names = (polygons.names(column) if column else numbers).to_numpy()
    places = to_crs(locate(table, options).frame.representative_point(), polygons.frame.crs)
    polygon, place = places.sindex.query(polygons.frame.geometry, "intersects")
    # On a border or an overlap the first name wins, whatever the order of the polygons.
    held = pd.Series(names[polygon], table.frame.index[place], dtype="str").sort_values()
    return held[~held.index.duplicated()].reindex(table.frame.index)
