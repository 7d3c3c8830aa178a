"""Write an output in the format that its extension names."""

from pathlib import Path
from typing import Any

import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.declare.param import Parameter
from geotools.gis.batched_output import Pieces
from geotools.gis.geopackage import has_layer
from geotools.gis.staging import Staging
from geotools.gis.vector_writing import write_geojson, write_geopackage, write_shapefile
from geotools.tables.csv_writing import csv_pieces
from geotools.tables.geometry_text import flattened
from geotools.tables.paths import split_layer

EXTENSIONS = {
    "layer": ("gpkg", "geojson", "shp", "parquet", "csv", "xlsx", "tif"),
    "table": ("csv", "xlsx", "parquet", "gpkg"),
    "raster": ("tif",),
}
_SINGLE_TYPES = ("date", "boolean", "integer", "floating", "bytes")


def check_target(target: Path, parameter: Parameter, overwrite: bool) -> None:
    """Refuse a path that cannot or must not be written."""
    file, layer = split_layer(target)
    extension = file.suffix[1:].lower()
    allowed = parameter.extensions or EXTENSIONS[str(parameter.content)]
    if extension not in allowed:
        raise InputError(f"{parameter.option} {file.name} must end in one of {listing(allowed)}.")
    if layer and extension != "gpkg":
        raise InputError(f"{parameter.option}: only a GeoPackage takes a layer name.")
    if not file.parent.is_dir():
        raise InputError(f"{parameter.option}: the folder {file.parent} does not exist.")
    if file.is_dir():
        raise InputError(f"{parameter.option}: {file} is a folder. Name a file.")
    if file.exists() and not overwrite and (layer is None or has_layer(file, layer)):
        raise InputError(f"{target} exists. Add --overwrite to replace it.")


def write(content: Any, target: Path, staging: Staging) -> None:
    """Write text, a frame, ``Pieces``, a ``Surface``, or what a function writes to a path."""
    file, layer = split_layer(target)
    path = staging.path_for(file)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
        return
    if callable(content):
        content(path)
        return
    if isinstance(content, Pieces):
        _write_pieces(content, target, staging)
        return
    match file.suffix.lower():
        case ".csv":
            with path.open("w", encoding="utf-8", newline="") as text:
                text.writelines(csv_pieces(content))
        case ".parquet":
            _without_mixed_types(content).to_parquet(path, index=False)
        case ".xlsx":
            from geotools.tables.excel_writing import write_workbook

            write_workbook(flattened(content), path)
        case ".tif":
            from geotools.gis.geotiff import write_geotiff

            write_geotiff(content, path)
        case ".gpkg":
            write_geopackage(_without_mixed_types(content), path, layer or file.stem)
        case ".geojson":
            write_geojson(_without_mixed_types(content), path)
        case ".shp":
            write_shapefile(_without_mixed_types(content), path)


def _write_pieces(pieces: Pieces, target: Path, staging: Staging) -> None:
    file, layer = split_layer(target)
    path = staging.path_for(file)
    match file.suffix.lower():
        case ".csv":
            pieces.write_csv(path)
        case ".parquet":
            pieces.write_parquet(path)
        case ".gpkg":
            pieces.write_geopackage(path, layer or file.stem)
        case _:
            write(pieces.whole(), target, staging)


def _without_mixed_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with each column of several types as text."""
    mixed = [
        name
        for name, column in frame.items()
        if column.dtype == object and pd.api.types.infer_dtype(column) not in _SINGLE_TYPES
    ]
    return frame.astype(dict.fromkeys(mixed, "str")) if mixed else frame
