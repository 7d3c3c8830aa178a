"""Text boxes with a list of what may go in them, which also take anything that is typed.

QGIS's own column picker offers one input's columns and nothing else. That would shut out the files
which only the library can read, and covariates that come from a second input. Its own list of
texts takes no other, such as a grid of any size.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QLineEdit, QMenu, QWidget

from .catalogue import Parameter, Tool

# The headings of a menu, each with the texts under it.
Offers = dict[str, list[str]]


def dialog_with_pickers(algorithm: QgsProcessingAlgorithm, tool: Tool, parent: QWidget) -> Any:
    """Return the usual dialog with a menu in each such box, or None for the usual dialog."""
    usual = _dialog_class()
    if usual is None:
        return None
    dialog = usual(algorithm, parent=parent)
    wrappers = _wrappers(dialog.mainWidget())
    inputs = {p.label: wrappers[p.key] for p in tool.parameters if p.is_table_input}
    for parameter in tool.parameters:
        box = wrappers[parameter.key].wrappedWidget()
        if parameter.suggestions:
            usual_values = {"Pick one, or type another": parameter.suggestions}.copy
            _Picker(box, parameter, "mActionArrowDown.svg", usual_values)
        elif parameter.is_column_of_any_input:
            _Picker(box, parameter, "mSourceFields.svg", partial(_columns_by_input, inputs))
    return dialog


def _dialog_class() -> Any:
    """Return the dialog, which is no part of QGIS's stable API. Without it, names can be typed."""
    with suppress(ImportError):  # From QGIS 4.2 on.
        return import_module("processing.gui.algorithm_widget").AlgorithmWidget
    with suppress(ImportError):
        return import_module("processing.gui.AlgorithmDialog").AlgorithmDialog
    return None


def _wrappers(panel: Any) -> dict[str, Any]:
    # A dict up to QGIS 4.2, and after that a method that lists them.
    listed = panel.wrappers() if callable(panel.wrappers) else panel.wrappers.values()
    return {wrapper.parameterDefinition().name(): wrapper for wrapper in listed}


class _Picker(QObject):
    def __init__(
        self, box: QLineEdit, parameter: Parameter, icon: str, offers: Callable[[], Offers]
    ) -> None:
        super().__init__(box)
        self._box = box
        self._many = parameter.many
        self._offers = offers
        at_the_end = QLineEdit.ActionPosition.TrailingPosition
        button = box.addAction(QgsApplication.getThemeIcon(icon), at_the_end)
        button.setToolTip("Pick from a list")
        button.triggered.connect(self._show_menu)

    def _show_menu(self) -> None:
        menu = QMenu(self._box)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        menu.setMinimumWidth(self._box.width())
        menu.aboutToHide.connect(menu.deleteLater)
        for heading, names in self._offers().items():
            menu.addAction(heading).setEnabled(False)
            for name in names:
                action = menu.addAction(name.replace("&", "&&"), partial(self._pick, name))
                action.setCheckable(True)
                action.setChecked(name in self._picked())
        menu.popup(self._box.mapToGlobal(self._box.rect().bottomLeft()))

    def _picked(self) -> list[str]:
        names = self._box.text().split(",") if self._many else [self._box.text()]
        return [name.strip() for name in names if name.strip()]

    def _pick(self, name: str) -> None:
        kept = [other for other in self._picked() if self._many and other != name]
        self._box.setText(", ".join(kept if name in self._picked() else [*kept, name]))


def _columns_by_input(inputs: dict[str, Any]) -> Offers:
    columns = {label: _columns_of(wrapper.parameterValue()) for label, wrapper in inputs.items()}
    offers = {f"Columns of “{label}”": names for label, names in columns.items() if names}
    return offers or {"QGIS sees no columns in the inputs: type the name": []}


def _columns_of(value: Any) -> list[str]:
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    items = value if isinstance(value, list) else [value]
    sources = (QgsProcessingUtils.variantToSource(item, context) for item in items)
    names = (name for source in sources if source is not None for name in source.fields().names())
    return list(dict.fromkeys(names))
