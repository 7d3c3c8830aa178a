"""The Irish Grid, in EPSG:29903, which records from Northern Ireland use too."""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.grids.bng import SIDES, parse_squares, square_code
from geotools.grids.grid import Keys, Parsed, positions, size_label, unpack
from geotools.grids.lattice import Squares

# A lone letter is far more often something else than a square of 100 km.
IRISH_SIDES = SIDES[:-1]
_LETTERS = ascii_uppercase.replace("I", "")
# Square A is all sea, and A12 is far more often the name of a plot.
_SQUARE = "(?P<letter>[BCDFGHJLMNOQRSTVWXY])"


class Irish(Squares):
    """Cells such as ``J37`` (10 km), ``J3474`` (1 km) and ``J37H`` (2 km)."""

    def __init__(self, side: int) -> None:
        super().__init__(side, CRS.from_epsg(29903))
        self.name = f"irish{size_label(side)}"
        self.extent = (0, 0, 400_000 // side, 500_000 // side)

    def codes(self, keys: Keys) -> list[str]:
        side = int(self.side)
        corners = zip(*(np.array(unpack(keys)) * side).tolist(), strict=True)
        return [
            _LETTERS[5 * (4 - y // 100_000) + x // 100_000] + square_code(x, y, side)
            for x, y in corners
        ]


def parse(codes: pd.Series) -> Parsed:
    """Find the Irish cells among upper-case codes without spaces."""
    for side, found, x, y in parse_squares(codes, _SQUARE, IRISH_SIDES):
        row, column = divmod(positions(found["letter"], _LETTERS), 5)
        grid = Irish(side)
        yield grid, pd.Series(grid.keys_at(x + 1e5 * column, y + 1e5 * (4 - row)), found.index)
