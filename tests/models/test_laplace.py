"""The engine against a literal version: every effect in one dense vector, and no shortcut."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, special, stats
from scipy.spatial.distance import cdist

from geotools.core.errors import FitError
from geotools.models.counted_chance import chance_site
from geotools.models.covariance import JointCovariance
from geotools.models.design import Design
from geotools.models.families import Binomial, NegativeBinomial, Poisson, ZeroTruncated
from geotools.models.fields.term import Field
from geotools.models.laplace import Laplace, Problem
from geotools.models.mcml import refine
from geotools.models.priors import WEAK_PRIORS
from geotools.models.sources import Source, Sources
from geotools.models.splines import Smooth, Spline
from geotools.models.terms import Factor, Grouped, Linear
from tests.models.one_source import fit_model
from tests.simulated import landscape


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(3)
    rows = landscape(3, side=11).sample(160, replace=True, random_state=rng).reset_index(drop=True)
    rows["who"], rows["hours"] = rng.integers(12, size=160), rng.uniform(0.2, 2, 160)
    luck = rng.normal(0, 0.4, 12)[rows["who"]] + rng.normal(0, 0.4, 160)
    return pd.DataFrame(rows.assign(found=rng.poisson(np.exp(rows["truth"] + luck))))


def literal_posterior(covariance, fixed, y):
    """Return the mode and covariance of the rows' random part, and the Laplace log likelihood."""
    effect = np.zeros(len(y))
    for _ in range(100):
        rate = np.exp(fixed + effect)
        alpha = np.linalg.solve(covariance + np.diag(1 / rate), effect + (y - rate) / rate)
        effect += np.clip(covariance @ alpha - effect, -0.5, 0.5)
    log_determinant = np.linalg.slogdet(np.eye(len(y)) + covariance * rate)[1]
    value = stats.poisson.logpmf(y, rate).sum() - (alpha @ effect + log_determinant) / 2
    return alpha, np.linalg.inv(covariance + np.diag(1 / rate)), value


def test_fit_and_prediction_match_the_literal_version(frame):
    terms = [Linear("forest"), Field("x", "y", "exponential", "exact"), Grouped("who")]
    fit = fit_model(frame, frame["found"], Poisson(), terms, nugget=True)
    names = ["intercept", "forest", "variance", "scale", "who_variance", "nugget"]
    found = fit.coefficients | fit.hyperparameters
    point = np.array([found[name].estimate for name in names])
    places = frame[["x", "y"]].to_numpy()
    same = np.equal.outer(frame["who"].to_numpy(), frame["who"].to_numpy())

    def literal(point):
        a, b, variance, scale, who, nugget = point
        covariance = (
            variance * np.exp(-cdist(places, places) / scale) + who * same + nugget * np.eye(160)
        )
        return literal_posterior(
            covariance, a + b * frame["forest"].to_numpy(), frame["found"].to_numpy()
        )

    alpha, inverse, value = literal(point)
    assert fit.log_likelihood == pytest.approx(value, abs=1e-4)
    for step in np.diag([found[name].se / 20 for name in names]):
        assert max(literal(point + step)[2], literal(point - step)[2]) < value

    new = pd.DataFrame({"x": [130.0, 4500, 30_000], "y": [777.0, 4500, 0], "forest": 0.5, "who": 1})
    between = point[2] * np.exp(-cdist(new[["x", "y"]], places) / point[3])
    between += point[4] * (frame["who"] == 1).to_numpy()
    expected = point[2] * np.exp(-cdist(new[["x", "y"]], new[["x", "y"]]) / point[3]) + point[4]
    expected -= between @ inverse @ between.T
    prediction = fit.predict(new)
    np.testing.assert_allclose(
        prediction.mode, point[0] + point[1] / 2 + between @ alpha, atol=1e-4
    )
    np.testing.assert_allclose(prediction.given_variance, expected.diagonal(), atol=1e-4)
    assert (prediction.variance > prediction.given_variance).all()


@pytest.mark.parametrize("solver", ["exact", "sparse"])
def test_joint_covariance_matches_the_literal_version(frame, solver):
    fit = fit_model(frame, frame["found"], Poisson(), [Field("x", "y", "exponential", solver)])
    variance, scale = (fit.hyperparameters[name].estimate for name in ("variance", "scale"))
    new = landscape(0, side=14)
    old_new, old_old, new_new = (
        variance * np.exp(-cdist(a[["x", "y"]], b[["x", "y"]]) / scale)
        for a, b in [(frame, new), (frame, frame), (new, new)]
    )
    inverse = literal_posterior(
        old_old, fit.coefficients["intercept"].estimate, frame["found"].to_numpy()
    )[1]
    product = JointCovariance(fit, new, fit.design.effects, np.zeros((len(new), 3))).times(
        np.eye(len(new))
    )
    np.testing.assert_allclose(
        product, new_new - old_new.T @ inverse @ old_new, atol=0.02 * variance
    )


