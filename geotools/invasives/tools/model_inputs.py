"""What the tools that fit hives to a table of public sightings share."""

from geotools.core.errors import InputError
from geotools.invasives.clusters import Clusters
from geotools.invasives.read.dates import parse_day
from geotools.invasives.read.scheme import Scheme
from geotools.invasives.read.sightings import SightingTable, read_sightings
from geotools.invasives.sightings import Settings
from geotools.invasives.spec import Fitting


def read_for_fitting(options: Fitting) -> tuple[SightingTable, Settings]:
    """Return the sightings and the settings, if they leave something to fit."""
    settings = Settings(options.method, options.radius, parse_day(options.since, "--since"))
    source = read_sightings(options, Scheme())
    if not len(source.sightings):
        raise InputError(f"{source.table.name} has no report with a usable position.")
    if not source.sightings.fitted(settings).any():
        raise InputError(
            f"{source.table.name} has no report detected on or after {options.since}. "
            "Give an earlier --since, or name the column of dates with --date-field."
        )
    return source, settings


def cluster_notes(options: Fitting, clusters: Clusters) -> list[str]:
    """Say where the number of clusters was not the user's."""
    count = len(clusters.centres)
    if options.clusters is None:
        return [f"The elbow gives {count} uncertain hives; --clusters sets another number."]
    if count < options.clusters:
        return [f"The reports lie at too few places for more than {count} clusters."]
    return []
