"""Detections as every format is read into, and the filters that choose which of them count."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.tables.text_values import name_key
from geotools.video.keys import FRAME, among
from geotools.video.lineages import Lineage

CORNERS = ["left", "top", "right", "bottom"]
# The frame number of a still image.
STILL = -1
# So many gaps between frames with a common divisor are no accident.
_GAPS_FOR_STRIDE = 12
_VIDEO_ENDINGS = (
    ".asf", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"
)  # fmt: skip


@dataclass
class Detections:
    """The animals that a detector or a person found, and the samples that were looked at.

    Attributes
    ----------
    boxes
        The ``FRAME``, ``taxon``, ``count``, the ``confidence`` in the box, the ``label_score`` of
        a separate classifier, and on request the ``CORNERS`` and ``stage``. Videos and taxa are
        categories, a clip is the hash of its name, and a score that was not given is NaN.
    empty
        The ``FRAME`` of each frame that the input says holds no animal.
    videos
        By name: ``processed``, which is false for a failed one, ``frame_rate``, and the ``stride``
        between processed frames, which is 0 unless the input states it.
    unidentified
        The taxa that stand for an animal without saying which.
    lineages
        Of each other taxon that may be, or may have, a fall-back label.
    threshold
        The box confidence that the format calls for when the user gives none.
    lists_empty
        Whether the format names the videos in which nothing was found.
    first_frame
        The number of a video's first frame.
    deployments
        The table of each ``video`` and its position that came with the input.
    """

    boxes: pd.DataFrame
    empty: pd.DataFrame
    videos: pd.DataFrame
    rows: Rows
    unidentified: set[str] = field(default_factory=set)
    lineages: dict[str, Lineage] = field(default_factory=dict)
    threshold: float = 0.0
    lists_empty: bool = False
    first_frame: int = 0
    deployments: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)


def is_video(file: str) -> bool:
    return file.lower().endswith(_VIDEO_ENDINGS)


def video_key(name: str) -> str:
    """Return what two inputs' names for one video have in common.

    >>> video_key("Reef/Dive1.MP4") == video_key("reef/dive1")
    True
    """
    key = name_key(name.replace("\\", "/"))
    return key.rpartition(".")[0] if is_video(key) else key


def busy_frames(boxes: pd.DataFrame) -> pd.Series:
    """Return how many frames of each video have a box."""
    codes = boxes["video"].cat.codes.to_numpy()
    order = np.lexsort([boxes["frame"], boxes["clip"], codes])
    new = np.zeros(len(order), dtype=bool)
    new[:1] = True
    for key in codes, boxes["clip"].to_numpy(), boxes["frame"].to_numpy():
        new[1:] |= np.diff(key[order]) != 0
    videos = boxes["video"].cat.categories
    return pd.Series(np.bincount(codes[order[new]], minlength=len(videos)), videos)


def were_processed(found: Detections, frames: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which frames, of videos named by their ``video_key``, the detector looked at.

    Where its file does not list them, they are those in step with the frames that have boxes.
    """
    listed = pd.concat([found.boxes[FRAME], found.empty])
    listed["video"] = listed["video"].map(video_key).astype("str")
    frames = frames[FRAME].astype({"video": "str"})
    is_listed = among(frames, listed, FRAME)
    keys = found.boxes["video"].cat.categories.map(video_key)
    stride = frames["video"].map(dict(zip(keys, _strides(found), strict=True))).fillna(1)
    first = listed[listed["frame"] != STILL].groupby(["video", "clip"])["frame"].min()
    start = first.reindex(pd.MultiIndex.from_frame(frames[["video", "clip"]])).to_numpy()
    in_step = ~((frames["frame"] - start) % stride > 0)
    stated = frames["video"].isin(found.videos.index[found.videos["stride"] > 0].map(video_key))
    lists_all = stated | ((frames["frame"] == STILL) & found.lists_empty)
    return is_listed | (in_step & ~lists_all).to_numpy()


def too_weak(
    boxes: pd.DataFrame, threshold: float, cutoffs: Mapping[str, float]
) -> NDArray[np.bool_]:
    """Return the boxes that score too low. A box without a score is never among them.

    A taxon's own cut-off judges the label. Where one score serves both box and label, that
    cut-off takes the place of the general threshold.
    """
    taxa = boxes["taxon"].cat
    own = np.array([cutoffs.get(taxon, np.nan) for taxon in taxa.categories])[taxa.codes]
    label_score = boxes["label_score"].to_numpy()
    least = np.where(np.isnan(label_score) & ~np.isnan(own), own, threshold)
    return (boxes["confidence"].to_numpy() < least) | (label_score < own)


def between_frames(found: Detections, fps: float) -> NDArray[np.bool_]:
    """Return the boxes outside the first processed frame of each ``1 / fps`` seconds."""
    boxes = found.boxes
    numbered = boxes["frame"].to_numpy() != STILL
    frame = boxes["frame"].to_numpy() - found.first_frame
    if len(frame) and not numbered.any():
        raise InputError(
            "--fps needs frame numbers, and these detections name their frames or are of still "
            "images. Leave --fps out."
        )
    videos = boxes["video"].cat
    rate = found.videos["frame_rate"].reindex(videos.categories).to_numpy(float)[videos.codes]
    unknown = numbered & np.isnan(rate)
    if unknown.any():
        raise InputError(
            f"--fps needs the frame rate of {listing(boxes['video'][unknown].unique(), 3)}, which "
            "the detections do not give. Add --video-fps."
        )
    interval = np.floor(frame * fps / rate + 1e-9)
    before = np.floor((frame - _strides(found)[videos.codes]) * fps / rate + 1e-9)
    return numbered & (interval == before)


def _strides(found: Detections) -> NDArray[np.int64]:
    """Return n for each video of which the detector itself looked at every nth frame only.

    A video that does not state it, and has too few frames to show it, takes that of the others.
    """
    boxes = found.boxes
    offsets = boxes["frame"] - boxes.groupby(["video", "clip"])["frame"].transform("min")
    shared = _common_step(offsets.unique()) or 1
    shown = offsets.groupby(boxes["video"], observed=False).agg(
        lambda own: _common_step(own.unique())
    )
    stated = found.videos["stride"].reindex(boxes["video"].cat.categories).to_numpy()
    return np.select([stated > 0, shown > 0], [stated, shown], shared).astype(np.int64)


def _common_step(offsets: NDArray[np.int64]) -> int:
    return int(np.gcd.reduce(offsets)) if len(offsets) > _GAPS_FOR_STRIDE else 0
