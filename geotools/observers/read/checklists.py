"""Read the checklists of any scheme: who made each list, where, when and how."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.observers.effort import protocol_name, tidy_effort
from geotools.observers.read import columns as roles
from geotools.observers.selection import EVERYWHERE
from geotools.observers.shared_options import Checklisted, SkillModel
from geotools.tables.fill_values import measurements
from geotools.tables.reading import read_table
from geotools.tables.roles import Role, assign_roles
from geotools.tables.table import Table

# auk merges the copies of a shared list, and joins their observers' ids.
_SEVERAL_OBSERVERS = r"obsr?\d+(,obsr?\d+)+"


@dataclass(frozen=True)
class Checklists:
    """A table of lists, and the column of each role that has one."""

    table: Table
    columns: dict[str, str]

    @classmethod
    def read(cls, source: Source, options: object, wanted: Sequence[Role]) -> "Checklists":
        """Read a table with these roles, and those that tell which lists count."""
        table = read_table(source, "the checklists")
        if not len(table):
            raise InputError(f"{table.name} has no checklists.")
        return cls.of(table, options, wanted)

    @classmethod
    def of(cls, table: Table, options: object, wanted: Sequence[Role]) -> "Checklists":
        always = *roles.COMPLETENESS, roles.PROTOCOL, roles.SHARED_GROUP
        return cls(table, assign_roles(table, [*wanted, *always], options))

    def text(self, role: str) -> pd.Series:
        if role not in self.columns:
            return pd.Series(index=self.table.frame.index, dtype="str")
        return self.table.text(self.columns[role])

    def measurements(self, role: str) -> np.ndarray | float:
        return measurements(self.table, self.columns[role]) if role in self.columns else np.nan

    def completeness(self) -> pd.Series:
        """Return which lists are complete. Unless a scheme says otherwise, they all are."""
        if column := self.columns.get("complete") or self.columns.get("list_type"):
            text = self.table.text(column)
            worded = text.str.lower().map(roles.LIST_TYPES)
            plain = replace(self.table, frame=text.mask(worded.notna()).to_frame(column))
            return plain.flags(column).fillna(False).astype(bool) | (worded == 1)
        if column := self.columns.get("incomplete"):
            return ~self.table.flags(column).fillna(False).astype(bool)
        protocols = self.text("protocol")
        casual = [
            p for p in protocols.dropna().unique() if roles.LIST_TYPES.get(protocol_name(p)) == 0
        ]
        return ~protocols.isin(casual)

    def lengths(self) -> np.ndarray:
        """Return the number of species that each list states, or NaN."""
        if "species_count" not in self.columns:
            return np.full(len(self.table), np.nan)
        return self.table.numbers(self.columns["species_count"], junk_is_blank=True)


def read_checklists(
    options: Checklisted, wanted: Sequence[Role]
) -> tuple[Checklists, pd.DataFrame]:
    """Return the table, and for each row who made the list, in which region, and how.

    The columns are checklist, observer, party, region, complete, shared_group and repeated.
    """
    source = Checklists.read(options.checklists, options, [roles.OBSERVER, *wanted])
    table, observers = source.table, source.table.names(source.columns["observer"])
    lists = pd.DataFrame(
        {
            "checklist": source.text("checklist"),
            "observer": observers,
            "party": observers.str.fullmatch(_SEVERAL_OBSERVERS),
            "region": regions_of(table, options),
            "complete": source.completeness(),
            "shared_group": source.text("shared_group"),
        }
    )
    return source, lists.assign(repeated=_repeated(table, lists["checklist"]))


def read_searches(options: SkillModel, needs_ids: bool) -> tuple[Checklists, pd.DataFrame]:
    """As ``read_checklists``, with each list's date, effort, land cover and species count.

    The ``place`` is the scheme's own name for it. Each is NaN where a list has none.
    """
    wanted = [
        replace(roles.CHECKLIST, required=needs_ids),
        replace(roles.SPECIES_COUNT, required=True),
        *roles.SEARCH,
        *[roles.PLACE] * (options.method != "paper"),
    ]
    source, lists = read_checklists(options, wanted)
    table, columns = source.table, source.columns
    require_all_species(table)
    dates = table.dates(columns["date"], options.date_format)
    numbers = "minutes", "species_count", "distance_km", "party_size"
    searches = pd.DataFrame(
        {
            "date": dates["start"].where(dates["start"] == dates["end"]),
            "start": table.times(columns["start_time"]) if "start_time" in columns else np.nan,
            "protocol": source.text("protocol"),
            "place": table.names(columns["place"]) if "place" in columns else np.nan,
            "number": source.measurements("checklist_number"),
            **{role: source.measurements(role) for role in numbers},
        }
    )
    # Midnight throughout is what a date without a time leaves behind.
    if (searches["start"] == 0).all():
        searches["start"] = np.nan
    counts = searches["species_count"]
    faulty = (counts < 0) | (counts % 1 > 0)
    _refuse(table, columns["species_count"], faulty, "a whole number of species")
    return source, pd.concat([lists, tidy_effort(searches), read_cover(table)], axis=1)


def as_given(observers: pd.Series, source: Checklists) -> pd.Series:
    """Return observers' ids as numbers if the table holds them so, to let a result join back."""
    given = source.table.frame[source.columns["observer"]]
    return pd.to_numeric(observers) if given.dtype.kind in "iuf" else observers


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


def regions_of(table: Table, options: Checklisted) -> pd.Series:
    """Return each row's region, from its column or from the polygon that holds it."""
    if options.regions is not None:
        return _polygon_names(table, options)
    if options.region_field is not None:
        return table.names(table.require(options.region_field, option="--region-field"))
    return pd.Series(EVERYWHERE, table.frame.index, dtype="str")


def require_all_species(table: Table) -> None:
    """Refuse the checklists or detections of a download of some species."""
    if _is_cut(table):
        raise InputError(
            f"{table.name} comes from a download that is cut to some species, so it does not tell "
            "how many species were found. Import a download of all species; if this is one, "
            "import it with --download all-species."
        )


def require_empty_lists(source: Checklists) -> None:
    """Refuse a download of some species that holds only the lists on which one was found."""
    if _is_cut(source.table) and not (source.lengths() == 0).any():
        raise InputError(
            f"{source.table.name} comes from a download that is cut to some species, and lacks the "
            "lists with none of them, so every rate would be too high. Import with --sampling."
        )


def _is_cut(table: Table) -> bool:
    column = table.find("species_subset")
    return column is not None and bool(table.flags(column).any())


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
