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
from geotools.richness.held_out import HELD_OUT, held_out_answer
from geotools.richness.spec import FAR
from geotools.richness.tools.model_report import (
    clear_effects,
    field_words,
    fitting_words,
    model_blocks,
)
from geotools.richness.visits import in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNCERTAINTY = Style("cv", "Uncertainty (SD / mean)", "uncertainty", blank_unless=FAR)
HOT_SPOT_WORDS = (
    "A hot spot was a cell at or near a visit whose richness exceeded the area's mean with a "
    "posterior probability of at least 97.5%"
)


def richness_style(unit: str = "visit", prefix: str = "", caution: str | None = None) -> Style:
    return Style(
        f"{prefix}richness",
        f"Modelled species per {unit}",
        outline=(f"{prefix}hot_spot", "Hot spot"),
        hatch_unless=(prefix + FAR[0], FAR[1]),
        caution=caution,
        visit=unit,
    )


def caution(mapped: RichnessMap) -> str | None:
    """Return the warnings that the map is no better than a flat one, or has two readings."""
    found = {check.name: check.message for check in mapped.checks if check.verdict != "pass"}
    return " ".join(found[name] for name in (HELD_OUT, CONFOUNDING) if name in found) or None


def is_confounded(mapped: RichnessMap) -> bool:
    return any(check.name == CONFOUNDING and check.verdict != "pass" for check in mapped.checks)


