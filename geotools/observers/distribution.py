"""Species distribution models with and without observer skill, scored on held-out checklists."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from geotools.core.blas import one_thread
from geotools.core.errors import FitError, InputError
from geotools.core.parallel import map_parts
from geotools.models.families import Poisson
from geotools.models.fitted import Z95
from geotools.models.splines import Smooth
from geotools.models.terms import Linear
from geotools.observers.fitting import PresenceModel
from geotools.observers.rates import detection_rates, likeness
from geotools.observers.scores import auc, best_threshold, kappa
from geotools.observers.skill import Skill, estimate_skill
from geotools.observers.standard_search import (
    Search,
    recorded,
    search_terms,
    share_columns,
    standard_search,
)

POSITION = ["latitude", "longitude"]
SCORES = ["auc_without", "auc_with", "kappa_without", "kappa_with"]
# A species needs so many training lists with it, and as many without.
FEWEST_DETECTIONS = 10
_EACH_END = 10


@dataclass(frozen=True)
class Comparison:
    """One region's models. ``maps`` has each species' rate and limits on the region's cells."""

    scores: pd.DataFrame
    predictions: pd.DataFrame
    maps: dict[str, pd.DataFrame]
    # Which cells lie beyond the checklists in some covariate.
    extrapolated: pd.Series
    search: Search
    standard_skill: float
    training: int
    held_out: int
    notes: list[str]


@dataclass(frozen=True)
class _Outcome:
    scores: dict[str, float]
    chances: dict[str, NDArray]
    map: pd.DataFrame | None = None
    failure: str | None = None


def hold_out(lists: pd.DataFrame, share: float, seed: int) -> pd.Series:
    """Choose checklists at random, a share of each region's. A shared list's copies go together."""
    held = pd.Series(False, lists.index)
    for _, outings in _outings(lists).groupby(lists["region"]):
        codes, distinct = pd.factorize(outings, sort=True)
        order = np.random.default_rng(seed).permutation(len(distinct))
        held[outings.index] = order[codes] < round(share * len(distinct))
    return held


@one_thread
def compare_models(
    lists: pd.DataFrame,
    pairs: pd.DataFrame,
    species: pd.Index | None,
    cells: pd.DataFrame | None,
    day: int | None,
) -> Comparison:
    """Fit and score both models for each species. Nothing is learned from ``held_out`` lists."""
    # A copy of a held-out list would give its answer away.
    lists = lists.assign(held_out=lists["held_out"].groupby(_outings(lists)).transform("any"))
    if lists["held_out"].all() or not lists["held_out"].any():
        raise InputError("The split needs both training and held-out checklists.")
    skill = estimate_skill(lists[~lists["held_out"]], day, Poisson())
    people = skill.observers.set_index("observer")
    marks = _extremes(lists, people, pairs) if species is None else pd.Series(None, species, "str")

    # A party's copies of one list are one search, so they count once.
    lists = recorded(lists[~_outings(lists).duplicated()])
    lists["sac_index"] = lists["observer"].map(people["sac_index"]).fillna(skill.typical)
    training = lists[~lists["held_out"]]
    test = _with_known_protocols(lists[lists["held_out"]], training)
    search, standard = standard_search(training, day), _standard_skill(skill)
    sites, extrapolated = _sites(cells, training, search, standard)

    flags = _presences(lists, pairs, marks.index)
    held = lists["held_out"].to_numpy()
    terms = [*search_terms(training), *map(Linear, POSITION)]
    models = {
        "without": PresenceModel(terms, training, test),
        "with": PresenceModel([*terms, Smooth("sac_index", 10)], training, test),
    }
    work = partial(_fit_species, models, sites)
    answers = map_parts(work, [(y[~held], y[held]) for y in flags.T], "Species")
    outcomes = dict(zip(marks.index, answers, strict=True))

    scores = pd.DataFrame([outcome.scores for outcome in answers], columns=SCORES, dtype=float)
    scores = scores.assign(test_detections=flags[held].sum(axis=0), likeness=marks.to_numpy())
    scores.insert(0, "species", marks.index)
    predictions = pd.concat(
        pd.DataFrame({"checklist": test["checklist"], "species": name, **outcome.chances})
        for name, outcome in outcomes.items()
    )
    return Comparison(
        scores,
        predictions,
        {name: outcome.map for name, outcome in outcomes.items() if outcome.map is not None},
        extrapolated,
        search,
        standard,
        len(training),
        len(test),
        skill.notes + [f"{name}: {o.failure}" for name, o in outcomes.items() if o.failure],
    )


