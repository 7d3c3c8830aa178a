"""What a tool is: a class of options, with a name, help and the columns that it writes."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, dataclass_transform

from geotools.declare.param import Parameter

GROUPS = {
    "records": "Records and grids",
    "covariates": "Covariates",
    "richness": "Richness maps",
    "observers": "Observer skill",
    "invasives": "Report credibility",
    "video": "Video counts",
    "maps": "Web maps",
}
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


@dataclass(frozen=True)
class Tool:
    """A declared tool. Its work is ``run(options)`` in its subject's ``tools.<function_name>``."""

    name: str
    title: str
    group: str
    options: type
    columns: Mapping[str, Column]
    citations: tuple[str, ...]

    @property
    def function_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def module(self) -> str:
        """The module whose ``run`` does the work."""
        subject = self.options.__module__.split(".")[1]
        return f"geotools.{subject}.tools.{self.function_name}"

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


TOOLS: dict[str, Tool] = {}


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
        TOOLS[name] = Tool(name, title, group, options(declared), columns, citations)
        return declared

    return register
