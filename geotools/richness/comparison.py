"""The relative difference between two richness maps (Neyens et al. 2019)."""

from typing import Any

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


def difference_limits(first: pd.DataFrame, second: pd.DataFrame, column: str) -> list[Array]:
    """Return the 95% limits of the relative difference between two independent maps.

    Each map's limits are taken as ratios to its ``richness``, and added in squares on each side.

    >>> one = pd.DataFrame({"richness": [4.0], "lower": [2.0], "upper": [8.0]})
    >>> np.round(difference_limits(one, one.assign(lower=4.0, upper=4.0), "richness"), 2).tolist()
    [[-0.5], [0.5]]
    """
    with np.errstate(all="ignore"):
        (down, up), (their_down, their_up) = (
            np.log(one[["lower", "upper"]].to_numpy().T / one["richness"].to_numpy())
            for one in (first, second)
        )
    factors = np.exp([-np.hypot(down, their_up), np.hypot(up, their_down)])
    ours, theirs = first[column].to_numpy(), second[column].to_numpy()
    return [relative_difference(ours * factor, theirs) for factor in factors]


def summarised(table: pd.DataFrame) -> dict[str, Any]:
    """Return the spread of ``rd`` over the compared cells, and how many clearly differ."""
    compared = table[table["informed"]]
    heights, edges = np.histogram(compared["rd"], np.linspace(-1, 1, 41))
    quantiles = compared["rd"].quantile([0, 0.5, 1])
    return {
        "rd": dict(zip(("minimum", "median", "maximum"), quantiles, strict=True)),
        "histogram": {"edges": edges.round(2), "counts": heights},
        "cells": {
            "compared": len(compared),
            "with_interval": compared["rd_lower"].count(),
            "first_higher": (compared["rd_lower"] > 0).sum(),
            "second_higher": (compared["rd_upper"] < 0).sum(),
        },
    }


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
