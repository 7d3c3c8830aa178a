"""The standard search for which all observers are compared, and the terms of any search."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.models.splines import Smooth
from geotools.models.terms import Factor, Linear, Term
from geotools.observers.effort import TRAVELING, clock_text
from geotools.observers.selection import day_of_year

YEAR = 365
STANDARD_NUMBER = 100
_FIRST_OF_SEPTEMBER = 244
# A season is covered if it has this many lists within so many days, on each side.
_NEAR_DAYS, _NEAR_LISTS = 21, 3
_ENOUGH_LISTS = 30
# The paper's effort, and how far outside the data each value may lie and still be used.
_PAPER = {"minutes": (60, 15), "start": (7, 1), "distance_km": (1, 0.5), "party_size": (1, 1)}


@dataclass(frozen=True)
class Search:
    """A value for each column that the checklists have, and the departures from the paper's."""

    values: dict[str, Any]
    notes: list[str]

    def frame(self, **varied: Any) -> pd.DataFrame:
        """Return the search once for each of some other values."""
        values = self.values | varied
        return pd.DataFrame(values | _derived(values))

    @property
    def date(self) -> datetime.date:
        return datetime.date(2001, 1, 1) + datetime.timedelta(self.values["day"] - 1)

    def summary(self) -> dict[str, Any]:
        shown = {name: value for name, value in self.values.items() if name not in _INTERNAL}
        start = {"start_time": self._clock()} if "start" in self.values else {}
        return {"date": f"{self.date:%m-%d}", **start, **shown, "checklist_number": STANDARD_NUMBER}

    def words(self) -> str:
        values = self.values
        parts = [f"{values['minutes']:g} minutes on {self.date.day} {self.date:%B}"]
        parts += [f"from {self._clock()}"] if "start" in values else []
        parts += [values["protocol"]] if "protocol" in values else []
        parts += [f"{values['distance_km']:g} km"] if values.get("distance_km") else []
        if "party_size" in values:
            parts.append(
                "alone" if values["party_size"] == 1 else f"{values['party_size']:g} people"
            )
        return ", ".join(parts)

    def _clock(self) -> str:
        return clock_text(pd.Series([self.values["start"]])).item()


_INTERNAL = ("day", "start", "untimed", "number")


def standard_day(text: str | None) -> int | None:
    """Return the day of the year that ``--standard-date`` names."""
    if text is None:
        return None
    try:
        date = datetime.date.fromisoformat(f"2000-{text.strip()}")
    except ValueError:
        raise InputError(
            f"--standard-date is a month and day such as 09-01; got {text!r}."
        ) from None
    return int(day_of_year(date.month, date.day))


