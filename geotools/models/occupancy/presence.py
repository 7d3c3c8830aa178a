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
    # By site: the chance of presence in the last period.
    latest: Array


@one_thread
def presence(posterior: Posterior, columns: sparse.csr_array, period: Indices) -> Presence:
    """Follow every site through every period, whether it was visited then or not.

    ``columns`` is X for each site in each period, site by site; ``period`` is each season's.
    """
    likelihood = posterior.likelihood
    surveys, coefficient_covariance = likelihood.surveys, posterior.coefficient_covariance
    sites, (beta, gamma) = surveys.site.max() + 1, surveys.parts
    log_odds = (columns @ likelihood.coefficients[beta]).reshape(sites, -1)
    periods = log_odds.shape[1]
    # How each period's count moves with the coefficients, and its covariance given them.
    jacobian = np.zeros((periods, len(coefficient_covariance)))
    covariance = np.zeros((periods, periods))
    (mean, doubt), (gained, lost) = np.zeros((2, sites, periods)), np.zeros((2, sites))
    for batch, at in zip(surveys.batches, likelihood.batches, strict=True):
        chance = odds_at(log_odds[batch.sites], at.nodes)
        chance /= 1 + chance
        chance[np.arange(len(chance))[:, None], period[batch.seasons]] = at.present
        ends = chance[:, [0, -1]]
        lost[batch.sites], gained[batch.sites] = at.mean(ends * (1 - ends[:, ::-1])).T
        expected, weighted = at.mean(chance), chance * at.weight
        mean[batch.sites], doubt[batch.sites] = expected, expected - np.vecdot(weighted, chance)
        covariance += np.tensordot(weighted, chance, ([0, 2], [0, 2])) - expected.T @ expected
        for place, rows, multipliers in likelihood.scores(batch, at):
            together = weighted @ (multipliers - at.mean(multipliers)[..., None]).mT
            jacobian[:, place] += np.tensordot(together, rows, ([0, 2], [0, 1]))
    of_row = np.tile(np.arange(periods), sites)
    jacobian[:, beta] += (indicators(of_row, periods, doubt.ravel()).T @ columns).toarray()
    visited = indicators(period, periods, doubt[surveys.site, period])
    jacobian[:, gamma] += (visited.T @ likelihood.history_gradient).toarray()
    covariance += np.diag(doubt.sum(axis=0)) + jacobian @ coefficient_covariance @ jacobian.T
    return Presence(mean.mean(axis=0), covariance / sites**2, gained, lost, mean[:, -1].copy())
