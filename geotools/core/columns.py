"""Which columns a run took, so that it can say so, and refuse an option that it passed over."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from geotools.core.errors import InputError

# What an option such as --count-field is given to say that no column plays its role.
NO_COLUMN = "none"


@dataclass
class ColumnsRead:
    """``roles`` has, for each input by name, the column that played each role."""

    roles: dict[str, dict[str, str]] = field(default_factory=dict)
    asked_for: set[str] = field(default_factory=set)

    def sentences(self) -> list[str]:
        return [
            f"Columns of {name}: {'; '.join(f'{role} = {c!r}' for role, c in columns.items())}."
            for name, columns in self.roles.items()
        ]

    def refuse_unused(self, given: Mapping[str, object]) -> None:
        """Raise an error if an option that the user gave names a column that was not looked for."""
        for option, column in given.items():
            names_one = option.endswith("_field") and isinstance(column, str)
            if names_one and column not in self.asked_for and str(column).lower() != NO_COLUMN:
                raise InputError(
                    f"--{option.replace('_', '-')} names the column {column!r}, which this run "
                    "would not use: the option applies to none of these inputs. Leave it out, or "
                    "see in its help which input it is for."
                )


_current: ContextVar[ColumnsRead | None] = ContextVar("columns_read", default=None)


@contextmanager
def watching_columns() -> Iterator[ColumnsRead]:
    """Gather what the enclosed work notes."""
    token = _current.set(read := ColumnsRead())
    try:
        yield read
    finally:
        _current.reset(token)


def note_roles(name: str, columns: Mapping[str, str | None]) -> None:
    """Note the column that plays each role in an input."""
    taken = {role: column for role, column in columns.items() if column}
    if taken and (read := _current.get()) is not None:
        read.roles.setdefault(name, {}).update(taken)


def note_asked_for(column: str) -> None:
    """Note that a column was found under this spelling."""
    if (read := _current.get()) is not None:
        read.asked_for.add(column)
