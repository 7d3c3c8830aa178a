"""Find the columns of a table that give its rows' positions, and read them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.crs import GeographicCRS
from pyproj.database import query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import CRSError

from geotools.core.errors import InputError
from geotools.core.ground import WGS84, transformer
from geotools.declare.common import Located
from geotools.tables.geometry_text import LATITUDES, LONGITUDES, parse_crs
from geotools.tables.headers import header_key
from geotools.tables.roles import Role, are_numbers, match_roles, name_words
from geotools.tables.table import Table

EASTINGS = ("x", "easting")
NORTHINGS = ("y", "northing")
_EAST_WORD = r"\b(longitude|long|lon|lng|lengtegraad)\b"
_NORTH_WORD = r"\b(latitude|lat|breedtegraad)\b"
_X_WORD, _Y_WORD = r"\b(x|eastings?|xcoord)\b", r"\b(y|northings?|ycoord)\b"
# A hidden position, a part of one, or a word about one.
_NO_POSITION = (
    r"private|\b(min|max|minutes?|sec|seconds?|ref|dir|direction|hem|hemisphere|sign|error|sd"
    r"|accuracy|precision|uncertainty|bbox|box|pixel)\b"
)
_SIDES = ("hemisphere", "hem", "direction", "dir", "ref")


def _are_datums(texts: pd.Series) -> bool:
    return any(map(_datum, texts.unique()[:20]))


# What changes the meaning of degrees, and of projected coordinates.
_BESIDE_DEGREES = (
    Role(
        "east_west",
        (*(f"{axis} {side}" for axis in ("longitude", "long", "lon") for side in _SIDES),),
        vague=("EW", "WE", "east/west", "GPSLongitudeRef"),
        holds=lambda texts: bool(texts.str.fullmatch("(?i)[ew]|east|west").mean() > 0.5),
    ),
    Role(
        "north_south",
        (*(f"{axis} {side}" for axis in ("latitude", "lat") for side in _SIDES),),
        vague=("NS", "north/south", "GPSLatitudeRef", "hemisphere"),
        holds=lambda texts: bool(texts.str.fullmatch("(?i)[ns]|north|south").mean() > 0.5),
    ),
    Role(
        "datum",
        ("geodeticDatum", "geodeticDa", "map datum", "horizontal datum", "GPS datum"),
        vague=("datum", "epsg", "crs", "srid", "coordinate system"),
        holds=_are_datums,
    ),
)
# Each axis, the role that gives its hemisphere, and the one in which it is negative.
_HEMISPHERES = (("x", "east_west", "west"), ("y", "north_south", "south"))
_BESIDE_METRES = (Role("zone", ("utm zone", "zone utm", "zone")),)
_WGS84_OR_UNKNOWN = re.compile(
    r".*(wgs|worldgeodeticsystem)(19)?84.*|wgs|gps|unknown|none|not(recorded|known|given).*|"
)


@dataclass(frozen=True)
class Coordinates:
    """The columns ``x`` and ``y``, those that qualify them, and their CRS if it is known."""

    columns: dict[str, str]
    crs: CRS | None

    def known_crs(self, name: str) -> CRS:
        """Return the CRS, which is never guessed from the numbers."""
        if self.crs is None:
            x, y = self.columns["x"], self.columns["y"]
            raise InputError(f"{name} does not say which CRS {x} and {y} are in. Give --crs.")
        return self.crs

    def read(self, table: Table) -> NDArray[np.float64]:
        """Return an array of x and one of y in ``crs``, NaN where blank."""
        crs, columns = self.known_crs(table.name), self.columns
        if crs.is_geographic:
            # Degrees have no thousands, so either mark is a decimal one.
            table = replace(table, decimal=table.decimal if table.decimal == "." else ",.")
        xy = np.array([table.numbers(columns["x"]), table.numbers(columns["y"])])
        for degrees, (axis, role, side) in zip(xy, _HEMISPHERES, strict=True):
            is_negative: Any = False
            if role in columns:
                is_negative = table.text(columns[role]).str.lower().str.startswith(side[0]).values
            elif crs.is_geographic:
                is_negative = name_words(columns[axis]).endswith((f" {side}", f" {side[0]}"))
            np.copyto(degrees, -np.abs(degrees), where=is_negative)
        if "datum" in columns:
            _shift_to_wgs84(xy, table, columns["datum"])
        if "zone" in columns:
            _check_zone(table, columns["zone"], crs)
        return xy


def find_coordinates(
    table: Table, located: Located, first_rows: Callable[[], Table] | None = None
) -> Coordinates | None:
    """Return a table's columns of coordinates, if it has any. ``first_rows`` is for a header."""
    given = parse_crs(located.crs) if located.crs else None
    columns = _axes(table, located, given, first_rows)
    if columns is None:
        return None
    east, north = (name_words(columns[axis]) for axis in "xy")
    says_wgs84 = "wgs84" in header_key(east)
    names_degrees = all(
        header_key(name) in map(header_key, LONGITUDES + LATITUDES)
        or re.search(f"{_EAST_WORD}|{_NORTH_WORD}", name)
        for name in (east, north)
    )
    is_given = given is not None and (given.is_geographic or not (names_degrees or says_wgs84))
    crs = given if is_given else WGS84 if names_degrees or says_wgs84 else None
    beside: tuple[Role, ...] = ()
    if crs is not None and crs.is_geographic:
        beside = _BESIDE_DEGREES[:2] if is_given or says_wgs84 else _BESIDE_DEGREES
    elif crs is not None and crs.utm_zone:
        beside = _BESIDE_METRES
    return Coordinates(
        columns | match_roles(table, beside, None, first_rows, columns.values()), crs
    )


