"""The share of the surveyed sites that is occupied in each period, given what was seen there."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geotools.core.blas import one_thread
from geotools.models.hyper import Array, Indices
from geotools.models.occupancy.likelihood import odds_at
from geotools.models.occupancy.posterior import Posterior
from geotools.models.terms import indicators


@dataclass(frozen=True)
class Presence:
    # By period, with the doubt about both the parameters and each site's presence.
    share: Array
    covariance: Array
    # By site: the chance of absence in the first period and presence in the last, and the reverse.
    gained: Array
    lost: Array


@one_thread
def presence(posterior: Posterior, columns: sparse.csr_array, period: Indices) -> Presence:
    """Follow every site through every period, whether it was visited then or not.

    ``columns`` is X for each site in each period, site by site; ``period`` is each season's.
    """
    likelihood = posterior.likelihood
    surveys, coefficient_covariance = likelihood.surveys, posterior.coefficient_covariance
    sites = surveys.batches[-1].sites.stop
    periods, width = columns.shape[0] // sites, columns.shape[1]
    log_odds = (columns @ likelihood.beta).reshape(sites, periods).T
    # How each period's count moves with the coefficients, and its covariance given them.
    jacobian = np.zeros((periods, len(coefficient_covariance)))
    covariance = np.zeros((periods, periods))
    mean, doubt, turnover = np.zeros((periods, sites)), np.zeros((periods, sites)), []
    for batch, at in zip(surveys.batches, likelihood.batches, strict=True):
        chance = odds_at(log_odds[:, batch.sites], at.nodes)
        chance /= 1 + chance
        chance[period[batch.seasons], batch.site] = at.present
        first, last = chance[0], chance[-1]
        turnover.append(np.vecdot([(1 - first) * last, first * (1 - last)], at.weight))
        mean[:, batch.sites] = np.vecdot(chance, at.weight)
        doubt[:, batch.sites] = np.vecdot(chance * (1 - chance), at.weight)
        chance -= mean[:, batch.sites, None]
        weighted = (chance * at.weight).reshape(periods, -1)
        covariance += weighted @ chance.reshape(periods, -1).T
        jacobian += weighted @ likelihood.scores(batch, at).reshape(jacobian.shape[1], -1).T
    of_row = np.tile(np.arange(periods), sites)
    jacobian[:, :width] += _sums(columns, of_row, doubt.T.ravel(), periods)
    jacobian[:, width : surveys.columns] += _sums(
        likelihood.history_gradient, period, doubt[period, surveys.site], periods
    )
    covariance += np.diag(doubt.sum(axis=1)) + jacobian @ coefficient_covariance @ jacobian.T
    return Presence(mean.mean(axis=1), covariance / sites**2, *np.concatenate(turnover, axis=1))


def _sums(matrix: sparse.csr_array, period: Indices, weight: Array, periods: int) -> Array:
    return (indicators(period, periods, weight).T @ matrix).toarray()
