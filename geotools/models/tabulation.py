"""A costly likelihood of many rows, read from a table over their distinct counts and η."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.models.hyper import Array

# A quintic through six nodes this far apart keeps eight digits of a function as smooth as exp.
_STEP, _NODES = 0.1, np.arange(-2, 4)
_LAGRANGE = np.linalg.inv(np.vander(_NODES, increasing=True))
# Reading a row from the table costs about a fifth of working it out.
_FEWEST_ROWS, _ROWS_PER_NODE = 2000, 2
_WIDEST = 200


def tabulated(function: Callable[[Array, Array], Array], y: Array, eta: Array) -> Array:
    """Return ``function(y, eta)``, which stacks several smooth results along a first axis.

    >>> eta = np.linspace(-3, 3, 5000)
    >>> read = tabulated(lambda y, eta: np.array([y * np.exp(eta)]), np.ones(1), eta)
    >>> bool(0 < np.abs(read / np.exp(eta) - 1).max() < 1e-8)
    True
    """
    if eta.size < _FEWEST_ROWS or not np.ptp(eta) < _WIDEST:
        return function(y, eta)
    code, counts = pd.factorize(np.broadcast_to(y, eta.shape).ravel())
    steps = eta.ravel() / _STEP
    below = np.floor(steps)
    first, width = below.min() + _NODES[0], int(np.ptp(below)) + len(_NODES)
    interval, distinct = pd.factorize(code * width + (below - first).astype(np.intp))
    nodes, places = np.unique(distinct[:, None] + _NODES, return_inverse=True)
    if _ROWS_PER_NODE * len(nodes) > eta.size:
        return function(y, eta)
    table = function(counts[nodes // width], _STEP * (nodes % width + first))
    powers = np.ones((len(_NODES), eta.size))
    for degree in range(1, len(_NODES)):
        powers[degree] = powers[degree - 1] * (steps - below)
    starts = len(_NODES) * np.arange(eta.size + 1)
    parts = (powers.T @ _LAGRANGE).ravel(), places.take(interval, axis=0).ravel(), starts
    read = sparse.csr_array(parts, shape=(eta.size, len(nodes))) @ table.T
    return np.ascontiguousarray(read.T).reshape(-1, *eta.shape)
