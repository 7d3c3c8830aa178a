"""Which column of a table of records holds what."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import geopandas as gpd

from geotools.core.columns import note_roles
from geotools.core.errors import InputError, listing
from geotools.gis.coordinates import Coordinates, find_coordinates
from geotools.gis.layers import WKT_COLUMNS
from geotools.records.read import roles
from geotools.records.read.exports import Export, known_export
from geotools.records.spec import RecordOptions
from geotools.tables.headers import header_key
from geotools.tables.roles import Role, are_dates, are_numbers, match_roles, name_words
from geotools.tables.table import Table

_START = re.compile(r"\b(start|begin|from\b|first\b|van\b|début)")
_ENDS = ("end", "eind", "to", "last", "stop", "finish", "until", "tot", "fin")
_SAMPLE_ROWS = 200
# These are sought by a word even in a known export, where a user may have renamed them.
_ALWAYS_SOUGHT = ("species", "date", "observer", "cell")
_SPECIES = replace(roles.SPECIES, required=False)
_CHOSEN = (
    *(_SPECIES, roles.DATE, roles.OBSERVER, roles.COUNT, roles.CELL),
    *(roles.PRESENCE, roles.VERDICT, roles.UNCERTAINTY),
)


@dataclass(frozen=True)
class Layout:
    """The column that plays each role, how the rows are placed, and whose export this is."""

    columns: dict[str, str]
    coordinates: Coordinates | None
    has_geometry: bool
    export: Export | None

    @property
    def is_latin(self) -> bool:
        """Whether the species column holds Latin names of any rank, often with their authors."""
        name = self.columns.get("species", "")
        is_called_so = header_key(name) in map(header_key, roles.SCIENTIFIC_NAMES)
        is_common = re.search("common|vernacular", name.lower())
        return is_called_so or bool(self.export and self.export.is_latin and not is_common)


def find_layout(
    header: Table, first_rows: Callable[[], Table], options: RecordOptions, fixed: Mapping[str, str]
) -> Layout:
    """Give the columns their roles. ``fixed`` has those that need no finding."""
    finder = _Finder(header, first_rows, options, known_export(header), dict(fixed))
    finder.named()
    finder.find(*roles.EXACT)
    finder.species()
    coordinates = finder.place()
    finder.dates()
    finder.find(roles.OBSERVER, roles.PRESENCE, roles.UNCERTAINTY, roles.VERDICT)
    if "verdict" not in finder.columns and options.verdict_field is None:
        finder.find(roles.APPROVAL)
    finder.find(roles.ANY_STATUS)
    finder.counts()
    columns = {role: finder.columns[role] for role in roles.FIRST if role in finder.columns}
    columns |= finder.columns
    note_roles(header.name, columns)
    has_geometry = coordinates is None and ("wkt" in columns or finder.is_layer)
    return Layout(columns, coordinates, has_geometry, finder.export)


@dataclass
class _Finder:
    header: Table
    first_rows: Callable[[], Table]
    options: RecordOptions
    export: Export | None
    columns: dict[str, str]

    @property
    def is_layer(self) -> bool:
        is_named = self.options.x_field or self._names_cell
        return isinstance(self.header.frame, gpd.GeoDataFrame) and not is_named

    @property
    def _names_cell(self) -> bool:
        return self.options.cell_field is not None and "cell" in self.columns

    def find(self, *wanted: Role) -> None:
        open_roles = [self._adapted(role) for role in wanted if role.name not in self.columns]
        rows, taken = self.first_rows, self.columns.values()
        self.columns |= match_roles(self.header, open_roles, self.options, rows, taken)

    def named(self) -> None:
        """The user's choices come first, so that no other role takes their columns."""
        self.find(*(role for role in _CHOSEN if getattr(self.options, str(role.option))))

    def _adapted(self, role: Role) -> Role:
        if self.export is None:
            return role
        usual = (*self.export.columns.get(role.name, ()), *role.usual)
        words = role.words if role.name in _ALWAYS_SOUGHT else None
        return replace(role, usual=usual, words=words, doubtful=None)

    def species(self) -> None:
        self.find(_SPECIES)
        column = self.columns.get("species")
        if column and self.options.species_name:
            raise InputError(
                f"--species-name is for a table without species, but {self.header.name} has them "
                f"in {column!r}. To keep some species only, give --species-list."
            )
        if not column and not self.options.species_name:
            raise InputError(
                f"{self.header.missing('species', '--species-field')} If all rows are of one "
                "species, give it as --species-name. If each species has a column of its own, "
                f"name the first and the last, as in --species-columns {self._numeric_run()!r}."
            )
        if column and not self.options.species_field:
            self.find(roles.SPECIES_KEY)

    def _numeric_run(self) -> str:
        """Return the last run of columns with amounts, which a wide table's species would be."""
        rows, run = self.first_rows(), []
        with suppress(InputError):
            self.find(roles.DATE, roles.CELL)
            self.place()
        for column in reversed(rows.frame.columns):
            cells = rows.text(column).dropna().head(_SAMPLE_ROWS)
            are_amounts = (cells.str.len() <= len("yes")).all() or are_numbers(cells)
            if are_amounts and column not in self.columns.values():
                run.append(column)
            elif run:
                break
        return f"{run[-1]}:{run[0]}" if len(run) > 1 else "first:last"

    def place(self) -> Coordinates | None:
        """Coordinates outrank a cell code, unless the user names the code."""
        self.find(replace(roles.CELL, words=None))
        if self.is_layer or self._names_cell:
            return None
        found = find_coordinates(self.header, self.options, self.first_rows)
        if found is None or (found.crs is None and not self.options.x_field):
            self.find(roles.CELL)
            if "cell" not in self.columns:
                self.find(Role("wkt", WKT_COLUMNS))
            if self.columns.keys() & {"cell", "wkt"}:
                return None
        if found is None:
            raise self._no_place()
        found.known_crs(self.header.name)
        self.columns |= found.columns
        return found

    def _no_place(self) -> InputError:
        rows = self.first_rows()
        free = rows.frame.columns.difference(self.columns.values())
        samples = {column: rows.text(column).dropna().head(_SAMPLE_ROWS) for column in free}
        alike = [column for column, cells in samples.items() if roles.are_cell_codes(cells)]
        hint = f" The values of {listing(alike)} look like grid codes." if alike else ""
        return InputError(
            f"{rows.name} has no columns 'longitude' and 'latitude', and none named for grid "
            f"codes; it has {listing(rows.frame.columns, 30)}. Name the right ones with --x-field "
            f"and --y-field, or with --cell-field.{hint}"
        )

    def dates(self) -> None:
        date = roles.DATE
        if self.columns.keys() >= {"year", "month", "day"}:
            date = replace(date, words=None, last_resort=())
        elif "year" not in self.columns:
            date = replace(date, last_resort=(*date.last_resort, "period", "time period"))
        self.find(date)
        if "date" in self.columns:
            self.find(_end_of(self.columns["date"]))

    def counts(self) -> None:
        """In a cube, "n" is the records that a row stands for. Elsewhere it is individuals."""
        date = self.columns.get("date", "year")
        is_cube = "cell" in self.columns and header_key(date).startswith("year")
        if is_cube and "observer" not in self.columns:
            self.find(Role("occurrences", ("n",)))
        if "count" not in self.columns and self.options.count_field is None:
            self.find(*roles.QUANTITY)
        self.find(roles.COUNT)


def _end_of(date: str) -> Role:
    """Return the role of the column that ends the range which this one starts.

    >>> _end_of("Survey start date").vague[:2], _end_of("Date").vague[:2]
    (('survey end date', 'survey eind date'), ('end date', 'date end'))
    """
    words = name_words(date)
    if _START.search(words):
        names = [_START.sub(end, words) for end in _ENDS]
    else:
        names = [name for end in _ENDS for name in (f"{end} {words}", f"{words} {end}")]
    return Role("end_date", (), "end_date_field", vague=tuple(names), holds=are_dates)
