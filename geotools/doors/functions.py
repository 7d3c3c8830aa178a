"""The Python door: a function for each declared tool."""

import inspect
import textwrap
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from geotools.declare.keywords import errors_in_keywords, in_keywords
from geotools.declare.param import Parameter
from geotools.declare.tool import TOOLS

if TYPE_CHECKING:
    from geotools.publish.result import Result


@cache
def function_for(name: str) -> Callable[..., "Result"]:
    """Return the tool as a function, with its declared signature and help."""
    tool = TOOLS[name]
    signature = inspect.Signature([_argument(parameter) for parameter in tool.parameters])

    def function(*args: Any, **kwargs: Any) -> "Result":
        from geotools.doors.run import run_tool

        given = signature.bind_partial(*args, **kwargs).arguments
        with errors_in_keywords():
            return run_tool(tool, given, in_keywords)

    entries = (
        f"{parameter.name}\n{textwrap.indent(textwrap.fill(parameter.help), '    ')}"
        for parameter in tool.parameters
    )
    function.__doc__ = f"{tool.help}\n\nParameters\n----------\n" + "\n".join(entries)
    function.__name__ = function.__qualname__ = tool.function_name
    function.__module__ = "geotools"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _argument(parameter: Parameter) -> inspect.Parameter:
    if parameter.required:
        return inspect.Parameter(parameter.name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=parameter.default
    )
