"""The library's tools, as the ZIP's build wrote them down."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, fields
from typing import Any

from .bundle import CATALOGUE


@dataclass(frozen=True)
class Parameter:
    """One parameter; ``geotools.declare.param`` explains the fields."""

    name: str
    option: str
    kind: str
    label: str
    help: str
    required: bool
    default: Any
    many: bool
    advanced: bool
    content: str | None
    geometry: str
    extensions: list[str]
    of: str | None
    choices: list[str]
    suggestions: list[str]
    unit: str
    minimum: float | None
    maximum: float | None
    above: float | None

    @property
    def key(self) -> str:
        """The name in QGIS."""
        return self.name.upper()

    @property
    def local_key(self) -> str:
        """The name of the tick box beside a CRS picker, which cannot itself say ``local``."""
        return f"{self.key}_LOCAL"

    @property
    def is_column_of_any_input(self) -> bool:
        return (self.kind == "column" and self.of is None) or (
            self.kind == "text" and self.name.endswith("_field")
        )

    @property
    def is_table_input(self) -> bool:
        return self.kind == "input" and self.content in ("layer", "table")


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    group: str
    group_title: str
    help: str
    columns: dict[str, str]
    citations: list[str]
    parameters: list[Parameter]

    def in_qgis_words(self, text: str) -> str:
        """Name each command line option in a text as the dialog and ``qgis_process`` do."""
        names = {p.option: f"“{p.label}” ({p.key})" for p in self.parameters}
        return re.sub(r"(?<![\w-])--[\w-]+", lambda found: names.get(found[0], found[0]), text)


def read_tools() -> list[Tool]:
    catalogue = json.loads(CATALOGUE.read_text(encoding="utf-8"))
    return [
        Tool(**{**entry, "parameters": [_parameter(item) for item in entry["parameters"]]})
        for entry in catalogue["tools"]
    ]


def _parameter(entry: dict[str, Any]) -> Parameter:
    return Parameter(**{field.name: entry[field.name] for field in fields(Parameter)})
