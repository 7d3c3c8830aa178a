"""The Laplace approximation to the marginal likelihood, with its exact gradient.

The parameters are the free coefficients, then the logs of each effect's variance and scale, then
the likelihood's own. The coefficients are among them, as in TMB, because their joint mode with the
random effects is biased when counts are sparse.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse

from geotools.models.curvature import Curvature
from geotools.models.design import Design
from geotools.models.effect_priors import Precision
from geotools.models.families import Derivatives
from geotools.models.hyper import Array
from geotools.models.log_prior import LogPrior
from geotools.models.priors import NO_PRIORS, Priors
from geotools.models.sources import Sources

# The search for the mode ends when no row's linear predictor moves by more than this. Differences
# of gradients need the fine limit; a fit that takes none can do with the loose one.
FINE_MODE, LOOSE_MODE = 1e-5, 1e-3
# Steps with an older factorisation, each a tenth of the cost of a new one.
_STEPS_PER_FACTORISATION = 12


class Problem:
    """Data and a design, and where each parameter stands in the vector of parameters."""

    def __init__(
        self,
        design: Design,
        y: Array,
        offset: Array,
        likelihood: Sources,
        priors: Priors = NO_PRIORS,
        mode_tolerance: float = FINE_MODE,
    ) -> None:
        self.mode_tolerance = mode_tolerance
        self.design, self.y, self.offset, self.likelihood = design, y, offset, likelihood
        self.free = design.free.matrix.shape[1]
        self.hypers = [h for effect in design.effects for h in effect.hypers] + [*likelihood.hypers]
        self.priors, self.log_prior = priors, LogPrior(priors, design.free, self.hypers)
        self.size = self.free + len(self.hypers)
        self.own = slice(self.size - len(likelihood.hypers), self.size)
        self._latest: dict[int, tuple[float, Precision]] = {}

    def index(self, name: str) -> int:
        return self.free + [hyper.name for hyper in self.hypers].index(name)

    def variance_and_scale(self, number: int, parameters: Array) -> tuple[float, float]:
        """Return an effect's variance, and its scale or 0."""
        hypers = self.design.effects[number].hypers
        values = np.exp([parameters[self.index(hyper.name)] for hyper in hypers])
        return float(values[0]), float(values[1:].sum())

    def precision(self, number: int, scale: float) -> Precision:
        """Return an effect's precision at variance 1, kept while its scale stays the same."""
        if number not in self._latest or self._latest[number][0] != scale:
            self._latest[number] = scale, self.design.effects[number].prior.precision(scale)
        return self._latest[number][1]


@dataclass(frozen=True)
class PriorSlope:
    """The derivative, ``factor * matrix``, of the prior precision in one parameter."""

    effects: slice
    matrix: sparse.csr_array
    factor: float
    log_determinant: float
    # Takes the effects to how they would move with the parameter if they followed the prior alone.
    drift: Callable[[Array], Array]

    def times(self, effects: Array) -> Array:
        return self.factor * (self.matrix @ effects[self.effects])


