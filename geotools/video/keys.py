"""The columns that name a frame or a count, the search by them, and videos' names."""

from collections.abc import Iterable
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# One frame: its sample, its file within a sample of several files, and its number in that file.
FRAME = ["video", "clip", "frame"]
PAIR = ["video", "taxon"]


def among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> NDArray[np.bool_]:
    """Tell which rows have the same keys as one of the others."""
    found = rows[keys].merge(others[keys].drop_duplicates(), how="left", indicator=True)
    return (found["_merge"] == "both").to_numpy()


def without_folders(videos: Iterable[str]) -> dict[str, str]:
    """Return the videos' names for a report: a full path, which may name a person, loses its start.

    It keeps as many of its last parts as it takes to tell all of them apart.

    >>> list(without_folders(["/home/ann/a/1.mp4", "C:/Users/ann/b/1.mp4", "c/2.mp4"]).values())
    ['a/1.mp4', 'b/1.mp4', 'c/2.mp4']
    """
    names = {video: video for video in videos}
    paths = {name: path.parts for name in names if (path := PureWindowsPath(name)).root}
    depth = 1
    while len({parts[-depth:] for parts in paths.values()}) < len(set(paths.values())):
        depth += 1
    return names | {name: "/".join(parts[-depth:]) for name, parts in paths.items()}
