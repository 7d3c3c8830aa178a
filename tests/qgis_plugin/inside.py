"""What a user does in QGIS's window. The tests call these functions, which run inside QGIS."""

import os
import platform
import site
import sys
import time
from types import SimpleNamespace
from unittest.mock import patch

import processing
from processing.core.ProcessingResults import resultsList
from processing.gui.AlgorithmDialog import AlgorithmDialog
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.gui.Postprocessing import handleAlgorithmResults
from qgis import core, utils
from qgis.PyQt.QtCore import QDateTime, QEventLoop, QSize, QTimer, QVariant
from qgis.PyQt.QtGui import QImage, QPainter
from qgis.PyQt.QtWidgets import QApplication, QPushButton

PROJECT = core.QgsProject.instance()
REGISTRY = core.QgsApplication.processingRegistry()
OLD_DIALOG, NEW_DIALOG = sys.modules[AlgorithmDialog.__module__], "processing.gui.algorithm_widget"


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def clear():
    for layer in PROJECT.mapLayers().values():
        if layer.isEditable():
            layer.rollBack()
    PROJECT.clear()


def algorithms():
    """Describe each algorithm as the toolbox and its dialog show it."""
    advanced = core.QgsProcessingParameterDefinition.Flag.FlagAdvanced
    return {
        algorithm.name(): {
            "group": algorithm.group(),
            "has_icon": not algorithm.icon().pixmap(16).isNull(),
            "help": algorithm.shortHelpString(),
            "parameters": {
                it.name(): {"type": it.type(), "advanced": bool(it.flags() & advanced)}
                for it in algorithm.parameterDefinitions()
            },
        }
        for algorithm in REGISTRY.providerById("geotools").algorithms()
    }


def output_endings():
    provider = REGISTRY.providerById("geotools")
    return {
        "layer": provider.supportedOutputVectorLayerExtensions(),
        "table": provider.supportedOutputTableExtensions(),
        "raster": provider.supportedOutputRasterLayerExtensions(),
    }


def scientific_modules():
    return sorted({"geotools", "geopandas", "pandas", "scipy"} & sys.modules.keys())


def add_layer(source, name, provider="ogr"):
    kind = core.QgsRasterLayer if provider == "gdal" else core.QgsVectorLayer
    return PROJECT.addMapLayer(kind(source, name, provider)).id()


def add_memory_copy(layer_id, name):
    copy = PROJECT.mapLayer(layer_id).materialize(core.QgsFeatureRequest())
    copy.setName(name)
    return PROJECT.addMapLayer(copy).id()


def export_texts(columns, path):
    """Export a memory table that has these columns of text."""
    from geotools_eco.export import export_features

    layer = core.QgsVectorLayer("Point?crs=EPSG:4326", "texts", "memory")
    layer.dataProvider().addAttributes([core.QgsField(name, QVariant.String) for name in columns])
    layer.updateFields()
    for row in zip(*columns.values(), strict=True):
        feature = core.QgsFeature(layer.fields())
        feature.setAttributes(list(row))
        layer.dataProvider().addFeature(feature)
    context = core.QgsProcessingContext()
    source = core.QgsProcessingUtils.variantToSource(layer, context)
    return export_features(source, path, context, core.QgsProcessingFeedback())


def set_filter(layer_id, expression):
    PROJECT.mapLayer(layer_id).setSubsetString(expression)


def assign_crs(layer_id, crs):
    PROJECT.mapLayer(layer_id).setCrs(core.QgsCoordinateReferenceSystem(crs))


def add_no_data(layer_id, value):
    provider = PROJECT.mapLayer(layer_id).dataProvider()
    provider.setUserNoDataValue(1, [core.QgsRasterRange(value, value)])


def add_virtual_field(layer_id, name, expression):
    field = core.QgsField(name, QVariant.Double)
    PROJECT.mapLayer(layer_id).addExpressionField(expression, field)


def delete_without_saving(layer_id, expression):
    layer = PROJECT.mapLayer(layer_id)
    layer.startEditing()
    layer.deleteFeatures([feature.id() for feature in layer.getFeatures(expression)])


def save_edits(layer_id):
    PROJECT.mapLayer(layer_id).commitChanges(stopEditing=False)


def run_on_selection(algorithm, parameters, key, expression):
    PROJECT.mapLayer(parameters[key]).selectByExpression(expression)
    selection = core.QgsProcessingFeatureSourceDefinition(parameters[key], True)
    return processing.run(algorithm, {**parameters, key: selection})


