"""How well predictions tell presences from absences, and how much better one does than another."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

SCORES = ["auc_without", "auc_with", "kappa_without", "kappa_with"]


def held_out_scores(predictions: pd.DataFrame) -> dict[str, float]:
    """Return the ``SCORES`` of lists that hold both presences and absences."""
    # Slow to import, and no other tool for checklists needs it.
    from sklearn.metrics import cohen_kappa_score, roc_auc_score

    truth, scores = predictions["detected"].to_numpy(np.int8), {}
    for model in ("without", "with"):
        chance, called = predictions[f"chance_{model}"], predictions[f"called_{model}"]
        scores[f"auc_{model}"] = roc_auc_score(truth, chance.to_numpy(float))
        scores[f"kappa_{model}"] = cohen_kappa_score(truth, called.to_numpy(np.int8))
    return scores


def auc_influence(present: NDArray[np.bool_], score: NDArray) -> NDArray[np.float64]:
    """Return how far each list pulls the AUC, from the share of the other kind that it outranks.

    These are the terms of the variance of DeLong et al. (1988).
    """
    ranks = pd.Series(score).rank()
    others_below = (ranks - ranks.groupby(present).rank()).to_numpy()
    found, missed = present.sum(), (~present).sum()
    placed_well = np.where(present, others_below / missed, 1 - others_below / found)
    return (placed_well - placed_well[present].mean()) / np.where(present, found, missed)


def gain_limits(gain: float, influence: pd.Series) -> tuple[float, float]:
    """Return the 95% limits of a gain, from the summed influence of each observer's lists.

    One person's lists are not independent, so the observers are the sample (Obuchowski 1997).
    """
    count = len(influence)
    if count < 2:
        return np.nan, np.nan
    reach = stdtrit(count - 1, 0.975) * np.sqrt(count / (count - 1) * (influence**2).sum())
    return gain - reach, gain + reach


def mean_gains(scores: pd.DataFrame, influence: pd.DataFrame) -> dict:
    """Sum up the species. ``influence`` has a row for each observer, and a column per model."""
    scored = scores.dropna(subset="auc_with")
    gains = {name: scored[f"{name}_with"] - scored[f"{name}_without"] for name in ("auc", "kappa")}
    gain = gains["auc"].mean()
    lower, upper = gain_limits(gain, influence.sum(axis=1) / len(scored))
    return {
        "models": len(scored),
        "share_improved": {name: (own > 0).mean() for name, own in gains.items()},
        "mean_gain": {name: own.mean() for name, own in gains.items()},
        "auc_gain": {"estimate": gain, "lower": lower, "upper": upper},
        "verdict": "improves" if lower > 0 else "worsens" if upper < 0 else "cannot tell",
    }


def best_threshold(present: NDArray[np.bool_], score: NDArray) -> float:
    """Return the cut between two scores that gives the highest kappa.

    >>> best_threshold(np.array([False, False, True]), np.array([1.0, 2.0, 4.0]))
    3.0
    """
    order = np.argsort(-score)
    falling = score[order]
    cuts = np.flatnonzero(falling[:-1] > falling[1:])
    if not len(cuts):
        return float(falling[0])
    hits = np.cumsum(present[order])[cuts]
    best = cuts[_kappas(hits / len(score), (cuts + 1) / len(score), present.mean()).argmax()]
    return float(falling[best : best + 2].mean())


def _kappas(hits: NDArray | float, called: NDArray | float, present: float) -> NDArray:
    """Kappa from the shares of lists that are true presences, called present, and present."""
    return np.asarray(2 * (hits - called * present) / (called + present - 2 * called * present))
