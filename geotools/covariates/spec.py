"""Declarations of the covariates tools."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Located, Outputs, Prefixed, Split
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool, tool_group

tool_group("covariates", "Covariates", place=20)

DEFAULT_WINDOW = 3000.0
LARGEST_WINDOW = 500_000.0
_ADDED = "The features, with the new columns."


@tool(
    "landcover",
    "Land cover around points or in polygons",
    "covariates",
    columns={
        "lc_*": Column("Share of the class", "Its area over the window's valid area, 0 to 1."),
        "gini_simpson": Column(
            "Land-cover diversity (Gini-Simpson)",
            "One minus the sum of the squared shares; 0 where there is one class.",
            answer=1,
        ),
        "valid_share": Column(
            "Share of the window with data", "Below 1 over no-data pixels or off the raster."
        ),
    },
)
class Landcover(Outputs, Located, Prefixed, Dated, Split):
    """Measure land-cover shares around points or inside polygons.

    A point's window is a north-aligned square on the ground, or a circle; a polygon is its own
    window. Each pixel counts by its ground area inside the window, in any CRS, and is never
    resampled. Shares are of the valid part of the window, and are empty where there is none.
    With several sizes, each column's name ends in its size, as in lc_2_1000m.

    For a continuous raster, such as elevation, ask for --statistic mean.
    """

    features: Source = param.layer("Features", "Points or polygons, such as visits or grid cells.")
    raster: Source = param.raster("Raster", "A raster of class codes, of any size; a VRT will do.")
    window: tuple[float, ...] = param.number(
        "Window",
        "The side of the square around each point; several may be given.",
        "metres",
        default=(DEFAULT_WINDOW,),
        many=True,
        minimum=0.1,
        maximum=LARGEST_WINDOW,
    )
    radius: tuple[float, ...] = param.number(
        "Radius",
        "Use circles of this radius in place of squares; several may be given.",
        "metres",
        default=(),
        many=True,
        minimum=0.1,
        maximum=LARGEST_WINDOW / 2,
    )
    band: str | None = param.text(
        "Band", "The band's number, from 1, or its name, such as 2019.", default=None
    )
    year_field: str | None = param.column(
        "Year column", "Years or dates, which choose each row's band.", "features", default=None
    )
    legend: str | None = param.text(
        "Legend",
        "Names the classes: umd5, umd6, igbp, igbp5, worldcover, corine, nlcd, or the path of a "
        "table of codes and labels.",
        default=None,
    )
    merge: tuple[str, ...] = param.text(
        "Merged classes",
        "Classes to count as one, such as forest=1-5,farmland=12+14.",
        default=(),
        many=True,
    )
    statistic: str = param.choice(
        "Statistic",
        "The shares of classes, or the mean of a continuous raster.",
        ("shares", "mean"),
        default="shares",
    )
    name: str | None = param.text(
        "Name of the mean", "The column of the mean; by default the raster's name.", default=None
    )
    first_year: int | None = param.integer(
        "Year of the first band",
        "For yearly bands whose names do not hold their year.",
        default=None,
        advanced=True,
    )
    nearest_year: bool = param.flag(
        "Use the nearest year",
        "Give a row whose year has no band the nearest band, in place of empty values.",
        advanced=True,
    )
    nodata: tuple[float, ...] = param.number(
        "No-data values",
        "Pixel values that mean no data, beside the one that the raster declares.",
        default=(),
        many=True,
        advanced=True,
    )
    output: Path | None = param.output("Land cover", _ADDED, "layer")


@tool(
    "polygon-cover",
    "Share covered by polygons",
    "covariates",
    columns={"<name>": Column("Share covered", "From 0 to 1, in the column that --name gives.")},
)
class PolygonCover(Outputs, Located, Prefixed, Split):
    """Measure the share of each feature that polygons cover.

    Overlapping polygons count once and invalid ones are repaired, so a share lies between 0 and 1.
    Areas are those on the ground, whatever the two layers' CRSs.
    """

    features: Source = param.layer("Features", "Polygons such as grid cells, or points.")
    polygons: Source = param.layer("Polygons", "What covers them, such as reserves.", "polygon")
    name: str = param.text("Name", "The name of the new column.")
    where: str | None = param.text(
        "Condition",
        "Count only the polygons that meet this SQL condition, such as: value IN ('high', 'top').",
        default=None,
    )
    class_field: str | None = param.column(
        "Class column",
        "Also give the share of each value of this column, as <name>_<value>.",
        "polygons",
        default=None,
    )
    window: float | None = param.number(
        "Window",
        "For points: the side of the north-aligned square around each.",
        "metres",
        default=None,
        minimum=0.1,
        maximum=LARGEST_WINDOW,
    )
    output: Path | None = param.output("Polygon cover", _ADDED, "layer")


@tool(
    "distance",
    "Distance to the nearest feature",
    "covariates",
    columns={
        "<name>": Column("Distance", "In ground metres, or kilometres if --name ends in _km.")
    },
)
class Distance(Outputs, Located, Prefixed):
    """Measure the ground distance to the nearest point, line or polygon.

    Distances run along the Earth's surface, whatever the layers' CRSs, and 0 inside a
    polygon of --to. A feature that is a polygon or a line is measured from its centroid, unless
    --measure-from is edge.
    """

    features: Source = param.layer("Features", "The points, lines or polygons to measure from.")
    to: Source = param.layer(
        "Targets", "The points, lines or polygons to measure to.", private=True
    )
    name: str = param.text(
        "Name", "The new column: in metres, or in kilometres if the name ends in _km."
    )
    where: str | None = param.text(
        "Condition",
        "Use only the targets that meet this SQL condition, such as: kind = 'river'.",
        default=None,
        private=True,
    )
    measure_from: str = param.choice(
        "Measure from",
        "A line's or polygon's centroid, or its nearest edge.",
        ("centroid", "edge"),
        default="centroid",
    )
    output: Path | None = param.output("Distances", _ADDED, "layer")
