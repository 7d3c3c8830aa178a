"""Figures in the house look. They never touch pyplot, so they leave a user's own plots alone."""

import io
from typing import Any

import geopandas as gpd
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

from geotools.core.errors import InputError
from geotools.publish import colours
from geotools.publish.content import Chart, Maps, Report, Style
from geotools.publish.static_map import draw_bare_maps, draw_maps
from geotools.publish.wording import number_text

DOTS_PER_INCH = 170
# On a phone a figure of this many inches has text of about 10 pixels.
_NARROW = 4.4
_LOOK: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": colours.MUTED,
    "axes.labelcolor": colours.INK,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=colours.CATEGORIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": colours.RULE,
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "text.color": colours.INK,
    # A name with dollar signs in it is a name, not a formula.
    "text.parse_math": False,
    "xtick.color": colours.MUTED,
    "ytick.color": colours.MUTED,
}


class HouseFigure(Figure):
    """A figure that keeps the house look when it is rendered, and shows itself in a notebook."""

    def png(self) -> bytes:
        buffer = io.BytesIO()
        with mpl.rc_context(_LOOK):
            self.savefig(buffer, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
        return buffer.getvalue()

    _repr_png_ = png


def draw(block: Chart | Maps) -> HouseFigure:
    """Return a report's chart or maps as a figure."""
    with mpl.rc_context(_LOOK):
        figure = HouseFigure(layout="constrained")
        if isinstance(block, Maps):
            draw_maps(figure, block.layer, block.styles)
        else:
            figure.set_size_inches(block.size)
            block.draw(figure)
            _use_plain_log_ticks(figure)
    return figure


def narrow_png(figure: HouseFigure) -> bytes | None:
    """Lay a chart out again for a phone, unless it has panels side by side."""
    width, height = figure.get_size_inches()
    columns = {spec.colspan.start for axes in figure.axes if (spec := axes.get_subplotspec())}
    if width > _NARROW and len(columns) > 1:
        return None
    figure.set_size_inches(min(width, _NARROW), height)
    return figure.png()


def bare_maps(block: Maps) -> list[tuple[HouseFigure, Any, Any]]:
    """Return each of a block's maps as a figure without text, its legend and its scale bar."""
    with mpl.rc_context(_LOOK):
        figures = [HouseFigure() for _ in block.styles]
        drawn = draw_bare_maps(figures, block.layer, block.styles)
        return [(figure, *keys) for figure, keys in zip(figures, drawn, strict=False)]


def main_figure(report: Report, table: pd.DataFrame, style: Style | None) -> Figure:
    """Return the report's first figure, or else a map or histogram of the table."""
    blocks = [*report.opening, *(block for section in report.sections for block in section.blocks)]
    for block in blocks:
        if isinstance(block, Chart | Maps):
            return draw(block)
    if isinstance(table, gpd.GeoDataFrame):
        if style is None:
            table, style = table.assign(feature="Feature"), Style("feature", "")
        return draw(Maps("", table, [style]))
    numbers = table.select_dtypes("number")
    if numbers.empty:
        raise InputError("This result has no numbers to plot. Look at its .table instead.")
    return draw(Chart("", lambda figure: _histogram(figure, numbers.iloc[:, -1])))


def _histogram(figure: Figure, values: pd.Series) -> None:
    axes = figure.add_subplot(xlabel=str(values.name), ylabel="Rows")
    axes.hist(values.dropna(), bins="sturges", color=colours.ACCENT)


def _use_plain_log_ticks(figure: Figure) -> None:
    """Replace Matplotlib's powers of ten, which are formulas, by ordinary numbers."""
    plain = FuncFormatter(lambda value, _: number_text(value))
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(plain)
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            low, high = sorted(axis.get_view_interval())
            axis.set_minor_formatter(plain if high < 10 * low else NullFormatter())
