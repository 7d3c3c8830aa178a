"""A random walk over time, as a term."""

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.core.errors import FitError
from geotools.models.effect_priors import Precision, Prior
from geotools.models.hyper import Array, variance
from geotools.models.structures import as_matrix
from geotools.models.terms import ColumnTerm, Effect, Parts


class Walk(ColumnTerm):
    """A level that takes independent steps, with ``column_walk_variance`` for each unit of time.

    It is 0 at the median time. Times may be uneven; before and after them it wanders on.
    """

    def parts(self, frame: pd.DataFrame) -> Parts:
        return Parts(effects=[_Steps(self.column, frame)])


class _Steps(Effect):
    def __init__(self, column: str, frame: pd.DataFrame) -> None:
        self._column, self.name = column, f"{column}_walk"
        self._times = times = np.unique(frame[column].to_numpy(float))
        if len(times) < 3:
            raise FitError(f"A random walk needs three values of {column!r} or more.")
        anchor = np.searchsorted(times, frame[column].quantile(0.5, interpolation="lower"))
        self._node = np.insert(np.arange(len(times) - 1), anchor, -1)
        self.prior = _Increments(np.diff(times), self._node >= 0)
        self.design = self.at(frame, 0.0)[0]
        self.hypers = (variance(f"{self.name}_variance", 0.1, unit=np.ptp(times) / 4),)

    def at(self, frame: pd.DataFrame, scale: float) -> tuple[sparse.csr_array, Array]:
        times, wanted = self._times, frame[self._column].to_numpy(float)
        inside = wanted.clip(times[0], times[-1])
        before = np.minimum(np.searchsorted(times, inside, side="right") - 1, len(times) - 2)
        gap = np.diff(times)[before]
        share = (inside - times[before]) / gap
        weights = np.column_stack([1 - share, share])
        nodes = np.where(weights > 0, self._node[before[:, None] + [0, 1]], -1)
        # Between two times the walk is a Brownian bridge.
        left = gap * share * (1 - share) + np.abs(wanted - inside)
        return as_matrix(weights, nodes, self.prior.size), left


class _Increments(Prior):
    def __init__(self, gaps: Array, free: np.ndarray) -> None:
        shape = len(gaps), len(free)
        steps = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=shape, format="csc")[:, free]
        super().__init__(sparse.csr_array(steps.T @ sparse.diags_array(1 / gaps) @ steps))
        self._log_determinant = -float(np.log(gaps).sum())

    def precision(self, scale: float) -> Precision:
        return Precision(self.structure, self._log_determinant)
