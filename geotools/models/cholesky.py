"""A multifrontal Cholesky factorisation with a selected inverse, on LAPACK's dense blocks.

No library with wheels offers the selected inverse, which gives every variance and trace that
the Laplace fit needs at the cost of one more factorisation.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from geotools.models.dissection import dissect
from geotools.models.hyper import Array, Indices
from geotools.models.structures import links, places_in


class Pattern:
    """Where a symmetric matrix may be non-zero. A matrix is then a vector of values on it."""

    def __init__(self, structure: sparse.sparray, locations: Array) -> None:
        self.structure = sparse.csr_array(structure)
        self.structure.sum_duplicates()
        self.locations = locations
        self.size = self.structure.shape[0]
        self.order, self.fronts = dissect(self.structure, locations)
        self.rank = np.argsort(self.order)
        entries = self.structure.tocoo()
        self._place_entries(self.rank[entries.row], self.rank[entries.col])
        self._in_parent = {
            child: (front.positions(self.fronts[child].boundary), front.size)
            for front in self.fronts
            for child in front.children
        }

    def _place_entries(self, rows: Indices, columns: Indices) -> None:
        """Find each entry's front, and its place in that front's lower triangle."""
        earlier, later = np.minimum(rows, columns), np.maximum(rows, columns)
        by_front = np.argsort(earlier, kind="stable")
        limits = np.searchsorted(earlier[by_front], [front.stop for front in self.fronts])
        self.entries = []
        for front, own in zip(self.fronts, np.split(by_front, limits), strict=False):
            flat = front.positions(later[own]) * front.size + earlier[own] - front.start
            self.entries.append((own, flat))

    def in_parent(self, child: int) -> Indices:
        """Return the flat places, in its parent's matrix, of a front's boundary block."""
        positions, size = self._in_parent[child]
        return np.add.outer(positions * size, positions).ravel()

    def products(self, design: sparse.csr_array) -> sparse.csr_array:
        """Return the map M for which ``w @ M`` is Z'WZ and ``M @ S`` the diagonal of ZSZ'.

        The pattern must link the nodes of each row of the design Z.
        """
        counts = np.diff(design.indptr).astype(np.intp)
        row_starts = np.concatenate([[0], np.cumsum(counts**2)])
        row = np.repeat(np.arange(len(counts)), counts**2)
        pair = np.divmod(np.arange(row_starts[-1]) - row_starts[row], counts[row])
        first, second = pair + design.indptr[row]
        places = places_in(self.structure, design.indices[first], design.indices[second])
        parts = (design.data[first] * design.data[second], places, row_starts)
        return sparse.csr_array(parts, shape=(len(counts), self.structure.nnz))

    def widened(self, design: sparse.csr_array) -> "Pattern":
        """Return the pattern that also links the nodes of each row of a design."""
        structure = self.structure.astype(bool) + links(design)
        return self if structure.nnz == self.structure.nnz else Pattern(structure, self.locations)


class Cholesky:
    """A positive definite matrix A, factorised. Raises ``LinAlgError`` for any other.

    Read A as a precision. Each front keeps the distribution of its own nodes given its boundary:
    their covariance, and their regression on the boundary.
    """

    def __init__(self, pattern: Pattern, values: Array) -> None:
        self.pattern = pattern
        self.values = values
        self._steps: list[tuple[slice, Indices, Array, Array]] = []
        diagonal = np.empty(pattern.size)
        updates: dict[int, Array] = {}
        for number, front in enumerate(pattern.fronts):
            own, flat = pattern.entries[number]
            entries = np.zeros(front.size**2)
            entries[flat] = values[own]
            for child in front.children:
                np.add.at(entries, pattern.in_parent(child), updates.pop(child))
            matrix = entries.reshape(front.size, front.size)
            nodes, count = slice(front.start, front.stop), front.stop - front.start
            root, failed = lapack.dpotrf(matrix[:count, :count], lower=True)
            if failed:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            diagonal[nodes] = root.diagonal()
            inverse = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
            below = matrix[count:, :count] @ inverse.T
            updates[number] = _less_square(matrix[count:, count:], below).ravel()
            self._steps.append((nodes, front.boundary, inverse.T @ inverse, below @ -inverse))
        self.log_determinant = 2 * float(np.log(diagonal).sum())

    def solve(self, right: Array) -> Array:
        """Return A⁻¹b for a vector, or for each column of a matrix."""
        if right.size == 0:
            return right
        x = right[self.pattern.order]
        for nodes, boundary, covariance, regression in self._steps:
            own = x[nodes]
            x[boundary] += regression.dot(own)
            x[nodes] = covariance.dot(own)
        return self._regressed(x)

    def colour(self, noise: Array) -> Array:
        """Turn white noise into draws with the covariance A⁻¹, overwriting it."""
        for (nodes, *_), root in zip(self._steps, self._roots, strict=True):
            noise[nodes] = root.dot(noise[nodes])
        return self._regressed(noise)

    def _regressed(self, x: Array) -> Array:
        for nodes, boundary, _, regression in reversed(self._steps):
            x[nodes] += regression.T.dot(x.take(boundary, axis=0))
        return x[self.pattern.rank]

    @cached_property
    def _roots(self) -> list[Array]:
        return [np.linalg.cholesky(covariance) for _, _, covariance, _ in self._steps]

    @cached_property
    def selected_inverse(self) -> Array:
        """The values of A⁻¹ on the pattern, by Takahashi's recursion from the last front down."""
        pattern = self.pattern
        values = np.empty_like(self.values)
        from_parent: dict[int, Array] = {}
        for number in reversed(range(len(pattern.fronts))):
            front, (*_, covariance, regression) = pattern.fronts[number], self._steps[number]
            outer, count = regression.shape
            later = from_parent.pop(number, np.zeros(0)).reshape(outer, outer)
            matrix = np.empty((front.size, front.size))
            matrix[count:, :count] = cross = later @ regression
            np.add(covariance, regression.T @ cross, out=matrix[:count, :count])
            own, flat = pattern.entries[number]
            values[own] = matrix.take(flat)
            if front.children:
                matrix[:count, count:] = cross.T
                matrix[count:, count:] = later
            for child in front.children:
                from_parent[child] = matrix.take(pattern.in_parent(child))
        return values


def _less_square(matrix: Array, factor: Array) -> Array:
    """Return M − FF' in the lower triangle, which is half the work of the whole."""
    if not matrix.size:
        return matrix
    return blas.dsyrk(-1.0, factor.T, 1.0, matrix.copy().T, trans=True, overwrite_c=True).T
