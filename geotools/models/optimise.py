"""Maximise the Laplace likelihood, and measure its curvature at the optimum."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from geotools.core.errors import FitError
from geotools.core.progress import track
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace, Problem

_MOST_STEPS = 80
# A variance or a scale changes by at most e to this power in one step, or twice that as it fades.
_LONGEST_STEP = 1.5
# Curvature measured over a longer step than this, or before one, misleads.
_LONGEST_SECANT = 0.9
# A parameter whose log has a larger standard error than this is not settled by the data.
_LOOSEST = 5.0

NOT_CONVERGED = (
    "The model did not converge. The data may be too few for it: try fewer covariates, or a "
    "simpler model."
)


def maximise(
    current: Laplace,
    tolerance: float,
    curvature: Array | None = None,
    futile: Callable[[Array], bool] | None = None,
) -> Laplace:
    """Return the approximation from which less than ``tolerance`` of log likelihood is to gain.

    Steps follow the average information, or a given curvature, corrected by the latest secants.
    The search also ends at parameters that are ``futile``.
    """
    secants: deque[tuple[Array, Array]] = deque(maxlen=current.problem.size)
    moved = np.zeros(current.problem.size)
    for _ in track(iter(range(_MOST_STEPS)), "Fitting the model"):
        guide = _with_secants(current.information if curvature is None else curvature, secants)
        step = bounded_step(current.problem, current.parameters, current.gradient, guide, moved)
        if current.gradient @ step - step @ guide @ step / 2 < tolerance:
            return current
        better = _line_search(current, step, tolerance)
        if better is None:
            if secants:
                secants.clear()
                continue
            # Rounding hides gains this small in a large model.
            if current.gradient @ step < 0.02:
                return current
            break
        if futile and futile(better.parameters):
            return better
        moved = better.parameters - current.parameters
        if np.abs(moved).max() > _LONGEST_SECANT:
            secants.clear()
        else:
            # The information changes along a step. Only what it misses is worth remembering.
            along = (current.information + better.information) / 2
            expected = (along if curvature is None else curvature) @ moved
            secants.append((moved, current.gradient - better.gradient - expected))
        current = better
    raise FitError(NOT_CONVERGED)


def _with_secants(guess: Array, secants: Iterable[tuple[Array, Array]]) -> Array:
    """Apply BFGS updates, from steps and what the guess missed of the gradient's change."""
    curvature = guess
    for moved, missed in secants:
        expected, change = curvature @ moved, guess @ moved + missed
        if moved @ change > 0.02 * (moved @ expected) > 0:
            curvature = (
                curvature
                + np.outer(change, change) / (moved @ change)
                - np.outer(expected, expected) / (moved @ expected)
            )
    return curvature


def bounds(problem: Problem) -> tuple[Array, Array]:
    unbounded = np.full(problem.free, np.inf)
    lower, upper = np.log([[h.lower for h in problem.hypers], [h.upper for h in problem.hypers]])
    return np.concatenate([-unbounded, lower]), np.concatenate([unbounded, upper])


def bounded_step(
    problem: Problem,
    parameters: Array,
    gradient: Array,
    curvature: Array,
    last: Array | float = 0.0,
) -> Array:
    """Return Newton's step, damped in each parameter that would go too far or out of bounds."""
    lower, upper = bounds(problem)
    # What has just fallen a long way may fall twice as far, as a variance does on its way to 0.
    farthest = np.where(last < -0.9 * _LONGEST_STEP, -2 * _LONGEST_STEP, -_LONGEST_STEP)
    room_down = np.maximum(lower - parameters, farthest)
    room_up = np.minimum(upper - parameters, _LONGEST_STEP)
    damping = np.full(problem.size, 1e-9)
    for _ in range(60):
        inverse = np.linalg.inv(curvature + np.diag(damping))
        step = inverse @ gradient
        allowed = np.clip(step, room_down, room_up)
        too_far = np.abs(step - allowed) > 1e-6
        if not too_far.any():
            break
        # Just enough to bring each back to its limit, were it the only one.
        excess = np.abs(step - allowed) / np.maximum(np.abs(allowed), 1e-7)
        damping[too_far] += (1.01 * excess / np.abs(inverse.diagonal()))[too_far]
    return allowed


def _line_search(current: Laplace, step: Array, tolerance: float) -> Laplace | None:
    for length in (1, 0.4, 0.1, 0.02):
        with suppress(np.linalg.LinAlgError):
            tried = current.moved_to(current.parameters + length * step)
            if tried.value > current.value - tolerance / 100:
                return tried
    return None


def settled(optimum: Laplace, curvature: Array) -> np.ndarray:
    """Return which parameters the data settle: not at a bound, and not on a flat ridge."""
    lower, upper = bounds(optimum.problem)
    inside = (optimum.parameters > lower + 0.01) & (optimum.parameters < upper - 0.01)
    inside &= curvature.diagonal() > _LOOSEST**-2
    inside[: optimum.problem.free] = True
    while (loose := np.flatnonzero(inside)[optimum.problem.free :]).size:
        free = np.arange(optimum.problem.free)
        through_free = np.linalg.solve(
            curvature[np.ix_(free, free)], curvature[np.ix_(free, loose)]
        )
        profile = curvature[np.ix_(loose, loose)] - curvature[np.ix_(loose, free)] @ through_free
        sizes, directions = np.linalg.eigh(profile)
        if sizes[0] > _LOOSEST**-2:
            break
        inside[loose[np.abs(directions[:, 0]).argmax()]] = False
    return inside


def measured_curvature(optimum: Laplace, slack: float = 0.0) -> Array:
    """Return minus the Hessian, from differences of the exact gradient.

    Each parameter costs a gradient. If the information misses the intercept's curvature by less
    than the share ``slack``, it stands in for the slopes'. Among sparse counts it misses a fifth.
    """
    problem, information = optimum.problem, optimum.information
    changes: dict[int, Array] = {}
    for column in track(range(problem.size), "Measuring the uncertainty"):
        if 0 < column < problem.free and abs(changes[0][0] / information[0, 0] - 1) < slack:
            continue
        nudge = 0.02 / np.sqrt(max(information[column, column], 4.0))
        parameters = optimum.parameters.copy()
        parameters[column] += nudge
        changes[column] = (optimum.gradient - optimum.moved_to(parameters).gradient) / nudge
    curvature, measured = information.copy(), np.array([*changes.values()])
    curvature[:, [*changes]] = measured.T
    curvature[[*changes]] = measured
    return (curvature + curvature.T) / 2
