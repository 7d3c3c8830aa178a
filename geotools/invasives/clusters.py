"""The centres of uncertain hives: k-means, with the number of clusters chosen at the elbow."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, kmeans2, vq

from geotools.invasives.globe import Array, in_degrees
from geotools.invasives.sightings import REJECTED, Settings, Sightings, drawn_at, sample_weight

_ELBOW_LIMIT = 8
_STARTS = 10
# The elbow and the starts need no more sightings than this; the centres are then settled on all.
_SAMPLE = 5_000


@dataclass(frozen=True)
class Clusters:
    """Rows of longitude and latitude, and the inertia at each k from 1 that the elbow tried."""

    centres: Array
    inertia: Array


def find_clusters(
    sightings: Sightings, settings: Settings, count: int | None, seed: int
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
    fits = {k: _best_centres(sample, k, seed) for k in {*tried, count or 1}}
    inertia = weight * np.array([_inertia(sample, fits[k]) for k in tried])
    centres = kmeans(points, fits[count or elbow(inertia)], thresh=0)[0]
    degrees = centres[:, ::-1] if paper else in_degrees(centres)
    return Clusters(degrees[np.lexsort(degrees.T)], inertia)


def _best_centres(points: Array, count: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    # The first function places the centres by k-means++; only the second runs until they rest.
    starts = (kmeans2(points, count, iter=1, minit="++", rng=rng)[0] for _ in range(_STARTS))
    fits = (kmeans(points, start, thresh=0)[0] for start in starts)
    return min(fits, key=lambda centres: _inertia(points, centres))


def _inertia(points: Array, centres: Array) -> float:
    return np.sum(vq(points, centres)[1] ** 2)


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
