"""A model's measured rates, and the score cut-offs that discard a chosen share of its mistakes."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.video import intervals, least_frames
from geotools.video.intervals import Estimate
from geotools.video.keys import PAIR, among
from geotools.video.labelled import Labelled
from geotools.video.least_frames import LeastFrames, RichnessError
from geotools.video.lineages import Lineage, are_fall_backs

# The levels at which the cost in right labels is always measured, by the column that holds it.
LOSS_LEVELS = {f"loss_{level}": level / 100 for level in (80, 85, 90, 95, 99)}
FOLDS = 10
# The lower discard levels that are tried for counting.
_COUNTING_LEVELS = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.35, 0.2, 0.0)
# Cut-offs are whole millionths, so that a spreadsheet keeps them exactly.
_STEPS = 1_000_000
# Mistakes above a cut-off that make it steady, and standard errors that make a label stand out.
_AMPLE_TAIL = 3
_PLAIN_SHIFT = 2.5


@dataclass(frozen=True)
class Calibration:
    """A row for each taxon, the overall rates, and what holds for richness.

    ``uncorrected`` is the richness of all the model's labels over the true richness.
    ``counting`` is the discard level of the cut-offs for counting a taxon that is there.
    """

    table: pd.DataFrame
    rates: dict[str, Estimate]
    least: LeastFrames
    richness: RichnessError
    uncorrected: float
    counting: float


@dataclass(frozen=True)
class _Cutoffs:
    """The cut-offs of the labels that get their own, and one that serves the others."""

    own: dict[str, float]
    pooled: float

    def of(self, taxa: pd.Series) -> pd.Series:
        return taxa.map(self.own).astype(float).fillna(self.pooled)


def calibrate(
    sample: Labelled,
    discard: float,
    floor: float,
    unidentified: Collection[str],
    lineages: Mapping[str, Lineage],
) -> Calibration:
    """Return each taxon's counts, rates, cut-off, and what that does on held-out videos.

    No cut-off is under ``floor``.
    """
    boxes, everywhere = sample.boxes, sample.everywhere
    right = boxes["truth"] == boxes["taxon"]
    folds = pd.Series(np.arange(len(sample.videos)) % FOLDS, sample.videos)
    levels = {"lost": discard, **LOSS_LEVELS}
    wrong_fold = boxes["video"].map(folds)[~right]
    ladder = _cutoffs(boxes[~right], [discard, *(n for n in _COUNTING_LEVELS if n < discard)])
    final = ladder[discard]
    learned = {n: _cutoffs(boxes[~right][wrong_fold != n], levels.values()) for n in set(folds)}
    judged = boxes["video"].nunique() > 1

    def too_low(rows: pd.DataFrame, level: float) -> pd.Series:
        """By the cut-offs that were learned without a box's video, if there are others."""
        cutoffs = final.of(rows["taxon"])
        for number, taxa in rows["taxon"].groupby(rows["video"].map(folds)) if judged else ():
            cutoffs[taxa.index] = learned[number][level].of(taxa)
        return rows["score"] < cutoffs

    counts = _counts(boxes, sample.animals, "taxon")
    settings = {
        "threshold": final.of(counts.index.to_series()).clip(lower=floor),
        "pooled": ~counts.index.isin(final.own),
        **rates(counts),
        "discard": discard,
    }
    table = pd.DataFrame(settings, counts.index).join(counts)
    removed = {name: too_low(boxes, level) * (judged or np.nan) for name, level in levels.items()}
    table["discarded"] = removed["lost"][~right].groupby(boxes["taxon"]).mean()
    for column, shares in removed.items():
        table[column] = shares[right].groupby(boxes["taxon"]).mean()

    strong = everywhere[~everywhere["weak"]]
    turns = strong.groupby(["video", "clip", "frame"]).ngroup()
    busy = turns.groupby(strong["video"]).nunique().reindex(sample.videos, fill_value=0)
    present = sample.present[~sample.present["taxon"].isin(unidentified)]
    named = strong.assign(turn=turns)[_add_to_richness(strong, present, unidentified, lineages)]
    seen = named[~too_low(named, discard)].drop_duplicates([*PAIR, "turn"])
    least, richness = least_frames.choose(seen, present, busy, folds)
    enough = len(busy) >= intervals.FEWEST_VIDEOS
    counting = _counting_level(named, sample.animals, ladder) if enough else discard
    lower = ladder[counting].of(counts.index.to_series()).clip(floor, table["threshold"])
    table["count_threshold"] = lower
    uncorrected = len(named[PAIR].drop_duplicates()) / (richness.true * len(busy) or np.nan)
    overall_rates = _overall_rates(sample)
    return Calibration(table.reset_index(), overall_rates, least, richness, uncorrected, counting)


def _counting_level(
    boxes: pd.DataFrame, animals: pd.DataFrame, ladder: Mapping[float, _Cutoffs]
) -> float:
    """Return the discard level whose MaxN, of the taxa that are there, is nearest the person's.

    A cut-off that keeps false species out also loses right labels, and so counts too few of the
    true ones. Ties go to the stricter level.
    """
    there = boxes[among(boxes, animals, PAIR)]
    frame, pair = (there.groupby(keys).ngroup().to_numpy() for keys in ([*PAIR, "turn"], PAIR))
    in_frames = animals[among(animals, there, PAIR)].value_counts([*PAIR, "image"])
    true = in_frames.groupby(PAIR).max().sum()

    def error(level: float) -> float:
        kept = there["count"] * (there["score"] >= ladder[level].of(there["taxon"]))
        maxn = np.zeros(pair.max(initial=0) + 1)
        np.maximum.at(maxn, pair, np.bincount(frame, kept)[frame])
        return float(abs(maxn.sum() - true))

    return min(ladder, key=error)


