import json
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import geotools
import geotools.models
from geotools.core.errors import InputError
from geotools.observers.rates import quartiles
from geotools.observers.simulation import INTERCEPT_SD, LEARNING, SLOPE_SD, simulate_birders
from geotools.observers.standard_search import median_day


@pytest.fixture(scope="module")
def lists():
    return simulate_birders(900, 40, seed=5).checklists


@pytest.fixture(scope="module")
def skill(lists):
    return geotools.observer_skill(lists)


def agreement(first, second):
    both = first.table.merge(second.table, on="observer")
    return np.corrcoef(np.log(both[["sac_index_x", "sac_index_y"]]).T)[0, 1]


def verdicts(result):
    return {check.name: check.verdict for check in result.checks}


def test_western_ghats_match_mgcv(data):
    result = geotools.observer_skill(
        data / "western_ghats/checklists.csv", standard_date="02-01", method="paper"
    )
    expected = pd.read_csv(data / "expected" / "western_ghats_sac_index.csv")
    assert result.table["observer"].tolist() == expected["observer"].tolist()
    ours, theirs = np.log(result.table["sac_index"]), np.log(expected["sac_index"])
    assert ours.corr(theirs) > 0.999
    assert (ours - theirs).abs().median() < 0.01
    mgcv = {"hours": (-0.347, 0.023), "sqrt_hours": (1.783, 0.063)}
    for name, (estimate, se) in (mgcv | {"log_checklist_number": (0.029, 0.005)}).items():
        assert result.summary["coefficients"][name]["estimate"] == pytest.approx(
            estimate, abs=se / 3
        )
        assert result.summary["coefficients"][name]["se"] == pytest.approx(se, rel=0.05)
    assert verdicts(result)["dispersion"] == "warn"


def test_simulated_truth_is_recovered_and_covered():
    covered, estimates = [], []
    for seed in range(8):
        birders = simulate_birders(5000, 250, seed)
        result = geotools.observer_skill(birders.checklists, method="paper")
        table, truth = result.table, birders.truth["sac_index"]
        covered += truth.between(table["lower"], table["upper"]).tolist()
        assert table["sac_index"].rank().corr(truth.rank()) > 0.8
        figures = result.summary["hyperparameters"] | result.summary["coefficients"]
        names = "observer_variance", "observer_hours_variance", "log_checklist_number"
        estimates.append([figures[name]["estimate"] for name in names])
    assert 0.92 < np.mean(covered) < 0.98
    truth = [INTERCEPT_SD**2, SLOPE_SD**2, LEARNING]
    np.testing.assert_allclose(np.mean(estimates, axis=0), truth, rtol=0.15)


def test_the_standard_search_is_the_papers(skill, lists):
    search = skill.summary["standard_search"]
    shares = np.array([search[f"lc_{k}"] for k in (1, 2, 3)])
    paper = {"date": "09-01", "start_time": "07:00", "minutes": 60, "distance_km": 1}
    paper |= {"party_size": 1, "protocol": "traveling", "checklist_number": 100}
    assert paper.items() <= search.items()
    assert shares == pytest.approx(lists.filter(like="lc_").mean(), abs=1e-3)
    assert search["gini_simpson"] == pytest.approx(1 - shares @ shares)
    assert set(verdicts(skill).values()) == {"pass"}


def test_an_observer_with_one_list_gets_a_wide_interval(skill):
    table = skill.table.assign(width=np.log(skill.table["upper"] / skill.table["lower"]))
    assert table["width"][table["checklists"] == 1].min() > table["width"].median()
    inside = (table["lower"] <= table["sac_index"].mean()) & (
        table["sac_index"].mean() <= table["upper"]
    )
    assert (table["distinct"] == (~inside & (table["shared_places"] > 0))).all()


def test_curves_pass_through_the_index_and_end_at_the_longest_list(skill, lists):
    curves = skill.outputs["curves"]
    ends = curves.groupby("observer")["minutes"].max()
    assert ends.tolist() == lists.groupby("observer")["minutes"].max().tolist()
    hour = curves[curves["minutes"] == 60].merge(skill.table)
    assert len(hour) > 20
    np.testing.assert_allclose(hour["species"], hour["sac_index"])


