"""From visits to a finished richness map: its columns, checks, notes and summary."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.checks import Check
from geotools.core.errors import FitError, listing
from geotools.core.rows import Rows
from geotools.models import checks
from geotools.models.hyper import Array
from geotools.models.validation import Validation, cross_validate
from geotools.richness.confounding import effort_confounding
from geotools.richness.fitting import Settings, X, Y
from geotools.richness.forecast import Forecast
from geotools.richness.held_out import by_site, held_out_checks, site_numbers
from geotools.richness.hot_spots import informed, richer_than_area
from geotools.richness.visit_model import Counting, VisitModel, fit_visits
from geotools.richness.visits import (
    INSIDE,
    POOLED,
    RESPONSE,
    Roles,
    in_words,
    standard_visit,
    usable_visits,
)

# Beyond the covariates' range, a prediction is a guess if it is this high or this uncertain.
_WILD_FACTOR, _WILD_CV = 3, 10
_PEAK, _MANY_POOLED = 1.25, 0.1


@dataclass(frozen=True)
class RichnessMap:
    forecast: Forecast
    rows: Rows
    # A row for every place, in the input's order.
    columns: pd.DataFrame
    # The share in the area of each of the forecast's places.
    inside: Array
    checks: list[Check]
    validation: Validation | None = None

    @property
    def model(self) -> VisitModel:
        return self.forecast.model

    @property
    def notes(self) -> list[str]:
        model, notes = self.model, list(self.model.lists.notes)
        if model.lists.fit.counts[0].source.family.least:
            notes.append("No count is 0, so the map is of visits that record a species.")
        if model.chance:
            notes.append(
                f"About {model.casual_share:.0%} of the visits are casual or barren, with "
                f"{model.casual_mean:.2g} species on average. The map includes such visits."
            )
        if model.standard:
            notes.append(f"The map is for a visit with {in_words(model.standard)}.")
        if blank := self.columns["richness"].isna().sum():
            notes.append(
                f"{blank:,} of {len(self.columns):,} places have no prediction: they lack a "
                "position or a covariate, lie in a class that no visit does, or are so unlike "
                "the visits that the model could only guess."
            )
        return notes

    def summary(self) -> dict[str, Any]:
        model = self.model
        summary = model.lists.summary() | {
            "standard_visit": model.standard,
            "log_transformed": list(model.roles.effort),
        }
        if model.chance:
            casual = {"casual_share": model.casual_share, "casual_mean": model.casual_mean}
            summary["chance"] = casual | model.chance.summary()
        return summary | ({"cross_validation": self.validation} if self.validation else {})

    def validated(self, validation: Validation | None) -> "RichnessMap":
        return replace(
            self, validation=validation, checks=[*held_out_checks(validation), *self.checks]
        )


@one_thread
def map_richness(
    visits: pd.DataFrame,
    rows: Rows,
    places: pd.DataFrame,
    roles: Roles,
    counting: Counting,
    settings: Settings,
    folds: int | None = None,
) -> RichnessMap:
    """Fit the visits and predict the places. Both hold ``X`` and ``Y``; visits ``RESPONSE``."""
    visits = usable_visits(visits, roles, rows)
    model = fit_visits(visits, roles, standard_visit(visits, places, roles), counting, settings)
    mapped = finished_map(model, rows, places)
    if not folds:
        return mapped
    sites = visits.groupby(site_numbers(visits)).first()
    sites = sites[[X, Y, *filter(places.__contains__, roles.of_place)]]
    mapper = partial(expected_at, sites, visits, roles, counting, settings)
    observed = by_site(visits, visits[RESPONSE])
    return mapped.validated(
        cross_validate(mapper, sites[[X, Y]].to_numpy(), observed, folds, settings.seed)
    )


@one_thread
def expected_at(
    sites: pd.DataFrame,
    visits: pd.DataFrame,
    roles: Roles,
    counting: Counting,
    settings: Settings,
    hidden: np.ndarray,
) -> tuple[Array, Array]:
    """Map the hidden sites from the usable visits to the others.

    Also returns how much more each site's own visits should find than standard ones.
    """
    roles, seen = (
        replace(roles, at={}),
        visits[~hidden[site_numbers(visits)]].reset_index(drop=True),
    )
    model = fit_visits(seen, roles, standard_visit(seen, sites, roles), counting, settings)
    forecast = _forecast(model, sites[hidden])[0]
    values = pd.Series(forecast.mean, forecast.places.index).reindex(sites.index[hidden])
    return values.to_numpy(), by_site(visits, _effort(model, visits))


def _effort(model: VisitModel, visits: pd.DataFrame) -> pd.Series:
    """Return what each visit would find at a middling place, over what a standard one would."""
    middling = np.argsort(model.lists.residuals[0].mean)[len(model.lists.frame) // 2]
    # The first row stays a standard visit.
    rows = model.lists.frame.iloc[np.full(len(visits) + 1, middling)].reset_index(drop=True)
    own = pd.concat(
        [pd.DataFrame([model.standard]), visits[list(model.standard)]], ignore_index=True
    )
    means = Forecast.of(model, rows.assign(**model.roles.logged(own))).mean
    return pd.Series(means[1:] / means[0], visits.index).fillna(1.0)


def finished_map(model: VisitModel, rows: Rows, places: pd.DataFrame) -> RichnessMap:
    forecast, extrapolation = _forecast(model, places)
    known, even = forecast.places, forecast.with_even_sampling()
    shares = places.get(INSIDE, pd.Series(1.0, places.index))
    inside = shares[known.index].fillna(1).clip(1e-9, 1).to_numpy()
    near = informed(model.lists, known)
    confounding = effort_confounding(model.parts, model.roles, forecast.mean, even.mean)
    hot = near & richer_than_area(forecast, inside)
    if any(check.verdict != "pass" for check in confounding):
        hot &= richer_than_area(even, inside)
    columns = pd.DataFrame(
        {
            "richness": forecast.mean,
            **forecast.uncertainty(),
            "informed": near,
            "richness_even": even.mean,
            **forecast.other_scales(),
            "hot_spot": hot,
        },
        known.index,
    )
    found = [*model.lists.checks, extrapolation, *_map_checks(columns, model, rows)]
    found += confounding
    flags = columns.select_dtypes(bool).reindex(places.index, fill_value=False)
    return RichnessMap(forecast, rows, columns.reindex(places.index).assign(**flags), inside, found)


def _forecast(model: VisitModel, places: pd.DataFrame) -> tuple[Forecast, Check]:
    """Predict the places that are like the visits. The check counts those that are not."""
    roles, lists, places = model.roles, model.lists, model.standard_places(places)
    # A class of a factor in which nobody looked has no estimate.
    places = places[lists.fit.can_predict(places)]
    if places.empty:
        raise FitError(
            f"No cell can be predicted: each lacks one of {listing(roles.of_place)}, or lies in a "
            "class that no visit does. Fill in the cells' columns."
        )
    beyond = checks.beyond_range(lists.frame[roles.of_place + roles.of_visit], places)
    outside = beyond.filter(roles.of_place).to_numpy(bool).any(axis=1)
    forecast = Forecast.of(model, places)
    expected = forecast.lists.expected
    usual = expected.quantile(0)[~outside] if not outside.all() else lists.residuals[0].y
    wild = outside & ((expected.mean > _WILD_FACTOR * usual.max()) | (expected.cv > _WILD_CV))
    if wild.all():
        raise FitError(
            "Every cell is so unlike the visits that the model could only guess. Check that the "
            "covariates have the same units in both, and that the cells include visited ones."
        )
    return forecast.where(~wild), checks.extrapolation(beyond)


def _map_checks(columns: pd.DataFrame, model: VisitModel, rows: Rows) -> list[Check]:
    found = []
    if (pooled := rows.dropped.get(POOLED, 0)) > _MANY_POOLED * rows.read:
        message = (
            f"{pooled:,} of {rows.read:,} visits have a loose date, such as a year or a range, and "
            "longer lists than the others. They may each lump several visits, and were left out. "
            "Where only they lie, the map is a guess. Map them by themselves."
        )
        found.append(Check("loose_dates", "warn", message))
    if not columns["informed"].any():
        message = "No cell is near a visit. Check that both are in the right CRS and the same area."
        found.append(Check("informed", "warn", message))
    longest = model.lists.residuals[0].y.max()
    if too_high := int((columns["richness"][~columns["informed"]] > _PEAK * longest).sum()):
        message = (
            f"{too_high:,} cells far from any visit are mapped well above the longest list, of "
            f"{longest:,.0f} species. Trust the informed cells, or add the covariate that sets the "
            "rich ones apart."
        )
        found.append(Check("peaks", "warn", message))
    return found
