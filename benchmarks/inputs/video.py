"""A detector's boxes on reef videos, with their labels; and videos to simulate."""

import numpy as np
import pandas as pd

from benchmarks.inputs import Run
from benchmarks.video_maxn import write_table
from geotools.video.sample import detect, film

_MODEL = {"recall": "0.85", "precision": "0.9", "accuracy": "0.9"}
_GRID = dict.fromkeys(_MODEL, "0.6,0.9,0.99")
RUNS = [
    Run("video-simulate", _GRID | {"output": "pipelines.csv"}, "10 videos", {"videos": 10}),
    Run("video-advise", _MODEL | {"output": "advice.csv"}, "20 videos", {"videos": 20}),
    Run(
        "video-maxn",
        {"detections": "boxes.csv", "threshold": "0.2", "output": "maxn.csv"},
        "200,000 detections",
    ),
    Run(
        "video-calibrate",
        {"detections": "detections.csv", "truth": "truth.csv", "output": "calibration.csv"},
        "2,400 labelled frames",
    ),
]


def write(folder, scale):
    with (folder / "boxes.csv").open("w") as file:
        write_table(file, round(200_000 * scale))
    rng = np.random.default_rng(1)
    videos = [film(f"reef{number}", rng) for number in range(round(20 * scale))]
    pd.concat(videos).to_csv(folder / "truth.csv", index=False)
    pd.concat(detect(video, rng) for video in videos).to_csv(folder / "detections.csv", index=False)