def test_row_order_and_repeated_rows_change_nothing(skill, lists):
    result = geotools.observer_skill(
        pd.concat([lists, lists.head(5)]).sample(frac=1, random_state=1)
    )
    pd.testing.assert_frame_equal(result.table, skill.table)
    assert result.rows.dropped == {"repeating another row": 5}


def test_headers_and_protocols_as_people_type_them(skill, lists):
    typed = lists.assign(protocol=lists["protocol"].mask(lists.index == 7, lists["protocol"] + "."))
    typed.columns = " " + typed.columns.str.upper().str.replace("_", " ")
    pd.testing.assert_frame_equal(geotools.observer_skill(typed).table, skill.table)


def test_lists_are_numbered_before_they_are_filtered(lists):
    numbered = lists.assign(checklist_number=lists.groupby("observer").cumcount() + 1)
    before = geotools.observer_skill(numbered[numbered["minutes"] <= 90])
    within = geotools.observer_skill(lists, max_minutes=90)
    pd.testing.assert_frame_equal(within.table, before.table)


@pytest.mark.parametrize("protocol", ["stationary", "traveling"])
def test_one_protocol(skill, lists, protocol):
    result = geotools.observer_skill(lists[lists["protocol"] == protocol])
    search = result.summary["standard_search"]
    assert (search["protocol"], search["distance_km"]) == (protocol, protocol == "traveling")
    assert agreement(result, skill) > 0.75


@pytest.mark.parametrize("step", [1, 3])
def test_missing_start_times_cost_no_list(skill, lists, step):
    untimed = lists.assign(start_time=lists["start_time"].mask(lists.index % step == 0))
    result = geotools.observer_skill(untimed)
    assert result.rows.used == len(lists)
    assert agreement(result, skill) > 0.97
    assert any("start" in note for note in result.notes)


def test_a_scheme_without_distances_keeps_its_traveling_lists(lists):
    result = geotools.observer_skill(lists.drop(columns="distance_km"))
    assert result.summary["rows"]["used"] == len(lists)
    assert "distance_km" not in result.summary["coefficients"]


@pytest.mark.parametrize("column", ["party_size", "distance_km", "protocol", "start_time"])
def test_a_column_that_is_seldom_filled_counts_as_absent(lists, column):
    seldom = lists.assign(**{column: lists[column].where(lists.index < 12)})
    without = geotools.observer_skill(lists.drop(columns=column))
    pd.testing.assert_frame_equal(geotools.observer_skill(seldom).table, without.table)


def test_one_stray_list_does_not_set_the_standard_search(lists):
    counts = lists.assign(protocol="stationary", distance_km=0.0, minutes=10)
    strayed = counts.copy()
    strayed.loc[7, ["protocol", "minutes", "species_count"]] = "traveling", 60, 50
    clean, result = geotools.observer_skill(counts), geotools.observer_skill(strayed)
    np.testing.assert_allclose(result.table["sac_index"], clean.table["sac_index"], rtol=0.05)
    assert any("misspelt" in note for note in result.notes)


def test_blank_shares_are_zero_where_the_rest_is_whole(skill, lists):
    moved = lists["lc_3"].where(lists.index < 100, 0)
    zeros = lists.assign(lc_3=moved, lc_1=lists["lc_1"] + lists["lc_3"] - moved)
    blanks = zeros.assign(lc_3=moved.where(moved > 0))
    tables = (geotools.observer_skill(frame).table for frame in (zeros, blanks))
    pd.testing.assert_frame_equal(*tables)


def test_midnight_throughout_is_no_start_time(lists):
    frames = lists.assign(start_time="00:00"), lists.drop(columns="start_time")
    pd.testing.assert_frame_equal(*(geotools.observer_skill(frame).table for frame in frames))


def test_metres_for_kilometres_are_named(skill, lists):
    slipped = lists.assign(distance_km=lists["distance_km"].mask(lists.index == 7, 900))
    assert verdicts(skill)["extreme_values"] == "pass"
    assert verdicts(geotools.observer_skill(slipped))["extreme_values"] == "warn"


