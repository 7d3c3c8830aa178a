"""The engine's fit from a good first guess, and on matrices that many species can share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.models.design import Design, stacked
from geotools.models.families import Binomial, Family
from geotools.models.fitted import Fit
from geotools.models.model import fit_design
from geotools.models.terms import Term
from geotools.observers.starting_values import Guesser

# Log likelihood that may be left to gain. A model that only predicts can stop sooner: its last
# steps would flatten splines that are flat already.
_PREDICTING = 0.05
# First guesses, as shares of the engine's: observers differ far more in level than in slope.
_USUAL_SHARES = {"observer": 1.0, "observer_hours": 0.1}


def fit_counts(
    lists: pd.DataFrame, counts: ArrayLike, family: Family, terms: Sequence[Term]
) -> Fit:
    """Fit counts, starting from a regression of their logs."""
    y, design = np.asarray(counts, float), Design(terms, lists)
    # The engine's columns are orthonormal, so this is least squares.
    guess = np.log(y + 0.5) @ design.free.matrix / len(y)
    variances = [e.hypers[0].start * _USUAL_SHARES.get(e.name, 0.3) for e in design.effects]
    return fit_design(design, y, family, guess, np.log(variances))


class PresenceModel:
    """The engine's matrices for the training and the test lists, built once for all species."""

    def __init__(self, terms: Sequence[Term], training: pd.DataFrame, test: pd.DataFrame) -> None:
        self._design = design = Design(terms, training)
        self._guesser = Guesser(design)
        self._test_columns = design.free.at(test)
        self._test_weights = stacked([e.at(test, 0.0)[0] for e in design.effects], len(test))

    def fit(self, found: NDArray[np.bool_]) -> Fit:
        y = found.astype(float)
        return fit_design(self._design, y, Binomial(), *self._guesser.guess(y), _PREDICTING)

    def test_logits(self, fit: Fit) -> NDArray[np.float64]:
        free = self._test_columns @ fit.optimum.parameters[: fit.problem.free]
        return free + self._test_weights.times(fit.optimum.mode)
