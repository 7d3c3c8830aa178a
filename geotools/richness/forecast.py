"""What a richness model expects of a standard visit to each place: the columns of its map."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geotools.core.errors import FitError
from geotools.models.expectation import Expected, expected_count
from geotools.models.families import Shifted, ZeroTruncated
from geotools.models.fields.correlation import correlation
from geotools.models.fitted import Fit, Prediction
from geotools.models.hyper import NIL_VARIANCE, Array
from geotools.models.model import with_exact_nugget
from geotools.models.sources import Counts
from geotools.richness.confounding import hot_spots
from geotools.richness.fitting import Model, X, Y
from geotools.richness.level import LARGE_NUGGET, with_pearson_size
from geotools.richness.visits import OBSERVER, Roles

# A place is informed where the field's correlation with the nearest visit is at least this.
_INFORMED_CORRELATION = 0.75
# Chance alone seldom puts the median of the observers' effects this far from 0.
_OFF_CENTRE = 0.2


@dataclass(frozen=True)
class Forecast:
    """Places, and the prediction for each. A mean takes this ``share`` of the variance."""

    model: Model
    roles: Roles
    places: pd.DataFrame
    prediction: Prediction
    share: float

    @classmethod
    def of(cls, model: Model, roles: Roles, places: pd.DataFrame, share: float) -> "Forecast":
        return cls(model, roles, places, _for_median_observer(model.fit, places), share)

    def where(self, kept: np.ndarray) -> "Forecast":
        if kept.all():
            return self
        return replace(self, places=self.places[kept], prediction=self.prediction.take(kept))

    @cached_property
    def expected(self) -> Expected:
        return self._count(self.model.fit, self.prediction)

    def columns(self) -> pd.DataFrame:
        mean, even = self.expected.mean, self._with_even_sampling()
        columns = {
            "richness": mean,
            **self._uncertainty(),
            "informed": self._informed(),
            "richness_even": even,
            **self._other_scales(),
        }
        if self.roles.sampling:
            columns["hot_spot"] = hot_spots(mean, even)
        return pd.DataFrame(columns, self.places.index)

    def visited(self) -> np.ndarray:
        """Return which places are the nearest to a visit, and as near as a square cell's corner."""
        places = self.places[[X, Y]].to_numpy()
        tree = KDTree(places)
        distance, nearest = tree.query(self.model.frame[[X, Y]].to_numpy())
        spacing = tree.query(places[nearest], k=[2])[0][:, 0]
        return np.isin(np.arange(len(places)), nearest[distance <= spacing * np.sqrt(0.5)])

    def _count(self, fit: Fit, prediction: Prediction) -> Expected:
        return expected_count(fit.counts[0], prediction, self.roles.offset(self.places), self.share)

    def _with_even_sampling(self) -> Array:
        fit, sampling = self.model.fit, self.roles.sampling
        if not sampling:
            return self.expected.mean
        even = self.places.assign(**{sampling: self.places[sampling].mean()})
        return self._count(fit, fit.with_free_part(self.prediction, self.places, even)).mean

    def _uncertainty(self) -> dict[str, Array]:
        better, mean = self.expected, self.expected.mean
        with suppress(FitError):
            if fit := _less_sure(self.model):
                better = self._count(fit, _for_median_observer(fit, self.places))
        return {
            "cv": np.hypot(better.cv * better.mean, better.mean - mean) / mean,
            "lower": np.minimum(better.lower, mean),
            "upper": np.maximum(better.upper, mean),
        }

    def _other_scales(self) -> dict[str, Array]:
        counts, mean = self.model.fit.counts[0], self.expected.mean
        family, eta = counts.source.family, self.expected.predictor
        if isinstance(family, Shifted):
            return {"rate": np.full_like(mean, np.nan), "richness_recorded": mean}
        if isinstance(family, ZeroTruncated):
            whole = replace(counts, source=replace(counts.source, family=family.base))
            return {"rate": self._rate(whole), "richness_recorded": mean}
        recorded = counts.average(family.recorded, eta.mean, self.share * eta.variance)
        rate = self._rate(counts) if self.roles.exposure else mean
        return {"rate": rate, "richness_recorded": mean / recorded}

    def _rate(self, counts: Counts) -> Array:
        return expected_count(counts, self.prediction, share=self.share).mean

    def _informed(self) -> np.ndarray:
        estimates = self.model.fit.hyperparameters
        # The scale of a field with no variance is arbitrary.
        if not self.model.fields or estimates["variance"].estimate < NIL_VARIANCE:
            return self.visited()
        field = self.model.fields[0]
        ratio = field.distance_to_data(self.places) / estimates["scale"].estimate
        return correlation(field.term.kind, ratio) >= _INFORMED_CORRELATION


def _for_median_observer(fit: Fit, places: pd.DataFrame) -> Prediction:
    """That observer's effect is 0, unless observers are of two kinds."""
    names = [effect.name for effect in fit.design.effects]
    effects = dict(zip(names, fit.design.slices, strict=True))
    observers = effects.pop(OBSERVER, None)
    prediction = fit.predict(places, effects)
    median = np.median((fit.optimum.mode + fit.mean_shift)[observers]) if observers else 0
    if abs(median) < _OFF_CENTRE:
        return prediction
    return replace(prediction, mean=prediction.mean + median, mode=prediction.mode + median)


def _less_sure(model: Model) -> Fit | None:
    """Return a second fit for ``cv`` and the interval, if the first is too sure of its map."""
    if fit := with_pearson_size(model.fit, model.residuals[0]):
        size = fit.hyperparameters["size"].estimate
        model.remedies.append(
            f"For cv and the intervals, the size is {size:.2g}, from the counts' variance."
        )
        return fit
    nugget = max(counts.nugget for counts in model.fit.counts)
    if nugget <= LARGE_NUGGET or model.fit.problem.likelihood.is_exact:
        return None
    # Under a large nugget, Laplace's method takes part of the field for nugget.
    fit = with_exact_nugget(model.fit)
    model.remedies.append("The nugget is large, so cv and the intervals integrate it exactly.")
    return fit
