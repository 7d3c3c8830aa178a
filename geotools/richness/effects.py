"""Which terms of a model have a clear effect, and how large it is."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from geotools.models.fitted import Z95, Fit
from geotools.richness.fitting import CheckedFit


@dataclass(frozen=True)
class Change:
    """The factor by which the expected count changes over a ``step``, with its 95% limits."""

    step: float
    ratio: float
    lower: float
    upper: float


def clear_change(model: CheckedFit, column: str, step: float | None = None) -> Change | None:
    """Return what a slope does to a typical row, if that is clear.

    The default step is a power of ten, and no quantile, which could place a home by its distance.
    """
    slope = model.fit.coefficients.get(column)
    if slope is None or abs(slope.estimate) < Z95 * slope.se:
        return None
    step = step or 10 ** np.floor(np.log10(2.5 * model.frame[column].std()))
    residuals = model.residuals[0]
    typical = np.average(residuals.mean, weights=residuals.weights)
    reach = step / 2 * np.array([slope.estimate, slope.lower, slope.upper])
    above, below = residuals.counts.mean(typical + reach), residuals.counts.mean(typical - reach)
    return Change(step, *(above / below).tolist())


def varies_with(fit: Fit, column: str) -> bool:
    """Judge a factor's or a spline's coefficients together, by Wald's test at the 5% level."""
    starts = (f"{column}[", f"{column} spline ")
    own = np.array([term.startswith(starts) for term in fit.coefficients])
    values = np.array([value.estimate for value in fit.coefficients.values()])[own]
    wald = values @ np.linalg.solve(fit.coefficient_covariance[np.ix_(own, own)], values)
    return bool(own.any() and special.chdtrc(own.sum(), wald) < 0.05)
