"""The log-Gaussian Cox process of where people go: log intensity = covariates + a field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from geotools.core.blas import one_thread
from geotools.core.errors import FitError
from geotools.core.rows import Rows
from geotools.models import checks
from geotools.models.counted_rate import CountedRate
from geotools.models.expectation import expected_count
from geotools.models.families import Poisson
from geotools.models.fitted import Z95, Prediction
from geotools.models.hyper import Array
from geotools.models.sources import Source
from geotools.richness.confounding import missing_zeros
from geotools.richness.fitting import (
    Model,
    Settings,
    X,
    Y,
    covariate_terms,
    fit_and_check,
    in_fixed_order,
)
from geotools.richness.guesses import WILD_FACTOR, Tail

_COUNT, _AREA, _CELL = " count", " area", " cell"
_FEWEST_OCCUPIED = 5
_INTENSITY = ["intensity", "intensity_cv", "intensity_lower", "intensity_upper", "exceedance"]


@dataclass(frozen=True)
class IntensityMap:
    model: Model
    covariates: list[str]
    rows: Rows
    # A row for each cell, in the input's order.
    columns: pd.DataFrame
    threshold: float

    def summary(self) -> dict[str, Any]:
        return self.model.summary() | {"threshold": self.threshold}


@one_thread
def map_intensity(
    cells: pd.DataFrame,
    rows: Rows,
    counts: Array,
    km2: Array,
    covariates: Sequence[str],
    settings: Settings,
    threshold: float | None = None,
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
    frame = cells[[X, Y, *covariates]].assign(**{_COUNT: counts, _AREA: km2, _CELL: cells.index})
    frame = in_fixed_order(frame[used])
    _require_points(frame[_COUNT], rows, settings)
    model = fit_and_check(
        frame,
        frame[_COUNT].to_numpy(),
        np.log(frame[_AREA].to_numpy()),
        [Source(slice(None), Poisson())],
        [*covariate_terms(frame, covariates), *settings.field_terms()],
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
    threshold = threshold or frame[_COUNT].sum() / frame[_AREA].sum()
    columns = _predicted(model, cells[complete], threshold).reindex(cells.index)
    return IntensityMap(model, list(covariates), rows, columns, float(threshold))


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


def _predicted(model: Model, cells: pd.DataFrame, threshold: float) -> pd.DataFrame:
    prediction = model.fit.predict(cells)
    values = np.empty((len(_INTENSITY), len(cells)))
    guessed = np.ones(len(cells), bool)
    if model.fields:
        counted = cells.index.get_indexer(model.frame[_CELL])
        values[:, counted] = _given_own_counts(model, prediction.take(counted), threshold)
        guessed[counted] = False
    if guessed.any():
        values[:, guessed] = _lognormal(model, prediction.take(guessed), threshold)
    return pd.DataFrame(values.T, cells.index, _INTENSITY).assign(
        # The field is the model's only random effect.
        field=prediction.effects_mode,
        field_sd=np.sqrt(prediction.given_variance),
    )


def _lognormal(model: Model, prediction: Prediction, threshold: float) -> list[Array]:
    intensity = expected_count(model.fit.counts[0], prediction, share=Tail.of(model).share)
    score = (prediction.mean - np.log(threshold)) / np.sqrt(prediction.variance)
    wild = intensity.mean > WILD_FACTOR * (model.frame[_COUNT] / model.frame[_AREA]).max()
    if wild.any():
        model.notes.append(
            f"{wild.sum():,} cells without a count have no prediction, as it would be far above "
            "any intensity that was observed."
        )
    values = [intensity.mean, intensity.cv, intensity.lower, intensity.upper, special.ndtr(score)]
    return [np.where(wild, np.nan, column) for column in values]


def _given_own_counts(model: Model, prediction: Prediction, threshold: float) -> list[Array]:
    others, km2 = model.residuals[0], model.frame[_AREA].to_numpy()
    # The parameters' uncertainty widens the prediction from the other cells, and moves it away from
    # the cell's own count by as much as that count will then pull it back.
    given = prediction.given_variance
    widening = 1 + (prediction.variance - given) * others.variance / given**2
    own = prediction.mean + np.log(km2)
    rate = CountedRate(others.y, own + (others.mean - own) * widening, others.variance * widening)
    mean, cv = rate.mean_and_cv()
    lower, upper = (rate.quantile(score) / km2 for score in (-Z95, Z95))
    return [mean / km2, cv, lower, upper, rate.chance_above(threshold * km2)]
