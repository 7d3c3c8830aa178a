"""Counts and covariates that are not as the default model assumes, but are as people report."""

import numpy as np
import pandas as pd
import pytest

import geotools
from tests.simulated import estimates, landscape, verdicts, visits_to

CELLS = landscape(3, side=28)
RATE = 4 * np.exp(CELLS["truth"])


def two_humps(share, least, count=1500, seed=4):
    """Return visits of which a share found the least count, and each cell's true mean count."""
    rng = np.random.default_rng(seed)
    cell = rng.integers(len(CELLS), size=count)
    found = least + rng.poisson(RATE[cell]) * (rng.random(count) > share)
    visits = pd.DataFrame({"cell": CELLS["cell"][cell].to_numpy(), "found": found})
    return visits, least + (1 - share) * RATE


def mapped(visits, cells=CELLS, **options):
    return geotools.richness_map(visits, "found", cells=cells, covariates="forest", **options)


def covered(table, truth):
    return ((table["lower"] < truth) & (truth < table["upper"])).mean()


@pytest.mark.parametrize("least", [0, 1])
def test_casual_records_among_full_lists_leave_the_map_at_the_true_level(least, tmp_path):
    visits, truth = two_humps(0.5, least)
    result = mapped(visits, report=tmp_path / "report.html")
    table = result.table
    assert result.summary["chance"]["casual_share"] == pytest.approx(0.5, abs=0.04)
    assert result.summary["chance"]["casual_mean"] == pytest.approx(least, abs=0.1)
    assert table["richness"].mean() == pytest.approx(truth.mean(), rel=0.1)
    assert covered(table, truth) > 0.88
    assert estimates(result.summary)["forest"] == pytest.approx(0.7, abs=0.15)
    # With even chances, a logit's slope is four times that of a straight line.
    forest = visits.merge(CELLS)["forest"]
    slope = 4 * np.polyfit(forest, visits["found"] > least, 1)[0]
    assert estimates(result.summary["chance"])["forest"] == pytest.approx(slope, abs=0.15)
    assert verdicts(result)["level"] == "pass"
    assert "casual lists" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("least", "family"), [(0, "negative-binomial"), (1, "shifted-negative-binomial")]
)
def test_a_negative_binomial_has_the_true_level_too_but_a_blunter_map(least, family):
    visits, truth = two_humps(0.5, least)
    result = mapped(visits, family=family, no_nugget=True)
    table = result.table
    assert estimates(result.summary)["forest"] == pytest.approx(0.7, abs=0.3)
    assert verdicts(result)["level"] == "pass"
    assert "negative binomial" in result.report_html()
    assert table["richness"].mean() == pytest.approx(truth.mean(), rel=0.1)
    assert (table["richness"] - truth).std() > (mapped(visits).table["richness"] - truth).std()


def test_a_field_does_not_take_over_from_the_nugget_where_full_lists_are_rare():
    visits, truth = two_humps(0.92, 1)
    result = mapped(visits)
    assert result.table["richness"].mean() == pytest.approx(visits["found"].mean(), rel=0.1)
    assert np.log(result.table["richness"] / truth).std() < 0.5
    assert covered(result.table, truth) > 0.88
    assert verdicts(result)["level"] == "pass"


def test_a_family_that_the_user_chose_is_kept_and_fails_the_check():
    result = mapped(two_humps(0.5, 1)[0], family="truncated-poisson")
    assert result.summary["family"] == "truncated-poisson"
    assert verdicts(result)["level"] == "fail"


@pytest.mark.parametrize("nugget", [0.05, 1.0])
def test_counts_that_suit_the_default_family_keep_it(nugget):
    result = mapped(visits_to(CELLS, 5, count=1500, nugget=nugget))
    assert (result.summary["family"], verdicts(result)["level"]) == ("poisson", "pass")
    assert result.summary.get("chance", {}).get("casual_share", 0) < 0.05


