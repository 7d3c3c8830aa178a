"""Species distribution models with and without observer skill, scored on held-out checklists."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from geotools.core.errors import FitError, InputError
from geotools.core.parallel import map_parts
from geotools.core.progress import track
from geotools.models.families import Binomial
from geotools.models.fields.term import Field
from geotools.models.fitted import Z95, Fit
from geotools.models.repeated import Prepared
from geotools.models.splines import Smooth
from geotools.models.terms import Linear
from geotools.observers.places import gathered
from geotools.observers.rates import detection_rates, likeness, quartiles
from geotools.observers.scores import (
    SCORES,
    auc_influence,
    best_threshold,
    gain_limits,
    held_out_scores,
)
from geotools.observers.skill import Method, fit_skill
from geotools.observers.skill_checks import model_notes
from geotools.observers.standard_search import (
    Search,
    recorded,
    search_terms,
    share_columns,
    standard_search,
)

# A species needs so many training lists with it, and as many without.
FEWEST_DETECTIONS = 10
# The split of a list that no split holds out.
NEVER = -1
_FEWEST_SPLITS, _ENOUGH_HELD_OUT = 3, 4_000
_EACH_END = 10
_GAIN = ("auc_gain", "auc_gain_lower", "auc_gain_upper")
# The field's positions: few for the hundreds of fits that are scored, and more for a map.
_FEWEST_POSITIONS, _SCORED_POSITIONS, _MAPPED_POSITIONS = 5, 200, 1_000
# If a species is never listed in some parts, the field's variance would grow without end.
_MOST_VARIANCE = 25.0
# Log likelihood that may be left to gain. The last steps would only flatten flat splines.
_TOLERANCE = 0.1
# These share each split's matrices, and are one part of the parallel work.
_SPECIES_AT_ONCE = 10


@dataclass(frozen=True)
class Comparison:
    """One region's models. ``maps`` has each species' rate and limits on the region's cells."""

    scores: pd.DataFrame
    predictions: pd.DataFrame
    # By observer and species: the pull of their lists on the gain in AUC.
    influence: pd.DataFrame
    # The models with skill, fitted to all lists.
    fits: dict[str, Fit]
    maps: dict[str, pd.DataFrame]
    # Which cells lie beyond the checklists in some covariate.
    extrapolated: pd.Series
    search: Search
    standard_skill: float
    splits: int
    # The lists of the first split.
    training: int
    held_out: int
    notes: list[str]


@dataclass
class _Species:
    """A species' presences, and what its models have given so far."""

    found: NDArray[np.bool_]
    failure: str | None = None
    firsts: dict[str, Fit] = field(default_factory=dict)
    predictions: list[pd.DataFrame] = field(default_factory=list)
    fit: Fit | None = None


def hold_out(lists: pd.DataFrame, share: float, splits: int | None, seed: int) -> pd.Series:
    """Return the split that holds out each list: at random, a share of each region's for each.

    A shared list's copies go together. By default there are enough splits for a steady answer.
    """
    split = pd.Series(NEVER, lists.index)
    for _, outings in _outings(lists).groupby(lists["region"]):
        codes, distinct = pd.factorize(outings, sort=True)
        size = share * len(distinct)
        wanted = splits or max(_FEWEST_SPLITS, round(_ENOUGH_HELD_OUT / size))
        ends = np.round(size * np.arange(1, min(wanted, int(1 / share + 1e-9)) + 1))
        order = np.random.default_rng(seed).permutation(len(distinct))[codes]
        split[outings.index] = np.where(
            order < ends[-1], np.searchsorted(ends, order, "right"), NEVER
        )
    return split


def compare_models(
    lists: pd.DataFrame,
    pairs: pd.DataFrame,
    species: pd.Index | None,
    cells: pd.DataFrame | None,
    method: Method,
) -> Comparison:
    """Fit and score both models for each species, on each ``split`` of the lists.

    A split's coefficients, skill and thresholds come from its training lists alone. The species
    are chosen, and the variances estimated, on the first split's.
    """
    # A copy of a held-out list would give its answer away.
    lists = lists.assign(split=lists["split"].groupby(_outings(lists)).transform("max"))
    held = lists["split"] == 0
    if held.all() or not held.any():
        raise InputError("The split needs both training and held-out checklists.")
    first = fit_skill(lists[~held], method)
    later = sorted(set(lists["split"]) - {0, NEVER})
    indices = {0: first.indices()} | {
        split: fit_skill(lists[lists["split"] != split], method, first).indices()
        for split in track(later, "Skill")
    }
    whole = fit_skill(lists, method, first).indices()[0]
    if species is None:
        marks = _extremes(lists[~held], indices[0][0], pairs)
    else:
        marks = pd.Series(None, species, "str")

    # A party's copies of one list are one search, so they count once.
    lists = recorded(lists[~_outings(lists).duplicated()])
    skills = {k: lists["observer"].map(known).fillna(new) for k, (known, new) in indices.items()}
    lists["sac_index"] = lists["observer"].map(whole)
    # The middle of the highest quartile: skilled, and still well within the data.
    search, standard = standard_search(lists, method.day), float(whole.quantile(0.875))
    sites, extrapolated = _sites(cells, lists, search, standard)

    flags = _presences(lists, pairs, marks.index).T
    scored = gathered(lists, _SCORED_POSITIONS)
    final = scored if sites is None else gathered(lists, _MAPPED_POSITIONS)
    parts = np.split(flags, range(_SPECIES_AT_ONCE, len(flags), _SPECIES_AT_ONCE))
    answers = map_parts(partial(_fit_species, scored, skills, final, method), parts, "Species")
    outcomes = dict(zip(marks.index, (own for part in answers for own in part), strict=True))

    tested = lists.loc[lists["split"] != NEVER, ["checklist", "observer", "split"]]
    tables = {name: _predictions(tested, lists, own) for name, own in outcomes.items()}
    scores, influence = _scored(tables)
    shown = ["checklist", "species", "detected", "chance_without", "chance_with", "split"]
    predictions = pd.concat(table.assign(species=name) for name, table in tables.items())
    fits = {name: own.fit for name, own in outcomes.items() if own.fit}
    return Comparison(
        scores.assign(likeness=marks.to_numpy()),
        predictions.filter(shown).assign(split=predictions["split"] + 1),
        influence,
        fits,
        {} if sites is None else {name: _encounters(fit, sites) for name, fit in fits.items()},
        extrapolated,
        search,
        standard,
        len(skills),
        int((lists["split"] != 0).sum()),
        int((lists["split"] == 0).sum()),
        first.search.notes
        + model_notes(first.fit, first.lists)
        + [f"{name}: {own.failure}" for name, own in outcomes.items() if own.failure],
    )