def covers(days: pd.Series, day: int) -> bool:
    """Tell whether there are checklists shortly before and shortly after a day of the year."""
    ahead = (days.to_numpy() - day + YEAR // 2) % YEAR - YEAR // 2
    near = ahead[np.abs(ahead) <= _NEAR_DAYS]
    return min(np.sum(near <= 0), np.sum(near >= 0)) >= _NEAR_LISTS


def median_day(days: pd.Series) -> int:
    """Return the day of the data that is nearest to all others, round the year.

    >>> median_day(pd.Series([360, 364, 3, 10, 20]))
    3
    """
    seen, counts = np.unique(days, return_counts=True)
    apart = np.abs(seen[:, None] - seen)
    return int(seen[np.argmin(np.minimum(apart, YEAR - apart) @ counts)])


def recorded(lists: pd.DataFrame) -> pd.DataFrame:
    """Return the lists as the models take them, without the columns that they do not record.

    A list with no start time stays: it takes the median time, and ``untimed`` absorbs the error.
    """
    lists = lists.dropna(axis=1, how="all")
    if "start" in lists and lists["start"].notna().mean() < _stray_share(len(lists)):
        lists = lists.drop(columns="start")
    if "start" in lists and lists["start"].hasnans:
        untimed = lists["start"].isna().astype(float)
        lists = lists.assign(start=lists["start"].fillna(lists["start"].median()), untimed=untimed)
    return lists.assign(**_derived(lists))


def _derived(columns: pd.DataFrame | dict[str, Any]) -> dict[str, Any]:
    hours = columns["minutes"] / 60
    log_number = np.log(columns["number"])
    return {"hours": hours, "sqrt_hours": np.sqrt(hours), "log_checklist_number": log_number}


def share_columns(lists: pd.DataFrame) -> list[str]:
    return [column for column in lists if column.startswith("lc_")]


def search_terms(lists: pd.DataFrame) -> list[Term]:
    """Return the terms that the model of skill and the distribution models have in common."""
    means = lists[share_columns(lists)].mean()
    # Shares that sum to 1 are measured against the commonest, however they were rounded.
    if np.allclose(lists[means.index].to_numpy().sum(axis=1), 1, atol=0.03):
        means = means.drop(means.idxmax())
    linear = ("hours", "distance_km", "party_size", "untimed", *means.index)
    terms: list[Term] = [Factor("protocol")] if "protocol" in lists else []
    terms += [Linear(column) for column in linear if column in lists]
    # The paper's 5 and 20 degrees of freedom, and one for the intercept that a basis holds.
    terms += [Smooth("start", 6)] if "start" in lists else []
    return [*terms, Smooth("day", 21, period=YEAR)]


def standard_search(lists: pd.DataFrame, day: int | None) -> Search:
    """Return the paper's search, with the data's median for whatever they do not reach."""
    values: dict[str, Any] = {"day": day or _FIRST_OF_SEPTEMBER, "number": STANDARD_NUMBER}
    departures = []
    if day is None and not covers(lists["day"], _FIRST_OF_SEPTEMBER):
        values["day"] = median_day(lists["day"])
        departures.append("1 September")
    effort = lists[[column for column in _PAPER if column in lists]]
    if "protocol" in lists:
        values["protocol"] = _standard_protocol(lists["protocol"])
        departures += [f"protocol = {TRAVELING}"] if values["protocol"] != TRAVELING else []
    for column, seen in effort.items():
        if column == "distance_km" and "protocol" in lists:
            seen = seen[lists["protocol"] == values["protocol"]]
        if column == "start" and "untimed" in lists:
            seen = seen[lists["untimed"] == 0]
        usual, reach = _PAPER[str(column)]
        stray = _stray_share(len(seen))
        low, high = np.quantile(seen, [stray, 1 - stray])
        reached = low - reach <= usual <= high + reach and low < high
        values[str(column)] = usual if reached else round(float(seen.median()), 2)
        departures += [f"{column} = {usual}"] if values[str(column)] != usual else []
    if "untimed" in lists:
        values["untimed"] = 0.0
    search = Search(values | _mean_cover(lists), [])
    if departures:
        search.notes.append(
            f"The checklists do not cover {' or '.join(departures)}, so the standard search takes "
            f"what is usual in them instead: {search.words()}."
        )
    return search


def _stray_share(lists: int) -> float:
    """So few lists may be slips, and must not carry the level of every index."""
    return min(0.05, _ENOUGH_LISTS / lists)


def _standard_protocol(protocols: pd.Series) -> str:
    enough = (protocols == TRAVELING).mean() >= _stray_share(len(protocols))
    return TRAVELING if enough else protocols.mode()[0]


def _mean_cover(lists: pd.DataFrame) -> dict[str, float]:
    shares = lists[share_columns(lists)].mean()
    if not shares.sum() > 0:
        return lists.filter(regex="^lc_|^gini_simpson$").mean().to_dict()
    shares /= shares.sum()
    diversity = {"gini_simpson": 1 - (shares**2).sum()} if "gini_simpson" in lists else {}
    return shares.to_dict() | diversity