def both_readings(layer: gpd.GeoDataFrame, unit: str) -> list[Style]:
    """Return the styles of the two maps that confounded data allow, with one legend."""
    shared = replace(
        richness_style(unit),
        breaks=class_limits(layer[["richness", "richness_even"]]),
    )
    return [
        replace(shared, label=f"{shared.label}, if people go where it is rich"),
        replace(
            shared, column="richness_even", label=f"{shared.label}, if they only search longer"
        ),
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
    model, columns, roles = mapped.model, mapped.columns, mapped.model.roles
    low, middle, high = np.nanquantile(columns["richness"], [0.05, 0.5, 0.95])
    visit = f" (at {in_words(model.standard)})" if model.standard else ""
    far, hot = int(columns["informed"].eq(False).sum()), int(columns["hot_spot"].sum())
    spots = f"{hot:,} {'cell is' if hot == 1 else 'cells are'}" if hot else "No cell is"
    passed = [check for check in mapped.checks if check.verdict == "pass"]
    answer = [
        f"In the median cell, the model expects {middle:.3g} species per {unit}{visit}. Nine cells "
        f"out of ten lie between {low:.3g} and {high:.3g}. This is not a cell's total of species.",
        *held_out_answer(passed),
        f"{spots} credibly richer than the area as a whole. The median uncertainty is "
        f"{columns['cv'].median():.0%} of the prediction, and {far:,} of {len(columns):,} cells "
        "are too far from any visit to be informed by it.",
    ]
    if names := [*roles.covariates, *roles.effort, *filter(None, [roles.time])]:
        subject = f"The number of species per {unit}"
        if model.chance:
            chance = clear_effects(model.chance, names, labels, roles.effort)
            answer.append(
                f"About {model.casual_share:.0%} of the visits are casual or barren. The chance "
                f"of a full list {chance}."
            )
            subject = "The number of species on a full list"
        answer.append(f"{subject} {clear_effects(model.lists, names, labels, roles.effort)}.")
    return answer


def richness_maps(mapped: RichnessMap, layer: gpd.GeoDataFrame, unit: str) -> list[Block]:
    far = "In hatched cells no visit is near, and the map leans on the model's other terms."
    if not is_confounded(mapped):
        caption = f"Richness and how sure it is. {far}"
        return [Maps(caption, layer, [richness_style(unit), UNCERTAINTY])]
    return [
        Maps(
            "Two readings of the same records: the first keeps the effect of where people go "
            f"often, and the second takes it for effort and holds it even. {far}",
            layer,
            both_readings(layer, unit),
        ),
        Maps("The uncertainty of the first, if it is right.", layer, [UNCERTAINTY]),
    ]


def richness_blocks(
    mapped: RichnessMap, layer: gpd.GeoDataFrame, labels: Mapping[str, str]
) -> list[Block]:
    model, labels = mapped.model, _term_labels(mapped, labels)
    blocks = model_blocks(model.lists, labels)
    if model.roles.knots:
        caption = "The effect of time beside the standard visit's, with its 95% interval."
        blocks.append(Chart(caption, lambda figure: _draw_trend(figure, mapped), (6.0, 3.2)))
    if "bias" in layer:
        bias = Style("bias", "Citizens' rate over the survey's (log)", "diverging")
        blocks.append(Maps("Where citizens record more, or less, than the survey.", layer, [bias]))
    if not model.chance:
        return blocks
    return [
        "The model has two parts. The first is the number of species on a full list.",
        *blocks,
        "The second is the chance that a visit makes a full list.",
        *model_blocks(model.chance, labels, residuals=False),
    ]


def richness_methods(mapped: RichnessMap, labels: Mapping[str, str], unit: str) -> str:
    model, lists, roles = mapped.model, mapped.model.lists, mapped.model.roles
    labels = _term_labels(mapped, labels)
    plain = [
        *roles.of_place,
        *roles.effort,
        *([roles.time] if roles.time and not roles.knots else []),
    ]
    terms = [labels.get(name, name) for name in plain if name not in lists.fit.aliased]
    knots = in_prose([f"{knot:g}" for knot in roles.knots])
    optional = {
        f"a cubic spline of {roles.time} with knots at {knots}": roles.knots,
        f"log {roles.exposure} as an offset": roles.exposure,
        "a random effect for each observer": roles.observers,
        "a random effect for each month": roles.season,
        f"an independent effect for each {unit}": lists.fit.sources[0].nugget,
    }
    terms += [*field_words(lists), *(words for words, used in optional.items() if used)]
    family = _family_words(lists.fit.sources[0].family)
    if model.chance:
        family = (
            f"a mixture of short, casual lists ({model.casual_share:.0%}, with a mean of "
            f"{model.casual_mean:.2g} species) and full lists, which were {family}"
        )
    visit = f" with {in_words(model.standard)}" if model.standard else ""
    averages = {"the observers, each counting once": roles.observers, "the seasons": roles.season}
    if over := [words for words, used in averages.items() if used]:
        visit += f", averaged over {', and over '.join(over)}"
    sentences = {
        f"The number of species per {unit} (n = {len(lists.frame):,}) was modelled as {family}, in "
        "a model adapted from Neyens et al. (2019).": True,
        f"The linear predictor was the sum of {in_prose(['an intercept', *terms])}.": True,
        "The chance of a full list had a logistic model with the same terms, but no effect for "
        f"each {unit}.": model.chance,
        "Each cell's sampling field was predicted from the other cells alone where that was "
        "known, and was held within its range in the visited cells.": roles.sampling
        and lists.settings.has_priors,
        _citizens_words(mapped): model.neutral,
        fitting_words(lists): True,
        f"Maps show the posterior mean of the expected count for a new {unit}{visit}; intervals "
        "include the uncertainty of the parameters and of the field.": True,
        f"{HOT_SPOT_WORDS}.": True,
    }
    return " ".join(words for words, used in sentences.items() if used)


def _family_words(family: Family) -> str:
    if isinstance(family, Shifted):
        return f"one plus a {_family_words(family.base)} count"
    words = family.name.replace("-", " ").replace("poisson", "Poisson")
    return words.replace("truncated", "zero-truncated")


def _citizens_words(mapped: RichnessMap) -> str:
    """Return what a fused model gives the citizens alone."""
    source = mapped.model.lists.fit.sources[-1]
    terms = {
        "an intercept": True,
        "effort terms": mapped.model.roles.effort,
        "a sampling term": mapped.model.roles.sampling,
        "a bias field": mapped.model.lists.fields,
        "a nugget": source.nugget,
    }
    own = in_prose([words for words, used in terms.items() if used])
    return (
        f"Citizens' counts were {_family_words(source.family)}, and had {own} of their own. "
        "Predictions are on the scale of the designed survey."
    )


def _term_labels(mapped: RichnessMap, labels: Mapping[str, str]) -> dict[str, str]:
    roles = mapped.model.roles
    sampling = {roles.sampling: "the sampling field"} if roles.sampling else {}
    return {**labels, **sampling, **{name: f"log {name}" for name in roles.effort}}


def _draw_trend(figure: "Figure", mapped: RichnessMap) -> None:
    lists, time = mapped.model.lists, str(mapped.model.roles.time)
    times = np.linspace(lists.frame[time].min(), lists.frame[time].max(), 100)
    standard = mapped.forecast.places.iloc[np.zeros(len(times), int)]
    effect, error = lists.fit.contrast(standard, standard.assign(**{time: times}))
    reach = Z95 * error
    axes = figure.subplots()
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.fill_between(times, effect - reach, effect + reach, color=ACCENT, alpha=0.2, linewidth=0)
    axes.plot(times, effect, color=ACCENT)
    axes.set(xlabel=time, ylabel="Effect on the link scale")
