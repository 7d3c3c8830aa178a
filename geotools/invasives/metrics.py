"""How well a score put the confirmed sightings first, and whether a probability came true."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betaincinv, stdtrit

from geotools.core.threads import in_threads
from geotools.invasives.globe import Array, Mask

METRICS = ("auc", "average_precision", "top50")
_TOP = 50
_RESAMPLES, _BATCH = 1_000, 50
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

    def finds_against_checks(self) -> tuple[Array, Array]:
        """Return the sightings checked and the finds made, from none to the end of each class."""
        checks, finds = np.bincount(self.place), np.bincount(self.place, self.confirmed)
        return np.r_[0, np.cumsum(checks)], np.r_[0, np.cumsum(finds)]

    def metrics(self) -> Array:
        """Return the ``METRICS``, for sightings of which some are confirmed and some rejected.

        >>> Ranking.by(np.array([3.0, 2.0, 1.0]), np.array([True, False, True])).metrics().round(2)
        array([0.5 , 0.83, 2.  ])
        """
        from sklearn.metrics import average_precision_score, roc_auc_score

        scored = self.confirmed, -self.place
        top = np.interp(_TOP, *self.finds_against_checks())
        return np.array([roc_auc_score(*scored), average_precision_score(*scored), top])

    def resampled(self, block: NDArray[np.intp], draws: NDArray) -> Array:
        """Return the ``METRICS`` for each row of ``draws``, which counts the copies of each block.

        They are NaN without both verdicts. scikit-learn would take a call for each resample.
        """
        cells = self.place, block
        checks, finds = (
            np.cumsum(csr_array((counted, cells)) @ draws.T, axis=0).T
            for counted in (np.ones(len(block)), self.confirmed.astype(float))
        )
        checks, finds = (np.c_[np.zeros(len(draws)), sums] for sums in (checks, finds))
        mistakes = checks - finds
        with np.errstate(invalid="ignore"):
            auc = np.trapezoid(finds, mistakes) / (finds[:, -1] * mistakes[:, -1])
            shares = finds[:, 1:] / np.maximum(checks[:, 1:], 1)
            precision = np.vecdot(np.diff(finds), shares) / finds[:, -1]
        top = [np.interp(_TOP, *curve) for curve in zip(checks, finds, strict=True)]
        return np.column_stack([auc, precision, top])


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
    batches = []
    for _ in range(_RESAMPLES // _BATCH):
        picks = rng.integers(count, size=(_BATCH, count))
        draws = np.array([np.bincount(pick, minlength=count) for pick in picks])
        resampled = partial(Ranking.resampled, block=block, draws=draws)
        batches.append(np.stack(in_threads(resampled, rankings), axis=1))
    samples = np.concatenate(batches)
    return samples[~np.isnan(samples).any(axis=(1, 2))]


def compare_scores(
    rankings: dict[str, Ranking], days: Array, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each score's metrics with 95% intervals, and the probability's gain on the others."""
    names, own = list(rankings), list(rankings).index("probability")
    estimates = np.array([ranking.metrics() for ranking in rankings.values()])
    samples = resampled_metrics(list(rankings.values()), days, seed)
    gains = _with_intervals(names, estimates[own] - estimates, samples[:, [own]] - samples)
    return _with_intervals(names, estimates, samples), gains.drop(own).reset_index(drop=True)


def _with_intervals(scores: list[str], estimates: Array, samples: Array) -> pd.DataFrame:
    lower, upper = np.quantile(samples, [0.025, 0.975], axis=0)
    columns = {
        metric + suffix: values[:, position]
        for position, metric in enumerate(METRICS)
        for suffix, values in (("", estimates), ("_lower", lower), ("_upper", upper))
    }
    return pd.DataFrame({"score": scores, **columns})


def calibration(probability: Array, confirmed: Mask, days: Array) -> pd.DataFrame:
    """Return each class's mean probability and share confirmed, with a 95% interval for the share.

    The interval is Jeffreys', for the number of independent sightings that the class is worth.
    """
    if not len(days):
        columns = ["reports", "confirmed", "predicted", "observed", "lower", "upper"]
        return pd.DataFrame(columns=columns, dtype=float)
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
