"""species-trends on published results, on simulated truth, and on records that tell too little."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import geotools
from benchmarks import trends_scenarios
from geotools.publish.content import Gallery, Maps
from geotools.species.tools import trends_report
from geotools.species.trends import occupancy
from geotools.species.trends.periods import History, periods_of
from geotools.species.trends.series import Series, growth_rate
from geotools.species.trends.totals import indicator
from geotools.species.trends.verdicts import Trends, judge
from geotools.species.workload import scheme

RECORDS = scheme(3000, 12, 120, 8).astype({"date": str})
FIRST, SECOND = RECORDS["species"].value_counts().index[:2]


def trends(records=RECORDS, **options):
    return geotools.species_trends(records=records, grid="bng1km", **options)


@pytest.fixture(scope="module")
def bees(samples):
    result = geotools.species_trends(records=samples / "bee_records.csv", grid="eea2km")
    return result, pd.read_csv(samples / "bee_truth_species.csv")


def test_sparta_matches_the_published_run_and_a_long_hamiltonian_one(data):
    result = trends(data / "ants" / "records.csv", species=["Lasius niger"], method="sparta")
    index = result.outputs["index"]
    jags, hmc = (
        pd.read_csv(data / "ants" / f"expected_{run}_lasius_niger.csv") for run in ("sparta", "hmc")
    )
    assert index["year"].tolist() == jags["year"].tolist()
    assert (index["occupancy"] - jags["mean"]).abs().mean() < 0.015
    assert ((index["upper"] - index["lower"]) / 3.92).to_numpy() == pytest.approx(hmc.sd, rel=0.12)


def test_frescalo_gives_hills_time_factors_with_his_weights(data):
    folder, names = data / "frescalo", ["Bry_1", "Bry_10"]
    result = geotools.species_trends(
        records=folder / "records.csv",
        grid="bng10km",
        date_field="period",
        weights=folder / "weights.csv",
        species=names,
    )
    hill = pd.read_csv(folder / "expected_trends.csv").query("species in @names")
    found = result.outputs["index"][["year", "time_factor", "time_factor_sd"]].to_numpy()
    assert found == pytest.approx(hill[["period", "time_factor", "sd"]].to_numpy(), abs=0.001)
    assert result.rows.dropped == {"cell has no neighbourhood weights": 4}


def test_the_simulated_bees_get_their_true_verdicts(bees):
    result, truth = bees
    table = result.table
    assert result.summary["method"] == "occupancy"
    assert (table["verdict"] == "decline").equals(truth["change"] < 0)
    assert (table["verdict"] == "increase").equals(truth["change"] > 0)
    assert truth["change"].between(table["lower"], table["upper"]).mean() >= 0.85
    steepest = table["species"][table["change"].idxmin()]
    assert (
        result.report()
        .answer[0]
        .startswith(f"10 of 30 species declined from 2005 to 2024, most of all {steepest} by")
    )


def test_gains_and_losses_add_up_to_the_change_in_occupancy(bees):
    result, truth = bees
    changes, total = result.outputs["changes"], result.outputs["index"].groupby("year")["occupancy"]
    assert changes["net_change"].mean() == pytest.approx(total.sum()[2024] - total.sum()[2005])
    ratio = truth["last_occupancy"] / truth["first_occupancy"]
    last = result.outputs["indicator"].iloc[-1]
    assert last["indicator"] == pytest.approx(100 * np.exp(np.log(ratio).mean()), rel=0.1)


def test_more_visits_are_no_increase_and_a_halving_is_found():
    def z(scenario, decline, seed):
        visits, _ = trends_scenarios.simulate(np.random.default_rng(seed), scenario, decline)
        series = occupancy.trend_model(History(visits, periods_of(visits.date, "year")))(0)
        return series.slope / series.se

    assert max(abs(z("more visits", 0, seed)) for seed in range(5)) < 1.96
    assert np.mean([z("no bias", 0.5, seed) for seed in range(5)]) < -2.5


@pytest.mark.parametrize(("step", "method"), [(1, "occupancy"), (5, "frescalo")])
def test_records_without_repeat_visits_still_give_the_true_trends(samples, step, method):
    records = pd.read_csv(samples / "bee_records.csv")
    records["date"] = records["date"].str[:4].astype(int) // step * step
    truth = pd.read_csv(samples / "bee_truth_species.csv")[:8]
    options = {"records": records, "grid": "eea2km", "species": truth["species"].tolist()}
    result = geotools.species_trends(**options)
    assert result.summary["method"] == method
    assert result.table["change"].corr(truth["change"]) > 0.9
    assert (result.table["verdict"] == "decline").equals(truth["change"] < 0)
    with pytest.raises(geotools.FitError, match="needs repeat visits"):
        geotools.species_trends(**options, method="sparta")


def test_atlas_periods_are_taken_as_they_are():
    late = RECORDS["date"] >= "2000"
    result = trends(RECORDS.assign(date=np.where(late, "2000-2009", "1987-1999")), species=[FIRST])
    assert result.outputs["index"]["period"].tolist() == ["1987-1999", "2000-2009"]


def test_one_old_specimen_and_a_record_without_a_date_are_counted_and_change_nothing():
    odd = RECORDS[:2].assign(date=["1887-06-01", None])
    result = trends(pd.concat([RECORDS, odd]), species=[FIRST])
    assert result.rows.dropped == {"no date": 1, "too few cells visited so early or so late": 1}
    pd.testing.assert_frame_equal(result.table, trends(species=[FIRST]).table)


@pytest.mark.parametrize("method", ["auto", "sparta", "frescalo"])
@pytest.mark.parametrize(
    ("records", "message"),
    [
        (RECORDS[RECORDS["species"] == FIRST], "holds only"),
        (RECORDS[RECORDS["date"] >= "2002"], "two periods or more.*2002"),
        (RECORDS.drop(columns="date"), "needs dates"),
    ],
)
def test_records_that_cannot_show_a_trend_are_refused_in_plain_words(records, message, method):
    with pytest.raises(geotools.InputError, match=message):
        trends(records, method=method)


@pytest.mark.parametrize("method", ["auto", "sparta", "frescalo"])
def test_a_species_with_one_record_has_too_few(method, tmp_path):
    records = pd.concat([RECORDS, RECORDS[:1].assign(species="Genus unica")])
    paths = {
        "index": tmp_path / "i.csv",
        "indicator": tmp_path / "n.csv",
        "report": tmp_path / "r.html",
    }
    result = trends(records, species=["Genus unica"], method=method, **paths)
    assert result.table[["verdict", "records"]].to_numpy().tolist() == [["too few records", 1]]
    assert result.table["change"].isna().all()
    assert "No species has a trend" in paths["report"].read_text()


def test_a_species_stays_in_the_table_when_sparta_leaves_out_its_only_cell():
    records = pd.concat([RECORDS, RECORDS[:1].assign(species="Genus unica", cell="SK5050")])
    table = trends(records, species=["Genus unica", FIRST], method="sparta").table
    assert table["change"].isna().tolist() == [False, True]
    assert table[["verdict", "records"]].iloc[1].tolist() == ["too few records", 0]


@pytest.mark.parametrize("method", ["auto", "sparta", "frescalo"])
def test_a_vanished_species_declines_and_one_on_every_list_is_stable(method):
    vanished = RECORDS[(RECORDS["species"] != FIRST) | (RECORDS["date"] < "1998")]
    everywhere = pd.concat([RECORDS, RECORDS.assign(species=FIRST)]).drop_duplicates()
    tables = [trends(each, species=[FIRST], method=method).table for each in (vanished, everywhere)]
    assert [table["verdict"].item() for table in tables] == ["decline", "stable"]


def test_one_failure_does_not_stop_the_others(monkeypatch):
    fit, calls = occupancy.find_posterior, []

    def fail_once(*given, **named):
        calls.append(1)
        if len(calls) == 1:
            raise np.linalg.LinAlgError
        return fit(*given, **named)

    monkeypatch.setattr(occupancy, "find_posterior", fail_once)
    result = trends(species=[FIRST, SECOND])
    assert result.table["change"].isna().tolist() == [True, False]
    assert result.summary["failed_fits"] == [result.table["species"][0]]
    assert result.checks[0].verdict == "warn"


def test_a_sensitive_species_keeps_its_trend_and_leaves_no_trace_on_the_map():
    both = trends(species=[FIRST, SECOND], sensitive=[SECOND])
    assert both.table["change"].notna().all()
    pd.testing.assert_frame_equal(
        both.outputs["changes"], trends(species=[FIRST]).outputs["changes"]
    )
    assert trends(species=[SECOND], sensitive=[SECOND]).outputs["changes"]["gains"].isna().all()


def block(result, kind):
    (found,) = (b for part in result.report().sections for b in part.blocks if isinstance(b, kind))
    return found


@pytest.mark.parametrize("method", ["auto", "sparta", "frescalo"])
def test_each_species_has_a_trend_and_a_map_of_where_it_now_lives(method):
    west = RECORDS["cell"] < "SP50"
    result = trends(RECORDS[west | (RECORDS["species"] != FIRST)], method=method)
    gallery = block(result, Gallery)
    mapped = gallery.maps.picker.table
    assert set(mapped["species"]) == set(gallery.lines.table["species"]) == set(gallery.entries)
    last = result.outputs["index"].groupby("species")["occupancy"].last()
    means = mapped.groupby("species")["occupancy"].mean()[last.index].to_numpy()
    # Frescalo's map is on the trend, around which its periods scatter.
    assert means == pytest.approx(last.to_numpy(), abs=0.2 if method == "frescalo" else 1e-5)
    own = mapped[mapped["species"] == FIRST]
    in_east, in_west = own["occupancy"].groupby(own["cell"].astype(str) < "SP50").mean()
    assert in_west > in_east + 0.1


def test_a_sensitive_species_has_a_small_trend_and_no_small_map():
    gallery = block(trends(species=[FIRST, SECOND], sensitive=[SECOND]), Gallery)
    assert set(gallery.lines.table["species"]) == {FIRST, SECOND}
    assert set(gallery.maps.picker.table["species"]) == {FIRST}
    assert block(trends(species=[SECOND], sensitive=[SECOND]), Gallery).maps is None


def test_too_many_maps_for_a_page_do_not_cost_the_report(monkeypatch):
    monkeypatch.setattr(trends_report, "_MOST_MAPPED", 250)
    gallery = block(trends(method="frescalo"), Gallery)
    assert list(gallery.maps.picker.table["species"].unique()) == list(gallery.entries)[:2]
    assert "the first 2 maps" in gallery.caption


def test_the_subtitle_names_the_area(samples):
    area = samples / "limburg_outline.gpkg"
    result = geotools.species_trends(
        records=samples / "bee_records.csv", grid="eea2km", area=area, method="frescalo"
    )
    assert "Records: bee_records.csv. Area: limburg_outline.gpkg." in result.report_html()


def test_the_maps_of_gains_and_losses_share_their_classes(bees):
    gains, losses = block(bees[0], Maps).styles
    values = bees[0].outputs["changes"][["gains", "losses"]]
    assert gains.breaks == losses.breaks
    assert (gains.breaks[0], gains.breaks[-1]) == (values.min(axis=None), values.max(axis=None))


def test_the_result_does_not_depend_on_the_number_of_jobs():
    one, two = (trends(species=[FIRST, SECOND], jobs=jobs).table for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": ["SP0000"], "b": ["SP0100"], "c": [1]}, "needs the headings"),
        ({"cell": ["SP0000"], "neighbour": ["SP0100"], "weight": [-1]}, "row 2 needs"),
        ({"cell": ["TL11"], "neighbour": ["TL12"], "weight": [1]}, "name no cell"),
    ],
)
def test_faulty_weights_are_refused(columns, message):
    with pytest.raises(geotools.InputError, match=message):
        trends(weights=pd.DataFrame(columns))


def test_among_many_unchanged_species_few_runs_find_any_change():
    slopes = np.random.default_rng(0).normal(0, 0.02, (100, 200))
    found = [
        judge(run, np.full(200, 0.02), 0.01)["verdict"].ne("uncertain").any() for run in slopes
    ]
    assert np.mean(found) < 0.1


def test_a_species_that_joins_late_does_not_move_the_indicator_by_its_level():
    listed = np.array([[1, 0], [1, 0], [1, 1], [1, 1]], bool)
    visits = trends_scenarios.as_visits(np.zeros(4), np.arange(2001, 2005), np.ones(4, int), listed)
    levels = [[0.8, 0.4, 0.4, 0.1], [0.01, 0.02, 0.03, 0.03]]
    series = {k: Series(0, 1, {}, np.array(level), [], [], []) for k, level in enumerate(levels)}
    table = indicator(Trends(History(visits, periods_of(visits.date, None)), None, series, []))
    assert table["indicator"].tolist() == pytest.approx([100, 50, 50, 25])
    assert table["species"].tolist() == [1, 1, 2, 2]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(1e-4, 1), min_size=2, max_size=30))
def test_the_growth_rate_turns_with_time_and_has_the_stated_gradient(values):
    series, years = np.array(values), 1990.0 + np.arange(len(values))
    slope, gradient = growth_rate(years, series)
    assert growth_rate(years, series[::-1])[0] == pytest.approx(-slope, abs=1e-4)
    nudge = 1e-3 * series * np.cos(years)
    change = growth_rate(years, series + nudge)[0] - growth_rate(years, series - nudge)[0]
    assert change / 2 == pytest.approx(gradient @ nudge, abs=2e-5)
