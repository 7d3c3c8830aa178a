"""Turn a tool's declared parameters into QGIS's, from which QGIS builds the dialog."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
)
from qgis.core import QgsProcessingParameterDefinition as Definition

from .algorithm import escaped
from .catalogue import Parameter, Tool

# QGIS's own filter refuses a name without a dot, such as a folder's.
ANY_FILE = "All files (*)"
_Source = QgsProcessing.SourceType


def definitions(tool: Tool) -> Iterator[Definition]:
    for parameter in _in_dialog_order(tool.parameters):
        for definition in _boxes(parameter):
            definition.setHelp(escaped(tool.in_qgis_words(parameter.help)))
            # Other algorithms replace files unasked, so users must see that these do not.
            if parameter.advanced and parameter.name != "overwrite":
                fold_away(definition)
            yield definition


def fold_away(definition: Definition) -> None:
    """Put a parameter among the advanced ones."""
    definition.setFlags(definition.flags() | Definition.Flag.FlagAdvanced)


def _in_dialog_order(parameters: list[Parameter]) -> list[Parameter]:
    """Put each input before the columns picked from it, and the main output before the others."""
    position = {parameter.name: index for index, parameter in enumerate(parameters)}

    def place(parameter: Parameter) -> tuple[bool, bool, float]:
        after_input = position.get(parameter.of or "", -1) + 0.5
        rank = max(position[parameter.name], after_input)
        return parameter.kind == "output", parameter.name != "output", rank

    return sorted(parameters, key=place)


def _boxes(parameter: Parameter) -> Iterator[Definition]:
    yield _BY_KIND[parameter.kind](parameter)
    if parameter.kind == "crs":
        label = "No CRS: the coordinates are plain metres"
        yield QgsProcessingParameterBoolean(parameter.local_key, label, defaultValue=False)


def _basics(parameter: Parameter) -> dict[str, Any]:
    """Return what every kind takes. QGIS calls optional only that which may be left empty."""
    default = None if parameter.default in ("", []) else parameter.default
    unit = f" ({parameter.unit})" if parameter.unit else ""
    return {
        "name": parameter.key,
        "description": parameter.label + unit,
        "defaultValue": default,
        "optional": not parameter.required and default is None,
    }


def _input(parameter: Parameter) -> Definition:
    basics = _basics(parameter)
    source_type = _source_type(parameter)
    if parameter.many:
        return QgsProcessingParameterMultipleLayers(layerType=source_type, **basics)
    if parameter.content == "raster":
        return QgsProcessingParameterRasterLayer(**basics)
    if parameter.content == "file":
        return QgsProcessingParameterFile(fileFilter=ANY_FILE, **basics)
    return QgsProcessingParameterFeatureSource(types=[source_type], **basics)


def _source_type(parameter: Parameter) -> Any:
    by_content = {"raster": _Source.TypeRaster, "file": _Source.TypeFile}
    by_geometry = {"polygon": _Source.TypeVectorPolygon, "line": _Source.TypeVectorLine}
    # Points may come as a table of coordinates, and a list of layers may hold rasters.
    anything = _Source.TypeMapLayer if parameter.many else _Source.TypeVector
    return by_content.get(str(parameter.content), by_geometry.get(parameter.geometry, anything))


def _output(parameter: Parameter) -> Definition:
    wanted = parameter.name == "output" or "html" in parameter.extensions
    basics = {**_basics(parameter), "createByDefault": wanted}
    if parameter.content == "file":
        kinds = (f"{ending.upper()} files (*.{ending})" for ending in parameter.extensions)
        return QgsProcessingParameterFileDestination(fileFilter=";;".join(kinds), **basics)
    if parameter.content == "raster":
        return QgsProcessingParameterRasterDestination(**basics)
    held = _Source.TypeVectorAnyGeometry if parameter.content == "layer" else _Source.TypeVector
    return QgsProcessingParameterVectorDestination(type=held, **basics)


def _column(parameter: Parameter) -> Definition:
    if parameter.of is None:
        return _text(parameter)
    # Every column is offered, since QGIS takes all those of a CSV file for text. And a picker
    # that may not be empty would show the first column in place of a default that is not there.
    return QgsProcessingParameterField(
        parentLayerParameterName=parameter.of.upper(),
        allowMultiple=parameter.many,
        **{**_basics(parameter), "optional": not parameter.required},
    )


def _text(parameter: Parameter) -> Definition:
    basics = _basics(parameter)
    if parameter.required and parameter.suggestions:
        basics["defaultValue"] = parameter.suggestions[0]
    if parameter.many:
        basics["description"] += ", separated by commas"
        items = (f"{it:.15g}" if isinstance(it, float) else it for it in parameter.default or [])
        basics["defaultValue"] = ", ".join(map(str, items)) or None
    return QgsProcessingParameterString(**basics)


def _number(parameter: Parameter) -> Definition:
    if parameter.many:
        return _text(parameter)
    types = QgsProcessingParameterNumber.Type
    number_type = types.Integer if parameter.kind == "integer" else types.Double
    definition = QgsProcessingParameterNumber(type=number_type, **_basics(parameter))
    lowest = parameter.minimum if parameter.above is None else parameter.above
    if lowest is not None:
        definition.setMinimum(lowest)
    if parameter.maximum is not None:
        definition.setMaximum(parameter.maximum)
    return definition


def _choice(parameter: Parameter) -> Definition:
    return QgsProcessingParameterEnum(
        options=parameter.choices,
        allowMultiple=parameter.many,
        usesStaticStrings=True,
        **_basics(parameter),
    )


_BY_KIND = {
    "input": _input,
    "output": _output,
    "column": _column,
    "text": _text,
    "number": _number,
    "integer": _number,
    "choice": _choice,
    "flag": lambda parameter: QgsProcessingParameterBoolean(**_basics(parameter)),
    "crs": lambda parameter: QgsProcessingParameterCrs(**_basics(parameter)),
}
