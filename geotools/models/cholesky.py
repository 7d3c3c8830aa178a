"""A multifrontal Cholesky factorisation with a selected inverse, on LAPACK's dense blocks.

No library with wheels offers the selected inverse, which gives every variance and trace that
the Laplace fit needs at the cost of one more factorisation.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from geotools.core.threads import each_in_threads
from geotools.models.dissection import dissect
from geotools.models.hyper import Array, Indices
from geotools.models.structures import links, places_in

# Threads pay once the average front takes so many operations: in smaller ones they queue for the
# interpreter. Two forks deep there are four, which evens out unequal halves.
_WORTH_THREADS, _THREADED_DEPTH = 3e6, 2
# The places of blocks in their parents are kept, unless they would take more than 50 MB.
_MOST_KEPT_PLACES = 6_000_000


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
        self.starts = [0, *accumulate(front.size * front.count for front in self.fronts)]
        self.roots = [number for number in range(len(self.fronts)) if number not in self._in_parent]
        work = sum(front.count * front.size**2 for front in self.fronts)
        self._threaded_depth = _THREADED_DEPTH * (work > _WORTH_THREADS * len(self.fronts))
        self._kept: dict[int, Indices] = {}
        if sum(len(front.boundary) ** 2 for front in self.fronts) < _MOST_KEPT_PLACES:
            self._kept = {child: self.in_parent(child) for child in self._in_parent}

    def _place_entries(self, rows: Indices, columns: Indices) -> None:
        """Find each entry's front, and its place in that front's lower triangle."""
        earlier, later = np.minimum(rows, columns), np.maximum(rows, columns)
        by_front = np.argsort(earlier, kind="stable")
        limits = np.searchsorted(earlier[by_front], [front.stop for front in self.fronts])
        self.entries = []
        for front, own in zip(self.fronts, np.split(by_front, limits), strict=False):
            flat = front.positions(later[own]) * front.width + earlier[own] - front.start
            self.entries.append((own, flat))

    def in_parent(self, child: int) -> Indices:
        """Return the flat places, in its parent's matrix, of a front's boundary block."""
        if child in self._kept:
            return self._kept[child]
        positions, size = self._in_parent[child]
        return np.add.outer(positions * size, positions).ravel()

    def each(self, work: Callable[..., Any], fronts: list[int], depth: int) -> Iterator[Any]:
        """Yield ``work(front, depth)`` for sibling fronts, below so many forks of the tree."""
        onward = partial(work, depth=depth + (len(fronts) > 1))
        return (each_in_threads if depth < self._threaded_depth else map)(onward, fronts)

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
    their covariance, and under it their regression on the boundary.
    """

    def __init__(self, pattern: Pattern, values: Array) -> None:
        self.pattern = pattern
        self.values = values
        # One piece of memory is quicker to get than many, and is given back whole.
        numbers = np.empty(pattern.starts[-1])
        self._blocks = [
            numbers[start:stop].reshape(front.size, front.count)
            for front, (start, stop) in zip(pattern.fronts, pairwise(pattern.starts), strict=True)
        ]
        self._diagonal = np.empty(pattern.size)
        deque(pattern.each(self._eliminate, pattern.roots, 0), maxlen=0)
        self.log_determinant = 2 * float(np.log(self._diagonal).sum())

    def _eliminate(self, number: int, depth: int) -> Array:
        """Eliminate a front after its descendants, and return what they take from its boundary."""
        pattern, front = self.pattern, self.pattern.fronts[number]
        own, flat = pattern.entries[number]
        # Minus the front's matrix, so that what the children take is added as it is.
        entries = np.zeros(front.size * front.width)
        entries[flat] = -self.values[own]
        takings = pattern.each(self._eliminate, front.children, depth)
        for child, taken in zip(front.children, takings, strict=True):
            np.add.at(entries, pattern.in_parent(child), taken)
        matrix, count = entries.reshape(front.size, -1), front.count
        root, failed = lapack.dpotrf(-matrix[:count, :count].T, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        self._diagonal[front.nodes] = root.diagonal()
        inverse = lapack.dtrtri(root, overwrite_c=True)[0]
        below = matrix[count:, :count] @ inverse
        np.matmul(inverse, inverse.T, out=self._blocks[number][:count])
        np.matmul(below, inverse.T, out=self._blocks[number][count:])
        taken = below @ below.T
        if front.children:
            taken += matrix[count:, count:]
        return taken.ravel()

    def solve(self, right: Array) -> Array:
        """Return A⁻¹b for a vector, or for each column of a matrix."""
        if right.size == 0:
            return right
        x = right[self.pattern.order]
        for front, block in zip(self.pattern.fronts, self._blocks, strict=True):
            product = block.dot(x[front.nodes])
            x[front.nodes] = product[: front.count]
            x[front.boundary] += product[front.count :]
        return self._regressed(x)

    def colour(self, noise: Array) -> Array:
        """Turn white noise into draws with the covariance A⁻¹, overwriting it."""
        for front, root in zip(self.pattern.fronts, self._roots, strict=True):
            noise[front.nodes] = root.dot(noise[front.nodes])
        return self._regressed(noise)

    def _regressed(self, x: Array) -> Array:
        for front, block in zip(self.pattern.fronts[::-1], self._blocks[::-1], strict=True):
            x[front.nodes] += block[front.count :].T.dot(x.take(front.boundary, axis=0))
        return x[self.pattern.rank]

    @cached_property
    def _roots(self) -> list[Array]:
        return [np.linalg.cholesky(block[: block.shape[1]]) for block in self._blocks]

    @cached_property
    def selected_inverse(self) -> Array:
        """The values of A⁻¹ on the pattern, by Takahashi's recursion from the last front down."""
        values = np.empty_like(self.values)
        deque(self.pattern.each(partial(self._invert, values, None), self.pattern.roots, 0), 0)
        return values

    def _invert(self, values: Array, parent: Array | None, number: int, depth: int) -> None:
        """Fill in the inverse on a front and its descendants, from that on its parent."""
        pattern, front = self.pattern, self.pattern.fronts[number]
        outer, count = len(front.boundary), front.count
        covariance, regression = self._blocks[number][:count], self._blocks[number][count:]
        later = np.zeros(0) if parent is None else parent.take(pattern.in_parent(number))
        later = later.reshape(outer, outer)
        matrix = np.empty((front.size, front.width))
        cross = np.matmul(later, regression, out=matrix[count:, :count])
        np.add(covariance, regression.T @ cross, out=matrix[:count, :count])
        own, flat = pattern.entries[number]
        values[own] = matrix.take(flat)
        if front.children:
            matrix[:count, count:] = cross.T
            matrix[count:, count:] = later
            del later
            deque(pattern.each(partial(self._invert, values, matrix), front.children, depth), 0)
