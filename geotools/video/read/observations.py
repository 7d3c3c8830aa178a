"""Which of Camtrap DP's rows describe the same animals as another row.

Rows have their ``media`` file, ``event``, ``start`` and ``end``, ``taxon`` and ``count``, any
``CORNERS``, and who classified them: ``human``, ``by`` and ``when``.
"""

import numpy as np
import pandas as pd

from geotools.video.detections import CORNERS
from geotools.video.matching import intersection_over_union

# Two classifiers' boxes are of one animal if they overlap so much. Boxes of one run of a detector
# overlap less. One classifier's later row must repeat the box.
_SAME_ANIMAL, _SAME_BOX = 0.5, 0.99
_CLASSIFIER = ["media", "human", "by"]


def superseded(rows: pd.DataFrame) -> pd.Series:
    """Tell which rows another outranks: a person's, or else a later one, or one with a name.

    A row with a box speaks for that box alone, and one without speaks for its whole file.
    """
    rows = rows.assign(named=rows["taxon"].notna(), boxed=rows[CORNERS].notna().all(axis=1))
    own = rows.groupby(_CLASSIFIER)
    standing = own[["when", "named"]].transform("max").assign(by=rows["by"])
    rank = _ranks(pd.concat([rows["human"], standing], axis=1))
    best, best_of_file = (
        r.groupby(rows["media"]).transform("max") for r in (rank, rank.mask(rows["boxed"]))
    )
    outranked = (rank < best_of_file) | (~rows["boxed"] & (rank < best))
    return outranked | rows.index.isin(_boxed_again(rows[rows["boxed"] & ~outranked]))


def _ranks(keys: pd.DataFrame) -> pd.Series:
    ordered = keys.sort_values(list(keys), na_position="first")
    return (~ordered.duplicated()).cumsum().reindex(keys.index)


def _boxed_again(boxes: pd.DataFrame) -> pd.Series:
    """Return the index of each box that a better row replaces; one for each classifier at most."""
    boxes = boxes.assign(rank=_ranks(boxes[["human", "when", "named", "by"]]))
    ranks = boxes.groupby("media")["rank"]
    columns = [*_CLASSIFIER, "start", "rank", *CORNERS]
    lower, higher = (
        boxes.loc[boxes["rank"] != ranks.transform(end), columns].reset_index(names="row")
        for end in ("max", "min")
    )
    pairs = lower.merge(higher, on=["media", "start"], suffixes=("", "_new"))
    corners = (pairs[[name + end for name in CORNERS]].to_numpy(float) for end in ("", "_new"))
    pairs["overlap"] = intersection_over_union(*corners)
    alike = (pairs["human"] == pairs["human_new"]) & (pairs["by"] == pairs["by_new"])
    same = pairs["overlap"] >= np.where(alike, _SAME_BOX, _SAME_ANIMAL)
    pairs = pairs[same & (pairs["rank"] < pairs["rank_new"])].sort_values("overlap", kind="stable")
    return pairs.drop_duplicates(["row_new", "human", "by"], keep="last")["row"]


def surplus_boxes(
    animals: pd.DataFrame, events: pd.DataFrame, of_video: pd.Series
) -> tuple[pd.Series, bool]:
    """Tell which boxes of a video file are not of its fullest frame, and whether that is a guess.

    The standard has no frame number, so a video's boxes may all bear one time. They are then cut
    to the count of their event, or without one to a single box.
    """
    boxes = animals[animals["left"].notna() & of_video[animals.index].fillna(True)]
    boxes = boxes.fillna({"taxon": "", "count": 1}).sort_values("human", ascending=False)
    counted = events[events["event"] != ""].fillna({"taxon": ""}).groupby(["event", "taxon"])
    keys = pd.MultiIndex.from_frame(boxes[["event", "taxon"]])
    most = pd.Series(counted["count"].sum(min_count=1).reindex(keys).to_numpy(), boxes.index)
    moments = boxes.groupby("media")["start"].transform("nunique")
    timed = (moments > 1) & ((boxes["end"] == boxes["start"]) | (boxes["end"] == ""))
    guessed = most.isna() & ~timed & of_video[boxes.index].fillna(False).astype(bool)
    before = boxes.groupby(["media", "start", "taxon"])["count"].cumsum() - boxes["count"]
    surplus = before >= most.mask(guessed, 1).clip(lower=1)
    return surplus, bool((surplus & guessed).any())