def test_a_winter_season_takes_its_own_middle(lists):
    winter = lists[lists["date"].str[5:7].isin(["11", "12", "01", "02"])]
    result = geotools.observer_skill(winter)
    assert result.summary["standard_search"]["date"][:2] in ("12", "01")
    assert "1 September" in result.notes[0]
    assert (
        verdicts(geotools.observer_skill(winter, standard_date="07-01"))["standard_date"] == "warn"
    )


def test_another_scheme_with_fixed_ten_minute_counts(lists):
    rng = np.random.default_rng(1)
    rate = np.where(lists["observer"] < "obs021", 4, 8)
    counts = {"Recorder": lists["observer"], "Date": lists["date"], "Minutes": 10}
    result = geotools.observer_skill(pd.DataFrame(counts | {"Richness": rng.poisson(rate)}))
    assert result.summary["standard_search"]["minutes"] == 10
    busy = result.table[result.table["checklists"] > 20]
    assert busy["sac_index"].tolist() == pytest.approx(
        np.where(busy["observer"] < "obs021", 4, 8), rel=0.3
    )
    assert "SAC index" in result.report_html()


def test_equal_observers_are_not_told_apart(lists):
    result = geotools.observer_skill(lists.assign(species_count=np.resize([9, 10, 11], len(lists))))
    assert not result.table["distinct"].any()
    assert verdicts(result)["observer_variance"] == "warn"


def test_too_much_spread_is_found_and_mended(lists):
    rng = np.random.default_rng(1)
    noisy = lists.assign(species_count=rng.poisson(15 * rng.gamma(5, 1 / 5, len(lists))))
    for family, verdict in (("poisson", "warn"), ("auto", "pass"), ("negative-binomial", "pass")):
        assert verdicts(geotools.observer_skill(noisy, family=family))["dispersion"] == verdict


def test_regions_by_column_and_by_polygon_agree_and_a_lone_observer_is_set_aside(lists):
    zones = np.where(lists["longitude"] < 5.20005, "west", "east")
    boxes = [
        shapely.box(4, 50, 5.20005, 52),
        shapely.box(5.20005, 50, 6, 52),
        shapely.box(8, 50, 9, 52),
    ]
    polygons = gpd.GeoDataFrame({"zone": ["west", "east", "far"]}, geometry=boxes, crs=4326)
    far = lists.head(1).assign(checklist="far", observer="obs999", longitude=8.5, zone="far")
    table = pd.concat([lists.assign(zone=zones), far])
    by_column = geotools.observer_skill(table, region_field="zone")
    by_polygon = geotools.observer_skill(
        table.drop(columns="zone"), regions=polygons, region_field="zone"
    )
    pd.testing.assert_frame_equal(by_column.table, by_polygon.table)
    assert list(by_column.summary["regions"]) == ["east", "west"]
    assert by_column.rows.dropped == {"in a region that could not be analysed": 1}
    assert by_column.table["pseudonym"].is_unique


def test_scored_checklists_keep_their_rows(skill, lists, tmp_path):
    geotools.observer_skill(lists[::-1], scored=tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored["checklist"].tolist() == lists["checklist"][::-1].tolist()
    expected = scored["observer"].map(skill.table.set_index("observer")["sac_index"])
    np.testing.assert_allclose(np.exp(scored["log_sac_index"]), expected)


def test_numbered_observers_join_back(lists):
    numbered = lists.assign(observer=lists["observer"].str[3:].astype(int))
    assert len(numbered.merge(geotools.observer_skill(numbered).table, on="observer")) == len(lists)


def test_names_are_shown_only_on_request(skill, lists):
    assert not re.search(r"obs0\d\d", skill.report_html() + json.dumps(skill.summary))
    assert re.search(r"obs0\d\d", geotools.observer_skill(lists, show_names=True).report_html())


def test_unusable_lists_are_counted(lists):
    faulty = lists.assign(complete=lists.index != 0)
    for row, (column, value) in enumerate(
        [
            ("observer", None),
            ("date", "2021"),
            ("minutes", 0),
            ("start_time", "04:59"),
            ("lc_1", None),
        ]
    ):
        faulty.loc[row + 1, column] = value
    assert list(geotools.observer_skill(faulty).rows.dropped.values()) == [1] * 6


def test_one_observer_gets_a_plain_message(command, lists, tmp_path):
    lists.assign(observer="obs001").to_csv(tmp_path / "mine.csv", index=False)
    status, _, message = command("observer-skill", "--checklists", tmp_path / "mine.csv")
    assert status == 2
    assert "one observer" in message


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"species_count": 2.5}, {}, "row 2: species_count"),
        ({"lc_1": 40}, {}, "a share from 0 to 1"),
        ({"checklist": "same"}, {}, "row 3: another checklist"),
        ({"start_time": "23:00"}, {}, "begun outside 05:00-20:00"),
        ({}, {"standard_date": "13-01"}, "`standard_date`"),
        ({}, {"latest_start": "late"}, "`latest_start`"),
    ],
)
def test_bad_input_is_named(lists, change, options, message):
    with pytest.raises(InputError, match=message):
        geotools.observer_skill(lists.assign(**change), **options)


