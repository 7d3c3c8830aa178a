"""Ask the bundled library for a job; ``geotools.doors.worker`` describes the exchange."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from . import environment, process
from .bundle import LIBRARY, REQUIREMENTS

FORMAT = 1
_TOO_OLD = "too old"
_START = f"""
import sys
if sys.version_info < {environment.OLDEST_PYTHON}:
    sys.exit({_TOO_OLD!r})
sys.path.insert(0, sys.argv[1])
from geotools.doors.worker import main
sys.exit(main())
"""


class Worker:
    """Shows a job's progress and messages in QGIS, the latter as ``reword`` puts them."""

    def __init__(
        self, python: Path, feedback: QgsProcessingFeedback, reword: Callable[[str], str] = str
    ) -> None:
        self._python = python
        self._feedback = feedback
        self._reword = reword
        self._step = ""
        self._answer: dict[str, Any] | None = None

    def do(self, job: str, **arguments: Any) -> Any:
        """Return the job's result, or raise its error as a plain message."""
        request = json.dumps({"format": FORMAT, "job": job, "arguments": arguments}, default=str)
        command = [self._python, "-I", "-X", "utf8", "-c", _START, LIBRARY]
        self._answer = None
        ended = process.run(command, self._feedback, self._hear, request=request + "\n")
        if self._answer is None:
            raise QgsProcessingException(self._explain(ended))
        if self._answer["kind"] == "error":
            raise QgsProcessingException(self._reword(self._answer["text"]))
        return self._answer["value"]

    def check(self) -> None:
        """Raise what is wrong, if this Python cannot run the tools."""
        self.do("check", requirements=REQUIREMENTS.read_text(encoding="utf-8").splitlines())

    def _hear(self, line: str) -> None:
        try:
            message = json.loads(line)
            kind = message["kind"]
        except (ValueError, TypeError, KeyError):  # A wrapper around the interpreter may chatter.
            self._feedback.pushConsoleInfo(line)
            return
        if kind == "progress":
            self._show_progress(message["label"], message["done"], message["total"])
        elif kind == "log":
            show = self._feedback.pushWarning if message["warning"] else self._feedback.pushInfo
            show(self._reword(message["text"]))
        else:
            self._answer = message

    def _show_progress(self, label: str, done: int, total: int | None) -> None:
        if label != self._step:
            self._step = label
            self._feedback.setProgressText(label)
        self._feedback.setProgress(100 * done / total if total else 0)

    def _explain(self, ended: process.Ended) -> str:
        missing = re.search(r"No module named '(\w+)'", ended.last_errors)
        if missing:
            return f"{self._python} lacks the package {missing[1]}. {environment.remedy()}"
        if ended.last_errors == _TOO_OLD:
            oldest = ".".join(map(str, environment.OLDEST_PYTHON))
            return f"{self._python} is older than Python {oldest}. {environment.remedy()}"
        return (
            f"The geotools worker stopped unexpectedly (exit status {ended.status}). QGIS and "
            "your data are unharmed. If memory ran out, try a smaller area or larger cells; "
            f"otherwise please report this.\n{ended.last_errors}"
        ).strip()
