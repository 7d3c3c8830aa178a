"""The numbers that files hold in place of a missing measurement."""

import logging

import numpy as np
from numpy.typing import NDArray

from geotools.tables.table import Table

log = logging.getLogger(__name__)

# Floats beyond this are fill values, even where a file's tag lost digits and misses them.
LARGEST_VALUE = 1e30
# No class or measurement is exactly one of these, and files often fail to declare them.
FILL_VALUES = (-9999, -99999, -32767, -32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
_TYPED_BY_HAND = (-99, -99.9, -999, -999.9, -9999.9, 999, 999.9, 9999, 9999.9, 99999)
# These are common as real values too, so they must lie ten times as far out.
_SMALL = (99, 99.9, 255)


def measurements(table: Table, column: str) -> NDArray[np.float64]:
    """Return a column's numbers, with NaN for a fill value that lies far from all the others.

    One −9999 among shares would flatten their slope to nothing, and no check would show it.
    """
    values = table.numbers(column)
    # A layer may hold them in single precision.
    rounded = values.round(2)
    small = np.isin(rounded, _SMALL)
    suspect = small | np.isin(rounded, FILL_VALUES + _TYPED_BY_HAND)
    suspect |= np.abs(values) >= LARGEST_VALUE
    others = values[~suspect & ~np.isnan(values)]
    if not others.size:
        return values
    low, high = others.min(), others.max()
    reach = np.where(small, 10, 1) * max(high - low, 1)
    fill = suspect & ((values < low - reach) | (values > high + reach))
    if fill.any():
        log.warning(
            "%s: %s is %g, which is taken for a missing value. Rows with such a value: %s.",
            table.row(int(fill.argmax())),
            column,
            values[fill][0],
            f"{fill.sum():,}",
        )
    return np.where(fill, np.nan, values)
