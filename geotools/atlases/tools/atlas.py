"""The ``atlas`` tool: the other tools in a chain, with the defaults that a user would pick."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np

from geotools.atlases import spec as specs
from geotools.atlases.chain import (
    HOME,
    POLYGON_SHARE,
    Atlas,
    Choices,
    make_atlas,
    usual_covariates,
    with_steady_shares,
)
from geotools.atlases.tools.atlas_report import Shown, atlas_map, atlas_report, atlas_style
from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.ground import WGS84, ground_crs
from geotools.core.threads import meanwhile
from geotools.covariates.spec import Distance, Landcover, PolygonCover
from geotools.covariates.tools import distance, landcover, polygon_cover
from geotools.gis.layers import read_area
from geotools.publish.result import Result
from geotools.records.aggregation import aggregate
from geotools.records.read.placed import read_placed
from geotools.records.tools.aggregate import counted_result
from geotools.richness.confounding import CONFOUNDING
from geotools.richness.fitting import Settings
from geotools.richness.held_out import HELD_OUT
from geotools.richness.tools.model_inputs import placed
from geotools.richness.tools.saved_models import RichnessModel
from geotools.species.totals import TOTALS, Totals, total_richness
from geotools.tables.table import Table

_LONGITUDE_LATITUDE = re.compile(r"\s*(-?\d+\.?\d*)\s*,\s*(-?\d+\.?\d*)\s*")


def run(options: specs.Atlas) -> Result:
    records = read_placed(options, options, options.area)
    aggregation = aggregate(records, None)
    counted = counted_result(records, aggregation)
    steps = _covariate_steps(counted.table, options)
    cells = steps[-1].table if steps else counted.table
    classes = steps[0].summary["classes"] if options.landcover is not None else {}
    table = Table(cells, "the atlas", has_types=True)
    chosen = [table.require(name, option="--covariates") for name in options.covariates]
    _check_covariates(chosen, [*cells.columns.difference(counted.table.columns)])
    visits = counted.outputs["visits"]
    choices = Choices(
        chosen or usual_covariates(cells, list(classes)),
        Settings("matern", options.solver, options.method, options.priors, options.seed),
        options.at,
        sampling=not options.no_sampling,
        observers=not options.no_observer,
        season=not options.no_season,
        folds=options.folds,
        sites=options.sites,
    )
    dates = Table(visits, "the visits", has_types=True).dates("date") if "date" in visits else None
    steady = with_steady_shares(cells, list(classes))
    frame = steady.join(placed(table, crs := ground_crs(cells)))

    def find_totals() -> Totals:
        if options.no_total:
            return Totals(None, None, [])
        covariates = [name for name in choices.covariates if name != HOME]
        return total_richness(records.records, aggregation.position, steady, covariates)

    with meanwhile(find_totals) as finding:
        atlas = make_atlas(frame, visits, dates, choices)
        totals = finding.result()
    layer = cells.join(atlas.columns)
    layer[TOTALS] = np.nan if totals.columns is None else totals.columns
    years = visits["year"].dropna()
    shown = Shown(
        atlas,
        layer,
        counted.summary | {"used": counted.rows.used},
        _labels(classes, options),
        options.title or "Richness atlas",
        _sources(options),
        counted.notes[-1],
        (years.min(), years.max()) if len(years) else None,
        totals.columns is not None and all(check.verdict == "pass" for check in totals.checks),
    )
    outputs = {}
    if options.map:
        from geotools.publish.webmap import render_web_map

        outline = read_area(options.area, "the area", options).to_frame("geometry")
        outputs["map"] = render_web_map(atlas_map(shown, outline))
    return Result(
        layer,
        counted.rows,
        partial(atlas_report, shown),
        summary=counted.summary | {"covariates": atlas.covariates, "models": _models(atlas)},
        checks=_checks(atlas, totals.checks, steps),
        notes=[*counted.notes, *atlas.notes, *filter(None, [totals.reason])],
        outputs=outputs,
        styles={"output": atlas_style(shown)},
        model=RichnessModel.of(atlas.richness, crs, "atlas"),
    )


def _labels(classes: Mapping[str, str], options: specs.Atlas) -> dict[str, str]:
    """Return the covariates in words."""
    labels = {
        column: f"the share of {name.replace('Class ', 'land-cover class ')}"
        for column, name in classes.items()
    }
    polygons = _file_name(options.polygons)
    return labels | {
        POLYGON_SHARE: f"the share inside the polygons{f' of {polygons}' if polygons else ''}",
        HOME: "the distance from home (km)",
        "year": "the year",
    }


def _sources(options: specs.Atlas) -> str:
    named = {"Records": _file_name(options.records), "Area": _file_name(options.area)}
    return " ".join(f"{role}: {name}." for role, name in named.items() if name)


def _file_name(source: Any) -> str | None:
    return source.name if isinstance(source, Path) else None


def _covariate_steps(cells: gpd.GeoDataFrame, options: specs.Atlas) -> list[Result]:
    steps: list[Result] = []

    def so_far() -> dict[str, Any]:
        return {"features": steps[-1].table if steps else cells, "crs": options.crs}

    if options.landcover is not None:
        raster = {"raster": options.landcover, "legend": options.legend, "band": options.band}
        steps.append(landcover.run(Landcover(**so_far(), **raster)))
    if options.polygons is not None:
        cover = PolygonCover(**so_far(), polygons=options.polygons, name=POLYGON_SHARE)
        steps.append(polygon_cover.run(cover))
    if options.home is not None:
        steps.append(distance.run(Distance(**so_far(), to=_home(options.home), name=HOME)))
    return steps


def _home(source: Any) -> Any:
    """Return a layer as it is, and typed ``longitude,latitude`` as a point."""
    typed = _LONGITUDE_LATITUDE.fullmatch(str(source))
    if typed is None:
        return source
    longitude, latitude = np.array(typed.groups(), float)[:, None]
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy(longitude, latitude), crs=WGS84)


def _check_covariates(chosen: list[str], measured: list[str]) -> None:
    for name in chosen:
        if name not in measured or chosen.count(name) > 1:
            raise InputError(
                f"--covariates {name!r} must be given once, and be one of those that the atlas "
                f"measured: {', '.join(measured) or 'none, without --landcover or --polygons'}."
            )


def _models(atlas: Atlas) -> dict[str, Any]:
    parts: dict[str, tuple[Any, list[Check]]] = {
        "sampling": (atlas.sampling, atlas.sampling.model.checks),
        "richness": (atlas.richness, atlas.richness.checks),
    }
    return {
        name: {**part.summary(), "rows": part.rows.as_dict(), "checks": checks}
        for name, (part, checks) in parts.items()
    }


def _checks(atlas: Atlas, of_totals: list[Check], steps: list[Result]) -> list[Check]:
    first = (HELD_OUT, CONFOUNDING)
    richness = sorted(atlas.richness.checks, key=lambda check: check.name not in first)
    sampling = [
        replace(check, name=f"sampling_{check.name}") for check in atlas.sampling.model.checks
    ]
    totals = [replace(check, name=f"total_{check.name}") for check in of_totals]
    return [*richness, *sampling, *totals, *(check for step in steps for check in step.checks)]
