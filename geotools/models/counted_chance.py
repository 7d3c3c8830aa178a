"""The posterior of a logit whose yes or no was seen."""

import numpy as np
from scipy import special

from geotools.models.hyper import Array

# The trapezoid rule keeps twelve digits with this step, on the logit's scale and on the normal's.
_STEP = 0.7


def chance_site(y: Array, mean: Array, variance: Array) -> tuple[Array, Array, Array]:
    """As ``CountedRate.site``, for an outcome of 0 or 1 and a normal prior of its logit.

    >>> chance_site(np.ones(1), np.zeros(1), np.full(1, 9.0))[0].round(6)
    array([-0.693147])
    """
    sign, spread = 2 * y - 1, np.sqrt(variance)
    step = _STEP / max(1, spread.max())
    totals = np.zeros((3, len(y)))
    for score in step * np.arange(-8 // step, 8 // step + 1):
        seen = special.expit(sign * (mean + spread * score))
        mass = seen * np.exp(-(score**2) / 2)
        totals += mass * np.array([np.ones_like(seen), 1 - seen, (1 - seen) * (1 - 2 * seen)])
    # The first two derivatives of the outcome's log chance in the prior's mean.
    slope = sign * totals[1] / totals[0]
    bend = totals[2] / totals[0] - slope**2
    weight = np.maximum(-bend / (1 + variance * bend), 1e-12)
    log_chance = np.log(totals[0] * step / np.sqrt(2 * np.pi))
    return log_chance, weight, slope + weight * (mean + variance * slope)
