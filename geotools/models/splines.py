"""Cubic splines as terms. Beyond the fitted range, each stays at its value at the end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geotools.models.effect_priors import Independent
from geotools.models.hyper import Array, Indices, variance
from geotools.models.terms import Columns, ColumnTerm, Effect, Parts


@dataclass(frozen=True)
class Spline(ColumnTerm):
    """An unpenalised spline whose inner knots are given, and lie inside the column's range."""

    knots: Sequence[float]

    def parts(self, frame: pd.DataFrame) -> Parts:
        low, high = _range(frame, self.column)
        knots = np.concatenate([[low] * 4, np.sort(self.knots), [high] * 4])
        names = [f"{self.column} spline {number}" for number in range(1, len(knots) - 4)]

        def at(rows: pd.DataFrame) -> Array:
            return _basis(rows[self.column].to_numpy(float), knots)[:, 1:]

        return Parts([Columns(names, at)])


@dataclass(frozen=True)
class Smooth(ColumnTerm):
    """A spline with a penalty on its bends (Eilers and Marx 1996), whose weight is estimated.

    ``df`` is the size of its basis, and so an upper limit. With a ``period`` it is cyclic;
    without, its straight part is the free coefficient ``column``.
    """

    df: int
    period: float | None = None

    def parts(self, frame: pd.DataFrame) -> Parts:
        low, high = _range(frame, self.column)
        straight = Columns(
            [self.column], lambda rows: rows[self.column].to_numpy(float).clip(low, high)[:, None]
        )
        if frame[self.column].nunique() < 3:
            return Parts([straight])
        return Parts([] if self.period else [straight], [_Bends(self, frame)])


class _Bends(Effect):
    """The penalised part of a smooth, turned so that its coefficients are independent."""

    def __init__(self, term: Smooth, frame: pd.DataFrame) -> None:
        self._term, self.name = term, f"{term.column}_smooth"
        size = max(term.df, 4)
        identity = np.eye(size)
        if term.period:
            low, high, pieces, free = 0.0, term.period, size, 1
            bends = np.roll(identity, 1, axis=0) - 2 * identity + np.roll(identity, -1, axis=0)
        else:
            (low, high), pieces, free = _range(frame, term.column), size - 3, 2
            bends = np.diff(identity, 2, axis=0)
        self._knots = low + (high - low) * np.arange(-3, pieces + 4) / pieces
        penalties, directions = np.linalg.eigh(bends.T @ bends)
        # Rows of B-splines that differ by a period are one cyclic B-spline.
        self._turn = (directions[:, free:] / np.sqrt(penalties[free:]))[
            np.arange(pieces + 3) % size
        ]
        self._centre = np.zeros(size - free)
        which, distinct = self._distinct_rows(frame)
        share = np.bincount(which) / len(which)
        # Centred and scaled, so that the variance is roughly that of the curve over the data.
        self._centre = share @ distinct
        distinct -= self._centre
        spread = np.sqrt(share @ np.vecdot(distinct, distinct))
        self._turn, self._centre = self._turn / spread, self._centre / spread
        self.lookup = which, distinct / spread
        self.design = self.lookup[1][which]
        self.prior = Independent(size - free)
        self.hypers = (variance(f"{self.name}_variance", 0.1),)

    def at(self, frame: pd.DataFrame, scale: float) -> tuple[Array, Array]:
        which, distinct = self._distinct_rows(frame)
        return distinct[which], np.zeros(len(frame))

    def _distinct_rows(self, frame: pd.DataFrame) -> tuple[Indices, Array]:
        which, values = pd.factorize(frame[self._term.column].to_numpy(float))
        if self._term.period:
            values = values % self._term.period
        return which, _basis(values, self._knots) @ self._turn - self._centre


def _range(frame: pd.DataFrame, column: str) -> tuple[float, float]:
    return float(frame[column].min()), float(frame[column].max())


def _basis(values: Array, knots: Array) -> Array:
    # Slow to import, and most models have no spline.
    from scipy.interpolate import BSpline

    return BSpline.design_matrix(values.clip(knots[3], knots[-4]), knots, 3).toarray()
