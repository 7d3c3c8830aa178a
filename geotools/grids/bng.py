"""The British National Grid, in EPSG:27700."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.grids.grid import Keys, Parsed, fields, positions, size_label, unpack
from geotools.grids.lattice import Squares

SIDES = (1, 10, 100, 1000, 2000, 5000, 10_000, 100_000)
# Five rows of five letters from the north-west, for 500 km squares and again for 100 km squares.
_LETTERS = ascii_uppercase.replace("I", "")
# The parts of a 10 km square, running north up each column from the south-west.
_PARTS = {2000: list(ascii_uppercase.replace("O", "")), 5000: ["SW", "NW", "SE", "NE"]}
_SQUARE = r"(?P<first>[HJNOST])(?P<second>[A-HJ-Z])"
_SUFFIXES = {2000: "[A-NP-Z]", 5000: "[NS][EW]"}


class Bng(Squares):
    """Cells such as ``SO84`` (10 km), ``SO8943`` (1 km), ``TL29S`` (2 km) and ``TL29NE`` (5 km)."""

    def __init__(self, side: int) -> None:
        super().__init__(side, CRS.from_epsg(27700))
        self.name = f"bng{size_label(side)}"
        self.extent = (0, 0, 700_000 // side, 1_300_000 // side)

    def codes(self, keys: Keys) -> list[str]:
        x, y = np.array(unpack(keys)) * int(self.side)
        return [self._code(*corner) for corner in zip(x.tolist(), y.tolist(), strict=True)]

    def _code(self, x: int, y: int) -> str:
        first = _LETTERS[5 * (3 - y // 500_000) + x // 500_000 + 2]
        second = _LETTERS[5 * (4 - y // 100_000 % 5) + x // 100_000 % 5]
        return first + second + square_code(x, y, int(self.side))


def square_code(x: int, y: int, side: int) -> str:
    """Return what follows the letters of a 100 km square, here and in the Irish Grid."""
    if side not in _PARTS:
        return digits(x, y, side)
    part = x % 10_000 // side * (10_000 // side) + y % 10_000 // side
    return digits(x, y, 10_000) + _PARTS[side][part]


def digits(x: int, y: int, side: int) -> str:
    """Return the digits that place a cell in its 100 km square, here and in MGRS.

    >>> digits(389_200, 243_700, 100)
    '892437'
    """
    length = 6 - len(str(side))
    return f"{x % 100_000:05d}"[:length] + f"{y % 100_000:05d}"[:length]


def digits_pattern(side: int) -> str:
    """Return the pattern that reads ``digits`` back, into the groups ``east`` and ``north``."""
    length = 6 - len(str(side))
    return f"(?P<east>[0-9]{{{length}}})(?P<north>[0-9]{{{length}}})"


def offsets(found: pd.DataFrame, side: int) -> Keys:
    """Return the metres east and north in the 100 km square, from ``digits_pattern``'s groups."""
    return found[["east", "north"]].replace("", "0").astype(int).values.T * side


def parse_squares(
    codes: pd.Series, letters: str, sides: Sequence[int]
) -> Iterator[tuple[int, pd.DataFrame, Keys, Keys]]:
    """Undo ``square_code``: yield each side, the groups of ``letters``, and the metres within."""
    for side in sides:
        whole = 10_000 if side in _PARTS else side
        pattern = f"{letters}{digits_pattern(whole)}(?P<part>{_SUFFIXES.get(side, '')})"
        if (found := fields(codes, pattern)).empty:
            continue
        x, y = offsets(found, whole)
        if side in _PARTS:
            column, row = divmod(pd.Index(_PARTS[side]).get_indexer(found["part"]), whole // side)
            x, y = x + column * side, y + row * side
        yield side, found, x, y


def parse(codes: pd.Series) -> Parsed:
    """Find the British cells among upper-case codes without spaces."""
    for side, found, x, y in parse_squares(codes, _SQUARE, SIDES):
        first, second = positions(found["first"], _LETTERS), positions(found["second"], _LETTERS)
        x += 500_000 * (first % 5 - 2) + 100_000 * (second % 5)
        y += 500_000 * (3 - first // 5) + 100_000 * (4 - second // 5)
        grid = Bng(side)
        yield grid, pd.Series(grid.keys_of(x // side, y // side), found.index)
