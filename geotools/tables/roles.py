"""The one rule by which a column gets its role, such as the date or the count.

A role goes to the first of these that the table has:

1. the column that the user's option names, or no column if the option says ``none``;
2. a column with one of the role's usual names;
3. a column with a vague name, or the only one with a telling word in its name, if its values fit;
4. a column of last resort, if its values fit.

Where several columns have the word, or one only might hold the role, the error names the option
that settles it. So values can deny a column a role, but never give it one. No column plays two.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from geotools.core.columns import NO_COLUMN, note_roles
from geotools.core.errors import InputError, listing
from geotools.tables.date_forms import TIME_OF_DAY, readings
from geotools.tables.headers import header_key
from geotools.tables.table import FLAGS, Table

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Role:
    """What a column may hold, and how its name shows that.

    Attributes
    ----------
    name
        As the result and the run's summary call it.
    usual
        Whole names, the most trusted first, in any case and punctuation.
    option
        The parameter that names the column, such as ``date_field``.
    vague
        Whole names that may mean something else, such as "datum".
    words, unless
        Patterns that must, and must not, be found in the ``name_words`` of any other name.
    doubtful
        As ``words``, for a name that is too weak to take and too strong to pass over.
    last_resort
        Whole names that count only if no other column fits, such as a form's "Timestamp".
    holds
        Says whether the first filled cells of a column, as text, suit the role.
    """

    name: str
    usual: Sequence[str] = ()
    option: str | None = None
    required: bool = False
    vague: Sequence[str] = ()
    words: str | None = None
    unless: str | None = None
    doubtful: str | None = None
    last_resort: Sequence[str] = ()
    holds: Callable[[pd.Series], bool] | None = None

    @property
    def flag(self) -> str | None:
        return self.option and "--" + self.option.replace("_", "-")


def assign_roles(
    table: Table,
    roles: Sequence[Role],
    options: object = None,
    first_rows: Callable[[], Table] | None = None,
    taken: Iterable[str] = (),
) -> dict[str, str]:
    """Return the column of each role that has one, and note them for the run's summary.

    ``options`` has each role's option as an attribute or a key. If ``table`` is only a header,
    ``first_rows`` is called for values when a name leaves doubt. ``taken`` have a role already.

    >>> form = pd.DataFrame({"Timestamp": ["2024-01-15"], "Date seen": ["2019-05-05"]})
    >>> date = Role("date", ["date"], words="date", last_resort=["timestamp"], holds=are_dates)
    >>> assign_roles(Table(form, "form.csv"), [date])
    {'date': 'Date seen'}
    """
    columns = match_roles(table, roles, options, first_rows, taken)
    note_roles(table.name, columns)
    return columns


def match_roles(
    table: Table,
    roles: Sequence[Role],
    options: object = None,
    first_rows: Callable[[], Table] | None = None,
    taken: Iterable[str] = (),
) -> dict[str, str]:
    """As ``assign_roles``, without the note, for a reader that may yet decide otherwise."""
    search = _Search(table, first_rows, taken)
    found: dict[str, str] = {}
    undecided = []
    for role in roles:
        named = _named(role, options)
        if named is None:
            undecided.append(role)
        elif role.required or named.lower() != NO_COLUMN or table.find(named):
            found[role.name] = search.take(table.require(named))
    # A surer step is finished for every role before a weaker one can take its column.
    for step in search.by_usual_name, search.by_words, search.by_last_resort:
        for role in undecided:
            if role.name not in found and (column := step(role)):
                found[role.name] = search.take(column)
    for role in undecided:
        if role.name not in found:
            search.refuse_doubtful(role)
            if role.required:
                raise table.missing(role.usual[0], role.flag)
    return {role.name: found[role.name] for role in roles if role.name in found}


def name_words(name: object) -> str:
    """Return a column's name as words in lower case.

    >>> name_words("dateOfRecord"), name_words("GPSAccuracy_m"), name_words("count2")
    ('date of record', 'gps accuracy m', 'count 2')
    """
    gaps = r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+"
    return " ".join(re.sub(gaps, " ", str(name)).casefold().split())


def are_dates(texts: pd.Series) -> bool:
    days = map(readings, texts.str.replace(TIME_OF_DAY, "", regex=True))
    return 2 * sum(bool(day.day_first or day.month_first) for day in days) > len(texts)


def are_numbers(texts: pd.Series) -> bool:
    return bool(texts.str.fullmatch(r"[-+−]?[0-9.,]*[0-9]([eE][-+]?[0-9]+)?").mean() > 0.5)


def are_flags(texts: pd.Series) -> bool:
    return bool(texts.str.lower().isin(FLAGS).mean() > 0.5)


def _named(role: Role, options: object) -> str | None:
    if role.option is None:
        return None
    if isinstance(options, Mapping):
        return options.get(role.option)
    return getattr(options, role.option, None)


class _Search:
    """A table's columns that have no role yet."""

    def __init__(
        self, table: Table, first_rows: Callable[[], Table] | None, taken: Iterable[str]
    ) -> None:
        self._table = table
        self._rows = cache(first_rows or (lambda: table))
        spent = {*taken, getattr(table.frame, "active_geometry_name", None)}
        self._free = {name: name_words(name) for name in table.frame.columns if name not in spent}
        self._keys = set(map(header_key, self._free))

    def take(self, column: str) -> str:
        self._free.pop(column, None)
        return column

    def by_usual_name(self, role: Role) -> str | None:
        """An empty column does not hide a less trusted one that is filled."""
        usual = self._called(role.usual)
        if len(usual) < 2 or not len(self._rows()):
            return next(iter(usual), None)
        return next((column for column in usual if len(self._values(column))), usual[0])

    def by_words(self, role: Role) -> str | None:
        fitting = self._fitting(role, self._called(role.vague))[:1]
        fitting = fitting or self._fitting(role, self._worded(role, role.words))
        if any(not self._values(other).equals(self._values(fitting[0])) for other in fitting[1:]):
            remedy = f"Choose one with {role.flag}" if role.flag else "Rename all but one of them"
            raise InputError(f"{self._doubt(role, fitting)}. {remedy}.")
        return next(iter(fitting), None)

    def by_last_resort(self, role: Role) -> str | None:
        return next(iter(self._fitting(role, self._called(role.last_resort))), None)

    def refuse_doubtful(self, role: Role) -> None:
        if doubtful := self._fitting(role, self._worded(role, role.doubtful)):
            otherwise = "" if role.required else f"; if not, give {role.flag} {NO_COLUMN}"
            raise InputError(
                f"{self._doubt(role, doubtful)}. If so, name it with {role.flag}{otherwise}."
            )

    def _doubt(self, role: Role, columns: list[str]) -> str:
        label = role.name.replace("_", " ")
        return f"The {label} of {self._table.name} may be in {listing(columns)}"

    def _called(self, names: Sequence[str]) -> list[str]:
        found = (self._table.find(name) for name in names if header_key(name) in self._keys)
        return [column for column in dict.fromkeys(found) if column and column in self._free]

    def _worded(self, role: Role, pattern: str | None) -> list[str]:
        return [
            column
            for column, words in self._free.items()
            if pattern and re.search(pattern, words)
            if not (role.unless and re.search(role.unless, words))
        ]

    def _fitting(self, role: Role, columns: list[str]) -> list[str]:
        """Without any rows, the names alone must decide."""
        if not columns or not len(self._rows()):
            return columns
        filled = {column: self._values(column) for column in columns}
        return [c for c, cells in filled.items() if len(cells) and (role.holds or len)(cells)]

    def _values(self, column: str) -> pd.Series:
        rows = self._rows()
        cells = rows.frame[column].dropna() if column in rows.frame else pd.Series(name=column)
        head = Table(cells.head(10 * _SAMPLE_ROWS).to_frame(), rows.name)
        return head.text(column).dropna().head(_SAMPLE_ROWS)
