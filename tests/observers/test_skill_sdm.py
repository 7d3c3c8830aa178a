from functools import partial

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
from geotools.observers.scores import auc_influence, best_threshold
from geotools.observers.simulation import simulate_birders, simulate_patches

# Without and with skill, from benchmarks/r/observer_bam.R with mgcv's own estimate of skill.
MGCV_AUC = {
    "Passer domesticus": (0.7877, 0.8048),
    "Corvus splendens": (0.7858, 0.7963),
    "Zosterops palpebrosus": (0.7585, 0.7727),
    "Acrocephalus dumetorum": (0.7834, 0.8395),
    "Myophonus horsfieldii": (0.9090, 0.9054),
}
SPECIES = "Turdus merula,Sylvia borin"
sdm = partial(geotools.skill_sdm, splits=1)


@pytest.fixture(scope="module")
def birds(samples):
    return [pd.read_csv(samples / f"bird_{name}.csv") for name in ("checklists", "detections")]


@pytest.fixture(scope="module")
def result(birds):
    return sdm(*birds, species=SPECIES)


def test_western_ghats_match_mgcv_on_the_same_split(data):
    tables = (data / "western_ghats" / f"{name}.csv" for name in ("checklists", "detections"))
    table = geotools.skill_sdm(*tables, species=list(MGCV_AUC), method="paper").table
    np.testing.assert_allclose(
        table[["auc_without", "auc_with"]], list(MGCV_AUC.values()), atol=0.01
    )


def test_the_field_predicts_the_western_ghats_no_worse_than_the_papers_plane(data):
    tables = (data / "western_ghats" / f"{name}.csv" for name in ("checklists", "detections"))
    table = sdm(*tables, species=list(MGCV_AUC)).table
    assert (table[["auc_without", "auc_with"]] >= np.array(list(MGCV_AUC.values()))).all(axis=None)


def test_a_local_species_is_mapped_inside_and_outside_its_patch():
    def chance(places):
        return np.where(
            np.hypot(places["longitude"] - 5.5, places["latitude"] - 51.5) < 0.25, 0.6, 0.01
        )

    lists = simulate_patches(1, site_sd=0).checklists
    found = lists[np.random.default_rng(1).random(len(lists)) < chance(lists)]
    east, north = np.mgrid[5.02:5.98:25j, 51.02:51.98:25j].reshape(2, -1)
    cells = pd.DataFrame({"longitude": east, "latitude": north})
    result = sdm(lists, found.assign(species="Avis localis"), species="Avis localis", cells=cells)
    means = result.outputs["map"]["encounter_avis_localis"].groupby(chance(cells)).mean()
    assert means.tolist() == pytest.approx([0.01, 0.6], abs=0.1)
    assert "practical_range" in result.model.hyperparameters.index


def test_the_verdict_rests_on_repeated_splits_and_holds_for_another_seed(birds):
    first, second = (
        geotools.skill_sdm(*birds, species="Jynx torquilla,Asio otus", test_share=0.25, seed=seed)
        for seed in (1, 2)
    )
    predictions = first.outputs["predictions"]
    assert predictions["checklist"].nunique() == len(birds[0]) == len(predictions) / 2
    assert first.summary["splits"] == predictions["split"].max() == 4
    assert first.summary["verdict"] == second.summary["verdict"] == "improves"
    gain = first.summary["auc_gain"]
    assert gain["lower"] < second.summary["mean_gain"]["auc"] < gain["upper"]
    assert "95% interval" in first.report().answer[0]


def test_a_species_that_everybody_finds_gives_no_verdict(birds):
    found = birds[0].sample(300, random_state=1)[["checklist"]].assign(species="Avis communis")
    assert "cannot tell" in sdm(birds[0], found, species="Avis communis").report().answer[0]


def test_the_map_recovers_a_known_encounter_rate(samples):
    birders = simulate_birders(6000, 150, seed=2)
    lists, truth = birders.checklists, birders.truth.set_index("observer")["sac_index"]

    def chance(forest, skill):
        return expit(-2 + 3 * forest + 2.5 * np.log(skill / truth.median()))

    drawn = np.random.default_rng(1).random(len(lists))
    found = lists[drawn < chance(lists["lc_1"], lists["observer"].map(truth))]
    cells = gpd.read_file(samples / "bird_cells.geojson")
    cells.loc[0, "lc_2"] = None
    fitted = sdm(lists, found.assign(species="Avis rara"), cells=cells)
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
    changed = sdm(lists.assign(species_count=inflated), fewer, species=SPECIES)
    chances = [run.outputs["predictions"]["chance_with"] for run in (result, changed)]
    np.testing.assert_array_equal(*chances)


