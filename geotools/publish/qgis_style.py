"""QGIS styles, written beside the layers that they colour.

Plain ElementTree writes them, so that a light tool pays for no drawing or template library.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.surface import Surface
from geotools.gis.staging import Staging
from geotools.gis.vector_writing import stored_names
from geotools.publish import qml
from geotools.publish.classes import classify
from geotools.publish.content import Style
from geotools.tables.paths import split_layer

_STYLED = (".gpkg", ".geojson", ".shp", ".parquet", ".tif")


def write_style(content: Any, style: Style, target: Path, staging: Staging) -> None:
    """Write a ``.qml`` file beside a layer or raster that has just been staged."""
    file, _ = split_layer(target)
    sidecar = file.with_suffix(".qml")
    if file.suffix.lower() not in _STYLED:
        return
    is_ours = sidecar.exists() and qml.MARK.encode() in sidecar.read_bytes()
    if sidecar.exists() and not is_ours and not _replaces_only_namesake(file):
        return
    text = _style_text(content, style, staging.path_for(file))
    if text is not None:
        staging.path_for(sidecar).write_text(text, encoding="utf-8")
    elif is_ours:
        # Left in place, it would colour the new layer by another layer's classes.
        sidecar.unlink()


def read_style(source: Path) -> Style | None:
    """Return the style that a tool wrote beside a layer, whose label knows that run's units."""
    sidecar = split_layer(source)[0].with_suffix(".qml")
    return (
        qml.remembered_style(sidecar.read_text("utf-8", "replace")) if sidecar.is_file() else None
    )


def _replaces_only_namesake(file: Path) -> bool:
    """Tell whether a user's own style can belong to nothing but the file that is replaced."""
    others = {*_STYLED, ".csv"} - {file.suffix.lower()}
    return file.exists() and not any(file.with_suffix(suffix).exists() for suffix in others)


def _style_text(content: Any, style: Style, staged: Path) -> str | None:
    if staged.suffix.lower() == ".tif":
        return _raster_style(content, style)
    if not getattr(content, "active_geometry_name", None) or content.empty:
        return None
    if staged.suffix.lower() == ".gpkg":
        import pyogrio

        # QGIS would apply the style to every layer of the file.
        if sum(kind is not None for _, kind in pyogrio.list_layers(staged)) > 1:
            return None
    columns = content.columns.drop(content.active_geometry_name)
    return qml.vector_style(content, style, stored_names(columns, staged))


def _raster_style(content: Surface | pd.DataFrame, style: Style) -> str | None:
    from geotools.gis.geotiff import band_names

    if isinstance(content, Surface):
        bands = content.bands
    else:
        bands = {
            name: content[name].to_numpy(float, na_value=np.nan) for name in band_names(content)
        }
    if style.column not in bands:
        return None
    values = bands[style.column]
    classes = classify(pd.Series(values[~np.isnan(values)]), style)
    return qml.raster_style(classes, style, list(bands).index(style.column) + 1)
