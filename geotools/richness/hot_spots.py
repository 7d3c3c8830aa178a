"""Which places the data inform, and which of those are credibly richer than their area."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geotools.core.nearest import nearest
from geotools.models.covariance import contrast_variance
from geotools.models.fields.correlation import correlation
from geotools.models.fitted import Z95
from geotools.models.hyper import NIL_VARIANCE, Array
from geotools.richness.fitting import CheckedFit, X, Y
from geotools.richness.forecast import Forecast

_INFORMED_CORRELATION = 0.75


def informed(model: CheckedFit, places: pd.DataFrame) -> np.ndarray:
    """Return where a visit lies, or so near that the field's correlation is 0.75 or more."""
    estimates = model.fit.hyperparameters
    # The scale of a field with no variance is arbitrary.
    if not model.fields or estimates["variance"].estimate < NIL_VARIANCE:
        return _visited(model, places)
    field = model.fields[0]
    ratio = field.distance_to_data(places) / estimates["scale"].estimate
    return _visited(model, places) | (correlation(field.term.kind, ratio) >= _INFORMED_CORRELATION)


def _visited(model: CheckedFit, places: pd.DataFrame) -> np.ndarray:
    """Return which places are the nearest to a visit, and as near as a square cell's corner."""
    points = places[[X, Y]].to_numpy()
    tree = KDTree(points)
    distance, place = nearest(tree, model.frame[[X, Y]].drop_duplicates().to_numpy())
    # A single place has no spacing.
    spacing = np.nan_to_num(nearest(tree, points[place], [2])[0][:, 0], posinf=1.0)
    return np.isin(np.arange(len(points)), place[distance <= spacing * np.sqrt(0.5)])


def richer_than_area(forecast: Forecast, inside: Array) -> np.ndarray:
    """Return where the 95% interval of a place's richness over its area's mean lies above 1."""
    shares, variance = inside / inside.sum(), np.zeros(len(inside))
    for part, slope in forecast.slopes():
        fields, eta = [field.name for field in part.model.fields], part.expected.predictor
        contrast = contrast_variance(part.model.fit, forecast.places, fields, eta, shares)
        variance += slope**2 * contrast
    mean = forecast.mean
    return np.log(mean / (shares @ mean)) > Z95 * np.sqrt(variance) / mean
