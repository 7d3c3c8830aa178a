"""observer-skill: each observer's SAC index, by region."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.gis.layers import has_place, locate
from geotools.models.fitted import Estimate
from geotools.models.interface import Model
from geotools.observers.read.checklists import as_given, read_searches
from geotools.observers.read.positions import positions
from geotools.observers.selection import (
    by_region,
    of_region,
    regional_checks,
    regional_notes,
    regional_summary,
    stacked,
    usable_searches,
)
from geotools.observers.skill import Method, Skill, estimate_skill
from geotools.observers.spec import ObserverSkill
from geotools.publish.colours import ACCENT, CATEGORIES, INK, MUTED, RULE, along
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.estimates import estimates_table
from geotools.publish.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FAMILIES = {
    "poisson": "Poisson",
    "quasi-poisson": "quasi-Poisson",
    "negative-binomial": "negative binomial",
}
_GROUPS = {
    "observer": "observer",
    "place": "place",
    "district": "5 km square",
    "landscape": "25 km square",
}
_QUARTILE_COLOURS = {1: CATEGORIES[1], 2: MUTED, 3: MUTED, 4: CATEGORIES[0]}
_BANDS = {"Lowest quartile": [1], "Middle quartiles": [2, 3], "Highest quartile": [4]}
_TERMS = {
    "sqrt_hours": "square root of hours",
    "distance_km": "distance (km)",
    "untimed": "no start time",
    "start": "start time (hours)",
    "gini_simpson": "diversity of land cover",
    "log_checklist_number": "log of the observer's checklist number",
    "observer_variance": "variance of observers",
    "observer_hours_variance": "variance of observers' slopes on hours",
    "landscape_variance": "variance of 25 km squares",
    "district_variance": "variance of 5 km squares",
    "place_variance": "variance of places",
    "start_smooth_variance": "variance with the time of day",
    "day_smooth_variance": "variance with the season",
    "dispersion": "variance of a count over its mean",
}
_LISTED = 20
_HEADINGS = {
    "sac_index": "SAC index",
    "lower": "Lower 95%",
    "upper": "Upper 95%",
    "quartile": "Quartile",
    "distinct": "Distinct from the mean",
    "checklists": "Checklists",
    "shared_places": "Shared places",
}


def run(options: ObserverSkill) -> Result:
    method = Method.of(options, options.family)
    source, lists = read_searches(options, needs_ids=False)
    table = source.table
    if method.has_places and has_place(table, options):
        located = locate(table, options)
        lists = lists.join(positions(located, located))
    rows, notes = table.rows(), list[str]()
    used = usable_searches(lists, options, rows)
    skills = _with_pseudonyms(by_region(partial(estimate_skill, method=method), used, rows, notes))
    observers = stacked({region: skill.observers for region, skill in skills.items()})
    outputs = {"curves": stacked({region: skill.curves for region, skill in skills.items()})}
    if options.scored is not None:
        outputs["scored"] = table.with_columns(_scores(lists, observers), options.prefix)
    for frame in (observers, outputs["curves"]):
        frame["observer"] = as_given(frame["observer"], source)
    checks = regional_checks({region: skill.checks for region, skill in skills.items()})
    notes += regional_notes({region: skill.notes for region, skill in skills.items()})
    fits = {region or "counts": skill.model.fit for region, skill in skills.items()}
    return Result(
        observers,
        rows,
        partial(skill_report, skills, options),
        regional_summary({region: _summary(skill) for region, skill in skills.items()}),
        checks,
        notes,
        outputs,
        model=Model(fits, checks, notes, rows, tool="observer-skill"),
    )


def _with_pseudonyms(skills: dict[str, Skill]) -> dict[str, Skill]:
    """Number people by their index, which the report shows anyway; by id would hint at names."""
    named, earlier = {}, 0
    for region, skill in skills.items():
        rank = skill.observers["sac_index"].rank(method="first", ascending=False).astype(int)
        observers = skill.observers.assign(pseudonym="Observer " + (earlier + rank).astype("str"))
        named[region] = replace(skill, observers=observers)
        earlier += len(observers)
    return named


def _scores(lists: pd.DataFrame, observers: pd.DataFrame) -> pd.DataFrame:
    keys = [key for key in ("region", "observer") if key in observers]
    scores = lists[keys].merge(observers, how="left", on=keys)
    return pd.DataFrame(
        {
            "sac_index": scores["sac_index"],
            "log_sac_index": np.log(scores["sac_index"]),
            "quartile": scores["quartile"].astype("Int64"),
        }
    )


def _summary(skill: Skill) -> dict:
    fit = skill.model.fit
    return {
        "observers": len(skill.observers),
        "distinct_observers": int(skill.observers["distinct"].sum()),
        "mean_index": skill.observers["sac_index"].mean(),
        "observer_sd": skill.spread,
        "nine_in_ten": skill.nine_in_ten,
        "standard_search": skill.model.search.summary(),
        "family": skill.model.family,
        "coefficients": fit.coefficients,
        "hyperparameters": fit.hyperparameters,
        "log_likelihood": fit.log_likelihood,
        "learning_curve": skill.learning,
    }


def skill_report(skills: dict[str, Skill], options: ObserverSkill) -> Report:
    sections = []
    for region, skill in skills.items():
        people = skill.observers.assign(
            name=skill.observers["observer" if options.show_names else "pseudonym"]
        )
        fit = skill.model.fit
        parts: dict[str, list[Block]] = {
            "Observers": _observers(people, "Observer" if options.show_names else "Pseudonym"),
            "Accumulation curves": _curves(skill, people),
            "The model": [
                Listing("Effects on the log of the species count.", _in_words(fit.coefficients)),
                Listing(
                    "How much each source varies, on the log scale.", _in_words(fit.hyperparameters)
                ),
            ],
        }
        sections += [Section(of_region(region, title), blocks) for title, blocks in parts.items()]
    totals = pd.DataFrame(
        [
            (region, len(s.observers), s.observers["checklists"].sum())
            for region, s in skills.items()
        ],
        columns=["Region", "Observers", "Checklists"],
    )
    pseudonyms = (
        " Each name here is a pseudonym: “Observer 7” is seventh in order of the index, and is not "
        "volunteer 7. The skill table holds the key."
    )
    return Report(
        [of_region(region, _answer(skill)) for region, skill in skills.items()],
        sections,
        caution="These scores are about people, and most rest on few checklists. One who is "
        "not marked as distinct cannot be told from the average, whatever their quartile."
        + pseudonyms
        * (not options.show_names),
        opening=[Listing("Each region has its own model.", totals)] if len(skills) > 1 else [],
        methods=_methods(skills, options),
    )


def _in_words(estimates: dict[str, Estimate]) -> pd.DataFrame:
    def words(name: str) -> str:
        plain = name.replace("lc_", "share of land cover ").replace("[", ": ").rstrip("]")
        return _TERMS.get(name, plain.replace("_", " "))

    return estimates_table({words(name): estimate for name, estimate in estimates.items()})


def _answer(skill: Skill) -> str:
    people, spread = skill.observers, skill.spread
    doubts = {check.name for check in skill.checks if check.verdict != "pass"}
    has_places = "shared_places" in people
    where = " at an average place" if has_places else ""
    sentences = [
        f"In a standard search ({skill.model.search.words()}){where}, "
        f"the {len(people):,} observers would list {people['sac_index'].mean():.1f} species on "
        "average."
    ]
    if has_places and "shared_places" in doubts:
        sentences.append(
            "We cannot tell how much they differ in skill: they share too few places to compare."
        )
    elif "observer_variance" in doubts:
        sentences.append("These lists cannot tell whether, or by how much, they differ in skill.")
    else:
        sentences.append(
            "Nine in ten lie between {:.1f} and {:.1f}: ".format(*skill.nine_in_ten)
            + f"their standard deviation is {spread.estimate:.0%} (95% interval "
            f"{spread.lower:.0%} to {spread.upper:.0%})."
        )
    sentences.append(f"Of them, {people['distinct'].sum():,} differ clearly from the average.")
    if not has_places:
        sentences.append("The model has no places, so it cannot tell skill from a rich home patch.")
    if gain := skill.tenfold_gain:
        sentences.append(
            "With ten times as many checklists behind them, an observer's count changes by "
            "{:+.1%} (95% interval {:+.1%} to {:+.1%}).".format(*gain)
        )
    return " ".join(sentences)


def _methods(skills: dict[str, Skill], options: ObserverSkill) -> str:
    models = [skill.model for skill in skills.values()]
    searches = dict.fromkeys(model.search.words() for model in models)
    family = _FAMILIES[models[0].family]
    is_timed = any("start" in model.search.values for model in models)
    effects = {name for model in models for name in model.fit.effects_but()}
    groups = [words for name, words in _GROUPS.items() if name in effects]
    has_priors = options.method != "paper" and options.priors == "weak"
    return (
        f"{'Following' if options.method == 'paper' else 'Extending'} Kelling et al. (2015), we "
        f"modelled the number of species on each complete checklist with a {family} mixed model"
        f"{' for each region' * (len(skills) > 1)}, fitted by the Laplace approximation"
        f"{' with weak priors' * has_priors}. It had the covariates of the table of effects, a "
        f"penalised spline of season{' and one of start time' * is_timed}, and independent random "
        f"effects of {', of '.join(groups)}. An observer's SAC index is the count expected at "
        f"their 100th checklist in a standard search ({'; '.join(searches)})."
    )


def _observers(people: pd.DataFrame, named: str) -> list[Block]:
    by_quartile = people.groupby(people["quartile"].rename("Quartile")).agg(
        **{
            "Observers": ("name", "size"),
            "Distinct from the mean": ("distinct", "sum"),
            "Mean index": ("sac_index", "mean"),
            "Mean checklists": ("checklists", "mean"),
            "Median checklists": ("checklists", "median"),
        }
    )
    busiest = people.nlargest(_LISTED, ["checklists", "sac_index"]).filter(["name", *_HEADINGS])
    return [
        Chart(
            "The observers in order of their index, with 95% intervals. The outer quartiles are "
            "shaded, and the dashed line is the mean.",
            partial(_draw_ranks, people),
        ),
        Listing("The quartiles, from lowest to highest.", by_quartile.round(1).reset_index()),
        Listing(
            f"The {len(busiest)} observers with the most checklists.",
            busiest.round(1).rename(columns=_HEADINGS | {"name": named}),
        ),
    ]


def _curves(skill: Skill, people: pd.DataFrame) -> list[Block]:
    return [
        Chart(
            "Each observer's expected species, up to their longest checklist: the lowest quartile "
            "in orange, the highest in blue.",
            partial(_draw_curves, skill),
        ),
        Chart(
            "The busiest observer of each band: their real lists, their curve under standard "
            "conditions, and their index as a black dot.",
            partial(_draw_examples, skill, people, skill.model.lists),
            (7.0, 3.0),
        ),
        Chart(
            "Learning: a typical observer's curve as their checklists add up.",
            partial(_draw_learning, skill.learning),
            (7.0, 3.4),
        ),
    ]


def _draw_ranks(people: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Observers, ranked", ylabel="SAC index (species)")
    ranked = people.sort_values("sac_index").assign(rank=range(1, len(people) + 1))
    for _, outer in ranked[ranked["quartile"].isin([1, 4])].groupby("quartile")["rank"]:
        axes.axvspan(outer.min() - 0.5, outer.max() + 0.5, color=RULE, alpha=0.4, linewidth=0)
    width = float(np.clip(200 / len(ranked), 0.25, 2))
    for distinct, colour, label in ((False, "#aab4b9", "Not distinct"), (True, ACCENT, "Distinct")):
        own = ranked[ranked["distinct"] == distinct]
        axes.vlines(own["rank"], own["lower"], own["upper"], color=colour, linewidth=width)
        axes.plot([], [], color=colour, label=f"{label} from the mean")
    axes.plot(ranked["rank"], ranked["sac_index"], ".", color=INK, markersize=1.5 + 2 * width)
    axes.axhline(ranked["sac_index"].mean(), color=INK, linestyle="--", linewidth=0.7)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="upper left")


def _draw_curves(skill: Skill, figure: "Figure") -> None:
    from matplotlib.collections import LineCollection

    axes = figure.add_subplot(xlabel="Minutes", ylabel="Expected species")
    firsts = np.flatnonzero(~skill.curves["observer"].duplicated())
    lines = np.split(skill.curves[["minutes", "species"]].to_numpy(), firsts[1:])
    colours = skill.observers["quartile"].map(_QUARTILE_COLOURS).tolist()
    opacity = float(np.clip(10 / np.sqrt(len(lines)), 0.15, 0.9))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.6, alpha=opacity))
    axes.autoscale()
    axes.set(xlim=(0, None), ylim=(0, None))


def _draw_examples(
    skill: Skill, people: pd.DataFrame, lists: pd.DataFrame, figure: "Figure"
) -> None:
    bands = {name: people[people["quartile"].isin(band)] for name, band in _BANDS.items()}
    chosen = {name: b.loc[b["checklists"].idxmax()] for name, b in bands.items() if len(b)}
    panels = figure.subplots(1, len(chosen), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (band, person) in zip(panels, chosen.items(), strict=True):
        own = lists[lists["observer"] == person["observer"]]
        curve = skill.curves[skill.curves["observer"] == person["observer"]]
        colour = _QUARTILE_COLOURS[person["quartile"]]
        axes.plot(own["minutes"], own["species_count"], ".", color=colour, alpha=0.35)
        axes.plot(curve["minutes"], curve["species"], color=INK, linewidth=1.1)
        axes.plot(skill.model.minutes, person["sac_index"], "o", color=INK)
        axes.set(title=f"{band}\n{person['name']}", xlabel="Minutes")
    panels[0].set(ylabel="Species", ylim=(0, None))


def _draw_learning(learning: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Minutes", ylabel="Expected species")
    stages = learning.groupby("checklist_number")
    colours = along("sequential", np.linspace(0.35, 1, len(stages)))
    for (number, curve), colour in zip(stages, colours, strict=True):
        axes.plot(curve["minutes"], curve["species"], color=colour, label=f"Checklist {number:,}")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(loc="lower right")
