"""A model's coefficients as a table for a report."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

_HEADINGS = {
    "estimate": "Estimate",
    "se": "Standard error",
    "lower": "Lower 95%",
    "upper": "Upper 95%",
}


def estimates_table(estimates: Mapping[str, Any], heading: str = "Term") -> pd.DataFrame:
    """Return a row for each name, from its ``estimate``, ``se``, ``lower`` and ``upper``.

    Each entry is a dict, as in a summary, or a data class with those fields.

    >>> estimates_table({"forest": {"estimate": 0.5, "se": 0.1, "lower": 0.3, "upper": 0.7}})
         Term  Estimate  Standard error  Lower 95%  Upper 95%
    0  forest       0.5             0.1        0.3        0.7
    """
    entries = [entry if isinstance(entry, Mapping) else vars(entry) for entry in estimates.values()]
    table = pd.DataFrame(entries, columns=list(_HEADINGS), dtype=float).rename(columns=_HEADINGS)
    table.insert(0, heading, list(estimates))
    return table