def test_order_jobs_and_a_stated_split_change_nothing(birds, result):
    lists, detections = (frame.sample(frac=1, random_state=1) for frame in birds)
    shuffled = sdm(lists, detections, species=SPECIES, jobs=2)
    pd.testing.assert_frame_equal(shuffled.table, result.table)
    lists["test"] = lists["checklist"].isin(result.outputs["predictions"]["checklist"])
    stated = sdm(lists, detections, species=SPECIES, test_field="test", seed=9)
    pd.testing.assert_frame_equal(stated.table, result.table)


def test_a_shared_list_counts_once_and_on_one_side(birds):
    lists, detections = birds
    shared = lists.assign(shared_group=lists.index // 2)
    summary = sdm(shared, detections, species=SPECIES).summary
    assert (summary["training_checklists"], summary["held_out_checklists"]) == (495, 55)


def test_the_default_species_are_the_ten_at_each_end(birds):
    table = sdm(*birds, method="paper").table
    assert table["likeness"].value_counts().to_dict() == {"most alike": 10, "least alike": 10}
    assert table["auc_with"].notna().sum() >= 19


def test_a_species_too_rare_to_model_is_left_empty(birds):
    lists, detections = birds
    rare = pd.concat([detections, detections.head(3).assign(species="Avis rara")])
    fitted = sdm(lists, rare, species="Pica pica,Avis rara")
    assert fitted.table["auc_with"].isna().tolist() == [False, True]
    assert any(note.startswith("Avis rara") for note in fitted.notes)


def test_a_species_that_one_protocol_never_finds(birds):
    lists, detections = birds
    walking = detections["checklist"].isin(lists.query("distance_km > 0")["checklist"])
    walked = detections[walking | (detections["species"] != "Pica pica")]
    assert sdm(lists, walked, species="Pica pica").table["auc_with"][0] > 0.75


def test_regions_have_their_own_models(birds):
    fitted = sdm(*birds, species=SPECIES, region_field="protocol")
    assert fitted.table["region"].tolist() == ["stationary"] * 2 + ["traveling"] * 2
    assert fitted.summary["models"] == 4


def test_cells_of_an_unvisited_class_are_not_supported(birds, samples):
    lists, detections = birds
    lists = lists.assign(
        test=lists.index < 100, start_time=lists["start_time"].mask(lists.index == 0)
    )
    cells = gpd.read_file(samples / "bird_cells.geojson").assign(lc_9=0.0)
    cells.loc[1, ["lc_1", "lc_2", "lc_3", "lc_9"]] = 0.2, 0.2, 0.2, 0.4
    fitted = sdm(lists, detections, species=SPECIES, cells=cells, test_field="test")
    assert fitted.outputs["map"]["supported"].tolist()[:3] == [True, False, True]


def test_a_map_needs_cells_with_the_same_land_cover(birds, samples, tmp_path):
    with pytest.raises(InputError, match="`cells`"):
        sdm(*birds, map=tmp_path / "map.gpkg")
    cells = gpd.read_file(samples / "bird_cells.geojson").drop(columns="lc_2")
    with pytest.raises(InputError, match="lacks 'lc_2'"):
        sdm(*birds, cells=cells)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=30))
def test_the_threshold_gives_the_best_kappa(cases):
    present, score = (np.array(c) for c in zip((True, 1), (False, 2), *cases, strict=True))
    best = max(cohen_kappa_score(present, score > cut) for cut in np.unique(score)[:-1])
    assert cohen_kappa_score(present, score > best_threshold(present, score)) == pytest.approx(best)


def test_a_lists_influence_is_what_leaving_it_out_takes_from_the_auc():
    rng = np.random.default_rng(1)
    present = rng.random(40) < 0.3
    score = rng.integers(6, size=40) + present
    without = [roc_auc_score(np.delete(present, k), np.delete(score, k)) for k in range(40)]
    alike = np.where(present, present.sum(), (~present).sum())
    expected = (roc_auc_score(present, score) - np.array(without)) * (alike - 1) / alike
    np.testing.assert_allclose(auc_influence(present, score), expected, atol=1e-12)
