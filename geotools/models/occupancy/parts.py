"""One part of an occupancy model, presence or detection, as a formula states it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.core.errors import InputError
from geotools.models.design import FreeColumns
from geotools.models.effect_priors import Independent
from geotools.models.hyper import Array, Hyper
from geotools.models.log_prior import LogPrior
from geotools.models.occupancy.posterior import Density, Predictor, centred_normal
from geotools.models.priors import Priors
from geotools.models.terms import Effect, Grouped, Term

_MOST_COLUMNS = 1000


class Columns:
    """The free columns, then those of the smooths, which together make a prediction."""

    def __init__(self, terms: Sequence[Term], frame: pd.DataFrame) -> None:
        parts = [term.parts(frame) for term in terms]
        self.free = FreeColumns([group for part in parts for group in part.columns], frame)
        self.smooths = [effect for part in parts for effect in part.effects]
        if not all(isinstance(effect.prior, Independent) for effect in self.smooths):
            raise InputError(
                "An occupancy model takes covariates, factors, s() and (1 | group), and no field() "
                "or rw(). For a change over time, use s(year) or C(year)."
            )

    def at(self, frame: pd.DataFrame) -> Array:
        smooths = (sparse.csr_array(effect.at(frame, 1.0)[0]).toarray() for effect in self.smooths)
        return np.hstack([self.free.at(frame), *smooths])


class Part:
    """A formula's terms on their rows. The groups' parameters follow those of ``columns``."""

    def __init__(self, terms: Sequence[Term], frame: pd.DataFrame, priors: Priors) -> None:
        grouped = [term for term in terms if isinstance(term, Grouped)]
        if any(len(term.reads) > 1 for term in grouped):
            raise InputError("An occupancy model takes (1 | group), but no grouped slope.")
        self.terms = [term for term in terms if term not in grouped]
        self.frame = frame[list(dict.fromkeys(name for term in self.terms for name in term.reads))]
        self.columns, self._priors = Columns(self.terms, frame), priors
        self.groups = [effect for term in grouped for effect in term.parts(frame).effects]
        hypers = [effect.hypers[0] for effect in (*self.columns.smooths, *self.groups)]
        # This also refuses a prior that names no parameter.
        LogPrior(priors, self.columns.free, hypers)

    def variance(self, effect: Effect) -> Hyper:
        hyper = effect.hypers[0]
        prior = self._priors.named.get(hyper.name, hyper.weak if self._priors.weak else None)
        return replace(hyper, weak=prior)

    def stated(self, groups: Sequence[Effect]) -> tuple[sparse.csr_array, Predictor]:
        """Return the matrix and the predictor, with these of the grouped effects."""
        free, effects = self.columns.free, [*self.columns.smooths, *groups]
        designs = [sparse.csr_array(each) for each in (free.matrix, *(e.design for e in effects))]
        matrix = sparse.hstack(designs, format="csr")
        if matrix.shape[1] > _MOST_COLUMNS:
            raise InputError(
                f"A formula has {matrix.shape[1]:,} coefficients and groups, and the limit is "
                f"{_MOST_COLUMNS:,}. Leave out the effect with the most groups."
            )
        ends = np.cumsum([design.shape[1] for design in designs])
        fixed, *bases = np.split(np.eye(matrix.shape[1]), ends[:-1], axis=1)
        random = list(zip(bases, map(self.variance, effects), strict=True))
        return matrix, Predictor(fixed, self._free_prior, random)

    def _free_prior(self, values: Array) -> Density:
        free, priors = self.columns.free, self._priors
        named = {name: prior for name, prior in priors.named.items() if name in free.names}
        value, slope, bend = LogPrior(replace(priors, named=named), free, []).at(values)
        if not priors.weak or "intercept" in named:
            return value, slope, bend
        # Presence everywhere often fits best, and would send the intercept to infinity.
        sds = [priors.effect_sd, *[np.inf] * (len(values) - 1)]
        level, level_slope, level_bend = centred_normal(sds)(values)
        return value + level, slope + level_slope, bend + level_bend
