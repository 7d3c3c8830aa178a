"""Give a result the style that the library wrote beside it, which Processing itself ignores."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsLayerTreeNode, QgsMapLayer, QgsProject
from qgis.PyQt.QtXml import QDomDocument

from .values import LAYER_NAME, plain_file


def apply_style(layer: QgsMapLayer, project: QgsProject) -> QgsLayerTreeNode | None:
    """Style a layer, and return its place in the legend: a group, if it has several themes."""
    node = project.layerTreeRoot().findLayer(layer)
    sidecar = _sidecar(layer.source())
    if sidecar is None:
        return node
    style = QDomDocument()
    style.setContent(sidecar.read_bytes())
    layer.importNamedStyle(style)
    layer.triggerRepaint()
    themes = list(_further_themes(style))
    if node is None or not themes:
        return node
    parent = node.parent()
    group = parent.insertGroup(parent.children().index(node), layer.name())
    layer.setName(_title(style))
    group.addLayer(layer)
    parent.removeChildNode(node)
    for theme in themes:
        copy = layer.clone()
        copy.importNamedStyle(theme)
        copy.setName(_title(theme))
        group.addLayer(project.addMapLayer(copy, False)).setExpanded(False)
    group.setIsMutuallyExclusive(True, 0)
    return group


def _sidecar(source: str) -> Path | None:
    """Return the style of this layer of several, or else the file's; see ``publish.qgis_style``."""
    file = plain_file(source)
    layer = source.partition(LAYER_NAME)[2] or file.stem
    of_layer = file.with_name(f"{file.name}.{quote(layer.lower(), safe=' ')}.qml")
    return next((path for path in (of_layer, file.with_suffix(".qml")) if path.is_file()), None)


def _further_themes(style: QDomDocument) -> Iterator[QDomDocument]:
    element = style.documentElement().firstChildElement("geotools-themes").firstChildElement()
    while not element.isNull():
        theme = QDomDocument()
        theme.appendChild(theme.importNode(element, True))
        yield theme
        element = element.nextSiblingElement()


def _title(style: QDomDocument) -> str:
    return style.documentElement().attribute("title")
