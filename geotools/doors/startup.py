"""Load a tool in a process that exists to run it."""

import gc
from importlib import import_module

from geotools.declare.tool import Tool


def load(tool: Tool) -> None:
    """Import a tool's libraries out of the garbage collector's sight.

    They live as long as the process, and searching them for garbage, again and again and at the
    exit, takes longer than a small job.
    """
    gc.disable()
    try:
        import_module("geotools.doors.run")
        import_module(tool.module)
    finally:
        gc.freeze()
        gc.enable()
