"""From the posterior of a linear predictor to that of the expected count."""

from dataclasses import dataclass, replace

import numpy as np

from geotools.models.fitted import Z95, Prediction
from geotools.models.hyper import Array
from geotools.models.sources import Counts, normal_mean

# The expected count is tabulated over η, since a map asks for it millions of times.
_ETA = np.linspace(-30, 30, 3001)


@dataclass(frozen=True)
class Expected:
    """The posterior mean of an expected count, its coefficient of variation and 95% interval."""

    mean: Array
    cv: Array
    lower: Array
    upper: Array
    # The count's derivative in η.
    slope: Array
    # The linear predictor, with the uncertainty of the family's own parameters folded in.
    predictor: Prediction


def expected_count(
    counts: Counts, prediction: Prediction, offset: Array | float = 0.0, share: float = 1.0
) -> Expected:
    """Return the expected count of a new row, its nugget averaged over.

    Only this ``share`` of η's variance enters the mean and the coefficient of variation.
    """
    eta = prediction.mean + offset
    table = np.log(counts.mean(_ETA))
    slope = np.maximum(np.interp(eta, _ETA, np.gradient(table, _ETA)), 1e-12)
    # A larger nugget raises the count as a larger η would, and their estimates trade off.
    jacobian, nudge = prediction.jacobian.copy(), 1e-4
    for place, shift in zip(counts.places, nudge * np.eye(len(counts.places)), strict=True):
        nudged = np.log(replace(counts, values=counts.values + shift).mean(_ETA))
        jacobian[:, place] += np.interp(eta, _ETA, (nudged - table) / nudge) / slope
    predictor = replace(prediction, mean=eta, jacobian=jacobian)
    variance = predictor.variance

    def count(at: Array) -> Array:
        return np.exp(np.interp(at, _ETA, table))

    mean = normal_mean(count, eta, share * variance)
    cv = np.sqrt(normal_mean(lambda at: (count(at) / mean - 1) ** 2, eta, share * variance))
    reach = Z95 * np.sqrt(variance)
    return Expected(mean, cv, count(eta - reach), count(eta + reach), slope * mean, predictor)
