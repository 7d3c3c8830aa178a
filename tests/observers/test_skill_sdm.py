import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import geotools
from geotools.core.errors import InputError
from geotools.models.families import Binomial
from geotools.models.model import fit_model
from geotools.models.splines import Smooth
from geotools.models.terms import Linear
from geotools.observers.fitting import PresenceModel
from geotools.observers.scores import auc, best_threshold, kappa
from geotools.observers.simulation import simulate_birders

# Without and with skill, from benchmarks/r/observer_bam.R with mgcv's own estimate of skill.
MGCV_AUC = {
    "Passer domesticus": (0.7877, 0.8048),
    "Corvus splendens": (0.7858, 0.7963),
    "Zosterops palpebrosus": (0.7585, 0.7727),
    "Acrocephalus dumetorum": (0.7834, 0.8395),
    "Myophonus horsfieldii": (0.9090, 0.9054),
}
SPECIES = "Turdus merula,Sylvia borin"


@pytest.fixture(scope="module")
def birds(samples):
    return [pd.read_csv(samples / f"bird_{name}.csv") for name in ("checklists", "detections")]


@pytest.fixture(scope="module")
def result(birds):
    return geotools.skill_sdm(*birds, species=SPECIES)


def test_western_ghats_match_mgcv_on_the_same_split(data):
    tables = (data / "western_ghats" / f"{name}.csv" for name in ("checklists", "detections"))
    table = geotools.skill_sdm(*tables, species=list(MGCV_AUC)).table
    np.testing.assert_allclose(
        table[["auc_without", "auc_with"]], list(MGCV_AUC.values()), atol=0.01
    )


@pytest.mark.parametrize("steepness", [1, 100])
def test_the_first_guess_leads_to_the_top_that_a_flat_start_finds(steepness):
    rng = np.random.default_rng(1)
    lists = pd.DataFrame({"hours": rng.random(2000), "day": rng.integers(1, 366, 2000)})
    logit = steepness * (lists["hours"] - 0.8) + np.sin(lists["day"] / 58)
    found = rng.random(2000) < expit(logit).to_numpy()
    terms = [Linear("hours"), Smooth("day", 21, period=365)]
    flat = fit_model(lists, found, Binomial(), terms)
    guessed = PresenceModel(terms, lists, lists).fit(found)
    assert guessed.log_likelihood == pytest.approx(flat.log_likelihood, abs=0.2)


def test_the_map_recovers_a_known_encounter_rate(samples):
    birders = simulate_birders(6000, 150, seed=2)
    lists, truth = birders.checklists, birders.truth.set_index("observer")["sac_index"]

    def chance(forest, skill):
        return expit(-2 + 3 * forest + 2.5 * np.log(skill / truth.median()))

    drawn = np.random.default_rng(1).random(len(lists))
    found = lists[drawn < chance(lists["lc_1"], lists["observer"].map(truth))]
    cells = gpd.read_file(samples / "bird_cells.geojson")
    cells.loc[0, "lc_2"] = None
    fitted = geotools.skill_sdm(lists, found.assign(species="Avis rara"), cells=cells)
    layer = fitted.outputs["map"]
    expected = chance(cells["lc_1"], fitted.summary["standard_search"]["sac_index"])
    assert (layer["encounter_avis_rara"] - expected).abs().mean() < 0.04
    assert expected.between(layer["lower_avis_rara"], layer["upper_avis_rara"]).mean() > 0.85
    assert np.isnan(layer["encounter_avis_rara"][0])
    assert layer["supported"].tolist()[:2] == [False, True]
    assert fitted.table["auc_with"][0] > fitted.table["auc_without"][0] + 0.02
    assert ">obs0" not in fitted.report_html()


def test_nothing_is_learned_from_the_held_out_lists(birds, result):
    lists, detections = birds
    held = result.outputs["predictions"]["checklist"].unique()
    assert len(held) == len(lists) // 10
    inflated = lists["species_count"].mask(lists["checklist"].isin(held), 99)
    fewer = detections[~detections["checklist"].isin(held[::2])]
    inflated = inflated.where(lists["checklist"].isin(fewer["checklist"]), 0)
    changed = geotools.skill_sdm(lists.assign(species_count=inflated), fewer, species=SPECIES)
    chances = [run.outputs["predictions"]["chance_with"] for run in (result, changed)]
    np.testing.assert_array_equal(*chances)


