"""Find the fill values that a raster does not declare, and that could be real in another."""

from collections.abc import Callable

import numpy as np

from geotools.tables.fill_values import undeclared_fills

_SUSPECTS = (-1, -9, -99, -99.9, -999, -999.9, -9999.9, 999, 999.9, 9999, 9999.9, 99999)
# The ends of a byte, which fill rasters of per cents or of a few classes.
_BYTE_ENDS, _PER_CENT = (-128, 255), 100
_BLOCKS_A_SIDE, _BLOCK_SIDE = 3, 128


def guessed_fills(
    read: Callable[[int, int, int, int], np.ma.MaskedArray], width: int, height: int
) -> list[float]:
    """Return the usual fill values that would lie far from a sample of a band's other pixels.

    The verdict holds for the whole band, so that it does not depend on the windows. Where it errs,
    a few pixels of exactly 999 m are missed among their like, which hardly moves a mean.
    """
    sides = min(width, _BLOCK_SIDE), min(height, _BLOCK_SIDE)
    columns, rows = (
        np.unique(np.linspace(0, length - side, _BLOCKS_A_SIDE).astype(int))
        for length, side in zip((width, height), sides, strict=True)
    )
    pixels = np.concatenate([read(c, r, *sides).compressed() for c in columns for r in rows])
    values = np.unique(pixels).astype(float)
    values = values[~np.isin(values.round(2), _SUSPECTS + _BYTE_ENDS)]
    # Mountains span more than the gap from their foot to -999, which the nearest values show.
    tenths = np.array_split(values, 10) if len(values) >= _PER_CENT else [values]

    def is_fill(suspect: float) -> bool:
        nearest = tenths[0 if suspect < 0 else -1] if abs(suspect) > _PER_CENT else values
        return bool(undeclared_fills(np.append(nearest, suspect))[-1])

    fills: list[float] = list(filter(is_fill, _SUSPECTS))
    # With fewer values it may be a mask, drawn in black and white.
    is_small = len(values) > 2 and 0 <= values[0] <= values[-1] <= _PER_CENT
    return fills + list(_BYTE_ENDS) * bool(is_small and pixels.dtype.itemsize == 1)
