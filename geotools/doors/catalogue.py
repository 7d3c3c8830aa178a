"""The declared tools as plain data, for a door that cannot import the library."""

import dataclasses
from typing import Any

from geotools.declare.tool import GROUPS, TOOLS, Tool


def catalogue() -> dict[str, Any]:
    """Return every tool with its help, parameters and columns, ready for JSON."""
    return {"tools": [_entry(tool) for tool in TOOLS.values()]}


def _entry(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.function_name,
        "title": tool.title,
        "group": tool.group,
        "group_title": GROUPS[tool.group],
        "help": tool.help,
        "columns": {
            name: f"{column.label}. {column.help}".strip() for name, column in tool.columns.items()
        },
        "citations": list(tool.citations),
        "parameters": [
            dataclasses.asdict(parameter) | {"option": parameter.option}
            for parameter in tool.parameters
        ],
    }
