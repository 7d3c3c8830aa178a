"""Richness and abundance after ``video-calibrate`` and ``video-maxn``, where the model is broken.

Each replicate calibrates on one set of simulated videos, and counts in a new set. The defaults are
set beside a score threshold of 0.5, which is what most teams use, and beside the cut-offs alone.
The videos and the detector share no code with the product's simulation.
"""

import argparse
import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit, logit, ndtr

import geotools
from benchmarks.harness import record

POOL, PRESENT = 20, 7
RECALL, ACCURACY, FALSE_A_FRAME = 0.85, 0.92, 0.3
NAMES = np.array([f"Piscis {letter}alis" for letter in "abcdefghijklmnopqrst"])
FRAME_RATE = 5


@dataclass(frozen=True)
class Scene:
    """Videos, a detector, and how the labelled sample differs from the videos that are counted."""

    videos: int = 20
    frames: int = 600
    time_present: tuple[float, float] = (0.02, 0.4)
    # The mean frames of an animal's visit, and of a false box's life.
    visit: int = 1
    false_life: int = 1
    # Whether an animal keeps its label through a visit, and nearly its score.
    persistent: bool = False
    lookalikes: bool = False
    right_scores: tuple[float, float] = (6, 2)
    wrong_scores: tuple[float, float] = (2, 4)
    overconfident: bool = False
    labelled_every: int = 10
    processed_every: int = 1
    # The videos that are counted, where they differ.
    counted_frames: int = 600
    counted_fps: float | None = None
    counted_wrong_scores: tuple[float, float] | None = None


INDEPENDENT = Scene()
PERSISTENT = Scene(visit=30, false_life=20, persistent=True)
SCENARIOS = {
    "independent mistakes": INDEPENDENT,
    "persistent mistakes": PERSISTENT,
    "false boxes that last minutes": replace(PERSISTENT, false_life=300),
    "look-alike species": replace(PERSISTENT, lookalikes=True, wrong_scores=(3, 2.5)),
    "scores that tell little": replace(INDEPENDENT, right_scores=(4, 3), wrong_scores=(3, 3)),
    "scores piled near 1": replace(PERSISTENT, overconfident=True),
    "brief visitors": replace(PERSISTENT, time_present=(0.005, 0.08), visit=10),
    "five labelled videos": replace(PERSISTENT, videos=5),
    "ten labelled frames a video": replace(PERSISTENT, labelled_every=60),
    "model run on half the labelled frames": replace(INDEPENDENT, processed_every=20),
    "model run on the labelled frames only": replace(PERSISTENT, processed_every=10),
    "counted at a fifth of the rate, independent": replace(INDEPENDENT, counted_fps=1),
    "counted at a fifth of the rate, persistent": replace(PERSISTENT, counted_fps=1),
    "counted in videos five times as long": replace(INDEPENDENT, counted_frames=3000),
    "counted where mistakes score higher": replace(PERSISTENT, counted_wrong_scores=(3, 2.5)),
}


def runs(starts, mean_length, frames, rng):
    """Return the run and the frame of each step of runs with geometric lengths, which wrap."""
    lengths = np.minimum(rng.geometric(1 / mean_length, len(starts)), frames)
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, (starts[run] + np.arange(len(run)) - (lengths.cumsum() - lengths)[run]) % frames


def film(scene, rng):
    """Return a row for each animal in each frame. An animal's visit is one ``track``."""
    tables = []
    for video in range(scene.videos):
        for slot, species in enumerate(rng.choice(POOL, PRESENT, replace=False)):
            visits = max(round(rng.uniform(*scene.time_present) * scene.frames / scene.visit), 1)
            starts = rng.integers(scene.frames, size=visits)
            visit, frame = runs(starts, scene.visit, scene.frames, rng)
            frame, first = np.unique(frame, return_index=True)
            row, animal = np.nonzero(rng.random((len(frame), rng.integers(1, 8))) < 0.8)
            track = (len(tables) * scene.frames + visit[first][row]) * 8 + animal
            place = np.full(len(row), slot * 100)
            tables.append(
                [
                    np.full(len(row), video),
                    frame[row],
                    place * 0 + species,
                    track,
                    place,
                    animal * 100,
                ]
            )
    return pd.DataFrame(
        np.hstack(tables).T, columns=["video", "frame", "species", "visit", "left", "top"]
    )


