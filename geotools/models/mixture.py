"""Counts that mix full lists with a pile of very short ones, such as casual records.

    P(y) = π · short(y) + (1 − π) · full(y)

π and the short lists are first fitted to the counts' histogram. Each count's chance r of being a
full list is then fitted in turn with the full lists' model.

Given r, the likelihood falls into two concave parts, each with a linear predictor of
its own: the counts weighted by r, and r itself as the outcome of a logistic model. Whatever r is,
the mean count is E[r] times the weighted mean plus E[1 − r] times the short lists'. So a doubtful
split can blunt a map but not bias it, and with no pile the model is that of the full lists alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from geotools.models.families import Binomial, Family
from geotools.models.fitted import Fit
from geotools.models.hyper import Array, Indices
from geotools.models.model import fit_sources, with_weights
from geotools.models.priors import Priors
from geotools.models.residuals import Predictive, left_out
from geotools.models.sources import Source
from geotools.models.terms import Term

# Each further species is at most this likely on a short list, whose mean is then at most 2.
_MOST_TAIL, _LONGEST_SHORT = 0.5, 15
# A wider lognormal would pass for a pile and a hump. Real lists stay under 1.2.
_MOST_SPREAD = 1.6
# The log prior falls by this times √n times π: about two standard errors of the score at π = 0.
_SCEPTICISM = 0.5
# The rate is integrated in steps of its log that resolve any count up to the largest.
_STEP, _LARGEST = 0.03, 1000
# A group's own share counts against this many rows at the usual one. That may be up to so many
# times the histogram's, since the groups that make short lists may each have few rows.
_HABIT, _MOST_RISE = 4.0, 5.0
_EM_STEPS, _MOST_ROUNDS = 30, 6
# The weights have settled when they move by less than this on average.
_SETTLED = 0.005
# A row of no weight at all would leave its working column undefined.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class Split:
    """The share of short lists, and each row's density were it a short list or a full one."""

    share: float
    short: Array
    full: Array

    def given(self, predictive: Predictive) -> "Split":
        """Take the densities from what the other rows predict of each full list.

        A short list is more likely to be a full one in a poor place, or on a brief visit.
        """
        family, rows = predictive.counts.source.family, self.short > 0
        y, full = predictive.y[rows], self.full.copy()
        full[rows] = predictive.counts.average(
            lambda eta, theta: np.exp(family.log_density(y, eta, theta) + family.constants(y)),
            predictive.mean[rows],
            predictive.variance[rows],
        )
        return replace(self, full=full + 1e-100)

    def chances(self, groups: Indices) -> Array:
        """Return each row's chance of being a full list, learning each group's habit by EM."""
        sizes, shares = np.bincount(groups), np.full(len(groups), self.share)
        for _ in range(_EM_STEPS):
            short = shares * self.short / (shares * self.short + (1 - shares) * self.full)
            counts = np.bincount(groups, short)
            usual = np.mean(counts / sizes) * (1 - _SCEPTICISM / np.sqrt(len(groups)))
            usual = min(usual, _MOST_RISE * self.share)
            shares = (counts[groups] - short + _HABIT * usual) / (sizes[groups] - 1 + _HABIT)
        return (1 - short).clip(_LEAST_WEIGHT, 1)


def fit_full_lists(
    frame: pd.DataFrame,
    y: Array,
    sources: Sequence[Source],
    terms: Sequence[Term],
    offset: Array,
    priors: Priors,
    groups: pd.Series | None = None,
) -> Fit:
    """Fit the full lists of each source. The rows' weights are their chances of being one.

    ``groups``, such as observers, each have their own habit of making short lists.
    """
    splits = [split_counts(y[source.rows], source.family) for source in sources]
    labels = np.arange(len(y)) if groups is None else groups.to_numpy()
    codes = [pd.factorize(labels[source.rows])[0] for source in sources]

    def chances(splits: Sequence[Split]) -> Array:
        return np.concatenate([split.chances(of) for split, of in zip(splits, codes, strict=True)])

    weights = chances(splits)
    fit = fit_sources(
        frame,
        y,
        sources,
        terms,
        offset,
        exact_nugget=True,
        priors=priors,
        weights=weights,
        search="rough",
    )
    # The random effects stay the first fit's. A field that followed the weights would sink, round
    # by round, until it explained every barren plot by itself.
    first, free = [left_out(fit, counts) for counts in fit.counts], fit.predict_mode(effects=[])
    for _ in range(_MOST_ROUNDS):
        change = fit.predict_mode(effects=[]) - free
        predicted = (
            replace(rows, counts=counts, mean=rows.mean + change[counts.source.rows])
            for rows, counts in zip(first, fit.counts, strict=True)
        )
        before, weights = weights, chances(list(map(Split.given, splits, predicted)))
        if np.abs(weights - before).mean() < _SETTLED:
            break
        fit = with_weights(fit, weights, "rough")
    return with_weights(fit, weights)


