"""How often the lowest and the highest quartile of observers report each species."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from geotools.core.errors import InputError

MOST_ALIKE, LEAST_ALIKE = "most alike", "least alike"
_QUARTILES = {"low": 1, "high": 4}


def quartiles(index: pd.Series) -> pd.Series:
    """Return each value's quartile, from 1 to 4. Equal values share one.

    >>> quartiles(pd.Series([5.0, 9.0, 1.0, 7.0])).tolist()
    [2, 4, 1, 3]
    """
    position = (index.rank() - 1) / max(len(index) - 1, 1)
    return np.minimum(4 * position, 3).astype(int) + 1


def detection_rates(
    lists: pd.DataFrame, pairs: pd.DataFrame, min_rate: float, resamples: int, seed: int
) -> pd.DataFrame:
    """Return each species' rates in the two quartiles, with intervals, most alike first.

    ``lists`` has observer and quartile; ``pairs`` has ``list``, a label of theirs, and species.
    """
    who, observers = pd.factorize(lists["observer"], sort=True)
    species = pairs["species"].cat
    row = lists.index.get_indexer(pairs["list"])
    cells = who[row[row >= 0]], species.codes.to_numpy()[row >= 0]
    reports = csr_array((np.ones(len(cells[0])), cells), (len(observers), len(species.categories)))
    overall = reports.sum(axis=0) / len(lists)
    common = np.flatnonzero((overall >= min_rate) & (overall > 0))
    if not len(common):
        raise InputError(f"No species is on {min_rate:.0%} of the checklists or more.")
    rng = np.random.default_rng(seed)
    rates = pd.DataFrame({"species": species.categories[common]})
    for name, quartile in _QUARTILES.items():
        members, written = np.unique(who[lists["quartile"] == quartile], return_counts=True)
        if not len(members):
            raise InputError(
                f"No checklist is by an observer of quartile {quartile}. "
                "Use the checklists from which the skill was estimated."
            )
        seen = reports[members][:, common].toarray()
        rates[f"rate_{name}"] = seen.sum(axis=0) / written.sum()
        limits = np.quantile(_resampled(seen, written, resamples, rng), [0.025, 0.975], axis=0)
        # Resampling cannot move a rate of 0 or 1, so those take the exact binomial limit.
        reach = 1 - 0.025 ** (1 / written.sum())
        rates[f"rate_{name}_lower"] = np.minimum(limits[0], 1 - reach)
        rates[f"rate_{name}_upper"] = np.maximum(limits[1], reach)
    rates["rate"] = overall[common]
    ratio = rates["rate_high"] / rates["rate_low"]
    rates["ratio"] = ratio.where(np.isfinite(ratio))
    with np.errstate(divide="ignore"):
        rates["gap"] = np.abs(np.log(ratio))
    return rates.sort_values(["gap", "rate", "species"]).drop(columns="gap")


def likeness(rates: pd.DataFrame, count: int) -> pd.Series:
    """Mark so many species at each end of ``detection_rates``; with few species, half each."""
    compared = rates.index[(rates["rate_low"] > 0) | (rates["rate_high"] > 0)]
    marks = pd.Series(None, rates.index, dtype="str")
    marks[compared[::-1][: min(count, len(compared) // 2)]] = LEAST_ALIKE
    marks[compared[: min(count, (len(compared) + 1) // 2)]] = MOST_ALIKE
    return marks


def logit_quadratic(rates: pd.DataFrame) -> dict[str, float] | None:
    """Fit logit(rate_high) as a quadratic in logit(rate_low), if enough rates have a logit."""
    pairs = rates[["rate_low", "rate_high"]].to_numpy()
    pairs = pairs[((pairs > 0) & (pairs < 1)).all(axis=1)]
    low, high = np.log(pairs / (1 - pairs)).T
    if len(np.unique(low)) < 4:
        return None
    fitted = np.polynomial.polynomial.polyfit(low, high, 2)
    return dict(zip(("intercept", "linear", "quadratic"), fitted.tolist(), strict=True))


def length_ratio(lists: pd.DataFrame, pairs: pd.DataFrame, resamples: int, seed: int) -> dict:
    """Return how many times as many species the highest quartile has on a list as the lowest."""
    lengths = pairs["list"].value_counts().reindex(lists.index, fill_value=0)
    rng, means = np.random.default_rng(seed), []
    for quartile in _QUARTILES.values():
        own = lists["quartile"] == quartile
        seen, written = (
            lengths[own].groupby(lists["observer"][own]).agg(["sum", "size"]).to_numpy().T
        )
        drawn = _resampled(seen[:, None], written, resamples, rng)[:, 0]
        means.append(np.r_[seen.sum() / written.sum(), drawn])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = means[1] / means[0]
        lower, upper = np.quantile(ratios[1:], [0.025, 0.975])
    return {"estimate": ratios[0], "lower": lower, "upper": upper}


def rates_summary(rates: pd.DataFrame, lists: pd.DataFrame) -> dict:
    """Count the species that the highest quartile lists more often, and each quartile's lists."""
    groups = {name: lists[lists["quartile"] == quartile] for name, quartile in _QUARTILES.items()}
    return {
        "species": len(rates),
        "species_higher": int((rates["rate_high"] > rates["rate_low"]).sum()),
        "species_clearly_higher": int((rates["rate_high_lower"] > rates["rate_low_upper"]).sum()),
        "logit_quadratic": logit_quadratic(rates),
        "observers": {name: group["observer"].nunique() for name, group in groups.items()},
        "checklists": {name: len(group) for name, group in groups.items()},
    }


def _resampled(
    seen: NDArray, written: NDArray, resamples: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The rates in each resample of observers, whose own lists are not independent."""
    observers = len(written)
    if observers == 1:
        return np.full((resamples, seen.shape[1]), np.nan)
    drawn = rng.multinomial(observers, np.full(observers, 1 / observers), resamples)
    weights = drawn.astype(float)
    return weights @ seen / (weights @ written)[:, None]
