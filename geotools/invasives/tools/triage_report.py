"""The report of ``credibility`` and ``credibility-update``."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.invasives.model import Model
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, as_days
from geotools.invasives.triage import KNOWN_RANGE, NEW_AREA
from geotools.publish import colours
from geotools.publish.content import Chart, Listing, Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = 10
_LABELS = {
    "position": "Position",
    "id": "Report",
    "detected": "Seen",
    "probability": "Chance of confirmation",
    "credibility": "Credibility index",
    "reason": "Reason",
}


def credibility_report(model: Model, queue: pd.DataFrame) -> Report:
    confirmed, rejected, waiting = map(model.sightings.count, (CONFIRMED, REJECTED, UNCHECKED))
    answer = [
        f"{waiting:,} reports are unchecked; {confirmed:,} were confirmed, {rejected:,} rejected."
    ]
    first = queue.nlargest(_LISTED, "probability")["probability"]
    if model.has_verdicts and len(first):
        answer.append(
            f"Checking the likeliest {len(first)} should confirm about {first.sum():.1f}."
        )
    about = {
        KNOWN_RANGE: f"Reports within {model.settings.radius / 1000:g} km of a confirmed find.",
        NEW_AREA: "Each of these is unlikely, but a real one would extend the known range.",
    }
    shown = ["position", "id", "detected", _score(model), "reason"]
    worded = queue.assign(detected=_day_text(queue["detected"]))[shown].rename(columns=_LABELS)
    lists = [
        Section(f"Queue: {name}", [Listing(about[name], rows.head(_LISTED))])
        for name, rows in worded.groupby(queue["queue"])
    ]
    season = Chart(
        "The season score through the year. The ticks are confirmed finds.",
        partial(_draw_season, model=model),
        (7.0, 2.8),
    )
    return Report(
        answer,
        [*lists, Section("Season", [season])],
        caution=None
        if model.has_verdicts
        else "There are no verdicts yet: the order follows an index, and no chance is known.",
        methods=_methods(model),
    )


def _score(model: Model) -> str:
    return "probability" if model.has_verdicts else "credibility"


def _day_text(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d")


def _methods(model: Model) -> str:
    paper = model.settings.method == "paper"
    season = "the paper's season" if paper else "a season learned from the confirmed reports"
    return (
        f"Reports were given the credibility index of Shi (2022), with {season}, "
        f"{len(model.hives.centres)} uncertain hives and a radius of "
        f"{model.settings.radius / 1000:g} km. The chance of confirmation came from logistic "
        "regressions on the confirmed, rejected and all reports nearby in place and time, the "
        "week's surge of reports and the season, with priors from simulated invasions. No "
        "report's own verdict was used in its probability."
    )


def _draw_season(figure: "Figure", model: Model) -> None:
    dates = pd.date_range("2021-01-01", "2021-12-31")
    axes = figure.add_subplot(ylabel="Season score", ylim=(0, 1.05), xlim=(1, 365))
    axes.plot(
        dates.day_of_year, model.season_score(as_days(dates).astype(float)), color=colours.ACCENT
    )
    finds = pd.to_datetime(model.learner.evidence.season.days, unit="D").day_of_year.unique()
    axes.plot(finds, np.full(len(finds), 0.04), "|", color=colours.INK)
    months = dates[dates.day == 15]
    axes.set_xticks(months.day_of_year, months.month_name().str[:3])
