"""Judge a map on places that it never saw, beside a flat map."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from geotools.core.errors import FitError
from geotools.core.parallel import map_parts
from geotools.models.hyper import Array, Indices

# Several blocks for each fold, so that no fold is one corner of the area.
_BLOCKS_PER_FOLD = 8
_FEWEST_PLACES = 10

# Makes the map without the places that it is told to hide, and returns its values there. It also
# returns each place's effort, as a factor on what is observed, which the flat map is told too.
Mapper = Callable[[np.ndarray], tuple[Array, Array]]


@dataclass(frozen=True)
class Validation:
    """Root mean square errors at hidden places, and the map's mean there over the observed one.

    ``block_size`` is None where places were hidden singly. Standard errors are over what was
    hidden together.
    """

    folds: int
    block_size: float | None
    places: int
    rmse: float
    rmse_flat: float
    # Of the ratio of the two errors.
    ratio_se: float
    level: float
    level_se: float

    @property
    def ratio(self) -> float:
        return self.rmse / self.rmse_flat


def square_blocks(points: Array, folds: int) -> tuple[Indices, float]:
    """Return each point's square block, and the blocks' side."""
    side = np.ptp(points, axis=0).max() / np.ceil(np.sqrt(_BLOCKS_PER_FOLD * folds)) * (1 + 1e-9)
    corner = (points - points.min(axis=0)) // (side or 1)
    return np.unique(corner @ [1, 1j], return_inverse=True)[1], float(side)


def hidden_sets(groups: Indices, folds: int, seed: int) -> list[np.ndarray]:
    """Return which places each fold hides. A group is hidden whole."""
    from sklearn.model_selection import GroupKFold

    splits = GroupKFold(folds, shuffle=True, random_state=seed).split(groups, groups=groups)
    return [np.isin(np.arange(len(groups)), hidden) for _, hidden in splits]


def cross_validate(
    mapper: Mapper,
    points: Array,
    observed: Array,
    folds: int,
    seed: int,
    in_blocks: bool = True,
    enough: float = np.inf,
) -> Validation | None:
    """Hide each fold in turn, until ``enough`` places were hidden. None if the data are too few."""
    groups, side = square_blocks(points, folds) if in_blocks else (np.arange(len(points)), None)
    if groups.max() + 1 < folds:
        return None
    sets = hidden_sets(groups, folds, seed)
    sets = sets[: 1 + np.searchsorted(np.cumsum([hidden.sum() for hidden in sets]), enough)]
    predicted, flat = np.full((2, len(points)), np.nan)
    answers = map_parts(partial(_unless_too_few, mapper), sets, "Testing on hidden places")
    for hidden, (values, effort) in zip(sets, answers, strict=True):
        predicted[hidden] = values * effort[hidden]
        flat[hidden] = effort[hidden] * observed[~hidden].sum() / effort[~hidden].sum()
    known = np.isfinite(predicted)
    predicted, flat, observed = predicted[known], flat[known], observed[known]
    if known.sum() < _FEWEST_PLACES or not observed.any() or np.allclose(flat, observed):
        return None
    squares, flat_squares = (predicted - observed) ** 2, (flat - observed) ** 2
    rmse, rmse_flat = np.sqrt([squares.mean(), flat_squares.mean()]).tolist()
    squared_se = _ratio_se(squares, flat_squares, groups[known])
    return Validation(
        len(sets),
        side,
        int(known.sum()),
        rmse,
        rmse_flat,
        squared_se / (2 * rmse / rmse_flat),
        float(predicted.sum() / observed.sum()),
        _ratio_se(predicted, observed, groups[known]),
    )


def _unless_too_few(mapper: Mapper, hidden: np.ndarray) -> tuple[Array, Array]:
    try:
        return mapper(hidden)
    except FitError:
        return np.full(hidden.sum(), np.nan), np.ones(len(hidden))


def _ratio_se(above: Array, below: Array, groups: Indices) -> float:
    misses = np.bincount(groups, above - below * above.sum() / below.sum())
    return float(np.linalg.norm(misses) / below.sum())
