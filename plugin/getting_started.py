"""The two algorithms that are no tools: the set-up, and the sample data."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import QgsProcessingContext as Context
from qgis.core import QgsProcessingFeedback as Feedback
from qgis.core import (
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterString,
)

from . import environment
from .algorithm import Algorithm, Entry, Paths, Values
from .definitions import ANY_FILE, fold_away
from .loading import load
from .values import given_value
from .worker import Worker

_GROUP = ("start", "Getting started")


class SetUp(Algorithm):
    entry = Entry(
        "setup",
        "Set up geotools",
        *_GROUP,
        """Download the packages that the tools need. Do this once.

        The packages go into a private Python environment in your QGIS profile, which takes about
        900 MB. Nothing in QGIS itself is changed.

        “install” does nothing if all is in place. “repair” builds the environment anew, and keeps
        the old one until the new one works. “remove” deletes it: do that before you uninstall
        the plugin.""",
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        actions = ["install", "repair", "remove"]
        self.addParameter(
            QgsProcessingParameterEnum(
                "ACTION", "Action", actions, defaultValue=actions[0], usesStaticStrings=True
            )
        )
        own = QgsProcessingParameterFile(
            "PYTHON", "Use this Python instead", optional=True, fileFilter=ANY_FILE
        )
        own.setHelp("An interpreter that has the packages already. Nothing is downloaded.")
        index = QgsProcessingParameterString("INDEX", "Package index", optional=True)
        index.setHelp("The address of your institute's copy of PyPI, if you must use that.")
        for advanced in (own, index):
            fold_away(advanced)
            self.addParameter(advanced)
        self.addOutput(QgsProcessingOutputFile("INTERPRETER", "The Python that runs the tools"))

    def processAlgorithm(self, parameters: Values, context: Context, feedback: Feedback) -> Paths:
        from .downloads import usual_index
        from .installer import Installer, remove

        action = self.parameterAsEnumString(parameters, "ACTION", context)
        named = self.parameterAsFile(parameters, "PYTHON", context)
        own = Path(named).absolute() if named else None
        if action == "remove":
            remove()
            feedback.pushInfo("The private environment is removed.")
            return {}
        if own is not None:
            Worker(own, feedback).check()
        elif action == "repair" or not environment.is_complete():
            index = given_value(parameters.get("INDEX"), context) or usual_index()
            Installer(index, feedback).install()
        environment.name_interpreter(own)
        if os.environ.get(environment.VARIABLE):
            feedback.pushWarning(f"The variable {environment.VARIABLE} is set, and goes first.")
        feedback.pushInfo(f"geotools is ready. For a first map, run “{SampleData.entry.title}”.")
        return {"INTERPRETER": str(environment.interpreter())}


class SampleData(Algorithm):
    entry = Entry(
        "sample_data",
        "Load the sample data",
        *_GROUP,
        """Write simulated data for every tool, and open a first map.

        The map's inputs are added too, unticked, so that you can make it again with other settings.
        The report and the web map appear in the Results Viewer.

        The folder gets “sample_data”, with inputs for all the other tools, and “results”.""",
    )

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        self.addParameter(
            QgsProcessingParameterFolderDestination("FOLDER", "Folder", "TEMPORARY_OUTPUT")
        )
        self.addOutput(QgsProcessingOutputVectorLayer("OUTPUT", "Sample map"))
        self.addOutput(QgsProcessingOutputHtml("REPORT", "Report of the sample"))
        self.addOutput(QgsProcessingOutputHtml("MAP", "Web map of the sample"))

    def processAlgorithm(self, parameters: Values, context: Context, feedback: Feedback) -> Paths:
        folder = str(Path(self.parameterAsFileOutput(parameters, "FOLDER", context)).absolute())
        sample = Worker(environment.interpreter(), feedback).do("samples", folder=folder)
        if context.project() is not None:
            for height, (path, name) in enumerate(sample["layers"]):
                details = load(path, name, context.project(), context, path == sample["output"])
                details.groupName, details.layerSortKey = "geotools sample data", height
        results = {option.upper(): sample[option] for option in ("output", "report", "map")}
        return {"FOLDER": folder, **results}
