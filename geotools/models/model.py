"""Fit a latent Gaussian model: the engine's one way in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from operator import attrgetter
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.models.design import Design
from geotools.models.families import Family
from geotools.models.fitted import Fit
from geotools.models.hyper import NIL_VARIANCE, Array
from geotools.models.laplace import FINE_MODE, LOOSE_MODE, Laplace, Problem
from geotools.models.optimise import (
    NOT_CONVERGED,
    bounded_step,
    maximise,
    measured_curvature,
    settled,
)
from geotools.models.priors import NO_PRIORS, Priors
from geotools.models.propagation import Propagation, is_misled
from geotools.models.sources import Source, Sources
from geotools.models.terms import Term

Search = Literal["full", "quick", "rough"]
# What may be left of the log likelihood: 0.004, 0.045 and 0.1 standard errors of a parameter.
_FINE, _COARSE, _LARGE = 1e-5, 1e-3, 5e-3
# And for each row, in a fit that only starts another.
_ROUGH = 1e-4
# A step this short needs no line search.
_SAFE = 0.3
# A model with so many effects is large. If the median posterior variance of η is also this small,
# the average information gives the Hessian's standard errors to a few percent.
_MANY_EFFECTS, _PINNED = 5000, 0.1
# How far the slopes' curvature may be off. Without priors a fit is to give glmmTMB's digits.
_SLACK = 0.02


@one_thread
def fit_sources(
    frame: pd.DataFrame,
    response: ArrayLike,
    sources: Sequence[Source],
    terms: Sequence[Term],
    offset: ArrayLike | None = None,
    conditional: bool = False,
    exact_nugget: bool = False,
    priors: Priors = NO_PRIORS,
    weights: Array | None = None,
    search: Search = "full",
    propagate: bool = False,
) -> Fit:
    """Fit runs of rows, each with its family and nugget. An intercept is implied.

    Raises ``FitError`` if the fit does not converge. With ``conditional``, the coefficients'
    standard errors are those given the variances and scales, as in mgcv. A quick ``search`` takes
    them all from the average information, and a rough one also stops early, for a fit that only
    starts another. ``weights`` multiply the rows' log likelihoods. ``propagate`` asks for
    expectation propagation whether or not Laplace's method would do.
    """
    y = np.asarray(response, dtype=float)
    offset = np.zeros(len(y)) if offset is None else np.asarray(offset, dtype=float)
    likelihood = Sources(sources, exact_nugget, weights)
    problem = _posed(Design(terms, frame), y, offset, likelihood, priors, search == "rough")
    with _converging():
        mean = np.asarray(np.average(y, weights=weights))
        level = sources[0].family.link(mean) - np.log(np.exp(offset).mean())
        kind = Propagation if propagate else Laplace
        return _sound_fit(kind, problem, _start(problem, [level], []), search, conditional)


@one_thread
def fit_design(
    design: Design,
    y: Array,
    family: Family,
    coefficients: ArrayLike,
    log_hypers: ArrayLike = (),
    tolerance: float = _COARSE,
    priors: Priors = NO_PRIORS,
) -> Fit:
    """As ``fit_sources``, but quicker, on matrices that many responses may share.

    Standard errors come from the average information, which is as good as the Hessian when the
    counts pin each random effect down well.
    The search starts from guesses of the first coefficients of ``design.free.matrix`` and the
    first hyperparameters, and ends when less than ``tolerance`` of log likelihood is to gain.
    """
    likelihood = Sources([Source(slice(None), family)])
    problem = _posed(design, y, np.zeros(len(y)), likelihood, priors, tolerance > _LARGE)
    with _converging():
        optimum = maximise(Laplace(problem, _start(problem, coefficients, log_hypers)), tolerance)
        return Fit(optimum, optimum.information)


@one_thread
def with_weights(fit: Fit, weights: Array, search: Search = "full") -> Fit:
    """Fit again with other weights, starting from this fit."""
    old = fit.problem
    weighted = Sources(old.likelihood.sources, old.likelihood.is_exact, weights)
    problem = _posed(old.design, old.y, old.offset, weighted, old.priors, search == "rough")
    with _converging():
        near = fit.optimum
        # A rough fit has a step left to take, which then costs nothing.
        step = bounded_step(old, near.parameters, near.gradient, near.information)
        start = near.parameters + step.clip(-_SAFE, _SAFE)
        return _sound_fit(type(near), problem, start, search, near=near)


@one_thread
def with_exact_nugget(fit: Fit) -> Fit:
    """Fit again with the nugget integrated by quadrature, where Laplace's method errs most."""
    old = fit.problem
    if isinstance(fit.optimum, Propagation) or old.likelihood.is_exact:
        return fit
    exact = Sources(old.likelihood.sources, True, old.likelihood.weights)
    problem = Problem(old.design, old.y, old.offset, exact, old.priors)
    with _converging():
        return _refined(maximise(Laplace(problem, fit.optimum.parameters), _COARSE))


