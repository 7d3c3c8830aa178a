"""A first guess at a model of presences, so near the top that the engine has little left to do.

It is penalised quasi-likelihood (Breslow and Clayton 1993): each round fits the weighted linear
model that stands in for the binomial one. A round costs a fraction of a step of the engine.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from geotools.models.design import Design
from geotools.models.hyper import Array

_MOST_ROUNDS, _UPDATES_A_ROUND = 10, 4
# Twice the log likelihood that the last round may have gained.
_SETTLED = 2.0
# A row with hardly any weight would otherwise be thrown far past its place.
_LONGEST_MOVE = 3.0
# Holds a coefficient that has no finite estimate, as for a protocol that never has the species.
_RIDGE = 1e-3


class Guesser:
    """Guesses for any response, on a design whose effects are all smooths."""

    def __init__(self, design: Design) -> None:
        # Single precision is twice as fast, and enough for a guess.
        columns = np.hstack([design.free.matrix, design.weights.border], dtype=np.float32)
        self._columns = np.ascontiguousarray(columns.T)
        self._free = design.free.matrix.shape[1]
        self._owner = np.repeat(range(len(design.effects)), [e.prior.size for e in design.effects])
        hypers = [effect.hypers[0] for effect in design.effects]
        self._start, self._lower, self._upper = (
            np.array([[h.start, h.lower, h.upper] for h in hypers]).reshape(-1, 3).T
        )

    def guess(self, y: Array) -> tuple[Array, Array]:
        """Return the first free coefficients and the log variances."""
        variances, eta = self._start, logit((y + 2 * y.mean()) / 3)
        for _ in range(_MOST_ROUNDS):
            chance = expit(eta)
            weight = chance * (1 - chance)
            scaled = self._columns * np.sqrt(weight, dtype=np.float32)
            gram = (scaled @ scaled.T).astype(float)
            target = self._columns @ (weight * eta + y - chance).astype(np.float32)
            for _ in range(_UPDATES_A_ROUND):
                coefficients, variances = self._updated(gram, target, variances)
            move = coefficients.astype(np.float32) @ self._columns - eta
            if weight @ move**2 < _SETTLED and np.abs(move).max() < 2 * _LONGEST_MOVE:
                return coefficients[: self._free], np.log(variances)
            eta += np.clip(move, -_LONGEST_MOVE, _LONGEST_MOVE)
        # Rounds that do not settle say nothing, so the engine starts from a flat model.
        return logit([y.mean()]), np.log(self._start)

    def _updated(self, gram: Array, target: NDArray, variances: Array) -> tuple[Array, Array]:
        """Solve the linear model; a variance is then its effects' square per degree of freedom."""
        free, penalty = self._free, 1 / variances[self._owner]
        precision = gram + np.diag(np.r_[np.full(free, _RIDGE), penalty])
        coefficients = np.linalg.solve(precision, target)
        freedom = 1 - penalty * np.linalg.inv(precision[free:, free:]).diagonal()
        squares, used = (np.bincount(self._owner, v) for v in (coefficients[free:] ** 2, freedom))
        return coefficients, np.clip(squares / np.maximum(used, 1e-9), self._lower, self._upper)
