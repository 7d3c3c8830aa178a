import numpy as np
import pandas as pd
import pytest

import geotools
from geotools.video import sample as reef

BOX = ["left", "top", "right", "bottom"]
TRUTH = pd.DataFrame(
    [
        ("a", 0, "goby", 0, 0, 10, 10),
        ("a", 0, "goby", 20, 0, 30, 10),
        ("a", 0, "wrasse", 40, 0, 50, 10),
        ("a", 1, None, None, None, None, None),
        ("b", 0, "Wrasse", 0, 0, 10, 10),
    ],
    columns=["video", "frame", "taxon", *BOX],
)
FOUND = pd.DataFrame(
    [
        ("a.mp4", 0, "goby", 0.9, 1, 0, 11, 10),  # right
        ("a.mp4", 0, "goby", 0.5, 0, 0, 10, 10),  # a second box on that animal
        ("a.mp4", 0, "goby", 0.4, 40, 0, 50, 10),  # a wrasse
        ("a.mp4", 1, "wrasse", 0.3, 0, 0, 10, 10),  # in an empty frame
        ("a.mp4", 2, "wrasse", 0.8, 0, 0, 10, 10),  # in a frame that was not labelled
        ("b.mp4", 0, "wrasse", 0.7, 0, 0, 10, 10),  # right
    ],
    columns=["video", "frame", "taxon", "score", *BOX],
)


def rates(result):
    return [result.summary[name] for name in ("recall", "precision", "accuracy")]


def filmed(videos, seed):
    rng = np.random.default_rng(seed)
    truth = [reef.film(f"v{number}", rng) for number in range(videos)]
    return pd.concat(reef.detect(animals, rng) for animals in truth), pd.concat(truth)


def test_a_sample_worked_by_hand():
    result = geotools.video_calibrate(FOUND, TRUTH, discard=0.9)
    assert rates(result) == pytest.approx([3 / 4, 3 / 5, 2 / 3])
    assert result.outputs["confusion"].to_numpy().tolist() == [["goby", 1, 0], ["wrasse", 1, 1]]
    assert result.table["threshold"].tolist() == [0.500001] * 2
    assert result.summary["rows"]["dropped"] == {"frame not labelled": 1}


def test_whole_videos_may_be_labelled():
    result = geotools.video_calibrate(FOUND, TRUTH, labelled="videos")
    assert result.summary["precision"] == 0.5


def test_counts_are_compared_without_boxes():
    counts = TRUTH.assign(taxon=TRUTH["taxon"].str.lower(), count=TRUTH["taxon"].notna() * 1)
    counts = counts.groupby(["video", "frame", "taxon"], dropna=False)["count"].sum().reset_index()
    result = geotools.video_calibrate(FOUND, counts)
    assert rates(result) == pytest.approx([1, 4 / 5, 3 / 4])
    assert any("upper bounds" in note for note in result.notes)


def test_simulated_rates_are_recovered_and_cutoffs_hold_on_new_videos():
    result = geotools.video_calibrate(*filmed(30, seed=1), discard=0.9)
    assert rates(result) == pytest.approx([reef.RECALL, reef.PRECISION, reef.ACCURACY], abs=0.01)
    found, truth = filmed(30, seed=2)
    before = geotools.video_calibrate(found, truth).table[["boxes", "right"]].sum()
    cutoffs = found["taxon"].map(result.table.set_index("taxon")["threshold"])
    kept = found[(found["score"] >= cutoffs).to_numpy()]
    after = geotools.video_calibrate(kept, truth).table[["boxes", "right"]].sum()
    wrong_left = (after["boxes"] - after["right"]) / (before["boxes"] - before["right"])
    assert [1 - wrong_left, result.summary["discarded"]] == pytest.approx([0.9, 0.9], abs=0.02)
    assert 1 - after["right"] / before["right"] == pytest.approx(result.summary["lost"], abs=0.02)


def mistakes(scores_by_video_and_taxon):
    """Return a detector with one right box a video and these false ones, and the truth."""
    found, truth = [], []
    for (video, taxon), scores in scores_by_video_and_taxon.items():
        found += [(video, f"{taxon}{n}", taxon, score) for n, score in enumerate(scores)]
        found.append((video, taxon, taxon, 1.0))
        truth.append((video, taxon, taxon))
    columns = ["video", "image", "taxon", "score"]
    return pd.DataFrame(found, columns=columns), pd.DataFrame(truth, columns=columns[:3])


def test_labels_whose_mistakes_differ_get_their_own_cutoffs():
    low, high = np.linspace(0.1, 0.3, 15), np.linspace(0.6, 0.8, 15)
    scores = {(v, taxon): s for v in "ab" for taxon, s in (("goby", low), ("wrasse", high))}
    table = geotools.video_calibrate(*mistakes(scores), labelled="videos").table
    assert table["threshold"].tolist() == pytest.approx([0.3, 0.8], abs=1e-5)
    assert not table["pooled"].any()


def test_cutoffs_are_judged_on_videos_that_did_not_set_them():
    scores = {("a", "goby"): np.linspace(0.1, 0.3, 50), ("b", "goby"): np.linspace(0.6, 0.8, 50)}
    result = geotools.video_calibrate(*mistakes(scores), labelled="videos")
    assert result.summary["discarded"] == 0.5
    assert result.checks[-1].verdict == "warn"


def test_one_video_gives_no_held_out_figure():
    result = geotools.video_calibrate(FOUND, TRUTH[TRUTH["video"] == "a"])
    assert result.summary["discarded"] is None
    assert "One video" in result.checks[-1].message
    assert "recall" in result.report_html()


def test_row_order_has_no_effect():
    found, truth = filmed(3, seed=4)
    shuffled = (table.sample(frac=1, random_state=0) for table in (found, truth))
    pd.testing.assert_frame_equal(
        geotools.video_calibrate(found, truth).table, geotools.video_calibrate(*shuffled).table
    )


def test_the_output_file_feeds_maxn_and_advice(tmp_path):
    path = tmp_path / "calibration.csv"
    geotools.video_calibrate(FOUND, TRUTH, output=path)
    counts = geotools.video_maxn(FOUND, thresholds=path).table
    assert counts["maxn"].tolist() == [1, 1, 1]
    advice = geotools.video_advise(calibration=path, fps=1, videos=1)
    assert advice.summary["model"]["recall"] == 0.75


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (FOUND.assign(video="z"), "no video in common"),
        (FOUND.drop(columns="score"), "5 no score"),
        (FOUND.assign(date=["1 May", *["2 May"] * 5]), "both '1 May' and '2 May' as its date"),
        (FOUND.assign(taxon="7"), "No label agrees"),
        (FOUND.assign(**{name: FOUND[name] / 100 for name in BOX}), "same units"),
    ],
)
def test_inputs_that_do_not_belong_together_get_a_plain_message(found, message):
    with pytest.raises(geotools.InputError, match=message):
        geotools.video_calibrate(found, TRUTH)
