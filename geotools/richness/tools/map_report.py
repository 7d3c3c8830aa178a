"""The reports of ``richness-map`` and ``fuse-surveys``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np

from geotools.core.errors import in_prose
from geotools.models.families import Family, Shifted
from geotools.models.fitted import Z95
from geotools.publish.breaks import class_limits
from geotools.publish.colours import ACCENT, MUTED
from geotools.publish.content import Block, Chart, Maps, Report, Section, Style
from geotools.richness.confounding import CONFOUNDING
from geotools.richness.finished_map import RichnessMap
from geotools.richness.tools.model_report import (
    METHODS,
    clear_effects,
    field_words,
    fitting_words,
    model_blocks,
)
from geotools.richness.visits import in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNCERTAINTY = Style(
    "cv", "Uncertainty (SD / mean)", "uncertainty", outline=("informed", "Informed by a visit")
)


def richness_style(unit: str = "visit", prefix: str = "", caution: str | None = None) -> Style:
    return Style(f"{prefix}richness", f"Modelled species per {unit}", caution=caution, visit=unit)


def caution(mapped: RichnessMap) -> str | None:
    """Return the warning that effort and richness cannot be told apart, if it applies."""
    checks = mapped.model.checks
    return next((c.message for c in checks if c.name == CONFOUNDING and c.verdict != "pass"), None)


def both_readings(layer: gpd.GeoDataFrame, unit: str) -> list[Style]:
    """Return the styles of the two maps that confounded data allow, with one legend."""
    shared = replace(
        richness_style(unit),
        breaks=class_limits(layer[["richness", "richness_even"]]),
        outline=("hot_spot", "Hot spot on both maps"),
    )
    return [
        replace(shared, label=f"{shared.label} (richness)"),
        replace(shared, column="richness_even", label=f"{shared.label} (richness_even)"),
    ]


def richness_report(mapped: RichnessMap, layer: gpd.GeoDataFrame) -> Report:
    return Report(
        richness_answer(mapped, {}, "visit"),
        [Section("The model", richness_blocks(mapped, layer, {}))],
        caution(mapped),
        richness_maps(mapped, layer, "visit"),
        richness_methods(mapped, {}, "visit"),
    )


def richness_answer(mapped: RichnessMap, labels: Mapping[str, str], unit: str) -> list[str]:
    columns, roles = mapped.columns, mapped.roles
    low, middle, high = np.nanquantile(columns["richness"], [0.05, 0.5, 0.95])
    visit = f" (at {in_words(mapped.standard)})" if mapped.standard else ""
    far = int(columns["informed"].eq(False).sum())
    answer = [
        f"In the median cell, the model expects {middle:.3g} species per {unit}{visit}. Nine cells "
        f"out of ten lie between {low:.3g} and {high:.3g}. This is not a cell's total of species.",
        f"The median uncertainty is {columns['cv'].median():.0%} of the prediction. Cells too far "
        f"from any visit to be informed by it: {far:,} of {len(columns):,}.",
    ]
    if names := [*roles.covariates, *roles.effort, *filter(None, [roles.time])]:
        subject = f"The number of species per {unit}"
        if mapped.chance:
            chance = clear_effects(mapped.chance.model, names, labels)
            answer.append(f"The chance of {_above_floor(mapped)} {chance}.")
            subject = "Given that, the number of species"
        answer.append(f"{subject} {clear_effects(mapped.model, names, labels)}.")
    return answer


def _above_floor(mapped: RichnessMap) -> str:
    return "more than one species" if mapped.floor else "at least one species"


def richness_maps(mapped: RichnessMap, layer: gpd.GeoDataFrame, unit: str) -> list[Block]:
    far = "Outside the red lines no visit is near, and the map leans on the model's other terms."
    if not caution(mapped):
        caption = f"Richness and how sure it is. {far}"
        return [Maps(caption, layer, [richness_style(unit), UNCERTAINTY])]
    return [
        Maps(
            "Two readings of the same records: the first keeps the effect of where people go "
            "often, and the second takes it for effort and holds it even.",
            layer,
            both_readings(layer, unit),
        ),
        Maps(f"The uncertainty of the first, if it is right. {far}", layer, [UNCERTAINTY]),
    ]


def richness_blocks(
    mapped: RichnessMap, layer: gpd.GeoDataFrame, labels: Mapping[str, str]
) -> list[Block]:
    labels = _term_labels(mapped, labels)
    blocks = model_blocks(mapped.model, labels, mapped.floor)
    if mapped.roles.knots:
        caption = "The effect of time beside the standard visit's, with its 95% interval."
        blocks.append(Chart(caption, lambda figure: _draw_trend(figure, mapped), (6.0, 3.2)))
    if "bias" in layer:
        bias = Style("bias", "Citizens' rate over the survey's (log)", "diverging")
        blocks.append(Maps("Where citizens record more, or less, than the survey.", layer, [bias]))
    if mapped.chance:
        return [
            f"The map has two parts. The first is the chance of {_above_floor(mapped)}.",
            *model_blocks(mapped.chance.model, labels),
            f"The second part is the count, given {_above_floor(mapped)}.",
            *blocks,
        ]
    return blocks


def richness_methods(mapped: RichnessMap, labels: Mapping[str, str], unit: str) -> str:
    model, roles = mapped.model, mapped.roles
    labels = _term_labels(mapped, labels)
    plain = [
        *roles.of_place,
        *roles.effort,
        *([roles.time] if roles.time and not roles.knots else []),
    ]
    terms = [labels.get(name, name) for name in plain if name not in model.fit.aliased]
    knots = in_prose([f"{knot:g}" for knot in roles.knots])
    optional = {
        f"a cubic spline of {roles.time} with knots at {knots}": roles.knots,
        f"log {roles.exposure} as an offset": roles.exposure,
        "a random effect for each observer": roles.observers,
        f"an independent effect for each {unit}": model.fit.counts[0].source.nugget,
    }
    terms += [*field_words(model), *(words for words, used in optional.items() if used)]
    family = _family_words(model.fit.counts[0].source.family)
    visit = f" with {in_words(mapped.standard)}" if mapped.standard else ""
    subject = f"The number of species per {unit} (n = {len(model.frame):,})"
    if mapped.chance:
        visits = f"{unit} of the survey" if len(model.fit.counts) > 1 else unit
        subject = (
            f"A hurdle model (Mullahy 1986) was used. Whether a {visits} had "
            f"{_above_floor(mapped)} (n = {len(mapped.chance.model.frame):,}) was modelled by a "
            "logistic regression on the terms below, without a nugget, and fitted by "
            f"{METHODS[mapped.chance.model.method]}. Given that, the number of species"
            f"{' less 1' if mapped.floor else ''} (n = {len(model.frame):,})"
        )
    mean = "the posterior mean" if mapped.share == 1 else "that mean"
    return (
        f"{subject} was modelled as {family}, in a model adapted from Neyens et al. (2019). The "
        f"linear predictor was the sum of {in_prose(['an intercept', *terms])}."
        f"{_citizens_words(mapped)} {fitting_words(model)} Maps show {mean} of the expected count "
        f"for a new {unit}{visit}; intervals include the uncertainty of the parameters and of the "
        "field."
    )


def _family_words(family: Family) -> str:
    if isinstance(family, Shifted):
        return f"one plus a {_family_words(family.base)} count"
    words = family.name.replace("-", " ").replace("poisson", "Poisson")
    return words.replace("truncated", "zero-truncated")


def _citizens_words(mapped: RichnessMap) -> str:
    """Return what a fused model gives the citizens alone, or nothing for another model."""
    if len(mapped.model.fit.counts) == 1:
        return ""
    source = mapped.model.fit.counts[1].source
    terms = {
        "an intercept": True,
        "effort terms": mapped.roles.effort,
        "a sampling term": mapped.roles.sampling,
        "a bias field": mapped.model.fields,
        "a nugget": source.nugget,
    }
    own = in_prose([words for words, used in terms.items() if used])
    return (
        f" Citizens' counts were {_family_words(source.family)}, and had {own} of their own. "
        "Predictions are on the scale of the designed survey."
    )


def _term_labels(mapped: RichnessMap, labels: Mapping[str, str]) -> dict[str, str]:
    roles = mapped.roles
    sampling = {roles.sampling: "the sampling field (γ)"} if roles.sampling else {}
    return {**labels, **sampling, **{name: f"log {name}" for name in roles.effort}}


def _draw_trend(figure: "Figure", mapped: RichnessMap) -> None:
    fit, time = mapped.model.fit, str(mapped.roles.time)
    observed = mapped.model.frame[time]
    times = np.linspace(observed.min(), observed.max(), 100)
    standard = mapped.places.iloc[np.zeros(len(times), int)]
    change = fit.design.free.at(standard.assign(**{time: times})) - fit.design.free.at(standard)
    free = slice(fit.problem.free)
    effect = change @ fit.optimum.parameters[free]
    reach = Z95 * np.sqrt(np.vecdot(change @ fit.covariance[free, free], change))
    axes = figure.subplots()
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.fill_between(times, effect - reach, effect + reach, color=ACCENT, alpha=0.2, linewidth=0)
    axes.plot(times, effect, color=ACCENT)
    axes.set(xlabel=time, ylabel="Effect on the link scale")
