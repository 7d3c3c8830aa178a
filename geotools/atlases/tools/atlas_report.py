"""The atlas's report, its web map and its themes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd

from geotools.atlases.chain import HOME, Atlas
from geotools.publish.content import MapLayer, Maps, Ranking, Report, Section, Style, WebMap
from geotools.richness.spec import FAR, INTENSITY
from geotools.richness.tools import intensity_report as intensity
from geotools.richness.tools import map_report as richness
from geotools.richness.tools import priority_report as priority
from geotools.richness.tools.model_report import model_blocks
from geotools.richness.visits import in_words

_UNVISITED = ("visits", "Not visited")
_SPECIES = Style("species", "Species recorded (grows with effort)", blank_unless=_UNVISITED)
_TOTAL = Style("total_richness", "Species that live in the cell (modelled)", hatch_unless=FAR)


@dataclass(frozen=True)
class Shown:
    """A finished atlas, and the words for it."""

    atlas: Atlas
    layer: gpd.GeoDataFrame
    # The summary of ``aggregate``, with the rows that it used.
    counted: Mapping[str, Any]
    labels: Mapping[str, str]
    title: str
    # The names of the records and the area, and a sentence on what a visit is.
    sources: str
    visit_meaning: str
    years: tuple[int, int] | None
    # Whether the data support the totals well enough to open on them.
    opens_on_total: bool

    @property
    def unit(self) -> str:
        return self.counted["visit_unit"]

    @property
    def has_total(self) -> bool:
        return bool(self.layer["total_richness"].notna().any())

    @property
    def period(self) -> str:
        first, last = self.years or (None, None)
        return (
            "" if first is None else f" of {first}" if first == last else f" from {first} to {last}"
        )

    @property
    def subtitle(self) -> str:
        records = f"{self.counted['records']:,} records{self.period}"
        return f"{records}, on the grid {self.counted['grid']}. {self.sources}".strip()


def themes(shown: Shown) -> list[Style]:
    """Return the styles of the layer, the one to open on first."""
    mapped, unit = shown.atlas.richness, shown.unit
    per_visit = [richness.richness_style(unit)]
    if richness.is_confounded(mapped):
        per_visit = richness.both_readings(shown.layer, unit)
    per_visit.append(richness.UNCERTAINTY)
    total = [_TOTAL] * shown.has_total
    modelled = [*total, *per_visit] if shown.opens_on_total else [*per_visit, *total]
    ranked = [priority.priority_style()] * ("rank" in shown.layer)
    return [*modelled, _effort(unit), _SPECIES, *ranked]


def atlas_style(shown: Shown) -> Style:
    first, *others = themes(shown)
    return replace(
        first,
        themes=tuple(others),
        caution=richness.caution(shown.atlas.richness),
        visit=shown.unit,
        withheld=tuple(INTENSITY) if HOME in shown.layer else (),
    )


def _effort(unit: str) -> Style:
    return Style("visits", f"Effort: {unit}s", "effort", blank_unless=_UNVISITED)


def atlas_report(shown: Shown) -> Report:
    atlas, layer, totals, labels, unit = (
        shown.atlas,
        shown.layer,
        shown.counted,
        shown.labels,
        shown.unit,
    )
    per_visit = richness.richness_answer(atlas.richness, labels, unit)
    opening = richness.richness_maps(atlas.richness, layer, unit)
    if shown.has_total:
        caption = "The species that live in each cell, beside those that were recorded there."
        place = 0 if shown.opens_on_total else len(per_visit)
        per_visit.insert(place, _total_answer(shown))
        opening.insert(place, Maps(caption, layer, [_TOTAL, _SPECIES]))
    answer = [
        *per_visit,
        f"{totals['records']:,} records of {totals['species']:,} species make {totals['visits']:,} "
        f"{unit}s, in {totals['visited_cells']:,} of the area's {totals['cells']:,} cells.",
        intensity.intensity_answer(atlas.sampling, labels, f"The density of {unit}s"),
    ]
    drawn = [_effort(unit)] if shown.has_total else [_effort(unit), _SPECIES]
    recorded = Maps("Where people went to record.", layer, drawn)
    # Maps of a model of the distance from home could be worked back to the home.
    of_sampling = (
        model_blocks(atlas.sampling.model, labels)
        if HOME in layer
        else intensity.intensity_blocks(atlas.sampling, layer, labels)
    )
    sections = [
        Section("What was recorded", [recorded]),
        Section("The richness model", richness.richness_blocks(atlas.richness, layer, labels)),
        Section("The sampling model", of_sampling),
    ]
    if "rank" in layer:
        cells = layer.dropna(subset="rank").sort_values("rank")["cell"]
        blocks = [priority.priority_answer(layer), *priority.priority_blocks(layer, cells)]
        sections.append(Section("Where to go next", blocks))
    about_rows = (
        f"A row can stand for several records, as in a cube: the {totals['used']:,} rows that were "
        f"used hold {totals['records']:,} records."
    )
    return Report(
        answer,
        sections,
        richness.caution(atlas.richness),
        opening,
        _methods(shown),
        shown.title,
        shown.subtitle,
        about_rows if totals["used"] != totals["records"] else None,
    )


def _total_answer(shown: Shown) -> str:
    ranked = shown.layer.dropna(subset="total_richness").sort_values("total_richness")
    middle = ranked.iloc[len(ranked) // 2]
    low, high = ranked["total_richness"].quantile([0.05, 0.95])
    doubt = "" if shown.opens_on_total else " These totals are rough; the checks say why."
    return (
        f"Of the {shown.counted['species']:,} species recorded, about "
        f"{middle['total_richness']:.0f} live in the median cell (95% interval "
        f"{middle['total_lower']:.0f} to "
        f"{middle['total_upper']:.0f}), and between {low:.0f} and {high:.0f} in nine cells out of "
        f"ten. Species that were never recorded are not counted.{doubt}"
    )


def _methods(shown: Shown) -> str:
    atlas, counted, unit = shown.atlas, shown.counted, shown.unit
    side = shown.layer["exposure_km2"].max()
    sentences = [
        f"We used {counted['records']:,} records of {counted['species']:,} species{shown.period}, "
        f"on a grid of {counted['cells']:,} cells of {side:,.3g} km² ({counted['grid']}).",
        shown.visit_meaning,
        intensity.intensity_methods(atlas.sampling, shown.labels, f"{unit}s"),
        richness.richness_methods(atlas.richness, shown.labels, unit),
    ]
    if atlas.richness.validation:
        sentences.append(
            "The map was tested by hiding visited cells from both models, fitting them again, and "
            "comparing the predictions there with those of a flat map."
        )
    if shown.has_total:
        sentences.append(
            "A cell's total is the sum of the species' chances of living there, from a "
            "multi-species occupancy model in which each visit has its own effort."
        )
    return " ".join(sentences)


def atlas_map(shown: Shown, area: gpd.GeoDataFrame) -> WebMap:
    mapped, unit = shown.atlas.richness, shown.unit
    popup = {
        "lower": f"Species per {unit}, lower 95% limit",
        "upper": f"Species per {unit}, upper 95% limit",
        "cell": "Cell",
        "records": "Records",
    }
    if shown.has_total:
        limits = {
            f"total_{end}": f"Species in the cell, {end} 95% limit" for end in ("lower", "upper")
        }
        popup = limits | popup
    ranking = Ranking("rank", "Visit next", ["cell"]) if "rank" in shown.layer else None
    standard = mapped.model.standard
    two_readings = richness.is_confounded(mapped) and not shown.opens_on_total
    return WebMap(
        shown.title,
        [
            MapLayer(shown.layer, themes(shown), popup, "Cells", ranking=ranking),
            MapLayer(area, [], {}, "Study area"),
        ],
        richness.caution(mapped),
        ("richness", "richness_even") if two_readings else None,
        [f"Species per {unit} are modelled for {in_words(standard)}."] if standard else [],
        shown.subtitle,
    )
