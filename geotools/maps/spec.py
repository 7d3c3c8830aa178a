"""The tool that publishes layers as a web map."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Located, Outputs
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool, tool_group

tool_group("maps", "Web maps", place=80)


@tool(
    "web-map",
    "Web map",
    "maps",
    columns={
        "layer": Column("Layer", "The table lists each column of each layer."),
        "column": Column("Column"),
        "published": Column("Published", "Whether the map holds the column."),
        "why": Column("Why", "The reason for showing or withholding it."),
    },
)
class WebMapOptions(Outputs, Located):
    """Publish any result or layer as one web page that needs no network.

    The page has a legend for each column, popups, a scale bar and a side-by-side view. It can be
    sent by mail and opened on a phone, and it contacts no server until its reader turns on a base
    map.

    It is safe to pass on by default. It holds measures and classes, but no names, identifiers,
    free text or coordinates, and points are counted in cells of at least 1 km. Name any other
    column that you want to show. The report lists what was published and what was withheld.
    """

    layers: tuple[Source, ...] = param.layer(
        "Layers",
        "Results, other layers or small GeoTIFFs. The map opens on the first.",
        many=True,
    )
    fields: tuple[str, ...] = param.text(
        "Columns to add",
        "Columns to show besides the safe ones. The map opens on the first.",
        many=True,
        default=(),
    )
    title: str | None = param.text(
        "Title", "The heading of the page. By default, the layers' names.", default=None
    )
    caution: str | None = param.text(
        "Caution", "What the reader must know first, shown above the map.", default=None
    )
    exact_points: bool = param.flag(
        "Show exact points",
        "Publish each point, circle and ellipse where it is. They can give away a home or a rare "
        "species' site.",
    )
    cell_size: float | None = param.number(
        "Cell size for points",
        "The width of the cells that points are counted in. By default it suits their spread.",
        "metres",
        default=None,
        minimum=1,
        maximum=1_000_000,
        advanced=True,
    )
    output: Path | None = param.output("Web map", "The map, as one HTML file.", "file", ["html"])
