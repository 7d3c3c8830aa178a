"""The share of each feature that polygons cover."""

import math
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import shapely

from geotools.core import earth
from geotools.core.earth import Floats, Geometries, Indices
from geotools.core.parallel import map_parts
from geotools.core.threads import in_threads, slices
from geotools.gis import edges
from geotools.gis.edges import Edges

# Neighbouring features that are handled together, and so share the dissolving of their polygons.
_BLOCK = 400
# A process takes so many blocks at once, in threads: GEOS releases the interpreter.
_BLOCKS_PER_PART = 4
# Polygons with more vertices are halved, so that no feature meets a whole coastline.
_MOST_VERTICES = 128
# Above so many pairs of edges, GEOS intersects two polygons quicker than arrays do.
_MOST_EDGE_PAIRS = 1000
_BATCH = 100_000


def covered_share(features: Geometries, polygons: Geometries) -> Floats:
    """Return the share of each feature under any of the polygons; NaN if it has no area.

    Both are valid, and lie on one map that is true to area.

    >>> cover = shapely.box([0, 0], [0, 0], [1, 2], [2, 1])
    >>> covered_share(shapely.box([0], [0], [2], [2]), cover)
    array([0.75])
    """
    area = shapely.area(features)
    polygons, _ = earth.polygon_parts(polygons)
    parts, owner = earth.polygon_parts(features)
    tree = shapely.STRtree(polygons)
    blocks = _blocks(shapely.bounds(parts)[:, :2], np.arange(len(parts)))
    work = [(parts[block], polygons[pd.unique(tree.query(parts[block])[1])]) for block in blocks]
    batches = [work[part] for part in slices(len(work), _BLOCKS_PER_PART)]
    answers = map_parts(partial(in_threads, _covered_area), batches, "Overlaying")
    covered = np.zeros(len(features))
    for block, areas in zip(blocks, chain.from_iterable(answers), strict=True):
        np.add.at(covered, owner[block], areas)
    # Rounding gives exactly 0 and 1 to the features that are wholly outside or inside.
    return np.clip(covered / np.where(area > 0, area, np.nan), 0, 1).round(10)


def _blocks(corners: Floats, members: Indices) -> list[Indices]:
    if len(members) <= _BLOCK:
        return [members] if len(members) else []
    own = corners[members]
    axis = np.ptp(own, axis=0).argmax()
    halves = np.array_split(members[np.lexsort((own[:, 1 - axis], own[:, axis]))], 2)
    return [block for half in halves for block in _blocks(corners, half)]


def _covered_area(block: tuple[Geometries, Geometries]) -> Floats:
    features, polygons = block
    if not len(polygons):
        return np.zeros(len(features))
    large = shapely.get_num_coordinates(polygons) > 10 * _MOST_VERTICES
    clipped = shapely.intersection(polygons[large], shapely.box(*shapely.total_bounds(features)))
    pieces = _halved(_without_overlap(np.r_[polygons[~large], earth.polygon_parts(clipped)[0]]))
    feature, piece = shapely.STRtree(pieces).query(features)
    areas = _shared_areas(features, pieces, feature, piece)
    return np.bincount(feature, areas, len(features)).astype(float)


def _without_overlap(polygons: Geometries) -> Geometries:
    """Return polygons that cover the same ground, each spot once."""
    if _is_mosaic(polygons):
        return polygons
    union = shapely.disjoint_subset_union_all(polygons)
    none_met = shapely.get_num_geometries(union) == len(polygons)
    return polygons if none_met else shapely.get_parts(union)


def _is_mosaic(polygons: Geometries) -> bool:
    """Tell whether polygons meet only along shared edges, as those of a habitat map do.

    Dropping the shared edges is far quicker than a union, and then leaves a valid outline with
    the area of them all.
    """
    # A quick look at the first few, which are neighbours: in a mosaic they share many vertices.
    few = polygons[:200]
    vertices = shapely.get_coordinates(few) @ [1, np.pi]
    shared = np.count_nonzero(np.diff(np.sort(vertices)) == 0) - len(few)
    if shared < len(vertices) / 10:
        return False
    try:
        outline = shapely.coverage_union_all(polygons)
    except shapely.errors.GEOSException:
        return False
    same_area = math.isclose(outline.area, shapely.area(polygons).sum(), rel_tol=1e-13)
    return same_area and outline.is_valid