def test_the_citizens_casual_records_do_not_disturb_a_fusion():
    survey = visits_to(CELLS, 6, count=150)
    result = geotools.fuse_surveys(
        citizen=two_humps(0.6, 1)[0], survey=survey, response="found", cells=CELLS
    )
    assert result.summary["family"] == "poisson"
    assert estimates(result.summary)["citizen_nugget"] < 0.1
    assert result.table["richness"].mean() == pytest.approx(RATE.mean() / 4, rel=0.15)
    truth = np.log(two_humps(0.6, 1)[1] / (RATE / 4))
    assert result.table["bias"].mean() == pytest.approx(truth.mean(), abs=0.15)


@pytest.mark.parametrize("kind", ["gardens", "scattered", "one half"])
def test_empty_cells_get_a_low_intensity_however_uneven_the_others(kind):
    rng = np.random.default_rng(7)
    rate = {
        "gardens": 0.1 + 300 * (rng.random(len(CELLS)) < 0.03),
        "scattered": rng.gamma(0.1, 20, len(CELLS)),
        "one half": RATE * (CELLS["x"] < 14_000),
    }[kind]
    visits = rng.poisson(rate)
    table = geotools.lgcp(cells=CELLS.assign(visits=visits), count="visits").table
    assert table["intensity"][rate > 5].sum() == pytest.approx(visits[rate > 5].sum(), rel=0.05)
    assert table["intensity"][visits == 0].mean() < 0.3


@pytest.mark.parametrize("fill", [-9999, 999, -999.9, 255, -3.4028235e38])
def test_a_fill_value_in_a_covariate_is_a_blank(fill, caplog):
    visits, gaps = visits_to(CELLS, 8), CELLS.index % 50 == 0
    blank, filled = (
        mapped(visits, CELLS.assign(forest=CELLS["forest"].mask(gaps, value)))
        for value in (np.nan, fill)
    )
    assert "taken for a missing value" in caplog.text
    assert filled.summary["rows"] == blank.summary["rows"]
    pd.testing.assert_series_equal(filled.table["richness"], blank.table["richness"])


@pytest.mark.parametrize(("highest", "value"), [(990, 999), (30, 99)])
def test_a_measurement_that_looks_like_a_fill_value_is_kept(highest, value):
    heights = CELLS.assign(forest=(CELLS["forest"] * highest).mask(CELLS.index == 0, value))
    visits = visits_to(CELLS, 8)
    visits.loc[0, "cell"] = "c0"
    assert mapped(visits, heights).summary["rows"]["dropped"] == {}


@pytest.mark.parametrize("unknown", [0, 9999])
def test_an_unknown_year_is_a_blank(unknown):
    visits = visits_to(CELLS, 8)
    year = (2000 + visits.index % 20).where(visits.index >= 3, unknown)
    result = mapped(visits.assign(year=year), time="year")
    assert result.summary["rows"]["dropped"] == {"missing year": 3}


def test_a_cell_far_beyond_the_covariates_range_gets_no_wild_guess():
    visits = visits_to(CELLS, 8)
    far, near = CELLS.index[~CELLS["cell"].isin(visits["cell"])][:2]
    cells = CELLS.copy()
    cells.loc[[far, near], "forest"] = 15, 1.3
    result = mapped(visits, cells)
    assert result.table.index[result.table["richness"].isna()].tolist() == [far]
    assert verdicts(result)["extrapolation"] == "warn"
    assert any(note.startswith("1 of 784 places") for note in result.notes)


@pytest.mark.parametrize("method", ["laplace", "mcml"])
def test_a_seldom_visited_area_gets_its_true_field(method, tmp_path):
    cells = landscape(9, side=45, spread=1.0, kind="matern")
    rate = np.exp(cells["truth"] - 5)
    cells["visits"] = np.random.default_rng(9).poisson(rate)
    result = geotools.lgcp(
        cells=cells, count="visits", covariates="forest", method=method, report=tmp_path / "r.html"
    )
    table = result.table
    assert result.summary["method"] == method.replace("laplace", "propagation")
    assert 0.4 < estimates(result.summary)["variance"] < 2.5
    assert ((table["intensity_lower"] < rate) & (rate < table["intensity_upper"])).mean() > 0.85


