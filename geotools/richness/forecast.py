"""What a richness model expects of a standard visit to each place."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from geotools.models.averaging import NO_SHIFT, Shifts, level_effects
from geotools.models.expectation import Expected, expected_count, recorded_share
from geotools.models.families import Shifted, ZeroTruncated
from geotools.models.fitted import Prediction
from geotools.models.hyper import Array
from geotools.models.mixture import short_mean
from geotools.models.sources import normal_mean
from geotools.richness.fitting import CheckedFit
from geotools.richness.visit_model import VisitModel
from geotools.richness.visits import visit_weights

# A Fibonacci lattice of pairs of normal scores, for the quantiles of the two parts together.
_POINTS, _STRIDE = 377, 233


@dataclass(frozen=True)
class Part:
    """One model's prediction for the places, and what observers and seasons add to it."""

    model: CheckedFit
    prediction: Prediction
    offset: Array | float
    shifts: Shifts

    @cached_property
    def expected(self) -> Expected:
        return expected_count(self.model.fit.counts[0], self.prediction, self.offset, self.shifts)

    def take(self, rows: np.ndarray) -> Self:
        offset = self.offset[rows] if isinstance(self.offset, np.ndarray) else self.offset
        return replace(self, prediction=self.prediction.take(rows), offset=offset)

    def moved(self, old: pd.DataFrame, new: pd.DataFrame) -> Self:
        return replace(self, prediction=self.model.fit.with_free_part(self.prediction, old, new))


@dataclass(frozen=True)
class Forecast:
    """The mean count is the casual one, plus the chance of a full list times what that adds."""

    model: VisitModel
    places: pd.DataFrame
    lists: Part
    chance: Part | None

    @classmethod
    def of(cls, model: VisitModel, places: pd.DataFrame) -> Self:
        """Predict standard places, for every observer alike and over the seasons of the visits."""
        frame, groups = model.lists.frame, model.roles.groups
        of_visit = visit_weights(frame)
        weights = {column: of_visit.groupby(frame[column]).sum() for column in groups}
        chance = None
        if model.chance:
            typical = model.typical_logit
            chance = _part(model.chance, places, 0.0, weights)
            # Those who seldom make a full list count for little in what a full list holds.
            for column, shares in weights.items():
                mean, variance = level_effects(model.chance.fit, column, shares.index)
                weights[column] = shares * normal_mean(special.expit, typical + mean, variance)
        lists = _part(model.lists, places, model.roles.offset(places), weights)
        if model.is_mixture:
            mean = lists.prediction.mean + model.lists.residuals[0].smearing
            lists = replace(lists, prediction=replace(lists.prediction, mean=mean))
        return cls(model, places, lists, chance)

    def where(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        chance = self.chance and self.chance.take(kept)
        return replace(self, places=self.places[kept], lists=self.lists.take(kept), chance=chance)

    @property
    def full(self) -> Array | float:
        """The chance of a full list."""
        return self.chance.expected.mean if self.chance else 1.0

    @cached_property
    def mean(self) -> Array:
        return self.mixed(self.full, self.lists.expected.mean)

    def slopes(self) -> list[tuple[Part, Array]]:
        """Return each part, with the mean's derivative in its linear predictor."""
        lists = [(self.lists, self.full * self.lists.expected.slope)]
        if not self.chance:
            return lists
        added = self.lists.expected.mean - self.model.casual_mean
        return [*lists, (self.chance, added * self.chance.expected.slope)]

    def with_even_sampling(self) -> Self:
        column = self.model.roles.sampling
        if not column:
            return self
        even = self.places.assign(**{column: self.places[column].mean()})
        chance = self.chance and self.chance.moved(self.places, even)
        return replace(self, places=even, lists=self.lists.moved(self.places, even), chance=chance)

    def uncertainty(self) -> dict[str, Array]:
        """Return ``cv``, ``lower`` and ``upper``. The two parts are taken as independent."""
        lists = self.lists.expected
        if not self.chance:
            cv, limits = lists.cv, [lists.lower, lists.upper]
        else:
            chance, added = self.chance.expected, lists.mean - self.model.casual_mean
            variance = (lists.cv * lists.mean) ** 2 * (1 + chance.cv**2) + (chance.cv * added) ** 2
            cv, limits = chance.mean * np.sqrt(variance) / self.mean, self._limits(chance, lists)
        lower, upper = np.minimum(limits[0], self.mean), np.maximum(limits[1], self.mean)
        return {"cv": cv, "lower": lower, "upper": upper}

    def _limits(self, chance: Expected, lists: Expected) -> list[Array]:
        steps = np.arange(_POINTS)
        scores = special.ndtri(
            (np.column_stack([steps, steps * _STRIDE % _POINTS]) + 0.5) / _POINTS
        )
        means = np.empty((_POINTS, len(self.places)), np.float32)
        for row, (first, second) in enumerate(scores):
            means[row] = self.mixed(chance.quantile(first), lists.quantile(second))
        return list(np.quantile(means, [0.025, 0.975], axis=0, method="hazen").astype(float))

    def other_scales(self) -> dict[str, Array]:
        """Return ``rate`` and ``richness_recorded``."""
        lists, counts = self.lists, self.lists.model.fit.counts[0]
        family = counts.source.family
        recorded: Array | float = 1.0
        if isinstance(family, ZeroTruncated):
            counts = replace(counts, source=replace(counts.source, family=family.base))
        elif not family.least:
            seen = lists.model.residuals[0]
            listed = recorded_share(counts, lists.expected.predictor, lists.shifts)
            recorded = self.full * listed + (1 - self.full) * short_mean(seen, seen.y.clip(0, 1))
        rate = expected_count(counts, lists.prediction, shifts=lists.shifts).mean
        # A casual visit's count is not in proportion to its exposure.
        rate = rate * self.mean / lists.expected.mean
        return {
            "rate": np.full_like(rate, np.nan) if isinstance(family, Shifted) else rate,
            "richness_recorded": self.mean / recorded,
        }

    def mixed(self, full: Array | float, listed: Array) -> Array:
        """Return the mean count, from the chance of a full list and the count of one."""
        return full * listed + (1 - full) * self.model.casual_mean


def _part(
    model: CheckedFit, places: pd.DataFrame, offset: Array | float, weights: dict[str, pd.Series]
) -> Part:
    shifts = NO_SHIFT
    for column, shares in weights.items():
        effects = level_effects(model.fit, column, shares.index)
        shifts += Shifts.of_normals(*effects, shares.to_numpy())
    prediction = model.fit.predict(places, [field.name for field in model.fields])
    return Part(model, prediction, offset, shifts)
