"""One map from a designed survey and citizens' visits together.

Both share the covariates' effects and a field. Citizens add an intercept, their effort terms, a
bias field and a nugget of their own, none of which reaches the map.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.core.rows import Rows
from geotools.models.families import Shifted
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.sources import Source
from geotools.models.terms import Linear
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import Settings, fit_and_check
from geotools.richness.two_parts import in_parts_if_needed
from geotools.richness.visit_model import Counting, map_visits, predicted_map, standard_places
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
    counts = partial(_fused, citizen, rows, places, roles, standard, counting)
    chance = partial(map_visits, rows, places, shared, standard, Counting("binomial"))
    # A floor of 1 would take the survey's counts off the citizens' scale.
    return in_parts_if_needed(survey, settings, counts, chance, floor=0)


def _fused(
    citizen: pd.DataFrame,
    rows: Rows,
    places: pd.DataFrame,
    roles: Roles,
    standard: dict[str, Any],
    counting: Counting,
    survey: pd.DataFrame,
    settings: Settings,
) -> RichnessMap:
    as_citizen = standard_places(places, roles, standard).assign(**{CITIZEN: 1.0})

    # The citizens' own terms vanish on the survey's rows, which hold their standard values.
    level = {CITIZEN: 0.0}
    if roles.sampling:
        level[roles.sampling] = as_citizen[roles.sampling].mean()
    neutral = {column: standard[column] for column in roles.of_visit if column not in survey}
    runs = [survey.assign(**neutral, **level), citizen.assign(**{CITIZEN: 1.0})]
    frame = roles.logged(pd.concat(runs, ignore_index=True))
    sources = _sources(counting, survey[RESPONSE], citizen[RESPONSE])
    fields = [*settings.field_terms(), *settings.field_terms(where=CITIZEN, prefix="bias_")]
    model = fit_and_check(
        frame,
        frame[RESPONSE].to_numpy(),
        roles.offset(frame),
        sources,
        [Linear(CITIZEN), *roles.terms(frame, standard), *fields],
        settings,
        "Try a negative binomial --family, or add the citizens' effort.",
    )

    effort = {column: standard[column] for column in roles.effort}
    standard = {column: value for column, value in standard.items() if column not in effort}
    if effort:
        model.notes.append(f"The bias is that of a citizen's visit with {in_words(effort)}.")
    as_survey = as_citizen.assign(**level)
    richness = predicted_map(model, roles, rows, standard, as_survey, places.index)
    bias = _log_rate(model.fit, 1, as_citizen) - _log_rate(model.fit, 0, as_survey)
    columns = richness.columns.drop(columns="hot_spot", errors="ignore")
    return replace(richness, columns=columns.assign(bias=pd.Series(bias, as_citizen.index)))


def _log_rate(fit: Fit, source: int, places: pd.DataFrame) -> Array:
    eta = fit.predict_mode(places)
    # Under a shifted family, η leaves out the first species.
    return np.logaddexp(0, eta) if isinstance(fit.counts[source].source.family, Shifted) else eta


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
