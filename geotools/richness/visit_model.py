"""The model of species per visit: full lists, and the chance that a visit makes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.models import checks
from geotools.models.families import Binomial
from geotools.models.hyper import Array
from geotools.models.mixture import fit_chance_of_full, short_mean
from geotools.models.priors import ExponentialSD, Normal, Priors
from geotools.models.sources import Source
from geotools.models.terms import Linear, Term
from geotools.richness.confounding import missing_zeros
from geotools.richness.fitting import CheckedFit, Settings, X, Y, fit_and_check
from geotools.richness.visits import OBSERVER, RESPONSE, Roles, family_of

# Sites that always or never succeed ask for an endless variance. Past this, the map hardly changes.
_MOST_LOGIT_VARIANCE = 25.0
# A smaller share of casual visits than this changes no map, and gets no model of its own.
_LEAST_CASUAL = 0.01
# The sampling term is held within these quantiles of the visited sites.
_SAMPLED = (0.025, 0.975)
# A level is wrong if it is off by more than this factor, and by two standard errors.
_TOLERATED = 1.1


@dataclass(frozen=True)
class Counting:
    """The distribution of the counts, as the tools' options give it."""

    family: str = "auto"
    trials: int | None = None
    nugget: bool = True

    def source(self, counts: pd.Series, rows: slice, prefix: str = "") -> Source:
        family = family_of(self.family, counts, self.trials)
        # One yes or no cannot show a visit's own effect.
        return Source(rows, family, self.nugget and family != Binomial(1), prefix)

    @property
    def has_casual(self) -> bool:
        """Whether some visits may be casual. A family that the user chose has full lists alone."""
        return self.family == "auto" and not self.trials


@dataclass(frozen=True)
class VisitModel:
    """All that a map is predicted from."""

    # The count of a full list, and the chance that a visit makes one unless nearly all do.
    lists: CheckedFit
    chance: CheckedFit | None
    roles: Roles
    # The values that are the same all over the map, and the range of the sampling term.
    standard: dict[str, Any]
    sampled: tuple[float, float]
    # In a fusion, the values at which the citizens' own terms vanish.
    neutral: Mapping[str, float] = field(default_factory=dict)

    @property
    def parts(self) -> list[CheckedFit]:
        return [self.lists, *filter(None, [self.chance])]

    @property
    def is_mixture(self) -> bool:
        """Whether this is the default model, whose level follows the counts' own mean."""
        return self.lists.residuals[0].row_weights is not None

    @property
    def casual_share(self) -> float:
        return float(1 - self.lists.residuals[0].weights.mean()) if self.chance else 0.0

    @property
    def casual_mean(self) -> float:
        counts = self.lists.residuals[0]
        return short_mean(counts, counts.y)

    @cached_property
    def typical_logit(self) -> float:
        """The mean log odds of a full list over the visits, by a middling observer and month."""
        if not self.chance:
            return np.inf
        fields = [effect.name for effect in self.chance.fields]
        return float(self.chance.fit.predict_mode(effects=fields).mean())

    def standard_places(self, places: pd.DataFrame) -> pd.DataFrame:
        """Return the places that have every covariate, each as a standard visit."""
        roles = self.roles
        columns = dict.fromkeys([X, Y, *roles.of_place, *roles.of_visit, *self.neutral])
        frame = places.assign(**self.standard, **self.neutral)[list(columns)].dropna()
        for name in set(roles.covariates) - set(self.standard) if roles.within_visited else ():
            frame[name] = frame[name].clip(*self.lists.frame[name].agg(["min", "max"]))
        return within_sampled(roles.logged(frame), roles, self.sampled)


