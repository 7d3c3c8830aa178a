"""The species accumulation curve (SAC) index of Kelling et al. (2015), for one region."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.models import checks
from geotools.models.families import NegativeBinomial, Poisson
from geotools.models.fitted import Z95, Estimate, Fit
from geotools.models.priors import NO_PRIORS, WEAK_PRIORS, Priors
from geotools.models.quasi_poisson import QuasiPoisson
from geotools.models.repeated import Prepared
from geotools.models.residuals import left_out
from geotools.models.terms import Grouped, Linear
from geotools.observers import skill_checks
from geotools.observers.places import SCALES, place_codes, shared_places
from geotools.observers.rates import quartiles
from geotools.observers.shared_options import SkillModel
from geotools.observers.standard_search import (
    Search,
    recorded,
    search_terms,
    standard_day,
    standard_search,
)

_FAMILIES = {family.name: family for family in (Poisson(), QuasiPoisson(), NegativeBinomial())}
# Log likelihood that may be left to gain: a fifth of any standard error.
_TOLERANCE = 0.02
# Where the search starts: observers differ far more in level than in slope.
_USUAL_VARIANCES = {
    **{"observer_variance": 0.07, "observer_hours_variance": 0.003},
    **{f"{name}_variance": 0.005 for name in SCALES},
    **dict.fromkeys(["start_smooth_variance", "day_smooth_variance"], 0.03),
}
_CURVE_MINUTES = np.r_[1, 2, 3, 5:30:5, 30:120:10, 120:360:20, 360:1441:60]
_CAREER_NUMBERS = (1, 10, 100, 1000, 10_000)
_Z90 = 1.644854


@dataclass(frozen=True)
class Method:
    """The choices that the model of skill and the distribution models share."""

    has_places: bool
    priors: Priors
    family: str
    day: int | None

    @classmethod
    def of(cls, options: SkillModel, family: str = "auto") -> "Method":
        day = standard_day(options.standard_date)
        if options.method == "paper":
            return cls(False, NO_PRIORS, "poisson" if family == "auto" else family, day)
        priors = WEAK_PRIORS if options.priors == "weak" else NO_PRIORS
        return cls(True, priors, "quasi-poisson" if family == "auto" else family, day)


@dataclass(frozen=True)
class SkillFit:
    """The model of some lists' species counts, and the standard search that it predicts."""

    fit: Fit
    lists: pd.DataFrame
    names: pd.Index
    search: Search

    @property
    def family(self) -> str:
        return self.fit.sources[0].family.name

    @property
    def effects(self) -> list[str]:
        """The standard search is made at an average place."""
        return self.fit.effects_but(*SCALES)

    def indices(self) -> tuple[pd.Series, float]:
        """Return the observers' likeliest indices, and that of someone unknown, with no errors."""
        index = np.exp(self.fit.predict_mode(self.search.frame(observer=self.names), self.effects))
        return pd.Series(index, self.names), float(
            self.typical(minutes=np.array([self.minutes]))[0]
        )

    @property
    def minutes(self) -> float:
        return self.search.values["minutes"]

    def typical(self, **varied: object) -> np.ndarray:
        """Return a typical observer's species, in searches that differ from the standard one."""
        shared = self.fit.effects_but(*SCALES, "observer")
        return np.exp(self.fit.predict_mode(self.search.frame(**varied), shared))


@dataclass(frozen=True)
class Skill:
    """What the model says of one region's observers, who are in order of their ids."""

    model: SkillFit
    observers: pd.DataFrame
    # The standard deviation of the observers' true log indices, and the range of nine in ten.
    spread: Estimate
    nine_in_ten: tuple[float, float]
    # Expected species by minutes: for each observer, and for a typical one at stages of a career.
    curves: pd.DataFrame
    learning: pd.DataFrame
    checks: list[Check]
    notes: list[str]

    @property
    def tenfold_gain(self) -> tuple[float, ...] | None:
        """The share by which counts grow with ten times as many lists, and its 95% limits."""
        if learning := self.model.fit.coefficients.get("log_checklist_number"):
            return tuple(10 ** np.array([learning.estimate, learning.lower, learning.upper]) - 1)
        return None