def _halved(polygons: Geometries) -> Geometries:
    done = []
    # The limit on depth stops at vertices that are heaped on one spot.
    for _ in range(20):
        large = shapely.get_num_coordinates(polygons) > _MOST_VERTICES
        done.append(polygons[~large])
        polygons = polygons[large]
        if not len(polygons):
            break
        west, south, east, north = shapely.bounds(polygons).T
        wide = east - west > north - south
        x, y = (west + east) / 2, (south + north) / 2
        first = shapely.box(west, south, np.where(wide, x, east), np.where(wide, north, y))
        second = shapely.box(np.where(wide, x, west), np.where(wide, south, y), east, north)
        polygons, _ = earth.polygon_parts(shapely.intersection(polygons, [first, second]).ravel())
    return np.concatenate([*done, polygons])


def _shared_areas(first: Geometries, second: Geometries, i: Indices, j: Indices) -> Floats:
    """Return the area that ``first[i]`` and ``second[j]`` share, pair by pair."""
    # Copies, since another thread may hold the same shape, and preparing changes it.
    prepared = shapely.normalize(first)
    shapely.prepare(prepared)
    within = shapely.contains_properly(prepared[i], second[j])
    areas = np.zeros(len(i))
    areas[within] = shapely.area(second[j[within]])
    cut = np.flatnonzero(~within)
    sizes = shapely.get_num_coordinates(first)[i[cut]] * shapely.get_num_coordinates(second[j[cut]])
    simple, rest = cut[sizes <= _MOST_EDGE_PAIRS], cut[sizes > _MOST_EDGE_PAIRS]
    needed, position = np.unique(j[simple], return_inverse=True)
    areas[simple] = _by_trapezoids(first, second[needed], i[simple], position)
    areas[rest] = shapely.area(shapely.intersection(first[i[rest]], second[j[rest]]))
    return areas


def _by_trapezoids(first: Geometries, second: Geometries, i: Indices, j: Indices) -> Floats:
    """A polygon is the signed sum of the trapezoids to the left of its edges.

    So the area that two polygons share is the signed sum of what their trapezoids share.
    """
    (own, own_starts), (other, other_starts) = _upward_edges(first), _upward_edges(second)
    west, south, _, north = shapely.bounds(second)[j].T
    pair, edge = edges.spread(own_starts[i], own_starts[i + 1] - 1)
    reaches = (own.y0[edge] < north[pair]) & (own.y1[edge] > south[pair])
    reaches &= np.maximum(own.x0, own.x1)[edge] > west[pair]
    pair, edge = pair[reaches], edge[reaches]
    areas = np.zeros(len(i))
    for batch in edges.batches(np.diff(other_starts)[j[pair]], _BATCH):
        polygon = j[pair[batch]]
        source, partner = edges.spread(other_starts[polygon], other_starts[polygon + 1] - 1)
        a, b = own.take(edge[batch][source]), other.take(partner)
        shared = _left_of_both(a, b, west[pair[batch]][source]) * a.part * b.part
        areas += np.bincount(pair[batch][source], shared, len(i))
    return areas


def _upward_edges(polygons: Geometries) -> tuple[Edges, Indices]:
    """Return edges that all rise, with their sign as ``part``, and where each polygon's start."""
    heap = edges.of_polygons(polygons)
    sloping = np.flatnonzero(heap.y0 != heap.y1)
    x0, y0, x1, y1, window, _ = heap.take(sloping[np.argsort(heap.window[sloping], kind="stable")])
    rises = y1 > y0
    low, high = np.where(rises, x0, x1), np.where(rises, x1, x0)
    upward = Edges(low, np.minimum(y0, y1), high, np.maximum(y0, y1), window, 2 * rises - 1)
    return upward, np.searchsorted(window, np.arange(len(polygons) + 1))


def _left_of_both(a: Edges, b: Edges, origin: Floats) -> Floats:
    """Return the area that lies right of an origin and left of both edges. ``b`` is right of it."""
    bottom = np.maximum(a.y0, b.y0)
    top = np.maximum(np.minimum(a.y1, b.y1), bottom)
    (a0, a1), (b0, b1) = (_x_at(edge, bottom, top, origin) for edge in (a, b))
    # min(max(a, 0), b) is max(a, 0) - max(a - b, 0).
    return (top - bottom) * (_mean_above_zero(a0, a1) - _mean_above_zero(a0 - b0, a1 - b1))


def _x_at(edge: Edges, bottom: Floats, top: Floats, origin: Floats) -> tuple[Floats, Floats]:
    slope, start = (edge.x1 - edge.x0) / (edge.y1 - edge.y0), edge.x0 - origin
    return start + slope * (bottom - edge.y0), start + slope * (top - edge.y0)


def _mean_above_zero(start: Floats, end: Floats) -> Floats:
    """Return the mean of max(v, 0) as v runs evenly from start to end."""
    above = np.maximum(start, 0) + np.maximum(end, 0)
    return above**2 / (2 * (np.abs(start) + np.abs(end)) + np.finfo(float).tiny)
