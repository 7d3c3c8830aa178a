"""Spatially blocked cross-validation of a model against the same one without its field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from geotools.core.errors import FitError
from geotools.core.parallel import map_parts
from geotools.models.fields.term import Field
from geotools.models.fitted import Fit
from geotools.models.hyper import Array, Indices
from geotools.models.residuals import Predictive
from geotools.models.terms import Term

# Several blocks for each fold, so that no fold is one corner of the area.
_BLOCKS_PER_FOLD = 8

# Fits rows, their counts and their offsets with some terms.
Fitter = Callable[[pd.DataFrame, Array, Array, Sequence[Term]], Fit]


@dataclass(frozen=True)
class Validation:
    """Mean log predictive densities of held-out counts, higher being better, and their errors."""

    folds: int
    block_size: float
    log_score: float
    log_score_without_field: float
    # Of the difference between the two scores, from its spread over blocks.
    gain_se: float
    rmse: float
    rmse_without_field: float


def blocked_folds(
    points: Array, folds: int, rng: np.random.Generator
) -> tuple[Indices, Indices, float]:
    """Return each point's fold and square block, and the blocks' side."""
    side = np.ptp(points, axis=0).max() / np.ceil(np.sqrt(_BLOCKS_PER_FOLD * folds)) * (1 + 1e-9)
    corner = (points - points.min(axis=0)) // (side or 1)
    blocks, block = np.unique(corner @ [1, 1j], return_inverse=True)
    if len(blocks) < folds:
        raise FitError(f"The data lie in {len(blocks)} blocks, too few for --folds {folds}.")
    return (rng.permutation(len(blocks)) % folds)[block], block, float(side)


def cross_validate(
    frame: pd.DataFrame,
    y: Array,
    offset: Array,
    fitter: Fitter,
    terms: Sequence[Term],
    points: Array,
    folds: int,
    rng: np.random.Generator,
) -> Validation:
    fold, block, side = blocked_folds(points, folds, rng)
    plain = [term for term in terms if not isinstance(term, Field)]
    parts = [(chosen, fold == number) for number in range(folds) for chosen in (terms, plain)]
    answers = map_parts(partial(_held_out, frame, y, offset, fitter), parts, "Cross-validating")
    scores, errors = np.zeros((2, 2, len(y)))
    for number, ((_, held), (score, error)) in enumerate(zip(parts, answers, strict=True)):
        scores[number % 2, held], errors[number % 2, held] = score, error
    # A level of a factor that only the held-out blocks have cannot be predicted.
    known = np.isfinite(errors).all(axis=0)
    gain = np.subtract(*scores[:, known])
    gain_se = np.linalg.norm(np.bincount(block[known], gain - gain.mean())) / len(gain)
    score, rmse = scores[:, known].mean(axis=1), np.sqrt((errors[:, known] ** 2).mean(axis=1))
    return Validation(folds, side, score[0], score[1], float(gain_se), rmse[0], rmse[1])


def _held_out(
    frame: pd.DataFrame,
    y: Array,
    offset: Array,
    fitter: Fitter,
    part: tuple[Sequence[Term], np.ndarray],
) -> tuple[Array, Array]:
    terms, held = part
    fit = fitter(frame[~held], y[~held], offset[~held], terms)
    prediction = fit.predict(frame[held])
    counts, eta = fit.counts[0], prediction.mean + offset[held]
    density = Predictive(counts, y[held], eta, prediction.variance).log_density()
    return density, y[held] - counts.mean(eta, prediction.variance)