def test_order_jobs_and_a_stated_split_change_nothing(birds, result):
    lists, detections = (frame.sample(frac=1, random_state=1) for frame in birds)
    shuffled = geotools.skill_sdm(lists, detections, species=SPECIES, jobs=2)
    pd.testing.assert_frame_equal(shuffled.table, result.table)
    lists["test"] = lists["checklist"].isin(result.outputs["predictions"]["checklist"])
    stated = geotools.skill_sdm(lists, detections, species=SPECIES, test_field="test", seed=9)
    pd.testing.assert_frame_equal(stated.table, result.table)


def test_a_shared_list_counts_once_and_on_one_side(birds):
    lists, detections = birds
    shared = lists.assign(shared_group=lists.index // 2)
    summary = geotools.skill_sdm(shared, detections, species=SPECIES).summary
    assert (summary["training_checklists"], summary["held_out_checklists"]) == (495, 55)


def test_the_default_species_are_the_ten_at_each_end(birds):
    table = geotools.skill_sdm(*birds).table
    assert table["likeness"].value_counts().to_dict() == {"most alike": 10, "least alike": 10}
    assert table["auc_with"].notna().sum() >= 19


def test_a_species_too_rare_to_model_is_left_empty(birds):
    lists, detections = birds
    rare = pd.concat([detections, detections.head(3).assign(species="Avis rara")])
    fitted = geotools.skill_sdm(lists, rare, species="Pica pica,Avis rara")
    assert fitted.table["auc_with"].isna().tolist() == [False, True]
    assert any(note.startswith("Avis rara") for note in fitted.notes)


def test_a_species_that_one_protocol_never_finds(birds):
    lists, detections = birds
    walking = detections["checklist"].isin(lists.query("distance_km > 0")["checklist"])
    walked = detections[walking | (detections["species"] != "Pica pica")]
    assert geotools.skill_sdm(lists, walked, species="Pica pica").table["auc_with"][0] > 0.75


def test_regions_have_their_own_models(birds):
    fitted = geotools.skill_sdm(*birds, species=SPECIES, region_field="protocol")
    assert fitted.table["region"].tolist() == ["stationary"] * 2 + ["traveling"] * 2
    assert fitted.summary["models"] == 4


def test_cells_of_an_unvisited_class_are_not_supported(birds, samples):
    lists, detections = birds
    lists = lists.assign(
        test=lists.index < 100, start_time=lists["start_time"].mask(lists.index == 0)
    )
    cells = gpd.read_file(samples / "bird_cells.geojson").assign(lc_9=0.0)
    cells.loc[1, ["lc_1", "lc_2", "lc_3", "lc_9"]] = 0.2, 0.2, 0.2, 0.4
    fitted = geotools.skill_sdm(lists, detections, species=SPECIES, cells=cells, test_field="test")
    assert fitted.outputs["map"]["supported"].tolist()[:3] == [True, False, True]


def test_a_map_needs_cells_with_the_same_land_cover(birds, samples, tmp_path):
    with pytest.raises(InputError, match="`cells`"):
        geotools.skill_sdm(*birds, map=tmp_path / "map.gpkg")
    cells = gpd.read_file(samples / "bird_cells.geojson").drop(columns="lc_2")
    with pytest.raises(InputError, match="lacks 'lc_2'"):
        geotools.skill_sdm(*birds, cells=cells)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=30))
def test_scores_match_scikit_learn(cases):
    present, score = (np.array(c) for c in zip((True, 1), (False, 2), *cases, strict=True))
    assert auc(present, score) == pytest.approx(roc_auc_score(present, score))
    best = max(cohen_kappa_score(present, score > cut) for cut in np.unique(score)[:-1])
    assert kappa(present, score > best_threshold(present, score)) == pytest.approx(best)
