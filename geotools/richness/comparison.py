"""The relative difference between two richness maps (Neyens et al. 2019)."""

import numpy as np
import pandas as pd

from geotools.models.hyper import Array


def relative_difference(first: Array, second: Array) -> Array:
    """Return (μ₁ − μ₂) / max(μ₁, μ₂): from −1 to 1, and above 0 where the first is the higher.

    >>> relative_difference(np.array([4.0, 1.0, 0.0]), np.array([3.0, 4.0, 0.0]))
    array([ 0.25, -0.75,  0.  ])
    """
    larger = np.maximum(first, second)
    return (first - second) / np.where(larger == 0, 1, larger)


def comparable_column(first: pd.DataFrame, second: pd.DataFrame) -> str:
    """Return the column on which two maps mean the same thing.

    A truncated map counts only visits that record a species. Beside one that counts all visits,
    both are put on the first footing, which either kind of data pins down.
    """
    if not all("richness_recorded" in table for table in (first, second)):
        return "richness"
    truncated = [
        np.allclose(table["richness"], table["richness_recorded"], rtol=1e-9, equal_nan=True)
        for table in (first, second)
    ]
    return "richness" if truncated[0] == truncated[1] else "richness_recorded"
