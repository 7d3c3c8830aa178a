"""The numbers that files hold in place of a missing measurement."""

import logging

import numpy as np
from numpy.typing import NDArray

from geotools.tables.table import Table

log = logging.getLogger(__name__)

# Floats beyond this are fill values, such as NetCDF's 1e20, even where a file's tag misses them.
LARGEST_VALUE = 1e19
# No class or measurement is exactly one of these, and files often fail to declare them.
FILL_VALUES = (-9999, -99999, -32767, -32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
_TYPED_BY_HAND = (-99, -99.9, -999, -999.9, -9999.9, 999, 999.9, 9999, 9999.9, 99999)
# These are common as real values too, so they must lie ten times as far out.
_SMALL = (99, 99.9, 255)
_BELOW_SHARES = (-1, -9)
# If so many values lie between 0 and 1 and none between −1 and 0, the scale ends at 0.
_MANY_NEAR_ZERO = 10
# These are fills even in a column, or a window of a raster, that holds nothing else.
_NEVER_MEASURED = (-999, -999.9, -9999, -9999.9, -99999, -32767, -32768, -(2**31))


def undeclared_fills(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Mark each usual fill value that lies far from all the other numbers, and −1 among shares.

    >>> undeclared_fills(np.array([0.2, 0.7, -1, -999])).tolist()
    [False, False, True, True]
    """
    # A layer may hold them in single precision.
    rounded = values.astype(float).round(2)
    small, huge = np.isin(rounded, _SMALL), np.abs(values) >= LARGEST_VALUE
    suspect = small | huge | np.isin(rounded, FILL_VALUES + _TYPED_BY_HAND)
    others = values[~suspect & ~np.isnan(values)]
    if not others.size:
        return huge | np.isin(rounded, _NEVER_MEASURED)
    low, high = float(others.min()), float(others.max())
    reach = np.where(small, 10, 1) * max(high - low, 1)
    fill = huge | suspect & ((values < low - reach) | (values > high + reach))
    if low in _BELOW_SHARES and _are_shares(others[others != low]):
        fill |= values == low
    return fill


def _are_shares(values: NDArray[np.floating]) -> bool:
    """Or percentages. Whole numbers may be a scale or a temperature, on which −1 is a value."""
    if not values.size or values.min() < 0 or not (values % 1).any():
        return False
    ends_at_zero = (values < 1).sum() >= _MANY_NEAR_ZERO
    return bool(values.max() <= (100 if ends_at_zero else 1))


def measurements(table: Table, column: str) -> NDArray[np.float64]:
    """Return a column's numbers, with NaN for its ``undeclared_fills``.

    One −9999 among shares would flatten their slope to nothing, and no check would show it.
    """
    values = table.numbers(column)
    fill = undeclared_fills(values)
    if fill.any():
        log.warning(
            "%s: %s is %g, which is taken for a missing value. Rows with such a value: %s.",
            table.row(int(fill.argmax())),
            column,
            values[fill][0],
            f"{fill.sum():,}",
        )
    return np.where(fill, np.nan, values)
