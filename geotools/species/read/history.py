"""Keep the records that a trend can use, and put them in periods."""

from dataclasses import replace

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.models.terms import indicators
from geotools.records.read.reading import require_dates
from geotools.species.read.gridded import Gridded
from geotools.species.trends.periods import NO_PERIOD, History, periods_of, well_recorded


def read_history(
    gridded: Gridded, species: pd.Index, length: str | None, revisited_only: bool
) -> History:
    """Leave out, with their reasons, the records that fit no period or lie in a near-empty one.

    The lists get a column for each of ``species``, which include all that have a record.
    """
    records, position = gridded.records, gridded.position
    require_dates(records, "A trend")
    records.reject("no date", records["date"].codes < 0)
    records.require_some(f"{records.name} holds no dated record.")
    periods = periods_of(records["date"][records.kept].remove_unused_categories(), length)
    period = periods.of(records["date"])
    records.reject("date too vague for the period", period == NO_PERIOD)
    records.require_some(f"No date of {records.name} fits a period.", "Try another --period.")
    used = well_recorded(period[records.kept], position[records.kept], len(periods))
    records.reject("too few cells visited so early or so late", ~used[period])
    if used.sum() < 2:
        raise InputError(
            f"A trend needs records from two periods or more, and {records.name} has enough only "
            f"from {periods[used].labels[0]}. Add other years, or try a shorter --period."
        )
    if revisited_only:
        kept = records.kept
        seasons = np.unique(position[kept].astype(np.int64) * len(periods) + period[kept])
        cells, visited = np.unique(seasons // len(periods), return_counts=True)
        records.reject("cell visited in one period only", ~np.isin(position, cells[visited > 1]))
        records.require_some("No cell was visited in two periods.", "Try a coarser --grid.")
    periods = periods[np.bincount(period[records.kept], minlength=len(periods)) > 0]
    visits = gridded.visits()
    if len(visits.species) < 2:
        raise InputError(
            f"{records.name} holds only {visits.species[0]!r}, so nothing shows where "
            "people looked and missed it. Give the records of its whole group, and name it with "
            "--species."
        )
    listed = visits.listed @ indicators(species.get_indexer(visits.species), len(species))
    return History(replace(visits, species=species, listed=listed), periods)