def fit_visits(
    visits: pd.DataFrame,
    roles: Roles,
    standard: dict[str, Any],
    counting: Counting,
    settings: Settings,
) -> VisitModel:
    """Fit usable visits."""
    source = counting.source(visits[RESPONSE], slice(None))
    sampled = sampled_range(visits, roles, settings)
    frame = within_sampled(roles.logged(visits), roles, sampled)
    bounds = {"most_variance": _MOST_LOGIT_VARIANCE} if source.family == Binomial(1) else {}
    lists = fit_and_check(
        frame,
        frame[RESPONSE].to_numpy(),
        roles.offset(frame),
        [source],
        [*roles.terms(frame, standard), *settings.field_terms(**bounds)],
        list_priors(roles, isinstance(source.family, Binomial)),
        settings,
        "Add the visits' effort, or give richness-map a negative binomial --family.",
        counting.has_casual,
        habits=frame.get(OBSERVER) if roles.observers else None,
    )
    lists.checks += missing_zeros(lists, "If empty visits go unrecorded, use a truncated --family.")
    model = VisitModel(lists, fit_chance(lists, roles, standard), roles, standard, sampled)
    lists.checks += model_checks(model)
    return model


def sampled_range(visits: pd.DataFrame, roles: Roles, settings: Settings) -> tuple[float, float]:
    """Return the usual range of the sampling term over the visited sites, each counted once.

    Beyond it the term's effect is a guess, and one much-visited garden would set it.
    """
    if not (roles.sampling and settings.has_priors):
        return -np.inf, np.inf
    low, high = visits.groupby([X, Y])[roles.sampling].mean().quantile(_SAMPLED)
    return low, high


def within_sampled(frame: pd.DataFrame, roles: Roles, sampled: Sequence[float]) -> pd.DataFrame:
    column = roles.sampling
    return frame.assign(**{column: frame[column].clip(*sampled)}) if column else frame


def list_priors(roles: Roles, on_logit: bool = False) -> Priors:
    """Effects on a logit run about twice as large as those on the log of a count."""
    size = 2.0 if on_logit else 1.0
    named = {roles.sampling: Normal(0, 0.2 * size)} if roles.sampling else {}
    return Priors(named=named, effect_sd=0.5 * size)


def fit_chance(lists: CheckedFit, roles: Roles, standard: Mapping[str, Any]) -> CheckedFit | None:
    """Fit the chance of a full list to the terms of the count, if any visits are casual."""
    full, settings = lists.residuals[0].weights, replace(lists.settings, method="laplace")
    frame = lists.frame[: len(full)]
    by_observer = (
        pd.Series(full).groupby(frame[OBSERVER] if roles.observers else frame.index).mean()
    )
    if min(full.mean(), by_observer.mean()) > 1 - _LEAST_CASUAL:
        return None
    terms: list[Term] = [*roles.terms(frame, standard), *settings.field_terms()]
    terms += [Linear(roles.exposure)] if roles.exposure else []
    priors = list_priors(roles, on_logit=True)
    if roles.observers:
        # Some people always make full lists, and others never.
        priors = replace(priors, named={**priors.named, f"{OBSERVER}_variance": ExponentialSD(3.0)})
    return CheckedFit(fit_chance_of_full(frame, full, terms, priors), settings, frame)


def model_checks(model: VisitModel) -> list[Check]:
    """Return the checks on the chance of a full list, and on both parts together."""
    lists, found = model.lists.residuals[0], []
    expected = lists.expected
    if model.chance:
        found.append(replace(checks.convergence(model.chance.fit), name="chance_convergence"))
        full = model.chance.residuals[0].expected
        expected = full * expected + (1 - full) * model.casual_mean
    return [*found, _level_check(expected, lists.y, model.is_mixture)]


def _level_check(expected: Array, y: Array, is_smeared: bool) -> Check:
    """Judge the level that the model's own distribution gives, before any smearing."""
    found = (
        f"Predicting each count from the others gives a mean of {expected.mean():.4g}, "
        f"against {y.mean():.4g} observed"
    )
    ratio = expected.sum() / y.sum()
    error = np.linalg.norm(y - expected / ratio) / y.sum()
    if abs(np.log(ratio)) <= np.log(_TOLERATED) or abs(ratio - 1) <= 2 * error:
        return Check("level", "pass", f"{found}.")
    if is_smeared:
        message = (
            f"{found}. The map follows the observed mean, but the counts do not have the shape "
            "that its intervals assume. Add what sets the long lists apart, such as their effort."
        )
        return Check("level", "warn", message)
    message = (
        f"{found}, so the map's level is wrong. Leave --family and --priors at their defaults, or "
        "add what sets the long lists apart, such as their effort."
    )
    return Check("level", "fail", message)
