"""Calibrate, then count in new videos, with every option at its default."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import geotools
from benchmarks import video_study as study
from geotools.video import intervals
from tests.video.test_detectors import saved

STORED = Path(__file__).parent / "stored"


def calibrated(scene):
    rng = np.random.default_rng(7)
    calibration = geotools.video_calibrate(*study.labelled_sample(scene, rng))
    return calibration, *study.new_videos(scene, rng)


def over_truth(result, truth):
    return (result.outputs["metrics"][truth.index].mean() / truth).tolist()


@pytest.fixture(scope="module")
def independent():
    return calibrated(study.INDEPENDENT)


@pytest.fixture(scope="module")
def small():
    return study.labelled_sample(replace(study.INDEPENDENT, videos=4), np.random.default_rng(1))


@pytest.mark.parametrize("fps", [None, 1])
def test_independent_mistakes_leave_richness_right_at_any_frame_rate(independent, fps, tmp_path):
    calibration, boxes, truth = independent
    calibration.table.to_csv(tmp_path / "calibration.csv", index=False)
    result = geotools.video_maxn(
        boxes, thresholds=tmp_path / "calibration.csv", fps=fps, video_fps=study.FRAME_RATE
    )
    assert over_truth(result, truth) == pytest.approx([1, 1], abs=0.15)
    report = result.report()
    assert (result.checks, report.caution) == ([], None)
    assert ("cannot tell" if fps else "truly hold") in report.answer[0]
    assert (result.summary["min_frames"]["most"] < calibration.summary["min_frames"]) == bool(fps)


@pytest.mark.parametrize("name", ["persistent mistakes", "scores that tell little"])
def test_richness_and_abundance_are_right_with_other_mistakes(name):
    calibration, boxes, truth = calibrated(study.SCENARIOS[name])
    result = geotools.video_maxn(boxes, thresholds=calibration.table)
    assert over_truth(result, truth) == pytest.approx([1, 1], abs=0.15)


def test_the_calibrations_first_paragraph_has_the_error_in_richness(independent):
    calibration = independent[0]
    assert "of the true richness on held-out videos (95% interval" in calibration.report().answer[0]
    assert {check.verdict for check in calibration.checks} == {"pass"}


def test_typed_least_frames_go_before_the_calibrations(independent):
    calibration, boxes, truth = independent
    result = geotools.video_maxn(boxes, thresholds=calibration.table, min_frames=1)
    assert over_truth(result, truth)[0] > 1.8


def test_a_persons_label_needs_no_second_frame_and_a_new_label_no_free_pass(independent):
    calibration, boxes, _ = independent
    first = boxes[boxes["video"] == "v0"]
    extra = [first[:1].assign(taxon="eel", score=None), first[:99].assign(taxon="ray", score=0.2)]
    table = geotools.video_maxn(pd.concat([first, *extra]), thresholds=calibration.table).table
    assert {"eel", "ray"} & set(table["taxon"]) == {"eel"}


def test_uncalibrated_output_gets_a_caution_first(small):
    boxes, truth = small
    result = geotools.video_maxn(boxes, threshold=0.5)
    assert "has not been calibrated" in result.report().caution
    assert "cannot tell" in result.report().answer[0]
    assert result.checks[0].name == "uncalibrated"
    assert geotools.video_maxn(truth).report().caution is None


@pytest.mark.parametrize("first", [0, 10])
@pytest.mark.parametrize("labelled", ["frames", "videos"])
def test_frames_that_the_model_skipped_do_not_lower_its_recall(small, first, labelled):
    boxes, truth = small
    result = geotools.video_calibrate(boxes[boxes["frame"] % 20 == first], truth, labelled=labelled)
    assert result.summary["recall"] == pytest.approx(study.RECALL, abs=0.04)
    assert "frame not processed" in result.summary["truth_rows"]["dropped"]


def test_frames_that_were_skipped_in_no_pattern_are_flagged(small):
    boxes, truth = small
    checks = geotools.video_calibrate(boxes[boxes["frame"] < 300], truth).checks
    assert "frames_without_boxes" in [check.name for check in checks]


def test_a_file_that_lists_its_frames_is_believed(tmp_path):
    boxes = [{"category": "1", "conf": 0.9, "frame_number": frame} for frame in (0, 7)]
    images = [{"file": "a.mp4", "frames_processed": [0, 7, 15], "detections": boxes}]
    truth = pd.DataFrame({"video": "a", "frame": [0, 3, 7, 11, 15], "taxon": "animal"})
    result = geotools.video_calibrate(saved(tmp_path / "md.json", {"images": images}), truth)
    assert result.summary["recall"] == pytest.approx(2 / 3)
    assert "cannot tell" in result.report().answer[0]


def test_cutoffs_near_1_are_printed_whole_and_first(small):
    boxes, truth = small
    result = geotools.video_calibrate(boxes.assign(score=0.999 + boxes["score"] / 1000), truth)
    shown = result.report().opening[0].frame
    assert list(shown) == ["Taxon", "Cut-off", "For counting"]
    assert shown["Cut-off"].astype(float).equals(result.table["threshold"])
    assert f"{result.table['threshold'][0]:.6f}" in result.report_html()


def test_the_files_of_version_0_1_0_still_serve(samples):
    detections, calibration = samples / "reef_detections.csv", STORED / "calibration.csv"
    result = geotools.video_maxn(detections, thresholds=calibration)
    assert result.table.equals(geotools.video_maxn(detections, threshold=0.734001).table)
    assert result.summary["min_frames"] == {"least": 1, "most": 1}
    assert "format 1" in result.report().caution
    advice = geotools.video_advise(
        calibration=calibration,
        confusion=STORED / "confusion.csv",
        community=samples / "reef_community.csv",
        **{"minutes": 2, "videos": 2, "fps": 1},
    )
    expected = {"recall": 1420 / 1688, "precision": 1420 / 1577, "accuracy": 1288 / 1420}
    assert advice.summary["model"] == pytest.approx(expected)


def test_a_mean_has_students_interval():
    values = [3, 7, 4, 9, 5]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert intervals.mean(values)[1:] == pytest.approx(expected)
    assert not intervals.mean(values[:2]).is_known


def test_a_share_allows_for_videos_that_differ():
    rng = np.random.default_rng(0)
    hits = rng.binomial(200, rng.beta(17, 3, (400, 12)))
    shares = [intervals.share(videos, np.full(12, 200)) for videos in hits]
    assert 0.9 < np.mean([lower < 0.85 < upper for _, lower, upper in shares]) < 0.99
    exact = stats.binomtest(30, 30).proportion_ci()
    assert intervals.share([10] * 3, [10] * 3)[1:] == pytest.approx(exact)
