"""Geometry in formats that have none, such as CSV: columns that say where, and in which CRS."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.tables.table import Table

if TYPE_CHECKING:
    import geopandas as gpd
    from pyproj import CRS

LONGITUDES = ("longitude", "decimalLongitude", "lon", "long", "lng", "lengtegraad")
LATITUDES = ("latitude", "decimalLatitude", "lat", "breedtegraad")
WKT_COLUMN = "geometry"
CRS_COLUMN = "geometry_crs"


def parse_crs(text: str, origin: str = "--crs") -> "CRS":
    """Return the CRS that ``--crs`` names."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    from geotools.core.ground import LOCAL

    try:
        crs = LOCAL if text.strip().lower() == "local" else CRS.from_user_input(text)
    except CRSError:
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected or crs.is_engineering):
        raise InputError(f"{origin} {text!r} is no map CRS. Write it like EPSG:31370, or 'local'.")
    return crs


def from_wkt(table: Table, column: str, crs: "CRS | None") -> "gpd.GeoDataFrame":
    """Return the table's frame with a column of WKT turned into its geometry."""
    import geopandas as gpd
    import shapely

    text = table.text(column)
    shapes = shapely.from_wkt(text.to_numpy(object, na_value=None), on_invalid="fix")
    junk = np.flatnonzero(shapely.is_missing(shapes) & text.notna().to_numpy())
    if junk.size:
        raise InputError(
            f"{table.row(junk[0])}: {column} is {text.iloc[junk[0]][:40]!r}, "
            "which is not a geometry in WKT. Mend or empty that cell."
        )
    return gpd.GeoDataFrame(table.frame.drop(columns=column), geometry=shapes, crs=crs)


def with_stated_geometry(table: Table) -> pd.DataFrame:
    """Return the frame as a layer if ``flattened`` wrote it, and otherwise as it is."""
    if WKT_COLUMN not in table.frame or CRS_COLUMN not in table.frame:
        return table.frame
    stated = table.text(CRS_COLUMN).dropna().unique()
    if len(stated) > 1:
        raise InputError(f"{table.name} has more than one {CRS_COLUMN}. Split it by that column.")
    crs = parse_crs(stated[0], f"{table.name}: {CRS_COLUMN}") if len(stated) else None
    return from_wkt(table, WKT_COLUMN, crs).drop(columns=CRS_COLUMN)


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a plain frame: WGS 84 points as longitude and latitude, other geometry as WKT."""
    name = getattr(frame, "active_geometry_name", None)
    if name is None:
        return pd.DataFrame(frame)
    import shapely

    from geotools.core.ground import WGS84, is_local

    shapes, crs = frame.geometry.array, frame.crs
    plain = pd.DataFrame(frame.drop(columns=name))
    if (
        crs
        and crs.equals(WGS84, ignore_axis_order=True)
        and np.all(shapely.get_type_id(shapes) <= 0)
    ):
        degrees = shapely.bounds(shapes)[:, :2].T
        table = Table(plain, "the output")
        columns = [table.find(*LONGITUDES), table.find(*LATITUDES)]
        if not any(columns):
            return plain.assign(longitude=degrees[0], latitude=degrees[1])
        if all(columns) and np.array_equal(
            [pd.to_numeric(plain[column], errors="coerce").astype(float) for column in columns],
            degrees,
            equal_nan=True,
        ):
            return plain
    if WKT_COLUMN in plain or CRS_COLUMN in plain:
        raise InputError(
            f"The geometry needs the columns {WKT_COLUMN} and {CRS_COLUMN}. Rename yours."
        )
    plain[WKT_COLUMN] = pd.array(shapely.to_wkt(shapes, rounding_precision=-1), dtype="str")
    plain[CRS_COLUMN] = crs and ("local" if is_local(crs) else crs.to_string())
    return plain
