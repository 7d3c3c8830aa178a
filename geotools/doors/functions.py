"""The Python door: a function for each declared tool."""

import inspect
import textwrap
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any

from geotools.declare.keywords import errors_in_keywords, in_keywords
from geotools.declare.param import Parameter
from geotools.declare.tool import TOOLS, Tool

if TYPE_CHECKING:
    from geotools.publish.result import Result

_WIDTH = 92
# ``Input``, ``File`` and ``Text`` are spelled out in geotools/__init__.pyi.
_TYPES = {
    "input": "Input",
    "output": "File",
    "column": "str",
    "text": "Text",
    "number": "float",
    "integer": "int",
    "flag": "bool",
    "crs": "str | int | CRS",
}


class _Written(str):
    """An annotation that a signature shows as it is written."""

    __repr__ = str.__str__


@cache
def function_for(name: str) -> Callable[..., "Result"]:
    """Return the tool as a function, with its declared signature and help."""
    tool = TOOLS[name]
    arguments = [_argument(parameter) for parameter in tool.parameters]
    signature = inspect.Signature(arguments, return_annotation=_Written("Result"))

    def function(*args: Any, **kwargs: Any) -> "Result":
        from geotools.doors.run import run_tool

        for keyword in kwargs.keys() - signature.parameters:
            close = get_close_matches(keyword, signature.parameters, 1)
            raise TypeError(
                f"{tool.function_name}() got an unexpected keyword argument {keyword!r}."
                + (f" Did you mean {close[0]!r}?" if close else "")
            )
        given = signature.bind_partial(*args, **kwargs).arguments
        with errors_in_keywords():
            return run_tool(tool, given, in_keywords)

    function.__doc__ = _docstring(tool)
    function.__name__ = function.__qualname__ = tool.function_name
    function.__module__ = "geotools"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _argument(parameter: Parameter) -> inspect.Parameter:
    name, annotation = parameter.name, _Written(_annotation(parameter))
    if parameter.required:
        return inspect.Parameter(
            name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation
        )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=parameter.default, annotation=annotation
    )


def _annotation(parameter: Parameter) -> str:
    one = f"Literal{list(parameter.choices)}" if parameter.choices else _TYPES[parameter.kind]
    kinds = [one]
    if parameter.many:
        kinds += [f"Iterable[{one}]", *([] if one in ("Input", "Text") else ["str"])]
        kinds += ["Mapping[str, object]"] if parameter.kind == "text" else []
    if not parameter.required and parameter.kind != "flag":
        kinds.append("None")
    return " | ".join(dict.fromkeys(kinds))


def _docstring(tool: Tool) -> str:
    lines = [*(_filled(paragraph) + "\n" for paragraph in tool.help.split("\n\n"))]
    lines += ["Parameters", "----------"]
    for parameter in tool.parameters:
        meaning = f"{parameter.label}. {parameter.help} {parameter.details}"
        lines += [parameter.name, _filled(meaning, "    ")]
    columns = ", ".join(tool.columns)
    returned = "With .table, .summary, .checks, .plot() and .explore()."
    returned += f" The table's own columns are {columns}." if columns else ""
    return "\n".join([*lines, "", "Returns", "-------", "Result", _filled(returned, "    ")])


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        in_keywords(" ".join(text.split())),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
