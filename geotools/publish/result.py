"""What a tool returns."""

import html
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from geotools.core.checks import Check
from geotools.core.rows import Rows
from geotools.declare.tool import Tool
from geotools.publish.content import Report, Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Result:
    """A tool's answer. A result can be passed to another tool in place of its table.

    Attributes
    ----------
    table
        The main output, a DataFrame or GeoDataFrame.
    summary
        A JSON-ready dict. The tool gives its own figures; the runner adds ``tool``, ``version``,
        ``parameters``, ``rows``, ``checks`` and ``notes``.
    notes
        What the tool chose or assumed, in whole sentences.
    outputs
        The other outputs by parameter name: each a frame, a ``Surface``, text, or a function that
        writes to the path that it is given.
    styles
        How to colour each output that is a layer, by parameter name.
    report
        Builds the report's content when it is wanted.
    model
        What a modelling tool fitted, or None.
    commit
        Changes an input in place. It runs once every output is whole.
    """

    table: pd.DataFrame
    rows: Rows
    report: Callable[[], Report]
    summary: dict[str, Any] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    outputs: dict[str, Any] = field(default_factory=dict)
    styles: dict[str, Style] = field(default_factory=dict)
    model: Any = None
    commit: Callable[[], None] | None = None
    tool: Tool = field(init=False)

    def plot(self) -> "Figure":
        """Return the report's first figure, or a map of the table, as a Matplotlib figure."""
        from geotools.publish.figures import main_figure

        return main_figure(self.report(), self.table, self.styles.get("output"))

    def report_html(self) -> str:
        """Return the report as one self-contained page."""
        from geotools.publish.report import render_report

        return render_report(self.report(), self.tool, self.summary)

    def __repr__(self) -> str:
        return f"<{self.tool.name} result: {len(self.table):,} rows; see .table and .summary>"

    def _repr_html_(self) -> str:
        answer = "".join(f"<p>{html.escape(line)}</p>" for line in self.report().answer)
        shown = pd.DataFrame(self.table.drop(columns="geometry", errors="ignore"))
        return f"<h4>{html.escape(self.tool.title)}</h4>{answer}{shown.to_html(max_rows=10)}"
