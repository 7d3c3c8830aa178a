"""A model's priors as a function of its vector of parameters."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from geotools.core.errors import InputError, listing
from geotools.models.design import FreeColumns
from geotools.models.hyper import Array, Hyper
from geotools.models.priors import Normal, ParameterPrior, Priors


class LogPrior:
    """Each prior bears on one coefficient in the user's units, or on one hyperparameter's log."""

    def __init__(self, priors: Priors, free: FreeColumns, hypers: Sequence[Hyper]) -> None:
        names = [*free.names, *(hyper.name for hyper in hypers)]
        _check_names(priors, free, names)
        weak: list[ParameterPrior | None] = [None] * len(names)
        if priors.weak:
            slopes = [Normal(0.0, priors.effect_sd / spread) for spread in free.spreads]
            weak = [None, *slopes, *(hyper.weak for hyper in hypers)]
        chosen = [priors.named.get(name, usual) for name, usual in zip(names, weak, strict=True)]
        self._priors = [prior for prior in chosen if prior]
        has_prior = np.array([prior is not None for prior in chosen])
        self._rows = linalg.block_diag(free.to_user, np.eye(len(hypers)))[has_prior]

    def at(self, parameters: Array) -> tuple[float, Array, Array]:
        """Return the log density less its constant, its gradient, and minus its Hessian."""
        pairs = zip(self._priors, (self._rows @ parameters).tolist(), strict=True)
        value, slope, bend = np.reshape([prior.at(value) for prior, value in pairs], (-1, 3)).T
        return float(value.sum()), slope @ self._rows, (self._rows.T * bend) @ self._rows


def _check_names(priors: Priors, free: FreeColumns, names: list[str]) -> None:
    for name, prior in priors.named.items():
        if name in free.aliased:
            continue
        if name not in names:
            raise InputError(
                f"A prior names {name!r}, but the parameters are {listing(names, 30)}."
            )
        if isinstance(prior, Normal) != (name in free.names):
            suited = "a Normal" if name in free.names else "a LogNormal or an ExponentialSD"
            raise InputError(f"The prior of {name!r} must be {suited}.")
