"""Find the subjects. Each is a package with a ``spec``, whose import registers its tools."""

from importlib import import_module
from pathlib import Path

from geotools.declare.tool import TOOLS


def register_tools() -> None:
    for spec in sorted(Path(__file__).parents[1].glob("*/spec.py")):
        import_module(f"geotools.{spec.parent.name}.spec")


def subjects() -> list[str]:
    """Return the subjects' packages, in the order of the help and the manual."""
    return list(dict.fromkeys(tool.subject for tool in TOOLS.values()))
