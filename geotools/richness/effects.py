"""Which terms of a model have a clear effect, and how large it is."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from geotools.models.fitted import Z95, Fit
from geotools.richness.fitting import CheckedFit

# An effect's size is told between these quantiles of its column.
_USUAL = (0.1, 0.9)


@dataclass(frozen=True)
class Change:
    """The expected count at ``high`` over that at ``low``, with its 95% limits."""

    low: float
    high: float
    ratio: float
    lower: float
    upper: float


def clear_change(model: CheckedFit, column: str) -> Change | None:
    """Return what a slope does to a typical row over its column's usual range, if it is clear."""
    slope = model.fit.coefficients.get(column)
    if slope is None or abs(slope.estimate) < Z95 * slope.se:
        return None
    values = model.frame[column]
    low, high = values.quantile(_USUAL, interpolation="nearest")
    if low == high:
        low, high = values.min(), values.max()
    residuals = model.residuals[0]
    typical = np.average(residuals.mean, weights=residuals.weights)
    slopes = np.array([slope.estimate, slope.lower, slope.upper])
    ends = (residuals.counts.mean(typical + slopes * (end - values.mean())) for end in (high, low))
    return Change(low, high, *np.divide(*ends).tolist())


def varies_with(fit: Fit, column: str) -> bool:
    """Judge a factor's or a spline's coefficients together, by Wald's test at the 5% level."""
    starts = (f"{column}[", f"{column} spline ")
    own = np.array([term.startswith(starts) for term in fit.coefficients])
    values = np.array([value.estimate for value in fit.coefficients.values()])[own]
    wald = values @ np.linalg.solve(fit.coefficient_covariance[np.ix_(own, own)], values)
    return bool(own.any() and special.chdtrc(own.sum(), wald) < 0.05)