def _counts(boxes: pd.DataFrame, animals: pd.DataFrame, by: str) -> pd.DataFrame:
    """Count by ``taxon``, where a found animal goes under its true name, or by ``video``."""
    true = boxes["truth"].notna()
    table = pd.DataFrame(
        {
            "animals": animals[by].value_counts(),
            "found": boxes["truth" if by == "taxon" else by][true].value_counts(),
            "boxes": boxes[by].value_counts(),
            "right": boxes[by][boxes["truth"] == boxes["taxon"]].value_counts(),
            "false": boxes[by][~true].value_counts(),
        }
    )
    return table.fillna(0).astype(int).sort_index().rename_axis(by)


def _overall_rates(sample: Labelled) -> dict[str, Estimate]:
    counts = _counts(sample.boxes, sample.animals, "video")
    return {
        "recall": intervals.share(counts["found"], counts["animals"]),
        "precision": intervals.share(counts["found"], counts["boxes"]),
        "accuracy": intervals.share(counts["right"], counts["found"]),
    }


def _add_to_richness(
    boxes: pd.DataFrame,
    present: pd.DataFrame,
    unidentified: Collection[str],
    lineages: Mapping[str, Lineage],
) -> NDArray[np.bool_]:
    """Tell which boxes are neither unidentified nor a fall-back for a taxon that is there."""
    pairs = pd.concat([boxes[PAIR].drop_duplicates(), present])
    idle = pairs[are_fall_backs(pairs, lineages) | pairs["taxon"].isin(unidentified)]
    return ~among(boxes, idle[~among(idle, present, PAIR)], PAIR)


def rates(counts: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the detector's recall and precision, and the classifier's accuracy on true boxes."""
    return {
        "recall": counts["found"] / counts["animals"],
        "precision": 1 - counts["false"] / counts["boxes"],
        "accuracy": counts["right"] / counts["found"],
    }


def overall(table: pd.DataFrame) -> dict[str, float]:
    """Return the rates and held-out shares of a calibration, over all its taxa."""
    totals = table[["animals", "found", "boxes", "right", "false"]].sum().to_frame().T
    weights = {"discarded": table["boxes"] - table["right"]}
    weights |= dict.fromkeys(["lost", *LOSS_LEVELS], table["right"])
    shares = {
        column: (table[column] * weight).sum(min_count=1) / (weight.sum() or np.nan)
        for column, weight in weights.items()
    }
    return {name: float(rate[0]) for name, rate in rates(totals).items()} | shares


def loss_curve(measured: dict[str, float], levels: tuple[float, ...]) -> tuple[float, ...]:
    """Return the share of right labels lost at any discard levels, from those measured.

    Straight lines join the measured levels, from no loss at level 0 to a whole loss at level 1.
    """
    points = {0.0: 0.0, 1.0: 1.0, measured["discard"]: measured["lost"]}
    points |= {level: measured[column] for column, level in LOSS_LEVELS.items()}
    known = sorted(points)
    rising = np.maximum.accumulate([points[level] for level in known])
    return tuple(np.interp(levels, known, rising).tolist())


def confusion_table(boxes: pd.DataFrame) -> pd.DataFrame:
    """Return how many true boxes of each taxon (rows) got each label (columns)."""
    true = boxes.dropna(subset="truth")
    taxa = sorted({*true["truth"], *boxes["taxon"]})
    counts = pd.crosstab(true["truth"], true["taxon"])
    counts = counts.reindex(index=taxa, columns=taxa, fill_value=0)
    return counts.rename_axis(index="true_taxon", columns=None).reset_index()


def _cutoffs(wrong: pd.DataFrame, levels: Collection[float]) -> dict[float, _Cutoffs]:
    """Return the cut-offs for each discard level.

    A high quantile of a few mistakes is mostly chance. So a label gets its own cut-off only if it
    has many mistakes, or if their scores plainly differ from the rest, by a rank-sum test.
    """
    found = {level: _Cutoffs({}, _cutoff(wrong["score"].to_numpy(), level)) for level in levels}
    places = (wrong["score"].rank() - 0.5) / len(wrong)
    for taxon, scores in wrong.groupby("taxon")["score"]:
        mistakes = len(scores)
        shift = (places[scores.index].mean() - 0.5) * math.sqrt(12 * mistakes)
        for level, cutoffs in found.items():
            if mistakes * (1 - level) < _AMPLE_TAIL and abs(shift) < _PLAIN_SHIFT:
                continue
            cutoff = _cutoff(scores.to_numpy(), level)
            if _rank(mistakes, level) <= mistakes or cutoff > cutoffs.pooled:
                cutoffs.own[str(taxon)] = cutoff
    return found


def _rank(mistakes: int, discard: float) -> int:
    # A new mistake falls at or under the kth of n with the chance k / (n + 1), not k / n.
    return math.ceil(discard * (mistakes + 1) - 1e-9)


def _cutoff(scores: NDArray[np.float64], discard: float) -> float:
    rank = min(_rank(len(scores), discard), len(scores))
    if rank == 0:
        return 0.0
    highest_discarded = np.partition(scores, rank - 1)[rank - 1]
    return (math.floor(highest_discarded * _STEPS + 1e-6) + 1) / _STEPS
