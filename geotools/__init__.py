"""Maps and numbers an ecologist can defend, from what volunteers and cameras report.

Each tool is a function, such as ``geotools.atlas`` or ``geotools.richness_map``. It takes paths or
frames and returns a ``Result``. Bad input raises ``geotools.InputError``. ``geotools.models`` fits
a model of your own.
"""

from importlib import import_module
from typing import Any

from geotools.core.errors import FitError, InputError
from geotools.core.version import __version__
from geotools.declare.tool import TOOLS
from geotools.doors.subjects import register_tools

register_tools()
_TOOLS_BY_FUNCTION = {tool.function_name: tool for tool in TOOLS.values()}
__all__ = ["FitError", "InputError", "__version__"]
__all__.extend(["Result", "models", *_TOOLS_BY_FUNCTION])


def __getattr__(name: str) -> Any:
    # Each is imported when it is first asked for, so that the command starts without NumPy.
    if name == "models":
        return import_module("geotools.models")
    if name == "Result":
        return import_module("geotools.publish.result").Result
    if name not in _TOOLS_BY_FUNCTION:
        raise AttributeError(f"module 'geotools' has no attribute {name!r}")
    from geotools.doors.functions import function_for

    return function_for(_TOOLS_BY_FUNCTION[name].name)


def __dir__() -> list[str]:
    return list(__all__)
