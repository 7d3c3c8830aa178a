"""What a fitted Cox process says of each cell, with a count of its own or without."""

import numpy as np
import pandas as pd
from scipy import special

from geotools.models.counted_rate import CountedRate
from geotools.models.expectation import expected_count
from geotools.models.fitted import Z95, Prediction
from geotools.models.hyper import Array, Indices
from geotools.richness.fitting import CheckedFit

AREA = " area"
# The ending of the column that holds the field as the other cells predict it.
FROM_OTHERS = "_loo"
_WILD_FACTOR = 3
_MEAN, _CV, _LOWER, _UPPER = (f"intensity{end}" for end in ("", "_cv", "_lower", "_upper"))


def intensity_columns(
    model: CheckedFit, cells: pd.DataFrame, fitted_row: Indices, threshold: float
) -> pd.DataFrame:
    """Return the columns of cells that have every covariate. ``fitted_row`` is −1 for a new one."""
    is_new, rows = fitted_row < 0, fitted_row[fitted_row >= 0]
    change, error = np.zeros((2, len(model.frame)))
    change[rows], error[rows] = model.fit.contrast(model.frame.iloc[rows], cells[~is_new])
    counted = _counted(model, threshold * np.exp(-change))
    parts = [_changed(counted, change, error).iloc[rows].set_axis(cells.index[~is_new])]
    if is_new.any():
        parts.append(_uncounted(model, cells[is_new], threshold, counted[_MEAN].max()))
    columns = pd.concat(parts).reindex(cells.index)
    mean = columns[_MEAN]
    return columns.assign(
        **{_LOWER: columns[_LOWER].clip(None, mean), _UPPER: columns[_UPPER].clip(mean)}
    )


def _counted(model: CheckedFit, threshold: Array) -> pd.DataFrame:
    others, km2 = model.residuals[0], model.frame[AREA].to_numpy()
    prediction = model.fit.predict(model.frame)
    columns = _lognormal(model, prediction, threshold)
    if model.fields:
        columns[[_MEAN, _CV, _LOWER, _UPPER, "exceedance"]] = np.transpose(
            _given_own_counts(model, prediction, threshold)
        )
        columns[f"field{FROM_OTHERS}"] += others.mean - np.log(km2) - prediction.mean
    columns[_MEAN] = _summing_to(others.y.sum(), columns[_MEAN] * km2, columns[_CV]) / km2
    return columns


def _summing_to(total: float, means: pd.Series, cv: pd.Series) -> pd.Series:
    """Tilt the cells' posteriors until their means sum to the count, as exact ones would.

    A cell moves by its variance, so one whose own count is large stays where it is.

    >>> _summing_to(101, pd.Series([100.0, 2.0]), pd.Series([0.001, 1.0])).round(2).tolist()
    [100.0, 1.0]
    """
    give, tilt = means * cv**2, 0.0
    for _ in range(20):
        tilted = means * np.exp(-tilt * give)
        tilt += np.log(tilted.sum() / total) * tilted.sum() / (tilted @ give)
    return tilted


def _changed(columns: pd.DataFrame, change: Array, error: Array) -> pd.DataFrame:
    """Move the log intensity by a change in the covariates' effects, which has its own error."""
    if not change.any():
        return columns
    mean = columns[_MEAN]
    down, up = (np.hypot(np.log(columns[end] / mean), Z95 * error) for end in (_LOWER, _UPPER))
    mean = mean * np.exp(change)
    limits = {_LOWER: mean * np.exp(-down), _UPPER: mean * np.exp(up)}
    return columns.assign(**{_MEAN: mean, _CV: np.hypot(columns[_CV], error)}, **limits)


def _lognormal(model: CheckedFit, prediction: Prediction, threshold: Array | float) -> pd.DataFrame:
    intensity = expected_count(model.fit.counts[0], prediction)
    score = (prediction.mean - np.log(threshold)) / np.sqrt(prediction.variance)
    return pd.DataFrame(
        {
            _MEAN: intensity.mean,
            _CV: intensity.cv,
            _LOWER: intensity.lower,
            _UPPER: intensity.upper,
            "exceedance": special.ndtr(score),
            # The field is the model's only random effect.
            "field": prediction.effects_mode,
            "field_sd": np.sqrt(prediction.given_variance),
            f"field{FROM_OTHERS}": prediction.effects_mode + prediction.mean - prediction.mode,
        }
    )


def _given_own_counts(model: CheckedFit, prediction: Prediction, threshold: Array) -> list[Array]:
    others, km2 = model.residuals[0], model.frame[AREA].to_numpy()
    # The parameters' uncertainty widens the prediction from the other cells, and moves it away from
    # the cell's own count by as much as that count will then pull it back.
    given = prediction.given_variance
    widening = 1 + (prediction.variance - given) * others.variance / given**2
    own = prediction.mean + np.log(km2)
    rate = CountedRate(others.y, own + (others.mean - own) * widening, others.variance * widening)
    mean, cv = rate.mean_and_cv()
    lower, upper = (rate.quantile(score) / km2 for score in (-Z95, Z95))
    return [mean / km2, cv, lower, upper, rate.chance_above(threshold * km2)]


def _uncounted(
    model: CheckedFit, cells: pd.DataFrame, threshold: float, highest: float
) -> pd.DataFrame:
    """Predict cells that have no count of their own.

    Among colonies the field's variance is huge, and a lognormal mean is nearly all upper tail, far
    beyond any colony. So the tail stops at the highest counted cell, and the level is that at which
    the counted cells, each predicted from the others, sum to their count (Duan 1983).
    """
    others, km2 = model.residuals[0], model.frame[AREA].to_numpy()
    prediction = model.fit.predict(cells)
    # What the covariates alone make of a cell is no tail, but far above all counts it is a guess.
    explained = np.exp(prediction.mode - prediction.effects_mode)
    cap = np.maximum(highest, explained)
    unseen = _capped_mean(others.mean - np.log(km2), others.variance, highest)
    mean = _capped_mean(prediction.mean, prediction.variance, cap)
    square = _capped_mean(2 * prediction.mean, 4 * prediction.variance, cap**2)
    columns = _lognormal(model, prediction, threshold).set_axis(cells.index)
    columns[_MEAN] = mean * others.y.sum() / (unseen @ km2)
    columns[_CV] = np.sqrt(np.maximum(square / mean**2 - 1, 0))
    columns.loc[explained > _WILD_FACTOR * highest, :"exceedance"] = np.nan
    return columns


def _capped_mean(mean: Array, variance: Array, cap: Array | float) -> Array:
    """Return the mean of the lesser of ``cap`` and a lognormal variable.

    >>> _capped_mean(np.zeros(2), np.array([1e-9, 1e9]), 10.0).round(2)
    array([1., 5.])
    """
    spread = np.sqrt(np.maximum(variance, 1e-12))
    score = (np.log(cap) - mean) / spread
    below = np.exp(mean + variance / 2 + special.log_ndtr(score - spread))
    return below + cap * special.ndtr(-score)
