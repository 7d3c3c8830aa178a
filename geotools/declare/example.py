"""One run of a tool on the sample data, which any door can perform."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from geotools.declare.tool import TOOLS


@dataclass(frozen=True)
class Example:
    """A tool and its options as typed. Paths start with ``sample_data/`` or ``results/``."""

    tool: str
    options: dict[str, str]

    def given(self, folder: Path) -> dict[str, str]:
        """Return the options with their paths inside a folder."""
        files = self._of_kind("input") | self._of_kind("output")
        paths = {
            name: ",".join(str(folder / path) for path in value.split(","))
            for name, value in self.options.items()
            # A legend is text, which may be a path.
            if name in files or value.startswith("sample_data/")
        }
        return self.options | paths

    def arguments(self, folder: Path) -> list[str]:
        """Return the words of the command line."""
        options = {parameter.name: parameter.option for parameter in TOOLS[self.tool].parameters}
        pairs = self.given(folder).items()
        return [self.tool, *(word for name, value in pairs for word in (options[name], value))]

    def reads(self, other: "Example") -> bool:
        """Tell whether this example takes one of another's outputs."""
        inputs = {path for value in self._of_kind("input").values() for path in value.split(",")}
        return not inputs.isdisjoint(other._of_kind("output").values())

    def _of_kind(self, kind: str) -> dict[str, str]:
        names = {p.name for p in TOOLS[self.tool].parameters if p.kind == kind}
        return {name: value for name, value in self.options.items() if name in names}


@dataclass(frozen=True)
class Run(Example):
    """A tool's run for timing, with its usual size in words. ``counts`` are options that scale.

    A subject's ``workload`` module has ``RUNS``, in running order, and ``write(folder, scale)``,
    which makes their inputs from a seed. A scale of 1 is the usual size.
    """

    usual: str
    counts: dict[str, int] = field(default_factory=dict)

    def at(self, scale: float) -> Self:
        scaled = {name: str(round(count * scale)) for name, count in self.counts.items()}
        return replace(self, options=self.options | scaled)
