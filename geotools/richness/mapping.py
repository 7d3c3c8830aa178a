"""The geostatistical model of species per visit, and its map for a standard visit."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geotools.core.checks import Check
from geotools.core.errors import FitError, InputError, listing
from geotools.core.rows import Rows
from geotools.latent import checks
from geotools.latent.expectation import Expected, expected_count
from geotools.latent.families import Binomial, Family, Shifted, ZeroTruncated
from geotools.latent.fields.correlation import correlation
from geotools.latent.fit import Fit, Prediction
from geotools.latent.hyper import NIL_VARIANCE, Array
from geotools.latent.model import with_exact_nugget
from geotools.latent.sources import Source
from geotools.latent.threads import one_thread
from geotools.richness.confounding import effort_confounding, hot_spots, missing_zeros
from geotools.richness.fitting import Model, Settings, X, Y, fit_and_check
from geotools.richness.guesses import Tail, wild_guesses
from geotools.richness.level import LARGE_NUGGET, level_check, with_pearson_size
from geotools.richness.visits import (
    OBSERVER,
    RESPONSE,
    Roles,
    family_of,
    in_words,
    standard_visit,
    usable_visits,
)

# A place is informed where the field's correlation with the nearest visit is at least this.
_INFORMED_CORRELATION = 0.75
# Chance alone seldom puts the median of the observers' effects this far from 0.
_OFF_CENTRE = 0.2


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
    fit = model.fit
    # A class of a factor in which nobody looked has no estimate.
    places = places[np.isfinite(fit.design.free.at(places)).all(axis=1)]
    if places.empty:
        raise InputError(
            f"No cell can be predicted: each lacks one of {listing(roles.of_place)}, or lies in a "
            "class that no visit does. Fill in the cells' columns."
        )
    prediction, offset = _standard_prediction(fit, places), roles.offset(places)
    counts, tail = fit.counts[0], Tail.of(model)
    expected = expected_count(counts, prediction, offset, tail.share)
    beyond = checks.beyond_range(model.frame[roles.of_place + roles.of_visit], places)
    wild = wild_guesses(expected, beyond.filter(roles.of_place), fit.problem.y.max())
    if tail.is_hopeless:
        wild |= ~_visited(places[[X, Y]].to_numpy(), model.frame[[X, Y]].to_numpy())
        model.notes.append(
            "Sites differ too sharply for the model to predict between them. Map where anything "
            "was found (--family binomial), and the richness of those sites, apart."
        )
    if wild.any() and not wild.all():
        places, prediction, offset = places[~wild], prediction.take(~wild), offset[~wild]
        expected = expected_count(counts, prediction, offset, tail.share)
    even = expected
    if roles.sampling:
        level = places.assign(**{roles.sampling: places[roles.sampling].mean()})
        even = expected_count(
            counts, fit.with_free_part(prediction, places, level), offset, tail.share
        )
    columns = pd.DataFrame(
        {
            "richness": expected.mean,
            **_uncertainty(model, expected, places, offset, tail.share),
            "informed": _informed(model, places),
            "richness_even": even.mean,
            **_other_scales(model, prediction, expected, offset, tail.share),
        },
        index=places.index,
    )
    if roles.sampling:
        columns["hot_spot"] = hot_spots(expected.mean, even.mean)
    model.checks.append(level_check(tail.predictive))
    model.checks.append(checks.extrapolation(beyond))
    if not columns["informed"].any():
        message = "No cell is near a visit. Check that both are in the right CRS and the same area."
        model.checks.append(Check("informed", "warn", message))
    model.notes += _map_notes(counts.source.family, standard, len(places), len(index))
    flags = columns.select_dtypes(bool).reindex(index, fill_value=False)
    columns = columns.reindex(index).assign(**flags)
    return RichnessMap(model, roles, rows, standard, places, expected, columns)


def _standard_prediction(fit: Fit, places: pd.DataFrame) -> Prediction:
    """Predict for the median observer. Its effect is 0, unless observers are of two kinds."""
    effects = dict(
        zip((effect.name for effect in fit.design.effects), fit.design.slices, strict=True)
    )
    observers = effects.pop(OBSERVER, None)
    prediction = fit.predict(places, effects)
    median = np.median((fit.top.mode + fit.mean_shift)[observers]) if observers else 0
    if abs(median) < _OFF_CENTRE:
        return prediction
    return replace(prediction, mean=prediction.mean + median, mode=prediction.mode + median)


def _uncertainty(
    model: Model, expected: Expected, places: pd.DataFrame, offset: Array, share: float
) -> dict[str, Array]:
    """Return ``cv`` and the interval, from a second fit where the first is too sure of its map."""
    better = expected
    with suppress(FitError):
        if fit := _less_sure(model):
            better = expected_count(fit.counts[0], _standard_prediction(fit, places), offset, share)
    return {
        "cv": np.hypot(better.cv * better.mean, better.mean - expected.mean) / expected.mean,
        "lower": np.minimum(better.lower, expected.mean),
        "upper": np.maximum(better.upper, expected.mean),
    }


def _less_sure(model: Model) -> Fit | None:
    first = model.fit
    if fit := with_pearson_size(first, model.residuals[0]):
        size = fit.hyperparameters["size"].estimate
        model.remedies.append(
            f"For cv and the intervals, the size is {size:.2g}, from the counts' variance."
        )
    # Under a large nugget, Laplace's method takes part of the field for nugget.
    elif (
        not first.problem.likelihood.is_exact and max(c.nugget for c in first.counts) > LARGE_NUGGET
    ):
        fit = with_exact_nugget(first)
        model.remedies.append("The nugget is large, so cv and the intervals integrate it exactly.")
    return fit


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


def _other_scales(
    model: Model, prediction: Prediction, expected: Expected, offset: Array, share: float
) -> dict[str, Array]:
    counts = model.fit.counts[0]
    family = counts.source.family
    if isinstance(family, ZeroTruncated):
        whole = replace(counts, source=replace(counts.source, family=family.base))
        return {
            "rate": expected_count(whole, prediction, share=share).mean,
            "richness_recorded": expected.mean,
        }
    if isinstance(family, Shifted):
        return {"rate": np.full_like(expected.mean, np.nan), "richness_recorded": expected.mean}
    rate = expected_count(counts, prediction, share=share).mean if offset.any() else expected.mean
    predictor = expected.predictor
    recorded = counts.average(family.recorded, predictor.mean, share * predictor.variance)
    return {"rate": rate, "richness_recorded": expected.mean / recorded}


def _informed(model: Model, places: pd.DataFrame) -> np.ndarray:
    estimates = model.fit.hyperparameters
    # The scale of a field with no variance is arbitrary.
    if not model.fields or estimates["variance"].estimate < NIL_VARIANCE:
        return _visited(places[[X, Y]].to_numpy(), model.frame[[X, Y]].to_numpy())
    field = model.fields[0]
    ratio = field.distance_to_data(places) / estimates["scale"].estimate
    return correlation(field.term.kind, ratio) >= _INFORMED_CORRELATION


def _visited(places: Array, visits: Array) -> np.ndarray:
    """Return which places are the nearest to a visit, and as near as a square cell's corner."""
    tree = KDTree(places)
    distance, nearest = tree.query(visits)
    spacing = tree.query(places[nearest], k=[2])[0][:, 0]
    return np.isin(np.arange(len(places)), nearest[distance <= spacing * np.sqrt(0.5)])
