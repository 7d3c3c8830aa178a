"""The posterior precision H = Q + Z'WZ of the random effects, factorised.

Its sparse block has a Cholesky factor, and its dense border a Schur complement.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from geotools.models.cholesky import Cholesky
from geotools.models.design import Design, Weights
from geotools.models.hyper import Array
from geotools.models.structures import values_on, with_values

# Rows that weigh more effects than this are cheaper to solve for than to look up.
_WIDEST_ROW = 60


class Curvature:
    def __init__(self, design: Design, in_block: Array, in_border: Array, weight: Array) -> None:
        """The prior precision is given as values on the pattern, and the border's diagonal."""
        self._design, self._size = design, design.pattern.size
        self.block = Cholesky(design.pattern, in_block + weight @ design.products)
        products = design.weights.transposed_times(weight[:, None] * design.weights.border)
        cross, corner = products[: self._size], products[self._size :]
        self._coupling = self.block.solve(cross)
        schur = corner + np.diag(in_border) - cross.T @ self._coupling
        root = np.linalg.cholesky(schur)
        self._border_root = np.linalg.inv(root).T
        self.log_determinant = self.block.log_determinant + 2 * np.log(root.diagonal()).sum()

    @cached_property
    def _low_rank(self) -> Array:
        """F, such that H⁻¹ is the block's own inverse plus FF'."""
        return np.vstack([-self._coupling @ self._border_root, self._border_root])

    def solve(self, right: Array) -> Array:
        """Return H⁻¹b."""
        answer = self._low_rank @ (self._low_rank.T @ right)
        answer[: self._size] += self.block.solve(right[: self._size])
        return answer

    def colour(self, noise: Array) -> Array:
        """Turn white noise into draws with the covariance H⁻¹."""
        answer = self._low_rank @ noise[self._size :]
        answer[: self._size] += self.block.colour(noise[: self._size].copy())
        return answer

    def trace(self, matrix: sparse.csr_array, effects: slice) -> float:
        """Return the trace of H⁻¹M, for a matrix M on one term's effects."""
        low_rank = self._low_rank[effects]
        trace = np.vdot(low_rank, matrix @ low_rank)
        if effects.start < self._size:
            trace += self.block.selected_inverse[self._design.places[effects.start]] @ matrix.data
        return float(trace)

    def variances(self, weights: Weights) -> Array:
        """Return the diagonal of ZH⁻¹Z' for the fitted rows or for any others."""
        spread = weights.times(self._low_rank)
        return self._block_variances(weights.block) + np.vecdot(spread, spread)

    def _block_variances(self, rows: sparse.csr_array) -> Array:
        if rows is self._design.weights.block:
            return self._design.products @ self.block.selected_inverse
        pattern, factor = self.block.pattern, self.block
        widest = np.diff(rows.indptr).max(initial=0)
        if widest > _WIDEST_ROW:
            dense = (part.toarray() for part in _batches(rows, pattern.size))
            return np.concatenate([np.vecdot(z, factor.solve(z.T).T) for z in dense])
        if (wider := pattern.widened(rows)) is not pattern:
            matrix = with_values(pattern.structure, factor.values)
            factor = Cholesky(wider, values_on(wider.structure, matrix))
        inverse = with_values(wider.structure, factor.selected_inverse)
        batches = _batches(rows, 30 * int(widest))
        return np.concatenate([((part @ inverse) * part).sum(axis=1) for part in batches])


def _batches(rows: sparse.csr_array, cost_of_row: int) -> list[sparse.csr_array]:
    step = max(4_000_000 // max(cost_of_row, 1), 1)
    return [rows[start : start + step] for start in range(0, max(rows.shape[0], 1), step)]
