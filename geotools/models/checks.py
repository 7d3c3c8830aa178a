"""Whether a fit can be trusted, and what to try where it cannot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geotools.core.checks import Check
from geotools.core.errors import listing
from geotools.core.nearest import nearest
from geotools.models.fields.correlation import PRACTICAL_RANGE
from geotools.models.fields.term import FieldEffect
from geotools.models.fitted import Estimate, Fit
from geotools.models.hyper import NIL_VARIANCE, Array
from geotools.models.propagation import Propagation
from geotools.models.residuals import Predictive

# Large data make any flaw significant, so a warning also needs one of a size that matters.
_SIGNIFICANT = 3.0
# A positive parameter is settled if its upper limit is less than this times its lower one.
_WIDEST_INTERVAL = 30
_SMALL_VARIANCE = 0.1


def convergence(fit: Fit) -> Check:
    gradient = fit.optimum.gradient
    left = abs(gradient @ fit.covariance @ gradient) / 2
    if left < 0.05:
        return Check("convergence", "pass", "The fit reached the optimum of the likelihood.")
    message = f"About {left:.2f} of log likelihood was still to gain. Try fewer covariates."
    return Check("convergence", "warn", message)


def curvature(fit: Fit, hypers: Sequence[str] | None = None) -> Check:
    """Judge whether the data settle the coefficients, and these other parameters or all."""
    if fit.unbounded:
        message = f"The data put no bound on {listing(fit.unbounded)}. Leave out or merge them."
        return Check("curvature", "fail", message)
    loose = [
        name
        for name, value in fit.hyperparameters.items()
        if (hypers is None or name in hypers) and _is_loose(name, value)
    ]
    if loose:
        message = (
            f"The data say little about {listing(loose)}: do not quote these. The fit holds, and "
            "a simpler model would do as well."
        )
        return Check("curvature", "warn", message)
    return Check("curvature", "pass", "The data settle every estimated parameter.")


def _is_loose(name: str, value: Estimate) -> bool:
    """A variance is settled if it is known to be small, however wide its interval is."""
    is_small = name.endswith(("variance", "nugget")) and value.upper < _SMALL_VARIANCE
    return not (is_small or value.upper < _WIDEST_INTERVAL * value.lower)


def variances(fit: Fit) -> Check:
    nil = [
        name
        for name, value in fit.hyperparameters.items()
        if name.endswith(("variance", "nugget")) and value.estimate < NIL_VARIANCE
    ]
    # Under priors such a term just fades, and does the fit no harm.
    if nil and not fit.problem.priors.weak:
        message = (
            f"The estimate of {listing(nil)} is zero: the data show no such variation. The fit "
            "holds, and a model without that term would give the same."
        )
        return Check("variance_at_zero", "warn", message)
    return Check("variance_at_zero", "pass", "No variance is stuck at zero.")


def field_range(fit: Fit, field: FieldEffect) -> Check:
    variance, scale = (fit.hyperparameters[hyper.name].estimate for hyper in field.hypers)
    name, reach = f"{field.term.prefix}range", scale * PRACTICAL_RANGE[field.term.kind]
    if variance < NIL_VARIANCE:
        return Check(name, "warn", "The field has no variance, so its range means nothing.")
    found = f"The field's practical range is {reach:,.0f} m"
    if scale < field.spacing / 2:
        message = (
            f"{found}, too short for one site to tell much of the next, "
            f"{field.spacing:,.0f} m away. A finer grid may resolve it."
        )
        return Check(name, "warn", message)
    if reach > field.diameter:
        message = (
            f"{found}, more than the {field.diameter:,.0f} m across the data, so it is a trend and "
            "the intercept is uncertain. Add a covariate that explains the trend."
        )
        return Check(name, "warn", message)
    return Check(name, "pass", f"{found}: beyond the sites' spacing and within the area.")


def dispersion(predictive: Predictive, remedy: str) -> Check:
    """Compare the counts' spread with the model's. ``remedy`` is for too much of it."""
    name = f"{predictive.counts.source.prefix}dispersion"
    squares = predictive.thinned().squared_residuals()
    ratio, error = squares.mean(), squares.std() / np.sqrt(len(squares))
    found = f"The residuals vary {ratio:.2f} times as much as the model expects"
    if ratio > max(1.15, 1 + 2 * error):
        return Check(name, "warn", f"{found}, so intervals are too narrow. {remedy}")
    if ratio < min(0.8, 1 - _SIGNIFICANT * error):
        return Check(name, "warn", f"{found}, so intervals are wider than they need be.")
    return Check(name, "pass", f"{found}.")


def residual_autocorrelation(residuals: Array, points: Array) -> Check:
    """Test Moran's I of the sites' residuals over each site's four nearest neighbours."""
    spots, site = np.unique(points @ [1, 1j], return_inverse=True)
    if len(spots) < 20:
        return Check("residual_autocorrelation", "warn", "There are too few sites to test for it.")
    values = np.bincount(site, residuals - residuals.mean()) / np.sqrt(np.bincount(site))
    sites = np.column_stack([spots.real, spots.imag])
    around = nearest(KDTree(sites), sites, range(2, 6))[1]
    moran = values @ values[around].mean(axis=1) / (values @ values)
    found = f"Moran's I of the residuals is {moran:.3f}"
    # The standard error is at most this, reached where all neighbours are mutual.
    if moran > max(0.1, _SIGNIFICANT * np.sqrt(2 / around.size)):
        message = (
            f"{found}: neighbours err alike, so intervals are too narrow. Add the covariate that "
            "they share, or a field if the model has none."
        )
        return Check("residual_autocorrelation", "warn", message)
    return Check("residual_autocorrelation", "pass", f"{found}, which is no cause for concern.")


