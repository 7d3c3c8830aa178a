"""Turn what a door was given into a tool's options, with the same checks at every door."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from os import PathLike
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError, listing
from geotools.declare.param import Parameter
from geotools.declare.tool import Tool
from geotools.tables.paths import exists


def parse_options(tool: Tool, given: Mapping[str, Any]) -> Any:
    """Return the tool's options. A value may be typed or text; None stands for the default."""
    unknown = given.keys() - {parameter.name for parameter in tool.parameters}
    if unknown:
        raise InputError(f"{tool.name} has no parameter {listing(sorted(unknown))}.")
    values = {}
    for parameter in tool.parameters:
        value = given.get(parameter.name)
        if value is None or (isinstance(value, str) and not value and not parameter.many):
            if parameter.required:
                raise InputError(f"{tool.name} needs {parameter.option}. {parameter.help}")
        elif parameter.many:
            items = tuple(_parse(parameter, item) for item in _items(parameter, value))
            if not items and (parameter.required or parameter.default):
                raise InputError(f"{parameter.option} needs at least one value.")
            values[parameter.name] = items
        else:
            values[parameter.name] = _parse(parameter, value)
    return tool.options(**values)


def _items(parameter: Parameter, value: Any) -> Iterable[Any]:
    if isinstance(value, str):
        if parameter.kind == "input" and exists(value):
            return [value]
        return [item.strip() for item in value.split(",") if item.strip()]
    if parameter.kind == "text" and isinstance(value, Mapping):
        return [f"{name}={_joined(parameter, item)}" for name, item in value.items()]
    # A frame can be iterated too, but is one input.
    is_list = isinstance(value, list | tuple if parameter.kind == "input" else Iterable)
    return value if is_list else [value]


def _joined(parameter: Parameter, value: Any) -> str:
    """Return the right side of a pair such as ``forest=1+2``."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return "+".join(_text(parameter, item) for item in (value if several else [value]))


def _parse(parameter: Parameter, value: Any) -> Any:
    match parameter.kind:
        case "input" | "output" if isinstance(value, str | PathLike):
            return Path(value).expanduser()
        case "input" if parameter.content == "table":
            return _as_table(parameter, value)
        case "input" | "output":
            return value
        case "number" | "integer":
            return _parse_number(parameter, value)
        case "flag":
            if value not in (True, False):
                raise InputError(f"{parameter.option} is True or False; got {value!r}.")
            return bool(value)
        case "choice":
            for choice in parameter.choices:
                if choice.lower() == str(value).strip().lower():
                    return choice
            raise InputError(
                f"{parameter.option} is one of {listing(parameter.choices, 30)}; got {value!r}."
            )
        case _:
            return _text(parameter, value)


def _text(parameter: Parameter, value: Any) -> str:
    if isinstance(value, list | tuple | set | dict):
        raise InputError(f"{parameter.option} takes one value, not a {type(value).__name__}.")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _as_table(parameter: Parameter, value: Any) -> Any:
    """Return a list or a dict as the frame that it stands for, and anything else as it is."""
    import pandas as pd

    if isinstance(value, pd.DataFrame) or not pd.api.types.is_list_like(value):
        return value
    items = list(value.values() if isinstance(value, Mapping) else value)
    try:
        if items and all(map(pd.api.types.is_list_like, items)):
            return pd.DataFrame(value if isinstance(value, Mapping) else items)
        rows = list(value.items()) if isinstance(value, Mapping) else items
        return pd.DataFrame(rows, columns=list(parameter.headings or [parameter.name]))
    except ValueError as error:
        raise InputError(
            f"{parameter.option} cannot be read as a table: {error}. Give a DataFrame or a file."
        ) from error


def _parse_number(parameter: Parameter, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    whole = parameter.kind == "integer"
    if not math.isfinite(number) or (whole and not number.is_integer()):
        wanted = "a whole number" if whole else "a number"
    elif parameter.above is not None and number <= parameter.above:
        wanted = f"above {parameter.above:g}"
    elif parameter.minimum is not None and number < parameter.minimum:
        wanted = f"at least {parameter.minimum:g}"
    elif parameter.maximum is not None and number > parameter.maximum:
        wanted = f"at most {parameter.maximum:g}"
    else:
        return int(number) if whole else number
    raise InputError(f"{parameter.option} must be {wanted}; got {value}.")
