"""What a simulation varies: the detector, the classifier, the post-processing and the video."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

SETTINGS = ("fps", "recall", "precision", "accuracy", "discard")
# The paper's post-processing discards right labels at this fraction of its rate for wrong ones.
PAPER_LOSS = 1 / 20


@dataclass(frozen=True)
class Classifier:
    """How a classifier's mistakes are spread, whatever their overall rate.

    ``mistakes[i, j]`` is the chance that species i is labelled j, per unit of overall error.
    """

    mistakes: NDArray[np.float64]

    @classmethod
    def even(cls, species: int) -> Self:
        """Return the paper's classifier, which confuses all species alike."""
        return cls((1 - np.eye(species)) / max(species - 1, 1))

    @classmethod
    def measured(cls, confusion: NDArray[np.float64]) -> Self:
        """Return the classifier of a table of true species (rows) by label (columns).

        A species with an empty row gets the overall error, spread evenly.
        """
        even = cls.even(len(confusion))
        error = 1 - overall_accuracy(confusion)
        if error < 1e-12:
            return even
        totals = confusion.sum(axis=1, keepdims=True)
        wrong = confusion * (1 - np.eye(len(confusion)))
        return cls(np.divide(wrong, totals * error, out=even.mistakes, where=totals > 0))

    def confusion(self, accuracy: float) -> NDArray[np.float64]:
        """Return the chance of each label (column) for each species (row) at an accuracy."""
        wrong = self.mistakes * (1 - accuracy)
        wrong /= np.maximum(wrong.sum(axis=1, keepdims=True), 1)
        return wrong + np.diag(np.maximum(1 - wrong.sum(axis=1), 0))


def overall_accuracy(confusion: NDArray[np.float64]) -> float:
    """Return the share of a confusion table that lies on its diagonal."""
    return min(float(np.trace(confusion) / confusion.sum()), 1.0)


@dataclass(frozen=True)
class Grid:
    """Pipelines: every combination of the five settings.

    ``discard`` is the share of wrong labels that post-processing removes, and ``loss`` holds, for
    each such level, the share of right labels that go with them. ``recurring`` is the share of
    false boxes that come from a video's fixed spots.
    """

    fps: tuple[float, ...]
    recall: tuple[float, ...]
    precision: tuple[float, ...]
    accuracy: tuple[float, ...]
    discard: tuple[float, ...]
    loss: tuple[float, ...]
    classifier: Classifier
    recurring: float = 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(getattr(self, name)) for name in SETTINGS)

    def table(self) -> pd.DataFrame:
        """Return a row for each pipeline, in the order of a flattened array of ``shape``."""
        levels = [getattr(self, name) for name in SETTINGS]
        return pd.MultiIndex.from_product(levels, names=SETTINGS).to_frame(index=False)


def paper_loss(discard: tuple[float, ...]) -> tuple[float, ...]:
    """Return the share of right labels that the paper gives up at each discard level."""
    return tuple(level * PAPER_LOSS for level in discard)


@dataclass(frozen=True)
class Video:
    """The individuals in view by second and species, and the label of each deceptive spot."""

    counts: NDArray[np.int64]
    spots: NDArray[np.int64]

    @property
    def truth(self) -> NDArray[np.int64]:
        """The true MaxN of each species."""
        return self.counts.max(axis=0)


def false_boxes(
    found: NDArray[np.int64], precision: NDArray[np.float64], recurring: float, room: ArrayLike
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return how many false boxes are scattered, and how many recur at fixed spots.

    A spot gives at most one box a frame, so ``room`` is spots times frames.
    """
    false = np.rint(found / precision).astype(np.int64) - found
    at_spots = np.minimum(np.rint(false * recurring).astype(np.int64), room)
    return false - at_spots, at_spots
