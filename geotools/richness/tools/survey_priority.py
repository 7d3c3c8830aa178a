"""The ``survey-priority`` tool."""

from dataclasses import replace
from functools import partial

import numpy as np

from geotools.publish.result import Result
from geotools.richness.priority import choose_sites
from geotools.richness.spec import SurveyPriority
from geotools.richness.tools.priority_report import priority_report, priority_style
from geotools.richness.tools.richness_map import fitted_map
from geotools.richness.tools.saved_models import RichnessModel


def run(options: SurveyPriority) -> Result:
    places, mapped, crs = fitted_map(options)
    chosen = choose_sites(mapped, options.sites, np.random.default_rng(options.seed))
    table = replace(places, frame=places.frame.iloc[chosen.index]).with_columns(
        chosen, options.prefix
    )
    notes = mapped.notes
    if len(chosen) < options.sites:
        notes.append(f"There are only {len(chosen):,} places to choose from.")
    layer = mapped.columns.join(chosen).set_geometry(places.frame.geometry.array)
    return Result(
        table,
        mapped.rows,
        partial(priority_report, mapped, layer, table.get("cell")),
        summary=mapped.summary() | {"variance_removed": chosen["gain"].sum()},
        checks=mapped.checks,
        notes=notes,
        model=RichnessModel.of(mapped, crs, "survey-priority"),
        styles={"output": priority_style(options.prefix)},
    )
