"""The occupancy likelihood and what follows from it, against literal sums and differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

from geotools.models.hyper import Hyper
from geotools.models.occupancy.likelihood import Likelihood, Surveys
from geotools.models.occupancy.posterior import (
    Posterior,
    Predictor,
    Statement,
    centred_normal,
)
from geotools.models.occupancy.presence import presence
from geotools.models.occupancy.quadrature import site_effect_nodes

SITES, PERIODS = 12, 8


def small_survey(seed):
    rng = np.random.default_rng(seed)
    visited = rng.random((SITES, PERIODS)) < rng.random((SITES, 1))
    visited[:, 0] = True
    site, period = np.nonzero(visited)
    season = np.repeat(np.arange(len(site)), rng.integers(1, 4, len(site)))
    every = np.column_stack([np.ones(visited.size), rng.uniform(-1, 1, visited.size)])
    detection = np.column_stack([np.ones(len(season)), rng.normal(size=len(season))])
    matrices = map(sparse.csr_array, (every[visited.ravel()], detection))
    detected = (rng.random(len(season)) < 0.6) & (rng.random(SITES) < 0.6)[site[season]]
    return Surveys(site, season, *matrices), detected, every, period


def literal(surveys, detected, every, period, coefficients):
    """Return the log likelihood, the weights of a fine grid of effects, and presence on it."""
    effect = np.linspace(-8, 8, 4001)
    weight = np.tile(np.exp(-(effect**2) / 2) / np.exp(-(effect**2) / 2).sum(), (SITES, 1))
    log_odds = (every @ coefficients[:2]).reshape(SITES, PERIODS, 1)
    present = expit(log_odds + effect * np.exp(coefficients[4] / 2))
    chance = expit(surveys.detection @ coefficients[2:4])
    for season, at in enumerate(zip(surveys.site, period, strict=True)):
        seen, p = detected[surveys.season == season], chance[surveys.season == season]
        if_present = present[at] * np.prod(np.where(seen, p, 1 - p))
        either = if_present + (1 - present[at]) * (not seen.any())
        weight[at[0]] *= either
        present[at] = 1 if seen.any() else if_present / either
    return np.log(weight.sum(axis=1)).sum(), weight / weight.sum(axis=1, keepdims=True), present


def differences(function, at):
    return np.transpose([(function(at + h) - function(at - h)) / 2e-4 for h in 1e-4 * np.eye(5)])


def statement(surveys, averaged):
    part = Predictor(np.eye(2), centred_normal([1, 1]))
    return Statement(surveys, part, part, Hyper("sites", 1, 1e-3, 1e3), averaged)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.floats(0.02, 30), st.floats(-2, 2), st.floats(-2, 2))
def test_quadrature_is_exact_for_any_spread_of_sites(seed, sd, level, slope):
    survey = small_survey(seed)
    coefficients = np.array([level * (1 + sd / 2), slope * (1 + sd / 8), 0.2, 0.5, 2 * np.log(sd)])
    value = Likelihood(*survey[:2], coefficients).value
    assert value == pytest.approx(literal(*survey, coefficients)[0], abs=2e-3)


@pytest.mark.parametrize("change", [0, 3, 10, 30, 60])
@pytest.mark.parametrize("absent", [0, 5, 15])
def test_a_long_steep_trend_is_integrated_exactly_on_few_nodes(change, absent):
    log_odds, sign = np.linspace(0, change, 30), np.where(np.arange(30) < absent, -1, 1)

    def integral(nodes, weights):
        return expit(sign * (log_odds + nodes[:, None])).prod(axis=1) @ weights / weights.sum()

    nodes, log_weights = site_effect_nodes(40.0, log_odds[None])
    fine = np.linspace(-300, 300, 6001)
    expected = integral(fine, np.exp(-((fine / 40) ** 2) / 2))
    assert integral(nodes, np.exp(log_weights)) / expected == pytest.approx(1, abs=5e-3)
    assert len(nodes) < 130


@pytest.mark.parametrize("averaged", [False, True])
def test_derivatives_match_differences(averaged):
    surveys, detected, _, _ = small_survey(1)
    model, parameters = statement(surveys, averaged), np.array([0.3, -0.7, 0.2, 0.5, 2.0])

    def at(values):
        return Likelihood(surveys, detected, model.coefficients(values)[0])

    gradient, curvature = model.derivatives(at(parameters), parameters)
    assert gradient == pytest.approx(differences(lambda v: at(v).value, parameters), abs=2e-3)
    bends = differences(lambda v: model.derivatives(at(v), v)[0], parameters)
    assert curvature == pytest.approx(-bends, abs=5e-3)


def test_the_occupied_share_and_its_covariance_match_a_literal_sum():
    surveys, detected, every, period = survey = small_survey(2)
    parameters, covariance = np.array([0.3, -0.7, 0.2, 0.5, 2.0]), 0.2 * np.eye(5) + 0.05
    likelihood = Likelihood(surveys, detected, parameters)
    posterior = Posterior(statement(surveys, False), likelihood, parameters, covariance, [], [], 0)
    found = presence(posterior, sparse.csr_array(every), period)

    def share(values):
        return np.einsum("sk,stk->t", *literal(*survey, values)[1:]) / SITES

    _, weight, present = literal(*survey, parameters)
    pairs = np.einsum("sk,stk,suk->stu", weight, present, present)
    mean = np.einsum("sk,stk->st", weight, present)
    pairs[:, range(PERIODS), range(PERIODS)] = mean
    slopes = differences(share, parameters)
    expected = (pairs.sum(axis=0) - mean.T @ mean) / SITES**2 + slopes @ covariance @ slopes.T
    assert found.share == pytest.approx(share(parameters), abs=1e-4)
    assert found.covariance == pytest.approx(expected, abs=1e-5)
    assert found.lost == pytest.approx(mean[:, 0] - pairs[:, 0, -1], abs=1e-3)
    assert found.gained == pytest.approx(mean[:, -1] - pairs[:, 0, -1], abs=1e-3)
