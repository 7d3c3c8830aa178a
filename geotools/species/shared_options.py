"""The parameters that the tools on species share."""

from geotools.declare import param
from geotools.declare.common import Split
from geotools.declare.param import Source
from geotools.declare.tool import options, tool_group
from geotools.records.spec import RecordOptions

tool_group("species", "Species maps and trends", place=40)


@options
class SpeciesOptions(RecordOptions, Split):
    """The records, which species to report, and which to keep off maps."""

    species: tuple[str, ...] = param.text(
        "Species to report",
        "The default is all. The other species' records still show where and how hard people "
        "looked.",
        default=(),
        many=True,
    )
    sensitive: tuple[str, ...] = param.text(
        "Sensitive species",
        "Species whose places no map or table may show.",
        default=(),
        many=True,
    )
    sensitive_list: Source | None = param.table(
        "List of sensitive species",
        "A table of more such species. It may name species that the records lack.",
        default=None,
    )
