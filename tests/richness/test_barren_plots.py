"""A region that is barren in one half, through every tool that takes its map."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import geotools
from benchmarks.richness_unruly import scenarios
from geotools.richness import landscapes
from geotools.richness.spec import RichnessMap
from geotools.richness.tools.richness_map import fitted_map
from tests.simulated import landscape, verdicts, visits_to

CELLS = landscape(3, side=28)
MODEL = {"response": "found", "cells": CELLS, "covariates": ("forest",)}
ALIVE = (landscape(21, side=28, scale=5)["truth"].rank(pct=True) > 0.5).to_numpy()
TRUTH = 3 * np.exp(CELLS["truth"]) * ALIVE
PLOTS = np.repeat(np.random.default_rng(1).choice(len(CELLS), 150, replace=False), 6)
VISITS = pd.DataFrame(
    {
        "cell": CELLS["cell"][PLOTS].to_numpy(),
        "found": np.random.default_rng(2).poisson(TRUTH[PLOTS]),
    }
)


@pytest.fixture(scope="module")
def result():
    return geotools.richness_map(VISITS, **MODEL)


def error(result):
    return np.sqrt(np.mean((result.table["richness"] - TRUTH) ** 2))


def test_no_peak_is_invented_between_the_plots(result):
    highest = result.table["richness"].nlargest(20)
    assert highest.mean() == pytest.approx(TRUTH[highest.index].mean(), rel=0.3)
    assert error(result) < 0.85 * TRUTH.std()


def test_a_plot_that_was_always_empty_is_known_to_be_poor(result):
    empty = result.table.iloc[PLOTS[~ALIVE[PLOTS]]]
    assert empty["richness"].median() < 0.05 * TRUTH[ALIVE].mean()
    assert empty["upper"].median() < 0.3 * TRUTH[ALIVE].mean()


def test_the_limits_are_those_of_a_simulated_product():
    forecast = fitted_map(RichnessMap(visits=VISITS, **MODEL))[1].forecast
    limits, rng = forecast.uncertainty(), np.random.default_rng(3)
    nugget = forecast.lists.model.fit.counts[0].nugget
    for place in 0, 300, 600:
        logits, logs = (
            rng.normal(eta.mean[place], np.sqrt(eta.variance[place]), 200_000)
            for eta in (part.expected.predictor for part in (forecast.chance, forecast.lists))
        )
        draws = forecast.mixed(special.expit(logits), np.exp(logs + nugget / 2))
        found = [forecast.mean[place], limits["lower"][place], limits["upper"][place]]
        np.testing.assert_allclose(found, [draws.mean(), *np.quantile(draws, [0.025, 0.975])], 0.2)
        assert limits["cv"][place] == pytest.approx(draws.std() / draws.mean(), rel=0.05)


def test_the_map_agrees_with_that_of_the_same_counts_without_their_zeros(result):
    truncated = geotools.richness_map(VISITS.query("found > 0"), **MODEL)
    assert geotools.compare_maps(result, truncated).table["rd"].abs().median() < 0.05


def test_nobody_is_sent_back_to_an_empty_plot():
    chosen = geotools.survey_priority(VISITS, **MODEL).table
    assert not chosen["cell"].isin(VISITS["cell"][~ALIVE[PLOTS]]).any()
    assert 0 < chosen["gain"].sum() < 1


def test_citizens_who_go_where_there_is_life_sharpen_the_map(result):
    citizen = visits_to(CELLS[ALIVE], 5, count=600).query("found > 0")
    fused = geotools.fuse_surveys(citizen=citizen, survey=VISITS, **MODEL)
    assert error(fused) < error(result)


def test_the_map_that_ships_is_the_one_that_is_cross_validated(result):
    validated = geotools.richness_map(VISITS, folds=2, **MODEL)
    assert validated.table["richness"].equals(result.table["richness"])
    scores, plots = validated.summary["cross_validation"], VISITS.groupby("cell")["found"].mean()
    assert scores["places"] == 150
    assert scores["rmse_flat"] == pytest.approx(plots.std(), rel=0.1)
    assert scores["rmse"] < scores["rmse_flat"]


def test_full_lists_made_where_people_like_to_go_are_confounded():
    rng = np.random.default_rng(6)
    cells = CELLS.assign(liking=rng.normal(size=len(CELLS)))
    cell = rng.integers(len(cells), size=1000)
    is_full = rng.random(1000) < special.expit(2 * cells["liking"][cell])
    found = 1 + rng.poisson(4 * np.exp(cells["truth"][cell])) * is_full.to_numpy()
    visits = pd.DataFrame({"cell": cells["cell"][cell].to_numpy(), "found": found})
    mapped = geotools.richness_map(visits, "found", cells=cells, sampling="liking")
    assert "chance" in mapped.summary
    assert verdicts(mapped)["effort_confounding"] == "warn"
    assert mapped.table["richness"].corr(cells["liking"]) > 0.5
    assert abs(mapped.table["richness_even"].corr(cells["liking"])) < 0.2


def test_the_field_does_not_take_the_barren_plots_over():
    rng = np.random.default_rng([31, 1])
    *_, (_, truth, tool, inputs) = scenarios(rng, landscapes.landscape(rng, 40))
    table = tool(covariates=list(landscapes.EFFECTS), **inputs).table
    assert table["richness"].mean() == pytest.approx(truth.mean(), rel=0.15)
