"""The columns on which every species' log odds are regressed, in groups that share a variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from geotools.models.hyper import Array, Indices

# Single precision halves the time and memory of every pass over sites by species.
Matrix: TypeAlias = NDArray[np.float32]
# A field's patterns are split at these counts, from broad to fine.
_BANDS = (0, 4, 16, 64, 10_000)


@dataclass(frozen=True)
class Group:
    """Columns whose coefficients share a variance, with a row for every site.

    ``unseen`` is the variance at each site, for coefficients of variance 1, that the columns lack.
    ``follows_effort`` says that, without repeat visits, what all species share here may be effort.
    """

    name: str
    columns: Array
    unseen: Array | float = 0.0
    follows_effort: bool = False


@dataclass(frozen=True)
class Basis:
    """An intercept and the groups side by side, each with a mean variance of 1 where fitted."""

    names: list[str]
    group: Indices
    columns: Matrix
    unseen: Matrix
    follows_effort: NDArray[np.bool_]

    @classmethod
    def of(cls, groups: Sequence[Group], fitted: NDArray[np.bool_]) -> "Basis":
        names, columns, unseen = ["intercept"], [np.ones((len(fitted), 1))], [0 * fitted]
        follows_effort = [False]
        for group in groups:
            centred = group.columns - group.columns[fitted].mean(axis=0)
            if (variance := (centred[fitted] ** 2).sum(axis=1).mean()) > 1e-10:
                names.append(group.name)
                follows_effort.append(group.follows_effort)
                columns.append(centred / np.sqrt(variance))
                unseen.append(np.broadcast_to(group.unseen / variance, len(fitted)))
        return cls(
            names,
            np.repeat(np.arange(len(names)), [block.shape[1] for block in columns]),
            np.concatenate(columns, axis=1, dtype=np.float32),
            np.array(unseen, np.float32).T,
            np.array(follows_effort),
        )


def gram(columns: Matrix, weights: np.ndarray) -> Array:
    """Return the columns' weighted sums of products."""
    scaled = columns * np.sqrt(weights, dtype=np.float32)[:, None]
    return (scaled.T @ scaled).astype(float)


def field(
    name: str, points: Array, fitted: NDArray[np.bool_], size: int, follows_effort: bool = False
) -> list[Group]:
    """Return a Gaussian field over points in any number of dimensions, as bands of patterns.

    The patterns are those of a Matérn 3/2 correlation at up to ``size`` of the fitted points
    (Nyström's method). Each band gets a variance of its own, which takes the place of a range.
    """
    knots = _spread_out(points[fitted], size)
    if len(knots) < 3:
        return []
    apart = cdist(knots, knots)
    reach = np.median(apart) / 3
    values, vectors = np.linalg.eigh(_matern(apart / reach))
    usable = np.flatnonzero(values > 1e-7 * values[-1])[::-1]
    columns = _matern(cdist(points, knots) / reach) @ (vectors[:, usable] / np.sqrt(values[usable]))
    lacking = np.maximum(1 - np.vecdot(columns, columns), 0)
    return [
        Group(
            f"{name} {number + 1}",
            columns[:, start:stop],
            lacking * values[usable][start:stop].sum() / values.sum(),
            follows_effort,
        )
        for number, (start, stop) in enumerate(pairwise(_BANDS))
        if start < len(usable)
    ]


def _matern(distance: Array) -> Array:
    return (1 + distance) * np.exp(-distance)


def _spread_out(points: Array, size: int) -> Array:
    """Return distinct points, each the farthest from those before it."""
    chosen = [int(cdist(points.mean(axis=0)[None], points).argmin())]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < size:
        np.minimum(nearest, cdist(points[chosen[-1:]], points)[0], out=nearest)
        if nearest.max() == 0:
            break
        chosen.append(int(nearest.argmax()))
    return points[chosen]