@pytest.mark.parametrize(
    ("family", "field"),
    [
        (Poisson(), Field("x", "y", "matern", "exact")),
        (ZeroTruncated(Poisson()), Field("x", "y", "matern", "sparse")),
        (NegativeBinomial(), Field("x", "y", "exponential", "sparse")),
        (ZeroTruncated(NegativeBinomial()), Field("forest", "hours", "matern", "sparse")),
        (Binomial(80), Field("x", "y", "exponential", "exact")),
    ],
)
def test_the_gradient_is_that_of_the_value(frame, family, field):
    terms = [field, Linear("forest"), Smooth("truth", 6), Grouped("who", "hours")]
    sources = Sources(
        [Source(slice(0, 60), family, True), Source(slice(60, None), family, True, "b_")]
    )
    problem = Problem(
        Design(terms, frame),
        frame["found"].to_numpy(float) + 1,
        np.zeros(160),
        sources,
        priors=WEAK_PRIORS,
    )
    point = np.concatenate([[0.5, 0.1, 0.2], np.log([hyper.start for hyper in problem.hypers])])
    at = Laplace(problem, point)
    nudged = [
        (Laplace(problem, point + step, at).value - Laplace(problem, point - step, at).value) / 2e-3
        for step in 1e-3 * np.eye(len(point))
    ]
    np.testing.assert_allclose(at.gradient, nudged, atol=5e-3, rtol=1e-3)


def test_monte_carlo_finds_the_exact_maximum_where_laplace_misses():
    rng = np.random.default_rng(5)
    group = np.repeat(np.arange(400), 2)
    y = rng.random(800) < special.expit(-0.5 + rng.normal(0, 1.8, 400)[group])
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def deviance(point):
        chance = special.expit(point[0] + np.exp(point[1] / 2) * nodes)
        return -np.log(stats.binom.pmf(np.bincount(group, y)[:, None], 2, chance) @ weights).sum()

    intercept, log_variance = optimize.minimize(deviance, [0, 0]).x
    laplace = fit_model(pd.DataFrame({"group": group}), y, Binomial(), [Grouped("group")])
    refined = refine(laplace, rng)
    variance = refined.fit.hyperparameters["group_variance"].estimate
    assert laplace.hyperparameters["group_variance"].estimate < 0.7 * np.exp(log_variance)
    assert variance == pytest.approx(np.exp(log_variance), rel=0.1)
    assert abs(variance - np.exp(log_variance)) < 4 * refined.errors["group_variance"]
    assert refined.fit.coefficients["intercept"].estimate == pytest.approx(intercept, abs=0.03)


def test_a_plain_glm_with_aliased_columns():
    rng = np.random.default_rng(1)
    shares = rng.dirichlet([2, 2, 2], 500).round(4)
    frame = pd.DataFrame(shares, columns=["a", "b", "c"])
    frame = frame.assign(same=3.3, kind=rng.choice(["p", "q"], 500, p=[0.7, 0.3]), only="z")
    y = rng.poisson(np.exp(1 + shares[:, 0]))
    terms = [*map(Linear, ["a", "b", "c", "same"]), Factor("kind"), Factor("only")]
    fit = fit_model(frame, y, Poisson(), terms)
    columns = np.column_stack([np.ones(500), shares[:, :2], frame["kind"] == "q"])
    beta = optimize.root(lambda beta: columns.T @ (y - np.exp(columns @ beta)), np.ones(4)).x
    errors = np.sqrt(linalg.inv(columns.T * np.exp(columns @ beta) @ columns).diagonal())
    assert fit.aliased == ["c", "same", "only[z]"]
    assert list(fit.coefficients) == ["intercept", "a", "b", "kind[q]"]
    np.testing.assert_allclose([c.estimate for c in fit.coefficients.values()], beta, atol=1e-3)
    np.testing.assert_allclose([c.se for c in fit.coefficients.values()], errors, rtol=0.005)


@pytest.mark.parametrize(
    "term", [Smooth("day", 12, 365), Smooth("day", 12), Spline("day", [90, 180, 270])]
)
def test_splines_recover_a_curve(term):
    rng = np.random.default_rng(2)
    day = rng.uniform(0, 365, 3000)
    truth = 2 + 0.5 * np.sin(2 * np.pi * day / 365)
    frame = pd.DataFrame({"day": day})
    fit = fit_model(frame, rng.poisson(np.exp(truth)), Poisson(), [term])
    assert np.sqrt(np.mean((fit.predict_mode(frame) - truth) ** 2)) < 0.03


def test_a_fit_that_does_not_converge_is_an_error(frame, monkeypatch):
    monkeypatch.setattr("geotools.models.optimise._MOST_STEPS", 1)
    with pytest.raises(FitError, match="did not converge"):
        fit_model(frame, frame["found"], Poisson(), [Field("x", "y")])