def detect(animals, scene, rng):
    """Return the model's boxes, the false ones among them."""
    found = animals[rng.random(len(animals)) < RECALL]
    spots = rng.poisson(FALSE_A_FRAME * scene.frames * scene.videos / scene.false_life)
    spot, frame = runs(rng.integers(scene.frames, size=spots), scene.false_life, scene.frames, rng)
    false = pd.DataFrame({"frame": frame, "visit": -1 - spot, "left": 1000})
    for name, most in {"video": scene.videos, "species": POOL, "top": 1000}.items():
        false[name] = rng.integers(most, size=spots)[spot]
    boxes = pd.concat([found, false], ignore_index=True)
    fate = pd.factorize(boxes["visit"])[0] if scene.persistent else np.arange(len(boxes))
    wrong = (rng.random(len(boxes)) >= ACCURACY)[fate] | (boxes["visit"] < 0)
    shift = 1 if scene.lookalikes else rng.integers(1, POOL, len(boxes))[fate]
    boxes["species"] = (boxes["species"] + wrong * shift) % POOL
    # Nine tenths of a score's variation is shared by the boxes of one track.
    latent = 0.9**0.5 * rng.normal(size=len(boxes))[fate] + 0.1**0.5 * rng.normal(size=len(boxes))
    levels = np.linspace(0, 1, 2001)
    scores = [
        np.interp(ndtr(latent), levels, betaincinv(*shape, levels))
        for shape in (scene.wrong_scores, scene.right_scores)
    ]
    score = np.where(wrong, *scores)
    return boxes.assign(score=expit(6 + 4 * logit(score)) if scene.overconfident else score)


def as_table(rows):
    """Return rows as a user's file has them."""
    named = {"video": "v" + rows["video"].astype("str"), "taxon": NAMES[rows["species"]]}
    return rows.assign(**named, width=60, height=50).drop(columns=["species", "visit"])


def labelled_sample(scene, rng):
    """Return the detections and the truth to calibrate on."""
    animals = film(scene, rng)
    boxes = detect(animals, scene, rng)
    frames = pd.MultiIndex.from_product(
        [[f"v{n}" for n in range(scene.videos)], range(0, scene.frames, scene.labelled_every)],
        names=["video", "frame"],
    ).to_frame(index=False)
    truth = frames.merge(as_table(animals), how="left")
    return as_table(boxes[boxes["frame"] % scene.processed_every == 0]), truth


def new_videos(scene, rng):
    """Return the detections to count, and their true mean richness and abundance."""
    wrong_scores = scene.counted_wrong_scores or scene.wrong_scores
    scene = replace(scene, videos=20, frames=scene.counted_frames, wrong_scores=wrong_scores)
    animals = film(scene, rng)
    maxn = animals.value_counts(["video", "species", "frame"]).groupby(["video", "species"]).max()
    truth = pd.Series({"richness": len(maxn), "abundance": maxn.sum()}) / scene.videos
    return as_table(detect(animals, scene, rng)), truth


def replicate(scene, seed):
    """Return counted over true values by each method, and whether the tools' claims held."""
    rng = np.random.default_rng(seed)
    calibration = geotools.video_calibrate(*labelled_sample(scene, rng))
    boxes, truth = new_videos(scene, rng)
    methods = {
        "threshold": {"threshold": 0.5},
        "cutoffs": {"thresholds": calibration.table[["taxon", "threshold"]]},
        "default": {"thresholds": calibration.table},
    }
    figures = {}
    for name, options in methods.items():
        counted = geotools.video_maxn(boxes, fps=scene.counted_fps, video_fps=FRAME_RATE, **options)
        ratios = counted.outputs["metrics"][truth.index].mean() / truth
        figures |= ratios.add_suffix(f"_{name}").to_dict()
    summary = calibration.summary
    recall, claimed = summary["intervals"]["recall"], counted.summary["true_richness"]
    return figures | {
        "within_15_percent": abs(figures["richness_default"] - 1) <= 0.15,
        "min_frames": summary["min_frames"],
        "recall": summary["recall"],
        "recall_covered": recall["lower"] <= RECALL <= recall["upper"],
        "richness_covered": claimed and claimed["lower"] <= truth["richness"] <= claimed["upper"],
        "warned": any(check.verdict != "pass" for check in calibration.checks + counted.checks),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=20)
    replicates = parser.parse_args().replicates
    logging.disable(logging.WARNING)
    results = {}
    for number, (name, scene) in enumerate(SCENARIOS.items()):
        table = pd.DataFrame(replicate(scene, [number, seed]) for seed in range(replicates))
        results[name] = table.astype(float).mean().round(3).dropna().to_dict()
    record("video_study", replicates=replicates, scenarios=results)


if __name__ == "__main__":
    main()
