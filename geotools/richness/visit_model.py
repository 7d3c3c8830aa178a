"""The geostatistical model of species per visit, and its map for a standard visit."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.checks import Check
from geotools.core.errors import FitError, InputError, listing
from geotools.core.rows import Rows
from geotools.models import checks
from geotools.models.families import Binomial
from geotools.models.sources import Source
from geotools.richness.confounding import effort_confounding, missing_zeros
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import Model, Settings, X, Y, fit_and_check
from geotools.richness.forecast import Forecast
from geotools.richness.guesses import Tail, wild_guesses
from geotools.richness.level import level_check
from geotools.richness.two_parts import in_parts_if_needed
from geotools.richness.visits import (
    OBSERVER,
    RESPONSE,
    Roles,
    family_of,
    standard_visit,
    usable_visits,
)

# Sites that always or never succeed ask for an endless variance. Past this, the map hardly changes.
_MOST_LOGIT_VARIANCE = 25.0


@dataclass(frozen=True)
class Counting:
    """The distribution of the counts, as the tools' options give it."""

    family: str = "auto"
    trials: int | None = None
    nugget: bool = True

    def source(self, counts: pd.Series, rows: slice, prefix: str = "") -> Source:
        family = family_of(self.family, counts, self.trials)
        # One yes or no cannot show a visit's own effect.
        nugget = self.nugget and family != Binomial(1)
        return Source(rows, family, nugget, prefix, self.family == "auto" and not self.trials)


@one_thread
def map_richness(
    visits: pd.DataFrame,
    rows: Rows,
    places: pd.DataFrame,
    roles: Roles,
    counting: Counting,
    settings: Settings,
) -> RichnessMap:
    """Fit the visits and predict the places. Both hold ``X`` and ``Y``; visits ``RESPONSE``."""
    visits = usable_visits(visits, roles, rows)
    standard = standard_visit(visits, places, roles)
    counts = partial(map_visits, rows, places, roles, standard, counting)
    chance = partial(map_visits, rows, places, roles, standard, Counting("binomial"))
    richness = in_parts_if_needed(visits, settings, counts, chance, int(visits[RESPONSE].all()))
    model = richness.model
    model.checks += missing_zeros(model, "If empty visits go unrecorded, use a truncated --family.")
    parts = [richness, *filter(None, [richness.chance])]
    found = [
        check for part in parts for check in effort_confounding(part.model, roles, richness.columns)
    ]
    model.checks += sorted(found, key=lambda check: check.verdict == "pass")[:1]
    return richness


def map_visits(
    rows: Rows,
    places: pd.DataFrame,
    roles: Roles,
    standard: dict[str, Any],
    counting: Counting,
    visits: pd.DataFrame,
    settings: Settings,
) -> RichnessMap:
    """Map usable visits by one model."""
    source = counting.source(visits[RESPONSE], slice(None))
    frame = roles.logged(visits)
    bounds = {"most_variance": _MOST_LOGIT_VARIANCE} if source.family == Binomial(1) else {}
    model = fit_and_check(
        frame,
        frame[RESPONSE].to_numpy(),
        roles.offset(frame),
        [source],
        [*roles.terms(frame, standard), *settings.field_terms(**bounds)],
        settings,
        "Add the visits' effort, or give richness-map a negative binomial --family.",
    )
    known = standard_places(places, roles, standard)
    return predicted_map(model, roles, rows, standard, known, places.index)


def standard_places(places: pd.DataFrame, roles: Roles, standard: dict[str, Any]) -> pd.DataFrame:
    """Return the places that have every covariate, each as a standard visit by a new observer."""
    frame = places.assign(**standard)[[X, Y, *roles.of_place, *roles.of_visit]].dropna()
    return roles.logged(frame.assign(**{OBSERVER: None}) if roles.observers else frame)


def predicted_map(
    model: Model,
    roles: Roles,
    rows: Rows,
    standard: dict[str, Any],
    places: pd.DataFrame,
    index: pd.Index,
) -> RichnessMap:
    """Predict the places on the scale of the model's first source."""
    # A class of a factor in which nobody looked has no estimate.
    places = places[np.isfinite(model.fit.design.free.at(places)).all(axis=1)]
    if places.empty:
        raise InputError(
            f"No cell can be predicted: each lacks one of {listing(roles.of_place)}, or lies in a "
            "class that no visit does. Fill in the cells' columns."
        )
    tail = Tail.of(model)
    beyond = checks.beyond_range(model.frame[roles.of_place + roles.of_visit], places)
    forecast = _without_guesses(Forecast.of(model, roles, places, tail.share), tail, beyond)
    columns = forecast.columns()
    model.checks += [level_check(tail.predictive), checks.extrapolation(beyond)]
    if not columns["informed"].any():
        message = "No cell is near a visit. Check that both are in the right CRS and the same area."
        model.checks.append(Check("informed", "warn", message))
    if tail.share < 1:
        message = (
            "The field is lopsided, so the highest cells between the sites may be several times "
            "too high. Trust the visited cells, or add the covariate that sets the rich ones apart."
        )
        model.checks.append(Check("peaks", "warn", message))
    flags = columns.select_dtypes(bool).reindex(index, fill_value=False)
    columns = columns.reindex(index).assign(**flags)
    return RichnessMap(
        model, roles, rows, standard, forecast.places, forecast.expected, columns, tail.share
    )


def _without_guesses(forecast: Forecast, tail: Tail, beyond: pd.DataFrame) -> Forecast:
    model, of_place = forecast.model, beyond.filter(forecast.roles.of_place)
    kept = ~wild_guesses(forecast.expected, of_place, model.fit.problem.y.max())
    if tail.is_hopeless:
        kept &= forecast.visited()
        model.remedies.append(
            "Sites differ too sharply to predict between them, so only visited cells are mapped."
        )
    if not kept.any():
        raise FitError(
            "Every cell is so unlike the visits that the model could only guess. Check that the "
            "covariates have the same units in both, and that the cells include visited ones."
        )
    return forecast.where(kept)
