"""Checks on what opportunistic records can show: richness apart from effort, and zeros."""

import re

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.models.hyper import Array
from geotools.richness.fitting import Model
from geotools.richness.visits import Roles

CONFOUNDING = "effort_confounding"
# A hot spot is among this top share of places on both maps.
_HOT_SHARE = 0.1
# How many people went says nothing of how long they searched.
_HEAD_COUNTS = re.compile("collectors|observers|recorders|participants|people|persons|party", re.I)


def hot_spots(first: Array, second: Array) -> np.ndarray:
    """Return where both maps are in the top tenth of their predictions.

    >>> hot_spots(np.arange(20.0), np.r_[99, np.arange(19.0)]).nonzero()[0].tolist()
    [19]
    """
    first_limit, second_limit = np.nanquantile([first, second], 1 - _HOT_SHARE, axis=1)
    return (first > first_limit) & (second > second_limit)


def effort_confounding(model: Model, roles: Roles, columns: pd.DataFrame) -> list[Check]:
    """Warn where richness follows the visits' intensity and their own effort is unknown."""
    if roles.sampling not in model.fit.coefficients:
        return []
    gamma = model.fit.coefficients[str(roles.sampling)]
    found = f"γ = {gamma.estimate:.2f}, 95% interval {gamma.lower:.2f} to {gamma.upper:.2f}"
    if gamma.lower <= 0 <= gamma.upper:
        message = f"Species per visit do not clearly follow where people like to go ({found})."
        return [Check(CONFOUNDING, "pass", message)]
    efforts = [column for column in roles.positive if column not in model.fit.aliased]
    if not all(map(_HEAD_COUNTS.search, efforts)):
        message = f"Species per visit follow where people like to go ({found}), at equal effort."
        return [Check(CONFOUNDING, "pass", message)]
    more, rich, longer = (
        ("more", "rich", "longer") if gamma.lower > 0 else ("fewer", "poor", "less")
    )
    alike = columns["richness"].corr(columns["richness_even"], method="spearman")
    message = (
        f"These data cannot separate effort from richness. Visits record {more} species where "
        f"people go often ({found}): either they go where it is {rich}, and the map 'richness' is "
        f"right, or they search {longer} there, and 'richness_even' is. The two maps' rank "
        f"correlation is {alike:.2f}. Trust the hot spots on which they agree; recording each "
        "visit's duration would settle it."
    )
    return [Check(CONFOUNDING, "warn", message)]


def missing_zeros(model: Model, remedy: str) -> list[Check]:
    """Warn where the model expects counts of 0 and the data hold none."""
    predictive = model.residuals[0]
    family = predictive.counts.source.family
    if family.least or (predictive.y == 0).any():
        return []
    recorded = predictive.counts.average(family.recorded, predictive.mean, predictive.variance)
    expected = float((1 - recorded).sum())
    if expected < 3:
        return []
    message = f"No count is 0, yet the model expects {expected:,.0f} zeros. {remedy}"
    return [Check("missing_zeros", "warn", message)]
