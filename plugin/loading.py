"""Open results in the project, named and styled."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
)

from .styles import apply_style
from .values import LAYER_NAME, plain_file


def load(
    path: str, name: str, project: QgsProject, context: QgsProcessingContext, visible: bool = True
) -> QgsProcessingContext.LayerDetails:
    """Have Processing open a file when the run ends. Without a name, it takes the file's."""
    file, _, layer = path.partition(LAYER_NAME)
    layer = layer or Path(file).stem
    if _holds_several_layers(file):
        path = f"{file}{LAYER_NAME}{layer}"
    hints = QgsProcessingUtils.LayerHint
    hint = hints.Raster if path.lower().endswith((".tif", ".tiff")) else hints.Vector
    details = QgsProcessingContext.LayerDetails(name or layer, project, "", hint)
    details.forceName = bool(name)
    details.setPostProcessor(_Finisher(project, visible))
    context.addLayerToLoadOnCompletion(path, details)
    return context.layerToLoadOnCompletionDetails(path)


def _holds_several_layers(file: str) -> bool:
    is_package = file.lower().endswith(".gpkg")
    return is_package and len(QgsProviderRegistry.instance().querySublayers(file)) > 1


def reload_layers_of(paths: Iterable[str], project: QgsProject | None) -> None:
    """Have open layers read their file again, or they would go on showing the one it replaced."""
    files = {plain_file(path) for path in paths}
    for layer in project.mapLayers().values() if project is not None else ():
        if plain_file(layer.source()) in files:
            layer.reload()
            layer.triggerRepaint()


class _Finisher(QgsProcessingLayerPostProcessorInterface):
    """Applies the style beside a result, which Processing itself ignores."""

    def __init__(self, project: QgsProject, visible: bool) -> None:
        super().__init__()
        self._project = project
        self._visible = visible
        _waiting.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        node = apply_style(layer, self._project)
        if node is not None:
            node.setItemVisibilityChecked(self._visible)
            node.setExpanded(self._visible)
        _waiting.discard(self)


# A post-processor that Python no longer refers to silently never runs.
_waiting: set[_Finisher] = set()
