"""Chances from uncertain log odds."""

import numpy as np

from geotools.models.community.basis import Matrix


def mean_chance(log_odds: Matrix, variance: Matrix) -> Matrix:
    """Return the mean of a chance whose log odds are normal, to within about 0.02."""
    shrunk = log_odds - variance / 2 * np.tanh(log_odds / (2 + 0.8 * variance))
    return 1 / (1 + np.exp(-np.clip(shrunk, -25, 25)))
