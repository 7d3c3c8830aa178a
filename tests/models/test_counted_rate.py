import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools.models.counted_rate import CountedRate


@given(st.sampled_from([0, 1, 2, 7, 40, 5000]), st.floats(-12, 5), st.floats(1e-3, 8))
def test_the_posterior_is_that_of_a_fine_grid(count, mean, variance):
    eta = np.linspace(-45, 12, 300_001)
    log_density = count * eta - np.exp(eta) - (eta - mean) ** 2 / (2 * variance)
    mass = np.exp(log_density - log_density.max())
    mass /= mass.sum()
    below = mass.cumsum() - mass / 2
    expected = mass @ np.exp(eta)

    rate = CountedRate(np.array([float(count)]), np.array([mean]), np.array([variance]))
    found, cv = rate.mean_and_cv()
    assert found[0] == pytest.approx(expected, rel=0.002)
    assert cv[0] == pytest.approx(np.sqrt(mass @ (np.exp(eta) / expected - 1) ** 2), rel=0.01)
    limits = np.log(np.concatenate([rate.quantile(-1.96), rate.quantile(1.96)]))
    assert np.interp(limits, eta, below) == pytest.approx([0.025, 0.975], abs=0.004)
    for share in 0.1, 0.5, 0.8:
        threshold = np.exp([np.interp(share, below, eta)])
        assert rate.chance_above(threshold)[0] == pytest.approx(1 - share, abs=0.025)
