"""observer-skill: each observer's SAC index, by region."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from geotools.io.checklists import as_given, read_checklists, read_searches
from geotools.latent.families import NegativeBinomial, Poisson
from geotools.observers.search import standard_day
from geotools.observers.selection import (
    by_region,
    regional_checks,
    regional_notes,
    regional_summary,
    stacked,
    usable_searches,
)
from geotools.observers.skill import Skill, estimate_skill
from geotools.publish.reports.observer_skill import skill_report
from geotools.specs.observers import ObserverSkill
from geotools.tools.result import Result

_FAMILIES = {"poisson": Poisson, "negative-binomial": NegativeBinomial}


def run(options: ObserverSkill) -> Result:
    day = standard_day(options.standard_date)
    table, lists = read_checklists(options, needs_ids=False)
    rows, notes = table.rows(), list[str]()
    used = usable_searches(lists.join(read_searches(table, options)), options, rows)
    estimate = partial(estimate_skill, day=day, family=_FAMILIES[options.family]())
    skills = _with_pseudonyms(by_region(estimate, used, rows, notes))
    observers = stacked({region: skill.observers for region, skill in skills.items()})
    outputs = {"curves": stacked({region: skill.curves for region, skill in skills.items()})}
    if options.scored is not None:
        outputs["scored"] = table.with_columns(_scores(lists, observers), options.prefix)
    for frame in (observers, outputs["curves"]):
        frame["observer"] = as_given(frame["observer"], table, options)
    return Result(
        observers,
        rows,
        partial(skill_report, skills, used, options),
        regional_summary({region: _summary(skill) for region, skill in skills.items()}),
        regional_checks({region: skill.checks for region, skill in skills.items()}),
        notes + regional_notes({region: skill.notes for region, skill in skills.items()}),
        outputs,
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
    return {
        "observers": len(skill.observers),
        "distinct_observers": int(skill.observers["distinct"].sum()),
        "mean_index": skill.observers["sac_index"].mean(),
        "standard_search": skill.search.summary(),
        "coefficients": skill.coefficients,
        "hyperparameters": skill.hyperparameters,
        "log_likelihood": skill.log_likelihood,
        "learning_curve": skill.learning,
    }
