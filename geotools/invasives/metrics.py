"""How well a score put the confirmed sightings first, and whether a probability came true."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from geotools.invasives.globe import Array, Mask

METRICS = ("auc", "average_precision", "top50")
_TOP = 50
_RESAMPLES = 1_000
_FEWEST_PERIODS = 10
_LONGEST_PERIOD = 30
PROBABILITY_CLASSES = (0.003, 0.01, 0.03, 0.1, 0.3, 0.6)


@dataclass(frozen=True)
class Ranking:
    """Sightings in classes of falling score. The order within a class of ties is left to chance.

    Rejected sightings between two finds share a class, which no metric can tell from a finer order.
    """

    place: NDArray[np.intp]
    confirmed: Mask

    @classmethod
    def by(cls, score: Array, confirmed: Mask) -> "Ranking":
        levels = np.unique(-score[confirmed])
        place = np.searchsorted(levels, -score) + np.searchsorted(levels, -score, side="right")
        return cls(place, confirmed)

    def finds_against_checks(self, weights: Array | None = None) -> tuple[Array, Array]:
        """Return the sightings checked and the finds made, from none to the end of each class."""
        found = self.confirmed if weights is None else self.confirmed * weights
        checks, finds = np.bincount(self.place, weights), np.bincount(self.place, found)
        return np.r_[0, np.cumsum(checks)], np.r_[0, np.cumsum(finds)]

    def metrics(self, weights: np.ndarray | None = None) -> Array:
        """Return the ``METRICS``; NaN unless there are both confirmed and rejected sightings.

        >>> Ranking.by(np.array([3.0, 2.0, 1.0]), np.array([True, False, True])).metrics().round(2)
        array([0.5 , 0.83, 2.  ])
        """
        checks, finds = self.finds_against_checks(weights)
        mistakes = checks - finds
        if not finds[-1] or not mistakes[-1]:
            return np.full(len(METRICS), np.nan)
        auc = np.trapezoid(finds, mistakes) / (finds[-1] * mistakes[-1])
        precision = np.diff(finds) @ (finds[1:] / np.maximum(checks[1:], 1)) / finds[-1]
        return np.array([auc, precision, np.interp(_TOP, checks, finds)])


def spans_many_weeks(days: Array) -> bool:
    return len(np.unique(days // 7)) >= _FEWEST_PERIODS


def resampled_metrics(rankings: list[Ranking], days: Array, seed: int) -> Array:
    """Return the metrics by resample, ranking and metric.

    Whole weeks are resampled, since the sightings of one nest or news story come together. A few
    weeks would give nearly the same sample every time, so then single sightings are.
    """
    weeks = np.unique(days // 7, return_inverse=True)[1]
    block = weeks if spans_many_weeks(days) else np.arange(len(days))
    rng, count = np.random.default_rng(seed), block.max() + 1
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES)
    )
    samples = np.array([[ranking.metrics(draw[block]) for ranking in rankings] for draw in draws])
    return samples[~np.isnan(samples).any(axis=(1, 2))]


def calibration(probability: Array, confirmed: Mask, days: Array) -> pd.DataFrame:
    """Return each class's mean probability and share confirmed, with a 95% interval for the share.

    The interval is Jeffreys', for the number of independent sightings that the class is worth.
    """
    length = min(_LONGEST_PERIOD, np.ptp(days) // _FEWEST_PERIODS + 1)
    sightings = pd.DataFrame({"chance": probability, "real": confirmed, "period": days // length})
    classes = sightings.groupby(np.digitize(probability, PROBABILITY_CLASSES))
    table = classes.agg(
        reports=("real", "size"),
        confirmed=("real", "sum"),
        predicted=("chance", "mean"),
        observed=("real", "mean"),
    )
    worth, share = classes.apply(_effective_sightings), table["observed"]
    shape = worth * share + 0.5, worth * (1 - share) + 0.5
    table["lower"] = np.minimum(betaincinv(*shape, 0.025), share)
    table["upper"] = np.maximum(betaincinv(*shape, 0.975), share)
    return table.reset_index(drop=True)


def _effective_sightings(sightings: pd.DataFrame) -> float:
    """The sightings of one nest or one news story come together, and are right or wrong together.

    So their number is divided by how much more the periods' errors vary than chance explains, and
    lowered again where few periods make that ratio itself uncertain.
    """
    count, share = len(sightings), sightings["real"].mean()
    errors = sightings["real"] - sightings["chance"]
    totals = (errors - errors.mean()).groupby(sightings["period"]).sum()
    if len(totals) == 1:
        return count
    inflation = len(totals) * totals.var() / (count * share * (1 - share) or np.inf)
    doubt = stdtrit(len(totals) - 1, 0.975) / stdtrit(count - 1, 0.975)
    return count / max(inflation, 1) / doubt**2
