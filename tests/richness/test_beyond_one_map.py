"""Comparison, fusion and survey priority."""

import numpy as np
import pytest

import geotools
from tests.simulated import estimates, landscape, visits_to

CELLS = landscape(11, side=20, scale=5)
MODEL = {"response": "found", "cells": CELLS, "covariates": "forest"}


def test_relative_difference_only_where_both_are_informed():
    cells = CELLS[["cell", "geometry"]].iloc[:4]
    first = cells.assign(richness=[4.0, 1, 2, 3], informed=[True, True, False, True])
    second = cells.assign(richness=[3.0, 4, 2, 3], informed=True).iloc[[2, 1, 0]]
    result = geotools.compare_maps(first, second)
    np.testing.assert_allclose(result.table["rd"], [0.25, -0.75, np.nan, np.nan])
    assert result.table["informed"].tolist() == [True, True, False, False]
    assert result.summary["rows"]["dropped"] == {
        "not in the second map": 1,
        "not informed in both maps": 1,
    }


def test_two_halves_of_one_survey_do_not_differ_and_two_periods_do():
    visits = visits_to(CELLS, 7, 1200, shift=0.5)
    first, second = (geotools.richness_map(visits=visits[n::2], **MODEL) for n in (0, 1))
    later = visits_to(CELLS, 8, 600, shift=0.5)
    later["found"] //= np.where(later.merge(CELLS, how="left")["x"] < 10_000, 3, 1)
    halves = geotools.compare_maps(first, second)
    assert halves.table["differs"].mean() < 0.05
    assert halves.report().answer[0].startswith("The maps do not differ")
    periods = geotools.compare_maps(first, geotools.richness_map(visits=later, **MODEL))
    table = periods.table[periods.table["informed"]]
    assert table["differs"][CELLS["x"] < 8000].mean() > 0.8
    assert table["differs"][CELLS["x"] > 12_000].mean() < 0.1
    assert table["rd"].between(table["rd_lower"], table["rd_upper"]).all()
    assert periods.report().answer[0].startswith("The maps differ clearly")


def test_a_sliver_of_a_cell_is_no_priority():
    visits = visits_to(CELLS, 4, 200)
    first = geotools.survey_priority(visits=visits, sites=3, **MODEL).table["cell"]
    cells = CELLS.assign(inside=np.where(CELLS["cell"].isin(first), 0.002, 1))
    second = geotools.survey_priority(visits=visits, sites=20, **MODEL | {"cells": cells})
    assert not second.table["cell"].isin(first).any()


def test_a_hot_spot_is_informed_and_truly_richer_than_its_area():
    table = geotools.richness_map(visits=visits_to(CELLS, 5, 500, shift=1), **MODEL).table
    hot, truth = table["hot_spot"], np.exp(CELLS["truth"])
    assert hot.sum() > 20
    assert table["informed"][hot].all()
    assert (truth[hot] > truth.mean()).mean() > 0.97


def test_a_truncated_map_is_compared_like_with_like(tmp_path):
    visits = visits_to(CELLS, 1, 1500, shift=-1.5)
    whole = geotools.richness_map(visits=visits, **MODEL)
    geotools.richness_map(
        visits=visits.query("found > 0"),
        output=tmp_path / "t.gpkg",
        summary=tmp_path / "t.json",
        **MODEL,
    )
    result = geotools.compare_maps(tmp_path / "t.gpkg", whole, first_summary=tmp_path / "t.json")
    assert (result.table["first"] / whole.table["richness"]).median() > 1.4
    assert abs(result.summary["rd"]["median"]) < 0.03
    assert list(result.summary["models"]) == ["first", "second"]
    assert "Estimate, second" in result.report_html()


def test_fusion_is_on_the_surveys_scale_and_beats_it():
    collectors = np.random.default_rng(1).integers(1, 4, 1200)
    citizen = visits_to(CELLS, 2, 1200, nugget=0.2, shift=-0.9 + 0.5 * np.log(collectors))
    citizen = citizen.assign(collectors=collectors).query("found > 0")
    survey = visits_to(CELLS, 3, 70)
    fused = geotools.fuse_surveys(
        citizen=citizen, survey=survey, effort="collectors", at="collectors=1", **MODEL
    )
    alone = geotools.richness_map(visits=survey, **MODEL)
    errors = [
        np.log(result.table["richness"]) - CELLS["truth"] - 0.025 for result in (fused, alone)
    ]
    assert abs(errors[0].mean()) < 0.1
    assert (errors[0] ** 2).mean() < 0.7 * (errors[1] ** 2).mean()
    assert fused.table["bias"].mean() == pytest.approx(-0.9, abs=0.2)
    assert estimates(fused.summary)["collectors"] == pytest.approx(0.5, abs=0.15)
    assert fused.summary["rows"]["used"] == len(citizen) + 70


@pytest.mark.parametrize(("probes", "share_of_best"), [(256, 0.99), (64, 0.9)])
def test_priority_is_the_literal_greedy_choice(monkeypatch, probes, share_of_best):
    from geotools.models.covariance import JointCovariance
    from geotools.richness.priority import choose_sites
    from geotools.richness.spec import SurveyPriority
    from geotools.richness.tools.richness_map import fitted_map

    monkeypatch.setattr("geotools.richness.priority._PROBES", probes)
    visits = visits_to(CELLS.query("x < 10000"), 4, 200)
    mapped = fitted_map(
        SurveyPriority(visits=visits, response="found", cells=CELLS, family="poisson")
    )[1]
    chosen = choose_sites(mapped, 6, np.random.default_rng(0))

    fit, expected = mapped.model.lists.fit, mapped.forecast.lists.expected
    joint = JointCovariance(fit, mapped.forecast.places, fit.fields, expected.predictor.jacobian)
    covariance, weight = joint.times(np.eye(400)), expected.slope**2
    eta = expected.predictor.mean
    noise = fit.counts[0].variance(eta) / fit.counts[0].mean(eta) ** 2
    total = weight @ expected.predictor.variance
    for place, gain in chosen["gain"].items():
        gains = weight @ covariance**2 / (covariance.diagonal() + noise) / total
        assert gain == pytest.approx(gains[place], rel=0.01)
        assert gain > share_of_best * gains.max()
        column = covariance[place]
        covariance = covariance - np.outer(column, column) / (column[place] + noise[place])
    assert (CELLS["x"][chosen.index] > 10_000).all()


def test_the_priority_tool_returns_its_sites_in_order():
    table = geotools.survey_priority(visits=visits_to(CELLS, 4, 200), sites=5, **MODEL).table
    assert table["rank"].tolist() == [1, 2, 3, 4, 5]
    assert table["cell"].is_unique
    assert table.geometry.geom_equals(
        CELLS.set_index("cell").geometry[table["cell"]], align=False
    ).all()
