"""Write GeoPackages, GeoJSON and shapefiles without losing a layer, a column or a letter."""

import io
import itertools
import logging
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from geotools.core.errors import InputError
from geotools.tables.csv_writing import csv_pieces
from geotools.tables.gis_formats import gdal_address

log = logging.getLogger(__name__)

_SHAPEFILE_NAME_BYTES = 10
_SHAPEFILE_TEXT_BYTES = 254
_SHAPEFILE_COLUMNS = 255


def stored_names(columns: Iterable[str], path: Path) -> dict[str, str]:
    """Return the name that each column has in a file of this format.

    >>> stored_names(["gini_simpson", "gini_simpson_2"], Path("cells.shp"))
    {'gini_simpson': 'gini_simps', 'gini_simpson_2': 'gini_sim_2'}
    """
    suffix = path.suffix.lower()
    if suffix not in (".shp", ".gpkg", ".geojson"):
        return {column: column for column in columns}
    room = _SHAPEFILE_NAME_BYTES if suffix == ".shp" else 1000
    stored: dict[str, str] = {}
    # Names that fit come first, so that they stay as they are.
    for column in sorted(columns, key=lambda name: len(name.encode()) > room):
        stored[column] = _free_name(column, stored.values(), room)
    return stored


def write_geopackage(
    frame: pd.DataFrame, path: Path, layer: str, more: Iterator | None = None
) -> None:
    """Write one layer to a file that no other program has open.

    ``more`` yields further frames like the first, with geometry of the same single type.
    """
    frame = _renamed(frame, path)
    # Under GDAL's own names for these, a user's column "fid" would reorder the rows and vanish.
    options = {
        "FID": _free_name("fid", frame.columns),
        "GEOMETRY_NAME": _free_name("geom", frame.columns),
    }
    # The GDAL of an older QGIS warns about any later version.
    settings = {"layer": layer, "layer_options": options, "VERSION": "1.3"}
    _write(frame, gdal_address(path), "GPKG", more, **settings)


def write_geojson(frame: pd.DataFrame, path: Path) -> None:
    """Write GeoJSON in the layer's CRS if that has an EPSG code, and otherwise in WGS 84."""
    _require_geometry(frame, path)
    if frame.crs is None or frame.crs.is_engineering:
        raise InputError(f"{path.name}: GeoJSON cannot hold local metres. Write a .gpkg file.")
    frame = frame.to_crs(frame.crs.to_epsg(min_confidence=100) or 4326)
    # Through memory, since GDAL does not notice when this format meets a full disk.
    text = io.BytesIO()
    _write(_renamed(frame, path), text, "GeoJSON", layer=path.stem)
    path.write_bytes(text.getbuffer())


def write_shapefile(frame: pd.DataFrame, path: Path) -> None:
    """Write a shapefile. Long names are shortened and listed beside it; long text is refused."""
    _require_geometry(frame, path)
    _check_fits_shapefile(frame, path)
    # The format has no date-times.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(["datetime", "datetimetz"]), "str"))
    stored = _renamed(frame, path)
    _write(stored, gdal_address(path.with_suffix(".shp")), "ESRI Shapefile", encoding="UTF-8")
    _check_shapefile_whole(path, len(frame))
    names = pd.DataFrame({"stored": stored.columns, "column": frame.columns}, dtype="str")
    changed = names[names["stored"] != names["column"]]
    if len(changed):
        path.with_suffix(".columns.csv").write_text("".join(csv_pieces(changed)), encoding="utf-8")


def _check_fits_shapefile(frame: pd.DataFrame, path: Path) -> None:
    kinds = set(frame.geom_type.dropna().str.removeprefix("Multi"))
    long_text = [
        column
        for column in frame.select_dtypes(["str", "string", "category"])
        if any(len(str(text).encode()) > _SHAPEFILE_TEXT_BYTES for text in frame[column].dropna())
    ]
    if long_text:
        problem = f"the text in {long_text[0]!r}, which is over {_SHAPEFILE_TEXT_BYTES} bytes long"
    elif len(frame.columns) - 1 > _SHAPEFILE_COLUMNS:
        problem = f"more than {_SHAPEFILE_COLUMNS} columns"
    elif len(kinds) > 1 or "GeometryCollection" in kinds:
        problem = "more than one kind of geometry"
    else:
        return
    raise InputError(f"{path.name}: a shapefile cannot hold {problem}. Write a .gpkg file.")


