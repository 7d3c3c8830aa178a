"""The report of accumulation-curves."""

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.publish.colours import CATEGORIES
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.specs.observers import AccumulationCurves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PEOPLE = re.compile(
    r"observ(er|ateur|ador)|^obsr?(.?id)?$|recorder|(ed|^).?by$|user|login|collector|volunteer"
    r"|birder|person|surveyor|waarnemer|beobachter|author|owner|reporter|member|participant|e.?mail"
    r"|^((full|first|last|sur).?)?(name|naam|nom)$|^who$",
    re.IGNORECASE,
)


def curves_report(
    curves: pd.DataFrame, totals: dict[str, dict], options: AccumulationCurves
) -> Report:
    groups = sorted(totals, key=lambda group: -totals[group]["samples"])
    names = {group: group or "All samples" for group in groups}
    if _PEOPLE.search((options.group_field or "").strip()) and not options.show_names:
        names = {group: f"Group {place}" for place, group in enumerate(groups, start=1)}
    drawn = {names[group]: curves[curves["group"] == group] for group in groups[: len(CATEGORIES)]}
    caption = "Species by samples with 95% intervals: rarefied up to the dot, then extrapolated."
    if len(drawn) < len(groups):
        caption += f" The {len(drawn)} groups with the most samples are drawn."
    table = pd.DataFrame(_row(names[group], totals[group]) for group in groups)
    answer = [_sentence(names[group], totals[group]) for group in groups[:3]]
    if len(groups) > 3:
        answer.insert(0, f"There are {len(groups):,} groups. These three have the most samples.")
    return Report(
        answer,
        [Section("Total richness", [Listing("Chao2 is a lower bound on the total.", table)])],
        opening=[Chart(caption, partial(_draw, drawn))],
        methods="We computed exact sample-based rarefaction and extrapolation of species richness, "
        "Chao2 and sample coverage from incidence data (Chao et al. 2014). The curves' 95% "
        "intervals come from 200 bootstrap surveys of the estimated community.",
    )


def _sentence(name: str, total: dict) -> str:
    chao2 = total["chao2"]
    sentence = f"{name}: {total['species']:,} species in {total['samples']:,} samples."
    if np.isnan(chao2["se"]):
        return sentence
    return (
        f"{sentence} Chao2 puts the total at {chao2['estimate']:.0f} or more "
        f"(95% interval {chao2['lower']:.0f} to {chao2['upper']:.0f})."
    )


def _row(name: str, total: dict) -> dict:
    chao2 = total["chao2"]
    return {
        "Group": name,
        "Samples": total["samples"],
        "Species": total["species"],
        "Coverage": total["coverage"],
        "Chao2": chao2["estimate"],
        "Lower 95%": chao2["lower"],
        "Upper 95%": chao2["upper"],
    }


def _draw(curves: dict[str, pd.DataFrame], figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Samples", ylabel="Species")
    lines = []
    for colour, curve in zip(CATEGORIES, curves.values(), strict=False):
        seen, beyond = (
            curve[curve["method"] != other] for other in ("extrapolation", "rarefaction")
        )
        lines += axes.plot(seen["samples"], seen["richness"], "-o", color=colour, markevery=[-1])
        axes.plot(beyond["samples"], beyond["richness"], "--", color=colour)
        axes.fill_between(
            curve["samples"], curve["lower"], curve["upper"], color=colour, alpha=0.15, linewidth=0
        )
    axes.set(xlim=(0, None), ylim=(0, None))
    if len(curves) > 1:
        axes.legend(lines, list(curves), loc="lower right")
