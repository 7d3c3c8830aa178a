from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from geotools.models.community.basis import Group, field
from geotools.models.community.chance import mean_chance
from geotools.models.community.detection import Detection, Lists
from geotools.models.community.fit import fit_frequency


def test_the_mean_chance_matches_quadrature():
    mean, variance = np.meshgrid(np.linspace(-10, 10, 41), [0, 0.3, 1, 4])
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    exact = expit(mean[..., None] + np.sqrt(variance)[..., None] * nodes) @ weights / weights.sum()
    assert mean_chance(mean, variance) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("listed", [[0], [3], [0, 4], [0, 1, 2, 5]])
def test_the_score_is_that_of_drawing_species_one_by_one(listed):
    log_ease = np.log([3, 2, 1, 1, 0.5, 0.5, 1, 2, 1, 1])

    def log_likelihood(log_ease):
        ease = np.exp(log_ease)
        orders = (ease[list(order)] for order in permutations(listed))
        return np.log(sum(np.prod(own / (ease.sum() - own.cumsum() + own)) for own in orders))

    steps = 1e-5 * np.eye(10)
    exact = [(log_likelihood(log_ease + h) - log_likelihood(log_ease - h)) / 2e-5 for h in steps]
    row = sparse.csr_array(np.isin(np.arange(10), listed)[None].astype(int))
    detection = Detection(Lists(row, np.zeros(1, int), np.zeros(1, int)))
    detection.log_ease, detection.patchiness = log_ease, 1e-6
    detection.effort_variance *= 0
    everywhere = np.full((1, 10), 20, np.float32)
    for _ in range(20):
        detection.weigh(everywhere, 0 * everywhere)
        detection.search()
    assert detection.score()[0] == pytest.approx(exact, abs=0.01 * len(listed))


def test_a_field_and_what_it_lacks_have_a_variance_of_one():
    points = np.random.default_rng(0).random((200, 2))
    bands = field("space", points, points[:, 0] < 0.5, 40)
    variance = sum((band.columns**2).sum(axis=1) + band.unseen for band in bands)
    assert variance == pytest.approx(1)
    lacking = sum(band.unseen for band in bands)
    assert lacking[points[:, 0] > 0.9].min() > 10 * lacking[points[:, 0] < 0.5].max()


def test_with_many_records_frequencies_match_a_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((4000, 1))
    found = rng.random((4000, 12)) < expit(rng.normal(0, 0.5, 12) + x * rng.normal(0, 1, 12))
    fitted = fit_frequency(found, [Group("x", x)])
    for species in range(12):
        peer = LogisticRegression(C=1e6).fit(x, found[:, species]).predict_proba(x)[:, 1]
        assert expit(fitted.log_odds[:, species]) == pytest.approx(peer, abs=0.02)
