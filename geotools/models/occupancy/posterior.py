"""Laplace's method for the coefficients of an occupancy model, whose likelihood is exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.models.hyper import Array, Hyper
from geotools.models.occupancy.likelihood import Likelihood, Surveys
from geotools.models.optimise import NOT_CONVERGED

# The log density less its constant, its gradient, and minus its Hessian.
Density = tuple[float, Array, Array]

_MOST_STEPS, _LONGEST_STEP, _TRUSTED_STEP = 150, 2.0, 0.2
# A normal effect of variance σ² flattens a logistic curve by √(1 + 0.346 σ²) (Zeger et al. 1988).
_FLATTENING = 0.346


@dataclass(frozen=True)
class Predictor:
    """How the coefficients of X or of W follow from the parameters.

    Each basis has a row for each column of the matrix, and a column for each parameter. The fixed
    parameters have ``prior``, and the first of them is the intercept. The random ones are
    independent and normal, with a variance that is estimated.
    """

    fixed: Array
    prior: Callable[[Array], Density]
    random: Sequence[tuple[Array, Hyper]] = ()

    @property
    def basis(self) -> Array:
        return np.hstack([self.fixed, *(basis for basis, _ in self.random)])


def centred_normal(sds: Sequence[float]) -> Callable[[Array], Density]:
    """Return independent normal priors with a mean of 0."""
    precision = np.asarray(sds, float) ** -2
    return lambda at: (-float(precision @ at**2) / 2, -precision * at, np.diag(precision))


class Statement:
    """Surveys with their predictors and priors. The parameters end with the sites' log variance.

    With ``averaged``, the parameters of occupancy describe the average over sites, and not a site
    whose effect is 0. Their priors then mean the same however much the sites differ.
    """

    def __init__(
        self,
        surveys: Surveys,
        occupancy: Predictor,
        detection: Predictor,
        site_variance: Hyper | None = None,
        averaged: bool = False,
    ) -> None:
        self.surveys, self.site_variance, self._averaged = surveys, site_variance, averaged
        self._basis = linalg.block_diag(
            occupancy.basis, detection.basis, np.eye(1 if site_variance else 0)
        )
        self.size = self._basis.shape[1]
        self.fixed: list[tuple[slice, Callable[[Array], Density]]] = []
        self.random: list[tuple[slice, Hyper]] = []
        start = 0
        for part in (occupancy, detection):
            widths = [start, part.fixed.shape[1], *(basis.shape[1] for basis, _ in part.random)]
            fixed, *random = (slice(a, b) for a, b in pairwise(np.cumsum(widths).tolist()))
            self.fixed.append((fixed, part.prior))
            self.random += zip(random, (hyper for _, hyper in part.random), strict=True)
            start = sum(widths)

    def coefficients(self, parameters: Array) -> tuple[Array, Array]:
        """Return the likelihood's coefficients, and their derivatives in the parameters."""
        values, jacobian = self._basis @ parameters, self._basis.copy()
        if self._averaged:
            beta, share = self.surveys.parts[0], _site_share(parameters)
            values[beta] /= np.sqrt(1 - share)
            jacobian[beta] /= np.sqrt(1 - share)
            jacobian[beta, -1] = values[beta] * share / 2
        return values, jacobian

    def derivatives(self, likelihood: Likelihood, parameters: Array) -> tuple[Array, Array]:
        """Return the likelihood's gradient in the parameters, and minus its Hessian."""
        slope, bend = likelihood.derivatives()
        jacobian = self.coefficients(parameters)[1]
        curvature = jacobian.T @ bend @ jacobian
        if self._averaged:
            beta, share = self.surveys.parts[0], _site_share(parameters)
            through_beta = slope[beta] @ jacobian[beta]
            curvature[-1, :-1] -= through_beta[:-1] * share / 2
            curvature[:-1, -1] -= through_beta[:-1] * share / 2
            curvature[-1, -1] -= through_beta[-1] * (1 - share / 2)
        return slope @ jacobian, curvature

    def log_prior(self, parameters: Array, log_variances: Array) -> Density:
        value, slope, bend = 0.0, np.zeros(self.size), np.zeros((self.size, self.size))
        parts = list(self.fixed)
        for (part, _), sd in zip(self.random, np.exp(log_variances / 2), strict=True):
            parts.append((part, centred_normal([sd] * (part.stop - part.start))))
        for part, prior in parts:
            density, slope[part], bend[part, part] = prior(parameters[part])
            value += density
        if self.site_variance:
            density, slope[-1], bend[-1, -1] = _bounded(self.site_variance, parameters[-1])
            value += density
        return value, slope, bend


