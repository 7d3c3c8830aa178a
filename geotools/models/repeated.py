"""Quick fits of many responses to the same rows, whose matrices are built once."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geotools.models.design import Design
from geotools.models.families import Binomial, Family
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.model import fit_design
from geotools.models.priors import NO_PRIORS, Priors
from geotools.models.terms import Term


class Prepared:
    """Terms bound to rows. Its fits take their standard errors from the average information."""

    def __init__(
        self, frame: pd.DataFrame, family: Family, terms: Sequence[Term], priors: Priors = NO_PRIORS
    ) -> None:
        self._design, self._family, self._priors = Design(terms, frame), family, priors

    def __reduce__(self) -> tuple[Any, ...]:
        return Prepared, (self._design.frame, self._family, self._design.terms, self._priors)

    def fit(
        self,
        response: ArrayLike,
        start: Fit | Mapping[str, float] | None = None,
        hold: bool = False,
        tolerance: float = 1e-3,
    ) -> Fit:
        """Fit one response, until less than ``tolerance`` of log likelihood is to gain.

        The search begins at the estimates of ``start``, a like model of any rows, taken by name.
        It may also be a dict of some variances and scales.
        With ``hold``, the variances and scales of the effects stay at those estimates.
        """
        y, design = np.asarray(response, float), self._design
        known = _hyperparameters(start) if isinstance(start, Fit) else dict(start or {})
        if hold:
            design = _held(design, known)
        hypers = [*(h for effect in design.effects for h in effect.hypers), *self._family.hypers]
        values = [np.clip(known.get(h.name, h.start), h.lower, h.upper) for h in hypers]
        guess = self._carried(start) if isinstance(start, Fit) else self._guess(y)
        return fit_design(design, y, self._family, guess, np.log(values), tolerance, self._priors)

    def _guess(self, y: Array) -> Array:
        if isinstance(self._family, Binomial):
            with np.errstate(divide="ignore"):
                return np.atleast_1d(self._family.link(y.mean()))
        # The columns are orthonormal, so this is least squares.
        return self._family.link(y + 0.5) @ self._design.free.matrix / len(y)

    def _carried(self, start: Fit) -> Array:
        free, known = self._design.free, start.coefficients
        values = [known[name].estimate if name in known else 0.0 for name in free.names]
        return np.linalg.solve(free.to_user, values)


def _hyperparameters(fit: Fit) -> dict[str, float]:
    values = np.exp(fit.optimum.parameters[fit.problem.free :]).tolist()
    return {hyper.name: value for hyper, value in zip(fit.problem.hypers, values, strict=True)}


def _held(design: Design, values: dict[str, float]) -> Design:
    held = copy(design)
    held.effects = [copy(effect) for effect in design.effects]
    for effect in held.effects:
        effect.hypers = tuple(
            replace(h, lower=values[h.name], upper=values[h.name]) if h.name in values else h
            for h in effect.hypers
        )
    return held
