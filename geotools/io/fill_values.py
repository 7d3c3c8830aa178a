"""The numbers that files hold in place of a missing measurement."""

import logging

import numpy as np
from numpy.typing import NDArray

from geotools.io.table import Table

log = logging.getLogger(__name__)

# Floats beyond this are fill values, even where a file's tag lost digits and misses them.
LARGEST_VALUE = 1e30
# No class or measurement is exactly one of these, and files often fail to declare them.
FILL_VALUES = (-9999, -99999, -32767, -32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
_TYPED_BY_HAND = (-99, -999, 999, 9999, 99999)


def measurements(table: Table, column: str) -> NDArray[np.float64]:
    """Return a column's numbers, with NaN for a fill value that lies far from all the others.

    One −9999 among shares would flatten their slope to nothing, and no check would show it.
    """
    values = table.numbers(column)
    suspect = np.isin(values, FILL_VALUES + _TYPED_BY_HAND) | (np.abs(values) >= LARGEST_VALUE)
    others = values[~suspect & ~np.isnan(values)]
    if not others.size:
        return values
    low, high = others.min(), others.max()
    fill = suspect & ((values < 2 * low - high) | (values > 2 * high - low))
    if fill.any():
        log.warning(
            "%s: %s is %g, which is taken for a missing value. Rows with such a value: %s.",
            table.row(int(fill.argmax())),
            column,
            values[fill][0],
            f"{fill.sum():,}",
        )
    return np.where(fill, np.nan, values)
