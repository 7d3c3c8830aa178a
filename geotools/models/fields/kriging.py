"""Regress a field at many points, each on a few nodes of its own."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from geotools.core.threads import Answer, in_threads, slices
from geotools.models.fields.correlation import JITTER, Distances, Kind
from geotools.models.hyper import Array, Indices
from geotools.models.structures import as_matrix

_FAR = 1e30
# So many points' matrices stay in the processor's cache.
_BATCH = 1500


class Neighbourhoods:
    """Points with the nodes that each is regressed on, as complex numbers; −1 is no node.

    The points run along the last axis of every array, so that each step of the algebra is one
    call for all of them: several times faster than LAPACK on each small matrix in turn.
    """

    def __init__(self, kind: Kind, points: Array, nodes: Array, neighbours: Indices) -> None:
        spots = np.vstack([nodes[neighbours.T], points])
        first, second = np.triu_indices(len(spots), k=1)
        distances = np.abs(spots[first] - spots[second])
        missing = np.vstack([neighbours.T < 0, np.zeros(len(points), bool)])
        distances[missing[first] | missing[second]] = _FAR
        self._distances = Distances(kind, distances)
        self._pair = np.zeros((len(spots), len(spots)), np.intp)
        self._pair[first, second] = self._pair[second, first] = np.arange(len(first))

    def innovations(self, scale: float) -> Array:
        """Return the weights, on its nodes and then on itself, that leave a point's own news.

        That is its residual from the regression, scaled to a variance of 1.
        """
        return _innovations(self._root(scale))

    def innovations_and_slopes(self, scale: float) -> tuple[Array, Array]:
        """Return the innovations, and their derivatives in log φ."""
        root = self._root(scale)
        innovations = _innovations(root)
        slope = self._square(self._distances.slope(scale), 0)
        change = _forward(root, np.einsum("ijn,jn->in", slope, innovations))
        change[-1] /= 2
        return innovations, -_backward(root, change)

    def _root(self, scale: float) -> Array:
        """Return the correlations' Cholesky factors, in the lower triangles."""
        root = self._square(self._distances.correlation(scale), 1 + JITTER)
        for j in range(len(root)):
            root[j:, j] -= np.einsum("ikn,kn->in", root[j:, :j], root[j, :j])
            root[j:, j] /= np.sqrt(root[j, j])
        return root

    def _square(self, pairs: Array, diagonal: float) -> Array:
        square = pairs[self._pair]
        np.einsum("jjn->jn", square)[:] = diagonal
        return square


def _innovations(root: Array) -> Array:
    last = np.zeros(root.shape[1:])
    last[-1] = 1
    return _backward(root, last)


def _forward(root: Array, x: Array) -> Array:
    """Return L⁻¹x, overwriting x."""
    for j in range(len(x)):
        x[j] = (x[j] - np.einsum("kn,kn->n", root[j, :j], x[:j])) / root[j, j]
    return x


def _backward(root: Array, x: Array) -> Array:
    """Return L⁻ᵀx, overwriting x."""
    return _forward(root[::-1, ::-1].swapaxes(0, 1), x[::-1])[::-1]


def in_batches(
    work: Callable[[Neighbourhoods], Answer],
    kind: Kind,
    points: Array,
    nodes: Array,
    neighbours: Indices,
) -> list[Answer]:
    """Return what ``work`` makes of each batch of points."""
    spots = nodes @ [1, 1j]

    def of(part: slice) -> Answer:
        return work(Neighbourhoods(kind, points[part] @ [1, 1j], spots, neighbours[part]))

    return in_threads(of, slices(len(points), _BATCH))


def krige(
    kind: Kind, points: Array, nodes: Array, neighbours: Indices, scale: float
) -> tuple[sparse.csr_array, Array]:
    """Return the weights of each point's neighbours among the nodes, and the variance left."""
    batches = in_batches(lambda batch: batch.innovations(scale), kind, points, nodes, neighbours)
    innovations = np.hstack(batches)
    weights = -innovations[:-1] / innovations[-1]
    return as_matrix(weights.T, neighbours, len(nodes)), innovations[-1] ** -2