def _axes(
    table: Table, located: Located, given: CRS | None, first_rows: Callable[[], Table] | None
) -> dict[str, str] | None:
    def usual(eastings: tuple[str, ...], northings: tuple[str, ...]) -> dict[str, str]:
        roles = [Role("x", eastings, "x_field"), Role("y", northings, "y_field")]
        return match_roles(table, roles, located)

    def worded(east: str, north: str) -> dict[str, str]:
        """Only a pair counts, such as "GPS lon" and "GPS lat"."""
        stems = [
            {re.sub(word, "#", name) for name in names if re.search(word, name)}
            for word in (east, north)
        ]
        roles = [
            Role(
                axis,
                option=f"{axis}_field",
                words="|".join(f"^{stem.replace('#', word)}$" for stem in stems[0] & stems[1]),
                unless=_NO_POSITION,
                holds=are_numbers,
            )
            for axis, word in (("x", east), ("y", north))
        ]
        return match_roles(table, roles, located, first_rows)

    names = list(map(name_words, table.frame.columns))
    degrees = [lambda: usual(LONGITUDES, LATITUDES), lambda: worded(_EAST_WORD, _NORTH_WORD)]
    metres = [lambda: usual(EASTINGS, NORTHINGS), lambda: worded(_X_WORD, _Y_WORD)]
    order = [degrees[0], metres[0], degrees[1], metres[1]] if given else [*degrees, *metres]
    found = next((axes for axes in (find() for find in order) if len(axes) == 2), None)
    if found is None and (located.x_field or located.y_field):
        raise no_coordinates(table, located)
    return found


def no_coordinates(table: Table, located: Located) -> InputError:
    """Return the error for a table that needs coordinates, and has at most one of the two."""
    if table.find(*LONGITUDES, named=located.x_field):
        return table.missing(LATITUDES[0], "--y-field")
    return table.missing(LONGITUDES[0], "--x-field")


def _shift_to_wgs84(xy: NDArray[np.float64], table: Table, column: str) -> None:
    codes, stated = pd.factorize(table.text(column))
    for code, text in enumerate(stated):
        rows, crs = codes == code, _datum(text)
        if crs is None:
            raise InputError(
                f"{table.row(int(rows.argmax()))}: {column} is {text[:60]!r}, which is no known "
                "datum. Write its code, such as EPSG:4277, or give --crs EPSG:4326 to take all "
                "positions as WGS 84."
            )
        # Degrees beside a projected CRS were worked out from it, for a GPS or a web map.
        if crs.is_geographic and crs is not WGS84:
            rows &= np.isfinite(xy).all(axis=0) & xy.any(axis=0)
            xy[:, rows] = transformer(crs, WGS84).transform(*xy[:, rows])


@cache
def _datum(text: str) -> CRS | None:
    """PROJ takes a name for any that it resembles, so only exact ones are accepted."""
    key = header_key(text)
    if _WGS84_OR_UNKNOWN.fullmatch(key):
        return WGS84
    try:
        if code := re.fullmatch(r"(?:.*epsg0?)?([1-9][0-9]{3,4})", key):
            return CRS.from_epsg(code[1])
        if not re.match("[a-z]{2}", key):
            return None
        short = re.sub(r"19(?=\d\d$)", "", key)
        if short in (codes := _geographic_codes()):
            return CRS.from_epsg(codes[short])
        crs = GeographicCRS(datum=text)
    except CRSError:
        return None
    return crs if crs.datum and header_key(crs.datum.name) == key else None


@cache
def _geographic_codes() -> dict[str, str]:
    known = query_crs_info("EPSG", [PJType.GEOGRAPHIC_2D_CRS])
    return {re.sub(r"19(?=\d\d$)", "", header_key(crs.name)): crs.code for crs in known}


def _check_zone(table: Table, column: str, crs: CRS) -> None:
    """Refuse rows of another UTM zone, whose numbers would pass for a place in this one."""
    zones = table.text(column).str.extract(r"^(\d\d?) ?[A-Za-z]?$")[0].astype(float)
    apart = (zones - int(str(crs.utm_zone)[:-1])).abs()
    # A plain "zone" may as well number the parts of a reserve, which it does from 1.
    is_utm = header_key(column) != "zone" or apart.max() <= 3 or zones.min() >= 10
    if is_utm and (other := (apart > 0).to_numpy()).any():
        row = int(other.argmax())
        raise InputError(
            f"{table.row(row)}: {column} is {zones.iloc[row]:g}, but --crs is {crs.name}. Give "
            "longitudes and latitudes, or one zone at a time with its own --crs. If all positions "
            "are in that CRS, rename the column."
        )
