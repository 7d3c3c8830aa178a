"""The atlas's report and web map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd

from geotools.atlases.chain import Atlas
from geotools.publish.content import MapLayer, Maps, Report, Section, Style, WebMap
from geotools.richness.tools import intensity_report as intensity
from geotools.richness.tools import map_report as richness
from geotools.richness.tools import priority_report as priority
from geotools.richness.visits import in_words

_SPECIES = Style("species", "Species recorded (grows with effort)")


def _effort(unit: str) -> Style:
    return Style("visits", f"Effort: {unit}s", "effort")


def _as_recorded(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    # A cell where nobody looked has no count of species; 0 would say that it has none.
    return layer.assign(species=layer["species"].where(layer["visits"] > 0))


def atlas_report(
    atlas: Atlas, layer: gpd.GeoDataFrame, totals: Mapping[str, Any], names: Mapping[str, str]
) -> Report:
    unit = totals["visit_unit"]
    labels = {
        column: f"{column} ({name})"
        for column, name in names.items()
        if not name.startswith("Class ")
    }
    answer = [
        f"{totals['records']:,} records of {totals['species']:,} species make {totals['visits']:,} "
        f"{unit}s, in {totals['visited_cells']:,} of the area's {totals['cells']:,} cells.",
        *richness.richness_answer(atlas.richness, labels, unit),
        intensity.intensity_answer(atlas.sampling, labels, f"The density of {unit}s"),
    ]
    recorded = Maps(
        "Where people went, and what they recorded. Grey cells were not visited.",
        _as_recorded(layer),
        [_effort(unit), _SPECIES],
    )
    sections = [
        Section("What was recorded", [recorded]),
        Section("The richness model", richness.richness_blocks(atlas.richness, layer, labels)),
        Section("The sampling model", intensity.intensity_blocks(atlas.sampling, layer, labels)),
    ]
    if "rank" in layer:
        cells = layer.dropna(subset="rank").sort_values("rank")["cell"]
        blocks = [priority.priority_answer(layer), *priority.priority_blocks(layer, cells)]
        sections.append(Section("Where to go next", blocks))
    return Report(
        answer,
        sections,
        richness.caution(atlas.richness),
        richness.richness_maps(atlas.richness, layer, unit),
        f"{intensity.intensity_methods(atlas.sampling, labels, f'{unit}s')} "
        f"{richness.richness_methods(atlas.richness, labels, unit)}",
    )


def atlas_map(atlas: Atlas, layer: gpd.GeoDataFrame, area: gpd.GeoDataFrame, unit: str) -> WebMap:
    caution = richness.caution(atlas.richness)
    modelled = richness.both_readings(layer, unit) if caution else [richness.richness_style(unit)]
    styles = [*modelled, richness.UNCERTAINTY, _effort(unit), _SPECIES]
    if "rank" in layer:
        layer = layer.assign(chosen=layer["rank"].notna())
        next_visits = replace(priority.priority_style(), outline=("chosen", "Visit next"))
        styles.append(next_visits)
    popup = {
        "lower": f"Species per {unit}, lower 95% limit",
        "upper": f"Species per {unit}, upper 95% limit",
        "cell": "Cell",
        "records": "Records",
    }
    standard = atlas.richness.standard
    return WebMap(
        "Richness atlas",
        [
            MapLayer(_as_recorded(layer), styles, popup, "Cells"),
            MapLayer(area, [], {}, "Study area"),
        ],
        caution,
        ("richness", "richness_even") if caution else None,
        notes=[f"Modelled for {in_words(standard)}."] if standard else [],
    )
