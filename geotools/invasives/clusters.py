"""The centres of uncertain hives: k-means, with the number of clusters chosen at the elbow."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from geotools.core.earth import geographic
from geotools.invasives.globe import Array
from geotools.invasives.sightings import REJECTED, Settings, Sightings, drawn_at, sample_weight

_ELBOW_LIMIT = 8
_STARTS = 10
# The elbow and the starts need no more sightings than this; the centres are then settled on all.
_SAMPLE = 5_000
_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class Clusters:
    """Rows of longitude and latitude, and the inertia at each k from 1 that the elbow tried."""

    centres: Array
    inertia: Array


def find_clusters(
    sightings: Sightings,
    settings: Settings,
    count: int | None,
    seed: int,
    elbow_starts: int = _STARTS,
) -> Clusters:
    """Cluster the sightings that are not rejected: in degrees for the paper, else in metres.

    There are never more clusters than distinct places.
    """
    members = sightings[sightings.fitted(settings) & (sightings.verdict != REJECTED)]
    members = members[np.lexsort(members.degrees.T)]
    paper = settings.method == "paper"
    points = members.degrees[:, ::-1] if paper else members.space
    weight = sample_weight(len(members), _SAMPLE)
    sample = points[drawn_at(members.key, weight)]
    places = len(np.unique(sample, axis=0))
    if not places or count == 0:
        return Clusters(np.empty((0, 2)), np.empty(0))
    count = count and min(count, places)
    tried = range(1, min(_ELBOW_LIMIT, places) + 1)
    # Slow to import, and an update needs no clusters.
    from sklearn.cluster import KMeans

    means = partial(KMeans, tol=0, random_state=seed % 2**32)
    # Several threads would add up the centres in an order of their own.
    with _thread_pools().limit(limits=1):
        inertia = [means(k, n_init=elbow_starts).fit(sample).inertia_ for k in tried]
        count = count or elbow(np.array(inertia))
        centres = means(count, n_init=_STARTS).fit(sample).cluster_centers_
        if weight > 1:
            centres = means(count, init=centres, n_init=1).fit(points).cluster_centers_
    degrees = centres[:, ::-1] if paper else np.column_stack(geographic(centres))
    return Clusters(degrees[np.lexsort(degrees.T)], weight * np.array(inertia))


def elbow(inertia: Array) -> int:
    """Return the k whose log inertia lies farthest below the chord from the first to the last.

    >>> elbow(np.array([100.0, 60.0, 5.0, 4.0, 3.5]))
    3
    """
    # With a cluster for every place the inertia is only rounding error, which has no logarithm.
    logs = np.log(inertia[inertia > 1e-12 * inertia[0]])
    if len(logs) < 3:
        return len(inertia)
    return int(np.argmax(np.linspace(logs[0], logs[-1], len(logs)) - logs)) + 1
