"""A simulated reef: short videos from ten cameras, a detector's boxes, and labelled frames."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from geotools.declare.example import Example
from geotools.video.community import Group, draw_counts, species_of

SECONDS = 120
FRAME_RATE = 25
RECALL, PRECISION, ACCURACY = 0.85, 0.9, 0.9
COMMUNITY = [
    Group("Chromis chromis", 1, 0.9, 9, 0.25, 3),
    Group("Coris julis", 1, 0.9, 2, 0.7, 5),
    Group("Diplodus sargus", 1, 0.7, 3, 0.3, 4),
    Group("Diplodus vulgaris", 1, 0.6, 4, 0.2, 2),
    Group("Epinephelus marginatus", 1, 0.4, 1, 0.1, 1),
    Group("Muraena helena", 1, 0.3, 1, 0.08, 1),
    Group("Sarpa salpa", 1, 0.5, 7, 0.1, 1),
    Group("Serranus scriba", 1, 0.6, 1, 0.25, 2),
]
_FILMED = 8
_LABELLED = 4

EXAMPLES = [
    Example(
        "video-simulate",
        {
            "recall": "0.6,0.99",
            "precision": "0.6,0.99",
            "accuracy": "0.6,0.9,0.99",
            "videos": "4",
            "output": "results/video_pipelines.csv",
            "report": "results/video_simulate.html",
        },
    ),
    Example(
        "video-calibrate",
        {
            "detections": "sample_data/reef_detections.csv",
            "truth": "sample_data/reef_truth.csv",
            "output": "results/reef_calibration.csv",
            "confusion": "results/reef_confusion.csv",
            "report": "results/video_calibrate.html",
        },
    ),
    Example(
        "video-advise",
        {
            "calibration": "results/reef_calibration.csv",
            "confusion": "results/reef_confusion.csv",
            "community": "sample_data/reef_community.csv",
            "minutes": "2",
            "output": "results/reef_advice.csv",
            "report": "results/video_advise.html",
        },
    ),
    Example(
        "video-maxn",
        {
            "detections": "sample_data/reef_detections.csv",
            "thresholds": "results/reef_calibration.csv",
            "deployments": "sample_data/reef_deployments.csv",
            "output": "results/reef_maxn.csv",
            "metrics": "results/reef_videos.gpkg",
            "report": "results/video_maxn.html",
        },
    ),
]


def write(folder: Path) -> None:
    """Write the community, the deployments, the detections and the labelled sample."""
    rng = np.random.default_rng(2025)
    names = [f"reef{number:02}" for number in range(1, _FILMED + 3)]
    filmed = {name: film(name, rng) for name in names[:_FILMED]}
    tables = {
        "community": pd.DataFrame(map(asdict, COMMUNITY))
        .drop(columns="pool")
        .rename(columns={"name": "species"}),
        "deployments": _deployments(names, rng),
        "detections": pd.concat(detect(animals, rng) for animals in filmed.values()),
        "truth": pd.concat(filmed[name] for name in names[:_LABELLED]),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"reef_{name}.csv", index=False, lineterminator="\n")


def film(video: str, rng: np.random.Generator) -> pd.DataFrame:
    """Return each animal in one frame a second, and a row without a taxon for an empty frame."""
    counts = draw_counts(COMMUNITY, SECONDS, rng)
    second, species = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(COMMUNITY))
    animals = _boxes(video, second, species, rng)
    empty = pd.DataFrame({"frame": np.flatnonzero(~counts.any(axis=1)) * FRAME_RATE})
    return pd.concat([animals, empty.assign(video=video)]).sort_values("frame", kind="stable")


def detect(animals: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return a model's boxes. Its mistakes tend to score low, and favour the next species."""
    found = animals[animals["taxon"].notna() & (rng.random(len(animals)) < RECALL)].copy()
    taxa = pd.Index(species_of(COMMUNITY))
    wrong = rng.random(len(found)) >= ACCURACY
    step = np.minimum(rng.geometric(0.5, len(found)), len(taxa) - 1)
    found["taxon"] = taxa[(taxa.get_indexer(found["taxon"]) + wrong * step) % len(taxa)]
    found[["left", "top"]] += rng.integers(-4, 5, (len(found), 2))
    count = round(len(found) / PRECISION) - len(found)
    seconds, labels = rng.integers(SECONDS, size=count), rng.integers(len(taxa), size=count)
    boxes = pd.concat([found, _boxes(animals["video"].iloc[0], seconds, labels, rng)])
    wrong = np.append(wrong, np.ones(count, dtype=bool))
    boxes["score"] = (0.25 + 0.75 * rng.beta(np.where(wrong, 2, 6), np.where(wrong, 4, 1.5))).round(
        3
    )
    return boxes.sort_values("frame", kind="stable")


def _boxes(
    video: str, second: np.ndarray, species: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    table = pd.DataFrame({"video": video, "frame": second * FRAME_RATE})
    table["taxon"] = np.array(species_of(COMMUNITY))[species]
    ranges = {"left": (10, 1800), "top": (10, 1000), "width": (60, 110), "height": (40, 70)}
    for name, (least, most) in ranges.items():
        table[name] = pd.array(rng.integers(least, most, len(table)), dtype="Int64")
    return table


def _deployments(names: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Of the last two cameras, one saw nothing and one fell over."""
    return pd.DataFrame(
        {
            "video": names,
            "longitude": (3.14 + rng.uniform(0, 0.04, len(names))).round(5),
            "latitude": (42.49 + rng.uniform(0, 0.03, len(names))).round(5),
            "depth": rng.integers(5, 25, len(names)),
            "successful_count": ["Yes"] * (len(names) - 1) + ["No"],
        }
    )
