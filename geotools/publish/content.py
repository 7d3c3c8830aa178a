"""What a report, a map or a style shows, as plain data that needs no drawing library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from geotools.declare.tool import Ramp

if TYPE_CHECKING:
    import geopandas as gpd
    import matplotlib.figure


@dataclass(frozen=True)
class Style:
    """How to colour a layer by one column, or a surface by one band. The label holds the unit."""

    column: str
    label: str
    ramp: Ramp = "sequential"
    # Class limits, for maps that must share a legend. By default they follow the values.
    breaks: tuple[float, ...] | None = None
    # A true-or-false column whose features are outlined, and what the outline means.
    outline: tuple[str, str] | None = None
    # A true-or-false column whose features are hatched where it is false, and what that means.
    hatch_unless: tuple[str, str] | None = None
    # What a web map of the layer must know of its run: any caution, and what a visit was.
    caution: str | None = None
    visit: str = "visit"


@dataclass(frozen=True)
class Chart:
    """A figure that ``draw`` puts on an empty Matplotlib figure of this size in inches."""

    caption: str
    draw: Callable[["matplotlib.figure.Figure"], object]
    size: tuple[float, float] = (7.0, 4.0)
    # Whether it shows where single reports were made.
    exact_places: bool = False


@dataclass(frozen=True)
class Maps:
    """One layer drawn once for each style, side by side."""

    caption: str
    layer: "gpd.GeoDataFrame"
    styles: Sequence[Style]


@dataclass(frozen=True)
class Listing:
    """A table, whose column names are its headings."""

    caption: str
    frame: pd.DataFrame


# A string is a paragraph of plain text.
Block = str | Chart | Maps | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A tool's own part of its report. Checks, rows, parameters and citations are added to it."""

    answer: Sequence[str]
    sections: Sequence[Section] = ()
    # What the reader must know before the answer, and the figures that go with the answer.
    caution: str | None = None
    opening: Sequence[Block] = ()
    # A paragraph that can be pasted into a methods section.
    methods: str | None = None


@dataclass(frozen=True)
class MapLayer:
    """A layer of a web map: a theme for each style, and no column but those and the popup's."""

    layer: "gpd.GeoDataFrame"
    styles: Sequence[Style]
    # Column name to label.
    popup: dict[str, str]
    name: str = ""
    # The columns whose numbers a popup gives to seven digits, and not three.
    in_full: Sequence[str] = ()


@dataclass(frozen=True)
class WebMap:
    """An offline web map. It opens on its first theme, or on two side by side."""

    title: str
    layers: Sequence[MapLayer]
    caution: str | None = None
    # The columns of the two themes to open on.
    side_by_side: tuple[str, str] | None = None
    # What the reader should know of how the map was made.
    notes: Sequence[str] = ()
