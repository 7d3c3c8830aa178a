"""How one reporting scheme writes its tables, which a model remembers for its updates."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from geotools.invasives.read.status import status_words
from geotools.invasives.spec import SightingInput
from geotools.tables.table import Table

_COLUMN_OPTIONS = [
    option.name for option in fields(SightingInput) if option.name.endswith("_field")
]


@dataclass(frozen=True)
class Scheme:
    """The verdict of each status word, and the columns that each option has named."""

    words: dict[str, int] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    one_species: bool = False

    def amended(self, options: SightingInput) -> "Scheme":
        """Return the scheme with the words and columns that these options name."""
        columns = dict(self.columns)
        for option in _COLUMN_OPTIONS:
            known, named = columns.get(option, []), getattr(options, option)
            if named and named not in known:
                columns[option] = [*known, named]
        return Scheme(
            self.words | status_words(options), columns, self.one_species or options.one_species
        )

    def applied(self, options: SightingInput, table: Table) -> SightingInput:
        """Return the options, naming each remembered column that this table has."""
        named: dict[str, Any] = {
            option: getattr(options, option) or table.find(*self.columns.get(option, []))
            for option in _COLUMN_OPTIONS
        }
        return replace(options, **named)
