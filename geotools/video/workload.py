"""A detector's boxes on reef videos, with their labels; and videos to simulate."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from geotools.declare.example import Run
from geotools.video.sample import detect, film

VIDEOS = 200
TAXA = 40
BOXES_A_FRAME = 3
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


def write(folder: Path, scale: float) -> None:
    with (folder / "boxes.csv").open("w") as file:
        write_table(file, round(200_000 * scale))
    rng = np.random.default_rng(1)
    films = [film(f"reef{number}", rng) for number in range(round(20 * scale))]
    pd.concat(films).to_csv(folder / "truth.csv", index=False)
    pd.concat(detect(video, rng) for video in films).to_csv(folder / "detections.csv", index=False)


def videos(detections: int) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield each video's name, and the frame, taxon and score of each of its boxes."""
    rng = np.random.default_rng(1)
    boxes = detections // VIDEOS
    for number in range(VIDEOS):
        taxon = np.minimum(rng.geometric(0.2, boxes), TAXA) - 1
        score = rng.integers(100, 1000, boxes) / 1000
        yield f"v{number:03}", np.arange(boxes) // BOXES_A_FRAME, taxon, score


def rows(*columns: np.ndarray) -> Iterator[tuple]:
    return zip(*(column.tolist() for column in columns), strict=True)


def write_table(file: TextIO, detections: int) -> None:
    file.write("video,frame,taxon,score\n")
    for name, *columns in videos(detections):
        file.writelines(f"{name},{f},taxon{t},{s}\n" for f, t, s in rows(*columns))
