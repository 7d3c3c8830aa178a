"""What a tool returns."""

import html
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.declare.tool import Tool
from geotools.gis.batched_output import Pieces
from geotools.publish.content import Report, Style

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes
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

    @overload
    def plot(self, column: str | None = None, *, ax: None = None) -> "Figure": ...
    @overload
    def plot(self, column: str | None = None, *, ax: "Axes") -> "Axes": ...
    def plot(self, column: str | None = None, *, ax: "Axes | None" = None) -> "Figure | Axes":
        """Return a Matplotlib figure; or, given ``ax``, draw on those axes and return them.

        With neither argument it is the report's first figure. A column is mapped in the table's
        own CRS, for the latest period if there are several. Without geometry it is a histogram.
        """
        from geotools.publish.column_plot import draw_column, style_of
        from geotools.publish.figures import HouseFigure, main_figure

        own = self.styles.get("output")
        if column is None and ax is None:
            return main_figure(self.report(), self.table, own)
        if column is None and own is None:
            raise InputError(f"Name the column to draw, from {listing(self.table, 30)}.")
        name = own.column if own and column is None else column
        style = style_of(self.table, name, own, self.tool.columns)  # type: ignore[arg-type]
        figure = HouseFigure(layout="constrained")
        draw_column(ax or figure.add_subplot(), self.table, style, own.time if own else None)
        return ax or figure

    def explore(
        self,
        column: str | None = None,
        *,
        fields: Sequence[str] = (),
        exact_points: bool = False,
        m: "folium.Map | None" = None,
        tiles: str | None = "OpenStreetMap",
    ) -> "folium.Map":
        """Return a folium map of the table, to which you can add; or add the table to ``m``.

        It is as safe to share as a web map: it holds no private column unless ``column`` or
        ``fields`` names it, and counts points in cells unless you ask for ``exact_points``.
        """
        # What is safe to show is the web map's to say, which only a door may ask.
        from geotools.doors.explore import explore

        return explore(self, column, fields, exact_points, m, tiles)

    def report_html(self) -> str:
        """Return the report as one self-contained page."""
        from geotools.publish.report import render_report

        return render_report(self.report(), self.tool, self.summary)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what the result shows, without the code that would draw or write it."""
        from geotools.publish.frozen_report import FrozenReport

        state = {field.name: getattr(self, field.name) for field in fields(Result)}
        state |= {"report": FrozenReport.of(self.report()), "commit": None}
        return Result.__new__, (Result,), state | {"outputs": dict(self._kept_outputs())}

    def _kept_outputs(self) -> Iterator[tuple[str, Any]]:
        """Yield the outputs, less any that is only a way to write a file."""
        declared = [p.name for p in self.tool.parameters if p.kind == "output"]
        for name in dict.fromkeys([*self.outputs, *declared]):
            # Asking for one builds it, if it is made on demand.
            with suppress(KeyError):
                if not isinstance(output := self.outputs[name], FunctionType | partial | Pieces):
                    yield name, output

    def __repr__(self) -> str:
        return f"<{self.tool.name} result: {len(self.table):,} rows; see .table and .summary>"

    def _repr_html_(self) -> str:
        answer = "".join(f"<p>{html.escape(line)}</p>" for line in self.report().answer)
        shown = pd.DataFrame(self.table.drop(columns="geometry", errors="ignore"))
        return f"<h4>{html.escape(self.tool.title)}</h4>{answer}{shown.to_html(max_rows=10)}"
