"""Which checklists enter an analysis, and their split into regions."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.parallel import map_parts
from geotools.core.rows import Rows
from geotools.observers.effort import STATIONARY, beyond_limits, career_numbers
from geotools.observers.shared_options import SkillModel

Answer = TypeVar("Answer")
# The one region of an analysis that was given none.
EVERYWHERE = ""
_OPTIONAL = ("protocol", "distance_km", "party_size")
_DAYS_BEFORE_MONTH = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def day_of_year(month: ArrayLike, day: ArrayLike) -> np.ndarray:
    """Return the day from 1 to 365, the same in every year; 29 February counts as 1 March.

    >>> int(day_of_year(9, 1))
    244
    """
    return _DAYS_BEFORE_MONTH[np.asarray(month) - 1] + np.asarray(day)


def list_faults(lists: pd.DataFrame) -> dict[str, ArrayLike]:
    """Return the reasons why a list can serve no analysis of observers."""
    return {
        "repeating another row": lists["repeated"],
        "with no observer": lists["observer"].isna(),
        "by several observers at once": lists["party"],
        "incomplete": ~lists["complete"],
        "in no region": lists["region"].isna(),
    }


def usable_searches(lists: pd.DataFrame, options: SkillModel, rows: Rows) -> pd.DataFrame:
    """Return the lists that the models can use, with ``number`` and ``day``, in a fixed order.

    Effort that most of a region's lists leave blank is taken as not recorded, and costs no list.
    """
    order = _chronology(lists)
    order = order[rows.keep({"repeating another row": lists["repeated"].to_numpy()[order]})]
    if not (lists["number"] >= 1).all():
        lists = lists.assign(number=career_numbers(lists[["observer"]].iloc[order]))

    earliest = _hour(options.earliest_start, "--earliest-start")
    latest = _hour(options.latest_start, "--latest-start")
    cover = lists.filter(regex="^lc_|^gini_simpson$").dropna(axis=1, how="all")
    unrecorded = {name: _is_unrecorded(lists, name) for name in _OPTIONAL if lists[name].hasnans}
    unstated = {f"with no {name}": lists[name].isna() & ~none for name, none in unrecorded.items()}
    hours = f"begun outside {options.earliest_start}-{options.latest_start}"
    faults = list_faults(lists) | {
        "with no full date": lists["date"].isna(),
        "with no species count": lists["species_count"].isna(),
        "with no duration": lists["minutes"].isna(),
        "with impossible effort": ~lists["minutes"].between(0, 24 * 60)
        | (lists["distance_km"] < 0)
        | (lists["party_size"] < 1),
        hours: (lists["start"] < earliest) | (lists["start"] > latest),
        **unstated,
        "with no land cover": cover.isna().any(axis=1),
        **beyond_limits(lists, options),
    }
    kept = rows.keep({reason: np.asarray(fault)[order] for reason, fault in faults.items()})
    lists = lists.assign(**{name: lists[name].mask(none) for name, none in unrecorded.items()})
    used = lists.iloc[order[kept]]
    if used.empty:
        raise InputError(f"No checklist can be used: {rows.reasons()}.")
    dates = used["date"].dt
    return used.assign(day=day_of_year(dates.month, dates.day))


def by_region(
    work: Callable[[pd.DataFrame], Answer], lists: pd.DataFrame, rows: Rows, notes: list[str]
) -> dict[str, Answer]:
    """Analyse each region. One that has too little is counted and noted, unless all are so."""
    first = lists["region"].iloc[0]
    if (lists["region"] == first).all():
        return {first: work(lists)}
    parts = {str(region): part for region, part in lists.groupby("region")}
    attempts = map_parts(partial(_attempt, work), list(parts.values()), "Regions")
    answers = {}
    for (region, part), attempt in zip(parts.items(), attempts, strict=True):
        if isinstance(attempt, InputError):
            rows.drop("in a region that could not be analysed", len(part))
            notes.append(f"Region {region} is left out. {attempt}")
        else:
            answers[region] = attempt
    if not answers:
        raise InputError(f"None of the {len(parts):,} regions could be analysed. {notes[-1]}")
    return answers


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the regions' tables as one, which names the region first if there are regions."""
    table = pd.concat(tables, names=["region"]).reset_index("region").reset_index(drop=True)
    return table.drop(columns="region") if EVERYWHERE in tables else table


def regional_summary(summaries: dict[str, dict]) -> dict:
    """Return a lone analysis's figures as they are, and several under ``regions``."""
    return summaries.get(EVERYWHERE) or {"regions": summaries}


def regional_checks(checks: dict[str, list[Check]]) -> list[Check]:
    return [
        replace(check, message=of_region(region, check.message))
        for region, own in checks.items()
        for check in own
    ]


def regional_notes(notes: dict[str, list[str]]) -> list[str]:
    return [of_region(region, note) for region, own in notes.items() for note in own]


def of_region(region: str, sentence: str) -> str:
    return f"Region {region}: {sentence}" if region != EVERYWHERE else sentence


def _is_unrecorded(lists: pd.DataFrame, column: str) -> pd.Series:
    """Mark the rows of each region in which most lists leave a column blank."""
    blank = lists[column].isna().astype(float).where(lists["complete"])
    if column == "distance_km":
        # A stationary count's 0 says nothing of whether the scheme measures distance.
        blank = blank.mask(lists["protocol"].str.startswith(STATIONARY))
    return blank.groupby(lists["region"]).transform("mean") > 0.5


def _chronology(lists: pd.DataFrame) -> np.ndarray:
    """The rows' positions by date, time and id, where S99 precedes S100."""
    ids = lists["checklist"]
    if ids.hasnans:
        ties = [lists[name] for name in ("minutes", "species_count", "distance_km", "party_size")]
    else:
        ties = [ids.str.len(), ids.argsort().argsort()]
    return np.lexsort([lists["date"], lists["start"], *ties][::-1])


def _attempt(work: Callable[[pd.DataFrame], Answer], part: pd.DataFrame) -> Answer | InputError:
    try:
        return work(part)
    except InputError as error:
        return error


def _hour(text: str, option: str) -> float:
    clock = re.fullmatch(r"([01]?\d|2[0-4])(?::([0-5]\d))?", text.strip())
    if clock is None:
        raise InputError(f"{option} is a time of day such as 05:00; got {text!r}.")
    return int(clock[1]) + int(clock[2] or 0) / 60
