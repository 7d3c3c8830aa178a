"""The species accumulation curve (SAC) index of Kelling et al. (2015), for one region."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.models import checks
from geotools.models.families import Family
from geotools.models.fitted import Z95, Estimate, Fit
from geotools.models.residuals import left_out
from geotools.models.terms import Grouped, Linear
from geotools.observers.fitting import fit_counts
from geotools.observers.rates import quartiles
from geotools.observers.standard_search import (
    Search,
    covers,
    recorded,
    search_terms,
    share_columns,
    standard_search,
)

# The code of an observer whom the fit has not met, and who is therefore a typical one.
_TYPICAL = -1
_CURVE_MINUTES = np.r_[1, 2, 3, 5:30:5, 30:120:10, 120:360:20, 360:1441:60]
_RARE_PROTOCOL = 5
# A value is extreme at so many times the 99th percentile.
_EXTREME_FACTORS = {"species_count": 4, "distance_km": 10, "party_size": 10}
_CAREER_NUMBERS = (1, 10, 100, 1000, 10_000)


@dataclass(frozen=True)
class Skill:
    """What the model says of one region's observers, who are in order of their ids."""

    observers: pd.DataFrame
    search: Search
    # The index of an observer of whom nothing is known.
    typical: float
    # Expected species by minutes: for each observer, and for a typical one at stages of a career.
    curves: pd.DataFrame
    learning: pd.DataFrame
    coefficients: dict[str, Estimate]
    hyperparameters: dict[str, Estimate]
    log_likelihood: float
    checks: list[Check]
    notes: list[str]


@one_thread
def estimate_skill(lists: pd.DataFrame, day: int | None, family: Family) -> Skill:
    """Fit the species counts of ``usable_searches``, and predict each observer's standard one."""
    codes, names = pd.factorize(lists["observer"], sort=True)
    if len(names) < 2:
        raise InputError(
            "All usable checklists are by one observer, and skill is a comparison between "
            "observers. Use a table with several, such as the eBird Basic Dataset."
        )
    lists = recorded(lists).assign(observer=codes)
    search = standard_search(lists, day)
    fit = _fit(lists, family)
    standard = search.frame(observer=np.r_[np.arange(len(names)), _TYPICAL])
    log_index = fit.predict(standard)
    index, reach = np.exp(log_index.mean), np.exp(Z95 * np.sqrt(log_index.variance))
    observers = pd.DataFrame({"sac_index": index, "lower": index / reach, "upper": index * reach})
    observers = observers.iloc[:-1]
    mean = observers["sac_index"].mean()
    observers["quartile"] = quartiles(observers["sac_index"])
    observers["distinct"] = (observers["lower"] > mean) | (observers["upper"] < mean)
    observers["checklists"] = np.bincount(codes)
    observers.insert(0, "observer", names)
    return Skill(
        observers,
        search,
        float(index[-1]),
        _curves(fit, search, observers, lists.groupby("observer")["minutes"].agg(["min", "max"])),
        _learning(fit, search, lists),
        fit.coefficients,
        fit.hyperparameters,
        fit.log_likelihood,
        [
            checks.convergence(fit),
            checks.curvature(fit, hypers=()),
            checks.dispersion(left_out(fit, fit.counts[0]), "Try --family negative-binomial."),
            _spread_check(fit, len(names)),
            _season_check(lists, search),
            _extremes_check(lists),
        ],
        search.notes + _notes(fit, lists),
    )


def _fit(lists: pd.DataFrame, family: Family) -> Fit:
    own = [name for name in ("sqrt_hours", "gini_simpson", "log_checklist_number") if name in lists]
    # With one duration, an observer's slope could not be told from their intercept.
    slope = "hours" if lists["hours"].min() < lists["hours"].max() else None
    terms = [*search_terms(lists), *map(Linear, own), Grouped("observer", slope)]
    return fit_counts(lists, lists["species_count"], family, terms)