def _outings(lists: pd.DataFrame) -> pd.Series:
    return lists["shared_group"].fillna(lists["checklist"])


def _extremes(training: pd.DataFrame, index: pd.Series, pairs: pd.DataFrame) -> pd.Series:
    """The species that the outer quartiles report most and least alike."""
    ranked = training[["observer"]].assign(quartile=training["observer"].map(quartiles(index)))
    # With room for the detections that another split holds out.
    least = max(0.01, 1.5 * FEWEST_DETECTIONS / len(training))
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


def _prepared(lists: pd.DataFrame, method: Method, has_skill: bool) -> Prepared:
    terms = [*search_terms(lists), Linear("latitude"), Linear("longitude")]
    terms += [Smooth("sac_index", 10)] * has_skill
    if method.has_places and len(lists[["x", "y"]].drop_duplicates()) >= _FEWEST_POSITIONS:
        terms.append(Field("x", "y", most_variance=_MOST_VARIANCE))
    return Prepared(lists, Binomial(), terms, method.priors)


def _fit_species(
    lists: pd.DataFrame,
    skills: dict[int, pd.Series],
    final: pd.DataFrame,
    method: Method,
    presences: NDArray[np.bool_],
) -> list[_Species]:
    """Predict each split's lists for some species, and then fit them to all lists."""
    everyone = [_Species(found) for found in presences]
    for split, skill in skills.items():
        held, rated = (lists["split"] == split).to_numpy(), lists.assign(sac_index=skill)
        training, test = rated[~held], _with_known_protocols(rated[held], rated[~held])
        models = {name: _prepared(training, method, name == "with") for name in ("without", "with")}
        for species in everyone:
            _attempt(species, partial(_predict_split, models, test, ~held))
    model = _prepared(final, method, has_skill=True)
    for species in everyone:
        _attempt(species, partial(_fit_whole, model))
        species.firsts = {}
    return everyone


def _attempt(species: _Species, step: Callable[[_Species], None]) -> None:
    if species.failure is None:
        try:
            step(species)
        except FitError:
            species.failure = "its model did not converge."


def _predict_split(
    models: dict[str, Prepared], test: pd.DataFrame, trained: NDArray[np.bool_], species: _Species
) -> None:
    found, is_first, columns = species.found[trained], not species.firsts, {}
    if is_first and min(found.sum(), (~found).sum()) < FEWEST_DETECTIONS:
        species.failure = (
            f"it is on {found.sum():,} of {len(found):,} training lists, and a model needs "
            f"{FEWEST_DETECTIONS} with it and {FEWEST_DETECTIONS} without."
        )
        return
    for name, model in models.items():
        start = species.firsts.get(name) or species.firsts.get("without")
        fit = model.fit(found, start, hold=not is_first, tolerance=_TOLERANCE)
        species.firsts.setdefault(name, fit)
        logit = fit.predict_mode(test)
        columns[f"chance_{name}"] = expit(logit)
        columns[f"called_{name}"] = logit > best_threshold(found, fit.predict_mode())
    species.predictions.append(pd.DataFrame(columns, test.index))


def _fit_whole(model: Prepared, species: _Species) -> None:
    species.fit = model.fit(species.found, species.firsts["with"], tolerance=_TOLERANCE)


def _predictions(tested: pd.DataFrame, lists: pd.DataFrame, species: _Species) -> pd.DataFrame:
    table = tested.assign(detected=pd.Series(species.found, lists.index))
    return table if species.failure else table.join(pd.concat(species.predictions))


def _scored(tables: dict[str, pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each species' scores over all its held-out lists, and the observers' influence."""
    rows, influence = [], {}
    for name, table in tables.items():
        truth = table["detected"].to_numpy()
        row = {"species": name, "test_detections": truth.sum()}
        if "chance_with" in table and 0 < truth.mean() < 1:
            row |= held_out_scores(table)
            new, old = (
                auc_influence(truth, table[f"chance_{m}"].to_numpy()) for m in ("with", "without")
            )
            influence[name] = pd.Series(new - old, table.index).groupby(table["observer"]).sum()
            gain = row["auc_with"] - row["auc_without"]
            row |= dict(zip(_GAIN, (gain, *gain_limits(gain, influence[name])), strict=True))
        rows.append(row)
    columns = ["species", *SCORES, *_GAIN, "test_detections"]
    return pd.DataFrame(rows).reindex(columns=columns), pd.DataFrame(influence)


def _encounters(fit: Fit, sites: pd.DataFrame) -> pd.DataFrame:
    logit = fit.predict(sites)
    reach = Z95 * np.sqrt(logit.variance)
    rates = {"encounter": logit.mode, "lower": logit.mode - reach, "upper": logit.mode + reach}
    return expit(pd.DataFrame(rates, sites.index))
