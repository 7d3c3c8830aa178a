"""Fit formulas for presence and detection to a table of visits."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.models.expressions import evaluate, labels, numbers, variables
from geotools.models.formula_fit import priors_named
from geotools.models.hyper import Indices
from geotools.models.interface import as_frame
from geotools.models.occupancy import checks
from geotools.models.occupancy.interface import FittedPart, OccupancyModel
from geotools.models.occupancy.likelihood import Surveys
from geotools.models.occupancy.parts import Part
from geotools.models.occupancy.posterior import Posterior, Statement, find_posterior
from geotools.models.priors import ParameterPrior, Priors
from geotools.models.recipe import OFFSET, Recipe, require_columns

log = logging.getLogger(__name__)
_PARTS = ("occupancy", "detection")


def fit_occupancy(
    formula: str,
    data: Any,
    detection: str = "~ 1",
    *,
    site: str = "site",
    season: str | None = None,
    sites: Any = None,
    priors: Literal["weak", "none"] | Mapping[str, ParameterPrior] | Priors = "weak",
) -> OccupancyModel:
    """Fit where something lives, allowing for visits that miss it (MacKenzie et al. 2002).

    Visits that lack a value are left out and counted.

    Parameters
    ----------
    formula
        The column of detections, and what presence depends on, such as
        ``"ovenbird ~ scale(elevation) + forest"``. A count above 0 is a detection. It also takes
        ``s(x)``, ``C(x)`` and ``(1 | group)``.
    data
        A row for each visit, or for a camera each day or week, with or without a detection.
    detection
        What the chance of a detection depends on, such as ``"~ day + (1 | observer)"``.
    site
        The column that names the sites.
    season
        A column, such as the year, between whose values presence may change. Add ``(1 | site)`` to
        the formula, so that a site's seasons are not taken for independent.
    sites
        A table with a row for each site, if ``data`` lacks the sites' covariates.
    priors
        ``"weak"``, ``"none"`` for maximum likelihood, or a dict from names such as
        ``"detection.day"`` to priors, which leaves the others weak.

    Examples
    --------
    >>> import pandas as pd
    >>> heard = [1, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    >>> visits = pd.DataFrame({"site": sorted("abcdef" * 2), "owl": heard})
    >>> fit_occupancy("owl ~ 1", visits, priors="none").presence.round(2).tolist()
    [1.0, 1.0, 1.0, 0.33, 0.33, 0.33]
    """
    # formulaic is slow to import, and the tools state their terms without it.
    from geotools.models.formula import parse
    from geotools.models.statement import state

    if detection.rpartition("~")[0].strip():
        raise InputError("`detection` has nothing before its '~', as in '~ day + wind'.")
    formulas = [formula, f"{formula.partition('~')[0]}~{detection.rpartition('~')[2]}"]
    parsed, keys = [parse(each) for each in formulas], [site, *filter(None, [season])]
    table = _joined(as_frame(data), sites, keys)
    read = [_variables(each) for each in parsed]
    response = variables(parsed[0].response.expression)
    table, rows = _complete(table, [*response, *keys, *read[0], *read[1]])
    detected = numbers(evaluate(parsed[0].response.expression, table)).to_numpy()
    names = pd.MultiIndex.from_frame(table[keys].apply(labels))
    of_visit = pd.factorize(names)[0]
    first = np.unique(of_visit, return_index=True)[1]
    _require_survey(table, detected, of_visit, read[0], keys)
    stated = [state(parsed[0], table.iloc[first], None), state(parsed[1], table, None)]
    if any(OFFSET in each.frame for each in stated):
        raise InputError("An occupancy model takes no offset(). Add effort as in '~ log(days)'.")
    parts = [
        Part(each.terms, each.frame, own)
        for each, own in zip(stated, _by_part(priors_named(priors)), strict=True)
    ]
    posterior = find_posterior(
        _statement(parts[0], parts[1], of_visit), detected > 0, tolerance=1e-7
    )
    recipes = [each.recipe for each in stated]
    fitted = _fitted_parts(posterior, parts, recipes, [formula, detection])
    index = table.iloc[first].set_index(keys).index
    model = OccupancyModel(
        fitted,
        posterior.log_likelihood,
        [checks.curvature(fitted), checks.dispersion(posterior.likelihood)],
        _notes(rows, parts),
        rows,
        pd.Series(posterior.likelihood.presence, index, name="presence"),
    )
    for message in [*model.notes, *(c.message for c in model.checks if c.verdict != "pass")]:
        log.warning(message)
    return model


def _joined(visits: pd.DataFrame, sites: Any, keys: list[str]) -> pd.DataFrame:
    """Add the sites' columns, matched on the site and on any season that both tables have."""
    require_columns(visits, keys)
    visits = pd.DataFrame(visits).reset_index(drop=True)
    if sites is None:
        return visits
    sites = pd.DataFrame(as_frame(sites))
    require_columns(sites, keys[:1])
    shared = [key for key in keys if key in sites]
    known, wanted = (pd.MultiIndex.from_frame(t[shared].apply(labels)) for t in (sites, visits))
    if known.has_duplicates:
        twice = known[known.duplicated()].get_level_values(0).unique()
        raise InputError(f"`sites` has several rows for {listing(twice)}. Keep one of each.")
    added = sites.drop(columns=visits.columns, errors="ignore").set_axis(known).reindex(wanted)
    return pd.concat([visits, added.reset_index(drop=True)], axis=1)


def _variables(parsed: Any) -> list[str]:
    terms = [*parsed.terms, *(term for g in parsed.groupings for term in (g.by, *g.slopes))]
    return variables(*(piece.expression for term in terms for piece in term))


def _complete(table: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, Rows]:
    require_columns(table, columns)
    rows = Rows(len(table))
    table = table[rows.keep({f"missing {name}": labels(table[name]).isna() for name in columns})]
    if table.empty:
        raise InputError(f"No row can be used. Left out: {rows.reasons() or 'the table is empty'}.")
    return table, rows


def _require_survey(
    table: pd.DataFrame, detected: np.ndarray, season: Indices, of_site: list[str], keys: list[str]
) -> None:
    if not (detected >= 0).all():
        raise InputError("A detection is 1 or a count, and a miss is 0. Empty any other value.")
    if not detected.any() or detected.all():
        raise InputError(
            f"{'Every' if detected.any() else 'No'} visit has a detection. An occupancy model "
            "needs both the visits that found the species and those that did not."
        )
    within = " and ".join(map(repr, keys))
    if np.bincount(season).max() < 2:
        raise InputError(
            f"No {within} has two visits, so absence cannot be told from being missed. Give a row "
            "for each visit, or use models.fit() with the binomial family."
        )
    if varying := [name for name in of_site if table[name].groupby(season).nunique().max() > 1]:
        raise InputError(
            f"{listing(varying)} changes between the visits of one {within}, and presence cannot. "
            "Move it to `detection`, or give `season`."
        )


def _by_part(priors: Priors) -> list[Priors]:
    named: dict[str, dict[str, ParameterPrior]] = {part: {} for part in _PARTS}
    for key, prior in priors.named.items():
        part, _, name = key.partition(".")
        if part not in named:
            raise InputError(f"Start the prior {key!r} with 'occupancy.' or 'detection.'.")
        named[part][name] = prior
    return [replace(priors, named=own) for own in named.values()]


def _statement(occupancy: Part, detection: Part, season: Indices) -> Statement:
    """State the model. The grouping of presence with the most levels is integrated exactly."""
    site, variance, others = np.arange(season.max() + 1), None, occupancy.groups
    if others:
        *others, finest = sorted(others, key=lambda effect: effect.prior.size)
        if finest.prior.size == len(site):
            raise InputError(
                f"(1 | {finest.name}) needs groups with several sites or seasons. Leave it out, or "
                "give `season`."
            )
        site, variance = finest.design.nonzero()[1], replace(occupancy.variance(finest), start=1.0)
    (x, presence), (w, finding) = occupancy.stated(others), detection.stated(detection.groups)
    return Statement(Surveys(site, season, x, w), presence, finding, variance)


def _fitted_parts(
    posterior: Posterior, parts: Sequence[Part], recipes: Sequence[Recipe], formulas: Sequence[str]
) -> dict[str, FittedPart]:
    fitted = {}
    for k, (name, part) in enumerate(zip(_PARTS, parts, strict=True)):
        start = posterior.model.fixed[k][0].start
        size = len(part.columns.free.names) + sum(e.prior.size for e in part.columns.smooths)
        own, variances = slice(start, start + size), posterior.variances[k]
        fitted[name] = FittedPart(
            formulas[k],
            part.terms,
            recipes[k],
            part.frame,
            posterior.parameters[own],
            posterior.covariance[own, own],
            sum(variances[effect.hypers[0].name][0] for effect in part.groups),
            variances,
        )
    return fitted


def _notes(rows: Rows, parts: Sequence[Part]) -> list[str]:
    notes = []
    if rows.dropped:
        notes.append(f"Used {rows.used:,} of {rows.read:,} visits. Left out: {rows.reasons()}.")
    for name, part in zip(_PARTS, parts, strict=True):
        if aliased := part.columns.free.aliased:
            notes.append(f"Left {listing(aliased)} out of {name}: constant, or fixed by the rest.")
    return notes
