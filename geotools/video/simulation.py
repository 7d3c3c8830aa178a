"""Run a grid of pipelines on replicate videos, and average what they report."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.core.parallel import map_parts
from geotools.video import fast, literal
from geotools.video.community import Community, draw_counts, frames_by_second
from geotools.video.diversity import METRICS, metrics
from geotools.video.pipelines import Grid, Video

Floats = NDArray[np.float64]
Measure = Callable[[NDArray[np.integer], NDArray[np.integer]], Floats]
ROUTES = {"fast": fast.draw_maxn, "literal": literal.draw_maxn}
MOST_COUNTS = 20_000_000
# Videos are shared among at most this many parts, so that memory does not grow with their number.
_PARTS = 32


@dataclass(frozen=True)
class Survey:
    """Replicate videos of a community. Each has its own seed, whatever is then run on it."""

    community: Community
    seconds: int
    videos: int
    seed: int
    spots: int = 0

    def video(self, number: int) -> tuple[Video, np.random.Generator]:
        """Return a video, and the random numbers for the pipelines that process it."""
        rng = np.random.default_rng([self.seed, number])
        counts = draw_counts(self.community, self.seconds, rng)
        return Video(counts, rng.integers(counts.shape[1], size=self.spots)), rng


def simulate(survey: Survey, grid: Grid, method: str = "fast") -> pd.DataFrame:
    """Return each pipeline's settings, and the mean and standard error of each metric."""
    mean, standard_error = average(survey, grid, metrics, method)
    table = grid.table()
    for position, name in enumerate(METRICS):
        table[name] = mean[..., position].ravel()
        table[f"{name}_se"] = standard_error[..., position].ravel()
    return table


def average(
    survey: Survey, grid: Grid, measure: Measure, method: str = "fast", draws: int = 1
) -> tuple[Floats, Floats]:
    """Return the mean of ``measure(maxn, truth)`` over the videos, and its standard error.

    Each pipeline is run ``draws`` times on each video. One video gives no standard error.
    """
    _check_size(survey, grid, draws)
    numbers = np.array_split(np.arange(survey.videos), min(survey.videos, _PARTS))
    work = partial(_moments, survey, grid, measure, method, draws)
    parts = list(zip(map(len, numbers), map_parts(work, numbers, "Simulating videos"), strict=True))
    mean = sum(size * centre for size, (centre, _) in parts) / survey.videos
    squares = sum(within + size * (centre - mean) ** 2 for size, (centre, within) in parts)
    pairs = survey.videos * (survey.videos - 1) or np.nan
    return np.asarray(mean), np.sqrt(squares / pairs)


def detectability(
    survey: Survey, rates: tuple[float, ...]
) -> tuple[dict[str, float], pd.DataFrame]:
    """Return the mean true metrics, and what a faultless model would see at each frame rate."""
    frames = np.array([frames_by_second(fps, survey.seconds) for fps in rates])
    true, visible, animals = [], [], []
    for number in range(survey.videos):
        video, _ = survey.video(number)
        maxn = np.array([video.counts[processed].max(axis=0) for processed in frames > 0])
        true.append(metrics(video.truth, video.truth))
        visible.append(metrics(maxn, video.truth))
        animals.append(frames @ video.counts.sum(axis=1))
    table = pd.DataFrame(
        {"fps": rates, "frames": frames.sum(axis=1), "animals": np.mean(animals, axis=0)}
    )
    for name, position in (("richness", 1), ("abundance", 0)):
        by_video = pd.DataFrame(np.array(visible)[..., position])
        table[name], table[f"{name}_sd"] = by_video.mean(), by_video.std()
    return dict(zip(METRICS, np.mean(true, axis=0).tolist(), strict=True)), table


def _moments(
    survey: Survey,
    grid: Grid,
    measure: Measure,
    method: str,
    draws: int,
    numbers: NDArray[np.int64],
) -> tuple[Floats, Floats]:
    """Return the mean over some videos and the sum of squares about it, by Welford's update."""
    mean = squares = np.zeros(())
    for done, number in enumerate(numbers, start=1):
        video, rng = survey.video(number)
        value = measure(ROUTES[method](video, grid, draws, rng), video.truth).mean(axis=0)
        change = value - mean
        mean = mean + change / done
        squares = squares + change * (value - mean)
    return mean, squares


def _check_size(survey: Survey, grid: Grid, draws: int) -> None:
    species = sum(group.pool for group in survey.community)
    pipelines = math.prod(grid.shape)
    if species * max(pipelines * draws, survey.seconds) > MOST_COUNTS:
        raise InputError(
            f"{species:,} species, by {pipelines:,} pipelines or {survey.seconds:,} seconds, pass "
            f"the limit of {MOST_COUNTS:,} counts a video. Give fewer settings or --minutes."
        )
