"""Bayesian logistic regression with independent normal priors, by Laplace's approximation."""

import numpy as np
from scipy.special import expit

from geotools.core.errors import FitError
from geotools.invasives.globe import Array, Mask


def fit_logistic(
    terms: Array, confirmed: Mask, mean: Array, deviation: Array, offset: float = 0.0
) -> tuple[Array, float]:
    """Return the likeliest coefficients, and the log of the verdicts' chance under the prior.

    They are found by Newton's method with step halving.
    """
    precision = np.diag(1 / deviation**2)

    def loss(coefficients: Array) -> float:
        logit, apart = terms @ coefficients + offset, coefficients - mean
        penalty = apart @ precision @ apart / 2
        # This is np.logaddexp(0, logit) in functions that run several numbers at a time.
        total = np.maximum(logit, 0).sum() + np.log(1 + np.exp(-np.abs(logit))).sum()
        return float(total - logit @ confirmed + penalty)

    coefficients, current = mean, loss(mean)
    for _ in range(200):
        chance = expit(terms @ coefficients + offset)
        slope = terms.T @ (confirmed - chance) - precision @ (coefficients - mean)
        covariance = np.linalg.inv((terms.T * (chance * (1 - chance))) @ terms + precision)
        step = covariance @ slope
        if np.abs(step).max() < 1e-6:
            narrowing = np.linalg.slogdet(precision @ covariance).logabsdet / 2
            return coefficients + step, narrowing - current
        while (proposed := loss(coefficients + step)) > current + 1e-9:
            step /= 2
        coefficients, current = coefficients + step, proposed
    raise FitError("The chance of confirmation could not be fitted to these verdicts.")
