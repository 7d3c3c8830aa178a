import pandas as pd
import pytest

import geotools

FEW = {"fps": [0.25, 1, 10], "discard": [0, 0.99], "videos": 4}


def test_a_good_model_is_told_to_discard():
    result = geotools.video_advise(recall=0.99, precision=0.99, accuracy=0.99, **FEW)
    table = result.table
    assert table["error"].is_monotonic_increasing
    assert table["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert table.loc[0, ["fps", "discard", "frames"]].tolist() == [1, 0.99, 600]
    # The reference simulation gives a Jaccard similarity of 0.96 for this pipeline.
    assert table.loc[0, "jaccard_error"] == pytest.approx(0.04, abs=0.015)
    assert result.summary["best"]["frames"] == 600


def test_the_report_does_not_round_the_discard_level():
    settings = FEW | {"discard": [0.999]}
    result = geotools.video_advise(recall=0.9, precision=0.9, accuracy=0.9, **settings)
    assert "discard 99.9% of" in result.report().answer[0]


@pytest.mark.parametrize("weak", ["recall", "precision", "accuracy"])
def test_the_one_weak_rate_is_the_one_to_improve(weak):
    rates = {"recall": 0.999, "precision": 0.999, "accuracy": 0.999, weak: 0.5}
    assert geotools.video_advise(**rates, **FEW).summary["improve"] == weak


def test_a_perfect_model_needs_the_cheapest_rate_that_sees_all():
    result = geotools.video_advise(recall=1, precision=1, accuracy=1, **FEW)
    assert result.table.loc[0, ["fps", "discard", "error"]].tolist() == [1, 0, 0]
    assert result.summary["improve"] is None


def test_a_measured_loss_of_right_labels_changes_the_advice():
    counts = {"animals": 1000, "found": 990, "boxes": 1000, "right": 980, "false": 10}
    shares = {"discard": 0.95, "discarded": 0.95, "lost": 0.05, "loss_95": 0.05, "loss_99": 0.97}
    shares |= {"loss_80": 0.01, "loss_85": 0.01, "loss_90": 0.02}
    calibration = pd.DataFrame([{"taxon": "goby", "calibration_format": 1} | counts | shares])
    result = geotools.video_advise(calibration=calibration, fps=1, discard="0.95,0.99", videos=3)
    assert result.summary["model"] == pytest.approx(
        {"recall": 0.99, "precision": 0.99, "accuracy": 980 / 990}
    )
    assert result.table["discard"].tolist() == [0.95, 0.99]
    with pytest.raises(geotools.InputError, match="not in calibration format 1"):
        geotools.video_advise(calibration=calibration.assign(calibration_format=3))


def test_only_the_advice_names_a_best_setting_and_each_says_why():
    rates = {"recall": 0.9, "precision": 0.9, "accuracy": 0.9}
    simulated = geotools.video_simulate(**rates, **FEW).report().answer
    advised = geotools.video_advise(**rates, **FEW).report().answer
    assert all("95% interval" in answer[0] for answer in (simulated, advised))
    assert "use video-advise. Its choice can differ" in simulated[1]
    assert "video-simulate may favour another" in advised[1]
    assert "cannot tell" in geotools.video_advise(**rates, fps=1, videos=1).report().answer[0]
