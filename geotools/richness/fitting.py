"""What the sampling, richness and fusion models share: terms, the fit, its checks and summary."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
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
from geotools.models.model import fit_sources
from geotools.models.propagation import Propagation
from geotools.models.residuals import Predictive, left_out
from geotools.models.sources import Source
from geotools.models.terms import Factor, Linear, Term
from geotools.models.validation import Validation, cross_validate
from geotools.richness.level import fit_at_level

# The columns that hold a row's place in ground metres. Users' names never start with a space.
X, Y = " x", " y"


class UnboundedError(FitError):
    """Some coefficients have no finite estimate."""

    def __init__(self, names: list[str]) -> None:
        covariates = [name for name in names if name != "intercept"]
        super().__init__(
            f"The data put no bound on the effect of {listing(covariates)}: too few counts fall "
            "where it varies. Leave it out of the model, or merge it with another."
            if covariates
            else "The counts are too few or too alike to estimate their level. Pool them on a "
            "coarser grid, or use fewer covariates."
        )
        self.covariates = covariates


@dataclass(frozen=True)
class Settings:
    """How a spatial model is fitted; the values are those of the tools' options."""

    field: str
    solver: str = "auto"
    method: str = "laplace"
    folds: int | None = None
    seed: int = 1

    def field_terms(self, **details: Any) -> list[Term]:
        kind, solver = cast(Kind, self.field), cast(Solver, self.solver)
        return [] if self.field == "none" else [Field(X, Y, kind, solver, **details)]


@dataclass
class Model:
    """A fitted spatial model, and all that is to be said of it."""

    fit: Fit
    settings: Settings
    frame: pd.DataFrame
    residuals: list[Predictive]
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What was done because the plain model failed, as sentences for the notes and the methods.
    remedies: list[str] = field(default_factory=list)
    monte_carlo: dict[str, Any] | None = None
    validation: Validation | None = None

    @property
    def fields(self) -> list[FieldEffect]:
        return [effect for effect in self.fit.design.effects if isinstance(effect, FieldEffect)]

    @property
    def all_notes(self) -> list[str]:
        return self.remedies + self.notes

    @property
    def method(self) -> str:
        is_propagated = isinstance(self.fit.optimum, Propagation) and not self.monte_carlo
        return "propagation" if is_propagated else self.settings.method

    def summary(self) -> dict[str, Any]:
        hypers = dict(self.fit.hyperparameters)
        for effect in self.fields:
            scale = hypers[f"{effect.term.prefix}scale"]
            hypers[f"{effect.term.prefix}practical_range"] = scale.times(
                PRACTICAL_RANGE[effect.term.kind]
            )
        optional = {"monte_carlo": self.monte_carlo, "cross_validation": self.validation}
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
            **{name: value for name, value in optional.items() if value is not None},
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
    settings: Settings,
    too_spread: str,
    of_cells: bool = False,
) -> Model:
    """Fit a model of complete rows. ``too_spread`` is what to try if it is overdispersed.

    A model ``of_cells`` maps the very rows that it fits, whose own counts keep its level right.
    """
    rng = np.random.default_rng(settings.seed)
    frame = with_exact_shares(frame, [term.column for term in terms if isinstance(term, Linear)])
    fit, remedies = _fitted(sources, of_cells, frame, y, offset, terms)
    if fit.unbounded:
        raise UnboundedError(fit.unbounded)
    points = frame[[X, Y]].to_numpy()
    estimated = [name for name in fit.hyperparameters if name not in fit.problem.held]
    fit_checks = [checks.convergence(fit), checks.curvature(fit, estimated)]
    monte_carlo = None
    if settings.method == "mcml":
        refinement = mcml.refine(fit, rng)
        fit, monte_carlo = refinement.fit, {"draws": refinement.draws, "error": refinement.errors}
    else:
        fit_checks.append(checks.laplace_accuracy(fit))
    residuals = [left_out(fit, counts) for counts in fit.counts]
    model = Model(fit, settings, frame, residuals, remedies=remedies, monte_carlo=monte_carlo)
    pearson = np.concatenate([source.pearson() for source in residuals])
    model.checks = [
        *fit_checks,
        checks.variances(fit),
        *(
            checks.field_range(fit, effect)
            for effect in model.fields
            if effect.hypers[1].name in estimated
        ),
        *(checks.dispersion(source, too_spread) for source in residuals),
        checks.residual_autocorrelation(pearson, points),
    ]
    if fit.aliased:
        model.notes.append(
            f"Left out {listing(fit.aliased)}: constant in the data, or fixed by the other terms."
        )
    if settings.folds:
        fitter = partial(_fold_fit, sources, of_cells)
        model.validation = cross_validate(
            frame, y, offset, fitter, terms, points, settings.folds, rng
        )
        model.checks.append(_validation_check(model.validation))
    return model


def _fitted(
    sources: Sequence[Source],
    of_cells: bool,
    frame: pd.DataFrame,
    y: Array,
    offset: Array,
    terms: Sequence[Term],
) -> tuple[Fit, list[str]]:
    fit_to = partial(fit_sources, frame, y, terms=terms, offset=offset, conditional=of_cells)
    return (fit_to(sources), []) if of_cells else fit_at_level(fit_to, sources)


def _fold_fit(*arguments: Any) -> Fit:
    return _fitted(*arguments)[0]


def _validation_check(validation: Validation) -> Check:
    gain = validation.log_score - validation.log_score_without_field
    found = (
        f"In held-out blocks of {validation.block_size:,.0f} m the field changes the log score by "
        f"{gain:+.3f} a row (standard error {validation.gain_se:.3f})"
    )
    if gain < -max(2 * validation.gain_se, 0.01):
        message = f"{found}, so it misleads away from the data. Trust only the cells near it."
        return Check("cross_validation", "warn", message)
    return Check("cross_validation", "pass", f"{found}.")
