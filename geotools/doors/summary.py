"""Make a summary fit for strict JSON."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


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
