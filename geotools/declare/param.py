"""The kinds of parameter that a tool can declare.

Each function returns a dataclass field that carries a ``Parameter``. A parameter is required
unless it is given a ``default``, which may be None. With ``many`` it is a tuple of values.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

# A path, or the frame, raster or earlier result itself.
Source: TypeAlias = Any
Geometry = Literal["any", "point", "line", "polygon"]
Content = Literal["layer", "table", "raster", "file"]


@dataclass(frozen=True)
class Parameter:
    """All that the doors know of one parameter."""

    kind: Literal["input", "output", "column", "text", "number", "integer", "flag", "choice", "crs"]
    label: str
    help: str
    name: str = ""
    required: bool = True
    default: Any = None
    many: bool = False
    advanced: bool = False
    # A private value, such as a secret or a person's name, never shows in a summary or a report.
    private: bool = False
    # What an input or output holds. A layer has geometry; a table may have.
    content: Content | None = None
    geometry: Geometry = "any"
    extensions: tuple[str, ...] = ()
    # The input whose columns a column parameter picks from.
    of: str | None = None
    choices: tuple[str, ...] = ()
    # Usual values of a text, which a dialog offers in a list. Any other may be typed.
    suggestions: tuple[str, ...] = ()
    # The columns of a table that Python may give as a list of its values, or a dict of its rows.
    headings: tuple[str, ...] = ()
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def details(self) -> str:
        """The choices, unit and default in words, to follow the help."""
        defaults = self.default if isinstance(self.default, tuple) else (self.default,)
        shown = ",".join(f"{v:g}" if isinstance(v, float) else str(v) for v in defaults)
        has_default = self.kind != "flag" and self.default is not None and shown
        parts = [
            f"One of: {', '.join(self.choices)}." if self.choices else "",
            f"In {self.unit}." if self.unit else "",
            f"Default: {shown}." if has_default else "",
        ]
        return " ".join(filter(None, parts))


class Common(TypedDict, total=False):
    default: Any
    many: bool
    advanced: bool
    private: bool
    suggestions: tuple[str, ...]
    headings: tuple[str, ...]


class Bounded(Common, total=False):
    minimum: float
    maximum: float
    above: float


def layer(label: str, help: str, geometry: Geometry = "any", **common: Unpack[Common]) -> Any:
    """An input with geometry: a GIS layer, or a table with coordinates."""
    return _declare("input", label, help, content="layer", geometry=geometry, **common)


def table(label: str, help: str, **common: Unpack[Common]) -> Any:
    """An input table, with or without geometry."""
    return _declare("input", label, help, content="table", **common)


def raster(label: str, help: str, **common: Unpack[Common]) -> Any:
    """An input raster."""
    return _declare("input", label, help, content="raster", **common)


def file(label: str, help: str, **common: Unpack[Common]) -> Any:
    """An input file or folder that QGIS would not open as a layer."""
    return _declare("input", label, help, content="file", **common)


def output(label: str, help: str, content: Content, extensions: Sequence[str] = ()) -> Any:
    """An optional output. A plain file lists its ``extensions``, without dots."""
    return _declare(
        "output", label, help, content=content, extensions=tuple(extensions), default=None
    )


def column(label: str, help: str, of: str | None = None, **common: Unpack[Common]) -> Any:
    """The name of a column of the input ``of``, or without it of any input."""
    return _declare("column", label, help, of=of, **common)


def text(label: str, help: str, **common: Unpack[Common]) -> Any:
    return _declare("text", label, help, **common)


def number(label: str, help: str, unit: str = "", **bounded: Unpack[Bounded]) -> Any:
    return _declare("number", label, help, unit=unit, **bounded)


def integer(label: str, help: str, unit: str = "", **bounded: Unpack[Bounded]) -> Any:
    return _declare("integer", label, help, unit=unit, **bounded)


def flag(label: str, help: str, advanced: bool = False) -> Any:
    """A switch that is off unless it is given."""
    return _declare("flag", label, help, default=False, advanced=advanced)


def choice(label: str, help: str, choices: Sequence[str], **common: Unpack[Common]) -> Any:
    return _declare("choice", label, help, choices=tuple(choices), **common)


def crs(label: str, help: str, **common: Unpack[Common]) -> Any:
    """A CRS as pyproj spells it, or ``local`` for plain metres."""
    return _declare("crs", label, help, **common)


def _declare(kind: Any, label: str, help: str, **details: Any) -> Any:
    parameter = Parameter(kind, label, help, required="default" not in details, **details)
    default = details.get("default", dataclasses.MISSING)
    return dataclasses.field(default=default, metadata={"parameter": parameter})