def _site_share(parameters: Array) -> float:
    return 1 - 1 / (1 + _FLATTENING * float(np.exp(parameters[-1])))


def _bounded(hyper: Hyper, log_variance: float) -> tuple[float, float, float]:
    """Return what ``ParameterPrior.at`` does, with a steep fall beyond the bounds."""
    value, slope, bend = hyper.weak.at(log_variance) if hyper.weak else (0.0, 0.0, 0.0)
    beyond = log_variance - float(np.clip(log_variance, *np.log([hyper.lower, hyper.upper])))
    return value - 50 * beyond**2, slope - 100 * beyond, bend + (100 if beyond else 0)


@dataclass(frozen=True)
class Posterior:
    """The parameters' mode and covariance, which allows for the doubt about the variances."""

    model: Statement
    likelihood: Likelihood
    parameters: Array
    covariance: Array
    # Of the random parameters, in the order of ``model.random``.
    log_variances: Array
    log_variance_errors: Array
    # With the random parameters integrated out.
    log_likelihood: float

    @property
    def variances(self) -> list[dict[str, tuple[float, float]]]:
        """For occupancy and for detection: each variance, and the standard error of its log."""
        found: list[dict[str, tuple[float, float]]] = [{}, {}]
        estimates = zip(np.exp(self.log_variances), self.log_variance_errors, strict=True)
        for (part, hyper), estimate in zip(self.model.random, estimates, strict=True):
            found[part.start > self.model.fixed[1][0].start][hyper.name] = estimate
        if sites := self.model.site_variance:
            found[0][sites.name] = np.exp(self.parameters[-1]), np.sqrt(self.covariance[-1, -1])
        return found

    @property
    def coefficient_covariance(self) -> Array:
        jacobian = self.model.coefficients(self.parameters)[1]
        return jacobian @ self.covariance @ jacobian.T


@one_thread
def find_posterior(
    model: Statement, detected: NDArray[np.bool_], tolerance: float = 1e-3
) -> Posterior:
    """Alternate Newton's steps in the parameters with steps in the random ones' variances."""

    def likelihood_at(parameters: Array) -> Likelihood:
        return Likelihood(model.surveys, detected, model.coefficients(parameters)[0])

    parameters = _starting_values(model, detected)
    log_variances = np.log([hyper.start for _, hyper in model.random])
    likelihood = likelihood_at(parameters)
    reach, moved = np.ones(len(log_variances)), np.zeros(len(log_variances))
    for _ in range(_MOST_STEPS):
        gradient, curvature = model.derivatives(likelihood, parameters)
        quadratic = _Quadratic(model, parameters, gradient, curvature, log_variances)
        for _ in range(_MOST_STEPS if model.random and quadratic.gain < 2 else 0):
            wanted = quadratic.variance_step()
            # The curvature changes with the parameters, so a variance can swing back and forth.
            reach[wanted * moved < 0] /= 2
            moved = wanted.clip(-reach, reach)
            log_variances = log_variances + moved
            quadratic = _Quadratic(model, parameters, gradient, curvature, log_variances)
            # Near the mode the quadratic is as good as another pass over the visits.
            if np.all(np.abs(moved) < 0.1) or np.abs(quadratic.step).max() > _TRUSTED_STEP:
                break
        if quadratic.gain < tolerance and np.all(np.abs(moved) < 0.1):
            return quadratic.posterior(likelihood)
        step = quadratic.step * min(1, _LONGEST_STEP / np.abs(quadratic.step).max())
        before = likelihood.value + quadratic.log_prior
        for length in 0.4 ** np.arange(12):
            tried = parameters + length * step
            del likelihood  # Its arrays are most of the memory.
            likelihood = likelihood_at(tried)
            if likelihood.value + model.log_prior(tried, log_variances)[0] > before - tolerance:
                break
        parameters = tried
    raise FitError(NOT_CONVERGED)


