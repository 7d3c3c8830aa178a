"""The reference grid of the European Environment Agency, in EPSG:3035."""

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.grids.grid import NO_CELL, Keys, Parsed, fields, size_label, unpack
from geotools.grids.lattice import Squares

_SIZE = r"(?P<size>[1-9][0-9]{0,6})(?P<unit>K?M)"
_EAST, _NORTH = r"E(?P<east>[0-9]{1,8})", r"N(?P<north>[0-9]{1,8})"
# No part of Europe lies past this easting or northing.
_REACH = 10_000_000


class Eea(Squares):
    """Cells named after their size and south-west corner, such as ``1kmE4283N2672``."""

    def __init__(self, side: int) -> None:
        super().__init__(side, CRS.from_epsg(3035))
        self.name = f"eea{size_label(side)}"
        self.extent = (0, 0, _REACH / side, _REACH / side)
        # A code leaves out as many zeros as the cell size has.
        self.unit = side // int(str(side).rstrip("0"))

    def codes(self, keys: Keys) -> list[str]:
        size = size_label(self.side)
        east, north = np.array(unpack(keys)) * (int(self.side) // self.unit)
        return [f"{size}E{e}N{n}" for e, n in zip(east.tolist(), north.tolist(), strict=True)]


def parse(codes: pd.Series) -> Parsed:
    """Find the EEA cells, in the agency's spelling or Eurostat's, among upper-case codes."""
    for pattern, in_metres in (
        (_SIZE + _EAST + _NORTH, False),
        (f"CRS3035RES{_SIZE}{_NORTH}{_EAST}", True),
    ):
        found = fields(codes, pattern)
        sides = found["size"].astype(int) * np.where(found["unit"] == "KM", 1000, 1)
        for side, part in found.groupby(sides):
            grid = Eea(int(side))
            x, y = part[["east", "north"]].astype(int).values.T * (1 if in_metres else grid.unit)
            is_corner = (x % side == 0) & (y % side == 0)
            yield grid, pd.Series(np.where(is_corner, grid.keys_at(x, y), NO_CELL), part.index)
