import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import poisson

import geotools
from geotools.video import fast, literal
from geotools.video.community import PAPER_REEF, Group, draw_counts, frames_by_second
from geotools.video.diversity import METRICS, metrics
from geotools.video.frame_counts import poisson_top
from geotools.video.pipelines import SETTINGS, Classifier, Grid, paper_loss
from geotools.video.simulation import Survey

# Means over 200 videos of an independent frame-by-frame simulation.
REFERENCE = {
    (1, 0.99, 0.99, 0.99, 0): (82.5, 29.5, 15.75, 0.51, 0.88),
    (1, 0.99, 0.99, 0.99, 0.99): (65.45, 15.45, 8.91, 0.96, 0.99),
    (1, 0.99, 0.6, 0.6, 0): (133, 30, 25.9, 0.50, 0.61),
    (1, 0.99, 0.6, 0.6, 0.99): (70.1, 27.6, 16.0, 0.54, 0.84),
    (1, 0.6, 0.6, 0.6, 0.99): (56.2, 24.6, 16.2, 0.58, 0.76),
    (30, 0.99, 0.6, 0.6, 0): (176, 30, 27.2, 0.50, 0.53),
    (30, 0.6, 0.6, 0.6, 0): (145, 30, 27.45),
    (0.25, 0.6, 0.99, 0.99, 0): (58.8, 19.7, 11.96),
}
PERFECT = {"recall": 1, "precision": 1, "accuracy": 1, "discard": 0}
TRIO = pd.DataFrame(
    {
        "species": ["bream", "goby", "wrasse"],
        "abundance": [6, 1, 2],
        "time_present": [0.3, 0.1, 0.5],
        "slots": [2, 1, 4],
    }
)


def one_pipeline(fps, recall, precision, accuracy, discard, classifier, recurring=0):
    settings = [(value,) for value in (fps, recall, precision, accuracy, discard)]
    return Grid(*settings, paper_loss((discard,)), classifier, recurring)


def assert_routes_agree(video, grid, draws=500):
    quick, slow = (
        metrics(route.draw_maxn(video, grid, count, np.random.default_rng(3)), video.truth)
        for route, count in ((fast, 8 * draws), (literal, draws))
    )
    quick, slow = quick.reshape(-1, 5), slow.reshape(-1, 5)
    noise = np.sqrt(quick.var(axis=0) / len(quick) + slow.var(axis=0) / len(slow))
    assert (abs(quick.mean(axis=0) - slow.mean(axis=0)) <= 4 * noise + 1e-9).all()
    assert quick.std(axis=0) == pytest.approx(slow.std(axis=0), rel=0.13, abs=1e-3)


def test_the_reference_table_is_matched():
    rates = [0.6, 0.99]
    table = geotools.video_simulate(
        fps=[0.25, 1, 30],
        recall=rates,
        precision=rates,
        accuracy=rates,
        discard="0,0.99",
        videos=100,
    ).table.set_index(list(SETTINGS))
    for settings, expected in REFERENCE.items():
        got = table.loc[settings, list(METRICS)].tolist()
        assert got[:3] == pytest.approx(expected[:3], rel=0.03)
        assert got[3 : len(expected)] == pytest.approx(expected[3:], abs=0.02)


@pytest.mark.parametrize("method", ["fast", "literal"])
def test_a_perfect_pipeline_returns_the_truth(method):
    table = geotools.video_simulate(fps=[1, 5], method=method, **PERFECT).table
    assert table[list(METRICS)].round(2).to_numpy().tolist() == [[65, 15, 8.71, 1, 1]] * 2
    assert table.filter(like="_se").to_numpy().max() < 1e-12


@pytest.mark.parametrize(
    "settings",
    [
        (0.25, 0.6, 0.99, 0.99, 0),
        (0.5, 0.7, 0.6, 0.6, 0),
        (1, 0.9, 0.7, 0.8, 0.99),
        (2, 0.6, 0.9, 0.9, 0.95),
        (0.7, 0.99, 0.95, 0.99, 0.8),
    ],
)
def test_the_fast_route_agrees_with_the_literal_one(settings):
    video, _ = Survey(PAPER_REEF, 600, 1, seed=5).video(0)
    assert_routes_agree(video, one_pipeline(*settings, Classifier.even(30)))


