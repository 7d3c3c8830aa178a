"""From the posterior of a linear predictor to that of the expected count."""

from dataclasses import dataclass, replace

import numpy as np

from geotools.models.averaging import NO_SHIFT, STEP, Shifts
from geotools.models.fitted import Z95, Prediction
from geotools.models.hyper import Array
from geotools.models.sources import Counts, normal_mean

# The expected count is tabulated over η, since a map asks for it millions of times.
_ETA = np.arange(-30, 30, STEP)


@dataclass(frozen=True)
class Expected:
    """The posterior mean of an expected count, its coefficient of variation and quantiles."""

    mean: Array
    cv: Array
    # The count's derivative in η.
    slope: Array
    # The linear predictor, with the uncertainty of the family's own parameters folded in.
    predictor: Prediction
    # The count's log at each tabulated η.
    table: Array

    def quantile(self, score: float) -> Array:
        """Return the quantile whose standard normal score is given."""
        eta = self.predictor.mean + score * np.sqrt(self.predictor.variance)
        return np.exp(np.interp(eta, _ETA, self.table))

    @property
    def lower(self) -> Array:
        return self.quantile(-Z95)

    @property
    def upper(self) -> Array:
        return self.quantile(Z95)


def expected_count(
    counts: Counts, prediction: Prediction, offset: Array | float = 0.0, shifts: Shifts = NO_SHIFT
) -> Expected:
    """Return the expected count of a new row, averaged over its nugget and the ``shifts``."""
    eta = prediction.mean + offset
    table = np.log(shifts.averaged(counts.mean(_ETA)))
    slope = np.maximum(np.interp(eta, _ETA, np.gradient(table, _ETA)), 1e-12)
    # A larger nugget raises the count as a larger η would, and their estimates trade off.
    jacobian, nudge = prediction.jacobian.copy(), 1e-4
    for place, shift in zip(counts.places, nudge * np.eye(len(counts.places)), strict=True):
        nudged = np.log(shifts.averaged(replace(counts, values=counts.values + shift).mean(_ETA)))
        jacobian[:, place] += np.interp(eta, _ETA, (nudged - table) / nudge) / slope
    predictor = replace(prediction, mean=eta, jacobian=jacobian)
    variance = predictor.variance

    def count(at: Array) -> Array:
        return np.exp(np.interp(at, _ETA, table))

    mean = normal_mean(count, eta, variance)
    cv = np.sqrt(normal_mean(lambda at: (count(at) / mean - 1) ** 2, eta, variance))
    return Expected(mean, cv, slope * mean, predictor, table)


def recorded_share(counts: Counts, predictor: Prediction, shifts: Shifts = NO_SHIFT) -> Array:
    """Return the chance that a new row's count is above 0."""
    table = shifts.averaged(counts.average(counts.source.family.recorded, _ETA))
    return normal_mean(lambda at: np.interp(at, _ETA, table), predictor.mean, predictor.variance)