def test_chains_that_stick_end_in_an_error():
    visits = 100 * (np.random.default_rng(7).random(len(CELLS)) < 0.03)
    with pytest.raises(geotools.FitError, match="Monte Carlo fit did not converge"):
        geotools.lgcp(
            cells=CELLS.assign(visits=visits), count="visits", method="mcml", priors="none"
        )


@pytest.mark.parametrize("trials", [None, 20])
def test_counts_that_are_nearly_all_zero_keep_their_family_and_level(trials):
    visits = visits_to(CELLS, 10, count=1500, nugget=1.0, shift=-5)
    result = mapped(visits, trials=trials)
    assert result.summary["family"] == ("binomial" if trials else "poisson")
    assert result.table["richness"].mean() == pytest.approx(visits["found"].mean(), rel=0.15)


def fixed_plots(empty):
    rng = np.random.default_rng(11)
    plots = np.repeat(rng.choice(len(CELLS), 200, replace=False), 4)
    found = rng.poisson(RATE[plots]) * (rng.random(len(CELLS)) > empty)[plots]
    return plots, pd.DataFrame({"cell": CELLS["cell"][plots].to_numpy(), "found": found})


@pytest.mark.parametrize("gps_error", [0, 10])
def test_plots_that_are_always_empty_leave_unvisited_cells_at_the_mean(gps_error):
    plots, visits = fixed_plots(0.3)
    errors = np.random.default_rng(0).normal(0, gps_error, (len(plots), 2))
    visits[["x", "y"]] = CELLS.loc[plots, ["x", "y"]].to_numpy() + errors
    result = mapped(visits, crs="local")
    richness = result.table["richness"]
    assert richness.drop(plots).mean() == pytest.approx(visits["found"].mean(), rel=0.25)
    assert np.corrcoef(richness[plots], visits["found"])[0, 1] > 0.9


def test_uncounted_cells_among_colonies_are_at_the_level_of_the_counted():
    rng = np.random.default_rng(12)
    found = rng.poisson(np.where(rng.random(len(CELLS)) < 0.1, rng.gamma(1, 30, len(CELLS)), 0.01))
    blank = rng.random(len(CELLS)) < 0.1
    table = geotools.lgcp(cells=CELLS.assign(n=np.where(blank, np.nan, found)), count="n").table
    assert 0.7 < table["intensity"][blank].mean() / found[~blank].mean() < 1.4


def test_each_observer_counts_once():
    visits, _ = two_humps(0, 1)
    # A third of the observers make casual visits alone, and make half of all visits.
    observer = np.where(visits.index % 2, visits.index % 40, 100 + visits.index % 80)
    visits = visits.assign(who=observer.astype(str), found=visits["found"].mask(observer < 100, 1))
    richness = mapped(visits, observer_field="who").table["richness"]
    assert richness.mean() == pytest.approx(1 + 2 / 3 * RATE.mean(), rel=0.05)


def test_the_columns_observer_and_date_are_used_unless_switched_off():
    rng = np.random.default_rng(14)
    cell = rng.integers(len(CELLS), size=600)
    # The west is visited in April, the east in July, when lists are twice as long.
    in_july = rng.random(600) < np.where(CELLS["x"][cell] > 14_000, 0.85, 0.15)
    visits = pd.DataFrame(
        {
            "cell": CELLS["cell"][cell].to_numpy(),
            "date": np.where(in_july, "2020-07-10", "2020-04-10"),
            "observer": rng.choice(["a", "b", "c", None], 600),
            "found": rng.poisson(np.where(in_july, 8, 4)),
        }
    )
    usual, plain = mapped(visits), mapped(visits, no_season=True, no_observer=True)
    east = CELLS["x"] > 14_000
    tilts = [
        r.table["richness"][east].mean() / r.table["richness"][~east].mean() for r in (usual, plain)
    ]
    assert tilts[0] < 1.1 < 1.3 < tilts[1]
    assert usual.table["richness"].mean() == pytest.approx(6, rel=0.06)
    assert usual.summary["rows"]["dropped"] == {}
    assert estimates(usual.summary).keys() - estimates(plain.summary).keys() == {
        "observer_variance",
        "season_variance",
    }


