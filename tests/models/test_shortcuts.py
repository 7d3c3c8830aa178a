"""What large fits do to save time gives the answers of the long way round."""

import numpy as np
import pandas as pd
import pytest

import geotools
from benchmarks import richness_unruly
from geotools.models import model, tabulation
from geotools.models.families import NegativeBinomial, Poisson, ZeroTruncated
from geotools.models.fields.term import Field
from geotools.models.nugget import ExactNugget
from geotools.models.optimise import measured_curvature
from geotools.models.priors import WEAK_PRIORS
from geotools.models.sources import Source
from geotools.models.terms import Linear
from geotools.richness import landscapes


@pytest.mark.parametrize("nugget", [0.01, 0.3, 3.0])
@pytest.mark.parametrize("family", [Poisson(), ZeroTruncated(Poisson()), NegativeBinomial()])
def test_a_tabulated_nugget_is_the_integrated_one(family, nugget, monkeypatch):
    rng = np.random.default_rng(1)
    eta = rng.normal(1, 1, 20_000)
    y = 1.0 + rng.poisson(np.exp(eta))
    arguments = y, eta, np.log([5.0] * len(family.hypers) + [nugget])
    read = ExactNugget(family).derivatives(*arguments)
    monkeypatch.setattr(tabulation, "_FEWEST_ROWS", np.inf)
    worked_out = ExactNugget(family).derivatives(*arguments)
    assert not np.array_equal(read.score, worked_out.score)
    np.testing.assert_allclose(read[:4], worked_out[:4], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("visits", "is_large"), [(1500, False), (14_000, True)])
def test_standard_errors_are_those_of_the_whole_hessian(visits, is_large):
    rng = np.random.default_rng(2)
    cells = landscapes.landscape(rng, 85)
    chosen = rng.integers(len(cells), size=visits)
    eta = landscapes.log_rate(cells, 1.5, 0.3).to_numpy()[chosen] + rng.normal(0, 0.3, visits)
    terms = [*map(Linear, landscapes.EFFECTS), Field("x", "y", "exponential")]
    fit = model.fit_sources(
        pd.DataFrame(cells.iloc[chosen]),
        rng.poisson(np.exp(eta)),
        [Source(slice(None), Poisson(), nugget=True)],
        terms,
        exact_nugget=True,
        priors=WEAK_PRIORS,
    )
    assert np.array_equal(fit.curvature, fit.optimum.information) == is_large
    whole = np.linalg.inv(measured_curvature(fit.optimum))
    ratio = np.sqrt(fit.covariance.diagonal() / whole.diagonal())
    np.testing.assert_allclose(ratio[1 : fit.problem.free], 1, atol=0.01)
    np.testing.assert_allclose(ratio, 1, atol=0.06 if is_large else 0.02)
    assert fit.optimum.gradient @ whole @ fit.optimum.gradient < 0.11**2


def sparse_survey(seed):
    """Return the options for 2,000 visits of which 94% find nothing, and the true map."""
    rng = np.random.default_rng([seed, 1])
    cells = landscapes.landscape(rng, 40)
    for name, truth, _, inputs in richness_unruly.scenarios(rng, cells):
        if name == "94% of counts 0":
            return inputs | {"covariates": list(landscapes.EFFECTS)}, truth


@pytest.mark.parametrize("seed", [31, 194])
def test_sparse_counts_get_the_whole_hessian(seed, monkeypatch):
    inputs, truth = sparse_survey(seed)
    quick = geotools.richness_map(**inputs).table["richness"]
    monkeypatch.setattr(model, "_SLACK", 0)
    np.testing.assert_allclose(quick, geotools.richness_map(**inputs).table["richness"], rtol=0.02)
    assert quick.mean() < 1.35 * truth.mean()


@pytest.mark.parametrize("seed", [9, 186])
def test_a_fit_that_ends_where_laplace_misleads_is_propagated(seed):
    inputs, truth = sparse_survey(seed)
    result = geotools.richness_map(**inputs)
    assert result.summary["method"] == "propagation"
    assert np.sqrt(np.mean((result.table["richness"] - truth) ** 2)) < truth.std()
