import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import geotools
from geotools.core.errors import InputError
from geotools.observers.rates import logit_quadratic


@pytest.fixture(scope="module")
def birds(samples):
    lists = pd.read_csv(samples / "bird_checklists.csv")
    detections = pd.read_csv(samples / "bird_detections.csv")
    return lists, detections, geotools.observer_skill(lists).table


def test_rates_are_shares_of_each_quartiles_lists(birds):
    lists, detections, skill = birds
    result = geotools.detection_rates(*birds, min_rate=0.05)
    rates = result.table.set_index("species")
    found = pd.crosstab(detections["checklist"], detections["species"])
    found = found.reindex(lists["checklist"], fill_value=0)
    quartile = lists["observer"].map(skill.set_index("observer")["quartile"]).to_numpy()
    assert set(rates.index) == set(found.columns[found.mean() >= 0.05])
    for column, number in (("rate_low", 1), ("rate_high", 4)):
        np.testing.assert_allclose(rates[column], found[quartile == number].mean()[rates.index])
    assert np.log(rates["ratio"]).abs().dropna().is_monotonic_increasing
    assert rates["likeness"].iloc[[0, -1]].tolist() == ["most alike", "least alike"]
    assert ">obs0" not in result.report_html()


def test_observers_are_resampled_and_not_their_lists():
    """Half of the 40 low observers always list the species, so its rate has an error of 0.079."""
    who = np.repeat(np.arange(80), 50)
    lists = pd.DataFrame({"checklist": np.arange(len(who)), "observer": who})
    skill = pd.DataFrame({"observer": range(80), "quartile": [1] * 40 + [4] * 40})
    detections = lists[who >= 20].assign(species="Pica pica")
    rate = geotools.detection_rates(lists, detections, skill, resamples=2000).table.iloc[0]
    assert [rate["rate_low_lower"], rate["rate_low_upper"]] == pytest.approx([0.35, 0.65], abs=0.03)
    assert rate["ratio"] == 2
    assert rate["rate_high_lower"] == pytest.approx(binomtest(2000, 2000).proportion_ci().low)


def test_the_first_paragraph_gives_an_interval_or_cannot_tell(birds):
    lists, detections, skill = birds
    result = geotools.detection_rates(*birds)
    lengths = lists.merge(skill, on="observer").groupby("quartile")["species_count"].mean()
    ratio = result.summary["list_length_ratio"]
    assert ratio["lower"] < ratio["estimate"] == pytest.approx(lengths[4] / lengths[1])
    assert "95% interval" in result.report().answer[0]
    alike = geotools.detection_rates(lists, detections, skill.assign(distinct=False))
    assert "cannot tell" in alike.report().answer[0]


def test_row_order_and_a_bare_index_change_nothing(birds):
    lists, detections, skill = (frame.sample(frac=1, random_state=1) for frame in birds)
    result = geotools.detection_rates(lists, detections, skill[["observer", "sac_index"]])
    pd.testing.assert_frame_equal(result.table, geotools.detection_rates(*birds).table)


def test_regions_are_compared_apart(birds):
    lists, detections, _ = birds
    skill = geotools.observer_skill(lists, region_field="protocol").table
    both = geotools.detection_rates(lists, detections, skill, region_field="protocol").table
    own = skill[skill["region"] == "traveling"].drop(columns="region")
    alone = geotools.detection_rates(lists[lists["protocol"] == "traveling"], detections, own).table
    assert both[both["region"] == "traveling"]["rate_high"].tolist() == alone["rate_high"].tolist()
    pd.testing.assert_frame_equal(geotools.detection_rates(lists, detections, skill).table, both)
    with pytest.raises(InputError, match="`region_field`"):
        geotools.detection_rates(lists.drop(columns="protocol"), detections, skill)


def test_lists_that_the_detections_do_not_cover_are_no_absences(birds):
    lists, detections, skill = birds
    covered = lists[(lists.index % 2 == 0) | (lists["species_count"] == 0)]
    part = detections[detections["checklist"].isin(covered["checklist"])]
    result = geotools.detection_rates(lists, part, skill)
    pd.testing.assert_frame_equal(
        result.table, geotools.detection_rates(covered, part, skill).table
    )
    assert result.summary["rows"]["used"] == len(covered)
    sdm = geotools.skill_sdm(lists, part, species=[part["species"].mode()[0]])
    assert sdm.summary["rows"]["dropped"]["missing from the detections"] > len(lists) / 3


def test_detections_of_some_species_keep_every_list(birds):
    lists, detections, skill = birds
    some = detections[detections["species"].isin(detections["species"].value_counts().index[:5])]
    assert geotools.detection_rates(lists, some, skill).summary["rows"]["used"] == len(lists)


def test_a_download_of_some_species_needs_its_empty_lists(birds):
    lists, detections, skill = birds
    found = detections[detections["species"] == "Pica pica"]
    cut = lists.assign(
        species_subset=True, species_count=lists["checklist"].isin(found["checklist"]) * 1
    )
    rate = geotools.detection_rates(cut, found, skill).table["rate"].item()
    assert rate == pytest.approx(len(found) / len(lists))
    with pytest.raises(InputError, match="`sampling`"):
        geotools.detection_rates(cut[cut["species_count"] > 0], found, skill)


def test_the_quadratic_is_fitted_on_logits():
    low = np.linspace(-3, 1, 9)
    logits = pd.DataFrame({"rate_low": low, "rate_high": 0.5 + 0.8 * low + 0.1 * low**2})
    fitted = logit_quadratic(1 / (1 + np.exp(-logits)))
    assert fitted == pytest.approx({"intercept": 0.5, "linear": 0.8, "quadratic": 0.1})


def test_tables_that_do_not_belong_together(birds):
    lists, detections, skill = birds
    with pytest.raises(InputError, match="its ids are like 'x'"):
        geotools.detection_rates(lists, detections.assign(checklist="x"), skill)
    with pytest.raises(InputError, match="observer with no index"):
        geotools.detection_rates(lists, detections, skill.assign(observer=skill["pseudonym"]))
