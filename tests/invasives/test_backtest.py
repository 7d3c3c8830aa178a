from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import geotools
from geotools.invasives.backtest import SCORES, History, replay
from geotools.invasives.metrics import Ranking, calibration
from geotools.invasives.model import Model
from geotools.invasives.read.model_file import read_model
from geotools.invasives.sightings import Settings


@pytest.fixture(scope="module")
def history(invasion):
    last_summer = invasion[invasion["submission_date"].between("2023-07-01", "2023-10-01")]
    return read_model(geotools.credibility(reports=last_summer, clusters=0)).models[""].sightings


@pytest.mark.parametrize("delay", [0, 7])
def test_the_replay_never_sees_a_later_verdict_or_sighting(history, delay):
    day = np.quantile(history.arrived[history.verdict != 0], 0.6, method="lower")
    later = np.maximum(history.known, history.arrived + delay) >= day
    rewritten = replace(
        history,
        verdict=np.where(later, -history.verdict, history.verdict),
        degrees=history.degrees + 0.1 * (history.arrived > day)[:, None],
    )
    real, other = (replay(History(r, Settings(), delay), 2) for r in (history, rewritten))
    so_far = real["day"] <= day
    assert real.loc[so_far, SCORES].equals(other.loc[so_far, SCORES])
    assert (real["probability"] != other["probability"])[~so_far].all()


def test_the_replay_equals_a_fit_on_each_morning(history):
    scored = replay(History(history, Settings()), clusters=0)
    for day in np.unique(scored["day"])[::6]:
        known = replace(history, verdict=history.verdict * (history.known < day))
        model = Model.fit(known[known.arrived < day], np.empty((0, 2)), Settings())
        today = known[(history.arrived == day) & (history.verdict != 0)]
        scores = model.score(today)
        paper = replace(model, settings=Settings("paper")).score(today).credibility
        expected = np.c_[scores.credibility, -scores.confirmed_metres, scores.probability, paper]
        np.testing.assert_allclose(scored.loc[today.key, SCORES], expected, 1e-6, 1e-9)


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(1, 3)), max_size=60))
def test_resampled_metrics_match_scikit_learn(rows):
    score, confirmed, weights = np.array([*rows, (3, True, 1), (5, False, 1)], dtype=float).T
    ranking = Ranking.by(score, confirmed == 1)
    auc, precision, _ = ranking.resampled(np.arange(len(score)), weights[None])[0]
    assert auc == pytest.approx(roc_auc_score(confirmed, score, sample_weight=weights))
    assert precision == pytest.approx(
        average_precision_score(confirmed, score, sample_weight=weights)
    )


def test_ties_share_the_top_fifty():
    assert Ranking.by(np.zeros(200), np.arange(200) < 20).metrics()[2] == pytest.approx(5)


@pytest.mark.parametrize(("delay", "nearest"), [(0, 0.31), (7, 0.16)])
def test_the_hornet_replay(hornets, delay, nearest):
    result = geotools.credibility_backtest(reports=hornets, verdict_delay=delay, clusters=0)
    table = result.table.set_index("score")
    assert (result.summary["confirmed"], result.summary["rejected"]) == (14, 2069)
    assert table.loc["nearest_confirmed", "average_precision"] == pytest.approx(nearest, abs=0.005)
    assert table["auc"].between(table["auc_lower"], table["auc_upper"]).all()
    assert "Confirmed finds against reports checked" in result.report_html()


@pytest.mark.parametrize(("together", "widest"), [(1, 0.09), (10, 0.3)])
def test_calibration_intervals_cover_however_sightings_cluster(together, widest):
    rng, tables = np.random.default_rng(1), []
    for _ in range(150):
        nests = 400 // together
        days, real = rng.integers(700, size=nests), rng.random(nests) < 0.2
        tables.append(calibration(np.full(400, 0.2), real.repeat(together), days.repeat(together)))
    lower, upper = np.vstack([table[["lower", "upper"]] for table in tables]).T
    assert np.mean((lower < 0.2) & (upper > 0.2)) > 0.92
    assert np.mean(upper - lower) < widest


def test_sightings_from_before_the_first_day_are_not_replayed(invasion):
    def replayed(sightings):
        return geotools.credibility_backtest(reports=sightings, since="2023-09-01", clusters=0)

    later = invasion["submission_date"] >= "2023-09-01"
    result = replayed(invasion)
    assert result.rows.dropped == {"submitted before --since": (~later).sum()}
    assert result.table.equals(replayed(invasion[later]).table)


def test_a_replay_needs_both_verdicts(few):
    with pytest.raises(geotools.InputError, match="both confirmed and rejected"):
        geotools.credibility_backtest(reports=few.head(2))


def test_a_replay_of_one_week_has_wide_intervals(sightings):
    days = [f"2023-08-0{3 + row % 5}" for row in range(len(sightings))]
    week = sightings.assign(submission_date=days, detection_date=days, verdict_date=None)
    table = geotools.credibility_backtest(reports=week, clusters=0).table
    assert (table["auc_upper"] - table["auc_lower"] > 0.05).all()


def test_the_papers_index_is_always_shown_and_matches_a_literal_replay(hornets):
    """The figures are those of a loop that fits k-means and every hive afresh each day."""
    result = geotools.credibility_backtest(reports=hornets, clusters=4)
    table, page = result.table.set_index("score"), result.report_html()
    assert table.loc["paper", "auc"] == pytest.approx(0.741, abs=0.01)
    assert table.loc["paper", "average_precision"] == pytest.approx(0.018, abs=0.002)
    assert table.loc["probability", "average_precision"] == pytest.approx(0.38, abs=0.005)
    assert "is not the paper" in page and "Average precision is the share" in page
    assert "95% interval" in result.report().answer[0]


def test_a_replay_with_few_finds_cannot_tell_if_chances_come_true(few):
    assert "cannot tell whether the chances" in geotools.credibility_backtest(few).report_html()
