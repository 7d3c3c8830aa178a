"""What ``qgis_pictures`` shows. These functions run inside QGIS."""

from typing import Any

import processing
from processing.modeler.ModelerDialog import ModelerDialog
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QEventLoop, Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QToolBar, QTreeView
from qgis.utils import iface


def sample_data(path: str) -> None:
    processing.runAndLoadResults("geotools:sample_data", {"FOLDER": "TEMPORARY_OUTPUT"})
    window = iface.mainWindow()
    window.setGeometry(0, 0, 1400, 860)
    for bar in window.findChildren(QToolBar):
        bar.setVisible(bar.parent() is not window or bar.objectName() == "mMapNavToolBar")
    docks = {dock.objectName(): dock for dock in window.findChildren(QDockWidget)}
    for name, dock in docks.items():
        dock.setVisible(name in ("Layers", "ProcessingToolbox"))
    shown = [docks["Layers"], docks["ProcessingToolbox"]]
    window.resizeDocks(shown, [370, 300], Qt.Orientation.Horizontal)
    tree = docks["ProcessingToolbox"].findChild(QTreeView)
    for row in range(tree.model().rowCount()):
        if (provider := tree.model().index(row, 0)).data() == "geotools":
            tree.expandRecursively(provider)
            _wait()
            tree.scrollTo(provider, QTreeView.ScrollHint.PositionAtTop)
    top = QgsProject.instance().layerTreeRoot().findLayers()[0].layer()
    iface.mapCanvas().setDestinationCrs(top.crs())
    iface.mapCanvas().setExtent(top.extent().buffered(top.extent().width() / 30))
    iface.mapCanvas().refresh()
    iface.messageBar().clearWidgets()
    _save(window, path)


def dialog(path: str) -> None:
    layers = {layer.name(): layer.id() for layer in QgsProject.instance().mapLayers().values()}
    shown = processing.createAlgorithmDialog("geotools:atlas")
    shown.setParameters({"RECORDS": layers["Records"], "AREA": layers["Area"]})
    shown.setGeometry(0, 0, 1000, 760)
    shown.show()
    _wait()
    shown.mainWidget().wrappers["GRID"].wrappedWidget().actions()[-1].trigger()
    _save(shown, path)
    QApplication.activePopupWidget().close()
    shown.close()


def model(file: str, path: str) -> None:
    designer = ModelerDialog.create()
    designer.loadModel(file)
    designer.setGeometry(0, 0, 1400, 860)
    designer.show()
    _wait()
    designer.view().fitInView(
        designer.view().scene().itemsBoundingRect(), Qt.AspectRatioMode.KeepAspectRatio
    )
    _save(designer.view(), path)


def _save(widget: Any, path: str) -> None:
    """Take the widget's part of the screen, so that an open menu shows too."""
    _wait()
    corner = widget.mapToGlobal(widget.rect().topLeft())
    part = (corner.x(), corner.y(), widget.width(), widget.height())
    QApplication.primaryScreen().grabWindow(0, *part).save(path)


def _wait() -> None:
    loop = QEventLoop()
    QTimer.singleShot(3000, loop.quit)
    loop.exec()
