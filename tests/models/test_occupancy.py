"""Occupancy with formulas, against unmarked and against simulated truth."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

from geotools import InputError, models
from geotools.models import fit_occupancy


def survey(seed=0, sites=250, years=1, site_sd=0.0, observer_sd=0.0, hidden_sd=0.0):
    rng = np.random.default_rng(seed)
    site, year, _ = np.indices((sites, years, 5)).reshape(3, -1)
    forest, wind = rng.normal(size=sites)[site], rng.normal(size=len(site))
    observer = rng.integers(25, size=len(site))
    chance = expit(0.3 + forest + rng.normal(0, site_sd, sites)[site])
    present = rng.random((sites, years))[site, year] < chance
    odds = -0.7 * wind + rng.normal(0, observer_sd, 25)[observer]
    seen = present & (rng.random(len(site)) < expit(odds + rng.normal(0, hidden_sd, sites)[site]))
    columns = {"year": year, "forest": forest, "wind": wind, "present": present, "owl": seen * 1}
    names = {"site": [f"Wood {k}" for k in site], "observer": [f"Person {k}" for k in observer]}
    return pd.DataFrame(names | columns)


VISITS = survey()


def test_the_ovenbird_matches_unmarked(data):
    visits, sites = (pd.read_csv(data / "hubbard_brook" / f"{n}.csv") for n in ("visits", "sites"))
    fit = fit_occupancy(
        "OVEN ~ scale(elevation) + I(scale(elevation) ** 2)",
        visits,
        "~ scale(day) + scale(tod) + I(scale(day) ** 2)",
        sites=sites,
        priors="none",
    )
    estimates = [2.13694, -1.59589, -0.47967, 0.79826, -0.08967, -0.04593, 0.02103]
    errors = [0.26470, 0.24457, 0.18297, 0.12445, 0.07731, 0.07740, 0.09470]
    assert fit.coefficients["estimate"].tolist() == pytest.approx(estimates, abs=2e-4)
    assert fit.coefficients["se"].tolist() == pytest.approx(errors, abs=2e-4)
    assert fit.log_likelihood == pytest.approx(-632.5014, abs=1e-4)
    assert fit.aic == pytest.approx(2 * 632.5014 + 14, abs=1e-3)


def test_seasons_with_site_and_observer_effects_recover_the_truth():
    visits = survey(years=4, site_sd=1.5, observer_sd=0.6)
    fit = fit_occupancy("owl ~ forest + (1 | site)", visits, "wind + (1 | observer)", season="year")
    table = pd.concat([fit.coefficients, fit.hyperparameters])
    truth = np.array([0.3, 1, 0, -0.7, 1.5**2, 0.6**2])
    assert (np.abs(table["estimate"] - truth) < 2.5 * table["se"]).all()
    assert fit.aic < fit_occupancy("owl ~ forest", visits, "wind", season="year").aic - 50
    assert fit.predict(visits)["mean"].mean() == pytest.approx(visits["present"].mean(), abs=0.02)
    lives = visits.groupby(["site", "year"])["present"].first()
    assert (fit.presence - lives).abs().mean() < 0.06


def test_a_smooth_follows_the_true_curve():
    effect = fit_occupancy("owl ~ forest", VISITS, "s(wind)").partial_effect("wind", "detection")
    truth = expit(-0.7 * effect.index)
    assert ((effect["lower"] < truth) & (truth < effect["upper"])).mean() > 0.9
    assert (effect["mean"] - truth).abs().mean() < 0.04


def test_the_order_of_rows_counts_and_missing_visits_change_nothing():
    lost = VISITS[:7].assign(owl=np.nan)
    untidy = pd.concat([VISITS.assign(owl=3 * VISITS["owl"]), lost]).sample(frac=1, random_state=0)
    sites = VISITS[["site", "forest"]].drop_duplicates()
    fit = fit_occupancy("owl ~ forest", untidy.drop(columns="forest"), "wind", sites=sites)
    clean = fit_occupancy("owl ~ forest", VISITS, "wind")
    pd.testing.assert_frame_equal(fit.coefficients, clean.coefficients, atol=1e-4)
    assert fit.rows.dropped == {"missing owl": 7}


def test_a_named_prior_holds_its_own_part_only():
    priors = {"detection.forest": models.Normal(0.5, 1e-3)}
    estimate = fit_occupancy("owl ~ forest", VISITS, "forest", priors=priors).coefficients.estimate
    assert estimate["detection", "forest"] == pytest.approx(0.5, abs=1e-3)
    assert estimate["occupancy", "forest"] > 0.6


def test_checks_notice_uneven_detection_and_presence_everywhere():
    def verdicts(visits, **options):
        return [
            check.verdict for check in fit_occupancy("owl ~ 1", visits, "wind", **options).checks
        ]

    assert verdicts(VISITS) == ["pass", "pass"]
    assert verdicts(survey(hidden_sd=1.5)) == ["pass", "warn"]
    everywhere = VISITS[VISITS.groupby("site")["owl"].transform("any")]
    assert verdicts(everywhere, priors="none")[0] == "fail"
    assert verdicts(everywhere)[0] == "pass"


def test_a_saved_model_predicts_as_before_and_names_nobody(tmp_path):
    fit = fit_occupancy("owl ~ s(forest)", VISITS, "scale(wind) + (1 | observer)")
    fit.save(path := tmp_path / "owls.model")
    loaded = models.load(path)
    assert repr(loaded) == repr(fit)
    for part in ("occupancy", "detection"):
        pd.testing.assert_frame_equal(loaded.predict(VISITS, part), fit.predict(VISITS, part))
    with zipfile.ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"Person" not in content and b"Wood" not in content


def test_predictions_are_empty_for_a_missing_value_and_an_unknown_class():
    visits = VISITS.assign(kind=np.where(VISITS["forest"] > 0, "oak", "pine"))
    new = pd.DataFrame({"kind": ["oak", "ash", "oak"], "forest": [1, 1, None]}, list("abc"))
    predicted = fit_occupancy("owl ~ kind + forest", visits).predict(new)["mean"]
    assert predicted.isna().to_dict() == {"a": False, "b": True, "c": True}


@pytest.mark.parametrize(
    ("formula", "visits", "message"),
    [
        ("owl ~ wind", VISITS, "changes between the visits"),
        ("owl ~ 1", VISITS[::5], "has two visits"),
        ("owl ~ 1", VISITS[VISITS["owl"] == 1], "Every visit has a detection"),
        ("owl ~ 1", VISITS.assign(owl=0), "No visit has a detection"),
        ("owl ~ 1", VISITS.assign(owl=VISITS["owl"] - 1), "Empty any other value"),
        ("owl ~ (1 | site)", VISITS, "several sites or seasons"),
        ("owl ~ offset(forest)", VISITS, "no offset"),
        ("owl ~ rw(forest)", VISITS.round(), "or rw"),
        ("owl ~ 1", VISITS.drop(columns="site"), "needs 'site'"),
    ],
)
def test_what_cannot_be_fitted_is_refused_in_plain_words(formula, visits, message):
    with pytest.raises(InputError, match=message):
        fit_occupancy(formula, visits)


def test_a_model_without_covariates_is_saved_and_plotted(tmp_path):
    fit_occupancy("owl ~ 1", VISITS, "wind").save(tmp_path / "owls.model")
    loaded = models.load(tmp_path / "owls.model")
    assert loaded.predict(VISITS[:1])["mean"].item() == pytest.approx(
        VISITS.present.mean(), abs=0.02
    )
    [line] = loaded.plot("wind", "detection", ax=Figure().add_subplot()).lines
    assert (np.diff(line.get_ydata()) < 0).all()