def _outings(lists: pd.DataFrame) -> pd.Series:
    return lists["shared_group"].fillna(lists["checklist"])


def _extremes(lists: pd.DataFrame, people: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """The species that the outer quartiles report most and least alike in the training part."""
    training = lists.loc[~lists["held_out"], ["observer"]]
    ranked = training.assign(quartile=training["observer"].map(people["quartile"]))
    least = max(0.01, FEWEST_DETECTIONS / len(training))
    rates = detection_rates(ranked, pairs, least, resamples=1, seed=0).set_index("species")
    return likeness(rates, _EACH_END).dropna()


def _presences(lists: pd.DataFrame, pairs: pd.DataFrame, species: pd.Index) -> NDArray[np.bool_]:
    """Whether each list has each species: a complete list without it is an absence."""
    row = lists.index.get_indexer(pairs["list"])
    column = species.get_indexer(pairs["species"].cat.categories)[pairs["species"].cat.codes]
    wanted = (row >= 0) & (column >= 0)
    flags = np.zeros((len(lists), len(species)), bool)
    flags[row[wanted], column[wanted]] = True
    return flags


def _standard_skill(skill: Skill) -> float:
    """The middle of the highest quartile: skilled, and still well within the data."""
    return float(skill.observers["sac_index"].quantile(0.875))


def _with_known_protocols(test: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    if "protocol" not in test:
        return test
    known = test["protocol"].isin(training["protocol"].unique())
    return test.assign(protocol=test["protocol"].where(known, training["protocol"].mode()[0]))


def _sites(
    cells: pd.DataFrame | None, training: pd.DataFrame, search: Search, skill: float
) -> tuple[pd.DataFrame | None, pd.Series]:
    """The standard search in each cell that has its covariates, and which cells extrapolate."""
    if cells is None:
        return None, pd.Series(dtype=bool)
    own = cells.loc[cells["region"] == training["region"].iloc[0]].drop(columns="region")
    own = own[own.columns.intersection(training.columns)].dropna()
    # The total shows a cell that is mostly of a class that no checklist has.
    seen, met = (
        rows.assign(total=rows[share_columns(own)].sum(axis=1))
        for rows in (training[own.columns], own)
    )
    margin = 0.05 * (seen.max() - seen.min()) + 0.01
    beyond = ((met < seen.min() - margin) | (met > seen.max() + margin)).any(axis=1)
    return search.frame(sac_index=skill, **dict(own.items())) if len(own) else None, beyond


@one_thread
def _fit_species(
    models: dict[str, PresenceModel], sites: pd.DataFrame | None, presence: tuple[NDArray, NDArray]
) -> _Outcome:
    found, truth = presence
    scores: dict[str, float] = {}
    chances = {"detected": truth}
    if min(found.sum(), (~found).sum()) < FEWEST_DETECTIONS:
        failure = (
            f"it is on {found.sum():,} of {len(found):,} training lists, and a model needs "
            f"{FEWEST_DETECTIONS} with it and {FEWEST_DETECTIONS} without."
        )
        return _Outcome(scores, chances, failure=failure)
    for name, model in models.items():
        try:
            fit = model.fit(found)
        except FitError:
            return _Outcome({}, {"detected": truth}, failure="its model did not converge.")
        predicted = model.test_logits(fit)
        chances[f"chance_{name}"] = expit(predicted)
        scores[f"auc_{name}"] = auc(truth, predicted)
        scores[f"kappa_{name}"] = kappa(truth, predicted > best_threshold(found, fit.optimum.eta))
    if sites is None:
        return _Outcome(scores, chances)
    logit = fit.predict(sites)
    reach = Z95 * np.sqrt(logit.variance)
    rates = {"encounter": logit.mode, "lower": logit.mode - reach, "upper": logit.mode + reach}
    return _Outcome(scores, chances, expit(pd.DataFrame(rates, sites.index)))
