"""What a tool is: a class of options, with a name, help and the columns that it writes."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, dataclass_transform

from geotools.declare.param import Parameter

Ramp = Literal["sequential", "effort", "uncertainty", "diverging", "rank", "categories"]
Declared = TypeVar("Declared", bound=type)


@dataclass(frozen=True)
class Column:
    """What an output column means, for the reference and for legends.

    ``label`` is short and holds the unit. A key that ends in ``*`` stands for a family of columns,
    such as ``lc_*``. A ``private`` column is never published unless the user names it.
    """

    label: str
    help: str = ""
    ramp: Ramp = "sequential"
    private: bool = False
    # A map of a layer opens on its column with the highest ``answer``.
    answer: int = 0
    # Marks, each as another column and the legend's words: see ``publish.content.Style``.
    hatch_unless: tuple[str, str] | None = None
    blank_unless: tuple[str, str] | None = None
    outline: tuple[str, str] | None = None
    # The column of its uncertainty, which a map opens beside it.
    doubt: str | None = None
    # A column that reads the same data another way, and the caution to give where they differ.
    rival: tuple[str, str] | None = None
    # Whether a covariate, such as the distance from a home, can be worked back from it.
    reveals_covariates: bool = False


@dataclass(frozen=True)
class Tool:
    """A declared tool. Its work is ``run(options)`` in its subject's ``tools.<function_name>``."""

    name: str
    title: str
    group: str
    options: type
    columns: Mapping[str, Column]
    citations: tuple[str, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    @property
    def function_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def subject(self) -> str:
        """The package that declares the tool."""
        return self.options.__module__.split(".")[1]

    @property
    def module(self) -> str:
        """The module whose ``run`` does the work."""
        return f"geotools.{self.subject}.tools.{self.function_name}"

    @property
    def help(self) -> str:
        return inspect.cleandoc(self.options.__doc__ or "")

    @property
    def headline(self) -> str:
        return self.help.splitlines()[0]

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters as users meet them: required, optional, advanced, then the outputs."""
        fields: Any = self.options.__dataclass_fields__  # type: ignore[attr-defined]
        own_first = dict.fromkeys(
            name for base in self.options.__mro__ for name in inspect.get_annotations(base)
        )
        parameters = (
            dataclasses.replace(fields[name].metadata["parameter"], name=name) for name in own_first
        )
        return tuple(
            sorted(parameters, key=lambda p: (p.kind == "output", p.advanced, not p.required))
        )


# The tools by name and the groups' titles by name, both in the order of the help and the manual.
TOOLS: dict[str, Tool] = {}
GROUPS: dict[str, str] = {}
_PLACES: dict[str, int] = {}


def _named(name: str) -> Tool:
    return TOOLS[name]


def tool_group(name: str, title: str, place: int) -> None:
    """Declare a heading for tools, before its first tool. Groups are listed by rising ``place``."""
    _PLACES[name] = place
    _insert(GROUPS, name, title, lambda name: _PLACES[name])


def _insert(entries: dict[str, Any], name: str, entry: Any, place: Callable[[str], int]) -> None:
    entries[name] = entry
    for key in sorted(entries, key=place):
        entries[key] = entries.pop(key)


@dataclass_transform(kw_only_default=True)
def options(declared: Declared) -> Declared:
    """Declare a group of parameters that tools share by inheriting it."""
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(declared)  # type: ignore


@dataclass_transform(kw_only_default=True)
def tool(
    name: str,
    title: str,
    group: str,
    columns: Mapping[str, Column],
    citations: tuple[str, ...] = (),
) -> Callable[[Declared], Declared]:
    """Declare a tool. The class's docstring is its help, and the first line its headline."""

    def register(declared: Declared) -> Declared:
        entry = Tool(name, title, group, options(declared), columns, citations)
        _insert(TOOLS, name, entry, lambda name: _PLACES[TOOLS[name].group])
        return declared

    return register
