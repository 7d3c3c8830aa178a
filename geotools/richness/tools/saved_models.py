"""The tools' models as users keep them, and their maps of new cells."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from pyproj import CRS

from geotools import models
from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.declare.keywords import errors_in_keywords
from geotools.models.fitted import Fit
from geotools.models.interface import as_frame
from geotools.models.recipe import located
from geotools.publish.result import Result
from geotools.richness.finished_map import RichnessMap, finished_map
from geotools.richness.fitting import CheckedFit, Settings
from geotools.richness.fusion import fused_map
from geotools.richness.intensity import IntensityMap, intensity_elsewhere
from geotools.richness.tools.model_inputs import place_frame
from geotools.richness.visit_model import VisitModel
from geotools.richness.visits import Roles, chosen_values
from geotools.tables.table import Table

_COLUMNS = ["mean", "sd", "lower", "upper"]


class RichnessModel(models.Model):
    """The model behind a richness map. Its estimates are those of the full lists."""

    @classmethod
    def of(cls, mapped: RichnessMap, crs: CRS, tool: str) -> "RichnessModel":
        model = mapped.model
        fits = dict(zip(("lists", "chance"), (part.fit for part in model.parts), strict=False))
        about = _about(model.lists, crs) | {
            "roles": asdict(model.roles),
            "standard": model.standard,
            "sampled": model.sampled,
            "neutral": model.neutral,
        }
        return cls(fits, model.lists.checks, model.lists.notes, mapped.rows, tool=tool, about=about)

    def mapped(self, cells: Table, at: Sequence[str]) -> RichnessMap:
        about, lists = self.about, _checked(self, self.fits["lists"])
        chance = _checked(self, self.fits["chance"]) if "chance" in self.fits else None
        roles = Roles(**about["roles"])
        # A covariate that the first cells lacked was held at one value, and need no longer be.
        varying = {name for name in roles.covariates if cells.find(name)} - roles.at.keys()
        standard = {name: value for name, value in about["standard"].items() if name not in varying}
        chosen = chosen_values(lists.frame, roles.at_visit(at))
        neutral = {name: chosen.pop(name, value) for name, value in about["neutral"].items()}
        model = VisitModel(lists, chance, roles, standard | chosen, about["sampled"], neutral)
        roles.check_time(lists.frame, model.standard)
        places = _places(self, cells, roles, model.standard)
        return (fused_map if neutral else finished_map)(model, Rows(len(cells)), places)

    def predict(self, table: Any, *, at: Any = None, **unused: Any) -> pd.DataFrame:
        """Return the cells' ``richness`` as ``mean``, with ``sd``, ``lower`` and ``upper``."""
        return _predicted(self, table, at, unused, ["richness", "cv", "lower", "upper"])


class IntensityModel(models.Model):
    """The model behind a map of intensity."""

    @classmethod
    def of(cls, mapped: IntensityMap, crs: CRS) -> "IntensityModel":
        model = mapped.model
        own = {"covariates": mapped.covariates, "threshold": mapped.threshold}
        about = _about(model, crs) | own
        return cls(
            {"counts": model.fit}, model.checks, model.notes, mapped.rows, tool="lgcp", about=about
        )

    def mapped(self, cells: Table, at: Sequence[str]) -> IntensityMap:
        model, covariates = _checked(self, self.main_fit), self.about["covariates"]
        roles = Roles(tuple(covariates)).at_visit(at)
        chosen = chosen_values(model.frame, roles)
        places = _places(self, cells, roles, chosen).assign(**chosen)
        return intensity_elsewhere(model, places, covariates, self.about["threshold"])

    def predict(self, table: Any, *, at: Any = None, **unused: Any) -> pd.DataFrame:
        """Return the cells' ``intensity`` as ``mean``, with ``sd``, ``lower`` and ``upper``."""
        columns = [f"intensity{ending}" for ending in ("", "_cv", "_lower", "_upper")]
        return _predicted(self, table, at, unused, columns)


def with_model(result: Result, model: models.Model, target: Path | None) -> Result:
    """Give a result its model, and say what the model's file holds if there is to be one."""
    result.model, result.outputs["model"] = model, model.save
    if target:
        result.notes.append(f"{model.holds} Keep it as private as the data.")
    return result


def _about(model: CheckedFit, crs: CRS) -> dict[str, Any]:
    """The fit keeps the columns that its terms read, and this the rest."""
    rest = model.frame.drop(columns=model.fit.frame.columns)
    return {"crs": crs.to_wkt(), "settings": asdict(model.settings), "rows": rest}


def _checked(model: models.Model, fit: Fit) -> CheckedFit:
    frame = fit.frame.reset_index(drop=True)
    rest = model.about["rows"].reset_index(drop=True)
    frame = frame.join(rest.drop(columns=frame.columns, errors="ignore"))
    return CheckedFit(fit, Settings(**model.about["settings"]), frame, model.checks, model.notes)


def _places(
    model: models.Model, cells: Table, roles: Roles, held: Mapping[str, Any]
) -> pd.DataFrame:
    for name in roles.covariates:
        if name not in held:
            cells.require(name)
    fitted = _checked(model, model.main_fit)
    crs = CRS(model.about["crs"])
    return place_frame(cells, crs, roles, fitted.frame, fitted.settings)


def _predicted(
    model: RichnessModel | IntensityModel,
    table: Any,
    at: Mapping[str, Any] | None,
    unused: Mapping[str, Any],
    columns: list[str],
) -> pd.DataFrame:
    if unused:
        raise InputError(
            f"The model of a tool predicts its map, and takes no `{next(iter(unused))}`."
        )
    frame = located(as_frame(table))
    cells = Table(frame.reset_index(drop=True), "the cells", has_types=True)
    with errors_in_keywords():
        mapped = model.mapped(cells, [f"{name}={value}" for name, value in (at or {}).items()])
    values = mapped.columns[columns].set_axis(_COLUMNS, axis=1).set_axis(frame.index)
    return values.assign(sd=values["sd"] * values["mean"])
