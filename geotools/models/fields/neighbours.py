"""A sparse field for any sites: each depends on its nearest earlier ones (Vecchia 1988)."""

import numpy as np
from scipy.sparse.linalg import spsolve_triangular
from scipy.spatial import KDTree

from geotools.core.nearest import nearest
from geotools.core.threads import in_threads
from geotools.models.effect_priors import Precision, Prior
from geotools.models.fields.correlation import Kind
from geotools.models.fields.kriging import in_batches
from geotools.models.hyper import Array, Indices
from geotools.models.structures import as_matrix, links, places_in

# The Matérn field is smoother, so near sites screen off less of the far ones.
NEIGHBOURS: dict[Kind, int] = {"exponential": 10, "matern": 14}


class NeighbourField(Prior):
    """Q = B'B, where the triangular B takes the field to its independent innovations."""

    locations: Array

    def __init__(self, kind: Kind, sites: Array) -> None:
        self.locations = sites[coarse_to_fine(sites)]
        neighbours = earlier_neighbours(self.locations, NEIGHBOURS[kind])
        self._batches = in_batches(
            lambda batch: batch, kind, self.locations, self.locations, neighbours
        )
        self._members = np.column_stack([neighbours, np.arange(len(sites))])
        super().__init__(links(as_matrix(np.ones(self._members.shape), self._members, len(sites))))
        # A missing neighbour has no weight, so any place will do for it.
        members = np.where(self._members < 0, self._members[:, -1:], self._members)
        self._places = places_in(self.structure, members[:, :, None], members[:, None, :])
        entries = self.structure.tocoo()
        self._mirrored = places_in(self.structure, entries.col, entries.row)

    def precision(self, scale: float) -> Precision:
        batches = in_threads(lambda batch: batch.innovations_and_slopes(scale), self._batches)
        innovations, slopes = (np.hstack(parts).T.copy() for parts in zip(*batches, strict=True))
        own = innovations[:, -1]
        half_slope = self._product(innovations, slopes)

        def solve(right: Array) -> Array:
            unit = as_matrix(innovations / own[:, None], self._members, self.size)
            inner = spsolve_triangular(unit.T, right, lower=False, unit_diagonal=True)
            return spsolve_triangular(unit, inner / own**2, unit_diagonal=True)

        return Precision(
            self.matrix(self._product(innovations, innovations)),
            2 * float(np.log(own).sum()),
            self.matrix(half_slope + half_slope[self._mirrored]),
            2 * float((slopes[:, -1] / own).sum()),
            solve,
        )

    def _product(self, first: Array, second: Array) -> Array:
        """Return the values of A'B, for two matrices with an entry at each of the members."""
        products = np.einsum("ni,nj->nij", first, second).ravel()
        return np.asarray(np.bincount(self._places, products), float)


def coarse_to_fine(sites: Array) -> Indices:
    """Return an order in which the first sites span the area and later ones fill its gaps."""
    shifted = (sites - sites.min(axis=0)) / (np.ptp(sites, axis=0).max() * (1 + 1e-9) or 1)
    level = np.full(len(sites), 31)
    for depth in range(31):
        box, within = np.divmod(shifted * 2**depth, 1)
        key = box.astype(np.int64) @ [2**depth, 1]
        # A box's site is one that a coarser level chose, or else the one nearest to its centre.
        order = np.lexsort((np.hypot(*(within - 0.5).T), level, key))
        chosen = order[np.diff(key[order], prepend=-1) > 0]
        level[chosen] = np.minimum(level[chosen], depth)
        if len(chosen) == len(sites):
            break
    return np.lexsort((np.random.default_rng(0).permutation(len(sites)), level))


def earlier_neighbours(sites: Array, count: int, first: int = 0) -> Indices:
    """Return the nearest earlier sites of each from ``first`` on, with −1 where there are few."""
    parts = []
    start = first
    while start < len(sites):
        # Two thirds of the tree precede each site asked about, so enough are all but sure to.
        stop = min(max(start * 3 // 2, start + 3 * count), len(sites))
        found = nearest(KDTree(sites[:stop]), sites[start:stop], 3 * count)[1]
        later = found >= np.arange(start, stop)[:, None]
        earliest = np.argsort(later, axis=1, kind="stable")[:, :count]
        parts.append(np.take_along_axis(np.where(later, -1, found), earliest, axis=1))
        start = stop
    return np.concatenate(parts)