def _posed(
    design: Design, y: Array, offset: Array, likelihood: Sources, priors: Priors, is_loose: bool
) -> Problem:
    if not y.any():
        raise FitError("There is nothing to model: no row has a count above 0.")
    problem = Problem(design, y, offset, likelihood, priors, LOOSE_MODE if is_loose else FINE_MODE)
    if len(y) <= problem.size:
        raise FitError(
            f"{len(y)} rows are too few for a model with {problem.size} parameters. "
            "Add data, or use fewer covariates."
        )
    return problem


def _tolerance(problem: Problem, search: Search) -> float:
    if search == "rough":
        return _ROUGH * len(problem.y)
    return _LARGE if _is_large(problem) else _COARSE


def _is_large(problem: Problem) -> bool:
    """Without priors a fit is never cut short, since it is to give the digits of its peers."""
    return problem.priors.weak and problem.design.size > _MANY_EFFECTS


def _sound_fit(
    kind: type[Laplace],
    problem: Problem,
    start: Array,
    search: Search,
    conditional: bool = False,
    near: Laplace | None = None,
) -> Fit:
    """Fit by this kind of approximation, or by propagation if Laplace's method misleads."""
    optimum = maximise(kind(problem, start, near), _tolerance(problem, search))
    if kind is Propagation:
        return _finished(_best_of_restarts(optimum), search, conditional)
    if not is_misled(optimum):
        fit = _finished(_best_of_restarts(optimum), search, conditional)
        # A search can pause on a ridge, and end far along it.
        has_stayed = np.allclose(fit.optimum.parameters, optimum.parameters, rtol=0, atol=0.1)
        if has_stayed or not is_misled(fit.optimum):
            return fit
    return _sound_fit(Propagation, problem, start, search, conditional)


def _start(problem: Problem, coefficients: ArrayLike, log_hypers: ArrayLike) -> Array:
    free, hypers = np.zeros(problem.free), np.log([hyper.start for hyper in problem.hypers])
    free[: np.size(coefficients)] = coefficients
    hypers[: np.size(log_hypers)] = log_hypers
    return np.concatenate([free, hypers])


@contextmanager
def _converging() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except np.linalg.LinAlgError as error:
        raise FitError(NOT_CONVERGED) from error


def _finished(optimum: Laplace, search: Search, conditional: bool = False) -> Fit:
    if search != "full" or (
        _is_large(optimum.problem) and np.median(optimum.row_variances) < _PINNED
    ):
        return Fit(optimum, optimum.information, conditional)
    return _refined(optimum, conditional)


def _refined(optimum: Laplace, conditional: bool = False) -> Fit:
    """Measure the curvature, and climb with it while it shows that there is more to gain."""
    problem, tolerance = optimum.problem, _tolerance(optimum.problem, "full")
    for _ in range(5):
        curvature = measured_curvature(optimum, _SLACK if problem.priors.weak else 0)
        kept = settled(optimum, curvature)
        guide = np.where(np.outer(kept, kept), curvature, np.diag(optimum.information.diagonal()))
        if np.linalg.eigvalsh(guide)[0] < -1e-9:
            guide = optimum.information
        higher = maximise(optimum, tolerance if problem.priors.weak else _FINE, guide)
        if higher.value - optimum.value < 2 * tolerance:
            return Fit(higher, curvature, conditional)
        optimum = higher
    raise FitError(NOT_CONVERGED)


def _best_of_restarts(optimum: Laplace) -> Laplace:
    """Try other scales for a weak field, whose likelihood can have more than one peak."""
    best = max(_peaks(optimum), key=attrgetter("value"))
    return best if best is optimum else maximise(best, _COARSE)


def _peaks(optimum: Laplace) -> Iterator[Laplace]:
    yield optimum
    for start, field in _other_starts(optimum):
        futile = partial(_has_no_new_peak, optimum, field)
        with suppress(FitError, np.linalg.LinAlgError):
            yield maximise(type(optimum)(optimum.problem, start), 10 * _COARSE, futile=futile)


def _has_no_new_peak(optimum: Laplace, field: list[int], parameters: Array) -> bool:
    """Tell whether a field's variance and scale are back at the known peak, or it has faded."""
    is_back = np.abs(parameters - optimum.parameters)[field].max() < 0.3
    return bool(is_back or parameters[field[0]] < np.log(NIL_VARIANCE))


def _other_starts(optimum: Laplace) -> Iterator[tuple[Array, list[int]]]:
    """Yield each start, with the places of the variance and scale that it changes."""
    problem = optimum.problem
    if problem.priors.weak:
        # The scale's prior leaves one peak.
        return
    errors = np.sqrt(np.linalg.inv(optimum.information + 1e-6 * np.eye(problem.size)).diagonal())
    for effect in problem.design.effects:
        if len(effect.hypers) < 2:
            continue
        variance, scale = (problem.index(hyper.name) for hyper in effect.hypers)
        if max(errors[variance], errors[scale]) < 0.45:
            continue
        for other in np.log([effect.hypers[1].lower * 6, effect.hypers[1].upper / 20]):
            if abs(other - optimum.parameters[scale]) > 0.7 or errors[variance] > 2:
                start = optimum.parameters.copy()
                start[variance], start[scale] = max(start[variance], np.log(0.03)), other
                yield start, [variance, scale]
