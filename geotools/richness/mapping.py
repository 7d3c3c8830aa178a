"""The geostatistical model of species per visit, and its map for a standard visit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import FitError, InputError, listing
from geotools.core.rows import Rows
from geotools.latent import checks
from geotools.latent.expectation import Expected
from geotools.latent.families import Binomial, Family
from geotools.latent.sources import Source
from geotools.latent.threads import one_thread
from geotools.richness.confounding import effort_confounding, missing_zeros
from geotools.richness.fitting import Model, Settings, X, Y, fit_and_check
from geotools.richness.forecast import Forecast
from geotools.richness.guesses import Tail, wild_guesses
from geotools.richness.level import level_check
from geotools.richness.visits import (
    OBSERVER,
    RESPONSE,
    Roles,
    family_of,
    in_words,
    standard_visit,
    usable_visits,
)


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


@dataclass(frozen=True)
class RichnessMap:
    model: Model
    roles: Roles
    rows: Rows
    standard: dict[str, Any]
    # The places that can be predicted, as rows of the model, and what is expected there.
    places: pd.DataFrame
    expected: Expected
    # A row for every place, in the input's order.
    columns: pd.DataFrame

    def summary(self) -> dict[str, Any]:
        return self.model.summary() | {
            "standard_visit": self.standard,
            "log_transformed": list(self.roles.effort),
        }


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
    source = counting.source(visits[RESPONSE], slice(None))
    frame = roles.logged(visits)
    model = fit_and_check(
        frame,
        frame[RESPONSE].to_numpy(),
        roles.offset(frame),
        [source],
        [*roles.terms(frame, standard), *settings.field_terms()],
        settings,
        "Add the visits' effort, or give richness-map a negative binomial --family.",
    )
    known = standard_places(places, roles, standard)
    richness = predicted_map(model, roles, rows, standard, known, places.index)
    model.checks += missing_zeros(model, "If empty visits go unrecorded, use a truncated --family.")
    model.checks += effort_confounding(model, roles, richness.columns)
    return richness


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
    family = model.fit.counts[0].source.family
    model.notes += _map_notes(family, standard, len(columns), len(index))
    flags = columns.select_dtypes(bool).reindex(index, fill_value=False)
    columns = columns.reindex(index).assign(**flags)
    return RichnessMap(model, roles, rows, standard, forecast.places, forecast.expected, columns)


def _without_guesses(forecast: Forecast, tail: Tail, beyond: pd.DataFrame) -> Forecast:
    model, of_place = forecast.model, beyond.filter(forecast.roles.of_place)
    kept = ~wild_guesses(forecast.expected, of_place, model.fit.problem.y.max())
    if tail.is_hopeless:
        kept &= forecast.visited()
        model.notes.append(
            "Sites differ too sharply for the model to predict between them. Map where anything "
            "was found (--family binomial), and the richness of those sites, apart."
        )
    if not kept.any():
        raise FitError(
            "Every cell is so unlike the visits that the model could only guess. Check that the "
            "covariates have the same units in both, and that the cells include visited ones."
        )
    return forecast.where(kept)


def _map_notes(family: Family, standard: dict[str, Any], predicted: int, places: int) -> list[str]:
    notes = []
    if family.least:
        notes.append("No count is 0, so the map is of visits that record a species.")
    if standard:
        notes.append(f"The map is for a visit with {in_words(standard)}.")
    if predicted < places:
        notes.append(
            f"{places - predicted:,} of {places:,} places have no prediction: they lack a "
            "position or a covariate, lie in a class that no visit does, or are so unlike "
            "the visits that the model could only guess."
        )
    return notes