def _check_shapefile_whole(path: Path, rows: int) -> None:
    """Compare the parts' sizes with what they should be, since GDAL misses a disk that fills up."""
    with path.with_suffix(".shp").open("rb") as shapes, path.with_suffix(".dbf").open("rb") as dbf:
        shape_words = int.from_bytes(shapes.read(28)[24:], "big")
        layout = dbf.read(12)
    header, record = (int.from_bytes(layout[at : at + 2], "little") for at in (8, 10))
    sizes = {".shp": 2 * shape_words, ".shx": 100 + 8 * rows, ".dbf": header + rows * record + 1}
    for part in (".shp", ".shx", ".dbf", ".prj", ".cpg"):
        size = path.with_suffix(part).stat().st_size
        if not size or size != sizes.get(part, size):
            raise OSError(f"{path.with_suffix(part).name} was cut short")


def _require_geometry(frame: pd.DataFrame, path: Path) -> None:
    if not getattr(frame, "active_geometry_name", None):
        raise InputError(f"{path.name}: this result has no geometry. Write a .csv or .gpkg file.")


def _renamed(frame: pd.DataFrame, path: Path) -> pd.DataFrame:
    geometry = getattr(frame, "active_geometry_name", None)
    stored = stored_names([column for column in frame.columns if column != geometry], path)
    changed = {column: name for column, name in stored.items() if name != column}
    if changed:
        changes = ", ".join(f"{column} is {name}" for column, name in changed.items())
        log.warning("%s cannot hold every column name, so %s.", path.name, changes)
    return frame.rename(columns=changed)


def _free_name(wanted: str, taken: Iterable[str], room: int = 1000) -> str:
    """Return a name of at most so many bytes that is not taken, in any letter case."""
    used = {name.casefold() for name in taken}
    endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    start = wanted.encode()
    names = (start[: room - len(end)].decode(errors="ignore").strip() + end for end in endings)
    return next(name for name in names if name.casefold() not in used)


def _write(
    frame: pd.DataFrame,
    where: str | io.BytesIO,
    driver: str,
    more: Iterator | None = None,
    **options: Any,
) -> None:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    # GDAL would store a category as its number.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings("ignore", "NaN of Infinity")  # JSON has only null for them.
            if more is None:
                pyogrio.write_dataframe(frame, where, driver=driver, use_arrow=True, **options)
            else:
                # One stream, since appending to a spatial index is many times as slow.
                rows = arrow_stream(frame, more)
                pyogrio.write_arrow(rows, where, driver=driver, **_geometry_of(frame), **options)
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from error


def arrow_stream(first: pd.DataFrame, more: Iterator) -> pa.RecordBatchReader:
    """Return frames as batches with the first one's names and types, and geometry as WKB."""
    is_layer = getattr(first, "active_geometry_name", None)
    frames = (
        (frame.to_wkb() if is_layer else frame).set_axis(first.columns, axis=1)
        for frame in itertools.chain([first], more)
    )
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    head = next(tables)
    alike = (table.cast(head.schema) for table in itertools.chain([head], tables))
    batches = (batch for table in alike for batch in table.to_batches())
    return pa.RecordBatchReader.from_batches(head.schema, batches)


def _geometry_of(frame: pd.DataFrame) -> dict[str, str]:
    name = getattr(frame, "active_geometry_name", None)
    if name is None:
        return {}
    kind, crs = frame.iloc[:1].geom_type.item(), frame.crs.to_string()
    return {"geometry_name": name, "geometry_type": kind, "crs": crs}
