"""Each check fires on what it is there to find. Those not here fire in the other tests."""

import numpy as np
import pytest

import geotools
from geotools.models import checks
from geotools.models.fitted import Fit
from geotools.models.validation import Validation, cross_validate
from geotools.richness.held_out import held_out_checks
from tests.simulated import landscape, verdicts, visits_to

CELLS = landscape(1, side=16)
VISITS = visits_to(CELLS, 2)


def mapped(visits=VISITS, cells=CELLS, **options):
    return geotools.richness_map(visits, "found", cells=cells, **options)


def test_convergence():
    fit = mapped().model.main_fit
    short = Fit(fit.optimum.moved_to(fit.optimum.parameters + 0.3), fit.curvature)
    assert [checks.convergence(one).verdict for one in (fit, short)] == ["pass", "warn"]


def test_curvature_and_range_where_the_data_are_too_few_to_settle_a_field():
    found = verdicts(mapped(VISITS[:25], priors="none"))
    assert found["curvature"] == "warn"
    trend = CELLS.assign(truth=CELLS["x"] / 5000)
    assert verdicts(mapped(visits_to(trend, 3)))["range"] == "warn"


def test_laplace_accuracy_on_sparse_counts():
    visits = visits_to(CELLS, 9, 600, nugget=1.0, shift=-3)
    assert verdicts(mapped(visits, priors="none"))["laplace_accuracy"] == "warn"


def test_peaks_where_one_family_must_span_barren_and_rich_plots():
    cells, rng = landscape(3, side=28), np.random.default_rng(1)
    plots = np.repeat(rng.choice(len(cells), 80, replace=False), 4)
    found = rng.poisson(15, len(plots)) * (rng.random(len(cells)) > 0.6)[plots]
    visits = cells.iloc[plots][["cell"]].assign(found=found)
    assert verdicts(mapped(visits, cells, family="poisson"))["peaks"] == "warn"
    assert "peaks" not in verdicts(mapped(visits, cells))


@pytest.mark.parametrize(
    ("rmse", "level", "verdict", "words"),
    [
        (0.8, 1.0, "pass", "is better"),
        (0.8, 1.3, "warn", "more than its level"),
        (0.99, 1.0, "warn", "no better"),
        (0.99, 0.7, "fail", "no better"),
        (1.2, 1.0, "fail", "is worse"),
    ],
)
def test_the_verdict_on_hidden_cells(rmse, level, verdict, words):
    (check,) = held_out_checks(Validation(3, None, 200, rmse, 1.0, 0.03, level, 0.04))
    assert check.verdict == verdict
    assert words in check.message


def test_too_few_places_cannot_be_tested():
    result = mapped(visits_to(CELLS[::40], 4, 60), folds=2)
    assert verdicts(result)["cross_validation"] == "warn"
    assert "too few to test" in result.report().caution


def test_a_map_is_scored_only_where_it_was_blind():
    rng = np.random.default_rng(5)
    points, observed = rng.random((90, 2)), rng.gamma(4, 1, 90)

    def doubled(hidden):
        return np.full(hidden.sum(), 2 * observed[~hidden].mean()), np.ones(90)

    scores = cross_validate(doubled, points, observed, 3, 1, in_blocks=False)
    assert (scores.places, scores.level) == (90, pytest.approx(2))
    assert scores.ratio == pytest.approx(np.sqrt(1 + observed.mean() ** 2 / observed.var()), 0.05)
    assert cross_validate(doubled, points, observed, 3, 1, in_blocks=False, enough=25).places == 30


def test_lgcp_is_tested_against_a_flat_map_too():
    cells = CELLS.assign(n=np.random.default_rng(6).poisson(np.exp(3 * CELLS["forest"])))
    result = geotools.lgcp(cells=cells, count="n", covariates="forest", folds=2)
    assert result.summary["cross_validation"]["rmse"] < 0.6 * cells["n"].std()
    assert verdicts(result)["cross_validation"] == "pass"


def test_level_warns_of_counts_that_are_not_lognormal_and_the_map_follows_their_mean():
    rng = np.random.default_rng(7)
    rates = rng.choice([12, 150], len(VISITS), p=[0.25, 0.75])
    result = mapped(VISITS.assign(found=rng.poisson(rates)), field="none")
    assert verdicts(result)["level"] == "warn"
    assert result.table["richness"].mean() == pytest.approx(rates.mean(), rel=0.03)
