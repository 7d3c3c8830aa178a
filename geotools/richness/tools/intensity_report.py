"""The report of ``lgcp``."""

from collections.abc import Mapping

import geopandas as gpd
import numpy as np

from geotools.core.errors import in_prose
from geotools.publish.content import Block, Maps, Report, Section, Style
from geotools.richness.held_out import held_out_answer
from geotools.richness.intensity import IntensityMap
from geotools.richness.tools.model_report import (
    clear_effects,
    field_words,
    fitting_words,
    model_blocks,
)

FIELD = Style("field", "Sampling field (log scale)", "diverging")


def intensity_style(prefix: str = "") -> Style:
    return Style(f"{prefix}intensity", "Modelled points per km²", "effort")


def intensity_report(mapped: IntensityMap, layer: gpd.GeoDataFrame) -> Report:
    uncertainty = Style("intensity_cv", "Uncertainty (SD / mean)", "uncertainty")
    checks = mapped.model.checks
    passed = held_out_answer([check for check in checks if check.verdict == "pass"])
    return Report(
        [intensity_answer(mapped, {}, "The intensity"), *passed],
        [Section("The model", intensity_blocks(mapped, layer, {}))],
        None if passed else " ".join(held_out_answer(checks)) or None,
        opening=[
            Maps("The intensity and how sure it is.", layer, [intensity_style(), uncertainty])
        ],
        methods=intensity_methods(mapped, {}, "points"),
    )


def intensity_answer(mapped: IntensityMap, labels: Mapping[str, str], subject: str) -> str:
    low, high = map(_figure, np.nanquantile(mapped.columns["intensity"], [0.05, 0.95]))
    answer = f"{subject} lies between {low} and {high} per km² in nine cells out of ten."
    if not mapped.covariates:
        return answer
    return f"{answer} It {clear_effects(mapped.model, mapped.covariates, labels)}."


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def intensity_blocks(
    mapped: IntensityMap, layer: gpd.GeoDataFrame, labels: Mapping[str, str]
) -> list[Block]:
    label = f"Chance of over {_figure(mapped.threshold)} per km²"
    above = Style("exceedance", label, "effort", breaks=(0, 0.05, 0.2, 0.5, 0.8, 0.95, 1))
    styles = [FIELD, above] if mapped.model.fields else [above]
    caption = "What the covariates leave unexplained, and where the intensity is surely high."
    return [Maps(caption, layer, styles), *model_blocks(mapped.model, labels)]


def intensity_methods(mapped: IntensityMap, labels: Mapping[str, str], of: str) -> str:
    model = mapped.model
    kept = [labels.get(name, name) for name in mapped.covariates if name not in model.fit.aliased]
    process = "log-Gaussian Cox process" if model.fields else "Poisson process"
    return (
        f"The {model.fit.response.sum():,.0f} {of} were counted in {len(model.frame):,} cells and "
        f"modelled as a {process}, with each cell's area as its exposure. The log intensity was "
        f"the sum of {in_prose(['an intercept', *kept, *field_words(model)])}. "
        f"{fitting_words(model)}"
    )
