"""Skill is told from the richness of the places that an observer keeps to."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.observers.places import gathered, place_codes
from geotools.observers.simulation import INTERCEPT_SD, simulate_patches


def warnings(result):
    return {check.name for check in result.checks if check.verdict != "pass"}


@pytest.mark.parametrize("dropped", [[], ["site"], ["latitude", "longitude"]])
def test_equal_observers_on_unequal_sites_are_not_told_apart(dropped):
    lists = simulate_patches(1, skill_sd=0).checklists.drop(columns=dropped)
    result = geotools.observer_skill(lists)
    assert result.table["distinct"].mean() <= 0.07
    assert "cannot tell" in result.report().answer[0]


def test_without_places_a_rich_patch_passes_for_skill_and_the_report_says_so():
    lists = simulate_patches(1, skill_sd=0).checklists
    unplaced = geotools.observer_skill(lists.drop(columns=["site", "latitude", "longitude"]))
    for result in (unplaced, geotools.observer_skill(lists, method="paper")):
        assert result.table["distinct"].mean() > 0.3
        assert "cannot tell skill from a rich home patch" in result.report().answer[0]


@pytest.mark.parametrize("prefers_rich", [False, True])
def test_intervals_cover_and_the_stated_spread_is_the_true_one(prefers_rich):
    covered, within, spreads = [], [], []
    for seed in range(5):
        birders = simulate_patches(seed, prefers_rich=prefers_rich)
        result, truth = geotools.observer_skill(birders.checklists), birders.truth["sac_index"]
        covered += truth.between(result.table["lower"], result.table["upper"]).tolist()
        within += truth.between(*result.summary["nine_in_ten"]).tolist()
        spreads.append(result.summary["observer_sd"]["estimate"])
    assert 0.9 <= np.mean(covered) <= 0.98
    assert np.mean(within) == pytest.approx(0.9, abs=0.04)
    assert np.mean(spreads) == pytest.approx(INTERCEPT_SD, rel=0.15)
    assert "95% interval" in result.report().answer[0]


@pytest.mark.parametrize("priors", ["weak", "none"])
def test_observers_who_share_no_place_cannot_be_compared(priors):
    lists = simulate_patches(2, at_home=1, checklists=1000).checklists
    result = geotools.observer_skill(lists, priors=priors)
    assert not result.table[["distinct", "shared_places"]].any(axis=None)
    assert "shared_places" in warnings(result)
    assert "too few places" in result.report().answer[0]


@pytest.mark.parametrize("dispersion", [0.4, 3])
def test_counts_that_vary_less_or_more_than_poisson_ones_keep_the_spread(dispersion):
    birders, rng = simulate_patches(3, 0.2, 0.15, observers=400), np.random.default_rng(1)
    mean = birders.checklists["expected"] / (3 if dispersion < 1 else 1)
    if dispersion < 1:
        counts = rng.binomial((mean / 0.6 + rng.random(len(mean))).astype(int), 0.6)
    else:
        counts = rng.negative_binomial(mean / 2, 1 / 3)
    summary = geotools.observer_skill(birders.checklists.assign(species_count=counts)).summary
    assert summary["hyperparameters"]["dispersion"]["estimate"] == pytest.approx(
        dispersion, rel=0.2
    )
    true_sd = np.log(birders.truth["sac_index"]).std()
    assert summary["observer_sd"]["estimate"] == pytest.approx(true_sd, rel=0.15)


def test_a_site_that_is_coarser_than_the_squares_gives_way_and_an_unknown_one_is_nobody_elses():
    lists = pd.DataFrame({"x": [0, 2e3, 4e3, np.nan, np.nan], "y": 0.0, "observer": list("aabab")})
    assert place_codes(lists.assign(place="the park"))["place"].nunique() == 5
    assert place_codes(lists.assign(place=list("ppqqq")))["place"].tolist() == [0, 0, 1, 1, 1]


@given(st.integers(0, 99), st.integers(5, 60))
def test_gathering_keeps_few_positions_and_their_middle(seed, most):
    lists = pd.DataFrame(np.random.default_rng(seed).normal(0, 1e4, (80, 2)), columns=["x", "y"])
    moved = gathered(lists, most)
    assert len(moved.drop_duplicates()) <= most
    assert moved.mean().tolist() == pytest.approx(lists.mean().tolist())
