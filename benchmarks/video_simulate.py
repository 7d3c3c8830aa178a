"""The paper's 14,406 pipelines on 10 videos, against a plain NumPy loop over pipelines.

The loop takes minutes. By default it is timed on a seeded sample of the pipelines of each frame
rate, and its time is scaled up; ``--full`` runs all of it. Both sides use one process, and the
time of geotools is that of the whole command. They take turns, and each one's best of five counts.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.video.community import PAPER_REEF, frames_by_second
from geotools.video.diversity import METRICS, metrics
from geotools.video.pipelines import SETTINGS
from geotools.video.simulation import Survey

SURVEY = Survey(PAPER_REEF, seconds=600, videos=10, seed=1)
SAMPLED_A_RATE = 60
REPEATS = 5


def plain_maxn(frame, true, shape, recall, precision, accuracy, discard, rng):
    """Process one video with one pipeline, box by box."""
    frames, species = shape
    found = rng.random(len(true)) < recall
    frame, label = frame[found], true[found]
    wrong = rng.random(len(label)) >= accuracy
    label[wrong] = (label[wrong] + rng.integers(1, species, wrong.sum())) % species
    kept = rng.random(len(label)) >= np.where(wrong, discard, discard / 20)
    false = rng.binomial(round(len(label) / precision) - len(label), 1 - discard)
    cells = np.append((frame * species + label)[kept], rng.integers(frames * species, size=false))
    return np.bincount(cells, minlength=frames * species).reshape(shape).max(axis=0)


def plain_loop(pipelines):
    """Return the loop's time, without preparing the videos, and each pipeline's mean metrics."""
    rng = np.random.default_rng(2)
    seconds, means = 0.0, pd.DataFrame(0.0, pipelines.index, METRICS)
    for number in range(SURVEY.videos):
        video, _ = SURVEY.video(number)
        for fps, group in pipelines.groupby("fps"):
            counts = np.repeat(video.counts, frames_by_second(fps, SURVEY.seconds), axis=0)
            animals = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
            settings = group[list(SETTINGS[1:])].to_numpy()
            start = time.perf_counter()
            maxn = [plain_maxn(*animals, counts.shape, *pipeline, rng) for pipeline in settings]
            values = metrics(np.array(maxn), video.truth)
            seconds += time.perf_counter() - start
            means.loc[group.index] += values / SURVEY.videos
    return seconds, means


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="run the loop on every pipeline")
    full = parser.parse_args().full
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "pipelines.csv"
        command = [*GEOTOOLS, "video-simulate", "--quiet", "--overwrite", "--output", output]
        runs, loops = [], []
        for _ in range(REPEATS):
            runs.append(measured(command))
            table = pd.read_csv(output)
            timed = table if full else table.groupby("fps").sample(SAMPLED_A_RATE, random_state=1)
            loops.append(plain_loop(timed))
    ours = min(runs, key=lambda run: run.seconds)
    seconds, means = min(loops, key=lambda loop: loop[0])
    loop_seconds = seconds * len(table) / len(timed)
    record(
        "video_simulate",
        pipelines=len(table),
        videos=SURVEY.videos,
        seconds=ours.seconds,
        megabytes=ours.megabytes,
        loop_seconds=loop_seconds,
        loop_pipelines_timed=len(timed),
        loop_timing="measured in full" if full else "scaled up from a sample of each frame rate",
        speedup=loop_seconds / ours.seconds,
        mean_ratio_to_loop=(timed[list(METRICS)].mean() / means.mean()).to_dict(),
    )


if __name__ == "__main__":
    main()