def fit_chance_of_full(
    frame: pd.DataFrame, full: Array, terms: Sequence[Term], priors: Priors
) -> Fit:
    """Fit the rows' chances of being a full list.

    Observers or sites that always give the same answer would mislead Laplace's method.
    """
    outcomes = [Source(slice(None), Binomial())]
    return fit_sources(frame, full, outcomes, terms, priors=priors, search="quick", propagate=True)


def short_mean(lists: Predictive, values: Array) -> float:
    """Return the mean over the short lists of a value for each row."""
    return float(np.average(values, weights=1 - lists.weights + 1e-12))


def split_counts(y: Array, family: Family) -> Split:
    """Split counts whose full lists follow a family with a lognormal rate.

    >>> from geotools.models.families import Poisson
    >>> lists = np.random.default_rng(1).poisson(20, 300)
    >>> round(split_counts(np.r_[lists, np.zeros(100)], Poisson()).share, 2)
    0.25
    """
    # SciPy's optimisers take as long to import as a small model takes to fit.
    from scipy.optimize import minimize

    values, which, times = np.unique(
        np.minimum(y, _LARGEST), return_inverse=True, return_counts=True
    )
    log_rates = np.arange(-8, np.log(values[-1] + 1) + 2, _STEP)
    edges = np.r_[-np.inf, log_rates[1:] - _STEP / 2, np.inf]
    given_rate = np.exp(
        family.log_density(values[:, None], log_rates, np.zeros(0))
        + family.constants(values)[:, None]
    )

    def parts(guess: Array) -> tuple[Array, Array]:
        share, empty, tail, level, spread = guess
        full = given_rate @ np.diff(special.ndtr((edges - level) / spread))
        longer = (1 - empty) * (1 - tail) * tail ** np.maximum(values - 1, 0)
        return share * np.where(values == 0, empty, longer), (1 - share) * full + 1e-100

    def loss(guess: Array) -> float:
        log_prior = -_SCEPTICISM * np.sqrt(len(y)) * guess[0]
        return -(times @ np.log(np.add(*parts(guess))) + log_prior) / len(y)

    empty = (0.0, 0.0) if family.least else (0.0, 1.0)
    bounds = [(0, 1 - 5 / (len(y) + 5)), empty, (0, _MOST_TAIL), (-8, 8), (0.1, _MOST_SPREAD)]
    starts = [[0.0, empty[1] / 2, 0.1, np.log(values[which].mean() + 1e-3), 0.6]]
    if (y > 2).any():
        level = np.log(values[which][y > 2]).mean()
        starts.append([0.9 * np.mean(y <= 2), empty[1] / 2, 0.1, level, 0.6])
    peaks = [
        minimize(loss, start, method="SLSQP", bounds=bounds, options={"ftol": 1e-11})
        for start in starts
    ]
    # Averaged, so that the answer does not jump where two peaks are about as high.
    heights = special.softmax([-len(y) * peak.fun / 2 for peak in peaks])
    shares = np.array([peak.x[0] for peak in peaks])
    shorts, fulls = np.swapaxes([parts(peak.x) for peak in peaks], 0, 1)
    share = float(heights @ shares)
    # Far above the pile no list is short, and a quadrature might miss the count's narrow peak.
    short = np.where(values < _LONGEST_SHORT, heights @ shorts / max(share, 1e-100), 0)
    return Split(share, short[which], (heights @ fulls / (1 - share))[which])
