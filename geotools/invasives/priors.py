"""What simulated invasions teach about the coefficients, and how far to rely on it.

A scheme is taken to be of one of five kinds. Around each find, people on the lookout make
mistakes, which swamp real sightings of a species that is *seldom seen* and not those of one that
is *often seen*. In an *unwatched* scheme nobody does. A *vague* one is like none of the
simulations, and in the last, place and date say *nothing* of whether a sighting is real.
"""

import numpy as np
from scipy.special import softmax

from geotools.invasives.globe import Array, Mask
from geotools.invasives.regression import fit_logistic

# A row for each simulated kind, as ``python -m benchmarks.invasives_prior`` prints them.
FORESIGHT = np.array(
    [
        [-2.16, 0.3, 0.98, -0.78, -1.03, 0.26, -0.7, 1.3],
        [-1.53, 0.06, 1.11, -1.09, -1.79, 0.97, -0.72, 1.31],
        [-1.56, -0.51, 0.83, -0.24, -2.36, 0.4, -1.34, 1.26],
    ]
)
HINDSIGHT = np.array(
    [
        [-3.67, -0.11, 0.6, 0.09, -1.29, 0.63, -0.69, 1.15],
        [-4.15, -0.26, 0.75, 0.07, -2.18, 1.29, -0.71, 0.98],
        [-3.88, -0.61, 0.73, 0.71, -2.78, 0.41, -1.16, 1.09],
    ]
)
# The prior matters only while finds are few, and they stay few where the species is seldom seen.
_SHARES = np.array([0.85, 0.09, 0.045, 0.013, 0.002])
# The standard deviations of the vague kind's coefficients, and each kind's as a share of those.
_VAGUE = np.array([2, 0.7, 0.5, 0.5, 1, 0.5, 0.5, 0.5])
_WIDTHS = (0.05, 0.05, 0.15, 1, np.array([1, *[0.1] * 7]))
# What is left of the simulations' coefficients in a scheme with no pattern: enough for an order.
_TRACE = 0.05


def learn_coefficients(terms: Array, confirmed: Mask, simulated: Array, offset: float) -> Array:
    """Average the fits under each kind's prior, by how well each foretold the verdicts."""
    means = [*simulated, simulated.mean(axis=0), _TRACE * simulated.mean(axis=0)]
    # Products with a long and narrow table are quicker when each column lies together.
    terms = np.asfortranarray(terms)
    fits = [
        fit_logistic(terms, confirmed, mean, width * _VAGUE, offset)
        for mean, width in zip(means, _WIDTHS, strict=True)
    ]
    coefficients, log_evidence = zip(*fits, strict=True)
    return softmax(np.log(_SHARES) + log_evidence) @ coefficients