@given(st.lists(st.floats(1, 50), min_size=2, unique=True))
def test_quartiles_are_ordered_and_even(values):
    found = quartiles(pd.Series(sorted(values)))
    assert found.is_monotonic_increasing
    assert (found.iloc[0], found.iloc[-1]) == (1, 4)
    assert np.ptp(np.bincount(found, minlength=5)[1:]) <= 1


@given(st.lists(st.integers(1, 150), min_size=1).filter(lambda d: len(d) % 2), st.integers(0, 364))
def test_the_median_day_turns_with_the_year(days, turn):
    turned = (pd.Series(days) - 1 + turn) % 365 + 1
    assert median_day(turned) == (np.median(days) - 1 + turn) % 365 + 1


@pytest.mark.parametrize("column", ["minutes", "species_count", "distance_km"])
def test_a_fill_value_is_read_as_a_blank(lists, column):
    filled, blank = (
        geotools.observer_skill(lists.assign(**{column: lists[column].mask(lists.index < 9, fill)}))
        for fill in (999, np.nan)
    )
    assert filled.rows.used < len(lists)
    pd.testing.assert_frame_equal(filled.table, blank.table)


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("complete", "yes", "no"),
        ("complete_list", "Y", "N"),
        ("is_complete", True, False),
        ("Complete checklist", 1, 0),
        ("All species recorded?", "Yes", "No"),
        ("incomplete", None, "yes"),
        ("List type", "Complete", "Casual"),
    ],
)
def test_incomplete_lists_are_left_out_under_any_heading(skill, lists, column, yes, no):
    casual = lists.tail(100).assign(species_count=1, checklist=range(100), date="2025-01-01")
    result = geotools.observer_skill(
        pd.concat([lists.assign(**{column: yes}), casual.assign(**{column: no})])
    )
    assert result.rows.dropped == {"incomplete": 100}
    pd.testing.assert_frame_equal(result.table, skill.table)


def test_rival_columns_of_completeness_are_settled_by_option(lists):
    rivals = lists.assign(complete_list=lists.index > 9, route_complete=lists.index > 19)
    with pytest.raises(InputError, match="complete_field"):
        geotools.observer_skill(rivals)
    assert (
        geotools.observer_skill(rivals, complete_field="complete_list").rows.used == len(lists) - 10
    )


def test_a_list_that_auk_merged_is_nobodys(lists):
    merged = lists.assign(observer=lists["observer"].mask(lists.index < 3, "obs1,obs22"))
    assert geotools.observer_skill(merged).rows.dropped == {"by several observers at once": 3}


def test_the_report_names_the_terms_in_words(skill):
    (model,) = (part for part in skill.report().sections if part.title == "The model")
    terms = [term for listing in model.blocks for term in listing.frame.iloc[:, 0]]
    assert {"square root of hours", "variance of observers"} <= set(terms)
    assert not any("_" in term for term in terms)


def test_the_report_says_that_its_names_are_pseudonyms(skill):
    assert "is not volunteer 7" in skill.report().caution


def test_the_model_predicts_and_is_saved_without_names(skill, tmp_path):
    effects = skill.model.group_effects("observer")["mean"]
    assert effects.corr(np.log(skill.table.set_index("observer")["sac_index"])) > 0.98
    skill.model.save(tmp_path / "skill.model")
    loaded = geotools.models.load(tmp_path / "skill.model")
    pd.testing.assert_frame_equal(loaded.coefficients, skill.model.coefficients)