def beyond_range(fitted: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """Return which values lie beyond their column's fitted range by over a tenth of it."""
    fitted = fitted.select_dtypes("number")
    known, values = (frame[fitted.columns].to_numpy(float) for frame in (fitted, predicted))
    margin = np.ptp(known, axis=0) / 10
    beyond = (values < known.min(axis=0) - margin) | (values > known.max(axis=0) + margin)
    return pd.DataFrame(beyond, columns=fitted.columns)


def extrapolation(beyond: pd.DataFrame) -> Check:
    """Count the predictions that ``beyond_range`` marks."""
    count, columns = int(beyond.any(axis=1).sum()), beyond.columns[beyond.any(axis=0)]
    if count:
        message = (
            f"{count:,} of {len(beyond):,} predictions lie beyond the data's range of "
            f"{listing(columns)}. Treat them as guesses, or sample there."
        )
        return Check("extrapolation", "warn", message)
    return Check("extrapolation", "pass", "No prediction lies far beyond the covariates' range.")


def laplace_accuracy(fit: Fit) -> Check:
    """Judge how far from normal the effects' posterior is, by its skewness at the typical row."""
    optimum, skews = fit.optimum, []
    if isinstance(optimum, Propagation):
        message = "Laplace's method fails on these counts, so expectation propagation was used."
        return Check("laplace_accuracy", "pass", message)
    for counts in fit.counts:
        rows = counts.source.rows
        weight, slope = optimum.at.weight[rows], optimum.at.weight_slope[rows]
        shrink = np.maximum(1 - counts.nugget * weight, 1e-9)
        variance = shrink**2 * optimum.row_variances[rows] + counts.nugget * shrink
        skews.append(np.abs(slope) / shrink**3 * variance**1.5)
    skew = float(np.median(np.concatenate(skews)))
    if skew > 0.15:
        message = (
            f"Counts are sparse and the variance is large (skewness {skew:.2f}), where the Laplace "
            "fit is least exact. Refine it with --method mcml before you publish variances."
        )
        return Check("laplace_accuracy", "warn", message)
    return Check("laplace_accuracy", "pass", f"The posterior is near normal (skewness {skew:.2f}).")
