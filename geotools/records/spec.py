"""Tools that read species records, make grids and count records on them."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Located, Outputs
from geotools.declare.param import Source
from geotools.declare.tool import Column, options, tool, tool_group

tool_group("records", "Records and grids", place=10)


def _field(label: str, holds: str) -> str | None:
    # Plain text, since QGIS cannot list the columns of an archive.
    return param.text(
        f"{label} column",
        f"The column of {holds}, if it has an unusual name; or 'none' if no column has them.",
        default=None,
        advanced=True,
    )


@options
class RecordOptions(Located, Dated):
    """The records, how to read them, and which to keep."""

    records: Source = param.table(
        "Records",
        "A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a GBIF "
        "cube, a Darwin Core Archive, or any table or layer with species and positions or cells.",
    )
    species_list: Source | None = param.table(
        "Species list", "Keep only the species in this table.", default=None
    )
    first_year: int | None = param.integer(
        "First year", "Keep only records from this year on.", default=None, minimum=1
    )
    last_year: int | None = param.integer(
        "Last year", "Keep only records up to and including this year.", default=None, minimum=1
    )
    max_uncertainty: float | None = param.number(
        "Largest uncertainty",
        "Leave out points whose position is less certain than this. On a grid, a point less "
        "certain than the side of a cell is always left out.",
        "metres",
        default=None,
        minimum=0,
        advanced=True,
    )
    drop_repeats: bool = param.flag(
        "Drop repeats",
        "Keep only one of the rows that agree in species, place, date, observer and count, even "
        "if no identifier shows that they are the same record.",
        advanced=True,
    )
    species_field: str | None = _field("Species", "species names")
    species_name: str | None = param.text(
        "Species of all rows",
        "For a table of one species that has no species column: its name.",
        default=None,
        advanced=True,
    )
    species_columns: tuple[str, ...] = param.text(
        "Columns of species",
        "For a table with a column for each species: those columns, or the first and the last "
        "as first:last. A blank, 0 or 'no' in them is no record.",
        default=(),
        many=True,
        advanced=True,
    )
    date_field: str | None = _field("Date", "dates or years")
    end_date_field: str | None = _field("End date", "the last days of ranges of dates")
    observer_field: str | None = _field("Observer", "observers")
    count_field: str | None = _field("Count", "numbers of individuals")
    presence_field: str | None = _field("Presence", "presences and absences")
    verdict_field: str | None = _field("Verdict", "the validators' verdicts")
    reject_words: tuple[str, ...] = param.text(
        "Verdicts that reject",
        "Your scheme's words for a rejected record, beside the usual ones. Other words keep it.",
        default=(),
        many=True,
        advanced=True,
    )
    uncertainty_field: str | None = _field("Uncertainty", "position uncertainties in metres")
    minutes_field: str | None = _field("Duration", "the visits' durations in minutes")
    cell_field: str | None = param.text(
        "Cell column",
        "The column of cell codes. Naming it places the records by code, not by coordinates.",
        default=None,
        advanced=True,
    )


@options
class AreaFilter(Located):
    """Which of an area's polygons count. ``gis.layers.read_area`` applies it."""

    area_where: str | None = param.text(
        "Polygons of the area",
        "Take only the polygons of the area that meet an SQL condition such as name = 'Limburg'.",
        default=None,
        advanced=True,
    )


@options
class GridOptions(AreaFilter):
    """A grid by name, or the user's own polygons."""

    grid: str = param.text(
        "Grid",
        "'auto' picks a grid that suits the area and the records. Or ifbl1km, ifbl4km, eea1km, "
        "eea10km (any size), mgrs1km, mgrs10km, bng1km, bng2km, irish1km, qdgc2, square:500 or "
        "hex:500 (in metres); the path of your own polygons; or 'layer' to use the grid layer.",
        suggestions=(
            *("auto", "eea1km", "eea5km", "eea10km", "ifbl1km", "ifbl4km", "bng1km", "bng2km"),
            *("bng10km", "mgrs1km", "mgrs10km", "qdgc2", "square:500", "hex:500"),
        ),
    )
    grid_layer: Source | None = param.layer(
        "Grid layer", "Your own polygons, for the grid 'layer'.", "polygon", default=None
    )
    grid_field: str | None = param.text(
        "Grid's name column",
        "The column that names your own polygons. Those with one name make one cell.",
        default=None,
        advanced=True,
    )


_CELL = Column("Cell", "The cell's code.", "categories")
_UNVISITED = ("visits", "Not visited")
_FEW_VISITS = ("enough_visits", "Too few visits")
_INSIDE = Column("Share in the area", "The share of the cell that lies in the area, from 0 to 1.")
_YEAR = Column("Year", "Empty where the date is unknown or spans several years.")
_DATE = Column(
    "Date",
    "As precise as it was given: 2023, 2023-09, 2023-09-04, or a range with /.",
    "categories",
)
_OBSERVER = Column(
    "Observers", "The party's members, sorted and joined by |.", "categories", private=True
)
_COLLECTORS = Column("People on the visit", "Empty where the records do not tell.", "effort")
_MINUTES = Column("Duration (minutes)", "Empty where the records do not tell.", "effort")


