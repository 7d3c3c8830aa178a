import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import geotools
from geotools.core.errors import InputError
from geotools.observers.accumulation import accumulation_curve, total_richness

# iNEXT on the first 60 lists of the Western Ghats: richness, coverage, and the half-width from
# 1,000 bootstrap samples. Up to 60 samples, vegan's specaccum gives the same richness.
INEXT = {
    1: (4.266666667, 0.1312235169, 0.4866),
    10: (26.871471338, 0.6289904444, 2.3651),
    30: (45.878031383, 0.8731977497, 3.8304),
    59: (55.783333333, 0.9492187500, 5.2412),
    60: (56.0, 0.9501290413, 5.2919),
    61: (56.212782757, 0.9510230149, 5.3432),
    90: (60.971187462, 0.9710147120, 7.0690),
    120: (63.860470198, 0.9831535840, 9.0021),
}


def test_real_lists_match_vegan_and_inext(data):
    detections = pd.read_csv(data / "western_ghats" / "detections.csv")
    result = geotools.accumulation_curves(detections[detections["checklist"] <= "c00060"])
    curve = result.table.set_index("samples").loc[list(INEXT)]
    richness, coverage, half_width = np.transpose(list(INEXT.values()))
    np.testing.assert_allclose(curve["richness"], richness, atol=1e-8)
    np.testing.assert_allclose(curve["coverage"], coverage, atol=1e-8)
    np.testing.assert_allclose(curve["upper"] - curve["richness"], half_width, rtol=0.15)
    expected = {"estimate": 67.8702381, "se": 8.680657, "lower": 59.291, "upper": 98.814}
    assert result.summary["chao2"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("incidence", "chao2", "at_24", "coverage"),
    [
        ([1, 1, 1, 3, 5, 12], 8.75, 7.782012023, 0.8804347826),
        ([2, 2, 3, 5, 12], 5, 5, 1),
        ([1, 3, 5], 3, 3, 1),
    ],
)
def test_no_doubletons_or_no_singletons_match_inext(incidence, chao2, at_24, coverage):
    curve = pd.DataFrame(accumulation_curve(np.array(incidence), 12, 2, seed=1)).set_index(
        "samples"
    )
    assert total_richness(np.array(incidence), 12)["estimate"] == pytest.approx(chao2)
    assert curve.loc[24, "richness"] == pytest.approx(at_24)
    assert curve.loc[12, "coverage"] == pytest.approx(coverage)


def test_chao2_interval_without_doubletons_matches_inext():
    total = total_richness(np.array([1, 1, 1, 3, 5, 12]), 12)
    assert list(total.values()) == pytest.approx([8.75, 4.069, 6.333, 28.703], abs=1e-3)


@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 8))).filter(np.any))
def test_rarefaction_is_the_mean_over_all_subsets(found):
    incidence = found.sum(axis=0)
    curve = accumulation_curve(incidence[incidence > 0], len(found), 2, seed=1)
    for size in range(1, len(found) + 1):
        subsets = [np.any(subset, axis=0).sum() for subset in combinations(found, size)]
        assert curve["richness"][size - 1] == pytest.approx(np.mean(subsets))
    assert (np.diff(curve["richness"]) > -1e-9).all()
    assert not (curve["lower"] >= curve["richness"]).any()


def test_checklists_add_empty_samples_and_hold_the_groups():
    detections = pd.DataFrame({"checklist": ["a", "a", "a", "c"], "species": ["x", "y", "x", "x"]})
    lists = pd.DataFrame({"checklist": list("abcd"), "site": ["wood", "wood", "fen", "moor"]})
    result = geotools.accumulation_curves(detections, checklists=lists, group_field="site")
    wood = result.table[result.table["group"] == "wood"]
    assert wood["richness"].tolist()[:2] == pytest.approx([1, 2])
    assert result.summary["groups"]["moor"]["species"] == 0
    assert result.summary["rows"]["dropped"] == {"repeating a species of its sample": 1}


def test_lists_that_the_detections_do_not_cover_are_no_empty_samples():
    detections = pd.DataFrame({"checklist": list("aabb"), "species": list("xyxz")})
    lists = pd.DataFrame({"checklist": list("abcd"), "species_count": [2, 2, 5, 0]})
    summary = geotools.accumulation_curves(detections, checklists=lists).summary
    assert summary["samples"] == 3
    assert summary["checklists"]["dropped"] == {"missing from the detections": 1}


def test_copies_of_a_shared_list_are_one_sample_and_zeros_are_no_detections():
    detections = pd.DataFrame(
        {
            "checklist": ["a", "b", "c", "d"],
            "species": ["x", "x", "y", "z"],
            "count": [1, None, 2, 0],
            "shared_group": ["G1", "G1", None, None],
        }
    )
    summary = geotools.accumulation_curves(detections).summary
    assert (summary["samples"], summary["species"]) == (3, 2)


