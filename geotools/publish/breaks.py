"""Choose round class limits that suit the values.

A class runs from above its lower limit up to and including its upper one, as in QGIS. The first
also holds its lower limit, so limits that start ``0, 0`` give the zeros a class of their own.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]

_MOST_CLASSES = 7
# Equal steps are easiest to read, but hide the pattern once one class holds this share.
_CROWDED = 0.45
# The steps ignore these tails, so that one outlier cannot flatten the map.
_TAILS = (0.01, 0.99)
_MANY_ZEROS = 0.05


def class_limits(values: ArrayLike, diverging: bool = False) -> tuple[float, ...]:
    """Return limits from the least value to the greatest; none if there is no finite value.

    Maps that must share a legend take the limits of all their values as ``Style.breaks``.

    >>> class_limits([0, 0, 1, 1, 1, 2, 2, 3, 4, 7, 9, 15, 40, 90])
    (0.0, 0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 90.0)
    """
    finite = np.asarray(values, dtype=float).ravel()
    finite = finite[np.isfinite(finite)]
    if not finite.size:
        return ()
    if diverging:
        return _around_zero(finite)
    low, high = float(finite.min()), float(finite.max())
    zeros_apart = low == 0 < high and (is_whole(finite) or np.mean(finite == 0) >= _MANY_ZEROS)
    inner = _inner_limits(finite[finite > 0] if zeros_apart else finite)
    return (low, *([0.0] if zeros_apart else []), *map(float, inner), high)


def is_whole(values: Values) -> bool:
    return bool(np.all(values == np.rint(values)))


def round_step(least: float) -> float:
    """Return the first of 1, 2, 5, 10, 20... (or their tenths) that reaches a positive number.

    >>> round_step(0.03), round_step(2000)
    (0.05, 2000.0)
    """
    power = math.floor(math.log10(least))
    steps = (float(f"{factor}e{power}") for factor in (1, 2, 5, 10))
    return next(step for step in steps if step >= least * (1 - 1e-12))


def _around_zero(values: Values) -> tuple[float, ...]:
    sizes = np.abs(values[values != 0])
    if not sizes.size:
        return (0.0, 0.0)
    step = round_step(np.quantile(sizes, _TAILS[1]) / 10)
    inner = _rounded(step * np.array([-5, -3, -1, 1, 3, 5]))
    # The ends are the true extremes, but the class around 0 stays even if all lie to one side.
    low, high = float(min(values.min(), -step)), float(max(values.max(), step))
    return (low, *map(float, inner[(low < inner) & (inner < high)]), high)


def _inner_limits(values: Values) -> Values:
    distinct = np.unique(values)
    whole = is_whole(distinct)
    if len(distinct) == 1 or (whole and len(distinct) <= _MOST_CLASSES):
        return distinct[:-1]
    low, high = np.quantile(values, _TAILS)
    if low == high:
        low, high = distinct[[0, -1]]
    candidates = [_equal_steps(low, high, whole)]
    if low > 0 and high >= 10 * low:
        candidates.append(_growing_steps(low, high))
    candidates.append(_quantiles(values, whole))
    candidates = [
        limits[(limits >= distinct[0]) & (limits < distinct[-1])] for limits in candidates
    ]
    # No limits can split equal values, so the commonest value sets the best that can be done.
    allowed = max(_CROWDED, _fullest(values, distinct) + 0.05)
    return min(candidates, key=lambda limits: max(_fullest(values, limits), allowed))


def _fullest(values: Values, limits: Values) -> float:
    return float(np.bincount(np.searchsorted(limits, values)).max() / len(values))


def _equal_steps(low: float, high: float, whole: bool) -> Values:
    step = max(round_step((high - low) / (_MOST_CLASSES + 1)), float(whole))
    first = np.ceil(low / step) if whole else np.floor(low / step) + 1
    return _rounded(step * np.arange(first, np.ceil(high / step), dtype=np.float64))


def _growing_steps(low: float, high: float) -> Values:
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for factors in ([1, 2, 5], [1, 3], [1]):
        limits = _rounded(np.outer(powers, factors).ravel())
        limits = limits[(limits >= low) & (limits < high)]
        if len(limits) <= _MOST_CLASSES:
            break
    return limits[-_MOST_CLASSES:]


def _quantiles(values: Values, whole: bool) -> Values:
    # The top classes are narrower, since the highest values are what a reader looks for.
    exact = np.unique(np.quantile(values, [0.2, 0.4, 0.6, 0.8, 0.9, 0.97], method="lower"))
    for digits in range(2, 16):
        limits = _rounded(exact, digits)
        if len(limits) == len(exact):
            break
    return np.unique(np.floor(limits)) if whole else limits


def _rounded(limits: Values, digits: int = 12) -> Values:
    return np.unique([float(f"{limit:.{digits}g}") for limit in limits])