def run_with_objects(algorithm, parameters, key, crs):
    """Pass a layer and a CRS themselves, as a script in the Python console does."""
    objects = {
        key: PROJECT.mapLayer(parameters[key]),
        "CRS": core.QgsCoordinateReferenceSystem(crs),
    }
    return processing.run(algorithm, {**parameters, **objects})


def project_layers():
    """Describe the layers from the top of the legend down."""
    return [
        {
            "name": layer.name(),
            "source": layer.source(),
            "features": len(list(layer.getFeatures())) if hasattr(layer, "fields") else None,
            "renderer": layer.renderer().type() if layer.renderer() else None,
        }
        for layer in (node.layer() for node in PROJECT.layerTreeRoot().findLayers())
    ]


def viewer_pages():
    return [result.filename for result in resultsList.getResults()]


def run_and_load(algorithm, parameters):
    return processing.runAndLoadResults(algorithm, parameters)


def open_dialog(algorithm, parameters):
    """Open a dialog, and fill in its boxes."""
    dialog = processing.createAlgorithmDialog(algorithm)
    dialog.show()
    dialog.setParameters(parameters)
    return dialog


def finish(dialog):
    """Wait for a dialog's run to end, close it, and return its results and its log."""
    feedback = dialog.feedback
    if not dialog.wasExecuted() and dialog.runButton().isEnabled():
        raise RuntimeError(f"The dialog refused to run: {dialog.messageBar().currentItem().text()}")
    wait_until(dialog.runButton().isEnabled)
    outcome = {"results": dialog.results(), "log": feedback.textLog()}
    dialog.close()
    return outcome


def run_in_dialog(algorithm, parameters):
    dialog = open_dialog(algorithm, parameters)
    dialog.runButton().click()
    return finish(dialog)


def pick(algorithm, parameters, key, names):
    """Click some names in a box's menu; return all that it offered, and the value."""
    dialog = open_dialog(algorithm, parameters)
    wrapper = getattr(dialog, "panel", dialog.mainWidget()).wrappers[key]
    for name in names:
        wrapper.wrappedWidget().actions()[-1].trigger()
        menu = QApplication.activePopupWidget()
        offered = {action.text(): action for action in menu.actions()}
        offered[name].trigger()
        menu.close()
    value = wrapper.parameterValue()
    dialog.close()
    return list(offered), value


def cancel_in_dialog(algorithm, parameters, sign):
    """Press Run, and Cancel once the log shows a sign."""
    dialog = open_dialog(algorithm, parameters)
    dialog.runButton().click()
    feedback = dialog.feedback
    wait_until(lambda: sign in feedback.textLog(), 120)
    dialog.cancelButton().click()
    wait_until(dialog.runButton().isEnabled, 20)
    dialog.close()
    return feedback.textLog()


def run_batch(algorithm, rows):
    dialog = BatchAlgorithmDialog(REGISTRY.createAlgorithmById(algorithm), utils.iface.mainWindow())
    panel = dialog.mainWidget()
    panel.clear()
    for index, row in enumerate(rows):
        panel.addRow()
        for name, value in row.items():
            column = panel.parameter_to_column[name]
            if dialog.algorithm().parameterDefinition(name).isDestination():
                panel.tblParameters.cellWidget(index + 1, column).setValue(value)
            else:
                panel.wrappers[index][column].setParameterValue(value, dialog.processingContext())
    panel.checkLoadLayersOnCompletion.setChecked(True)
    dialog.show()
    dialog.runButton().click()
    wait_until(dialog.runButton().isEnabled)
    dialog.close()


def run_model(path, parameters):
    model = core.QgsProcessingModelAlgorithm()
    model.fromFile(path)
    valid, issues = model.validate()
    if not valid:
        raise ValueError(issues)
    return run_in_dialog(model.create(), parameters)


def offers():
    """Return the buttons in the message bar."""
    items = utils.iface.messageBar().items()
    return [button.text() for item in items for button in item.findChildren(QPushButton)]


def accept_offer():
    utils.iface.messageBar().currentItem().findChild(QPushButton).click()
    return finish(utils.plugins["geotools_eco"]._desktop._dialog)


def package_folders():
    """Return every folder into which a careless set-up could put packages for QGIS."""
    return [*site.getsitepackages(), site.getusersitepackages()]


def remove_during_a_set_up():
    from geotools_eco import installer

    with installer._locked():
        processing.run("geotools:setup", {"ACTION": "remove"})


def uv_version():
    from geotools_eco import downloads

    return downloads.UV_VERSION


