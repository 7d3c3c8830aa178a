"""The posterior covariance between the predictions of many places, without its matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from geotools.models.fields.kriging import krige
from geotools.models.fields.neighbours import NEIGHBOURS, coarse_to_fine, earlier_neighbours
from geotools.models.fields.term import FieldEffect
from geotools.models.fitted import Fit, Prediction
from geotools.models.hyper import Array


class JointCovariance:
    """Multiplies by the covariance of the linear predictor, in time linear in the places.

    It has three parts: that of the parameters, through ``jacobian``; that of the fields at their
    nodes; and what the fields do between their nodes.
    """

    def __init__(
        self, fit: Fit, places: pd.DataFrame, fields: Sequence[FieldEffect], jacobian: Array
    ) -> None:
        self._fit, self._jacobian = fit, jacobian
        self._weights, left = fit.rows(places, [field.name for field in fields])
        self._between = [_Between(fit, field, places, left > 0) for field in fields if left.any()]

    def times(self, columns: Array) -> Array:
        fit, weights = self._fit, self._weights
        product = self._jacobian @ (fit.covariance @ (self._jacobian.T @ columns))
        product += weights.times(fit.optimum.curvature.solve(weights.transposed_times(columns)))
        for between in self._between:
            product[between.rows] += between.times(columns[between.rows])
        return product


def contrast_variance(
    fit: Fit, places: pd.DataFrame, effects: Sequence[str], predictor: Prediction, shares: Array
) -> Array:
    """Return the variance of each place's η less the mean η, in which places have these shares.

    What the fields do between their nodes is taken not to move that mean.
    """
    weights = fit.rows(places, effects)[0]
    with_mean = weights.times(fit.optimum.curvature.solve(weights.transposed_times(shares)))
    with_mean += predictor.jacobian @ (fit.covariance @ (shares @ predictor.jacobian))
    return np.maximum(predictor.variance - 2 * with_mean + shares @ with_mean, 1e-12)


class _Between:
    """A field's covariance at other places given its nodes, from nearest earlier neighbours."""

    def __init__(
        self, fit: Fit, field: FieldEffect, places: pd.DataFrame, off_node: np.ndarray
    ) -> None:
        variance, scale = (fit.hyperparameters[hyper.name].estimate for hyper in field.hypers)
        points, nodes = field.points(places[off_node]), field.prior.locations
        order = coarse_to_fine(points)
        self.rows = np.flatnonzero(off_node)[order]
        both, kind = np.vstack([nodes, points[order]]), field.term.kind
        neighbours = earlier_neighbours(both, NEIGHBOURS[kind] + 5, first=len(nodes))
        weights, left = krige(kind, points[order], both, neighbours, scale)
        innovations = sparse.eye_array(len(points)) - weights[:, len(nodes) :]
        # The matrix is triangular already; SuperLU only serves to solve with it quickly.
        self._factor = splu(innovations.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)
        self._variance = variance * left[:, None]

    def times(self, columns: Array) -> Array:
        return self._factor.solve(self._variance * self._factor.solve(columns, trans="T"))
