"""The report and the field map of ``credibility`` and ``credibility-update``."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.invasives.model import Model
from geotools.invasives.shapes import points_layer
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, as_days
from geotools.invasives.triage import KNOWN_RANGE, NEW_AREA
from geotools.publish import colours
from geotools.publish.content import Chart, Listing, MapLayer, Report, Section, Style, WebMap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BREAKS = {"probability": (0, 0.01, 0.03, 0.1, 0.3, 1), "credibility": (0, 0.2, 0.4, 0.6, 0.8, 1)}
_LISTED = 10
_MOST_CHECKED = 2_000
_LABELS = {
    "queue": "Queue",
    "position": "Position",
    "id": "Report",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "detected": "Seen",
    "probability": "Chance of confirmation",
    "credibility": "Credibility index",
    "reason": "Reason",
}


def credibility_report(model: Model, queue: pd.DataFrame) -> Report:
    confirmed, rejected, waiting = map(model.reports.count, (CONFIRMED, REJECTED, UNCHECKED))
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


def field_map(model: Model, queue: pd.DataFrame) -> WebMap:
    """Return the queues and the latest finds as exact points, with no text of the reporters'."""
    score = _score(model)
    unshown = {"probability", "credibility"} - {score}
    popup = {name: label for name, label in _LABELS.items() if name not in unshown}
    # As text, so that the map neither rounds a position nor shows a day as a moment.
    spelt = {name: queue[name].map("{:.5f}".format) for name in ("latitude", "longitude")}
    waiting = points_layer(queue).assign(**spelt, detected=_day_text(queue["detected"]))
    waiting["new_area"] = waiting["queue"] == NEW_AREA
    style = Style(score, _LABELS[score], "effort", BREAKS[score], outline=("new_area", "New area"))
    styles = [style, Style("queue", "Queue", "categories")]
    layers = [
        MapLayer(waiting.sort_values(score), styles, popup, "Reports to check"),
        _checked_layer(model),
    ]
    return WebMap(
        "Reports to check",
        [layer for layer in layers if len(layer.layer)],
        caution="Private: this map shows exact places, often homes. Keep it within the field team.",
    )


def _checked_layer(model: Model) -> MapLayer:
    """Return the latest finds; until there is one, the places where the team has looked."""
    evidence = model.learner.evidence
    found = len(evidence.confirmed) > 0
    degrees = (evidence.confirmed if found else evidence.rejected).degrees[-_MOST_CHECKED:]
    points = points_layer(pd.DataFrame(degrees, columns=["longitude", "latitude"]))
    points["verdict"] = "Confirmed" if found else "Rejected"
    return MapLayer(points, [Style("verdict", "Verdict", "categories")], {}, "Checked reports")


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
