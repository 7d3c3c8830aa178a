"""Write a result's outputs: all of them whole, or none."""

import json
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError
from geotools.declare.param import Parameter
from geotools.declare.tool import Tool
from geotools.gis.geopackage import has_layer
from geotools.gis.staging import Staging
from geotools.gis.writing import check_target, write
from geotools.publish.result import Result
from geotools.tables.paths import exists, split_layer, would_replace


def check_outputs(tool: Tool, options: Any) -> None:
    """Refuse an output that cannot or must not be written, before any work is done."""
    taken = [
        (parameter, Path(value))
        for parameter in tool.parameters
        for value in _values(options, parameter)
        if _is_input_file(parameter, value)
    ]
    for parameter, target in _targets(tool, options):
        if not isinstance(target, Path):
            raise InputError(f"{parameter.option} must be a path, not {type(target).__name__}.")
        for other, path in taken:
            if would_replace(target, path) and not _is_other_layer(target, path):
                raise InputError(
                    f"{parameter.option} {target.name} would overwrite {other.option} "
                    f"{path.name}. Give {parameter.option} a file of its own."
                )
        taken.append((parameter, target))
        check_target(target, parameter, options.overwrite)


def write_outputs(tool: Tool, options: Any, result: Result) -> None:
    """Write each output that the options name, with a QGIS style beside each layer."""
    with Staging(options.overwrite, result.commit) as staging:
        for parameter, target in _targets(tool, options):
            content = _content(parameter.name, result)
            write(content, target, staging)
            if parameter.name in result.styles:
                from geotools.publish.qgis_style import write_style

                prefix = getattr(options, "prefix", "")
                columns = {prefix + name: column for name, column in tool.columns.items()}
                write_style(content, result.styles[parameter.name], target, staging, columns)
        # Another run may have taken a name since the first check.
        for parameter, target in _targets(tool, options):
            check_target(target, parameter, options.overwrite)


def _is_input_file(parameter: Parameter, value: Any) -> bool:
    if parameter.kind == "text":
        # Such as --legend, which is a name or a file.
        path = split_layer(Path(value))[0]
        return exists(path) and path.is_file()
    return parameter.kind == "input" and isinstance(value, Path)


def _is_other_layer(target: Path, path: Path) -> bool:
    """Say whether a target in the same GeoPackage as a path is sure to be another layer of it."""
    file, layer = split_layer(target)
    other = split_layer(path)[1]
    if layer is None or file.suffix.lower() != ".gpkg":
        return False
    if other is not None:
        return other.casefold() != layer.casefold()
    return file.exists() and layer.casefold() != file.stem.casefold() and not has_layer(file, layer)


def _content(name: str, result: Result) -> Any:
    if name == "summary":
        return json.dumps(result.summary, indent=2, ensure_ascii=False) + "\n"
    if name == "report":
        return result.report_html()
    if name == "output" and name not in result.outputs:
        return result.table
    return result.outputs[name]


def _values(options: Any, parameter: Parameter) -> tuple[Any, ...]:
    value = getattr(options, parameter.name)
    if value is None:
        return ()
    return value if parameter.many else (value,)


def _targets(tool: Tool, options: Any) -> list[tuple[Parameter, Path]]:
    outputs = [parameter for parameter in tool.parameters if parameter.kind == "output"]
    return [(parameter, target) for parameter in outputs for target in _values(options, parameter)]
