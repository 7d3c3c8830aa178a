"""In how many frames a taxon must be seen, so that false species no longer inflate richness.

A cut-off lets a share of the wrong labels through, and one is enough to add a species. The least
number of frames is the one at which, in the labelled videos, as many true species are lost as
false ones are kept.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.video import intervals
from geotools.video.intervals import Estimate
from geotools.video.keys import PAIR

# Mistakes that persist grow in step with the frames, and the tail of scattered ones more slowly.
# Ties go to the first.
_GROWTHS = np.array([0.5, 0.75, 1.0, 0.25])
# The growth is judged on every second frame, every fourth, and so on.
_THINNINGS = (1, 2, 4, 8)


@dataclass(frozen=True)
class LeastFrames:
    """So many ``frames`` in a video that has boxes in ``usual`` frames.

    In any other, the number changes with its frames with boxes to the power ``growth``. That
    allows for the frame rate and for a video's length, neither of which a file need state.
    """

    frames: int = 1
    usual: float = 1.0
    growth: float = 0.0

    def needed(self, busy: ArrayLike) -> NDArray[np.int64]:
        """Return the least frames in videos that have boxes in so many frames.

        >>> LeastFrames(4, 600, 0.5).needed([600, 150, 10])
        array([4, 2, 1])
        """
        return _needed(self.frames, np.asarray(busy) / self.usual, self.growth)


@dataclass(frozen=True)
class RichnessError:
    """Counted over true richness on held-out videos, and the species a video gains and loses."""

    ratio: Estimate
    false: float
    lost: float
    true: float
    videos: int


def choose(
    seen: pd.DataFrame, present: pd.DataFrame, busy: pd.Series, folds: pd.Series
) -> tuple[LeastFrames, RichnessError]:
    """Return the rule, and how rules chosen without each fold of videos fare on that fold.

    ``seen`` has a row for each ``video``, ``taxon`` and frame that passes the cut-offs, with the
    frame's ``turn`` among the video's ``busy`` ones, and whether it is ``labelled``. ``present``
    has the pairs that the person saw. ``busy`` and ``folds`` are by video.
    """
    pairs = _pairs(seen, present)
    usual = float(busy[busy > 0].median())
    candidates = np.unique(np.geomspace(1, max(usual / 2, 1), 48).round()).astype(int)
    false, lost = _mistakes(seen, pairs, busy / usual, candidates)

    def best(videos: NDArray[np.bool_]) -> tuple[int, int]:
        gained, missed = false[videos].sum(axis=0), lost[videos].sum(axis=0)
        cost = (np.maximum(gained, missed) + (gained + missed) / 100).round(9)
        least = cost[0].argmin(axis=-1)
        growth = int(cost[:, np.arange(len(_GROWTHS)), least].sum(axis=0).argmin())
        return growth, int(least[growth])

    growth, least = best(np.ones(len(busy), dtype=bool))
    # A model that let no false species through gives no ground for asking more of longer videos.
    rule = LeastFrames(int(candidates[least]), usual, _GROWTHS[growth] * (pairs["real"] < 1).any())
    fold = folds[busy.index].to_numpy()
    chosen = {number: best(fold != number) for number in np.unique(fold)}
    held_out = np.arange(len(busy)), *np.array([chosen[number] for number in fold]).T
    gained, missed = false[:, 0][tuple(held_out)], lost[:, 0][tuple(held_out)]
    true = pairs["real"].groupby("video").sum().reindex(busy.index, fill_value=0).to_numpy()
    # Videos that happen to agree must not claim more than counts of so few mistakes can show.
    noise = math.sqrt(1 + gained.sum() + missed.sum()) / max(true.sum(), 1)
    ratio = intervals.ratio(true + gained - missed, true, noise)
    return rule, RichnessError(ratio, gained.mean(), missed.mean(), true.mean(), len(busy))


def _needed(frames: ArrayLike, size: ArrayLike, growth: ArrayLike) -> NDArray[np.int64]:
    return np.maximum(np.rint(np.multiply(frames, np.power(size, growth))), 1).astype(np.int64)


def _pairs(seen: pd.DataFrame, present: pd.DataFrame) -> pd.DataFrame:
    """Return the chance that each pair of video and taxon is ``real``.

    A taxon that the model saw only between the labelled frames may well have been there. Its
    chance is the share that proved real among those seen as often that a labelled frame did judge.
    """
    from scipy.optimize import isotonic_regression

    pairs = seen.groupby(PAIR)["labelled"].agg(frames="size", judged="any")
    pairs = pairs.join(present[PAIR].assign(real=1.0).set_index(PAIR), how="outer").fillna(
        {"frames": 0, "real": 0.0}
    )
    judged = pairs["judged"].eq(True)
    unknown = ~judged & (pairs["real"] == 0)
    if judged.any():
        shares = pairs[judged].groupby("frames")["real"].agg(["mean", "size"])
        rising = isotonic_regression(shares["mean"], weights=shares["size"]).x
        chances = np.interp(pairs.loc[unknown, "frames"], [0, *shares.index], [0, *rising])
        pairs.loc[unknown, "real"] = chances
    return pairs


def _mistakes(
    seen: pd.DataFrame, pairs: pd.DataFrame, size: pd.Series, candidates: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the false species kept and the true ones lost: by video, thinning, growth, frames."""
    video = size.index.get_indexer(pairs.index.get_level_values("video"))
    pair = pairs.index.get_indexer(pd.MultiIndex.from_frame(seen[PAIR]))
    real, sizes = pairs["real"].to_numpy()[:, None, None], size.to_numpy()[video, None, None]
    false, lost = np.zeros((2, len(size), len(_THINNINGS), len(_GROWTHS), len(candidates)))
    for at, step in enumerate(_THINNINGS):
        needed = _needed(candidates, sizes / step, _GROWTHS[:, None])
        frames = np.bincount(seen["turn"] % step * len(pairs) + pair, minlength=step * len(pairs))
        kept = sum(start[:, None, None] >= needed for start in frames.reshape(step, -1)) / step
        np.add.at(false[:, at], video, (1 - real) * kept)
        np.add.at(lost[:, at], video, real * (1 - kept))
    return false, lost
