"""The log-Gaussian Cox process of where people go: log intensity = covariates + a field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.core.rows import Rows
from geotools.models import checks
from geotools.models.families import Poisson
from geotools.models.hyper import Array
from geotools.models.priors import Priors
from geotools.models.sources import Source
from geotools.models.validation import Validation, cross_validate
from geotools.richness.confounding import missing_zeros
from geotools.richness.fitting import (
    CheckedFit,
    Settings,
    X,
    Y,
    covariate_terms,
    fit_and_check,
    in_fixed_order,
)
from geotools.richness.held_out import held_out_checks
from geotools.richness.intensity_columns import AREA, intensity_columns

_COUNT, _CELL = " count", " cell"
_FEWEST_OCCUPIED = 5
# A cell is a fitted one if its centre is within this share of a side.
_SAME_CELL = 0.02


@dataclass(frozen=True)
class IntensityMap:
    model: CheckedFit
    covariates: list[str]
    rows: Rows
    # A row for each cell, in the input's order.
    columns: pd.DataFrame
    threshold: float
    validation: Validation | None

    def summary(self) -> dict[str, Any]:
        tested = {"cross_validation": self.validation} if self.validation else {}
        return self.model.summary() | {"threshold": self.threshold} | tested


@one_thread
def map_intensity(
    cells: pd.DataFrame,
    rows: Rows,
    counts: Array,
    km2: Array,
    covariates: Sequence[str],
    settings: Settings,
    threshold: float | None = None,
    folds: int | None = None,
) -> IntensityMap:
    """Fit counts in cells, which hold ``X``, ``Y`` and the covariates. Intensities are per km².

    A cell with no count or no area is still predicted. ``threshold`` is the intensity whose
    exceedance is mapped; by default it is the mean over the area.
    """
    placed = cells[[X, Y]].notna().all(axis=1).to_numpy()
    complete = placed & cells[list(covariates)].notna().all(axis=1).to_numpy()
    used = rows.keep(
        {
            "no position": ~placed,
            "missing covariate": ~complete,
            "missing count": np.isnan(counts),
            "no area": ~(km2 > 0),
        }
    )
    frame = cells[[X, Y, *covariates]].assign(**{_COUNT: counts, AREA: km2, _CELL: cells.index})
    frame = in_fixed_order(frame[used])
    _require_points(frame[_COUNT], rows, settings)
    model = fit_and_check(
        frame,
        frame[_COUNT].to_numpy(),
        np.log(frame[AREA].to_numpy()),
        [Source(slice(None), Poisson())],
        [*covariate_terms(frame, covariates), *settings.field_terms()],
        Priors(effect_sd=1.0),
        settings,
        "Count visits rather than records, and keep a spatial field in the model.",
        of_cells=True,
    )
    model.checks.append(
        checks.extrapolation(checks.beyond_range(frame[list(covariates)], cells[complete]))
    )
    model.checks += missing_zeros(
        model,
        "If the empty cells were left out, every intensity is too high: include them, as "
        "aggregate does with --area.",
    )
    threshold = threshold or frame[_COUNT].sum() / frame[AREA].sum()
    fitted_row = pd.Index(frame[_CELL]).get_indexer(cells.index[complete])
    columns = intensity_columns(model, cells[complete], fitted_row, threshold).reindex(cells.index)
    validation = None
    if folds:
        mapper = partial(_without, frame, covariates, settings)
        observed = (frame[_COUNT] / frame[AREA]).to_numpy()
        validation = cross_validate(
            mapper, frame[[X, Y]].to_numpy(), observed, folds, settings.seed
        )
        model.checks += held_out_checks(validation)
    return IntensityMap(model, list(covariates), rows, columns, float(threshold), validation)


@one_thread
def intensity_elsewhere(
    model: CheckedFit, cells: pd.DataFrame, covariates: list[str], threshold: float
) -> IntensityMap:
    """Map other cells, or the fitted ones with other covariates."""
    rows = Rows(len(cells))
    known = cells[
        rows.keep({"missing position or covariate": cells[[X, Y, *covariates]].isna().any(axis=1)})
    ]
    if known.empty:
        raise FitError(f"No cell has a position and every covariate ({rows.reasons()}).")
    distance, nearest = KDTree(model.frame[[X, Y]]).query(known[[X, Y]])
    fitted_row = np.where(
        distance < _SAME_CELL * np.sqrt(1e6 * model.frame[AREA].median()), nearest, -1
    )
    columns = intensity_columns(model, known, fitted_row, threshold).reindex(cells.index)
    beyond = checks.extrapolation(checks.beyond_range(model.frame[covariates], known))
    found = [check for check in model.checks if check.name != beyond.name]
    return IntensityMap(
        replace(model, checks=[*found, beyond]), covariates, rows, columns, threshold, None
    )


def _without(
    frame: pd.DataFrame, covariates: Sequence[str], settings: Settings, hidden: np.ndarray
) -> tuple[Array, Array]:
    counts, km2 = frame[_COUNT].mask(hidden).to_numpy(), frame[AREA].to_numpy()
    mapped = map_intensity(frame, Rows(len(frame)), counts, km2, covariates, settings)
    return mapped.columns["intensity"].to_numpy()[hidden], np.ones(len(frame))


def _require_points(counts: pd.Series, rows: Rows, settings: Settings) -> None:
    occupied = int((counts > 0).sum())
    left_out = f" (left out: {rows.reasons()})" if rows.dropped else ""
    if not occupied:
        raise FitError(f"No cell holds a point or a visit{left_out}, so there is nothing to model.")
    if occupied < _FEWEST_OCCUPIED and settings.field != "none":
        raise FitError(
            f"Only {occupied} of {len(counts):,} cells hold a point or a visit{left_out}, and a "
            f"spatial model needs {_FEWEST_OCCUPIED} or more. Use smaller cells, or more data."
        )
