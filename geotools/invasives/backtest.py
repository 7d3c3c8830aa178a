"""Replay the reports day by day, scoring each from what was known on the morning it came."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from geotools.core.progress import track
from geotools.invasives.clusters import find_clusters
from geotools.invasives.globe import Mask
from geotools.invasives.hives import Hives
from geotools.invasives.model import Model
from geotools.invasives.sightings import CONFIRMED, UNCHECKED, Reports, Settings

SCORES = ("credibility", "nearest_confirmed", "probability")
# The cluster centres are found again whenever the reports have grown by this factor.
_GROWTH = 1.5


def replay(
    reports: Reports, settings: Settings, delay: int = 0, clusters: int | None = None, seed: int = 1
) -> pd.DataFrame:
    """Return the ``SCORES`` of each checked report, with its ``day`` and if it was ``confirmed``.

    ``nearest_confirmed`` is minus the metres to the nearest find, so that higher is likelier for
    all three.
    """
    keys, scores = [], []
    for model, today in mornings(reports, settings, delay, clusters, seed):
        scored = model.score(today)
        keys.append(today.key)
        scores.append(np.c_[scored.credibility, -scored.confirmed_metres, scored.probability])
    checked = reports[reports.rows_of(np.concatenate(keys))]
    table = pd.DataFrame(np.vstack(scores), columns=SCORES, index=checked.key)
    return table.assign(day=checked.arrived, confirmed=checked.verdict == CONFIRMED)


def mornings(
    reports: Reports, settings: Settings, delay: int = 0, clusters: int | None = None, seed: int = 1
) -> Iterator[tuple[Model, Reports]]:
    """Yield each morning's model, and the day's reports that were later checked, as they came.

    Every report needs a date. A verdict counts from the day after it was known: its own date, or
    ``delay`` days after submission if that is later.
    """
    reports = reports[np.argsort(reports.key)]
    arrived, checked = reports.arrived, reports.verdict != UNCHECKED
    known = np.where(checked, np.maximum(reports.known, arrived + delay), np.inf)
    reports = replace(reports, decided=known.astype(np.float32))

    def as_on(day: float, chosen: Mask) -> Reports:
        part, decided = reports[chosen], known[chosen] < day
        days = np.where(decided, part.decided, np.nan)
        return replace(part, verdict=part.verdict * decided, decided=days)

    model = Model.fit(reports[np.zeros(len(reports), dtype=bool)], np.empty((0, 2)), settings)
    last, clustered = -np.inf, 0
    for day in track(np.unique(arrived[checked]), "Replaying days"):
        news = ((arrived >= last) & (arrived < day)) | ((known >= last) & (known < day))
        model = model.updated(as_on(day, news))
        if len(model.reports) > _GROWTH * clustered:
            model, clustered = _reclustered(model, clusters, seed), len(model.reports)
        yield model, as_on(day, checked & (arrived == day))
        last = day


def _reclustered(model: Model, clusters: int | None, seed: int) -> Model:
    centres = find_clusters(model.reports, model.settings, clusters, seed).centres
    return replace(model, hives=Hives.fit(model.reports, centres, model.settings))
