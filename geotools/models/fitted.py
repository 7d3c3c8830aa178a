"""A fitted model: its estimates in the user's units, and its predictions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.core.blas import one_thread
from geotools.models.design import Weights, stacked
from geotools.models.fields.term import FieldEffect
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace
from geotools.models.optimise import settled
from geotools.models.propagation import Propagation
from geotools.models.slopes import CorrelatedEffect
from geotools.models.snapshot import Snapshot
from geotools.models.sources import Counts, Source

Z95 = 1.959964
# A coefficient this uncertain, over one standard deviation of its column, has run off to infinity.
_UNBOUNDED_ERROR = 8.0


@dataclass(frozen=True)
class Estimate:
    """An estimate with its standard error and 95% interval, which are NaN where unknown."""

    estimate: float
    se: float
    lower: float
    upper: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * value for value in vars(self).values()))


@dataclass(frozen=True)
class Prediction:
    """The posterior of a linear predictor, without offset or nugget."""

    mean: Array
    mode: Array
    effects_mode: Array
    # The variance were the parameters known, how the mean moves with them, and their covariance.
    given_variance: Array
    jacobian: Array
    covariance: Array

    @cached_property
    def variance(self) -> Array:
        return self.given_variance + np.vecdot(self.jacobian @ self.covariance, self.jacobian)

    def take(self, rows: np.ndarray) -> "Prediction":
        parts = (self.mean, self.mode, self.effects_mode, self.given_variance, self.jacobian)
        mean, mode, effects_mode, given_variance, jacobian = (part[rows] for part in parts)
        return Prediction(mean, mode, effects_mode, given_variance, jacobian, self.covariance)


@dataclass(frozen=True)
class KeptFit:
    """A fit as plain values and arrays, which can be pickled or saved."""

    snapshot: Snapshot
    curvature: Array
    conditional: bool
    covariance: Array
    unsettled: Sequence[str]
    mean_shift: Array

    def restored(self) -> "Fit":
        fit = Fit(self.snapshot.optimum(), self.curvature, self.conditional)
        fit.covariance, fit.mean_shift = self.covariance, self.mean_shift
        fit.unsettled = list(self.unsettled)
        return fit


class Fit:
    """The maximum of the likelihood, and the curvature there.

    ``optimum``, ``problem`` and ``design`` are for the engine alone.
    """

    def __init__(self, optimum: Laplace, curvature: Array, conditional: bool = False) -> None:
        self.optimum, self.curvature, self._conditional = optimum, curvature, conditional
        self.problem, self.design = optimum.problem, optimum.problem.design
        self.log_likelihood = (
            optimum.value - optimum.log_prior + self.problem.likelihood.constant(self.problem.y)
        )
        self.mean_shift = optimum.mean_shift
        kept = settled(optimum, curvature)
        # Parameters that the data do not settle are held where they stopped.
        self.covariance = np.zeros_like(curvature)
        self.covariance[np.ix_(kept, kept)] = np.linalg.inv(curvature[np.ix_(kept, kept)])
        hypers = zip(self.problem.hypers, kept[self.problem.free :], strict=True)
        self.unsettled = [hyper.name for hyper, is_kept in hypers if not is_kept]

    def kept(self) -> KeptFit:
        own = self.curvature, self._conditional, self.covariance, self.unsettled, self.mean_shift
        return KeptFit(Snapshot.of(self.optimum), *own)

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptFit.restored, (self.kept(),)

    @property
    def frame(self) -> pd.DataFrame:
        """The fitted rows, with the columns that the terms read."""
        return self.design.frame

    @property
    def response(self) -> Array:
        return self.problem.y

    @property
    def sources(self) -> Sequence[Source]:
        return self.problem.likelihood.sources

    @property
    def is_propagated(self) -> bool:
        """Whether expectation propagation took the place of Laplace's method."""
        return isinstance(self.optimum, Propagation)

    @property
    def fields(self) -> list[FieldEffect]:
        return [effect for effect in self.design.effects if isinstance(effect, FieldEffect)]

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting the coefficients, variances and scales."""
        return 2 * (self.problem.size - self.log_likelihood)

    @property
    def aliased(self) -> list[str]:
        """The columns left out because they are constant, or fixed by earlier ones."""
        return self.design.free.aliased

    @cached_property
    def coefficient_covariance(self) -> Array:
        to_user, free = self.design.free.to_user, self.problem.free
        if self._conditional:
            return to_user @ np.linalg.solve(self.curvature[:free, :free], to_user.T)
        return to_user @ self.covariance[:free, :free] @ to_user.T

    @cached_property
    def coefficients(self) -> dict[str, Estimate]:
        free = self.design.free
        values = free.to_user @ self.optimum.parameters[: self.problem.free]
        errors = np.sqrt(np.abs(self.coefficient_covariance.diagonal()))
        return {
            name: Estimate(value, se, value - Z95 * se, value + Z95 * se)
            for name, value, se in zip(free.names, values.tolist(), errors.tolist(), strict=True)
        }

    @property
    def unbounded(self) -> list[str]:
        """The coefficients with no finite estimate, as for a class in which all counts are 0."""
        errors = np.array([estimate.se for estimate in self.coefficients.values()])
        errors *= np.concatenate([[0], self.design.free.spreads])
        # A field of long range leaves the intercept as uncertain as the field itself is wide.
        numbers = range(len(self.design.effects))
        spread = sum(
            self.problem.variance_and_scale(n, self.optimum.parameters)[0] for n in numbers
        )
        errors[0] = np.sqrt(abs(self.covariance[0, 0]) / (1 + spread))
        names = zip(self.design.free.names, errors, strict=True)
        return [name for name, error in names if not error < _UNBOUNDED_ERROR]

    @cached_property
    def hyperparameters(self) -> dict[str, Estimate]:
        """Variances, scales and sizes. Their intervals are symmetric on the log scale."""
        estimates = {}
        for index, hyper in enumerate(self.problem.hypers, start=self.problem.free):
            value = float(np.exp(self.optimum.parameters[index]))
            error = float(np.sqrt(self.covariance[index, index])) or np.nan
            reach = float(np.exp(Z95 * error))
            estimates[hyper.name] = Estimate(value, value * error, value / reach, value * reach)
        for effect in self.design.effects:
            if isinstance(effect, CorrelatedEffect):
                places = [self.problem.index(name) for name in effect.parameters]
                covariance = self.covariance[np.ix_(places, places)]
                del estimates[effect.parameters[-1]]
                restated = effect.restated(self.optimum.parameters[places], covariance, Z95)
                estimates |= {name: Estimate(*values) for name, values in restated.items()}
        return estimates

    @cached_property
    def counts(self) -> list[Counts]:
        """The distribution of a count given η, for each source."""
        return self.problem.likelihood.counts(self.optimum.parameters, self.problem.own.start)

    def effects_but(self, *names: str) -> list[str]:
        """Return the names of the random effects, less these and those of these groups."""
        return [e.name for e in self.design.effects if e.name not in names and e.group not in names]

    def effects_at(self, frame: pd.DataFrame, effects: Collection[str]) -> Array:
        """Return what these effects add, on average, to each row's linear predictor."""
        return self.rows(frame, effects)[0].times(self.optimum.mode + self.mean_shift)

    def can_predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Return which rows have a value for each free column, and no class that is new."""
        return np.isfinite(self.design.free.at(frame).sum(axis=1))

    def contrast(self, old: pd.DataFrame, new: pd.DataFrame) -> tuple[Array, Array]:
        """Return how the free part of each row changes from old to new, and its standard error."""
        free = slice(self.problem.free)
        change = self.design.free.at(new) - self.design.free.at(old)
        variance = np.vecdot(change @ self.covariance[free, free], change)
        return change @ self.optimum.parameters[free], np.sqrt(variance)

    def rows(
        self, frame: pd.DataFrame, effects: Collection[str] | None = None
    ) -> tuple[Weights, Array]:
        """Return new rows' weights on these effects, and the variance that no effect fixes."""
        designs, left = [], np.zeros(len(frame))
        for number, effect in enumerate(self.design.effects):
            if effects is None or effect.name in effects:
                variance, scale = self.problem.variance_and_scale(number, self.optimum.parameters)
                design, share = effect.at(frame, scale)
                left += variance * share
            else:
                blank = sparse.csr_array if sparse.issparse(effect.design) else np.zeros
                design = blank((len(frame), effect.prior.size))
            designs.append(design)
        return stacked(designs, len(frame)), left

    @one_thread
    def predict(
        self, frame: pd.DataFrame, effects: Collection[str] | None = None, free: bool = True
    ) -> Prediction:
        """Predict the linear predictor with all effects or these, and its free part or not."""
        weights, left = self.rows(frame, effects)
        columns = self.design.free.at(frame) if free else np.zeros((len(frame), self.problem.free))
        effects_mode = weights.times(self.optimum.mode)
        mode = columns @ self.optimum.parameters[: self.problem.free] + effects_mode
        given = self.optimum.curvature.variances(weights) + left
        jacobian = weights.times(self.optimum.sensitivity)
        jacobian[:, : self.problem.free] += columns
        mean = mode + weights.times(self.mean_shift)
        return Prediction(mean, mode, effects_mode, given, jacobian, self.covariance)

    def with_free_part(
        self, prediction: Prediction, old: pd.DataFrame, new: pd.DataFrame
    ) -> Prediction:
        """Return the prediction for rows that differ from its own only in their free columns."""
        change = np.zeros_like(prediction.jacobian)
        change[:, : self.problem.free] = self.design.free.at(new) - self.design.free.at(old)
        shift = change @ self.optimum.parameters
        moved = {"mean": prediction.mean + shift, "mode": prediction.mode + shift}
        return replace(prediction, jacobian=prediction.jacobian + change, **moved)

    @one_thread
    def predict_mode(
        self, frame: pd.DataFrame | None = None, effects: Collection[str] | None = None
    ) -> Array:
        """Return the most likely linear predictor alone, which costs far less than its variance.

        Without a frame it is that of the fitted rows. It holds no offset.
        """
        if frame is None and effects is None:
            return self.optimum.eta - self.problem.offset
        frame = self.frame if frame is None else frame
        free = self.design.free.at(frame) @ self.optimum.parameters[: self.problem.free]
        return free + self.rows(frame, effects)[0].times(self.optimum.mode)
