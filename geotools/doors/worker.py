"""The QGIS door: one job in a process of its own, told of in lines of JSON.

The parent writes one line, ``{"format": 1, "job": NAME, "arguments": {...}}``, and keeps the pipe
open. When the pipe closes, because the user cancelled or the parent is gone, the worker ends.
Each line in answer has a ``kind``: any number of ``progress`` and ``log``, then one ``result`` or
one ``error``. A fault of ours gives neither, and leaves its traceback on standard error.
"""

import _thread
import json
import logging
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from geotools.core.errors import InputError
from geotools.core.progress import listening
from geotools.declare.tool import TOOLS
from geotools.doors.startup import load

FORMAT = 1
_SECONDS_BETWEEN_PROGRESS = 0.1
_SECONDS_TO_TIDY_UP = 0.5


class _Channel(logging.Handler):
    """Sends the library's messages and progress to the parent."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._last_progress = 0.0

    def send(self, kind: str, **content: Any) -> None:
        self._stream.write(json.dumps({"kind": kind, **content}) + "\n")
        self._stream.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", text=record.getMessage(), warning=record.levelno >= logging.WARNING)

    def advance(self, label: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if done in (0, total) or now - self._last_progress > _SECONDS_BETWEEN_PROGRESS:
            self._last_progress = now
            self.send("progress", label=label, done=done, total=total)


def main() -> int:
    """Do the job that standard input asks for; return 0, or 2 for bad input."""
    requests, answers = _private_pipes()
    channel = _Channel(answers)
    log = logging.getLogger("geotools")
    log.addHandler(channel)
    log.setLevel(logging.INFO)
    request = json.loads(requests.readline())
    threading.Thread(target=_end_with_parent, args=(requests.fileno(),), daemon=True).start()
    try:
        if request.get("format") != FORMAT:
            raise InputError("The plugin and its library differ in version. Restart QGIS.")
        with listening(channel.advance):
            channel.send("result", value=_JOBS[request["job"]](**request["arguments"]))
    except InputError as error:
        channel.send("error", text=str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _private_pipes() -> tuple[TextIO, TextIO]:
    """Move the pipes off the standard streams, which native code and child processes also use."""
    requests, answers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return (
        os.fdopen(requests, encoding="utf-8", closefd=False),
        os.fdopen(answers, "w", encoding="utf-8"),
    )


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    # An interrupt lets half-written outputs be removed, but native code does not heed it.
    _thread.interrupt_main()
    for child in multiprocessing.active_children():
        child.terminate()
    time.sleep(_SECONDS_TO_TIDY_UP)
    os._exit(130)


def _run(name: str, options: dict[str, Any]) -> None:
    tool = next(tool for tool in TOOLS.values() if tool.function_name == name)
    load(tool)
    from geotools.doors.run import run_tool

    run_tool(tool, options)


def _samples(folder: str) -> dict[str, Any]:
    """Write the sample data, and run the first example that gives a layer, a report and a map.

    Return the options of that run, and under ``layers`` its layers with their names, bottom first.
    """
    from geotools.doors.demo import run_demo
    from geotools.doors.samples import examples

    first = next(it for it in examples() if {"output", "report", "map"} <= it.options.keys())
    run_demo(Path(folder), only=first.tool)
    given = first.given(Path(folder))
    shown = [p for p in TOOLS[first.tool].parameters if p.name in given and p.content != "file"]
    layers = [(given[p.name], p.label) for p in shown if p.content]
    return given | {"layers": layers}


def _check(requirements: list[str]) -> None:
    """Check this Python's packages, and import every tool, which compiles it for later runs."""
    from importlib import metadata

    from packaging.requirements import Requirement

    for wanted in map(Requirement, requirements):
        installed = [found.version for found in metadata.distributions(name=wanted.name)]
        if not installed or not wanted.specifier.contains(installed[0], prereleases=True):
            raise InputError(f"{sys.executable} lacks {wanted}. Install that, and try again.")
    for tool in TOOLS.values():
        load(tool)


_JOBS: dict[str, Callable[..., Any]] = {"tool": _run, "samples": _samples, "check": _check}
