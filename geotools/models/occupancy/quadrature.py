"""Nodes for integrating over a site's normal effect on the log odds of presence.

Laplace's method and Gauss-Hermite rules both take the effect's posterior for a bell. With a large
variance it is a wide normal cut off by a steep step. The trapezoid rule has no such trouble: its
error falls exponentially once the nodes resolve both, so we put them densely on the step.
"""

import numpy as np

from geotools.models.hyper import Array

# In standard deviations of the effect.
_REACH, _WIDEST_GAP = 6.5, 0.9
_FASTEST_WIDENING = 0.35


def site_effect_nodes(sd: float, log_odds: Array) -> tuple[Array, Array]:
    """Return nodes and the logs of their weights, given log odds as sites by seasons.

    >>> nodes, log_weights = site_effect_nodes(6.0, np.array([[-2.0, 1.0]]))
    >>> round(float(np.exp(log_weights) @ nodes**2), 3)
    36.0
    """
    low, high = np.clip([-log_odds.max(), -log_odds.min()], -_REACH * sd, _REACH * sd)
    gap = min(1.8, 3.2 / np.sqrt(_seasons_on_one_step(log_odds)))
    centre, widening = (low + high) / 2, gap / max((high - low) / 2, gap / _FASTEST_WIDENING)

    def count_and_density(effect: Array) -> tuple[Array, Array]:
        """Return how many nodes lie below an effect, up to a constant, and its derivative."""
        away = widening * (effect - centre)
        count = effect / (_WIDEST_GAP * sd) + np.arcsinh(away / gap) / widening
        return count, 1 / (_WIDEST_GAP * sd) + 1 / np.hypot(gap, away)

    table = np.linspace(-_REACH * sd, _REACH * sd, 400)
    counts = count_and_density(table)[0]
    wanted = np.arange(np.ceil(counts[0]), counts[-1])
    nodes = np.interp(wanted, counts, table)
    for _ in range(2):
        count, density = count_and_density(nodes)
        nodes = nodes - (count - wanted) / density
    log_weights = -((nodes / sd) ** 2) / 2 - np.log(density)
    return nodes, log_weights - np.logaddexp.reduce(log_weights)


def _seasons_on_one_step(log_odds: Array) -> float:
    """Return the most that a site's seasons can narrow its posterior, counted in even bets.

    A season tells of the effect only where its chance is far from 0 and 1. A steep trend draws
    the seasons' steps apart, and few of them then count at any one effect.
    """
    apart = (log_odds[:, :, None] - log_odds[:, None]).clip(-50, 50)
    return float(np.sum(2 / (1 + np.cosh(apart)), axis=2).max())
