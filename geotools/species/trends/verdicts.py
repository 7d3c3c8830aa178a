"""Fit every species, and say of each whether it changed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from geotools.core.parallel import map_parts
from geotools.models.fitted import Z95
from geotools.models.hyper import Array, Indices
from geotools.species.trends.periods import History
from geotools.species.trends.series import Method, Series

TOO_FEW = "too few records"
VERDICTS = ("decline", "increase", "stable", "uncertain", TOO_FEW)
# A species needs records from this many seasons, in this many cells.
FEWEST_SEASONS, FEWEST_CELLS = 15, 5
FALSE_DISCOVERY_RATE = 0.05
# Stable means that the interval rules out losing a quarter, or the matching gain, in the years
# covered, or in ten years if they are fewer.
_STABLE_LOSS, _STABLE_YEARS = 0.25, 10


@dataclass(frozen=True)
class Trends:
    history: History
    # A row for each reported species, labelled by its number among all.
    table: pd.DataFrame
    # The fitted species, by number.
    series: dict[int, Series]
    failed: list[str]

    def index(self) -> pd.DataFrame:
        """Return a row for each fitted species and period."""
        when = period_columns(self.history)
        frames = [
            pd.DataFrame({"species": self.table["species"][species], **when, **series.index})
            for species, series in self.series.items()
        ]
        columns = ["species", *when, "occupancy", "lower", "upper"]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)


def period_columns(history: History) -> dict[str, object]:
    """Return ``year`` and, where a period is longer than that, ``period``."""
    year, periods = np.floor(history.years + 0.5).astype(int), history.periods
    return {"year": year} | (
        {"period": periods.labels} if any(periods.last > periods.first) else {}
    )


def fit_trends(method: Method, reported: Indices) -> Trends:
    history = method.history
    table = pd.DataFrame([_recorded(history, species) for species in reported], reported)
    enough = (table.pop("seasons") >= FEWEST_SEASONS) & (table["cells"] >= FEWEST_CELLS)
    tried = reported[enough].tolist()
    fits = map_parts(partial(_attempt, method), tried, "Fitting the species")
    series = {species: fit for species, fit in zip(tried, fits, strict=True) if fit}
    slope, se = np.reshape([(fit.slope, fit.se) for fit in series.values()], (-1, 2)).T
    judged = judge(slope, se, stable_limit(history)).set_axis(list(series)).reindex(reported)
    judged["verdict"] = judged["verdict"].fillna("uncertain").where(enough, TOO_FEW)
    names = history.visits.species
    judged.insert(0, "species", names[reported])
    failed = [names[species] for species in tried if species not in series]
    return Trends(history, judged.join(table), series, failed)


def _recorded(history: History, species: int) -> dict[str, int]:
    site, _ = history.seasons_listing(species)
    return {
        "records": len(history.visits_listing(species)),
        "seasons": len(site),
        "cells": len(np.unique(site)),
    }


def _attempt(method: Method, species: int) -> Series | None:
    try:
        series = method(species)
    except (ArithmeticError, ValueError):  # FitError and LinAlgError are among these.
        return None
    return series if np.isfinite(series.slope) and np.isfinite(series.se) else None


def stable_limit(history: History) -> float:
    """Return the largest yearly change in log occupancy that counts as none."""
    return -np.log(1 - _STABLE_LOSS) / max(np.ptp(history.years), _STABLE_YEARS)


def judge(slope: Array, se: Array, stable: float) -> pd.DataFrame:
    """Give changes in % a year, and verdicts that allow for their number (Benjamini-Hochberg).

    >>> judge(np.array([-0.05, 0.0, 0.021]), np.array([0.01, 0.005, 0.0105]), 0.02).verdict.tolist()
    ['decline', 'stable', 'uncertain']
    """
    chance = stats.false_discovery_control(2 * stats.norm.sf(np.abs(slope) / se.clip(1e-6)))
    changed = chance < FALSE_DISCOVERY_RATE
    conditions = [changed & (slope < 0), changed, np.abs(slope) + Z95 * se < stable]
    change, lower, upper = 100 * np.expm1((slope + np.outer([0, -Z95, Z95], se)).clip(max=10))
    verdict = pd.array(np.select(conditions, VERDICTS[:3], "uncertain"), dtype="str")
    return pd.DataFrame(
        {"change": change, "lower": lower, "upper": upper, "verdict": verdict, "q_value": chance}
    )