def test_casual_visits_may_hold_no_species_or_two():
    visits, _ = two_humps(0, 0)
    rng = np.random.default_rng(13)
    casual = rng.choice([0, 1, 2], len(visits), p=[0.05, 0.8, 0.15])
    result = mapped(visits.assign(found=visits["found"].mask(rng.random(1500) < 0.7, casual)))
    table, truth = result.table, 0.77 + 0.3 * RATE
    assert table["richness"].mean() == pytest.approx(truth.mean(), rel=0.1)
    assert covered(table, truth) > 0.88


def test_a_covariate_in_other_units_in_the_cells_is_refused():
    visits = visits_to(CELLS, 8).merge(CELLS[["cell", "forest"]])
    with pytest.raises(geotools.FitError, match="same units"):
        mapped(visits, CELLS.assign(forest=100 * CELLS["forest"] + 50))


def test_brief_visits_are_not_taken_for_casual_ones():
    rng = np.random.default_rng(15)
    minutes = rng.choice([5, 10, 30, 120, 480], 600)
    visits = visits_to(CELLS, 15, 600).assign(found=rng.poisson(0.1 * minutes), minutes=minutes)
    for at in 5, 30:
        table = mapped(visits, exposure="minutes", at={"minutes": at}, field="none").table
        assert table["richness"].mean() == pytest.approx(0.1 * at, rel=0.08)


def test_effort_and_a_trend_do_not_fail_a_right_map_at_hidden_sites():
    rng = np.random.default_rng(16)
    minutes = rng.lognormal(0, 1, 500)
    visits = visits_to(CELLS, 16, 500, shift=0.5 + 0.8 * np.log(minutes)).assign(minutes=minutes)
    result = mapped(visits, effort="minutes", folds=2, field="none")
    assert result.summary["cross_validation"]["level"] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("loose", [None, "2015"])
def test_visits_that_are_loosely_dated_but_no_longer_are_kept(loose):
    visits = visits_to(CELLS, 17, 200, shift=np.where(np.arange(200) < 50, 1, 0))
    dated = visits.assign(date=["2015-06-01"] * 50 + [loose] * 150)
    assert mapped(dated, field="none").summary["rows"]["dropped"] == {}


def test_dates_that_cannot_be_read_cost_the_season_alone():
    visits = visits_to(CELLS, 17, 100).assign(date=["01/05/2020", "02/06/2020"] * 50)
    assert any("no season" in note for note in mapped(visits, field="none").notes)


def test_a_garden_moves_neither_the_season_nor_the_year():
    rng = np.random.default_rng(18)
    days = pd.to_datetime({"year": rng.integers(2010, 2020, 150), "month": 6, "day": 1})
    days += pd.to_timedelta(rng.integers(-90, 90, 150), "D")
    rate = 9 * 1.1 ** (days.dt.year - 2015) * np.exp(-((days.dt.month - 6) ** 2) / 12)
    lists = visits_to(CELLS, 18, 150).assign(
        found=rng.poisson(rate).clip(1), date=days, observer=rng.integers(80, size=150).astype(str)
    )
    daily = {
        "cell": "c400",
        "found": 1,
        "date": pd.date_range("2019", periods=365),
        "observer": "g",
    }
    before, after = (
        mapped(visits.assign(year=visits["date"].dt.year), time="year").table["richness"]
        for visits in (lists, pd.concat([lists, pd.DataFrame(daily)], ignore_index=True))
    )
    assert (after / before).quantile([0.05, 0.95]).tolist() == pytest.approx([1, 1], abs=0.1)
