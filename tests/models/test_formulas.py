"""What a formula may say, and what a fitted model answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from geotools import InputError, models
from geotools.models.families import Poisson
from geotools.models.formula import parse
from geotools.models.repeated import Prepared
from geotools.models.splines import Smooth
from geotools.models.terms import Grouped, Linear
from tests.models.one_source import fit_model


@pytest.fixture(scope="module")
def fit(visits):
    return models.fit("placed ~ forest * habitat + rw(year) + (1 | observer) + field()", visits)


def test_a_field_is_in_ground_metres_whatever_the_crs(visits, fit):
    in_degrees = models.fit(fit.formula, visits.to_crs(4326))
    pd.testing.assert_frame_equal(in_degrees.hyperparameters, fit.hyperparameters, rtol=0.01)
    pd.testing.assert_frame_equal(fit.predict(visits.to_crs(3857)), fit.predict(visits), rtol=1e-3)
    columns = models.fit(fit.formula.replace("field()", "field(x=x, y=y)"), pd.DataFrame(visits))
    assert columns.log_likelihood == pytest.approx(fit.log_likelihood)


def test_a_new_observer_is_averaged_over(visits, fit):
    rows = visits[:5].set_axis(list("abcde"))
    new = fit.predict(rows.assign(observer="Nobody"))
    pd.testing.assert_frame_equal(new, fit.predict(rows.drop(columns="observer")))
    typical = fit.predict(rows, without="observer")
    spread = fit.hyperparameters.loc["observer_variance", "estimate"]
    assert new["mean"].tolist() == pytest.approx(typical["mean"] * np.exp(spread / 2), rel=1e-3)
    assert new.index.tolist() == list("abcde")


def test_a_new_group_has_the_variance_of_its_correlated_slope(visits):
    fit = models.fit("sloped ~ forest + (forest | observer)", visits)
    level, slope, correlation = fit.hyperparameters["estimate"]
    rows = pd.DataFrame({"forest": [0.0, 0.8]})
    new, typical = (fit.predict(rows, without=w, scale="link")["sd"] for w in ([], "observer"))
    x = rows["forest"]
    expected = level + 2 * x * correlation * np.sqrt(level * slope) + x**2 * slope
    assert (new**2 - typical**2).tolist() == pytest.approx(expected)
    effects = fit.group_effects("observer")
    each = fit.predict(effects.reset_index().assign(forest=0), scale="link")["mean"]
    assert effects["mean"].tolist() == pytest.approx(each - fit.coefficients["estimate"].iloc[0])


def test_a_walk_wanders_on_beyond_its_last_year(visits, fit):
    last, later = (fit.predict(visits[:1], at={"year": y}, scale="link") for y in (2019, 2029))
    step = fit.hyperparameters.loc["year_walk_variance", "estimate"]
    assert later["mean"].item() == last["mean"].item()
    assert later["sd"].item() ** 2 - last["sd"].item() ** 2 == pytest.approx(10 * step)


def test_rows_that_cannot_be_predicted_are_empty_and_told(visits, fit, caplog):
    rows = visits[:4].assign(habitat=["dune", "bog", "bog", "bog"], forest=[0.5, None, 0.5, 9])
    rows.loc[2, "geometry"] = None
    assert fit.predict(rows)["mean"].notna().tolist() == [False, False, False, True]
    assert "3 of 4 rows have no prediction" in caplog.text
    assert "beyond the data's range of 'forest'" in caplog.text
    assert fit.predict(visits[:0]).empty


def test_incomplete_rows_are_counted(visits):
    holed = visits.assign(forest=visits["forest"].astype("Float64").mask(visits.index < 7))
    holed.loc[10:12, "observer"] = " "
    fit = models.fit("spread ~ forest + (1 | observer)", holed)
    assert fit.rows.dropped == {"missing forest": 7, "missing observer": 3}
    whole = models.fit(fit.formula, visits.drop([*range(7), 10, 11, 12]))
    pd.testing.assert_frame_equal(fit.coefficients, whole.coefficients)


def test_scaling_keeps_the_fitted_rows_figures_and_names_may_be_odd(visits):
    odd = visits.rename(
        columns={"forest": "wood (%)", "elevation": "m.a.s.l", "day": "µg", "habitat": "class"}
    )
    fit = models.fit(
        "spread ~ scale(`wood (%)`) + I(m.a.s.l^2) + sqrt(µg) + C(class)", odd, priors="none"
    )
    plain = models.fit(
        "spread ~ forest + I(elevation ** 2) + sqrt(day) + habitat", visits, priors="none"
    )
    pd.testing.assert_frame_equal(fit.predict(odd[:2]), plain.predict(visits[:2]), rtol=1e-4)


def test_the_reference_class_is_the_first_or_the_chosen(visits):
    ordered = visits.astype({"habitat": pd.CategoricalDtype(["wood", "moor", "heath", "bog"])})
    names = models.fit("spread ~ habitat", ordered).coefficients.index.tolist()
    assert names == ["intercept", "habitat[heath]", "habitat[bog]"]
    chosen = models.fit("spread ~ C(habitat, reference='heath')", visits).coefficients.index
    assert [name.split("[")[1] for name in chosen[1:]] == ["bog]", "wood]"]


def test_nested_groups_are_both_levels(visits):
    nested = models.fit("spread ~ year + (1 | year/habitat)", visits)
    pasted = visits.assign(plot=visits["year"].astype(str) + visits["habitat"])
    by_hand = models.fit("spread ~ year + (1 | year) + (1 | plot)", pasted)
    assert nested.hyperparameters.index.tolist() == ["year_variance", "year:habitat_variance"]
    assert nested.log_likelihood == pytest.approx(by_hand.log_likelihood)


def test_a_prior_pulls_its_coefficient_as_two_normals_combine(visits):
    free = models.fit("spread ~ forest", visits, priors="none").coefficients.loc["forest"]
    prior = models.Normal(free["estimate"] - 0.1, free["se"])
    held = models.fit("spread ~ forest", visits, priors={"forest": prior}).coefficients.loc[
        "forest"
    ]
    assert held["estimate"] == pytest.approx(free["estimate"] - 0.05, abs=1e-3)
    assert held["se"] == pytest.approx(free["se"] / np.sqrt(2), rel=0.01)


def test_weak_priors_bound_a_class_with_no_counts(visits):
    empty = visits.assign(spread=visits["spread"].where(visits["habitat"] != "wood", 0))
    verdicts = [
        {c.name: c.verdict for c in models.fit("spread ~ habitat", empty, priors=priors).checks}
        for priors in ("weak", "none")
    ]
    assert [found["curvature"] for found in verdicts] == ["pass", "fail"]
    assert verdicts[0]["dispersion"] == "warn"


def test_a_partial_effect_recovers_the_curve_and_draws_on_given_axes(visits):
    fit = models.fit("curved ~ habitat + s(elevation) + s(day, period=365) + (1|observer)", visits)
    effect = fit.partial_effect("elevation", scale="link")["mean"]
    assert (effect - 0.6 * np.sin(effect.index / 100)).std() < 0.06
    left, right = Figure().subplots(1, 2)
    assert fit.plot("elevation", ax=left, scale="link") is left
    assert left.lines[0].get_ydata().tolist() == effect.tolist()
    labels = fit.plot("habitat", ax=right).get_xticklabels()
    assert [label.get_text() for label in labels] == ["bog", "heath", "wood"]


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("spread ~ forrest", {}, "needs 'forrest'"),
        ("~ forest", {}, "one response"),
        ("spread ~ (forest", {}, "cannot be read"),
        ("spread ~ log(forest +)", {}, "cannot be read"),
        ("spread ~ 0 + forest", {}, "has an intercept"),
        ("spread ~ open('notes.txt')", {}, "not understood"),
        ("spread ~ I(forest.sum())", {}, "not understood"),
        ("spread ~ I(2 * forest^2)", {}, r"power with \*\*"),
        ("spread ~ (1 | )", {}, "names its groups"),
        ("spread ~ forest | observer", {}, "own brackets"),
        ("spread ~ forest * s(day)", {}, "part of an interaction"),
        ("spread ~ s(day, by=habitat)", {}, "takes 'x', 'df'"),
        ("spread ~ s(x, y)", {}, "of one column"),
        ("spread ~ s(habitat)", {}, "needs numbers in 'habitat'"),
        ("spread ~ log(day)", {}, r"'log\(day\)' is not a finite number"),
        ("spread ~ C(elevation)", {}, "limit is 300"),
        ("spread ~ (forest + day | observer)", {}, r"Write \|\|"),
        ("spread ~ (1 | observer) + (forest || observer)", {}, "share 'observer_variance'"),
        ("spread ~ field('gauss')", {}, "one of 'matern'"),
        ("forest ~ day", {}, "whole number from 0"),
        ("spread ~ day", {"family": "truncated_poisson"}, "whole number from 1"),
        ("spread ~ day", {"family": "binomial"}, "above their number of trials"),
        ("spread ~ day", {"family": "gaussian"}, "one of 'poisson'"),
        ("spread ~ day", {"priors": "flat"}, "'weak', 'none'"),
        ("spread ~ day", {"priors": {"dya": models.Normal(0, 1)}}, "names 'dya'"),
    ],
)
def test_a_fault_is_named(visits, formula, settings, message):
    with pytest.raises(InputError, match=message):
        models.fit(formula, visits, **settings)


def test_a_fault_in_predicting_is_named(visits, fit):
    for table, settings, message in [
        (visits.drop(columns="year"), {}, "needs 'year'"),
        (pd.DataFrame(visits), {}, "GeoDataFrame"),
        (visits, {"at": {"yaer": 2000}}, "'yaer'"),
        (visits, {"without": "site"}, "'site'"),
        ("cells.gpkg", {}, "Read a file first"),
    ]:
        with pytest.raises(InputError, match=message):
            fit.predict(table, **settings)


@given(st.lists(st.sampled_from([*"ab1~+-*:/|()`'^.,=", "s(", "log(", "||", " "]), max_size=9))
def test_any_text_is_read_or_refused_plainly(words):
    try:
        assert parse("y ~ " + "".join(words)).response.name == "y"
    except InputError as error:
        assert "\n" not in str(error)


def test_prepared_rows_give_the_full_fit_from_any_start(visits):
    terms = [Linear("forest"), Smooth("elevation", 8), Grouped("observer")]
    full = fit_model(visits, visits["curved"], Poisson(), terms)
    prepared = pickle.loads(pickle.dumps(Prepared(visits, Poisson(), terms)))
    half = Prepared(visits[:450], Poisson(), terms).fit(visits["curved"][:450])
    for start in None, half, {"observer_variance": 2.0}:
        quick = prepared.fit(visits["curved"], start)
        assert quick.log_likelihood == pytest.approx(full.log_likelihood, abs=0.01)
    held = prepared.fit(visits["curved"], half, hold=True)
    for name, value in half.hyperparameters.items():
        assert held.hyperparameters[name].estimate == pytest.approx(value.estimate)
    assert held.predict_mode() == pytest.approx(full.predict_mode(visits), abs=0.1)