@tool(
    "import-records",
    "Import records",
    "records",
    columns={
        "species": Column("Species", "Without author or subspecies.", "categories"),
        "date": _DATE,
        "year": _YEAR,
        "observer": _OBSERVER,
        "count": Column("Count", "Individuals or, in a cube, records. Empty if not counted."),
        "uncertainty": Column("Position uncertainty (m)", "Empty if unknown.", "uncertainty"),
        "cell": Column("Cell", "The code of a record that was given by cell.", "categories"),
        "repeat": Column(
            "Repeats a row",
            "True where an earlier row says the same, and may be the same record.",
            "categories",
        ),
        "located_by": Column(
            "Located by",
            "'cell' where the point is only a cell's centre; otherwise 'point'.",
            "categories",
        ),
        "geoprivacy": Column(
            "Geoprivacy",
            "'obscured' where iNaturalist moved the point; otherwise 'open'.",
            "categories",
        ),
        "occurrences": Column(
            "Records", "In a cube, the records that the row stands for.", "effort"
        ),
        "collectors": _COLLECTORS,
        "minutes": _MINUTES,
        "id": Column(
            "Identifier", "The record's identifier in the input.", "categories", private=True
        ),
        "row": Column("Row", "Of a rejected record, its place among the input's records, from 1."),
        "reason": Column("Reason", "Why a record was rejected.", "categories"),
    },
)
class ImportRecords(RecordOptions, AreaFilter, Outputs):
    """Turn a download or a spreadsheet into clean species records.

    Leaves out absences, duplicates, captive and obscured records, rows without a usable position
    and rows not identified to species, and gives each of them back with its reason. Dates keep
    their own precision. Other tools clean records in the same way by themselves; use this one to
    see and map what they will use.
    """

    area: Source | None = param.layer(
        "Area", "Keep only the records in these polygons.", "polygon", default=None
    )
    output: Path | None = param.output("Clean records", "A point for each record.", "layer")
    rejected: Path | None = param.output(
        "Rejected rows", "The rows left out, as they were written, with the reason.", "table"
    )


@tool(
    "make-grid",
    "Make a grid",
    "records",
    columns={
        "cell": _CELL,
        "inside": _INSIDE,
        "area_km2": Column("Area (km²)", "Of the whole cell."),
    },
)
class MakeGrid(GridOptions, Outputs):
    """Make the cells of a grid that overlap an area.

    Cells are whole, also on the border, and carry their standard codes.
    """

    area: Source = param.layer("Area", "The polygons of the study area.", "polygon")
    output: Path | None = param.output("Grid cells", "A polygon for each cell.", "layer")


@tool(
    "aggregate",
    "Aggregate records on a grid",
    "records",
    columns={
        "cell": _CELL,
        "period": Column("Period", "Only with a period.", "categories"),
        "inside": _INSIDE,
        "exposure_km2": Column(
            "Exposure (km²)",
            "The cell's area inside for points; its whole area for cell codes.",
        ),
        "records": Column("Records", "In a cube, the sum of its occurrences.", "effort"),
        "visits": Column(
            "Visits",
            "Distinct dates and parties, as far as the records tell.",
            "effort",
            blank_unless=_UNVISITED,
        ),
        "observers": Column(
            "Observers", "Different people named; empty if the records name none.", "effort"
        ),
        "species": Column(
            "Species recorded",
            "Over all visits. It grows with effort.",
            answer=2,
            blank_unless=_UNVISITED,
        ),
        "mean_richness": Column(
            "Species per visit", "The mean over the cell's visits.", blank_unless=_UNVISITED
        ),
        "species_gini_simpson": Column(
            "Gini-Simpson of species", "1 − Σp², over shares of records.", blank_unless=_UNVISITED
        ),
        "shannon": Column(
            "Shannon of species", "−Σp ln p, over shares of records.", blank_unless=_UNVISITED
        ),
        "chao2": Column(
            "Chao2 (species)",
            "A lower bound on the species present; needs two visits.",
            hatch_unless=_FEW_VISITS,
            blank_unless=_UNVISITED,
        ),
        "coverage": Column(
            "Sample coverage",
            "The chance that a species on the next list is already known; needs two visits.",
            hatch_unless=_FEW_VISITS,
            blank_unless=_UNVISITED,
        ),
        "enough_visits": Column(
            "Enough visits",
            "True from five visits on. With fewer, Chao2 is too low and coverage is a guess.",
            "categories",
        ),
        "year": _YEAR,
        "date": _DATE,
        "observer": _OBSERVER,
        "richness": Column("Species on the visit"),
        "date_span_days": Column(
            "Days that the date spans",
            "1 for a day, 365 for a year. Above 1, the row may pool several outings.",
            "effort",
        ),
        "collectors": _COLLECTORS,
        "minutes": _MINUTES,
    },
    citations=(
        "Chao A (1987) Estimating the population size for capture-recapture data with unequal "
        "catchability. Biometrics 43, 783-791.",
        "Chao A, Jost L (2012) Coverage-based rarefaction and extrapolation: standardizing samples "
        "by completeness rather than size. Ecology 93, 2533-2547.",
    ),
)
class Aggregate(RecordOptions, GridOptions, Outputs):
    """Count records, visits, observers and species in each cell of a grid.

    A visit is one cell, date and party of observers, or as much of that as the records tell: in a
    cube, a cell and a year. With an area you get all its cells, and an unvisited one has 0 visits;
    without, only the cells that hold records. The number of species recorded grows with effort,
    so read it beside the visits and the sample coverage.
    """

    area: Source | None = param.layer(
        "Area",
        "The polygons of the study area. Points outside it are left out.",
        "polygon",
        default=None,
    )
    period: str | None = param.choice(
        "Period",
        "Count each period apart, in a row for each cell and period.",
        ["month", "year", "5years", "decade"],
        default=None,
    )
    output: Path | None = param.output("Cells", "The counts and indices of each cell.", "layer")
    visits: Path | None = param.output(
        "Visits", "A point for each visit, at its cell's centre.", "layer"
    )
