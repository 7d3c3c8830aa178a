"""Nested dissection: an order of elimination that keeps a Cholesky factor sparse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from geotools.models.hyper import Array, Indices

# Below this a dense block costs less than the calls that would split it.
_LEAF_SIZE = 80
# From here on, a search for a narrow separator costs less than it saves.
_WORTH_A_SEARCH = 500
_SHARES_TRIED = (0.3, 0.4, 0.5, 0.6, 0.7)


@dataclass
class Front:
    """Nodes ``start:stop`` of the new order, eliminated together as one dense block."""

    start: int
    stop: int
    # The later nodes that the elimination touches.
    boundary: Indices
    children: list[int]

    def positions(self, nodes: Indices) -> Indices:
        """Return where nodes stand in the front's matrix: its own first, then its boundary."""
        later = self.stop + np.searchsorted(self.boundary, nodes)
        return np.where(nodes < self.stop, nodes, later) - self.start

    @cached_property
    def nodes(self) -> slice:
        return slice(self.start, self.stop)

    @cached_property
    def count(self) -> int:
        return self.stop - self.start

    @cached_property
    def size(self) -> int:
        return self.count + len(self.boundary)

    @cached_property
    def width(self) -> int:
        """The columns of its matrix. Only children need those of the boundary."""
        return self.size if self.children else self.count


def dissect(structure: sparse.csr_array, locations: Array) -> tuple[Indices, list[Front]]:
    """Return the nodes in their new order, and the fronts with children before parents.

    ``locations`` guide the cuts: any are valid, and those that follow the links are fast.
    """
    size = structure.shape[0]
    links = sparse.triu(structure, k=1, format="coo")
    groups: list[tuple[Indices, list[int]]] = []
    _split(np.arange(size), links.row.astype(np.intp), links.col.astype(np.intp), locations, groups)
    order = np.concatenate([np.zeros(0, np.intp), *(nodes for nodes, _ in groups)])
    rank = np.argsort(order)
    ordered = structure[order]
    neighbours = rank[ordered.indices]
    fronts: list[Front] = []
    start = 0
    for nodes, children in groups:
        stop = start + len(nodes)
        own = neighbours[ordered.indptr[start] : ordered.indptr[stop]]
        touched = np.concatenate([own, *(fronts[child].boundary for child in children)])
        fronts.append(Front(start, stop, _distinct(touched[touched >= stop]), children))
        start = stop
    return order, fronts


def _distinct(values: Indices) -> Indices:
    # np.unique hashes first, which is several times slower on short runs of integers.
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _split(
    nodes: Indices,
    first: Indices,
    second: Indices,
    locations: Array,
    groups: list[tuple[Indices, list[int]]],
) -> list[int]:
    """Append the groups of these nodes, linked ``first`` to ``second``; return their roots."""
    count = len(nodes)
    if count == 0:
        return []
    if count <= _LEAF_SIZE or len(first) > count**2 / 5:
        groups.append((nodes, []))
        return [len(groups) - 1]

    upper, separator = _cut(locations[nodes], first, second)
    part = np.where(separator, 2, upper).astype(np.int8)
    first_part, second_part = part[first], part[second]
    roots = []
    for side in (0, 1):
        inside = part == side
        renumbered = np.cumsum(inside) - 1
        kept = (first_part == side) & (second_part == side)
        links = renumbered[first[kept]], renumbered[second[kept]]
        roots += _split(nodes[inside], *links, locations, groups)
    if not separator.any():
        return roots
    groups.append((nodes[separator], roots))
    return [len(groups) - 1]


def _cut(locations: Array, first: Indices, second: Indices) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes on one side of a cut, and those whose removal parts the sides."""
    upper, is_large = _upper_half(locations), len(locations) >= _WORTH_A_SEARCH
    if is_large:
        limits = np.quantile(locations, _SHARES_TRIED, axis=0, method="higher")
        sides = (np.ascontiguousarray(locations.T) > limits[..., None]).reshape(-1, len(upper))
        upper = _narrowest(np.vstack([upper, sides]), first, second)
    crossing = upper[first] != upper[second]
    first, second = first[crossing], second[crossing]
    low, high = np.where(upper[first], [second, first], [first, second])
    return upper, (_least_cover if is_large else _quick_cover)(low, high, upper)


def _narrowest(sides: np.ndarray, first: Indices, second: Indices) -> np.ndarray:
    """Return the side that cuts the fewest links for its balance."""
    # With a bit for each side, one pass over the links counts for them all.
    bits = 2 ** np.arange(len(sides), dtype=np.uint16)
    marks = (sides * bits[:, None]).sum(axis=0, dtype=np.uint16)
    cut = marks.take(first) ^ marks.take(second)
    links = np.count_nonzero(cut[cut > 0] & bits[:, None], axis=1)
    share = sides.mean(axis=1)
    costs = np.where(share > 0, links / np.maximum(share * (1 - share), 1e-12), np.inf)
    return sides[costs.argmin()]


def _upper_half(locations: Array) -> np.ndarray:
    count = len(locations)
    ranked = np.sort(locations, axis=0)
    # Quartiles, since a lattice's wide outer nodes would mislead a range.
    axis = np.argmax(ranked[3 * count // 4] - ranked[count // 4])
    upper = locations[:, axis] > ranked[count // 2, axis]
    return upper if upper.sum() > count // 8 else np.arange(count) >= count // 2


def _quick_cover(low: Indices, high: Indices, upper: np.ndarray) -> np.ndarray:
    """Return few nodes that touch every link: the lower ends, or the busier ones if fewer."""
    degree = np.bincount(np.concatenate([low, high]), minlength=len(upper))
    covers = np.zeros((2, len(upper)), bool)
    covers[0, low] = covers[1, np.where(degree[low] >= degree[high], low, high)] = True
    return covers[np.argmin(covers.sum(axis=1))]


def _least_cover(low: Indices, high: Indices, upper: np.ndarray) -> np.ndarray:
    """Return the fewest nodes that touch every link between the sides, by König's theorem."""
    links = sparse.csr_array((np.ones(len(low), bool), (low, high)), shape=2 * upper.shape)
    mate = maximum_bipartite_matching(links, "row")
    # Walk from the unmatched lower nodes: up along any link, and down along the matching.
    reached = ~upper
    reached[mate[mate >= 0]] = False
    while True:
        reached[high[reached[low]]] = True
        mates = mate[reached & upper]
        if reached[mates].all():
            return reached == upper
        reached[mates] = True
