"""Worlds that are equally rich everywhere, and recorded as unevenly as people do."""

import numpy as np
import pytest

from benchmarks.uneven_recording import WORLDS, atlas_of, casual_visits
from geotools import InputError
from tests.simulated import verdicts


def world(name):
    return WORLDS[name](np.random.default_rng(2))


@pytest.mark.parametrize("name", ["few_sites", "garden", "keen_recorders", "date_ranges"])
def test_the_map_is_even_and_at_the_true_level(name):
    visits, truth = world(name)
    table = atlas_of(visits, folds=0).table
    unvisited = table["visits"] == 0
    for column in "richness", "richness_even":
        assert table[column][unvisited].mean() == pytest.approx(truth, rel=0.1)
    assert table["richness"].max() < 1.35 * truth
    assert table["hot_spot"].mean() < 0.01
    assert ((table["lower"] < truth) & (truth < table["upper"])).mean() > 0.9


def test_without_the_observer_effect_keen_recorders_draw_hot_spots():
    table = atlas_of(world("keen_recorders")[0], folds=0, no_observer=True, no_sampling=True).table
    assert table["hot_spot"].sum() > 10
    assert table["richness"].equals(table["richness_even"])


def test_a_map_that_is_no_better_than_a_flat_one_says_so_first():
    visits, _ = world("date_ranges")
    result = atlas_of(visits)
    assert result.summary["checks"][0]["name"] == "cross_validation"
    assert verdicts(result)["cross_validation"] == "warn"
    assert result.report().caution.startswith(
        "Where nobody went, this map is no better than a flat"
    )
    assert verdicts(result)["loose_dates"] == "warn"
    pooled = visits.query("date == '2010/2019'")["cell"].nunique()
    dropped = result.summary["models"]["richness"]["rows"]["dropped"]
    assert dropped == {"dated too loosely to be one visit": pooled}


@pytest.mark.parametrize(("seed", "no_sampling"), [(2, False), (8, True)])
def test_fifty_visits_are_mapped_at_their_mean(seed, no_sampling):
    visits, _ = WORLDS["fifty_visits"](np.random.default_rng([seed, 14]))
    table = atlas_of(visits, folds=0, no_sampling=no_sampling).table
    assert table["richness"].median() == pytest.approx(visits["count"].mean(), rel=0.15)


def test_one_changed_visit_hardly_moves_the_map():
    visits = casual_visits(np.random.default_rng(3), 0.1, 6)
    changed = visits.assign(count=visits["count"].mask(visits.index == visits["count"].idxmax(), 1))
    before, after = (atlas_of(one, folds=0).table["richness"] for one in (visits, changed))
    assert 0 < (after / before - 1).abs().median() < 0.02


def test_one_fold_is_refused():
    with pytest.raises(InputError, match="2 or more, or 0"):
        atlas_of(world("fifty_visits")[0], folds=1)


def test_the_richness_map_cannot_give_a_home_away():
    visits = world("keen_recorders")[0][:300]
    plain, homely = (atlas_of(visits, folds=0, **home) for home in ({}, {"home": "5.2,50.9"}))
    published = ["richness", "richness_even", "cv", "field_loo"]
    assert homely.table[published].equals(plain.table[published])
    assert not homely.table["intensity"].equals(plain.table["intensity"])
