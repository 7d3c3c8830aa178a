"""A fitted occupancy model as its user meets it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.models.fitted import Z95
from geotools.models.hyper import Array
from geotools.models.interface import as_frame
from geotools.models.model_file import write_model
from geotools.models.occupancy.parts import Columns
from geotools.models.recipe import Recipe, is_known
from geotools.models.terms import Term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PartName = Literal["occupancy", "detection"]
_COLUMNS = ["mean", "sd", "lower", "upper"]


@dataclass(frozen=True)
class FittedPart:
    """What a prediction needs. It holds no group, since predictions average over them."""

    formula: str
    terms: Sequence[Term]
    recipe: Recipe
    frame: pd.DataFrame
    # The posterior of the coefficients of ``columns``.
    mode: Array
    covariance: Array
    group_variance: float
    # Each variance's estimate, and the standard error of its logarithm.
    variances: Mapping[str, Sequence[float]]

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.terms, self.frame)

    def coefficients(self) -> pd.DataFrame:
        free = self.columns.free
        own = slice(len(free.names))
        variance = np.vecdot(free.to_user @ self.covariance[own, own], free.to_user)
        return _estimates(_normal(free.to_user @ self.mode[own], variance), free.names, "term")

    def hyperparameters(self) -> pd.DataFrame:
        value, error = np.reshape(list(self.variances.values()), (-1, 2)).T
        reach = np.exp((Z95 * error).clip(max=50))
        columns = np.column_stack([value, value * error, value / reach, value * reach])
        return _estimates(columns, list(self.variances), "parameter")

    def predict(self, table: pd.DataFrame, scale: str) -> pd.DataFrame:
        if scale not in ("response", "link"):
            raise InputError(f"`scale` is 'response' or 'link'; got {scale!r}.")
        frame = self.recipe.applied(table, list(self.frame))[list(self.frame)]
        known = np.all([np.ones(len(frame), bool), *(is_known(frame[c]) for c in frame)], axis=0)
        values = np.full((len(frame), len(_COLUMNS)), np.nan)
        if known.any():
            columns = self.columns.at(frame[known])
            link = _normal(columns @ self.mode, np.vecdot(columns @ self.covariance, columns))
            values[known] = link if scale == "link" else self._chances(*link.T)
        return pd.DataFrame(values, table.index, _COLUMNS)

    def _chances(self, mean: Array, sd: Array, lower: Array, upper: Array) -> Array:
        nodes = np.linspace(-5, 5, 41)
        weights = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
        groups = np.sqrt(self.group_variance) * nodes

        def chance(link: Array) -> Array:
            return expit(link[:, None] + groups) @ weights if self.group_variance else expit(link)

        draws = np.column_stack([chance(mean + node * sd) for node in nodes])
        spread = np.sqrt((draws - (draws @ weights)[:, None]) ** 2 @ weights)
        return np.column_stack([draws @ weights, spread, chance(lower), chance(upper)])


@dataclass(eq=False, repr=False)
class OccupancyModel:
    """A fitted model of presence and detection, from ``models.fit_occupancy`` or ``models.load``.

    Attributes
    ----------
    log_likelihood
        At the estimates, with presence and the random effects integrated out.
    checks, notes, rows
        As for ``Model``.
    presence
        For each site and any season, the chance that it is occupied, given its own visits. A model
        from a file has none, since the file names no site.
    """

    parts: dict[str, FittedPart]
    log_likelihood: float
    checks: list[Check]
    notes: list[str]
    rows: Rows
    presence: pd.Series | None = None

    @property
    def coefficients(self) -> pd.DataFrame:
        """By part and term: the estimate in log odds, its standard error and its 95% interval."""
        return pd.concat({n: part.coefficients() for n, part in self.parts.items()}, names=["part"])

    @property
    def hyperparameters(self) -> pd.DataFrame:
        """The variances of grouped effects and smooths, in the same columns."""
        tables = {name: part.hyperparameters() for name, part in self.parts.items()}
        return pd.concat(tables, names=["part"])

    @property
    def aic(self) -> float:
        """Akaike's criterion. Among models of the same visits, the lowest predicts best."""
        return 2 * (len(self.coefficients) + len(self.hyperparameters) - self.log_likelihood)

    def predict(
        self,
        table: Any,
        part: PartName = "occupancy",
        *,
        at: Mapping[str, Any] | None = None,
        scale: Literal["response", "link"] = "response",
    ) -> pd.DataFrame:
        """Return each row's chance of presence, or of detection on one visit if present.

        The columns are ``mean``, ``sd``, and 95% ``lower`` and ``upper``. Groups are averaged
        over. A row that lacks a value, or has a class that the fit did not see, gets NaN. ``at``
        gives every row these values, and ``scale="link"`` gives log odds.
        """
        fitted = self._part(part, at or ())
        return fitted.predict(as_frame(table).assign(**at or {}), scale)

    def partial_effect(
        self, column: str, part: PartName = "occupancy", *, at: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """Return the prediction over one column's range or classes, with the others as usual."""
        fitted = self._part(part, [column, *(at or ())])
        spans = fitted.recipe.spans
        table = pd.DataFrame(index=pd.Index(spans[column].grid, name=column))
        values = {name: span.usual for name, span in spans.items()} | dict(at or {})
        return fitted.predict(table.assign(**values | {column: table.index}), "response")

    def plot(
        self,
        column: str,
        part: PartName = "occupancy",
        *,
        ax: "Axes | None" = None,
        at: Mapping[str, Any] | None = None,
    ) -> "Axes":
        """Draw ``partial_effect`` with its 95% interval, and return the Matplotlib axes."""
        from geotools.models.effect_plot import draw_effect

        return draw_effect(self.partial_effect(column, part, at=at), part.capitalize(), at, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file. It holds the fitted covariates, and names no site or group."""
        parts = {
            name: {field.name: getattr(part, field.name) for field in fields(part)}
            for name, part in self.parts.items()
        }
        content = {"class": type(self).__name__} | vars(self) | {"parts": parts, "presence": None}
        write_model(Path(path).expanduser(), content)

    @classmethod
    def restored(cls, content: Mapping[str, Any]) -> "OccupancyModel":
        """Return the model of a file's content."""
        parts = {name: FittedPart(**part) for name, part in content["parts"].items()}
        return cls(parts, *(content[field.name] for field in fields(cls)[1:]))

    def __repr__(self) -> str:
        heading = [f"{name}: {part.formula}" for name, part in self.parts.items()]
        heading.append(
            f"{self.rows.used:,} visits, log likelihood {self.log_likelihood:.2f}, "
            f"AIC {self.aic:.2f}"
        )
        tables = (table for table in (self.coefficients, self.hyperparameters) if len(table))
        shown = (table.to_string(float_format="{:.4g}".format) for table in tables)
        warnings = [check.message for check in self.checks if check.verdict != "pass"]
        return "\n\n".join(["\n".join(heading), *shown, *self.notes, *warnings])

    def _part(self, name: str, columns: Any) -> FittedPart:
        if name not in self.parts:
            raise InputError(f"`part` is 'occupancy' or 'detection'; got {name!r}.")
        spans = self.parts[name].recipe.spans
        if unknown := sorted(set(columns) - set(spans)):
            raise InputError(
                f"The {name} part has no {listing(unknown)}; it has {listing(spans, 30) or 'none'}."
            )
        return self.parts[name]


def _normal(mean: Array, variance: Array) -> Array:
    sd = np.sqrt(variance)
    return np.column_stack([mean, sd, mean - Z95 * sd, mean + Z95 * sd])


def _estimates(values: Array, names: list[str], heading: str) -> pd.DataFrame:
    index = pd.Index(names, name=heading, dtype="str")
    return pd.DataFrame(values, index, ["estimate", "se", "lower", "upper"])
