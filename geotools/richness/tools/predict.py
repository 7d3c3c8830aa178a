"""The ``predict`` tool."""

from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geotools import models
from geotools.core.errors import InputError
from geotools.gis.cell_tables import read_cells
from geotools.publish.content import Maps, Report, Style
from geotools.publish.result import Result
from geotools.richness.spec import Predict
from geotools.richness.tools.lgcp import intensity_result
from geotools.richness.tools.richness_map import map_result
from geotools.richness.tools.saved_models import IntensityModel, RichnessModel
from geotools.tables.table import Table

_MEAN = "Expected value"


def run(options: Predict) -> Result:
    model = _model(options.model)
    cells = read_cells(options.cells, "the cells", options)
    if isinstance(model, RichnessModel):
        return map_result(cells, model.mapped(cells, options.at), options.prefix)
    if isinstance(model, IntensityModel):
        return intensity_result(cells, model.mapped(cells, options.at), options.prefix)
    return _formula_result(model, cells, options)


def _model(source: Any) -> models.Model:
    model = models.load(source) if isinstance(source, Path) else getattr(source, "model", source)
    if not isinstance(model, models.Model):
        raise InputError(
            "--model must be a file that --model wrote, or a model or result in Python."
        )
    return model


def _formula_result(model: models.Model, cells: Table, options: Predict) -> Result:
    pairs = [setting.partition("=") for setting in options.at]
    at = {name.strip(): _typed(value.strip()) for name, _, value in pairs}
    columns = model.predict(cells.typed(), at=at)
    rows = cells.rows()
    rows.keep({"a missing value or a new class": columns["mean"].isna()})
    if not rows.used:
        raise InputError(f"No row of {cells.name} has all the values that the model needs.")
    table = cells.with_columns(columns, options.prefix)
    return Result(
        table,
        rows,
        partial(_report, model, columns.set_geometry(table.geometry)),
        summary={"formula": model.formula, "at": at},
        checks=list(model.checks),
        styles={"output": Style(f"{options.prefix}mean", _MEAN)},
    )


def _typed(text: str) -> float | str:
    number = float(pd.to_numeric(text, errors="coerce"))
    return number if np.isfinite(number) else text


def _report(model: models.Model, layer: gpd.GeoDataFrame) -> Report:
    low, high = layer["mean"].quantile([0.05, 0.95])
    styles = [Style("mean", _MEAN), Style("sd", "Its standard deviation", "uncertainty")]
    return Report(
        [f"The expected value lies between {low:.3g} and {high:.3g} in nine cells out of ten."],
        opening=[Maps("The prediction and how sure it is.", layer, styles)],
        methods=model.formula and f"The predictions are those of the model {model.formula}.",
    )
