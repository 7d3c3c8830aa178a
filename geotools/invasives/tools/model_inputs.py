"""What the tools that fit hives to a table of public sightings share."""

from collections.abc import Iterator

import pandas as pd

from geotools.core.errors import InputError
from geotools.invasives.clusters import Clusters, find_clusters
from geotools.invasives.read.dates import parse_day
from geotools.invasives.read.sightings import SightingTable, read_sightings
from geotools.invasives.sightings import Settings, Sightings, rows_by_species
from geotools.invasives.spec import Fitting


def read_for_fitting(options: Fitting) -> tuple[SightingTable, Settings]:
    """Return the sightings and the settings, if they leave something to fit."""
    settings = Settings(options.method, options.radius, parse_day(options.since, "--since"))
    source = read_sightings(options)
    if not len(source.sightings):
        raise InputError(
            f"{source.table.name} has no report with a usable position. Write positions as plain "
            "numbers, such as -122.5, or name their columns with --x-field and --y-field."
        )
    if not source.sightings.fitted(settings).any():
        raise InputError(
            f"{source.table.name} has no report detected on or after {options.since}. "
            "Give an earlier --since, or name the column of dates with --date-field."
        )
    return source, settings


def species_clusters(
    options: Fitting, source: SightingTable, settings: Settings
) -> Iterator[tuple[str, pd.Series, Sightings, Clusters]]:
    """Yield each species with its ids, its sightings and their clusters."""
    for species, rows in rows_by_species(source.species).items():
        own = source.sightings[rows]
        clusters = find_clusters(own, settings, options.clusters, options.seed)
        yield species, source.ids.take(rows).reset_index(drop=True), own, clusters


def cluster_notes(options: Fitting, counts: list[int]) -> list[str]:
    """Say where the number of clusters, given for each species, was not the user's."""
    if options.clusters is None:
        return [f"The elbow gives {sum(counts)} uncertain hives; --clusters sets another number."]
    if min(counts) < options.clusters:
        return [f"The reports lie at too few places for more than {min(counts)} clusters."]
    return []
