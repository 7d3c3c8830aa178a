"""Checks on what opportunistic records can show: richness apart from effort, and zeros."""

import re
from collections.abc import Sequence

import pandas as pd

from geotools.core.checks import Check
from geotools.models.hyper import Array
from geotools.richness.fitting import CheckedFit
from geotools.richness.visits import Roles

CONFOUNDING = "effort_confounding"
# How many people went says nothing of how long they searched.
_HEAD_COUNTS = re.compile("collectors|observers|recorders|participants|people|persons|party", re.I)


def effort_confounding(
    parts: Sequence[CheckedFit], roles: Roles, richness: Array, even: Array
) -> list[Check]:
    """Warn where richness follows the visits' intensity and their own effort is unknown.

    ``parts`` are the model of full lists and, if any, that of their chance.
    """
    slopes = [m.fit.coefficients.get(str(roles.sampling)) for m in parts]
    if not (known := [slope for slope in slopes if slope]):
        return []
    clearest = max(known, key=lambda slope: abs(slope.estimate) / slope.se)
    if clearest.lower <= 0 <= clearest.upper:
        message = "Lists are not clearly longer or shorter where people go often."
        return [Check(CONFOUNDING, "pass", message)]
    found = f"Lists are {'longer' if clearest.lower > 0 else 'shorter'} where people go often"
    efforts = [column for column in roles.positive if column not in parts[0].fit.aliased]
    if not all(map(_HEAD_COUNTS.search, efforts)):
        return [Check(CONFOUNDING, "pass", f"{found}, also at equal effort.")]
    rich, longer = ("richer", "longer") if clearest.lower > 0 else ("poorer", "less")
    alike = pd.Series(richness).rank().corr(pd.Series(even).rank())
    message = (
        f"These data cannot separate effort from richness. {found}. Those places may be {rich}, "
        f"as the first map takes them to be, or people may search {longer} there, as the second "
        f"does. The two maps' rank correlation is {alike:.2f}. Trust the hot spots, on which both "
        "agree. Recording each visit's duration would settle it."
    )
    return [Check(CONFOUNDING, "warn", message)]


def missing_zeros(model: CheckedFit, remedy: str) -> list[Check]:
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
