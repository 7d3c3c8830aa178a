"""The algorithm that stands for any one tool."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext as Context
from qgis.core import QgsProcessingFeedback as Feedback

from . import environment
from .algorithm import Algorithm, Entry, Paths, Values, escaped
from .catalogue import Tool
from .definitions import definitions
from .inputs import Inputs
from .loading import reload_layers_of
from .outputs import Output
from .values import given_value, option_value
from .worker import Worker


class ToolAlgorithm(Algorithm):
    def __init__(self, tool: Tool) -> None:
        super().__init__()
        self._tool = tool
        self._written: Paths = {}
        self.entry = Entry(tool.name, tool.title, tool.group, tool.group_title, tool.help)

    def createInstance(self) -> ToolAlgorithm:
        return ToolAlgorithm(self._tool)

    def shortHelpString(self) -> str:
        tool = self._tool
        problem = environment.problem()
        lines = [f"<b>{escaped(problem)}</b>"] if problem else []
        lines.append(super().shortHelpString())
        basic = [p for p in tool.parameters if not p.advanced]
        lines += ["<h3>Parameters</h3>", *(_term(p.label, p.help) for p in basic)]
        if tool.columns:
            columns = (_term(name, label) for name, label in tool.columns.items())
            lines += ["<h3>Columns of the result</h3>", "<br>".join(columns)]
        if tool.citations:
            lines += ["<h3>Please cite</h3>", *map(escaped, tool.citations)]
        return tool.in_qgis_words("\n".join(lines))

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        for definition in definitions(self._tool):
            self.addParameter(definition)

    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        from .pickers import dialog_with_pickers

        return dialog_with_pickers(self.create(), self._tool, parent)

    def checkParameterValues(self, parameters: Values, context: Context) -> tuple[bool, str]:
        """Leave the values to the library: QGIS would refuse the files that it cannot open."""
        problem = environment.problem()
        return problem is None, problem or ""

    def processAlgorithm(self, parameters: Values, context: Context, feedback: Feedback) -> Paths:
        worker = Worker(environment.interpreter(), feedback, self._tool.in_qgis_words)
        options: Values = {}
        outputs = []
        with tempfile.TemporaryDirectory(prefix="geotools-") as scratch:
            inputs = Inputs(Path(scratch), context, feedback)
            for parameter in self._tool.parameters:
                value = given_value(parameters.get(parameter.key), context)
                if parameter.kind not in ("input", "output"):
                    options[parameter.name] = option_value(self, parameter, parameters, context)
                elif value is not None and parameter.kind == "input":
                    options[parameter.name] = inputs.paths(parameter, value)
                elif value is not None:
                    outputs.append(Output(self._tool, parameter, value, context))
            for output in outputs:
                inputs.protect(output.path)
                options[output.parameter.name] = output.path
            worker.do("tool", name=self._tool.name, options=options)
        for output in outputs:
            output.load_if_asked()
        self._written = {output.parameter.key: output.path for output in outputs}
        return self._written

    def postProcessAlgorithm(self, context: Context, feedback: Feedback) -> Paths:
        reload_layers_of(self._written.values(), context.project())
        return self._written


def _term(name: str, meaning: str) -> str:
    return f"<b>{escaped(name)}</b>: {escaped(meaning)}"
