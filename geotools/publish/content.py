"""What a report, a map or a style shows, as plain data that needs no drawing library."""

from collections.abc import Callable, Mapping, Sequence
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
    # A count or a true-or-false column. Where it is 0 or false the value is unknown, and the
    # feature has a class of its own with these words: grey, or darkest on a map of uncertainty.
    blank_unless: tuple[str, str] | None = None
    # The column of periods, where the layer has a row for each place and period.
    time: str | None = None
    # The layer's other themes, for a program that can offer several.
    themes: tuple["Style", ...] = ()
    # Columns that this run modelled on a private one, and that a web map must withhold with it.
    withheld: tuple[str, ...] = ()


@dataclass(frozen=True)
class Picker:
    """A long table beside a layer, of which the reader picks one part: a period, a species.

    ``table`` has at most one row for each value of ``column`` and each feature; ``key`` is the
    column that it shares with the layer. Its other columns serve in styles, marks and popups as
    the layer's own do, and keep the same classes in every part.
    """

    column: str
    label: str
    table: pd.DataFrame
    key: str
    # The part to open on. By default the first, in sorted order.
    first: object = None


@dataclass(frozen=True)
class Ranking:
    """A list beside the map, of the features that have a rank. The map shows their numbers."""

    column: str
    title: str
    # The columns of the popup that an entry shows too.
    details: Sequence[str] = ()
    # A column whose values each have a list, and ranks, of their own.
    group: str | None = None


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
    # Whether the reader can sort and search it. It then shows 5,000 rows, and not 500.
    sortable: bool = False


@dataclass(frozen=True)
class SmallMaps:
    """A map of each part of a picker's table, all with one legend."""

    layer: "gpd.GeoDataFrame"
    picker: Picker
    style: Style


@dataclass(frozen=True)
class SmallLines:
    """A line for each value of the column ``by``, on an axis from 0 to its own highest value."""

    table: pd.DataFrame
    by: str
    x: str
    y: str
    # The columns of the lower and upper limits.
    band: tuple[str, str] | None = None


@dataclass(frozen=True)
class Gallery:
    """Small figures for each of up to thousands of names, at a few kilobytes each."""

    caption: str
    # The names in their order, each with a line of text.
    entries: Mapping[str, str]
    maps: SmallMaps | None = None
    lines: SmallLines | None = None


# A string is a paragraph of plain text.
Block = str | Chart | Maps | Listing | Gallery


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
    # The heading, in place of the tool's, and a line under it that names the data and the area.
    title: str | None = None
    subtitle: str | None = None
    # What a row of the input is, where that explains why rows and records differ in number.
    about_rows: str | None = None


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
    picker: Picker | None = None
    ranking: Ranking | None = None
    # Whether it opens as outlines over the other layers, though it has themes.
    as_outline: bool = False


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
    # A line under the title that names the data and the area.
    subtitle: str | None = None