def test_the_routes_agree_with_uneven_confusions_and_recurring_false_boxes():
    rng = np.random.default_rng(0)
    confusion = rng.poisson(3, (30, 30)) * (rng.random((30, 30)) < 0.2) + 60.0 * np.eye(30)
    video, _ = Survey(PAPER_REEF, 600, 1, seed=6, spots=4).video(0)
    grid = one_pipeline(1, 0.8, 0.8, 0.75, 0.9, Classifier.measured(confusion), recurring=0.7)
    assert_routes_agree(video, grid)


def test_the_routes_agree_on_a_large_school():
    community = [Group("sardine", 1, 1, 300, 0.2, 2), Group("other", 6, 3, 2, 0.3, 3)]
    video, _ = Survey(community, 100, 1, seed=2).video(0)
    assert video.truth[0] == 300
    assert_routes_agree(video, one_pipeline(1, 0.8, 0.9, 0.9, 0.9, Classifier.even(7)))


def test_the_default_grid_is_the_papers():
    result = geotools.video_simulate(videos=1)
    assert len(result.table.drop_duplicates(list(SETTINGS))) == 14_406
    assert result.table[list(METRICS)].notna().all(axis=None)
    assert result.table["hill_se"].isna().all()


def test_detectability_and_crowding_are_the_papers():
    table = geotools.video_simulate(fps="0.25,0.5,1", videos=60, **PERFECT).outputs["detectability"]
    assert table["richness"].tolist() == pytest.approx([14.3, 14.8, 15], abs=0.3)
    assert table["frames"].tolist() == [150, 300, 600]
    assert table["animals"].iloc[-1] == pytest.approx(5200, rel=0.03)


def test_standard_errors_match_the_spread_between_seeds():
    settings = {"fps": 1, "recall": 0.7, "precision": 0.8, "accuracy": 0.8, "discard": 0.9}
    runs = pd.concat(
        geotools.video_simulate(community=TRIO, minutes=1, videos=40, seed=seed, **settings).table
        for seed in range(30)
    )
    assert runs["abundance_se"].mean() == pytest.approx(runs["abundance"].std(), rel=0.3)


def test_results_depend_on_neither_jobs_nor_order():
    settings = {"recall": 0.8, "precision": 0.8, "accuracy": 0.8, "minutes": 1, "videos": 3}
    first = geotools.video_simulate(community=TRIO, fps=[1, 2], **settings)
    second = geotools.video_simulate(community=TRIO[::-1], fps=[2, 1], jobs=2, **settings)
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)


@pytest.mark.parametrize("method", ["fast", "literal"])
def test_a_confusion_matrix_moves_animals_to_its_labels(method):
    confusion = pd.DataFrame(
        {"true": ["Bream", "goby", "wrasse"], "bream": [9, 0, 0], "blenny": [0, 1, 0]}
    ).assign(wrasse=[0, 0, 10])
    settings = {"fps": 1, "recall": 1, "precision": 1, "discard": 0, "method": method}
    row = geotools.video_simulate(community=TRIO, confusion=confusion, **settings).table.iloc[0]
    assert row[["accuracy", "abundance", "jaccard"]].tolist() == pytest.approx([0.95, 9, 0.5])


def test_recurring_false_boxes_add_one_animal_a_spot():
    settings = PERFECT | {"fps": 1, "precision": 0.98, "videos": 5}
    scattered = geotools.video_simulate(**settings).table.iloc[0]
    recurring = geotools.video_simulate(**settings, recurring=1, spots=2).table.iloc[0]
    assert scattered["richness"] > 28
    assert 65 < recurring["abundance"] <= 67


def test_a_community_is_estimated_from_annotations(tmp_path):
    community = [Group("bream", 1, 1, 6, 0.3, 2), Group("goby", 1, 0.5, 3, 0.1, 1)]
    rng = np.random.default_rng(1)
    annotations = pd.concat(
        pd.DataFrame(draw_counts(community, 300, rng), columns=["bream", "goby"])
        .melt(var_name="taxon", value_name="count", ignore_index=False)
        .assign(video=f"v{number}", frame=lambda table: table.index * 25)
        for number in range(40)
    )
    settings = {"annotations": annotations, "video_fps": 25, "fps": 1, "videos": 1, **PERFECT}
    bream, goby = geotools.video_simulate(minutes=5, **settings).summary["community"]
    assert (bream["abundance"], bream["slots"], bream["per_video"]) == (6, 2, 1)
    assert bream["time_present"] == pytest.approx(0.3, abs=0.02)
    assert (goby["time_present"], goby["per_video"]) == pytest.approx((0.1, 0.5), rel=0.3)
    with pytest.raises(geotools.InputError, match="Give `minutes=5`"):
        geotools.video_simulate(minutes=2, **settings)