class Laplace:
    """The approximation at one vector of parameters. ``near`` is one to start the search from."""

    curvature: Curvature

    def __init__(self, problem: Problem, parameters: Array, near: "Laplace | None" = None) -> None:
        self.problem, self.parameters = problem, parameters
        design = problem.design
        self.fixed = problem.offset + design.free.matrix @ parameters[: problem.free]
        self.log_prior, self.prior_gradient, self._prior_bend = problem.log_prior.at(parameters)
        self._priors = []
        for number, effects in enumerate(design.slices):
            variance, scale = problem.variance_and_scale(number, parameters)
            self._priors.append((effects, variance, problem.precision(number, scale)))
        self._find_mode(near)

    def moved_to(self, parameters: Array) -> Self:
        """Return the same kind of approximation at other parameters."""
        return type(self)(self.problem, parameters, self)

    def prior_times(self, effects: Array) -> Array:
        """Return Qu."""
        parts = [unit.times(effects[part]) / variance for part, variance, unit in self._priors]
        return np.concatenate([effects[:0], *parts])

    def derivatives(self, eta: Array, shift: Array | float = 0.0) -> Derivatives:
        """Return the likelihood's derivatives, with its own parameters shifted if asked."""
        problem = self.problem
        y = problem.y if eta.ndim == 1 else problem.y[:, None]
        return problem.likelihood.derivatives(y, eta, self.parameters[problem.own] + shift)

    def _find_mode(self, near: "Laplace | None") -> None:
        problem = self.problem
        if near is None:
            self._move_to(np.zeros(problem.design.size))
        else:
            self._move_to(near.mode + near.sensitivity @ (self.parameters - near.parameters))
            self._climb(near.curvature)
        in_block, in_border = self._prior_values()
        for _ in range(30):
            self._factorised_at, self._weight = self.eta, self.at.weight
            # The last factor goes before the next is made, since it may fill much of the memory.
            vars(self).pop("curvature", None)
            self.curvature = Curvature(problem.design, in_block, in_border, self._weight)
            self._climb(self.curvature)
            if np.abs(self.eta - self._factorised_at).max() < 30 * problem.mode_tolerance:
                return
        raise np.linalg.LinAlgError("The mode of the random effects was not found.")

    def _prior_values(self) -> tuple[Array, Array]:
        design = self.problem.design
        in_block, in_border = np.zeros(design.pattern.structure.nnz), [np.zeros(0)]
        for effects, variance, unit in self._priors:
            if effects.start < design.pattern.size:
                in_block[design.places[effects.start]] = unit.matrix.data / variance
            else:
                in_border.append(unit.matrix.diagonal() / variance)
        return in_block, np.concatenate(in_border)

    def _move_to(self, mode: Array, eta: Array | None = None, pull: Array | None = None) -> None:
        self.mode = mode
        self.eta = self.fixed + self.problem.design.weights.times(mode) if eta is None else eta
        self._pull = self.prior_times(mode) if pull is None else pull
        self.at = self.derivatives(self.eta)
        self._joint = self.at.log_density.sum() - mode @ self._pull / 2

    def _climb(self, guide: Curvature) -> None:
        """Go towards the mode by conjugate gradients, preconditioned with a nearby curvature."""
        weights = self.problem.design.weights
        last: tuple[Array, float, Array] | None = None
        for _ in range(_STEPS_PER_FACTORISATION):
            gradient = weights.transposed_times(self.at.score) - self._pull
            direction = newton = guide.solve(gradient)
            if last is not None:
                last_gradient, last_gain, last_direction = last
                carry = float(newton @ (gradient - last_gradient)) / last_gain
                direction = newton + max(carry, 0) * last_direction
            last = gradient, float(gradient @ newton), direction
            if not last[1] > 0 or self._step(direction, gradient) < self.problem.mode_tolerance:
                return

    def _step(self, direction: Array, gradient: Array) -> float:
        """Take Newton's step along a line, halved until it gains; return the largest move of η."""
        change, pull_change = (
            self.problem.design.weights.times(direction),
            self.prior_times(direction),
        )
        length = gradient @ direction / (self.at.weight @ change**2 + direction @ pull_change)
        largest = np.abs(change).max()
        mode, eta, pull, joint = self.mode, self.eta, self._pull, self._joint
        while True:
            self._move_to(
                mode + length * direction, eta + length * change, pull + length * pull_change
            )
            # So small a step cannot overshoot, and its gain may be lost in rounding.
            if self._joint >= joint or not abs(length) * largest > 0.01:
                return float(abs(length) * largest)
            length /= 2

    @cached_property
    def value(self) -> float:
        """The log likelihood, without the family's constant, plus the parameters' log prior."""
        log_precision = sum(
            unit.log_determinant - unit.matrix.shape[0] * np.log(variance)
            for _, variance, unit in self._priors
        )
        # The mode moved a hair after the factorisation; this carries the determinant along.
        carried = self.row_variances @ (self.at.weight - self._weight)
        log_ratio = log_precision - self.curvature.log_determinant - carried
        return float(self._joint + np.sum(self.at.adjustment) + log_ratio / 2 + self.log_prior)

    @cached_property
    def row_variances(self) -> Array:
        """The variance of each row's linear predictor, given the parameters."""
        return self.curvature.variances(self.problem.design.weights)

    @cached_property
    def skew(self) -> Array:
        """The slope in η of the terms of the likelihood that the mode does not maximise."""
        return self.at.adjustment_slope - self.row_variances * self.at.weight_slope / 2

    @cached_property
    def mean_shift(self) -> Array:
        """The posterior mean of the effects less their mode, to second order."""
        return self.curvature.solve(self.problem.design.weights.transposed_times(self.skew))

    @cached_property
    def prior_slopes(self) -> list[PriorSlope]:
        slopes = []
        for effects, variance, unit in self._priors:
            size = unit.matrix.shape[0]
            slopes.append(PriorSlope(effects, unit.matrix, -1 / variance, -size, np.asarray))
            if unit.slope is not None:
                slope = unit.log_determinant_slope
                slopes.append(PriorSlope(effects, unit.slope, 1 / variance, slope, unit.drift))
        return slopes

    def prior_score(self, slope: PriorSlope) -> float:
        """Return the slope of the likelihood in a prior's parameter, were the posterior normal."""
        trace = slope.factor * self.curvature.trace(slope.matrix, slope.effects)
        square = float(self.mode[slope.effects] @ slope.times(self.mode))
        return (slope.log_determinant - trace - square) / 2

    def own_slopes(self, eta: Array) -> list[Derivatives]:
        """Return how the derivatives at η change with each parameter of the likelihood."""
        nudge = 1e-4
        slopes = []
        for shift in nudge * np.eye(len(self.problem.likelihood.hypers)):
            pairs = zip(self.derivatives(eta, shift), self.derivatives(eta, -shift), strict=True)
            slopes.append(Derivatives(*(np.subtract(*pair) / (2 * nudge) for pair in pairs)))
        return slopes

    @cached_property
    def _own_slopes(self) -> list[Derivatives]:
        return self.own_slopes(self.eta)

    @cached_property
    def gradient(self) -> Array:
        design = self.problem.design
        eta_shift = design.weights.times(self.mean_shift)
        free = (self.at.score + self.skew - self.at.weight * eta_shift) @ design.free.matrix
        priors = [
            self.prior_score(slope) - self.mean_shift[slope.effects] @ slope.times(self.mode)
            for slope in self.prior_slopes
        ]
        own = [
            np.sum(slope.log_density + slope.adjustment)
            - self.row_variances @ slope.weight / 2
            + eta_shift @ slope.score
            for slope in self._own_slopes
        ]
        return np.concatenate([free, priors, own]) + self.prior_gradient

    @cached_property
    def _linearised(self) -> tuple[Array, Array]:
        """Treat each parameter as a working column's coefficient, and project out the effects."""
        design, free = self.problem.design, self.problem.free
        drift = np.zeros((design.size, self.problem.size))
        for column, slope in enumerate(self.prior_slopes, start=free):
            drift[slope.effects, column] = slope.drift(self.mode[slope.effects])
        priors = design.weights.times(drift[:, free : self.problem.own.start])
        own = [-slope.score / np.maximum(self.at.weight, 1e-12) for slope in self._own_slopes]
        working = np.column_stack([design.free.matrix, priors, *own])
        weighted = self.at.weight[:, None] * working
        cross = design.weights.transposed_times(weighted)
        absorbed = self.curvature.solve(cross)
        projected = working.T @ weighted - cross.T @ absorbed
        information = linalg.block_diag(projected[:free, :free], projected[free:, free:] / 2)
        information += self._prior_bend
        # Near 0 the likelihood is straight in a variance, so in its log it bends as much as it
        # slopes. The information misses that. At the optimum the slope is the prior's.
        hypers = np.arange(free, self.problem.size)
        least = self.prior_gradient[hypers].clip(0, 0.5)
        information[hypers, hypers] = np.maximum(information[hypers, hypers], least)
        return drift - absorbed, information

    @property
    def sensitivity(self) -> Array:
        """The derivative of the mode in each parameter."""
        return self._linearised[0]

    @property
    def information(self) -> Array:
        """The average information (Gilmour et al. 1995): a cheap stand-in for minus the Hessian."""
        return self._linearised[1]
