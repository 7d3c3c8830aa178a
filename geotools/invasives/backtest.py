"""Replay the sightings day by day, scoring each from what was known on the morning it came."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from geotools.core.progress import track
from geotools.invasives.clusters import find_clusters
from geotools.invasives.globe import Mask
from geotools.invasives.hives import Hives
from geotools.invasives.model import Model
from geotools.invasives.sightings import CONFIRMED, UNCHECKED, Settings, Sightings

SCORES = ("credibility", "nearest_confirmed", "probability")
# The cluster centres are found again whenever the sightings have grown by this factor.
_GROWTH = 1.5


def replay(
    sightings: Sightings,
    settings: Settings,
    delay: int = 0,
    clusters: int | None = None,
    seed: int = 1,
) -> pd.DataFrame:
    """Return the ``SCORES`` of each checked sighting, with its ``day`` and if it was ``confirmed``.

    ``nearest_confirmed`` is minus the metres to the nearest find, so that higher is likelier for
    all three.
    """
    keys, scores = [], []
    for model, today in mornings(sightings, settings, delay, clusters, seed):
        scored = model.score(today)
        keys.append(today.key)
        scores.append(np.c_[scored.credibility, -scored.confirmed_metres, scored.probability])
    checked = sightings[sightings.rows_of(np.concatenate(keys))]
    table = pd.DataFrame(np.vstack(scores), columns=SCORES, index=checked.key)
    return table.assign(day=checked.arrived, confirmed=checked.verdict == CONFIRMED)


def mornings(
    sightings: Sightings,
    settings: Settings,
    delay: int = 0,
    clusters: int | None = None,
    seed: int = 1,
) -> Iterator[tuple[Model, Sightings]]:
    """Yield each morning's model, and the day's sightings that were later checked, as they came.

    Every sighting needs a date. A verdict counts from the day after it was known: its own date, or
    ``delay`` days after submission if that is later.
    """
    sightings = sightings[np.argsort(sightings.key)]
    arrived, checked = sightings.arrived, sightings.verdict != UNCHECKED
    known = np.where(checked, np.maximum(sightings.known, arrived + delay), np.inf)
    sightings = replace(sightings, decided=known.astype(np.float32))

    def as_on(day: float, chosen: Mask) -> Sightings:
        part, decided = sightings[chosen], known[chosen] < day
        days = np.where(decided, part.decided, np.nan)
        return replace(part, verdict=part.verdict * decided, decided=days)

    model = Model.fit(sightings[np.zeros(len(sightings), dtype=bool)], np.empty((0, 2)), settings)
    last, clustered = -np.inf, 0
    for day in track(np.unique(arrived[checked]), "Replaying days"):
        news = ((arrived >= last) & (arrived < day)) | ((known >= last) & (known < day))
        model = model.updated(as_on(day, news))
        if len(model.sightings) > _GROWTH * clustered:
            model, clustered = _reclustered(model, clusters, seed), len(model.sightings)
        yield model, as_on(day, checked & (arrived == day))
        last = day


def _reclustered(model: Model, clusters: int | None, seed: int) -> Model:
    centres = find_clusters(model.sightings, model.settings, clusters, seed).centres
    return replace(model, hives=Hives.fit(model.sightings, centres, model.settings))
