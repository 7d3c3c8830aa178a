"""Two occupancy models of lists: sparta's, and one that wastes less of the records."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit

from geotools.models.fitted import Z95
from geotools.models.hyper import Array, Hyper, Indices
from geotools.models.occupancy.likelihood import Surveys
from geotools.models.occupancy.posterior import (
    Predictor,
    Statement,
    centred_normal,
    find_posterior,
)
from geotools.models.occupancy.presence import presence
from geotools.models.priors import ExponentialSD, ParameterPrior
from geotools.models.terms import indicators
from geotools.species.trends.periods import History
from geotools.species.trends.series import Series, growth_rate
from geotools.species.visits import UNKNOWN


@dataclass(frozen=True)
class ListOccupancy:
    history: History
    model: Statement
    # The columns of occupancy for every site in every period.
    columns: sparse.csr_array

    def __call__(self, species: int) -> Series:
        detected = np.zeros(len(self.history.visits), bool)
        detected[self.history.visits_listing(species)] = True
        posterior = find_posterior(self.model, detected, tolerance=0.01)
        found = presence(posterior, self.columns, self.history.season_period)
        slope, gradient = growth_rate(self.history.years, found.share)
        share = found.share.clip(1e-9, 1 - 1e-9)
        reach = Z95 * np.sqrt(found.covariance.diagonal()) / (share * (1 - share))
        lower, upper = expit(logit(share) + np.outer([-1, 1], reach))
        return Series(
            slope,
            math.sqrt(gradient @ found.covariance @ gradient),
            {"occupancy": found.share, "lower": lower, "upper": upper},
            found.share,
            found.gained,
            found.lost,
            found.latest,
        )


def trend_model(history: History) -> ListOccupancy:
    """State the default model, whose priors are on the log odds of the average site."""
    count, years, length = len(history.periods), history.years, history.visits.length
    elapsed = (years - years.mean()) / np.ptp(years)
    line = np.column_stack([np.ones(count), elapsed])
    walk = _random_walk(years)
    bends = walk - line @ np.linalg.lstsq(line, walk)[0]
    site = history.season_site[history.season]
    # Late sites may differ from early ones. Only the first visit may tell which a site is, since
    # people return to where they found things.
    joined = elapsed[history.season_period[np.diff(history.season_site, prepend=-1) > 0]]
    popularity = np.log(np.bincount(site))
    repeats = popularity - np.log(np.bincount(history.season_site))
    richness = _usual_list_length(history, site)
    of_site = _centred(np.column_stack([joined, richness, repeats]))
    occupancy = Predictor(
        linalg.block_diag(line, np.eye(3)),
        centred_normal([3.0, 2.0, 1.0, 0.5, 0.5]),
        [(_padded(bends, 3), _variance("occupancy_steps", 0.05, ExponentialSD(0.05)))],
    )
    # A list's length tells less of the search where lists are always long, or people go often.
    effort = _centred(
        np.column_stack([np.log(length), length == 1, richness[site], popularity[site]])
    )
    season = _time_of_year(history.visits.day)
    of_visit = np.hstack([effort, season])
    good_years = _padded(np.eye(count), of_visit.shape[1])
    random = [(good_years, _variance("good_years", 0.1, ExponentialSD(0.1)))]
    if season.size:
        harmonics = np.eye(len(good_years))[:, -season.shape[1] :]
        random.append((harmonics, _variance("time_of_year", 0.3, ExponentialSD(0.5))))
    fixed = _padded(linalg.block_diag(line, np.eye(4)), season.shape[1])
    detection = Predictor(fixed, centred_normal([1.5, 0.3, 1.0, 1.0, 0.5, 0.5]), random)
    surveys, columns = _surveys(history, of_site, of_visit)
    sites = _variance("sites", 3.0, ExponentialSD(5.0))
    model = Statement(surveys, occupancy, detection, sites, averaged=True)
    return ListOccupancy(history, model, columns)


def _usual_list_length(history: History, site: Indices) -> Array:
    """Return how much longer each site's lists are than others of their period, as a z-score."""
    length, period = np.log(history.visits.length), history.period
    length -= (np.bincount(period, length) / np.bincount(period))[period]
    usual = np.bincount(site, length) / (np.bincount(site) + 1)
    return usual / max(usual.std(), 0.01)


def sparta_model(history: History) -> ListOccupancy:
    """State the random-walk model of Outhwaite et al. (2018), with its published priors."""
    count, length, prior = len(history.periods), history.visits.length, _HalfCauchySD()
    occupancy = Predictor(
        np.ones((count, 1)),
        centred_normal([1000**0.5]),
        [(_random_walk(history.periods.first), _variance("occupancy_steps", 0.3, prior))],
    )
    detection = Predictor(
        linalg.block_diag(np.ones((count, 1)), np.eye(2)),
        centred_normal([10.0] * 3),
        [(_padded(np.eye(count), 2), _variance("good_years", 0.3, prior))],
    )
    classes = np.column_stack([(length > 1) & (length < 4), length >= 4])
    surveys, columns = _surveys(history, np.zeros((len(history.cells), 0)), classes.astype(float))
    model = Statement(surveys, occupancy, detection, _variance("sites", 3.0, prior))
    return ListOccupancy(history, model, columns)


class _HalfCauchySD(ParameterPrior):
    """For a variance whose square root is half-Cauchy with scale 1."""

    def at(self, value: float) -> tuple[float, float, float]:
        share = float(expit(value))
        return value / 2 - float(np.logaddexp(0, value)), 0.5 - share, share * (1 - share)


def _variance(name: str, start_sd: float, prior: ParameterPrior) -> Hyper:
    return Hyper(name, start_sd**2, 1e-5, 2500.0, prior)


def _surveys(history: History, of_site: Array, of_visit: Array) -> tuple[Surveys, sparse.csr_array]:
    """Give each part a column for each period, then these. Also return X for all site-periods."""
    count = len(history.periods)

    def with_periods(period: Indices, columns: Array) -> sparse.csr_array:
        return sparse.hstack([indicators(period, count), sparse.csr_array(columns)], format="csr")

    every = with_periods(np.tile(np.arange(count), len(of_site)), np.repeat(of_site, count, axis=0))
    visited = every[history.season_site * count + history.season_period]
    detection = with_periods(history.period, of_visit)
    return Surveys(history.season_site, history.season, visited, detection), every


def _random_walk(years: Array | Indices) -> Array:
    """Return the basis of a walk from 0, whose steps have a variance of 1 for each year."""
    return np.tri(len(years))[:, 1:] * np.sqrt(np.diff(years))


def _time_of_year(day: np.ndarray) -> Array:
    """Return two harmonics of the day, and a column for visits without one. None if all lack it."""
    dated = day != UNKNOWN
    if not dated.any():
        return np.zeros((len(day), 0))
    angle = 2 * np.pi * np.outer(day, [1, 2]) / 365.25
    waves = np.hstack([np.sin(angle), np.cos(angle)]) * [1, 0.5, 1, 0.5]
    waves = (waves - waves[dated].mean(axis=0)) * dated[:, None]
    return waves if dated.all() else np.column_stack([waves, ~dated])


def _centred(columns: Array) -> Array:
    return columns - columns.mean(axis=0)


def _padded(basis: Array, rows: int) -> Array:
    return np.pad(basis, [(0, rows), (0, 0)])
