"""The ``atlas`` tool: the other tools in a chain, with the defaults that a user would pick."""

import dataclasses
import re
from dataclasses import replace
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np

from geotools.atlases import spec as specs
from geotools.atlases.chain import HOME, POLYGON_SHARE, Atlas, make_atlas, usual_covariates
from geotools.atlases.tools.atlas_report import atlas_map, atlas_report
from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.ground import WGS84, ground_crs
from geotools.covariates.spec import Distance, Landcover, PolygonCover
from geotools.covariates.tools import distance, landcover, polygon_cover
from geotools.gis.layers import read_area
from geotools.publish.result import Result
from geotools.records.spec import Aggregate
from geotools.records.tools import aggregate
from geotools.richness.confounding import CONFOUNDING
from geotools.richness.fitting import Settings
from geotools.richness.tools.map_report import caution, richness_style
from geotools.richness.tools.model_inputs import placed
from geotools.tables.table import Table

_LONGITUDE_LATITUDE = re.compile(r"\s*(-?\d+\.?\d*)\s*,\s*(-?\d+\.?\d*)\s*")


def run(options: specs.Atlas) -> Result:
    counted = aggregate.run(_passed_on(options, Aggregate))
    steps = _covariate_steps(counted.table, options)
    cells = steps[-1].table if steps else counted.table
    classes = steps[0].summary["classes"] if options.landcover is not None else {}
    table = Table(cells, "the atlas", has_types=True)
    chosen = [table.require(name, option="--covariates") for name in options.covariates]
    _check_covariates(chosen, [*cells.columns.difference(counted.table.columns)])
    atlas = make_atlas(
        cells.join(placed(table, ground_crs(cells))),
        counted.outputs["visits"],
        chosen or usual_covariates(cells, list(classes)),
        bool(chosen),
        options.at,
        Settings("matern", options.solver, options.method, options.folds, options.seed),
        options.sites,
    )
    layer = cells.join(atlas.columns)
    unit = counted.summary["visit_unit"]
    outputs = {}
    if options.map:
        from geotools.publish.webmap import render_web_map

        outline = read_area(options.area, "the area", options).to_frame("geometry")
        outputs["map"] = render_web_map(atlas_map(atlas, layer, outline, unit))
    return Result(
        layer,
        counted.rows,
        partial(atlas_report, atlas, layer, counted.summary, classes),
        summary=counted.summary | {"covariates": atlas.covariates, "models": _models(atlas)},
        checks=_checks(atlas, steps),
        notes=[*counted.notes, *atlas.notes],
        outputs=outputs,
        styles={"output": richness_style(unit, caution=caution(atlas.richness))},
    )


def _passed_on(options: specs.Atlas, tool: Any) -> Any:
    """Return another tool's options, with the atlas's value for each input that they share."""
    shared = {field.name for field in dataclasses.fields(tool)} - {"output", "summary", "report"}
    return tool(**{name: getattr(options, name) for name in shared if hasattr(options, name)})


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
    return {
        name: {**part.summary(), "rows": part.rows.as_dict(), "checks": part.model.checks}
        for name, part in (("sampling", atlas.sampling), ("richness", atlas.richness))
    }


def _checks(atlas: Atlas, steps: list[Result]) -> list[Check]:
    richness = sorted(atlas.richness.model.checks, key=lambda check: check.name != CONFOUNDING)
    sampling = [
        replace(check, name=f"sampling_{check.name}") for check in atlas.sampling.model.checks
    ]
    return [*richness, *sampling, *(check for step in steps for check in step.checks)]
