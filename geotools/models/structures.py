"""Sparse matrices that share a structure, so that each is only a vector of values."""

import numpy as np
from scipy import sparse

from geotools.models.hyper import Array, Indices


def with_values(structure: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, structure.indices, structure.indptr), structure.shape)


def places_in(structure: sparse.csr_array, rows: Indices, columns: Indices) -> Indices:
    """Return where entries stand among a structure's values. It must hold them all."""
    rows, columns = (axis.ravel() for axis in np.broadcast_arrays(rows, columns))
    if not rows.size:
        return np.zeros(0, np.intp)
    return with_values(structure, np.arange(structure.nnz))[rows, columns]


def block_places(structure: sparse.csr_array, block: sparse.csr_array, start: int = 0) -> Indices:
    """Return the places of the entries of a diagonal block that begins at node ``start``."""
    entries = block.tocoo()
    return places_in(structure, entries.row + start, entries.col + start)


def values_on(structure: sparse.csr_array, matrix: sparse.csr_array) -> Array:
    """Return a matrix's values on a structure that holds its own."""
    values = np.zeros(structure.nnz)
    values[block_places(structure, matrix)] = matrix.data
    return values


def links(design: sparse.csr_array) -> sparse.csr_array:
    """Return which nodes share a row of a design, stored zeros included."""
    used = with_values(design, np.ones(design.nnz, bool))
    # The product is symmetric, so converting it gives the same matrix with sorted indices.
    return (used.T @ used).tocsr()


def as_matrix(weights: Array, columns: Indices, width: int) -> sparse.csr_array:
    """Return each row's weights in its columns, less those that are −1."""
    real = columns >= 0
    starts = np.concatenate([[0], np.cumsum(real.sum(axis=1))])
    # SciPy's triangular solver takes only 32-bit indices before version 1.17.1.
    parts = (weights[real], columns[real].astype(np.int32), starts.astype(np.int32))
    return sparse.csr_array(parts, shape=(len(weights), width))
