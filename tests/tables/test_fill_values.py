import numpy as np
import pytest

from geotools.tables.fill_values import undeclared_fills

CHANCE = np.random.default_rng(0)
SHARES, HEIGHTS = CHANCE.beta(1, 2, 200), CHANCE.uniform(5, 300, 200)


@pytest.mark.parametrize(
    ("values", "odd", "is_fill"),
    [
        (SHARES, -1, True),
        (SHARES, -9999, True),
        (100 * SHARES**3, -1, True),
        (HEIGHTS, -999, True),
        (HEIGHTS, 1e20, True),
        (np.array([]), -999, True),
        (2 * SHARES - 1, -1, False),
        (np.array([0.0, 1, 1]), -1, False),
        (HEIGHTS, -1, False),
        (10 * HEIGHTS, 999, False),
    ],
)
def test_a_fill_value_is_told_from_a_measurement(values, odd, is_fill):
    marked = undeclared_fills(np.r_[values, odd, odd].astype(np.float32))
    assert marked.tolist() == [False] * len(values) + [is_fill] * 2
