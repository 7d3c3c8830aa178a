"""Simulated inputs for every tool, and an example run of each.

A subject's ``sample`` module has ``EXAMPLES`` and, if it brings data of its own, a seeded
``write(folder)``.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from geotools.declare.example import Example
from geotools.doors.subjects import subjects


def write_samples(folder: Path) -> None:
    """Write every sample file into a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for module in _modules():
        if hasattr(module, "write"):
            module.write(folder)


def examples(tool: str | None = None) -> list[Example]:
    """Return the examples in running order; for one tool, its own and those that it reads from."""
    chosen: list[Example] = []
    for example in reversed([example for module in _modules() for example in module.EXAMPLES]):
        if tool in (None, example.tool) or any(later.reads(example) for later in chosen):
            chosen.insert(0, example)
    return chosen


def _modules() -> list[ModuleType]:
    return [import_module(f"geotools.{subject}.sample") for subject in subjects()]
