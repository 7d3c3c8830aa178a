"""A fitted model as its user meets it: tables of estimates, predictions, plots and a file."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.declare.keywords import errors_in_keywords
from geotools.models import checks
from geotools.models.anonymity import GroupKeys, group_columns, without_names
from geotools.models.expectation import expected_count
from geotools.models.families import Binomial
from geotools.models.fields.correlation import PRACTICAL_RANGE
from geotools.models.fitted import Z95, Estimate, Fit
from geotools.models.model_file import write_model
from geotools.models.recipe import OFFSET, Recipe, is_known
from geotools.models.terms import GroupEffect

if TYPE_CHECKING:
    from matplotlib.axes import Axes

log = logging.getLogger(__name__)
Scale = Literal["response", "link"]
_COLUMNS = ["mean", "sd", "lower", "upper"]


@dataclass(eq=False, repr=False)
class Model:
    """A fitted model. ``models.fit``, ``models.load`` and a modelling tool's ``.model`` give one.

    A tool may hold several ``fits``, of which the first is the main one, and what else it needs to
    predict in ``about``: plain values, arrays and frames. It may override ``predict`` in a subclass
    with no fields of its own, which its module imports.

    Attributes
    ----------
    checks
        Whether the fit can be trusted. Each has a ``name``, a ``verdict`` and a ``message``.
    notes
        What the fit chose or left out, in whole sentences.
    rows
        How many rows were read, and why some were left out.
    """

    fits: dict[str, Fit]
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: Rows = field(default_factory=Rows)
    formula: str | None = None
    recipe: Recipe | None = None
    tool: str | None = None
    about: dict[str, Any] = field(default_factory=dict)
    # Only a model from a file has these, in place of its groups' names.
    keys: GroupKeys | None = None

    @property
    def main_fit(self) -> Fit:
        return next(iter(self.fits.values()))

    @property
    def family(self) -> str:
        return self.main_fit.sources[0].family.name

    @property
    def coefficients(self) -> pd.DataFrame:
        """By term: the estimate on the link scale, its standard error and its 95% interval."""
        return _estimates(self.main_fit.coefficients, "term")

    @property
    def hyperparameters(self) -> pd.DataFrame:
        """The variances, scales and sizes, in the same columns. Distances are in metres."""
        estimates = dict(self.main_fit.hyperparameters)
        for term in (effect.term for effect in self.main_fit.fields):
            scale = estimates[f"{term.prefix}scale"]
            estimates[f"{term.prefix}practical_range"] = scale.times(PRACTICAL_RANGE[term.kind])
        return _estimates(estimates, "parameter")

    @property
    def log_likelihood(self) -> float:
        """The log likelihood at the estimates, with the random effects integrated out."""
        return self.main_fit.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's criterion. Among models of the same rows, the lowest predicts best."""
        return self.main_fit.aic

    def predict(
        self,
        table: Any,
        *,
        at: Mapping[str, Any] | None = None,
        without: str | Sequence[str] = (),
        scale: Scale = "response",
    ) -> pd.DataFrame:
        """Return the expected count of each row: ``mean``, ``sd``, and 95% ``lower`` and ``upper``.

        For the binomial family it is the chance of a success. A row that lacks a value, or has a
        class that the fit did not see, gets NaN. A group that is new or not named is averaged over.

        Parameters
        ----------
        table
            A DataFrame or GeoDataFrame with the formula's columns, or a tool's result.
        at
            Values to give every row, such as ``{"year": 2030}``.
        without
            Random effects to set to 0, such as ``"observer"`` or ``"field"``.
        scale
            ``"link"`` gives the linear predictor, with its offset.
        """
        fit, table = self.main_fit, as_frame(table).copy(deep=False)
        if unknown := set(at or ()) - set(self._recipe.variables):
            raise InputError(
                f"`at` names {listing(sorted(unknown))}, and the model's columns are "
                f"{listing(self._recipe.variables, 30)}."
            )
        for column, value in (at or {}).items():
            table[column] = value
        without = [without] if isinstance(without, str) else without
        effects = fit.effects_but(*without)
        if unknown := {name for name in without if fit.effects_but(name) == fit.effects_but()}:
            raise InputError(
                f"`without` names {listing(sorted(unknown))}, and the model's random effects are "
                f"{listing(fit.effects_but()) or 'none'}."
            )
        predicted = self._predicted(table, effects, scale)
        self._warn_of_guesses(table, predicted)
        return predicted

    def partial_effect(
        self, column: str, *, at: Mapping[str, Any] | None = None, scale: Scale = "response"
    ) -> pd.DataFrame:
        """Return the prediction over the range or the classes of one column.

        The other columns are at their median or commonest value, unless ``at`` gives another.
        Fields and grouped effects are 0.
        """
        spans, fit = self._recipe.spans, self.main_fit
        if unknown := {column, *(at or ())} - set(spans):
            raise InputError(f"The model has no {listing(unknown)}; it has {listing(spans, 30)}.")
        grid = spans[column].grid
        usual = {name: span.usual for name, span in spans.items()}
        table = pd.DataFrame(usual | dict(at or {}) | {column: grid}, pd.Index(grid, name=column))
        smooth = [e.name for e in fit.design.effects if not e.group and e not in fit.fields]
        return self._predicted(table, smooth, scale)

    def plot(
        self,
        column: str,
        *,
        ax: "Axes | None" = None,
        at: Mapping[str, Any] | None = None,
        scale: Scale = "response",
    ) -> "Axes":
        """Draw ``partial_effect`` with its 95% interval, and return the Matplotlib axes."""
        from geotools.models.effect_plot import draw_effect

        effect = self.partial_effect(column, at=at, scale=scale)
        expected = "Chance" if self.family == "binomial" else "Expected count"
        return draw_effect(effect, expected if scale == "response" else "Linear predictor", at, ax)

    def group_effects(self, group: str) -> pd.DataFrame:
        """Return each group's departure on the link scale, where any grouped slope's column is 0.

        A model from a file knows its groups by number only.
        """
        fit = self.main_fit
        found = {
            e.name: e for e in fit.design.effects if isinstance(e, GroupEffect) and not e.slope
        }
        if group not in found:
            raise InputError(f"{group!r} is not among the groups: {listing(found) or 'none'}.")
        levels = found[group].levels
        frame = pd.DataFrame(dict.fromkeys(fit.frame, 0.0) | {found[group].column: levels})
        effects = [effect.name for effect in fit.design.effects if effect.group == group]
        effect = fit.predict(frame, effects, free=False)
        return _normal(effect.mean, effect.variance).set_axis(levels.rename(group))

    @property
    def holds(self) -> str:
        """What data the model's file holds, in words."""
        fit = self.main_fit
        groups = group_columns(fit.design.terms)
        places = {name for effect in fit.fields for name in (effect.term.x, effect.term.y)}
        frames = [each.frame for each in self.fits.values()]
        frames += [part for part in self.about.values() if isinstance(part, pd.DataFrame)]
        held = (name for frame in frames for name in frame if name not in {*places, *groups})
        columns = list(dict.fromkeys(str(name).strip() for name in held))
        values = f", its values of {listing(columns, 30)}" if columns else ""
        place = ", its exact place" if places else ""
        names = f" The groups of {listing(map(str.strip, groups))} are numbered, not named."
        return (
            f"The file holds each of the {len(fit.frame):,} fitted rows: its count{values}{place}."
            + (names if groups else "")
        )

    def save(self, path: str | os.PathLike[str], *, find_groups: bool = True) -> None:
        """Write the model to a file, which replaces any other once it is whole. See ``holds``.

        The file names no group, such as an observer. It keeps a hash of each name, so that it
        predicts for a known group as before; anyone who knows a name can therefore look it up.
        ``find_groups=False`` leaves the hashes out, and so does every model made by a tool.
        """
        fit, keys = self.main_fit, None
        if find_groups and not self.tool:
            groups = group_columns(fit.design.terms)
            keys = vars(self.keys or GroupKeys.of(fit.frame, groups, fit.response))
        fits = {name: without_names(each.kept()) for name, each in self.fits.items()}
        content = {"holds": self.holds, "class": type(self).__name__}
        write_model(Path(path).expanduser(), content | vars(self) | {"fits": fits, "keys": keys})

    @classmethod
    def restored(cls, content: Mapping[str, Any]) -> Self:
        """Return the model of a file's content."""
        model = cls(**{name: content[name] for name in Model.__dataclass_fields__})
        model.fits = {name: kept.restored() for name, kept in content["fits"].items()}
        model.keys = content["keys"] and GroupKeys(**content["keys"])
        return model

    def __repr__(self) -> str:
        tables = (t for t in (self.coefficients, self.hyperparameters) if not t.empty)
        heading = (
            f"{self.formula or self.tool or 'Model'}\n{self.family} family, "
            f"{len(self.main_fit.frame):,} rows, log likelihood {self.log_likelihood:.2f}, "
            f"AIC {self.aic:.2f}"
        )
        warnings = [check.message for check in self.checks if check.verdict != "pass"]
        shown = (table.to_string(float_format="{:.4g}".format) for table in tables)
        return "\n\n".join([heading, *shown, *self.notes, *warnings])

    @property
    def _recipe(self) -> Recipe:
        fit = self.main_fit
        return self.recipe or Recipe.unchanged(fit.frame, group_columns(fit.design.terms))

    def _predicted(self, table: pd.DataFrame, effects: list[str], scale: Scale) -> pd.DataFrame:
        if scale not in ("response", "link"):
            raise InputError(f"`scale` is 'response' or 'link'; got {scale!r}.")
        fit, recipe = self.main_fit, self._recipe
        with errors_in_keywords():
            frame = recipe.applied(table, [*fit.design.reads(effects), OFFSET])
        known = np.ones(len(frame), bool)
        for column in set(frame) - set(recipe.groups):
            known &= is_known(frame[column])
        known[known] = fit.can_predict(frame[known])
        values = np.full((len(frame), len(_COLUMNS)), np.nan)
        if known.any():
            frame = self.keys.numbered(frame[known]) if self.keys else frame[known]
            values[known] = _posterior(fit, frame, effects, scale)
        return pd.DataFrame(values, table.index, _COLUMNS)

    def _warn_of_guesses(self, table: pd.DataFrame, predicted: pd.DataFrame) -> None:
        known = predicted["mean"].notna().to_numpy()
        if not known.all():
            log.warning(
                "%s of %s rows have no prediction: they lack a value, or have a class that the "
                "fit did not see.",
                f"{(~known).sum():,}",
                f"{len(known):,}",
            )
        spans = self._recipe.spans
        limits = pd.DataFrame(
            {n: s.values for n, s in spans.items() if s.is_numeric and n in table}
        )
        if known.any() and not limits.empty:
            check = checks.extrapolation(checks.beyond_range(limits, table[known]))
            if check.verdict != "pass":
                log.warning(check.message)


