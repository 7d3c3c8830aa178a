"""The terms of a linear predictor. Each names columns of a frame that has no missing value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.models.effect_priors import Independent, Prior
from geotools.models.hyper import Array, Hyper, Indices, variance
from geotools.models.structures import as_matrix


@dataclass(frozen=True)
class Columns:
    """Named columns whose coefficients are estimated freely."""

    names: list[str]
    at: Callable[[pd.DataFrame], Array]


class Effect(ABC):
    """Random effects with a normal prior. ``hypers`` are its variance and, if any, its scale."""

    name: str
    prior: Prior
    hypers: tuple[Hyper, ...]
    # The fitted rows' weights on the effects. Only independent effects may have a dense one.
    design: sparse.csr_array | Array
    # Where a dense design has few distinct rows: each row's place among them, and those rows.
    lookup: tuple[Indices, Array] | None = None
    # The name of its groups, if it has a value for each.
    group: str | None = None

    @abstractmethod
    def at(self, frame: pd.DataFrame, scale: float) -> tuple[sparse.csr_array | Array, Array]:
        """Return new rows' weights, and the share of the variance that the effects do not fix."""


@dataclass(frozen=True)
class Parts:
    columns: Sequence[Columns] = ()
    effects: Sequence[Effect] = ()


class Term(ABC):
    """A frozen dataclass of plain values, so that a saved model can hold it."""

    @property
    @abstractmethod
    def reads(self) -> list[str]:
        """The columns that it needs."""

    @abstractmethod
    def parts(self, frame: pd.DataFrame) -> Parts:
        """Return what the term adds to a model of these rows."""


@dataclass(frozen=True)
class ColumnTerm(Term):
    column: str

    @property
    def reads(self) -> list[str]:
        return [self.column]


class Linear(ColumnTerm):
    def parts(self, frame: pd.DataFrame) -> Parts:
        def at(rows: pd.DataFrame) -> Array:
            return rows[self.column].to_numpy(float)[:, None]

        return Parts([Columns([self.column], at)])


class Factor(ColumnTerm):
    """A coefficient ``column[level]`` for each level but the commonest.

    A level that the fit did not see predicts NaN.
    """

    def parts(self, frame: pd.DataFrame) -> Parts:
        counts = frame[self.column].value_counts().sort_index()
        levels = pd.Index(counts[counts > 0].sort_values(ascending=False, kind="stable").index)
        # A single level still gives a column, so that the fit reports it as constant.
        shown = np.arange(len(levels))[1:] if len(levels) > 1 else np.zeros(1, int)

        def at(rows: pd.DataFrame) -> Array:
            code = levels.get_indexer(rows[self.column])[:, None]
            return np.where(code < 0, np.nan, code == shown)

        return Parts([Columns([f"{self.column}[{level}]" for level in levels[shown]], at)])


@dataclass(frozen=True)
class Product(Term):
    """The product of columns: a coefficient for each combination of their levels.

    ``levels`` lists those of each column of labels. The first is the reference and gets no
    coefficient, unless the column is among the ``whole``. Any other label predicts NaN.
    """

    columns: Sequence[str]
    levels: Mapping[str, Sequence[str]]
    whole: Sequence[str] = ()

    @property
    def reads(self) -> list[str]:
        return list(self.columns)

    def parts(self, frame: pd.DataFrame) -> Parts:
        names = [":".join(parts) for parts in product(*map(self._names, self.columns))]
        return Parts([Columns(names, self._at)])

    def _names(self, column: str) -> list[str]:
        if column not in self.levels:
            return [column]
        return [f"{column}[{level}]" for level in self.levels[column][self._first(column) :]]

    def _first(self, column: str) -> int:
        return int(column not in self.whole and len(self.levels[column]) > 1)

    def _at(self, rows: pd.DataFrame) -> Array:
        matrix = np.ones((len(rows), 1))
        for column in self.columns:
            if column in self.levels:
                code = pd.Index(self.levels[column]).get_indexer(rows[column])[:, None]
                shown = np.arange(self._first(column), len(self.levels[column]))
                values = np.where(code < 0, np.nan, code == shown)
            else:
                values = rows[column].to_numpy(float)[:, None]
            matrix = np.hstack([earlier[:, None] * values for earlier in matrix.T])
        return matrix


@dataclass(frozen=True)
class Grouped(Term):
    """An intercept for each level of a column and, independent of it, a slope on another.

    The effects are named ``column`` and ``column_slope``, and their variances get ``_variance``.
    A level that the fit did not see, or None, predicts a new draw.
    """

    column: str
    slope: str | None = None
    intercept: bool = True
    # Takes the column's place in the names.
    name: str | None = None

    @property
    def reads(self) -> list[str]:
        return [self.column, *filter(None, [self.slope])]

    def parts(self, frame: pd.DataFrame) -> Parts:
        slopes = [*([None] if self.intercept else []), *filter(None, [self.slope])]
        return Parts(effects=[GroupEffect(frame, self, slope) for slope in slopes])


class GroupEffect(Effect):
    def __init__(self, frame: pd.DataFrame, term: Grouped, slope: str | None) -> None:
        self.column, self.slope, self.group = term.column, slope, term.name or term.column
        self.name = self.group if slope is None else f"{self.group}_{slope}"
        code, levels = pd.factorize(frame[term.column], sort=True)
        self.levels = pd.Index(levels)
        self.prior = Independent(len(levels))
        values = self._values(frame)
        self.design = indicators(code, len(levels), values)
        unit = float(np.mean(values**2)) or 1.0
        self.hypers = (variance(f"{self.name}_variance", 0.1, unit=unit),)

    def at(self, frame: pd.DataFrame, scale: float) -> tuple[sparse.csr_array, Array]:
        code, values = self.levels.get_indexer(frame[self.column]), self._values(frame)
        return indicators(code, len(self.levels), values), np.where(code < 0, values**2, 0.0)

    def _values(self, frame: pd.DataFrame) -> Array:
        return np.ones(len(frame)) if self.slope is None else frame[self.slope].to_numpy(float)


def indicators(code: Indices, count: int, values: Array | None = None) -> sparse.csr_array:
    """Return a matrix with a 1, or a value, in each row's column ``code``; −1 leaves it empty."""
    weights = np.ones(len(code)) if values is None else values
    return as_matrix(weights[:, None], code[:, None], count)
