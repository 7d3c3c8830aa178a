"""Seeded inputs of any size for every tool, which ``benchmarks.doors`` runs.

Each subject's module has ``RUNS``, in running order, and ``write(folder, scale)``. A scale of 1 is
the usual size.
"""

from dataclasses import dataclass, field, replace

from geotools.declare.example import Example

SUBJECTS = (
    "records",
    "covariates",
    "richness",
    "observers",
    "invasives",
    "video",
    "species",
    "trends",
)


@dataclass(frozen=True)
class Run(Example):
    """A tool's run, with its usual size in words. ``counts`` are options that set the size."""

    usual: str
    counts: dict[str, int] = field(default_factory=dict)

    def at(self, scale):
        scaled = {name: str(round(count * scale)) for name, count in self.counts.items()}
        return replace(self, options=self.options | scaled)
