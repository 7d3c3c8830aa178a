"""Formula fits against glmmTMB, mgcv and statsmodels, on the simulated visits.

R's figures are from the same formulas with ``method="ML"``, and P-splines (``ps``, ``cp``) of 10.
Its predictions are modes, and ours posterior means, which lie up to 0.02 lower.
"""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from geotools import models

GLMMTMB = {
    "spread ~ forest * habitat + offset(log(hours)) + (1 | observer)": {
        "family": "negative-binomial",
        "estimate": [0.520613, 0.604535, -0.117339, 0.094192, 0.112329, 0.147529],
        "se": [0.139921, 0.151640, 0.128905, 0.121772, 0.212975, 0.204357],
        "hypers": {"observer_variance": 0.329598, "size": 4.641651},
        "fit": (-2087.7569, 4191.5138),
        "link": [1.113782, 0.394722, -0.765217, 2.292341],
        "sd": [0.128419, 0.137809, 0.164714, 0.120756],
    },
    "sloped ~ forest + (1 + forest | observer)": {
        "family": "poisson",
        "estimate": [1.593284, 0.567267],
        "se": [0.099358, 0.130981],
        "hypers": {
            "observer_variance": 0.265024,
            "observer_forest_variance": 0.434888,
            "observer_forest_correlation": -0.178731 / (0.265024 * 0.434888) ** 0.5,
        },
        "fit": (-2221.0282, 4452.0564),
        "link": [2.21855, 1.49762, 1.22476, 1.93405],
        "sd": [0.093773, 0.094189, 0.150254, 0.073215],
    },
    "cbind(found, tried - found) ~ forest + (1 | observer)": {
        "family": "binomial",
        "estimate": [-0.439395, 0.578942],
        "se": [0.120245, 0.104839],
        "hypers": {"observer_variance": 0.321424},
        "fit": (-1375.0649, 2756.1298),
        "link": [0.274078, -0.359703, -0.960631, 0.054613],
        "sd": [0.139518, 0.150042, 0.155149, 0.151477],
    },
    "placed ~ forest + (1 | observer) + field('exponential')": {
        "family": "poisson",
        "estimate": [0.690250, 0.595273],
        "se": [0.222200, 0.065148],
        "hypers": {"observer_variance": 0.279945, "variance": 0.310793, "scale": 1987.645},
        "fit": (-1844.8163, 3699.6326),
        "link": [1.067659, 0.765807, 0.818556, 2.226276],
        "sd": [0.220607, 0.188322, 0.184368, 0.149020],
    },
}


@pytest.mark.parametrize("formula", GLMMTMB)
def test_against_glmmtmb(visits, formula):
    peer = GLMMTMB[formula]
    fit = models.fit(formula, visits, peer["family"], priors="none")
    assert fit.coefficients["estimate"].tolist() == pytest.approx(peer["estimate"], abs=5e-4)
    assert fit.coefficients["se"].tolist() == pytest.approx(peer["se"], rel=5e-3)
    hypers = fit.hyperparameters["estimate"][list(peer["hypers"])].to_dict()
    assert hypers == pytest.approx(peer["hypers"], rel=2e-3)
    assert (fit.log_likelihood, fit.aic) == pytest.approx(peer["fit"], abs=2e-3)
    link = fit.predict(visits[:4], scale="link")
    assert link["mean"].tolist() == pytest.approx(peer["link"], abs=0.025)
    assert link["sd"].tolist() == pytest.approx(peer["sd"], rel=2e-3)


def test_smooths_against_mgcv(visits):
    formula = "curved ~ forest + s(elevation) + s(day, period=365) + (1 | observer)"
    fit = models.fit(formula, visits, priors="none")
    forest = fit.coefficients.loc["forest", ["estimate", "se"]].tolist()
    assert forest == pytest.approx([0.688857, 0.065445], abs=5e-4)
    assert fit.log_likelihood == pytest.approx(-1686.72, abs=0.05)
    link = fit.predict(visits[:4], scale="link")
    assert link["mean"].tolist() == pytest.approx([1.1757, -0.5596, -0.7483, 0.9304], abs=0.02)
    assert link["sd"].tolist() == pytest.approx([0.11516, 0.14822, 0.16938, 0.12381], rel=0.01)


def test_a_walk_against_mgcv_with_a_penalty_on_first_differences(visits):
    fit = models.fit("walked ~ forest + rw(year) + (1 | observer)", visits, priors="none")
    forest = fit.coefficients.loc["forest", ["estimate", "se"]].tolist()
    assert forest == pytest.approx([0.586965, 0.078638], abs=5e-4)
    deviations = np.sqrt(fit.hyperparameters["estimate"]).tolist()
    assert deviations == pytest.approx([0.182718, 0.591417], rel=0.01)
    link = fit.predict(visits[:4], scale="link")
    assert link["mean"].tolist() == pytest.approx([0.4547, 0.1634, -0.3520, 0.9230], abs=0.02)
    assert link["sd"].tolist() == pytest.approx([0.14536, 0.17019, 0.18656, 0.13807], rel=0.02)


@pytest.mark.parametrize(
    "terms",
    [
        "forest * habitat + np.sqrt(elevation) + I(forest ** 2)",
        "habitat + habitat:forest",
        "C(tried) * habitat",
        "(forest + year + hours) ** 2",
    ],
)
def test_a_plain_model_against_statsmodels(visits, terms):
    fit = models.fit(f"spread ~ {terms} + offset(log(hours))", visits, priors="none")
    poisson = sm.families.Poisson()
    peer = smf.glm(f"spread ~ {terms}", visits, family=poisson, exposure=visits["hours"]).fit()
    names = peer.params.index.str.replace("[T.", "[").str.replace("Intercept", "intercept")
    assert sorted(fit.coefficients.index) == sorted(names)
    found = fit.coefficients.loc[names]
    assert (found["estimate"] / peer.bse.to_numpy()).tolist() == pytest.approx(
        peer.tvalues.tolist(), abs=5e-3
    )
    assert found["se"].tolist() == pytest.approx(peer.bse.tolist(), rel=2e-3)
    assert (fit.log_likelihood, fit.aic) == pytest.approx((peer.llf, peer.aic), abs=1e-3)
    limits = peer.get_prediction(visits, exposure=visits["hours"]).conf_int()
    assert fit.predict(visits)[["lower", "upper"]].to_numpy() == pytest.approx(limits, rel=1e-3)