def as_frame(table: Any) -> pd.DataFrame:
    """Return a frame itself, or the table of a tool's result."""
    if isinstance(table, gpd.GeoSeries):
        return table.to_frame("geometry")
    frame = table if isinstance(table, pd.DataFrame) else getattr(table, "table", None)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"A model takes a DataFrame or a tool's result, not a {type(table).__name__}. Read a "
            "file first, as with geopandas.read_file()."
        )
    return frame


def _posterior(fit: Fit, frame: pd.DataFrame, effects: list[str], scale: Scale) -> np.ndarray:
    prediction = fit.predict(frame, effects)
    offset = frame[OFFSET].to_numpy(float) if OFFSET in frame else 0.0
    if scale == "link":
        return _normal(prediction.mean + offset, prediction.variance).to_numpy()
    counts = fit.counts[0]
    if isinstance(counts.source.family, Binomial):
        counts = replace(counts, source=replace(counts.source, family=Binomial()))
    count = expected_count(counts, prediction, offset)
    return np.column_stack([count.mean, count.cv * count.mean, count.lower, count.upper])


def _normal(mean: np.ndarray, variance: np.ndarray) -> pd.DataFrame:
    sd = np.sqrt(variance)
    return pd.DataFrame(
        np.column_stack([mean, sd, mean - Z95 * sd, mean + Z95 * sd]), None, _COLUMNS
    )


def _estimates(estimates: Mapping[str, Estimate], name: str) -> pd.DataFrame:
    values = [list(vars(estimate).values()) for estimate in estimates.values()]
    index = pd.Index(list(estimates), name=name)
    return pd.DataFrame(values, index, ["estimate", "se", "lower", "upper"], dtype=float)
