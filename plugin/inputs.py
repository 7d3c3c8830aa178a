"""Give each input to the library as a file.

A file goes as it is, since the library reads many that QGIS cannot, or would misread. A layer that
differs from its file (by a selection, filter, edit, added field or assigned CRS), or has no file,
is exported as QGIS shows it.
"""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from .catalogue import Parameter
from .export import export_features, export_raster
from .values import LAYER_NAME, given_value, plain_file

_TEXT_FILES = (".csv", ".tsv", ".txt")
# Other formats have settings in QGIS, such as a shapefile's encoding, or need its drivers.
_READ_DIRECTLY = (*_TEXT_FILES, ".gpkg", ".geojson", ".parquet", ".xlsx", ".ods")


class Inputs:
    """The inputs of one run. Exports go into ``scratch``."""

    def __init__(
        self, scratch: Path, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._scratch = scratch
        self._context = context
        self._feedback = feedback
        self._exported: dict[str, str] = {}

    def protect(self, target: str) -> None:
        """Refuse an output in place of an exported layer's file, which the library never sees."""
        name = self._exported.get(os.path.realpath(plain_file(target)))
        if name is not None:
            raise QgsProcessingException(
                f"{target} holds the input {name}. Give the output a file of its own."
            )

    def paths(self, parameter: Parameter, value: Any) -> str | list[str]:
        """Return the path of an input, or the paths of one that takes many."""
        if not parameter.many:
            return self._path(parameter, value)
        if isinstance(value, str) and not (_existing(value) or self._open_layer(value)):
            value = [item.strip() for item in re.split("[,;]", value) if item.strip()]
        items = value if isinstance(value, list) else [value]
        return [self._path(parameter, item) for item in items]

    def _path(self, parameter: Parameter, value: Any) -> str:
        source, narrowed = value, False
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            source = given_value(value.source, self._context)
            narrowed = value.selectedFeaturesOnly or value.filterExpression
            narrowed = narrowed or value.featureLimit >= 0
        layer = source if isinstance(source, QgsMapLayer) else self._open_layer(str(source))
        if layer is None or parameter.content == "file":
            file = _existing(str(source) if layer is None else layer.source())
        else:
            file = _file_behind(layer)
        if file is not None and not narrowed:
            return file
        if layer is None:
            layer = QgsProcessingUtils.mapLayerFromString(str(source), self._context)
        if layer is None or not layer.isValid():
            raise QgsProcessingException(
                f"{parameter.label} ({parameter.key}): {source} does not exist as a file or layer."
            )
        return self._export(layer, value if narrowed else layer)

    def _open_layer(self, reference: str) -> QgsMapLayer | None:
        return QgsProcessingUtils.mapLayerFromString(reference, self._context, False)

    def _export(self, layer: QgsMapLayer, features: Any) -> str:
        # Messages and web maps name an input after its file.
        name = re.sub(r"[^\w -]+", "_", layer.name())[:60].strip() or "layer"
        stem = Path(tempfile.mkdtemp(dir=self._scratch)) / name
        self._exported[os.path.realpath(plain_file(layer.source()))] = layer.name()
        self._feedback.setProgressText(f"Reading {layer.name()}")
        if isinstance(layer, QgsRasterLayer):
            return export_raster(layer, f"{stem}.tif", self._context)
        source = QgsProcessingUtils.variantToSource(features, self._context)
        if source is None:
            raise QgsProcessingException(f"{layer.name()} is neither a vector nor a raster layer.")
        return export_features(source, f"{stem}.gpkg", self._context, self._feedback)


def _existing(source: str) -> str | None:
    """Return ``file`` or ``file|layername=name`` in full, if it is no more and the file exists."""
    file, separator, layer_name = source.partition(LAYER_NAME)
    try:
        path = Path(file).expanduser().absolute()
        found = path.exists() and "|" not in layer_name
    except OSError:  # A database's address is too long, or too odd, to be a path.
        return None
    if not found:
        return None
    return str(path) if path.suffix.lower() in _TEXT_FILES else f"{path}{separator}{layer_name}"


def _file_behind(layer: QgsMapLayer) -> str | None:
    """Return the layer's file, if that holds just what QGIS shows."""
    provider = layer.dataProvider()
    if not layer.isValid() or layer.crs() != provider.crs():
        return None
    if isinstance(layer, QgsRasterLayer):
        bands = range(1, layer.bandCount() + 1)
        same = not any(provider.userNoDataValues(band) for band in bands)
    else:
        same = (
            isinstance(layer, QgsVectorLayer)
            and layer.providerType() == "ogr"
            and plain_file(layer.source()).suffix.lower() in _READ_DIRECTLY
            and not (layer.isModified() or layer.subsetString())
            and layer.fields().names() == provider.fields().names()
        )
    return _existing(layer.source()) if same else None
