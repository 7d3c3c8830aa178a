"""Refine a Laplace fit by Monte Carlo maximum likelihood.

The nugget is integrated exactly. The other effects are drawn by Hamiltonian Monte Carlo, and
their mean score is the likelihood's gradient (Fisher's identity). Newton steps on that gradient,
with the Laplace curvature, find where it is zero. Control variates remove all the noise that a
normal posterior would have, so a few hundred draws are enough.
"""

from dataclasses import dataclass

import numpy as np

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.core.progress import track
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace
from geotools.models.model import with_exact_nugget
from geotools.models.optimise import bounded_step

_CHAINS, _WARM_UP, _DRAWS, _MOST_ROUNDS = 12, 6, 10, 12


@dataclass(frozen=True)
class Refinement:
    fit: Fit
    # The Monte Carlo standard error of each coefficient and hyperparameter, in its own units.
    errors: dict[str, float]
    draws: int


@one_thread
def refine(laplace: Fit, rng: np.random.Generator) -> Refinement:
    """Return the fit at the Monte Carlo estimates. Its log likelihood stays the Laplace one."""
    start = with_exact_nugget(laplace)
    problem, optimum, covariance = start.problem, start.optimum, start.covariance
    kept = covariance.diagonal() > 0
    guide = np.where(np.outer(kept, kept), start.curvature, np.eye(problem.size))
    chains = _Chains(optimum, rng)
    for _ in track(iter(range(_MOST_ROUNDS)), "Monte Carlo rounds"):
        scores, shift = chains.sample(optimum)
        gradient = np.where(kept, scores.mean(axis=1) + optimum.prior_gradient, 0)
        noise = covariance @ np.atleast_2d(np.cov(scores)) @ covariance / _CHAINS
        if np.vdot(guide, noise) > problem.size:
            # The chains disagree by more than the standard errors, so some are stuck.
            break
        step = bounded_step(problem, optimum.parameters, gradient, guide)
        optimum = optimum.moved_to(optimum.parameters + step)
        # Done when the step is small beside the standard errors, or is only noise.
        if step @ guide @ step < max(0.05, 2 * np.vdot(guide, noise)):
            fit = Fit(optimum, start.curvature)
            fit.mean_shift = shift
            return Refinement(fit, _in_user_units(fit, noise), _CHAINS * _DRAWS)
    raise FitError("The Monte Carlo fit did not converge. Try --method laplace.")


def _in_user_units(fit: Fit, noise: Array) -> dict[str, float]:
    to_user, free = fit.design.free.to_user, fit.problem.free
    coefficients = np.sqrt((to_user @ noise[:free, :free] @ to_user.T).diagonal())
    hypers = np.sqrt(noise.diagonal()[free:]) * np.exp(fit.optimum.parameters[free:])
    names = [*fit.coefficients, *fit.hyperparameters]
    return dict(zip(names, np.concatenate([coefficients, hypers]).tolist(), strict=True))


@dataclass(frozen=True)
class _State:
    """Chains side by side, as departures δ from the mode."""

    departure: Array
    # The log posterior plus δ'Hδ/2, and H⁻¹ times its gradient: both flat if it is normal.
    excess: Array
    force: Array
    score: Array


class _Chains:
    """Split Hamiltonian Monte Carlo: the normal part moves exactly, and only the rest by leaps."""

    def __init__(self, optimum: Laplace, rng: np.random.Generator) -> None:
        self._optimum, self._rng, self._leaps = optimum, rng, 3
        self._departure: Array = optimum.mean_shift[:, None] + self._normal_draws()

    def sample(self, optimum: Laplace) -> tuple[Array, Array]:
        """Return each chain's mean score, and the effects' mean departure from their mode."""
        self._optimum = optimum
        state = self._state(self._departure)
        for _ in range(_WARM_UP):
            state, acceptance = self._move(state)
            if acceptance < 0.7:
                self._leaps = min(self._leaps * 3 // 2 + 1, 60)
        scores, shifts = [], []
        for _ in range(_DRAWS):
            state = self._move(state)[0]
            scores.append(self._scores(state))
            shifts.append(state.force.mean(axis=1))
        self._departure = state.departure
        return np.mean(scores, axis=0), np.mean(shifts, axis=0)

    def _normal_draws(self) -> Array:
        return self._optimum.curvature.colour(
            self._rng.standard_normal((len(self._optimum.mode), _CHAINS))
        )

    def _state(self, departure: Array) -> _State:
        optimum, weights = self._optimum, self._optimum.problem.design.weights
        change = weights.times(departure)
        at = optimum.derivatives(optimum.eta[:, None] + change)
        score, weight = optimum.at.score[:, None], optimum.at.weight[:, None]
        excess = (at.log_density - score * change + weight * change**2 / 2).sum(axis=0)
        gradient = weights.transposed_times(at.score - score + weight * change)
        return _State(departure, excess, optimum.curvature.solve(gradient), at.score)

    def _energy(self, state: _State, velocity: Array) -> Array:
        optimum = self._optimum
        normal = sum(
            (x * optimum.prior_times(x)).sum(axis=0)
            + optimum.at.weight @ optimum.problem.design.weights.times(x) ** 2
            for x in (state.departure, velocity)
        )
        return normal / 2 - state.excess

    def _move(self, state: _State) -> tuple[_State, float]:
        # A quarter turn would give an independent draw from a normal posterior.
        angle = np.pi / 2 / self._leaps * self._rng.uniform(0.8, 1.2)
        velocity = self._normal_draws()
        before, new = self._energy(state, velocity), state
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(self._leaps):
                velocity = velocity + angle / 2 * new.force
                departure = np.cos(angle) * new.departure + np.sin(angle) * velocity
                velocity = np.cos(angle) * velocity - np.sin(angle) * new.departure
                new = self._state(departure)
                velocity = velocity + angle / 2 * new.force
            accepted = np.log(self._rng.random(_CHAINS)) < before - self._energy(new, velocity)
        pairs = zip(vars(new).values(), vars(state).values(), strict=True)
        return _State(*(np.where(accepted, *pair) for pair in pairs)), float(accepted.mean())

    def _scores(self, state: _State) -> Array:
        """Return the complete-data score, less terms whose mean is zero by Stein's identity."""
        optimum, design = self._optimum, self._optimum.problem.design
        # H⁻¹ times the gradient of the log posterior, as it moves η.
        ascent = design.weights.times(state.force - state.departure)
        free = design.free.matrix.T @ (state.score - optimum.at.weight[:, None] * ascent)
        middle = optimum.mode[:, None] + state.departure / 2
        priors = [
            optimum.prior_score(slope)
            - (state.force[slope.effects] * slope.times(middle)).sum(axis=0)
            for slope in optimum.prior_slopes
        ]
        change = design.weights.times(state.departure)
        squares = ascent * change + optimum.row_variances[:, None]
        pairs = zip(
            optimum.own_slopes(optimum.eta[:, None] + change),
            optimum.own_slopes(optimum.eta),
            strict=True,
        )
        own = [
            drawn.log_density.sum(axis=0) + at_mode.score @ ascent - at_mode.weight @ squares / 2
            for drawn, at_mode in pairs
        ]
        return np.vstack([free, *priors, *own])