def test_propagation_finds_the_exact_maximum_where_laplace_runs_off(monkeypatch):
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({"group": np.arange(3000)})
    y = rng.poisson(np.exp(rng.normal(-4, 1.5, 3000)))
    nodes = np.linspace(-8, 8, 2001)

    def deviance(point):
        rate = np.exp(point[0] + np.exp(point[1] / 2) * nodes)
        chances = stats.poisson.pmf(np.arange(y.max() + 1)[:, None], rate) @ stats.norm.pdf(nodes)
        return -np.bincount(y) @ np.log(chances * (nodes[1] - nodes[0]))

    exact = optimize.minimize(deviance, [-4, 1], method="Nelder-Mead", tol=1e-8)
    steps = 0.01 * np.eye(2)
    hessian = [
        [
            sum(i * j * deviance(exact.x + i * a + j * b) for i in (1, -1) for j in (1, -1))
            for a in steps
        ]
        for b in steps
    ]
    errors = np.sqrt(np.linalg.inv(np.array(hessian) / 0.02**2).diagonal())
    fit = fit_model(frame, y, Poisson(), [Grouped("group")])
    np.testing.assert_allclose(fit.optimum.parameters, exact.x, atol=0.01)
    np.testing.assert_allclose(np.sqrt(fit.covariance.diagonal()), errors, rtol=0.03)
    assert fit.log_likelihood == pytest.approx(-exact.fun, abs=0.01)

    monkeypatch.setattr("geotools.models.model.is_misled", lambda optimum: False)
    laplace = fit_model(frame, y, Poisson(), [Grouped("group")])
    assert laplace.hyperparameters["group_variance"].estimate > 5 * np.exp(exact.x[1])


def test_propagation_is_far_nearer_the_exact_maximum_for_sites_that_mostly_agree(monkeypatch):
    rng = np.random.default_rng(7)
    frame = pd.DataFrame({"group": np.repeat(np.arange(1000), 4)})
    y = rng.binomial(1, special.expit(rng.normal(-3, 4, 1000))[frame["group"]])
    successes, nodes = np.bincount(y.reshape(-1, 4).sum(axis=1)), np.linspace(-8, 8, 2001)

    def deviance(point):
        chance = special.expit(point[0] + np.exp(point[1] / 2) * nodes)
        chances = stats.binom.pmf(np.arange(5)[:, None], 4, chance) @ stats.norm.pdf(nodes)
        return -successes @ np.log(chances)

    exact = optimize.minimize(deviance, [-3, 2], method="Nelder-Mead", tol=1e-8).x
    fit = fit_model(frame, y, Binomial(), [Grouped("group")])
    monkeypatch.setattr("geotools.models.model.is_misled", lambda optimum: False)
    laplace = fit_model(frame, y, Binomial(), [Grouped("group")])
    ours, theirs = (np.abs(one.optimum.parameters - exact) for one in (fit, laplace))
    assert (ours < theirs / 3).all()


@pytest.mark.parametrize(("y", "mean", "variance"), [(1, -6, 25), (0, -6, 25), (1, 0.5, 0.01)])
def test_an_outcomes_site_gives_the_exact_posterior_moments(y, mean, variance):
    logit = mean + np.sqrt(variance) * np.linspace(-9, 9, 20001)
    density = stats.bernoulli.pmf(y, special.expit(logit)) * stats.norm.pdf(
        logit, mean, variance**0.5
    )
    centre = np.average(logit, weights=density)
    (log_chance,), (weight,), (natural_mean,) = chance_site(
        *np.array([[y], [mean], [variance]], float)
    )
    precision = 1 / variance + weight
    assert np.exp(log_chance) == pytest.approx(np.trapezoid(density, logit))
    assert (mean / variance + natural_mean) / precision == pytest.approx(centre)
    assert 1 / precision == pytest.approx(np.average((logit - centre) ** 2, weights=density))


def test_propagation_with_a_nugget_and_weights_has_the_gradient_of_its_value(frame):
    from geotools.models.propagation import Propagation

    rng = np.random.default_rng(8)
    sources = Sources([Source(slice(None), Poisson(), True)], True, rng.uniform(0.2, 1, 160))
    design = Design([Field("x", "y"), Linear("forest")], frame)
    problem = Problem(design, rng.poisson(0.2, 160).astype(float), np.zeros(160), sources)
    point = np.array([-2, 0.1, 0.5, np.log(problem.hypers[1].start), -1])
    at = Propagation(problem, point)
    nudged = [
        (at.moved_to(point + step).value - at.moved_to(point - step).value) / 2e-2
        for step in 1e-2 * np.eye(len(point))
    ]
    np.testing.assert_allclose(at.gradient, nudged, atol=0.01)
