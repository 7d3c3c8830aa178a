import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from geotools.models.families import Binomial, NegativeBinomial, Poisson, Shifted, ZeroTruncated
from geotools.models.nugget import ExactNugget
from geotools.models.residuals import Predictive
from geotools.models.sources import Counts, Source

SIZE = 6.0
WHOLE = {
    "poisson": (Poisson(), lambda eta: stats.poisson(np.exp(eta))),
    "negative binomial": (
        NegativeBinomial(),
        lambda eta: stats.nbinom(SIZE, SIZE / (SIZE + np.exp(eta))),
    ),
    "shifted": (
        Shifted(NegativeBinomial()),
        lambda eta: stats.nbinom(SIZE, SIZE / (SIZE + np.exp(eta)), loc=1),
    ),
    "binomial": (Binomial(12), lambda eta: stats.binom(12, special.expit(eta))),
}


@given(st.sampled_from(list(WHOLE)), st.booleans(), st.integers(1, 12), st.floats(-4, 2.5))
def test_families_match_scipy(name, truncated, count, eta):
    family, distribution = WHOLE[name]
    truncated = truncated and not family.least
    family = ZeroTruncated(family) if truncated else family
    y, at, theta = np.array([float(count)]), np.array([eta]), np.log([SIZE])

    def log_density(eta):
        return distribution(eta).logpmf(count) - truncated * distribution(eta).logsf(0)

    found, step = family.derivatives(y, at, theta), 1e-3
    around = log_density(eta + step * np.array([-1, 0, 1]))
    assert found.log_density[0] + family.constants(y)[0] == pytest.approx(around[1])
    assert found.score[0] == pytest.approx((around[2] - around[0]) / (2 * step), abs=1e-4)
    assert found.weight[0] == pytest.approx(-np.diff(around, 2)[0] / step**2, abs=1e-4)
    weights = [family.derivatives(y, at + shift, theta).weight[0] for shift in (-step, step)]
    assert found.weight_slope[0] == pytest.approx(np.diff(weights)[0] / (2 * step), abs=1e-4)

    counts = np.arange(int(truncated), 300)
    chances = distribution(eta).pmf(counts) / distribution(eta).pmf(counts).sum()
    mean = chances @ counts
    assert family.mean(at, theta)[0] == pytest.approx(mean)
    assert family.variance(at, theta)[0] == pytest.approx(chances @ (counts - mean) ** 2)
    assert family.cdf(y, at, theta)[0] == pytest.approx(chances[counts <= count].sum())


def mixed(function, eta, variance):
    spread = np.sqrt(variance)
    grid = np.linspace(eta - 8 * spread, eta + 8 * spread, 20_001)
    return integrate.trapezoid(function(np.exp(grid)) * stats.norm.pdf(grid, eta, spread), grid)


@given(st.integers(0, 200), st.floats(0, 4), st.floats(0.3, 1.2))
def test_the_exact_nugget_is_the_integral(count, eta, nugget):
    y = np.array([float(count)])
    found = ExactNugget(Poisson()).derivatives(y, np.array([eta]), np.log([nugget]))
    expected = np.log(mixed(lambda rate: stats.poisson.pmf(count, rate), eta, nugget))
    assume(expected > -20)
    assert found.log_density[0] + Poisson().constants(y)[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("count", "eta"), [(0, -1.0), (3, 0.5), (40, 3.0), (5000, 8.3)])
def test_predictive_density_holds_for_small_and_huge_counts(count, eta):
    counts = Counts(Source(slice(None), Poisson(), True), np.log([0.2]), range(1))
    predictive = Predictive(counts, np.array([float(count)]), np.array([eta]), np.array([0.1]))
    expected = np.log(mixed(lambda rate: stats.poisson.pmf(count, rate), eta, 0.3))
    chance = predictive._cdf(predictive.y) - predictive._cdf(predictive.y - 1)
    assert np.log(chance[0]) == pytest.approx(expected, abs=0.03)