def trust(certificate):
    """Import an authority, as under Options, Authentication, Manage Certificates."""
    manager = core.QgsApplication.authManager()
    manager.storeCertAuthorities(core.QgsAuthCertUtils.certsFromFile(certificate))
    manager.rebuildCaCertsCache()
    manager.rebuildTrustedCaCertsCache()


def set_up(parameters, variables, computer):
    """Run the set-up with some variables changed, and perhaps as another system and processor."""
    system, machine = computer or (platform.system(), platform.machine())
    with (
        patch.dict(os.environ, variables),
        patch.multiple(platform, system=lambda: system, machine=lambda: machine),
    ):
        return processing.run("geotools:setup", parameters)


def pretend_dialog_of(version):
    """Move the dialog to its place in QGIS 4.2; from 4.4 on, its panel lists boxes by a method."""

    class AlgorithmWidget(AlgorithmDialog):
        opened = 0

        def __init__(self, alg, in_place=False, parent=None):
            super().__init__(alg, in_place, parent)
            self.panel = super().mainWidget()
            AlgorithmWidget.opened += 1

        def mainWidget(self):
            panel = super().mainWidget()
            if version == "4.4" and "geotools_eco" in sys._getframe(1).f_globals["__name__"]:
                return SimpleNamespace(wrappers=lambda: list(panel.wrappers.values()))
            return panel

    sys.modules[NEW_DIALOG] = SimpleNamespace(AlgorithmWidget=AlgorithmWidget)
    sys.modules[OLD_DIALOG.__name__] = None


def stop_pretending():
    """Return how many dialogs the stand-in opened."""
    sys.modules[OLD_DIALOG.__name__] = OLD_DIALOG
    return sys.modules.pop(NEW_DIALOG).AlgorithmWidget.opened


def load_result(path):
    """Open a file as the end of a run does."""
    from geotools_eco.loading import load

    context = core.QgsProcessingContext()
    context.setProject(PROJECT)
    load(path, "Result", PROJECT, context)
    handleAlgorithmResults(REGISTRY.algorithmById("geotools:setup"), context)


def legend():
    """Describe each group at the top of the legend: its layers, which are ticked, their classes."""
    return {
        group.name(): {
            node.name(): {
                "ticked": node.itemVisibilityChecked(),
                "classes": [it.label() for it in node.layer().renderer().legendSymbolItems()],
                "headings": {it.name(): it.alias() for it in node.layer().fields()},
            }
            for node in group.findLayers()
        }
        for group in PROJECT.layerTreeRoot().findGroups()
    }


def drawn(name, column, start=None, end=None):
    """Draw a layer, perhaps between two days; return a column's values in the features drawn."""
    [layer] = PROJECT.mapLayersByName(name)
    values = set()

    class Collector(core.QgsRenderedFeatureHandlerInterface):
        def usedAttributes(self, layer, context):
            return {column}

        def handleRenderedFeature(self, feature, bounds, context):
            values.add(feature[column])

    settings, collector = core.QgsMapSettings(), Collector()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(200, 200))
    settings.addRenderedFeatureHandler(collector)
    if start:
        days = (QDateTime.fromString(day, "yyyy-MM-dd") for day in (start, end))
        settings.setIsTemporal(True)
        settings.setTemporalRange(core.QgsDateTimeRange(*days, True, False))
    scope = core.QgsExpressionContextUtils.mapSettingsScope(settings)
    settings.setExpressionContext(core.QgsExpressionContext([scope]))
    image = QImage(settings.outputSize(), QImage.Format.Format_ARGB32)
    painter = QPainter(image)
    core.QgsMapRendererCustomPainterJob(settings, painter).renderSynchronously()
    painter.end()
    return sorted(values)


def edit_during(layer_id, algorithm, parameters):
    """Add and save features until a run has ended, and leave one unsaved as it ends."""
    layer, names = PROJECT.mapLayer(layer_id), []
    layer.startEditing()

    def save_one_and_add_one():
        if not layer.commitChanges(stopEditing=False):
            raise RuntimeError(layer.commitErrors())
        names.append(f"edit {len(names)}")
        feature = core.QgsFeature(layer.fields())
        feature["name"] = names[-1]
        feature.setGeometry(core.QgsGeometry.fromWkt("POLYGON ((0 0, 1 0, 1 1, 0 0))"))
        layer.addFeature(feature)

    dialog = open_dialog(algorithm, parameters)
    dialog.runButton().click()
    feedback = dialog.feedback
    wait_until(lambda: dialog.runButton().isEnabled() or save_one_and_add_one())
    dialog.close()
    save_one_and_add_one()
    layer.commitChanges()
    return names, feedback.textLog()