def test_observers_are_named_only_on_request(samples):
    given = {"checklists": samples / "bird_checklists.csv", "group_field": "observer"}
    detections = samples / "bird_detections.csv"
    assert ">obs0" not in geotools.accumulation_curves(detections, **given).report_html()
    assert (
        ">obs0" in geotools.accumulation_curves(detections, show_names=True, **given).report_html()
    )


def test_a_table_without_detections_is_refused():
    with pytest.raises(InputError, match="no detections"):
        geotools.accumulation_curves(pd.DataFrame({"checklist": ["a"], "species": [None]}))


@pytest.mark.parametrize("status", [{"occurrenceStatus": "ABSENT"}, {"presence": 0}])
def test_stated_absences_are_no_species(status):
    rows = [{"eventID": 1, "species": "Pica pica"}, {"eventID": 2, "species": "Bubo bubo"} | status]
    summary = geotools.accumulation_curves(pd.DataFrame(rows)).summary
    assert (summary["samples"], summary["species"]) == (2, 1)


@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("Waarnemer", False),
        ("name", False),
        ("recordedBy", False),
        ("Vrijwilliger", False),
        ("surveyedByID", False),
        ("observation_site", True),
    ],
)
def test_groups_of_people_get_pseudonyms(field, shown):
    detections = pd.DataFrame({"sample": [1, 2], "species": "Pica pica", field: "zz001"})
    result = geotools.accumulation_curves(detections, group_field=field)
    assert ("zz001" in result.report_html()) == ("zz001" in json.dumps(result.summary)) == shown
    key = result.table["group" if shown else "pseudonym"]
    assert list(result.summary["groups"]) == key.unique().tolist()


VISITS = pd.DataFrame({"visit": [1, 2, 2], "species": ["major", "major", "minor"]})


@pytest.mark.parametrize(
    ("columns", "samples", "species"),
    [
        ({"genus": ["Parus", "Dendrocopos", "Dryobates"]}, 2, 3),
        ({"number": [1, 4, 0]}, 2, 1),
        ({"complete": [True, False, False]}, 1, 1),
    ],
)
def test_a_table_s_other_columns_say_what_was_found(columns, samples, species):
    summary = geotools.accumulation_curves(VISITS.assign(**columns)).summary
    assert (summary["samples"], summary["species"]) == (samples, species)


def test_visits_numbered_within_sites_are_not_pooled():
    visits = VISITS.assign(site=["a", "a", "b"])
    with pytest.raises(geotools.InputError, match="sample '2' has more than one site"):
        geotools.accumulation_curves(visits)
    groups = geotools.accumulation_curves(visits, group_field="site").summary["groups"]
    assert [group["samples"] for group in groups.values()] == [2, 1]
    assert geotools.accumulation_curves(visits, sample_field="visit").summary["samples"] == 2


@pytest.mark.parametrize("name", ["ebd_older_columns.txt", "MyEBirdData.csv"])
def test_a_raw_download_gives_no_richness(data, name):
    with pytest.raises(geotools.InputError, match="Run import-ebird"):
        geotools.accumulation_curves(data / "ebird" / name)


def test_one_sample_gives_no_estimate_and_too_few_or_too_even_ones_no_limits():
    cells = {"one": ["x"], "two": ["x", "y"], "alike": ["x"] * 4, "varied": ["x", "y", "z", "x"]}
    rows = [(c, f"{c}{k}", name) for c, names in cells.items() for k, name in enumerate(names)]
    detections = pd.DataFrame(rows, columns=["cell", "checklist", "species"])
    result = geotools.accumulation_curves(detections, group_field="cell")
    table, groups = result.table.set_index("group"), result.summary["groups"]
    assert table.loc[["one"], "method"].tolist() == ["observed"]
    assert set(groups["one"]["chao2"].values()) == {None}
    assert (groups["two"]["chao2"]["estimate"], groups["two"]["chao2"]["upper"]) == (2.5, None)
    assert table.drop("varied")[["lower", "upper"]].isna().all(axis=None)
    assert (table.loc["varied", "upper"] > table.loc["varied", "lower"]).all()
    assert "cannot tell" in result.report().answer[0]


@pytest.mark.parametrize(
    "extra",
    [
        {"species": "Blackbird (male)"},
        {"species": "blackbird."},
        {"species": "no birds seen"},
        {"species": "gull sp."},
        {"species": "Dodo", "validation status": "rejected"},
        {"species": "Dodo", "Number of birds": 0},
    ],
)
def test_what_is_no_further_species(extra):
    rows = [
        {"visit": 1, "species": "Blackbird"},
        {"visit": 1, "species": "Wren"},
        {"visit": 2} | extra,
    ]
    summary = geotools.accumulation_curves(pd.DataFrame(rows)).summary
    assert (summary["samples"], summary["species"]) == (2, 2)


def test_a_table_of_families_counts_families():
    families = pd.DataFrame({"sample": [1, 1, 2], "family": ["Baetidae", "Elmidae", "Baetidae"]})
    assert geotools.accumulation_curves(families, species_field="family").summary["species"] == 2
