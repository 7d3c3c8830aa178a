"""The posterior of a logit whose yes or no was seen."""

import numpy as np
from scipy import special

from geotools.models.hyper import Array

# The trapezoid rule keeps twelve digits with this step, on the logit's scale and on the normal's.
_STEP = 0.7


def chance_site(y: Array, mean: Array, variance: Array) -> tuple[Array, Array, Array]:
    """As ``CountedRate.site``, for an outcome from 0 to 1 and a normal prior of its logit.

    >>> chance_site(np.ones(1), np.zeros(1), np.full(1, 9.0))[0].round(6)
    array([-0.693147])
    """
    spread = np.sqrt(variance)
    step = _STEP / max(1, spread.max())
    totals = np.zeros((3, len(y)))
    for score in step * np.arange(-7 // step, 7 // step + 1):
        logit = mean + spread * score
        log_chance = special.log_expit(logit)
        chance, mass = np.exp(log_chance), np.exp(log_chance - (1 - y) * logit - score**2 / 2)
        totals[0] += mass
        totals[1] += mass * (y - chance)
        totals[2] += mass * ((y - chance) ** 2 - chance * (1 - chance))
    # The first two derivatives of the outcome's log chance in the prior's mean.
    slope = totals[1] / totals[0]
    bend = totals[2] / totals[0] - slope**2
    weight = np.maximum(-bend / (1 + variance * bend), 1e-12)
    log_chance = np.log(totals[0] * step / np.sqrt(2 * np.pi))
    return log_chance, weight, slope + weight * (mean + variance * slope)
