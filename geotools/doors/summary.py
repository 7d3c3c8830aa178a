"""Make a summary fit for strict JSON, and fit to be passed on."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geotools.declare.param import Parameter
from geotools.declare.tool import Tool
from geotools.tables.paths import exists, split_layer

WITHHELD = "(withheld)"


def shown_parameters(tool: Tool, options: Any) -> dict[str, Any]:
    """Return the options without private values, and without folders, which often name a person."""
    return {p.name: _shown(p, getattr(options, p.name)) for p in tool.parameters}


def shown_columns(tool: Tool, options: Any, by_input: Mapping[str, Any]) -> dict[str, Any]:
    """Return what was read of each input, but for those whose very names are private."""
    values = (getattr(options, p.name) for p in tool.parameters if p.private)
    private = [split_layer(value)[0].name for value in values if isinstance(value, Path)]
    return {name: it for name, it in by_input.items() if not any(p in name for p in private)}


def _shown(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, tuple):
        return [_shown(parameter, item) for item in value]
    if value is None:
        return None
    if parameter.private:
        return WITHHELD
    if isinstance(value, Path) or (parameter.kind == "text" and _names_a_file(value)):
        file, layer = split_layer(Path(value))
        return file.name + (f"|layername={layer}" if layer else "")
    if isinstance(value, str | float | int):
        return value
    return f"<{type(value).__name__} in memory>"


def _names_a_file(text: str) -> bool:
    """Tell whether a text, such as a legend or a grid, is a path and not a name."""
    return exists(split_layer(Path(text))[0])


def json_ready(value: Any) -> Any:
    """Return plain dicts, lists, numbers and text; a missing or infinite number becomes None.

    >>> json_ready({"a": np.array([1.5, np.nan]), 2: (np.int64(3),)})
    {'a': [1.5, None], '2': [3]}
    """
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return json_ready(vars(value))
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, pd.DataFrame):
        return json_ready(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return json_ready(value.tolist())
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)