def test_annotations_of_a_few_frames_are_flagged(data):
    result = geotools.video_simulate(
        annotations=data / "video/eventmeasure_points.txt",
        **{"video_fps": 60, "minutes": 60, "fps": 1, "videos": 1, **PERFECT},
    )
    assert [check.name for check in result.checks] == ["sparse_annotations"]


def test_the_papers_table_can_be_typed_as_printed(tmp_path):
    path = tmp_path / "reef.csv"
    path.write_text(
        "species in pool;per video;abundance;time present;slots\n3;1;20;20%;5\n5;2;1;0,5%;1\n"
    )
    summary = geotools.video_simulate(community=path, fps=1, **PERFECT).summary
    assert [group["time_present"] for group in summary["community"]] == [0.2, 0.005]
    assert (summary["truth"]["abundance"], summary["truth"]["richness"]) == (22, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["video-simulate", "--recall", "1.2"], "--recall must be at most 1"),
        (["video-simulate", "--precision", "0"], "--precision must be at least"),
        (["video-simulate", "--discard", "0,-0.1"], "--discard must be at least 0"),
        (["video-simulate", "--minutes", "1"], "does not fit a video of 60 seconds: 'resident'"),
        (["video-simulate", "--minutes", "0.001"], "does not fit"),
        (["video-simulate", "--fps", ",".join(map(str, np.arange(1, 200, 0.5)))], "the limit"),
        (["video-advise", "--recall", "0.9", "--precision", "90"], "--precision must be at most 1"),
        (["video-advise", "--recall", "0.9", "--precision", "0.9"], "needs --accuracy"),
    ],
)
def test_bad_settings_get_a_plain_message(command, arguments, message):
    status, _, error = command(*arguments)
    assert status == 2
    assert message in error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time_present": [30, 10, 50]}, "row 2: time_present is more than the whole video"),
        ({"slots": [2, 400, 1]}, "does not fit a video of 600 seconds: 'goby'"),
        ({"abundance": [1, 2.5, 1]}, "row 3: abundance is 2.5"),
        ({"per_video": [1, 1, 2]}, "row 4: per_video is more"),
        ({"species": ["goby", "Goby", "wrasse"]}, "row 3 repeats"),
    ],
)
def test_a_bad_community_gets_a_plain_message(change, message):
    with pytest.raises(geotools.InputError, match=message):
        geotools.video_simulate(community=TRIO.assign(**change))


@given(st.integers(1, 40), st.floats(0, 0.8), st.integers(1, 8), st.integers(0, 99))
def test_a_species_reaches_its_abundance_and_no_more(abundance, present, slots, seed):
    group = Group("fish", 3, 2, abundance, present, slots)
    counts = draw_counts([group], 120, np.random.default_rng(seed))
    assert sorted(counts.max(axis=0)) == [0, abundance, abundance]


@given(st.floats(0.01, 60), st.integers(1, 500))
def test_frames_are_spread_evenly(fps, seconds):
    frames = frames_by_second(fps, seconds)
    assert frames[0] >= 1
    assert np.ptp(frames) <= 1
    assert frames.sum() == pytest.approx(fps * seconds, abs=1)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), min_size=1, max_size=12))
def test_metrics_stay_in_their_ranges(pairs):
    maxn, truth = np.array(pairs).T
    abundance, richness, hill, jaccard, bray_curtis = metrics(maxn, truth)
    assert min(richness, 1) <= hill + 1e-9 <= richness + 2e-9 <= abundance + 2e-9
    assert 0 <= jaccard <= 1
    assert (bray_curtis == 1) == (maxn == truth).all()


@pytest.mark.parametrize("mean", [1e-4, 0.1, 3, 40, 5000])
def test_counts_are_followed_as_far_as_scipy_s_poisson_quantile(mean):
    assert poisson_top(mean, 5e-10) == stats.poisson.isf(5e-10, mean)


@pytest.mark.parametrize("mean", [0, 1e-4, 0.3, 7, 900, 40_000])
@pytest.mark.parametrize("tail", [1e-3, 1e-10])
def test_the_highest_count_followed_is_poissons_quantile(mean, tail):
    assert poisson_top(mean, tail) == (poisson.isf(tail, mean) if mean else 0)
