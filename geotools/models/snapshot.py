"""An optimum as plain values, from which it is built again to the last digit, with no search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.models.curvature import Curvature
from geotools.models.design import Design
from geotools.models.fields.term import FieldEffect
from geotools.models.hyper import Array
from geotools.models.laplace import Laplace, Problem
from geotools.models.priors import Priors
from geotools.models.propagation import Propagation
from geotools.models.sources import Source, Sources
from geotools.models.terms import Term


@dataclass(frozen=True)
class Snapshot:
    """The model, its rows, and where the search ended."""

    terms: Sequence[Term]
    sources: Sequence[Source]
    exact_nugget: bool
    priors: Priors
    frame: pd.DataFrame
    response: Array
    offset: Array
    row_weights: Array | None
    parameters: Array
    mode: Array
    # Each row's curvature when the posterior was last factorised.
    bends: Array
    # Under expectation propagation, each site's mean times its curvature.
    sites: Array | None
    # The log likelihood without its constant, and without the priors, whose defaults may change.
    value: float

    @classmethod
    def of(cls, optimum: Laplace) -> "Snapshot":
        problem, likelihood, at = optimum.problem, optimum.problem.likelihood, optimum.at
        return cls(
            _with_routes(problem.design),
            likelihood.sources,
            likelihood.is_exact,
            problem.priors,
            pd.DataFrame(problem.design.frame).reset_index(drop=True),
            problem.y,
            problem.offset,
            likelihood.weights,
            optimum.parameters,
            optimum.mode,
            optimum._weight,
            at.score + at.weight * optimum.eta if isinstance(optimum, Propagation) else None,
            optimum.value - optimum.log_prior,
        )

    @one_thread
    def optimum(self) -> Laplace:
        """Raises ``ValueError`` if the parts do not give the likelihood that they gave before."""
        likelihood = Sources(self.sources, self.exact_nugget, self.row_weights)
        design = Design(self.terms, self.frame)
        problem = Problem(design, self.response, self.offset, likelihood, priors=self.priors)
        with np.errstate(all="ignore"):
            kind = _ResumedLaplace if self.sites is None else _ResumedPropagation
            optimum = kind(problem, self.parameters, self)  # type: ignore[arg-type]
            if not np.isclose(optimum.value - optimum.log_prior, self.value, rtol=1e-7, atol=1e-3):
                raise ValueError("Its likelihood is not the one that was saved.")
        return optimum


def _with_routes(design: Design) -> list[Term]:
    """Name each field's solver, so that it stays the same whatever "auto" comes to choose."""
    settled: dict[int, Term] = {
        id(e.term): replace(e.term, solver="exact" if e.route == "exact" else "sparse")
        for e in design.effects
        if isinstance(e, FieldEffect)
    }
    return [settled.get(id(term), term) for term in design.terms]


class _ResumedLaplace(Laplace):
    def _find_mode(self, near: Any) -> None:
        if not isinstance(near, Snapshot):
            return super()._find_mode(near)
        self._move_to(near.mode)
        self._weight = near.bends
        self.curvature = Curvature(self.problem.design, *self._prior_values(), near.bends)


class _ResumedPropagation(Propagation):
    def _find_mode(self, near: Any) -> None:
        if not isinstance(near, Snapshot) or near.sites is None:
            return super()._find_mode(near)
        self._sweep(self._prior_values(), near.bends, near.sites)
