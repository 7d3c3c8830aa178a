"""The report of ``credibility`` and ``credibility-update``."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.invasives.learner import FEWEST_VERDICTS
from geotools.invasives.model import Model
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, as_days
from geotools.invasives.triage import ANYWHERE, KNOWN_RANGE, NEW_AREA, expected_finds
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = 10
_MOST_SEASONS = 6


def credibility_report(models: dict[str, Model], queue: pd.DataFrame) -> Report:
    answer, lists, seasons = [], [], list[Block]()
    for species in sorted(models, key=lambda name: -len(models[name].sightings)):
        model, lead = models[species], f"{species}: " * (len(models) > 1)
        own = queue[queue["species"] == species] if lead else queue
        answer.append(lead + _answer(model, own))
        lists += [
            Section(f"{lead}Queue: {name}", [_listing(model, str(name), rows.head(_LISTED))])
            for name, rows in own.groupby("queue")
        ]
        if len(model.learner.evidence.confirmed) or model.settings.method == "paper":
            caption = f"{lead}The season score through the year. The ticks are confirmed finds."
            seasons.append(Chart(caption, partial(_draw_season, model=model), (7.0, 2.8)))
    return Report(
        answer,
        lists + [Section("Season", seasons[:_MOST_SEASONS])] * bool(seasons),
        methods=_methods(list(models.values())),
    )


def _answer(model: Model, queue: pd.DataFrame) -> str:
    confirmed, rejected, waiting = map(model.sightings.count, (CONFIRMED, REJECTED, UNCHECKED))
    counts = (
        f"{waiting:,} {'report is' if waiting == 1 else 'reports are'} unchecked; "
        f"{confirmed:,} were confirmed, {rejected:,} rejected."
    )
    if not waiting:
        return counts
    if not model.has_verdicts:
        return (
            f"{counts} With no verdicts yet, we cannot tell which are real. The queue starts with "
            "those nearest to the middle of a cluster of reports."
        )
    if not model.is_calibrated:
        return (
            f"{counts} The queue puts the likeliest first, but we cannot tell how many are real "
            f"until {FEWEST_VERDICTS} are confirmed and {FEWEST_VERDICTS} rejected."
        )
    first = queue["probability"].nlargest(_LISTED).to_numpy()
    expected, lower, upper = expected_finds(model, first)
    return (
        f"{counts} Checking the likeliest {len(first)} should confirm about {expected:.1f} "
        f"(95% interval {lower} to {upper})."
    )


def _listing(model: Model, name: str, rows: pd.DataFrame) -> Listing:
    about = {
        KNOWN_RANGE: f"Reports within {model.settings.radius / 1000:g} km of a confirmed find.",
        NEW_AREA: "A real one of these would extend the known range.",
        ANYWHERE: "No range is known yet.",
    }
    # The chance and the reason come first, under short headings, to fit a phone's screen.
    columns = {
        "#": rows["position"],
        "Chance": rows["probability"].map(_percent),
        "Reason": rows["reason"],
        "Report": rows["id"],
        "Seen": rows["detected"].dt.strftime("%Y-%m-%d"),
    }
    return Listing(
        about[name], pd.DataFrame(columns).drop(columns=[] if model.is_calibrated else "Chance")
    )


def _percent(chance: float) -> str:
    if chance < 0.001:
        return "<0.1%"
    return ">99%" if chance > 0.99 else f"{100 * chance:.{int(chance < 0.1)}f}%"


def _methods(models: list[Model]) -> str:
    settings, has_verdicts = models[0].settings, any(model.has_verdicts for model in models)
    if settings.method == "paper":
        index = "the credibility index of Shi (2022), with the paper's season"
    else:
        season = "a season learned from the confirmed reports" if has_verdicts else "a flat season"
        index = f"a credibility index adapted from Shi (2022), with {season}"
    sentences = [
        f"Reports were given {index}, {sum(len(model.hives.centres) for model in models)} "
        f"uncertain hives and a radius of {settings.radius / 1000:g} km."
    ]
    if len(models) > 1:
        sentences.append("Each species was scored from its own reports alone.")
    if has_verdicts:
        sentences.append(
            "Reports were ranked by logistic regressions on the confirmed, rejected and all "
            "reports nearby in place and time, the week's surge of reports and the season, with "
            "priors from simulated invasions. No report's own verdict was used in its score. A "
            f"chance of confirmation was given only with {FEWEST_VERDICTS} verdicts of each kind."
        )
    if not all(model.has_verdicts for model in models):
        sentences.append("Where there were no verdicts, reports were ranked by the index.")
    return " ".join(sentences)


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
