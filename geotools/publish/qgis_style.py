"""QGIS styles, written beside the layers that they colour.

Plain ElementTree writes them, so that a light tool pays for no drawing or template library.
"""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from geotools.core.surface import Surface
from geotools.declare.tool import Column
from geotools.gis.geopackage import spatial_layers
from geotools.gis.staging import Staging
from geotools.gis.vector_writing import stored_names
from geotools.publish import qml
from geotools.publish.classes import classify
from geotools.publish.content import Style
from geotools.publish.wording import in_visits_of
from geotools.tables.paths import split_layer

_STYLED = (".gpkg", ".geojson", ".shp", ".parquet", ".tif")


def write_style(
    content: Any,
    style: Style,
    target: Path,
    staging: Staging,
    declared: Mapping[str, Column] | None = None,
) -> None:
    """Write a ``.qml`` file beside a layer or raster that has just been staged.

    The labels of the ``declared`` columns become their aliases.
    """
    file, layer = split_layer(target)
    if file.suffix.lower() not in _STYLED:
        return
    text = _style_text(content, style, file, declared or {})
    for_file, for_layer = file.with_suffix(".qml"), _layer_sidecar(file, layer)
    old = spatial_layers(file) if file.suffix.lower() == ".gpkg" else set()
    new = spatial_layers(staging.path_for(file)) if file.suffix.lower() == ".gpkg" else set()
    is_alone = len(old | new) <= 1
    _put(text if layer or not is_alone else None, for_layer, staging)
    if not is_alone:
        # QGIS would apply the file's style to every layer, so it goes to the layer that it is for.
        if _is_ours(for_file) and len(old) == 1 and not old <= new:
            _put(for_file.read_text("utf-8"), _layer_sidecar(file, old.pop()), staging)
        _put(None, for_file, staging)
    elif not for_file.exists() or _is_ours(for_file) or _replaces_only_namesake(file):
        _put(text, for_file, staging)


def read_style(source: Path) -> Style | None:
    """Return the style that a tool wrote beside a layer, whose label knows that run's units."""
    file, layer = split_layer(source)
    for sidecar in (_layer_sidecar(file, layer), file.with_suffix(".qml")):
        if sidecar.is_file():
            return qml.remembered_style(sidecar.read_text("utf-8", "replace"))
    return None


def _layer_sidecar(file: Path, layer: str | None) -> Path:
    """Return the style's file for one layer of several. The plugin looks for it too.

    >>> _layer_sidecar(Path("survey.gpkg"), "Cells 1/2").name
    'survey.gpkg.cells 1%2F2.qml'
    """
    return file.with_name(f"{file.name}.{quote((layer or file.stem).lower(), safe=' ')}.qml")


def _put(text: str | None, sidecar: Path, staging: Staging) -> None:
    """Write a style. Without one, an old one of ours goes, since its classes no longer fit."""
    if text is not None:
        staging.path_for(sidecar).write_text(text, encoding="utf-8")
        return
    staging.path_for(sidecar).unlink(missing_ok=True)
    if _is_ours(sidecar):
        staging.remove(sidecar)


def _is_ours(sidecar: Path) -> bool:
    return sidecar.is_file() and qml.MARK.encode() in sidecar.read_bytes()


def _replaces_only_namesake(file: Path) -> bool:
    """Tell whether a user's own style can belong to nothing but the file that is replaced."""
    others = {*_STYLED, ".csv"} - {file.suffix.lower()}
    return file.exists() and not any(file.with_suffix(suffix).exists() for suffix in others)


def _style_text(
    content: Any, style: Style, file: Path, declared: Mapping[str, Column]
) -> str | None:
    if file.suffix.lower() == ".tif":
        return _raster_style(content, style)
    if not getattr(content, "active_geometry_name", None) or content.empty:
        return None
    columns = content.columns.drop(content.active_geometry_name)
    aliases = _aliases(columns, style, declared)
    return qml.vector_style(content, style, stored_names(columns, file), aliases)


def _aliases(columns: pd.Index, style: Style, declared: Mapping[str, Column]) -> dict[str, str]:
    """Return a label of its own for each column that a theme or a declaration explains."""
    labels = {}
    for column in columns:
        families = (key for key in declared if key != "*" and fnmatchcase(column, key))
        if key := column if column in declared else next(families, None):
            label = in_visits_of(declared[key].label, style.visit)
            labels[column] = label if key == column else f"{label}: {column}"
    # A theme's label knows the run's units.
    labels |= {theme.column: theme.label for theme in (*style.themes, style)}
    uses = Counter(labels.values())
    return {
        column: label if uses[label] == 1 else f"{label}: {column}"
        for column, label in labels.items()
    }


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