@one_thread
def fit_skill(lists: pd.DataFrame, method: Method, like: SkillFit | None = None) -> SkillFit:
    """Fit the species counts of ``usable_searches``.

    ``like`` is a fit to much the same lists, whose variances are kept.
    """
    names = pd.Index(lists["observer"].unique()).sort_values()
    if len(names) < 2:
        raise InputError(
            "All usable checklists are by one observer, and skill is a comparison between "
            "observers. Use a table with several, such as the eBird Basic Dataset."
        )
    lists = recorded(lists)
    places = place_codes(lists) if method.has_places else pd.DataFrame()
    lists = lists.drop(columns="place", errors="ignore").assign(**places)
    own = [name for name in ("sqrt_hours", "gini_simpson", "log_checklist_number") if name in lists]
    # With one duration, an observer's slope could not be told from their intercept.
    slope = "hours" if lists["hours"].min() < lists["hours"].max() else None
    terms = [*search_terms(lists), *map(Linear, own), Grouped("observer", slope)]
    terms += [Grouped(name) for name in places if places[name].nunique() > 1]
    search = standard_search(lists, method.day)
    prepared = Prepared(lists, _FAMILIES[method.family], terms, method.priors)
    start = like.fit if like else _USUAL_VARIANCES
    fit = prepared.fit(lists["species_count"], start, hold=bool(like), tolerance=_TOLERANCE)
    return SkillFit(fit, lists, names, search)


@one_thread
def estimate_skill(lists: pd.DataFrame, method: Method) -> Skill:
    """Fit the model, and predict each observer's standard search."""
    model = fit_skill(lists, method)
    fit, lists, search = model.fit, model.lists, model.search
    log_index = fit.predict(search.frame(observer=model.names), model.effects)
    index, reach = np.exp(log_index.mean), np.exp(Z95 * np.sqrt(log_index.variance))
    observers = pd.DataFrame({"sac_index": index, "lower": index / reach, "upper": index * reach})
    observers.insert(0, "observer", model.names)
    observers["quartile"] = quartiles(observers["sac_index"])
    observers["distinct"] = (observers["lower"] > index.mean()) | (
        observers["upper"] < index.mean()
    )
    codes = pd.factorize(lists["observer"], sort=True)[0]
    observers["checklists"] = np.bincount(codes)
    if "place" in lists:
        observers["shared_places"] = shared_places(codes, lists["place"])
        observers["distinct"] &= observers["shared_places"] > 0
    spread = _spread(model)
    low, high = np.exp(log_index.mean.mean() + np.array([-_Z90, _Z90]) * spread.estimate)
    remedy = (
        "Look for slips."
        if model.family == "negative-binomial"
        else "Try --family negative-binomial."
    )
    return Skill(
        model,
        observers,
        spread,
        (low, high),
        _curves(model, observers, lists["minutes"].groupby(codes).max().to_numpy()),
        _learning(model),
        [
            checks.convergence(fit),
            checks.curvature(fit, hypers=()),
            checks.dispersion(left_out(fit, fit.counts[0]), remedy),
            skill_checks.spread_check(spread, len(observers)),
            skill_checks.places_check(observers, method.has_places),
            skill_checks.season_check(lists, search),
            skill_checks.extremes_check(lists),
        ],
        search.notes + skill_checks.model_notes(fit, lists),
    )


def _spread(model: SkillFit) -> Estimate:
    """The estimates themselves are pulled towards the mean, so the variances must tell this."""
    variances = model.fit.hyperparameters
    level, slope = variances["observer_variance"], variances.get("observer_hours_variance")
    from_slope = slope.estimate * (model.minutes / 60) ** 2 if slope else 0.0
    sd, lower, upper = np.sqrt(np.array([level.estimate, level.lower, level.upper]) + from_slope)
    return Estimate(sd, level.se / (2 * sd), lower, upper)


def _curves(model: SkillFit, observers: pd.DataFrame, longest: np.ndarray) -> pd.DataFrame:
    """Each observer's curve, from the region's shortest list to their own longest."""
    grid = _grid(model.lists["minutes"])
    who, step = np.nonzero(np.r_[0, grid[:-1]] < longest[:, None])
    minutes = np.minimum(grid[step], longest[who])
    which, distinct = pd.factorize(np.r_[minutes, model.minutes])
    shape = model.typical(minutes=distinct)[which]
    an_hour = model.search.frame(observer=model.names, minutes=60)
    slope = model.fit.effects_at(an_hour, ["observer_hours"])
    change = shape[:-1] / shape[-1] * np.exp(slope[who] * (minutes - model.minutes) / 60)
    return pd.DataFrame(
        {
            "observer": model.names.take(who),
            "minutes": minutes,
            "species": observers["sac_index"].to_numpy()[who] * change,
        }
    )


def _learning(model: SkillFit) -> pd.DataFrame:
    """A typical observer's curve at each tenfold number of checklists that somebody reached."""
    numbers = [number for number in _CAREER_NUMBERS if number <= model.lists["number"].max()]
    grid = _grid(model.lists["minutes"])
    number, minutes = np.repeat(numbers, len(grid)), np.tile(grid, len(numbers))
    species = model.typical(number=number, minutes=minutes)
    return pd.DataFrame({"checklist_number": number, "minutes": minutes, "species": species})


def _grid(minutes: pd.Series) -> np.ndarray:
    return np.unique(np.clip(_CURVE_MINUTES, minutes.min(), minutes.max()))
