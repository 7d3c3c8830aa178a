"""One map from a designed survey and citizens' visits together.

Both share the covariates' effects and a field. Citizens add an intercept, their effort terms, a
bias field and a nugget of their own, none of which reaches the map.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.core.rows import Rows
from geotools.models.families import Shifted
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.mixture import short_mean
from geotools.models.priors import Normal
from geotools.models.sources import Source
from geotools.models.terms import Linear
from geotools.richness.confounding import CONFOUNDING
from geotools.richness.finished_map import RichnessMap, finished_map
from geotools.richness.fitting import Settings, fit_and_check
from geotools.richness.visit_model import (
    Counting,
    VisitModel,
    fit_chance,
    list_priors,
    model_checks,
    sampled_range,
    within_sampled,
)
from geotools.richness.visits import RESPONSE, Roles, in_words, standard_visit, usable_visits

CITIZEN = "citizen"


def survey_roles(roles: Roles, has_time: bool) -> Roles:
    """Return the roles of the survey's columns. The effort and sampling terms are the citizens'."""
    return replace(roles, effort=(), sampling=None, time=roles.time if has_time else None, at={})


@one_thread
def fuse(
    citizen: pd.DataFrame,
    survey: pd.DataFrame,
    rows: Rows,
    places: pd.DataFrame,
    roles: Roles,
    counting: Counting,
    settings: Settings,
) -> RichnessMap:
    """Predict the places on the survey's scale.

    The time is shared if the survey has it; otherwise the survey is taken to be of the map's time.
    """
    shared = survey_roles(roles, roles.time in survey)
    survey, citizen = (
        _usable(survey, shared, rows, "survey"),
        _usable(citizen, roles, rows, CITIZEN),
    )
    standard = standard_visit(pd.concat([survey, citizen]), places, roles)
    of_survey = standard_visit(survey, places, shared)
    standard |= {column: value for column, value in of_survey.items() if column not in roles.at}
    sampled = sampled_range(citizen, roles, settings)

    # The citizens' own terms vanish on the survey's rows, which hold their standard values.
    if roles.sampling:
        standard[roles.sampling] = places[roles.sampling].clip(*sampled).mean()
    neutral = {column: value for column, value in standard.items() if column not in survey}
    runs = [survey.assign(**neutral, **{CITIZEN: 0.0}), citizen.assign(**{CITIZEN: 1.0})]
    frame = within_sampled(roles.logged(pd.concat(runs, ignore_index=True)), roles, sampled)
    sources = _sources(counting, survey[RESPONSE], citizen[RESPONSE])
    fields = [*settings.field_terms(), *settings.field_terms(where=CITIZEN, prefix="bias_")]
    priors = list_priors(roles)
    lists = fit_and_check(
        frame,
        frame[RESPONSE].to_numpy(),
        roles.offset(frame),
        sources,
        [Linear(CITIZEN), *roles.terms(frame, standard), *fields],
        # The two sources may differ by any factor.
        replace(priors, named={**priors.named, CITIZEN: Normal(0, 10)}),
        settings,
        "Try a negative binomial --family, or add the citizens' effort.",
        counting.has_casual,
    )
    if effort := {column: standard[column] for column in roles.effort}:
        lists.notes.append(f"The bias is that of a citizen's visit with {in_words(effort)}.")
    chance = fit_chance(lists, shared, standard)
    hidden = {CITIZEN: 0.0} | {
        column: standard.pop(column) for column in (*effort, *filter(None, [roles.sampling]))
    }
    model = VisitModel(lists, chance, roles, standard, sampled, hidden)
    lists.checks += model_checks(model)
    return fused_map(model, rows, places)


def fused_map(model: VisitModel, rows: Rows, places: pd.DataFrame) -> RichnessMap:
    """Return the map on the survey's scale, with the citizens' ``bias``."""
    mapped = finished_map(model, rows, places)
    forecast, sampling = mapped.forecast, model.roles.sampling
    own = {sampling: places[sampling].clip(*model.sampled)} if sampling else {}
    as_citizen = forecast.places.assign(**own, **{CITIZEN: 1.0})
    seen = model.lists.residuals[1]
    full, casual_mean = seen.weights.mean(), short_mean(seen, seen.y)
    citizens = full * _rate(model.lists.fit, 1, as_citizen) + (1 - full) * casual_mean
    survey = forecast.mixed(forecast.full, _rate(model.lists.fit, 0, forecast.places))
    bias = pd.Series(np.log(citizens / survey), as_citizen.index)
    checks = [check for check in mapped.checks if check.name != CONFOUNDING]
    return replace(mapped, columns=mapped.columns.assign(bias=bias), checks=checks)


def _rate(fit: Fit, source: int, places: pd.DataFrame) -> Array:
    # Under a shifted family, η leaves out the first species.
    return np.exp(fit.predict_mode(places)) + isinstance(fit.counts[source].source.family, Shifted)


def _usable(visits: pd.DataFrame, roles: Roles, rows: Rows, source: str) -> pd.DataFrame:
    own = Rows(len(visits))
    usable = usable_visits(visits, roles, own)
    for reason, count in own.dropped.items():
        rows.drop(f"{source}: {reason}", count)
    if not usable[RESPONSE].any():
        raise FitError(f"No visit of --{source} recorded a species, so it cannot be fused.")
    return usable


def _sources(counting: Counting, survey: pd.Series, citizen: pd.Series) -> list[Source]:
    """Return both sources. Only one without zeros is truncated or shifted."""
    of_survey = of_citizens = counting.family
    if counting.family not in ("auto", "binomial"):
        whole = counting.family.removeprefix("truncated-").removeprefix("shifted-")
        without_zeros = f"truncated-{whole}" if counting.family == whole else counting.family
        of_survey = counting.family if survey.all() else whole
        of_citizens = without_zeros if citizen.all() else whole
    return [
        replace(counting, family=of_survey).source(survey, slice(len(survey))),
        replace(counting, family=of_citizens).source(
            citizen, slice(len(survey), None), f"{CITIZEN}_"
        ),
    ]
