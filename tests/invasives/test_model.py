from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from geotools.invasives import learner, pools
from geotools.invasives.model import Model
from geotools.invasives.priors import FORESIGHT, learn_coefficients
from geotools.invasives.regression import fit_logistic
from geotools.invasives.sightings import Settings, Sightings

CENTRES = np.array([[179.9, -40.0], [-179.7, -40.2]])


def drawn(rng, keys):
    """Sightings across the antimeridian, some at one spot and some without dates."""
    count = len(keys)
    degrees = rng.normal((180, -40), 0.25, (count, 2)).round(rng.choice([1, 5]))
    degrees[:, 0] = (degrees[:, 0] + 180) % 360 - 180
    days = 18_000 + np.cumsum(rng.integers(0, [[900], [20], [20]], (3, count)), axis=0)
    days = np.where(rng.random(days.shape) < 0.2, np.nan, days).astype(np.float32)
    return Sightings(keys, degrees, *days, rng.integers(-1, 2, count).astype(np.int8))


def keys(rng, count):
    return rng.integers(2**64, size=count, dtype=np.uint64)


@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(0, 90), min_size=2, max_size=5),
    method=st.sampled_from(["learned", "paper"]),
    since=st.sampled_from([None, 18_200]),
    sample=st.sampled_from([12, 10_000]),
)
def test_updating_in_any_batches_equals_refitting(seed, sizes, method, since, sample):
    rng = np.random.default_rng(seed)
    everyone, settings = keys(rng, 150), Settings(method, 30_000, since)
    # A key that comes again brings another verdict, place and dates.
    batches = [drawn(rng, rng.permutation(everyone)[:size]) for size in sizes]
    log = sum(batches[1:], batches[0])
    latest = log[len(log) - 1 - np.unique(log.key[::-1], return_index=True)[1]]
    with (
        patch.object(pools, "_MOST_OTHERS", 2 * sample),
        patch.multiple(learner, _MOST_FINDS=sample, _MOST_MISTAKES=sample),
    ):
        model = Model.fit(batches[0], CENTRES, settings)
        for batch in batches[1:]:
            model = model.updated(batch)
        refitted = Model.fit(latest, CENTRES, settings)
    assert len(model.sightings) == len(latest)
    expected = refitted.score(latest)._asdict()
    for name, values in model.score(latest)._asdict().items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-6, atol=1e-9, err_msg=name)


@given(st.integers(0, 10**6))
def test_one_changed_verdict_refreshes_the_examples_near_it(seed):
    rng = np.random.default_rng(seed)
    sightings = drawn(rng, keys(rng, 400))
    change = replace(sightings[np.array([0])], verdict=(sightings.verdict[:1] + 2) % 3 - 1)
    model = Model.fit(sightings, CENTRES, Settings()).updated(change)
    refitted = Model.fit(model.sightings, CENTRES, Settings())
    np.testing.assert_allclose(model.learner.foresight, refitted.learner.foresight, rtol=1e-8)


@given(st.integers(0, 10**6))
def test_own_verdict_has_no_part_in_a_probability(seed):
    rng = np.random.default_rng(seed)
    sightings = drawn(rng, keys(rng, 80))
    chances = []
    for verdict in (1, -1):
        sightings.verdict[0] = verdict
        chances.append(Model.fit(sightings, CENTRES, Settings()).score(sightings).probability)
    assert chances[0][0] == pytest.approx(chances[1][0], rel=1e-9)
    assert np.abs(chances[0] - chances[1]).max() > 1e-4


def test_sampling_the_verdicts_keeps_the_probabilities_calibrated():
    rng = np.random.default_rng(1)
    sightings = drawn(rng, keys(rng, 40_000))
    real = rng.random(len(sightings)) < np.where(sightings.degrees[:, 0] > 0, 0.1, 0.01)
    sightings.verdict[:] = np.where(real, 1, -1) * (np.arange(len(sightings)) >= 4000)
    model = Model.fit(sightings, CENTRES, Settings())
    assert model.learner.evidence.pools[pools.MISTAKES].weight > 1
    chance = model.score(sightings[sightings.verdict == 0]).probability
    assert chance.mean() == pytest.approx(real.mean(), rel=0.1)


def test_regression_matches_scikit_learn():
    rng = np.random.default_rng(1)
    terms = rng.normal(size=(300, 3))
    confirmed = terms @ [2, -1, 0] > rng.logistic(size=300)
    peer = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-10).fit(terms, confirmed)
    ours, _ = fit_logistic(terms, confirmed, np.zeros(3), np.full(3, 0.5))
    np.testing.assert_allclose(ours, peer.coef_[0], atol=1e-5)


def test_the_chance_of_the_verdicts_matches_an_average_over_the_prior():
    rng = np.random.default_rng(1)
    terms, confirmed = rng.normal(size=(40, 2)), rng.random(40) < 0.5
    prior = np.array([0.5, 0.0]), np.array([1.0, 0.6])
    chance = expit(rng.normal(*prior, (50_000, 2)) @ terms.T)
    average = np.where(confirmed, chance, 1 - chance).prod(axis=1).mean()
    assert fit_logistic(terms, confirmed, *prior)[1] == pytest.approx(np.log(average), abs=0.05)


def test_verdicts_unlike_any_simulation_overrule_the_prior():
    rng = np.random.default_rng(1)
    terms, confirmed = np.c_[np.ones(200), rng.normal(size=(200, 7))], np.arange(200) < 100
    chance = expit(terms @ learn_coefficients(terms, confirmed, FORESIGHT, 0))
    assert np.abs(chance - 0.5).mean() < 0.08


def test_a_sighting_scores_alike_before_and_after_it_joins_the_model():
    rng = np.random.default_rng(1)
    sightings = drawn(rng, keys(rng, 300))
    sightings.degrees[:] = rng.normal((10, 50), 0.02, (300, 2))
    sightings.verdict[0] = 0
    sightings.detected[0] = sightings.submitted[0] = np.nanmax(sightings.known) + 1
    latest, model = (
        sightings[np.array([0])],
        Model.fit(sightings[np.arange(1, 300)], CENTRES, Settings()),
    )
    joined = model.updated(latest)
    assert model.score(latest).probability == pytest.approx(joined.score(latest).probability)
