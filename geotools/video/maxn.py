"""MaxN, the most individuals of a taxon in one frame, and each video's metrics from it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.diversity import evenness_indices
from geotools.core.rows import Rows
from geotools.video.keys import PAIR, among


def count_maxn(boxes: pd.DataFrame) -> pd.DataFrame:
    """Return ``video``, ``taxon``, ``maxn``, and how many ``frames`` and ``rows`` hold it."""
    # Sorting needs a fraction of the memory that grouping millions of frames by hash would.
    keys = [boxes[name].cat.codes.to_numpy() for name in ("video", "taxon")]
    keys += [boxes[name].to_numpy() for name in ("clip", "frame")]
    order = np.lexsort(keys[::-1])
    changes = np.zeros((len(keys), len(order)), dtype=bool)
    changes[:, :1] = True
    for change, key in zip(changes, keys, strict=True):
        ordered = key[order]
        change[1:] = ordered[1:] != ordered[:-1]
    frames = np.flatnonzero(changes.any(axis=0))
    in_frame = np.add.reduceat(boxes["count"].to_numpy()[order], frames, dtype=np.int64)
    pairs = np.flatnonzero(changes[0, frames] | changes[1, frames])
    table = boxes[["video", "taxon"]].iloc[order[frames[pairs]]].astype("str")
    table["maxn"] = np.maximum.reduceat(in_frame, pairs)
    table["frames"] = np.diff(pairs, append=len(frames))
    table["rows"] = np.diff(frames[pairs], append=len(order))
    return table.sort_values(["video", "taxon"], ignore_index=True)


def frequent_pairs(
    boxes: pd.DataFrame, needed: pd.Series, trust_people: bool, rows: Rows
) -> pd.DataFrame:
    """Return the MaxN of the taxa that have ``sure`` boxes in the frames that their video needs.

    With ``trust_people``, one box that is ``by_person`` is enough.
    """
    pairs = count_maxn(boxes)
    sure = pairs if boxes["sure"].all() else count_maxn(boxes[boxes["sure"]])
    passed = among(pairs, sure[sure["frames"] >= needed[sure["video"]].to_numpy()], PAIR)
    if trust_people and not passed.all():
        passed = passed | among(pairs, boxes[boxes["by_person"]], PAIR)
    rows.drop("taxon in too few frames", pairs["rows"][~passed].sum())
    return pairs[passed].drop(columns=["frames", "rows"]).reset_index(drop=True)


def count_by_stage(boxes: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return MaxN by ``stage`` for the ``pairs`` of video and taxon, each in its best frame."""
    stages = boxes["stage"].astype("str").str.upper().replace("", "UNKNOWN")
    tables = [count_maxn(part).assign(stage=stage) for stage, part in boxes.groupby(stages)]
    counted = pd.concat(tables or [pairs.assign(stage="")]).merge(pairs[["video", "taxon"]])
    keys = ["video", "taxon", "stage"]
    return counted[[*keys, "maxn"]].sort_values(keys, ignore_index=True)


def video_metrics(
    pairs: pd.DataFrame, processed: pd.Series, distinct: NDArray[np.bool_]
) -> pd.DataFrame:
    """Return each video's ``abundance``, ``richness``, ``hill`` and ``outcome``.

    Pairs that are not ``distinct`` taxa count towards abundance only. An empty video has 0 for
    each metric, and one that was not processed has no value.
    """
    named = pairs[distinct]
    codes, videos = pd.factorize(named["video"])
    _, shannon = evenness_indices(codes, named["maxn"].to_numpy(float), len(videos))
    columns = {
        "abundance": pairs.groupby("video")["maxn"].sum(),
        "richness": named.groupby("video").size(),
        "hill": pd.Series(np.exp(shannon), videos),
    }
    table = pd.DataFrame(columns).reindex(processed.index).fillna(0)
    outcome = np.select([~processed, table["abundance"] == 0], ["failed", "empty"], "counted")
    table = table.astype({"abundance": "Int64", "richness": "Int64", "hill": float})
    table.loc[~processed] = np.nan
    return table.assign(outcome=outcome).rename_axis("video").reset_index()


def with_zeros(pairs: pd.DataFrame, processed: pd.Series) -> pd.DataFrame:
    """Return MaxN for every video and taxon: 0 where it was not seen, no value if that failed."""
    kinds = pairs.drop(columns=["video", "maxn"]).drop_duplicates()
    videos = pd.DataFrame({"video": processed.index}, dtype="str")
    every = videos.merge(kinds.sort_values(list(kinds)), how="cross").merge(pairs, how="left")
    maxn = every["maxn"].fillna(0).astype("Int64")
    return every.assign(maxn=maxn.where(np.repeat(processed.to_numpy(), len(kinds))))
