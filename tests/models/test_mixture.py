import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from geotools import InputError
from geotools.models.averaging import STEP, Shifts
from geotools.models.families import Poisson, ZeroTruncated
from geotools.models.mixture import split_counts
from geotools.models.model import fit_sources
from geotools.models.priors import LogNormal, Normal, Priors
from geotools.models.sources import Source
from geotools.models.terms import Grouped, Linear
from tests.models.one_source import fit_model

RNG = np.random.default_rng(1)
FRAME = pd.DataFrame({"x": RNG.random(60), "group": RNG.integers(8, size=60)})
Y = RNG.poisson(np.exp(1 + FRAME["x"] + RNG.normal(0, 0.5, 8)[FRAME["group"]]))


@given(st.integers(0, 9), st.integers(10, 40), st.integers(0, 99))
def test_the_share_of_short_lists_is_found(tenths, mean, seed):
    rng = np.random.default_rng(seed)
    is_short = rng.random(1000) < tenths / 10
    lists = rng.poisson(mean * rng.lognormal(0, 0.3, 1000)).clip(1)
    y = np.where(is_short, 1 + rng.poisson(0.2, 1000), lists).astype(float)
    full = split_counts(y, ZeroTruncated(Poisson())).chances(np.arange(1000))
    assert 1 - full.mean() == pytest.approx(is_short.mean(), abs=0.02)


def test_a_weight_of_two_is_the_row_twice():
    terms, twice = [Linear("x"), Grouped("group")], FRAME.index < 20
    weighted = fit_sources(FRAME, Y, [Source(slice(None), Poisson())], terms, weights=1.0 + twice)
    repeated = fit_model(pd.concat([FRAME, FRAME[twice]]), np.r_[Y, Y[twice]], Poisson(), terms)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, abs=1e-3)
    assert vars(weighted.coefficients["x"]) == pytest.approx(vars(repeated.coefficients["x"]), 0.01)


def test_a_prior_gives_the_literal_posterior_mode():
    def loss(b):
        eta = b[0] + b[1] * FRAME["x"]
        return np.sum(np.exp(eta) - Y * eta) + (b[1] + 1) ** 2 / (2 * 0.1**2)

    priors = Priors(weak=False, named={"x": Normal(-1, 0.1)})
    fit = fit_model(FRAME, Y, Poisson(), [Linear("x")], priors=priors)
    found = [value.estimate for value in fit.coefficients.values()]
    np.testing.assert_allclose(found, optimize.minimize(loss, [0, 0]).x, atol=1e-3)


@pytest.mark.parametrize(
    ("named", "message"), [({"z": Normal(0, 1)}, "names 'z'"), ({"x": LogNormal(1, 1)}, "a Normal")]
)
def test_a_prior_must_suit_its_parameter(named, message):
    with pytest.raises(InputError, match=message):
        fit_model(FRAME, Y, Poisson(), [Linear("x")], priors=Priors(named=named))


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0, 1), st.floats(0.1, 9)), min_size=1))
def test_shifts_average_a_rate_as_lognormals_do(normals):
    mean, variance, weights = np.transpose(normals)
    shifts = Shifts.of_normals(mean, variance, weights)
    eta = np.arange(-1500, 1501) * STEP
    once = np.average(np.exp(mean + variance / 2), weights=weights)
    assert (shifts + shifts).averaged(np.exp(eta))[1500] == pytest.approx(once**2, rel=1e-3)
