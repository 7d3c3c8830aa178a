"""The exports that are known by their columns, and what is particular to each.

Darwin Core's names are among every role's usual ones. In a known export no count, verdict or
precision is taken, or asked about, for a word in its name: its columns are accounted for.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from geotools.tables.headers import header_key
from geotools.tables.table import Table


@dataclass(frozen=True)
class Export:
    """One portal's layout.

    Attributes
    ----------
    source
        Where the layout is laid down.
    marks
        Sets of columns, any one of which shows this export.
    columns
        For each role, the names that come before its usual ones.
    is_latin
        Whether its species column holds Latin names of any rank, whatever that column is called.
    absent_count
        The count that means an absence. If that is not 0, then 0 means "not counted".
    rejected
        Its codes for a rejected record, beside the words that ``verdicts`` knows.
    """

    name: str
    source: str
    marks: tuple[tuple[str, ...], ...]
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    is_latin: bool = False
    absent_count: int = 0
    rejected: tuple[str, ...] = ()


EXPORTS = (
    Export(
        "geotools' clean records",
        "import-records; a shapefile cuts its names to ten letters",
        marks=(("located_by", "repeat"),),
        columns={"occurrences": ("occurrence",)},
    ),
    Export(
        "a GBIF download as a shapefile",
        "GBIF's simple download, with names as GDAL's shapefile driver cuts them",
        marks=(("basisOfRec",),),
        columns={
            "presence": ("occurren_1",),
            "count": ("individual",),
            "uncertainty": ("coordinate",),
        },
    ),
    Export(
        "a GBIF download",
        "techdocs.gbif.org, download formats; gbif/occurrence, aws-public-data.md for Parquet",
        marks=(("gbifID", "datasetKey"), ("gbifID", "basisOfRecord")),
    ),
    Export(
        "a GBIF occurrence cube",
        "techdocs.gbif.org, data cubes",
        marks=(("speciesKey", "occurrences"), ("speciesKey", "minCoordinateUncertaintyInMeters")),
    ),
    Export(
        "an iNaturalist export",
        "inaturalist/inaturalist, app/models/observation.rb",
        marks=(("observed_on", "quality_grade"), ("observed_on", "positional_accuracy")),
    ),
    Export(
        "an Observation.org or waarnemingen.be export",
        "An importer's notes on an export of 2026. The one-letter status codes are not confirmed",
        marks=(("species type", "is escape"), ("validation status", "counting method")),
        columns={"uncertainty": ("accuracy",), "count": ("number",)},
        rejected=("N",),
    ),
    Export(
        "an iRecord download in the simple format",
        "Indicia-Team/warehouse, RestApiElasticsearch.php, the template 'mapmate'",
        marks=(("Taxon", "Gridref", "Quantity", "VC"),),
        columns={"count": ("Quantity",), "cell": ("Gridref",), "id": ("RecordKey",)},
        is_latin=True,
        absent_count=-7,
        rejected=("R",),
    ),
    Export(
        "an iRecord download",
        "Indicia-Team/warehouse, RestApiElasticsearch.php, the template 'easy-download'",
        marks=(("Date interpreted", "Date from"), ("Zero abundance", "Verification status 1")),
        columns={
            "date": ("Date from",),
            "cell": ("Output map ref",),
            "count": ("Count of sex or stage",),
            "uncertainty": ("Precision",),
        },
        is_latin=True,
        rejected=("R",),
    ),
    Export(
        "an NBN Atlas download",
        "The file headings.csv in the NBN Atlas's downloads",
        marks=(("NBN Atlas record ID",), ("Species ID (TVK)",), ("Latitude (WGS84)", "OSGR")),
        columns={
            "date": ("Event Date", "Start date"),
            "end_date": ("End date",),
            "year": ("Start date year",),
            "month": ("Start date month",),
            "day": ("Start date day",),
            "id": ("NBN Atlas record ID",),
        },
    ),
    Export(
        "Darwin Core",
        "dwc.tdwg.org, the list of terms and the text guide",
        marks=(("occurrenceID", "basisOfRecord"),),
    ),
)


def known_export(header: Table) -> Export | None:
    """Return the first export whose marks are among these columns."""
    keys = set(map(header_key, header.frame.columns))
    return next(
        (e for e in EXPORTS if any(keys.issuperset(map(header_key, marks)) for marks in e.marks)),
        None,
    )
