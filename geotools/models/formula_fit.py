"""Fit a formula to a table."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.declare.keywords import errors_in_keywords, in_keywords
from geotools.models import checks, mcml
from geotools.models.families import (
    Binomial,
    Family,
    NegativeBinomial,
    Poisson,
    Shifted,
    ZeroTruncated,
)
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.interface import Model, as_frame
from geotools.models.model import fit_sources
from geotools.models.priors import NO_PRIORS, WEAK_PRIORS, ParameterPrior, Priors
from geotools.models.recipe import OFFSET
from geotools.models.residuals import Predictive, left_out
from geotools.models.sources import Source

if TYPE_CHECKING:
    from geotools.models.statement import Statement

log = logging.getLogger(__name__)
_COUNTS = Poisson(), NegativeBinomial()
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (*_COUNTS, Binomial(), *map(ZeroTruncated, _COUNTS), *map(Shifted, _COUNTS))
}


def fit(
    formula: str,
    data: Any,
    family: str = "poisson",
    *,
    priors: Literal["weak", "none"] | Mapping[str, ParameterPrior] | Priors = "weak",
    trials: int | str | None = None,
    nugget: bool = False,
    method: Literal["laplace", "mcml"] = "laplace",
    seed: int = 1,
) -> Model:
    """Fit a model of counts or of presences. Rows that lack a value are left out and counted.

    Parameters
    ----------
    formula
        Such as ``"count ~ forest * year + s(elevation) + (1 | observer) + field()"``. It also
        takes ``offset(log(hours))``, ``C(plot)``, ``s(day, period=365)``, ``rw(year)`` and
        ``(1 + x | group)``.
    data
        A DataFrame or a tool's result; for ``field()``, a GeoDataFrame.
    family
        ``"poisson"``, ``"negative-binomial"`` or ``"binomial"``. For counts that are never 0, put
        ``"truncated-"`` or ``"shifted-"`` before one of the first two.
    priors
        ``"weak"``, ``"none"`` for maximum likelihood, or a dict from parameters' names to
        ``Normal``, ``LogNormal`` or ``ExponentialSD``, which leaves the others weak.
    trials
        The binomial family's number of trials, or their column. The default is 1.
    nugget
        Give each row a normal effect of its own.
    method
        ``"mcml"`` refines the Laplace fit by Monte Carlo, with this ``seed``.

    Examples
    --------
    >>> import pandas as pd
    >>> nests = pd.DataFrame({"eggs": [2, 1, 3, 4, 5, 3], "wood": ["no"] * 3 + ["yes"] * 3})
    >>> fit("eggs ~ wood", nests, priors="none").coefficients["estimate"].round(2).to_dict()
    {'intercept': 0.69, 'wood[yes]': 0.69}
    """
    # formulaic is slow to import, and the tools state their terms without it.
    from geotools.models.formula import parse
    from geotools.models.statement import state

    if method not in ("laplace", "mcml"):
        raise InputError(f"`method` is 'laplace' or 'mcml'; got {method!r}.")
    chosen, priors = _family(family), priors_named(priors)
    with errors_in_keywords():
        stated = state(parse(formula), as_frame(data), trials)
        order, sources = _sources(stated, chosen, nugget)
        frame, y = stated.frame.iloc[order], stated.response.to_numpy()[order]
        fitted = fit_sources(frame, y, sources, stated.terms, frame.get(OFFSET), priors=priors)
        _require_distinct_names(fitted)
        found = [checks.convergence(fitted), checks.curvature(fitted, list(fitted.hyperparameters))]
        if method == "mcml":
            fitted = mcml.refine(fitted, np.random.default_rng(seed)).fit
        elif fitted.effects_but() or nugget:
            found.append(checks.laplace_accuracy(fitted))
    found = [replace(c, message=in_keywords(c.message)) for c in found + _other_checks(fitted)]
    notes = _notes(stated, fitted)
    for message in [*notes, *(check.message for check in found if check.verdict != "pass")]:
        log.warning(message)
    return Model({"counts": fitted}, found, notes, stated.rows, formula, stated.recipe)


def _family(name: str) -> Family:
    key = str(name).strip().lower().replace("_", "-").replace(" ", "-")
    if key not in FAMILIES:
        raise InputError(f"`family` is one of {listing(FAMILIES)}; got {name!r}.")
    return FAMILIES[key]


def priors_named(priors: Any) -> Priors:
    if isinstance(priors, Priors):
        return priors
    if isinstance(priors, Mapping) and all(isinstance(p, ParameterPrior) for p in priors.values()):
        return Priors(named=dict(priors))
    if priors in ("weak", "none"):
        return WEAK_PRIORS if priors == "weak" else NO_PRIORS
    raise InputError(
        f"`priors` is 'weak', 'none' or a dict such as {{'year': models.Normal(0, 0.1)}}; "
        f"got {priors!r}."
    )


def _sources(stated: "Statement", family: Family, nugget: bool) -> tuple[np.ndarray, list[Source]]:
    """Return an order of the rows, and its runs: one for each number of trials."""
    y = stated.response.to_numpy()
    _require_counts(y, family.least, f"The response of the {family.name} family")
    if not isinstance(family, Binomial):
        if stated.trials is not None:
            raise InputError(f"Trials are for the binomial family, not for {family.name}.")
        return np.arange(len(y)), [Source(slice(None), family, nugget)]
    trials = np.ones(len(y)) if stated.trials is None else stated.trials.to_numpy()
    _require_counts(trials, 1, "The number of trials")
    if (y > trials).any():
        raise InputError(
            f"{(y > trials).sum():,} counts are above their number of trials. Give `trials`, or "
            "write the response as a presence, as in 'I(count > 0) ~ forest'."
        )
    if nugget and (trials.min() < trials.max() or trials.max() == 1):
        raise InputError(
            "A binomial nugget needs the same number of trials, above 1, in every row. Otherwise "
            "number the rows in a column, and add it as in '(1 | row)'."
        )
    order = np.argsort(-trials, kind="stable")
    ends = [0, *(np.flatnonzero(np.diff(trials[order])) + 1).tolist(), len(y)]
    runs = (slice(start, stop) for start, stop in pairwise(ends))
    return order, [Source(run, Binomial(int(trials[order[run.start]])), nugget) for run in runs]


def _require_counts(values: Array, least: int, what: str) -> None:
    wrong = values[(values < least) | (values != values.round())]
    if wrong.size:
        raise InputError(
            f"{what} is a whole number from {least} up, but {wrong.size:,} rows have values such "
            f"as {wrong[0]:g}. For a rate, model the count and add offset(log(effort))."
        )


def _require_distinct_names(fitted: Fit) -> None:
    if "intercept" in fitted.frame:
        raise InputError("The name 'intercept' is the model's own. Rename that column.")
    names = Counter(hyper.name for hyper in fitted.problem.hypers)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(
            f"Two terms of the formula share {listing(twice)}. Keep one; a slope without its own "
            "intercept is written as in '(0 + x | site)'."
        )


def _other_checks(fitted: Fit) -> list[Check]:
    residuals = [left_out(fitted, counts) for counts in fitted.counts]
    remedy = "Add what the rows share as a grouped effect, or try a negative binomial or a nugget."
    found = [checks.dispersion(_pooled(residuals), remedy)]
    if fitted.effects_but() or fitted.sources[0].nugget:
        found.append(checks.variances(fitted))
    for field in fitted.fields:
        pearson = np.concatenate([source.pearson() for source in residuals])
        found.append(checks.field_range(fitted, field))
        found.append(checks.residual_autocorrelation(pearson, field.points(fitted.frame)))
    return found


def _pooled(residuals: Sequence[Predictive]) -> Predictive:
    """Return a sample of all runs' rows as one run, in which each has its own trials."""
    first = residuals[0]
    if len(residuals) == 1:
        return first
    columns = [
        [
            run.y,
            run.mean,
            run.variance,
            np.full(len(run.y), vars(run.counts.source.family)["trials"]),
        ]
        for run in residuals
    ]
    rows = np.hstack(columns)
    y, mean, variance, trials = rows[:, :: -(-rows.shape[1] // 1500)]
    source = replace(first.counts.source, family=Binomial(trials))
    return Predictive(replace(first.counts, source=source), y, mean, variance, np.ones(len(y)))


def _notes(stated: "Statement", fitted: Fit) -> list[str]:
    rows, notes = stated.rows, []
    if rows.dropped:
        notes.append(f"Used {rows.used:,} of {rows.read:,} rows. Left out: {rows.reasons()}.")
    if aliased := [name for name in fitted.aliased if name not in fitted.coefficients]:
        notes.append(
            f"Left out {listing(aliased)}: constant in the data, or fixed by the other terms."
        )
    return notes