def _curves(fit: Fit, search: Search, observers: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """Each observer's curve, from the region's shortest list to their own longest."""
    longest = spans["max"].to_numpy()
    grid = _grid(spans["min"].min(), longest.max())
    who, step = np.nonzero(np.r_[0, grid[:-1]] < longest[:, None])
    minutes = np.minimum(grid[step], longest[who])
    which, distinct = pd.factorize(np.r_[minutes, search.values["minutes"]])
    shape = fit.predict_mode(search.frame(observer=_TYPICAL, minutes=distinct))[which]
    an_hour = search.frame(observer=np.arange(len(observers)), minutes=60)
    slope = fit.rows(an_hour, ["observer_hours"])[0].times(fit.optimum.mode + fit.mean_shift)
    change = shape[:-1] - shape[-1] + slope[who] * (minutes - search.values["minutes"]) / 60
    return pd.DataFrame(
        {
            "observer": observers["observer"].array.take(who),
            "minutes": minutes,
            "species": observers["sac_index"].to_numpy()[who] * np.exp(change),
        }
    )


def _learning(fit: Fit, search: Search, lists: pd.DataFrame) -> pd.DataFrame:
    """A typical observer's curve at each tenfold number of checklists that somebody reached."""
    numbers = [number for number in _CAREER_NUMBERS if number <= lists["number"].max()]
    grid = _grid(lists["minutes"].min(), lists["minutes"].max())
    number, minutes = np.repeat(numbers, len(grid)), np.tile(grid, len(numbers))
    species = np.exp(
        fit.predict_mode(search.frame(observer=_TYPICAL, number=number, minutes=minutes))
    )
    return pd.DataFrame({"checklist_number": number, "minutes": minutes, "species": species})


def _grid(shortest: float, longest: float) -> np.ndarray:
    return np.unique(np.clip(_CURVE_MINUTES, shortest, longest))


def _spread_check(fit: Fit, observers: int) -> Check:
    if observers < 10:
        message = (
            f"{observers} observers are too few to show how much observers differ, so the "
            "intervals may be too narrow. Use more data or wider regions."
        )
        return Check("observer_variance", "warn", message)
    if all(name in fit.unsettled for name in fit.hyperparameters if name.startswith("observer")):
        message = (
            "The observers differ no more than by chance, so their ranks and quartiles mean "
            "nothing. More checklists for each may tell them apart."
        )
        return Check("observer_variance", "warn", message)
    return Check("observer_variance", "pass", "The observers differ by more than chance.")


def _season_check(lists: pd.DataFrame, search: Search) -> Check:
    if covers(lists["day"], search.values["day"]):
        return Check("standard_date", "pass", "There are checklists around the standard date.")
    return Check(
        "standard_date",
        "warn",
        "Few checklists are near the standard date, so the level of the indices is a guess, though "
        "their order holds. Choose a --standard-date within the season.",
    )


def _extremes_check(lists: pd.DataFrame) -> Check:
    """One slip, such as metres for kilometres, can sway a coefficient or an observer's index."""
    extremes = [
        f"{column} = {lists[column].max():g}"
        for column, factor in _EXTREME_FACTORS.items()
        if column in lists
        and lists[column].max() > factor * max(np.quantile(lists[column], 0.99), 1)
    ]
    if not extremes:
        return Check("extreme_values", "pass", "No checklist lies far beyond all the others.")
    return Check(
        "extreme_values",
        "warn",
        f"A checklist has {' or '.join(extremes)}, far beyond the others, and sways the fit. Mend "
        "it, or leave it out with --max-distance-km or --max-party-size.",
    )


def _notes(fit: Fit, lists: pd.DataFrame) -> list[str]:
    optional = {"start": "start_time"} | {c: c for c in ("distance_km", "protocol", "party_size")}
    absent = [name for column, name in optional.items() if column not in lists]
    absent += [] if share_columns(lists) else ["land cover"]
    notes = []
    if absent:
        notes.append(f"Few or no checklists give {', '.join(absent)}, so the model does without.")
    protocols = lists["protocol"].value_counts() if "protocol" in lists else pd.Series()
    if rare := sorted(protocols.index[protocols < _RARE_PROTOCOL]):
        notes.append(
            f"Each of these protocols is on fewer than {_RARE_PROTOCOL} lists, and has an effect "
            f"of its own: {listing(rare)}. Mend any that "
            "is misspelt."
        )
    if fit.aliased:
        notes.append(f"Constant or fixed by other columns, and left out: {listing(fit.aliased)}.")
    if "untimed" in lists:
        notes.append(
            f"{lists['untimed'].sum():,.0f} checklists have no start time. They are kept, with an "
            "effect of their own in place of that of the time of day."
        )
    return notes
