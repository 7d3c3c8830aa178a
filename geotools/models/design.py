"""A model's matrices: free columns made orthogonal, and random effects sparse or dense."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from geotools.models.cholesky import Pattern
from geotools.models.hyper import Array, Indices
from geotools.models.structures import block_places, links
from geotools.models.terms import Columns, Effect, Term, indicators

# Catches shares that sum to 1 after rounding to four decimals, and spares a year and its square.
_ALIASED_EIGENVALUE = 3e-7


class FreeColumns:
    """The intercept and the free columns, without aliased ones, centred and whitened.

    ``to_user`` takes coefficients of ``matrix`` to those of ``names`` in the user's units.
    """

    def __init__(self, groups: Sequence[Columns], frame: pd.DataFrame) -> None:
        self._groups = groups
        names = [name for group in groups for name in group.names]
        raw = self._raw(frame)
        self._mean = raw.mean(axis=0)
        raw -= self._mean
        covariance = raw.T @ raw / len(raw)
        self._kept = _independent(covariance, self._mean)
        self.names = ["intercept", *(names[k] for k in self._kept)]
        self.aliased = [name for k, name in enumerate(names) if k not in self._kept]
        self.spreads = np.sqrt(covariance.diagonal()[self._kept])
        correlation = covariance[np.ix_(self._kept, self._kept)] / np.outer(
            self.spreads, self.spreads
        )
        self._whiten = np.linalg.inv(np.linalg.cholesky(correlation)).T / self.spreads[:, None]
        self.to_user = linalg.block_diag([[1.0]], self._whiten)
        self.to_user[0, 1:] = -self._mean[self._kept] @ self._whiten
        self.matrix = self._whitened(raw)

    def at(self, frame: pd.DataFrame) -> Array:
        return self._whitened(self._raw(frame) - self._mean)

    def _raw(self, frame: pd.DataFrame) -> Array:
        # Column by column in memory, since writing a column across rows is several times slower.
        columns = (group.at(frame).T for group in self._groups)
        return np.vstack([np.zeros((0, len(frame))), *columns]).T

    def _whitened(self, centred: Array) -> Array:
        return np.column_stack([np.ones(len(centred)), centred[:, self._kept] @ self._whiten])


def _independent(covariance: Array, mean: Array) -> list[int]:
    """Return the columns that are neither constant nor fixed by earlier ones."""
    spread = np.sqrt(covariance.diagonal())
    kept: list[int] = []
    for column in np.flatnonzero(spread > 1e-10 * np.abs(mean)):
        tried = [*kept, int(column)]
        correlation = covariance[np.ix_(tried, tried)] / np.outer(spread[tried], spread[tried])
        if np.linalg.eigvalsh(correlation)[0] > _ALIASED_EIGENVALUE:
            kept = tried
    return kept


@dataclass(frozen=True)
class Weights:
    """The matrix Z of rows by random effects: a sparse block, then a narrow dense border."""

    block: sparse.csr_array
    border: Array

    def times(self, effects: Array) -> Array:
        size = self.block.shape[1]
        if not size:
            return self.border @ effects
        product = self.block @ effects[:size]
        return product + self.border @ effects[size:] if self.border.shape[1] else product

    def transposed_times(self, rows: Array) -> Array:
        if not self.block.shape[1]:
            return self.border.T @ rows
        return np.concatenate([self.transposed_block @ rows, self.border.T @ rows])

    @cached_property
    def transposed_block(self) -> sparse.csc_array:
        return self.block.T


class _LookedUp(Weights):
    """Weights whose border repeats a few rows, as a smooth of the day or the hour does.

    Products then run over one sparse matrix, which is a fraction of the border's memory.
    """

    def __init__(self, weights: Weights, lookups: Sequence[tuple[Indices, Array]]) -> None:
        super().__init__(weights.block, weights.border)
        places = (indicators(which, len(rows)) for which, rows in lookups)
        self._places = sparse.hstack([weights.block, *places], format="csr")
        self._transposed = self._places.T
        self._rows = linalg.block_diag(*(rows for _, rows in lookups))

    def times(self, effects: Array) -> Array:
        size = self.block.shape[1]
        return self._places @ np.concatenate([effects[:size], self._rows @ effects[size:]])

    def transposed_times(self, rows: Array) -> Array:
        size, sums = self.block.shape[1], self._transposed @ rows
        return np.concatenate([sums[:size], self._rows.T @ sums[size:]])


class Design:
    """All terms of a model, bound to the rows that are fitted."""

    def __init__(self, terms: Sequence[Term], frame: pd.DataFrame) -> None:
        parts = [term.parts(frame) for term in terms]
        self.terms, self._parts = list(terms), parts
        self.frame = frame[self.reads()]
        self.free = FreeColumns([group for part in parts for group in part.columns], frame)
        effects = [effect for part in parts for effect in part.effects]
        self.effects = sorted(effects, key=lambda effect: not sparse.issparse(effect.design))
        ends = np.cumsum([0, *(effect.prior.size for effect in self.effects)])
        self.slices = [slice(int(a), int(b)) for a, b in pairwise(ends)]
        self.size = int(ends[-1])
        self.weights = stacked([effect.design for effect in self.effects], len(frame))
        in_block = [effect for effect in self.effects if sparse.issparse(effect.design)]
        lookups = [effect.lookup for effect in self.effects if effect.lookup is not None]
        distinct = sum(len(rows) for _, rows in lookups)
        if len(in_block) + len(lookups) == len(self.effects) and 0 < distinct < len(frame) / 3:
            self.weights = _LookedUp(self.weights, lookups)
        structure = links(self.weights.block)
        if in_block:
            priors = [effect.prior.structure.astype(bool) for effect in in_block]
            structure = structure + sparse.block_diag(priors, format="csr")
        self.pattern = Pattern(structure, _locations(in_block))
        self.products = self.pattern.products(self.weights.block)
        # Where each sparse effect's precision stands in the pattern, by the effect's first node.
        self.places = {
            part.start: block_places(self.pattern.structure, effect.prior.structure, part.start)
            for effect, part in zip(in_block, self.slices, strict=False)
        }

    def reads(self, effects: Collection[str] | None = None) -> list[str]:
        """Return the columns that the free part needs, with all effects or these."""
        needed = (
            term.reads
            for term, part in zip(self.terms, self._parts, strict=True)
            if effects is None or part.columns or any(e.name in effects for e in part.effects)
        )
        return list(dict.fromkeys(column for columns in needed for column in columns))


def stacked(designs: Sequence[sparse.csr_array | Array], rows: int) -> Weights:
    """Join effects' designs, which are in the order of ``Design.effects``."""
    block = [sparse.csr_array((rows, 0)), *(d for d in designs if sparse.issparse(d))]
    border = [np.zeros((rows, 0)), *(d for d in designs if not sparse.issparse(d))]
    return Weights(sparse.hstack(block, format="csr"), np.hstack(border))


def _locations(effects: Sequence[Effect]) -> Array:
    """Place every effect for the dissection: a group lies at the mean place of its rows."""
    # Two fields can share only the ground's own coordinates.
    is_alone = sum(effect.prior.locations is not None for effect in effects) == 1
    known = [effect.prior.layout if is_alone else effect.prior.locations for effect in effects]
    of_rows = [e.design @ at for e, at in zip(effects, known, strict=True) if at is not None]
    if effects and not of_rows:
        # With no field, the levels of the last effect serve as places along a line.
        last = effects[-1]
        of_rows = [(last.design.astype(bool) @ np.arange(last.prior.size))[:, None] * np.ones(2)]
    locations: list[Array] = [np.zeros((0, 2))]
    for effect, at in zip(effects, known, strict=True):
        if at is None:
            member = effect.design.astype(bool).T
            at = member @ of_rows[0] / np.maximum(member.sum(axis=1), 1)[:, None]
        locations.append(at)
    return np.vstack(locations)
