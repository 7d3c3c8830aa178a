"""The fast searches and sums against literal ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from scipy.spatial.distance import cdist

from geotools.core.earth import geocentric
from geotools.invasives.globe import metres_per_degree, offsets, over_ground
from geotools.invasives.moments import moments_around, with_space
from geotools.invasives.nearest import nearest_earlier
from geotools.invasives.season import Season

GEOD = Geod(ellps="WGS84")


@given(st.floats(-180, 180), st.floats(-80, 80), st.floats(0, 360), st.floats(10, 2e6))
def test_distances_are_geodesic(longitude, latitude, bearing, metres):
    end = GEOD.fwd(longitude, latitude, bearing, metres)[:2]
    ends = geocentric(*np.array([[longitude, latitude], end]).T)
    assert over_ground(np.linalg.norm(ends[0] - ends[1])) == pytest.approx(metres, rel=1e-4)


def test_length_of_a_degree():
    expected = [1000 * GEOD.inv(0, -41, 0.001, -41)[2], 1000 * GEOD.inv(0, -41, 0, -41.001)[2]]
    assert metres_per_degree(np.array([[0.0, -41.0]]))[0] == pytest.approx(expected, rel=1e-6)


@given(st.integers(0, 600), st.integers(0, 300))
def test_nearest_earlier_sees_only_the_first_points(points, targets):
    rng = np.random.default_rng(points)
    pool, asked = rng.integers(9, size=(points, 3)).astype(float), rng.normal(4, 2, (targets, 3))
    seen = rng.integers(points + 1, size=targets)
    expected = [
        np.sort(np.r_[row[:count], [np.inf] * 3])[:3]
        for row, count in zip(cdist(asked, pool), seen, strict=True)
    ]
    distances, rows = nearest_earlier(pool, asked, seen, 3)
    np.testing.assert_allclose(distances, np.reshape(expected, (-1, 3)))
    target, _ = found = np.nonzero(np.isfinite(distances))
    assert (rows[found] < seen[target]).all()
    apart = np.linalg.norm(pool[rows[found]] - asked[target], axis=1)
    np.testing.assert_allclose(apart, distances[found])


@pytest.mark.parametrize("middle", [(-122, 48), (180, -17), (20, 78)])
@pytest.mark.parametrize("width", [0.02, 0.2, 1])
def test_moments_equal_those_of_each_disc(middle, width):
    rng = np.random.default_rng(1)
    places = offsets(middle + rng.normal(0, width, (3000, 2)), np.zeros(2))
    centres, counted = places[:300], np.arange(3000) % 3 > 0
    moments = moments_around(with_space(centres), places, counted, 30_000)
    for index in range(0, 300, 7):
        metres = GEOD.inv(*np.tile(centres[index], (3000, 1)).T, *places.T)[2]
        inside = offsets(places[counted & (metres <= 30_000)], centres[index])
        assert moments.count[index] == len(inside)
        if len(inside):
            variance = moments.squares[index] / len(inside)
            np.testing.assert_allclose(variance, inside.var(axis=0))
            np.testing.assert_allclose(moments.mean[index], inside.mean(axis=0), atol=1e-12)


def test_season_is_a_shrunk_sum_of_bells():
    finds, days = np.array([3.0, 360, 10, 200]), np.arange(365.0)
    bells = np.cos(np.pi * (days[:, None] - finds) / 365.2425) ** 16
    bells /= bells.mean(axis=0)
    season, nobody = Season(finds), np.zeros(365, dtype=bool)
    np.testing.assert_allclose(season.density(days, nobody), (bells.sum(1) + 4) / 8, rtol=0.005)
    earlier = season.earlier_density(days, np.full(365, 2))
    np.testing.assert_allclose(earlier, Season(finds[:2]).density(days, nobody))
    without_own = season.density(finds[3:], np.array([True]))
    np.testing.assert_allclose(without_own, Season(finds[:3]).density(finds[3:], nobody[:1]))
