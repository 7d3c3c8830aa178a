"""The exact field: the inverse of the sites' whole correlation matrix."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from geotools.models.effect_priors import Precision, Prior
from geotools.models.fields.correlation import JITTER, Distances, Kind
from geotools.models.hyper import Array


class ExactField(Prior):
    locations: Array

    def __init__(self, kind: Kind, sites: Array) -> None:
        super().__init__(sparse.csr_array(np.ones((len(sites), len(sites)), bool)))
        self.locations = sites
        self._kind = kind
        self._distances = Distances(kind, cdist(sites, sites))

    def precision(self, scale: float) -> Precision:
        correlation, inverse, log_determinant = self._inverted(scale)
        relative_slope = inverse @ self._distances.slope(scale)
        return Precision(
            self.matrix(inverse.ravel()),
            -log_determinant,
            self.matrix((-relative_slope @ inverse).ravel()),
            -float(np.trace(relative_slope)),
            correlation.dot,
        )

    def krige(self, points: Array, scale: float) -> tuple[sparse.csr_array, Array]:
        """Return the sites' weights for each point, and the variance that they leave."""
        between = Distances(self._kind, cdist(points, self.locations)).correlation(scale)
        weights = between @ self._inverted(scale)[1]
        return sparse.csr_array(weights), np.maximum(1 - (weights * between).sum(axis=1), 0)

    def _inverted(self, scale: float) -> tuple[Array, Array, float]:
        correlation = self._distances.correlation(scale) + JITTER * np.eye(self.size)
        root, failed = lapack.dpotrf(correlation, lower=True)
        if failed:
            raise np.linalg.LinAlgError("The correlation matrix is singular.")
        lower = lapack.dpotri(root, lower=True)[0]
        inverse = lower + np.tril(lower, -1).T
        return correlation, inverse, 2 * float(np.log(root.diagonal()).sum())