def _starting_values(model: Statement, detected: NDArray[np.bool_]) -> Array:
    """Start from the share of seasons with a detection, as if half of those present had none."""
    parameters = np.zeros(model.size)
    found = model.surveys.visits_of @ detected > 0
    share = np.clip(2 * found.mean(), 1e-3, 0.7)
    chance = np.clip(detected.mean() / share, 0.02, 0.9)
    for (part, _), start in zip(model.fixed, (share, chance), strict=True):
        parameters[part.start] = np.log(start / (1 - start))
    if model.site_variance:
        parameters[-1] = np.log(model.site_variance.start)
    return parameters


class _Quadratic:
    """The log posterior near some parameters, given the random ones' variances."""

    def __init__(
        self,
        model: Statement,
        parameters: Array,
        gradient: Array,
        curvature: Array,
        log_variances: Array,
    ) -> None:
        self._model, self._log_variances = model, log_variances
        self.log_prior, slope, bend = model.log_prior(parameters, log_variances)
        self._curvature = curvature
        self._covariance = _positive_inverse(curvature + bend)
        self._parameters, self.step = parameters, self._covariance @ (gradient + slope)
        self.gain = float(self.step @ (gradient + slope)) / 2

    def _in_variances(self) -> tuple[Array, Array, Array]:
        """Return the evidence's gradient and information in the log variances, and the mode's pull.

        The mode moves with each log variance by the covariance times its column of the pull.
        """
        count, mode = len(self._log_variances), self._parameters + self.step
        gradient, bends, pull = np.zeros(count), np.zeros(count), np.zeros((len(mode), count))
        for k, (part, hyper) in enumerate(self._model.random):
            precision = np.exp(-self._log_variances[k])
            pull[part, k] = precision * mode[part]
            learnt = np.eye(part.stop - part.start) - precision * self._covariance[part, part]
            _, slope, bend = _bounded(hyper, self._log_variances[k])
            gradient[k] = (pull[:, k] @ mode - max(learnt.trace(), 0)) / 2 + slope
            bends[k] = np.sum(learnt**2) / 2 + bend + 1e-3
        return gradient, bends, pull

    def variance_step(self) -> Array:
        gradient, information, _ = self._in_variances()
        return gradient / information

    def posterior(self, likelihood: Likelihood) -> Posterior:
        """Add the mode's movement with the variances to its covariance (Kass and Steffey 1989)."""
        _, information, pull = self._in_variances()
        movement = self._covariance @ pull
        covariance = self._covariance + (movement / information.clip(0.25)) @ movement.T
        sd = np.zeros(len(covariance))
        for (part, _), log_variance in zip(self._model.random, self._log_variances, strict=True):
            sd[part] = np.exp(log_variance / 2)
        scaled = self._parameters[sd > 0] / sd[sd > 0]
        volume = np.linalg.slogdet(np.eye(len(sd)) + self._curvature * np.outer(sd, sd))[1]
        return Posterior(
            self._model,
            likelihood,
            self._parameters,
            covariance,
            self._log_variances,
            information**-0.5,
            likelihood.value - float(scaled @ scaled + volume) / 2,
        )


def _positive_inverse(curvature: Array) -> Array:
    """Invert a curvature. Away from the mode it can bend upwards, where its size is used."""
    try:
        return linalg.cho_solve(linalg.cho_factor(curvature), np.eye(len(curvature)))
    except linalg.LinAlgError:
        scale = np.abs(curvature.diagonal()).clip(1e-6) ** -0.5
        sizes, directions = np.linalg.eigh(curvature * np.outer(scale, scale))
        directions *= scale[:, None]
        return directions / np.abs(sizes).clip(1e-6) @ directions.T
