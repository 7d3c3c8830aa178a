"""Grids by name, and the grid that a cell code belongs to."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.core.errors import InputError
from geotools.grids import bng, eea, ifbl, irish, mgrs, qdgc
from geotools.grids.grid import Grid, Parsed, size_label
from geotools.grids.lattice import Hexagons, Squares

_NAME = re.compile(
    r"(ifbl|eea|mgrs|bng|irish|square|hex)[:_-]?([0-9]{1,7}(?:\.[0-9]{1,3})?)(km|m)?"
)
_QDGC_NAME = re.compile(r"qdgc[:_-]?([0-9]{1,2})?")
_STANDARDS: dict[str, Callable[[int], Grid]] = {
    "ifbl": ifbl.Ifbl,
    "eea": eea.Eea,
    "mgrs": mgrs.Mgrs,
    "bng": bng.Bng,
    "irish": irish.Irish,
}
_SIDES = {"ifbl": (1000, 4000), "mgrs": mgrs.SIDES, "bng": bng.SIDES, "irish": irish.IRISH_SIDES}
_ROUND_SIDES = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]


def grid_named(name: str, own_crs: Callable[[], CRS]) -> Grid:
    """Return a grid by its name. ``own_crs`` is asked where plain squares or hexagons lie."""
    text = name.lower().replace(" ", "")
    if (match := _QDGC_NAME.fullmatch(text)) and int(match[1] or 2) <= qdgc.MAX_LEVEL:
        return qdgc.Qdgc(int(match[1] or 2))
    if match := _NAME.fullmatch(text):
        family, side = match[1], round(float(match[2]) * (1000 if match[3] == "km" else 1), 3)
        if family in ("square", "hex") and side > 0:
            return (Squares if family == "square" else Hexagons)(side, own_crs())
        # "eea10" could mean metres or kilometres, so a standard grid must say which.
        if match[3] and side.is_integer() and side > 0 and side in _SIDES.get(family, [side]):
            return _STANDARDS[family](int(side))
    raise InputError(
        f"--grid {name!r} is neither a known grid nor a file. Take ifbl1km or ifbl4km; eea with "
        "any size, such as eea1km; mgrs100m, mgrs1km, mgrs10km or mgrs100km; bng100m, bng1km, "
        "bng2km, bng5km or bng10km, and irish in those sizes; qdgc2; square:500 or hex:500; auto; "
        "or a layer of polygons."
    )


def coarser(grid: Grid, factor: float) -> str:
    """Return the name of a grid like this one, whose cells are at least so many times as wide."""
    if isinstance(grid, qdgc.Qdgc):
        return f"qdgc{max(0, grid.level - int(np.ceil(np.log2(factor))))}"
    family = re.split(r"[0-9:]", grid.name)[0]
    sides = _SIDES.get(family, _ROUND_SIDES)
    side = min((side for side in sides if side >= grid.side * factor), default=sides[-1])
    return family + size_label(side) if family in _STANDARDS else f"{family}:{side}"


def parse_codes(codes: pd.Series) -> Parsed:
    """Yield each grid that occurs among codes, with its cells' keys. Other text is passed over."""
    left = codes.dropna().astype("str").str.upper().str.replace(r"\s+", "", regex=True)
    for parse in eea.parse, ifbl.parse, mgrs.parse, bng.parse, irish.parse, qdgc.parse:
        if left.empty:
            return
        for grid, keys in list(parse(left)):
            left = left.drop(keys.index)
            if (keys >= 0).any():
                yield grid, keys[keys >= 0]
