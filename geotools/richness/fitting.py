"""What the sampling, richness and fusion models share: terms, the fit, its checks and summary."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import FitError, listing
from geotools.models import checks, mcml
from geotools.models.fields.correlation import PRACTICAL_RANGE, Kind
from geotools.models.fields.term import Field, FieldEffect, Solver
from geotools.models.fitted import Fit
from geotools.models.hyper import Array
from geotools.models.mixture import fit_full_lists
from geotools.models.model import fit_sources
from geotools.models.priors import Priors
from geotools.models.residuals import Predictive, left_out
from geotools.models.sources import Source
from geotools.models.terms import Factor, Linear, Term

# The columns that hold a row's place in ground metres. Users' names never start with a space.
X, Y = " x", " y"


@dataclass(frozen=True)
class Settings:
    """How a spatial model is fitted; the values are those of the tools' options."""

    field: str
    solver: str = "auto"
    method: str = "laplace"
    priors: str = "weak"
    seed: int = 1

    @property
    def has_priors(self) -> bool:
        """Without them, the models are the paper's own, fitted as glmmTMB fits them."""
        return self.priors != "none"

    def field_terms(self, **details: Any) -> list[Term]:
        kind, solver = cast(Kind, self.field), cast(Solver, self.solver)
        return [] if self.field == "none" else [Field(X, Y, kind, solver, **details)]


@dataclass
class CheckedFit:
    """A fitted spatial model, and all that is to be said of it."""

    fit: Fit
    settings: Settings
    frame: pd.DataFrame
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    monte_carlo: dict[str, Any] | None = None

    @cached_property
    def residuals(self) -> list[Predictive]:
        """Each source's counts, as the other rows predict them."""
        return [left_out(self.fit, counts) for counts in self.fit.counts]

    @property
    def fields(self) -> list[FieldEffect]:
        return self.fit.fields

    @property
    def method(self) -> str:
        is_propagated = self.fit.is_propagated and not self.monte_carlo
        return "propagation" if is_propagated else self.settings.method

    def summary(self) -> dict[str, Any]:
        hypers = dict(self.fit.hyperparameters)
        for effect in self.fields:
            scale = hypers[f"{effect.term.prefix}scale"]
            hypers[f"{effect.term.prefix}practical_range"] = scale.times(
                PRACTICAL_RANGE[effect.term.kind]
            )
        return {
            "coefficients": self.fit.coefficients,
            "hyperparameters": hypers,
            "log_likelihood": self.fit.log_likelihood,
            "observations": len(self.frame),
            "dropped_columns": self.fit.aliased,
            "family": self.fit.counts[0].source.family.name,
            "field": self.settings.field,
            "route": self.fields[0].route if self.fields else None,
            "method": self.method,
            "priors": self.settings.priors,
            **({"monte_carlo": self.monte_carlo} if self.monte_carlo else {}),
        }


def covariate_terms(frame: pd.DataFrame, columns: Sequence[str]) -> list[Term]:
    """Return a slope for each column of numbers, and a factor for each of text."""
    numeric = pd.api.types.is_numeric_dtype
    return [Linear(column) if numeric(frame[column]) else Factor(column) for column in columns]


def with_exact_shares(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Make rounded shares sum to exactly 1, or 100, so that the fit leaves out the last of them.

    Otherwise their effects would be told apart by the rounding errors alone.

    >>> shares = pd.DataFrame({"a": [33, 50, 10], "b": [33, 20, 70], "c": [33, 31, 20]})
    >>> with_exact_shares(shares, ["a", "b", "c"])["c"].tolist()
    [34.0, 30.0, 20.0]
    """
    values = frame[list(columns)].to_numpy(float)
    least, most = values.min(axis=0), values.max(axis=0)
    for whole in (1, 100):
        parts = np.flatnonzero((least >= 0) & (most <= whole) & (most > least))
        shares = parts[np.linalg.lstsq(values[:, parts], np.full(len(frame), whole))[0] > 0.5]
        rounding = 0.005 * whole * len(shares)
        if len(shares) > 1 and np.abs(values[:, shares].sum(axis=1) - whole).max() <= rounding:
            return frame.assign(**{columns[shares[-1]]: whole - values[:, shares[:-1]].sum(axis=1)})
    return frame


def in_fixed_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by their values, so that no digit of a result depends on the input's order."""
    return frame.sort_values([Y, X, *frame.columns.drop([Y, X])], ignore_index=True)


def fit_and_check(
    frame: pd.DataFrame,
    y: Array,
    offset: Array,
    sources: Sequence[Source],
    terms: Sequence[Term],
    priors: Priors,
    settings: Settings,
    too_spread: str,
    has_casual: bool = False,
    of_cells: bool = False,
    habits: pd.Series | None = None,
) -> CheckedFit:
    """Fit a model of complete rows. ``too_spread`` is what to try if it is overdispersed.

    With ``has_casual`` it is of the full lists among the counts, and ``habits`` names who made
    each. Without priors, a model ``of_cells`` takes the field's variance and scale as known in its
    coefficients' standard errors, as mgcv does.
    """
    frame = with_exact_shares(frame, [term.column for term in terms if isinstance(term, Linear)])
    if not settings.has_priors:
        fit = fit_sources(frame, y, sources, terms, offset, of_cells)
    elif has_casual:
        fit = fit_full_lists(frame, y, sources, terms, offset, priors, habits)
    else:
        # Under a large nugget, Laplace's method would take part of the field for nugget.
        fit = fit_sources(frame, y, sources, terms, offset, exact_nugget=True, priors=priors)
    _require_bounds(fit)
    fit_checks = [checks.convergence(fit), checks.curvature(fit)]
    monte_carlo = None
    if settings.method == "mcml":
        refinement = mcml.refine(fit, np.random.default_rng(settings.seed))
        fit, monte_carlo = refinement.fit, {"draws": refinement.draws, "error": refinement.errors}
    else:
        fit_checks.append(checks.laplace_accuracy(fit))
    model = CheckedFit(fit, settings, frame, monte_carlo=monte_carlo)
    residuals = model.residuals
    pearson = np.concatenate([source.pearson() for source in residuals])
    model.checks = [
        *fit_checks,
        checks.variances(fit),
        *(checks.field_range(fit, effect) for effect in model.fields),
        *(checks.dispersion(source, too_spread) for source in residuals),
        checks.residual_autocorrelation(pearson, frame[[X, Y]].to_numpy()),
    ]
    if fit.aliased:
        model.notes.append(
            f"Left out {listing(fit.aliased)}: constant in the data, or fixed by the other terms."
        )
    return model


def _require_bounds(fit: Fit) -> None:
    if covariates := [name for name in fit.unbounded if name != "intercept"]:
        raise FitError(
            f"The data put no bound on the effect of {listing(covariates)}: too few counts fall "
            "where it varies. Leave it out of the model, or merge it with another."
        )
    if fit.unbounded:
        raise FitError(
            "The counts are too few or too alike to estimate their level. Pool them on a coarser "
            "grid, or use fewer covariates."
        )
