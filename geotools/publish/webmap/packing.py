"""Shapes and columns as a page holds them.

Shapes and class numbers are compressed. Text is not, so that a search of the file shows what it
gives away.
"""

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geotools.publish.shapes import Paths
from geotools.publish.wording import is_quantity, value_text

# Stands for any share that would round to 0, and is not 0.
_TRACE = 0.001


def packed(numbers: ArrayLike) -> dict[str, Any]:
    """Return whole numbers in the form that ``unpack`` in shapes.js reads."""
    array = np.asarray(numbers)
    width = next(w for w in (1, 2, 4) if np.abs(array).max(initial=0) < 2 ** (8 * w - 1))
    # All the low bytes come first, then the high ones, which are much alike and compress well.
    planes = array.astype(f"<i{width}").ravel().view(np.uint8).reshape(-1, width).T
    compressed = zlib.compress(planes.tobytes())
    return {"width": width, "packed": base64.b64encode(compressed).decode()}


def packed_shapes(paths: Paths) -> dict[str, Any]:
    # Differences repeat all over a grid, and so compress to almost nothing.
    return {
        "moves": packed(np.diff(paths.vertices, axis=0, prepend=0)),
        "sizes": packed(paths.sizes),
        "owners": packed(np.diff(paths.owners, prepend=0)),
        "dimensions": packed(paths.dimensions),
    }


def coded_texts(values: pd.Series, digits: int) -> tuple[np.ndarray, list[str]]:
    """Return the number of each value's text, and the distinct texts.

    With two digits, shares are given in hundredths, which take a byte each.

    >>> coded_texts(pd.Series([0.5049, 0.0, 0.5, 0.002]), 2)
    (array([2, 0, 2, 1]), ['0', '< 0.01', '0.5'])
    """
    are_floats = pd.api.types.is_float_dtype(values)
    in_hundredths = are_floats and digits == 2 and values.dropna().between(0, 1).all()
    if in_hundredths:
        values = values.round(2).mask((values > 0) & (values <= 0.005), _TRACE)
    elif are_floats:
        values = _rounded(values, digits)
    codes, distinct = pd.factorize(values, sort=is_quantity(values), use_na_sentinel=False)
    texts = [value_text(value, digits) for value in distinct]
    if in_hundredths:
        texts = ["< 0.01" if text == str(_TRACE) else text for text in texts]
    return codes, texts


def _rounded(values: pd.Series, digits: int) -> pd.Series:
    """Round away the digits that a popup would not show, so that few distinct values remain."""
    numbers = values.to_numpy(float, na_value=np.nan)
    with np.errstate(all="ignore"):
        scale = 10 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(numbers))), 0)
        return pd.Series(np.where(np.isfinite(scale), np.rint(numbers * scale) / scale, numbers))
