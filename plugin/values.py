"""Turn the values that QGIS was given into those of the command line.

QGIS's own readers take an empty number, or one that is no number, for 0, and an unknown choice for
the default. So values go to the library as they came, and the library checks them.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProperty,
)

from .catalogue import Parameter

LAYER_NAME = "|layername="


def given_value(value: Any, context: QgsProcessingContext) -> Any:
    """Return a value with any expression worked out, or None where it is empty."""
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    if isinstance(value, (list, tuple)):
        items = (given_value(item, context) for item in value)
        return [item for item in items if item is not None] or None
    is_null = isinstance(value, type(NULL)) and value == NULL
    return None if is_null or (isinstance(value, str) and not value) else value


def plain_file(source: str) -> Path:
    """Return a layer's source without what follows the file, such as ``|layername=cells``."""
    return Path(source.partition("|")[0])


def option_value(
    algorithm: QgsProcessingAlgorithm,
    parameter: Parameter,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
) -> Any:
    """Return the value of a parameter that is neither input nor output; None for its default."""
    if parameter.kind == "flag":
        return algorithm.parameterAsBoolean(parameters, parameter.key, context)
    value = given_value(parameters.get(parameter.key), context)
    if value is None and parameter.required and parameter.suggestions:
        return parameter.suggestions[0]
    if parameter.kind == "crs":
        if algorithm.parameterAsBoolean(parameters, parameter.local_key, context):
            return "local"
        if value is not None and (not isinstance(value, str) or value == "ProjectCrs"):
            return _crs_text(algorithm.parameterAsCrs(parameters, parameter.key, context))
    if parameter.kind == "column" and parameter.many and isinstance(value, str):
        # The Model Designer and the batch dialog join columns with semicolons.
        return value.replace(";", ",")
    return value


def _crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    if not crs.isValid():
        return None
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
