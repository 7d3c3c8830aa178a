"""Groups of parameters that several tools share, so that one thing has one name everywhere."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.tool import options


@options
class Outputs:
    """What every tool can write. Each tool declares its own ``output``."""

    summary: Path | None = param.output(
        "Summary", "The figures, checks and parameters of the run, as JSON.", "file", ["json"]
    )
    report: Path | None = param.output(
        "Report", "A self-contained HTML report of the run.", "file", ["html"]
    )
    overwrite: bool = param.flag(
        "Overwrite", "Replace outputs that exist, once the new ones are whole.", advanced=True
    )


@options
class Located:
    """How to place the rows of a table that has no geometry."""

    x_field: str | None = param.text(
        "X column",
        "The column of longitudes or eastings, if it has an unusual name.",
        default=None,
        advanced=True,
    )
    y_field: str | None = param.text(
        "Y column",
        "The column of latitudes or northings, if it has an unusual name.",
        default=None,
        advanced=True,
    )
    crs: str | None = param.crs(
        "CRS of inputs that have none",
        "For example EPSG:31370, or 'local' for plain metres. Longitude and latitude need none.",
        default=None,
        advanced=True,
    )


@options
class Dated:
    date_format: str | None = param.text(
        "Date format",
        "Needed only where the dates cannot tell day from month, for example %d/%m/%Y.",
        default=None,
        advanced=True,
    )


@options
class Prefixed:
    prefix: str = param.text(
        "Prefix",
        "Text put before the name of each new column, to keep it apart from the input's.",
        default="",
        advanced=True,
    )


@options
class Seeded:
    seed: int = param.integer(
        "Random seed", "The same seed gives the same result.", default=1, minimum=0, advanced=True
    )


@options
class Split:
    """Where work that splits is run. The result does not depend on it."""

    jobs: int = param.integer(
        "Processes", "How many processes share the work.", default=1, minimum=1, advanced=True
    )
    scheduler: str | None = param.text(
        "Dask scheduler",
        "The address of a Dask scheduler whose workers share the work.",
        default=None,
        advanced=True,
    )
