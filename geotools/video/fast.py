"""MaxN drawn from its distribution, without visiting frames.

Given the animals in view, frames are independent, so the distribution function of a label's MaxN
is the product of those of its count in each frame. Frames with the same animals share one factor,
and a higher frame rate only raises the product to a power. A frame's count is a sum of binomials
(animals that get this label) and a Poisson (scattered false boxes). Its distribution comes from
the product of their generating functions by a Fourier transform.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import pdtrik

from geotools.core.errors import InputError
from geotools.video.community import frames_by_second
from geotools.video.pipelines import Grid, Video, false_boxes

Floats = NDArray[np.float64]
# Counts are followed up to a value that a video passes with less than this chance.
_TAIL = 1e-5
# Stands for a chance that rounding has left at 0 or below, so that its logarithm exists.
_TINY = 1e-100
# The numbers in one block of work: as a rule, and at most.
_BLOCK = 500_000
_LARGEST_BLOCK = 50_000_000
# With this many false boxes a label, the chance that one label has none is below 1e-10.
_SURE_HITS = 25


@dataclass(frozen=True)
class _Sources:
    """Where a set of interchangeable labels can come from.

    Species that are equally likely to get the label form one source; the first source is the
    label's own species. ``kinds`` lists the distinct numbers of animals by source that seconds
    hold, and ``chances`` the chance of the label by accuracy and source.
    """

    labels: list[int]
    kinds: NDArray[np.int64]
    kind_of_second: NDArray[np.int64]
    chances: Floats
    spots: int

    def kept(self, discard: float, loss: float) -> Floats:
        """Return the chances that an animal gets the label and post-processing keeps it."""
        return np.hstack([self.chances[:, :1] * (1 - loss), self.chances[:, 1:] * (1 - discard)])


def draw_maxn(video: Video, grid: Grid, draws: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """Return MaxN by draw, by each of the grid's five settings, and by species."""
    seconds, species = video.counts.shape
    maxn = np.empty((draws, *grid.shape, species), dtype=np.int32)
    all_sources = _sources(video, grid)
    for frames, rates, powers in _samplings(grid.fps, seconds):
        scattered, per_spot = _false_rates(video, grid, frames)
        struck = np.stack([_struck(video, grid, frames * n, draws, rng) for n in powers], axis=1)
        power = powers.reshape(-1, 1, 1, 1, 1)
        drawn = np.empty(struck.shape, dtype=np.int32)
        tail = _TAIL / (frames.sum() * powers.max())
        for d, (discard, loss) in enumerate(zip(grid.discard, grid.loss, strict=True)):
            kept = scattered * (1 - discard), per_spot * (1 - discard)
            false = {n: _false_pmf(*kept, n, tail) for n in {each.spots for each in all_sources}}
            log_unstruck = -frames.sum() * kept[0][:, :, None, None] * power
            for sources in all_sources:
                chances = np.multiply.outer(grid.recall, sources.kept(discard, loss))
                log_cdf = _log_cdf(sources, frames, chances, false[sources.spots], tail) * power
                hits = struck[..., d, sources.labels]
                drawn[..., d, sources.labels] = _invert(log_cdf, log_unstruck, hits, rng)
        maxn[:, rates] = drawn
    return maxn


def _sources(video: Video, grid: Grid) -> list[_Sources]:
    confusions = np.stack([grid.classifier.confusion(accuracy) for accuracy in grid.accuracy])
    # Rounded, so that chances which differ only by the order of a sum count as equal.
    confusions = confusions.round(12)
    present = np.flatnonzero(video.truth)
    found: dict[tuple[bytes, bytes, int], _Sources] = {}
    for label in range(video.counts.shape[1]):
        alike: dict[tuple[float, ...], list[int]] = {}
        for other in present[(present != label) & confusions[:, present, label].any(axis=0)]:
            alike.setdefault(tuple(confusions[:, other, label]), []).append(other)
        members = [[label], *alike.values()]
        animals = np.column_stack([video.counts[:, source].sum(axis=1) for source in members])
        chances = np.column_stack([confusions[:, label, label], *alike])
        spots = int(np.count_nonzero(video.spots == label))
        key = animals.tobytes(), chances.tobytes(), spots
        if key not in found:
            kinds, kind_of_second = np.unique(animals, axis=0, return_inverse=True)
            found[key] = _Sources([], kinds, kind_of_second, chances, spots)
        found[key].labels.append(label)
    return list(found.values())


def _samplings(
    rates: tuple[float, ...], seconds: int
) -> list[tuple[NDArray[np.int64], list[int], NDArray[np.int64]]]:
    """Group the frame rates that are multiples of one pattern of frames by second.

    Returns each pattern, the positions of its rates, and their multiples.
    """
    frames = np.array([frames_by_second(fps, seconds) for fps in rates])
    multiples = np.gcd.reduce(frames, axis=1)
    patterns = frames // multiples[:, None]
    alike: dict[bytes, list[int]] = {}
    for position, pattern in enumerate(patterns):
        alike.setdefault(pattern.tobytes(), []).append(position)
    return [(patterns[group[0]], group, multiples[group]) for group in alike.values()]


def _false_rates(video: Video, grid: Grid, frames: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """Return the false boxes a frame by recall and precision: on each label, and at each spot."""
    in_view = np.average(video.counts.sum(axis=1), weights=frames)
    false = in_view * np.outer(grid.recall, 1 / np.array(grid.precision) - 1)
    at_spots = np.minimum(false * grid.recurring, len(video.spots))
    return (false - at_spots) / video.counts.shape[1], at_spots / max(len(video.spots), 1)


def _struck(
    video: Video, grid: Grid, frames: NDArray[np.int64], draws: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Draw which labels keep a scattered false box, by draw, the other four settings and label.

    The number of false boxes is tied to that of true ones. Labels drawn one by one would miss
    this, and richness would vary too much from run to run.
    """
    species = video.counts.shape[1]
    recall, precision, _, discard = np.ix_(grid.recall, grid.precision, grid.accuracy, grid.discard)
    found = rng.binomial(frames @ video.counts.sum(axis=1), recall, (draws, *grid.shape[1:]))
    scattered, _ = false_boxes(found, precision, grid.recurring, frames.sum() * len(video.spots))
    kept = rng.binomial(scattered, 1 - discard)
    struck = np.ones((*kept.shape, species), dtype=bool)
    few = kept < _SURE_HITS * species
    struck[few] = rng.multinomial(kept[few], np.full(species, 1 / species)) > 0
    return struck


def _false_pmf(scattered: Floats, per_spot: Floats, spots: int, tail: float) -> Floats:
    """Return the chances of a label's false boxes in a frame, by recall, number and precision."""
    size = spots + _poisson_top(scattered.max(), tail) + 1
    step = _unit_steps(size)[:, None]
    generating = np.exp(scattered[:, None] * step) * (1 + per_spot[:, None] * step) ** spots
    return np.maximum(np.fft.irfft(generating, size, axis=1), _TINY)


def _log_cdf(
    sources: _Sources, frames: NDArray[np.int64], chances: Floats, false: Floats, tail: float
) -> Floats:
    """Return log P(MaxN <= k) by recall, precision, accuracy and k.

    ``chances`` is that of an animal to keep the label, by recall, accuracy and source.
    """
    weights = np.bincount(sources.kind_of_second, frames)
    kinds, weights = sources.kinds[weights > 0], weights[weights > 0]
    recalls, width, precisions = false.shape
    accuracies = chances.shape[1]
    strays = kinds[:, 1:] @ chances.max(axis=(0, 1))[1:]
    most_false = (np.arange(width) @ false).max()
    size = kinds[:, 0].max() + sources.spots + _poisson_top(strays.max() + most_false, tail) + 1

    one_animal = 1 + chances[:, None] * _unit_steps(size)[:, None, None]
    log_cdf = np.zeros((recalls, size, precisions, accuracies))
    per_kind = recalls * max(width, precisions) * size * accuracies
    if per_kind > _LARGEST_BLOCK:
        raise InputError(
            f"A frame may hold {size:,} boxes of one species, which is too many for so many "
            "settings. Give fewer values of --recall and --accuracy, or a higher --precision."
        )
    block = max(_BLOCK // per_kind, 1)
    for start in range(0, len(kinds), block):
        part = slice(start, start + block)
        true = np.fft.irfft(_product_of_powers(one_animal, kinds[part]), size, axis=1)
        cdf = _with_false_boxes(true.reshape(recalls, size, -1), false)
        logs = np.log(cdf, out=cdf).reshape(log_cdf.size, -1)
        log_cdf += (logs @ weights[part]).reshape(log_cdf.shape)
    return np.moveaxis(log_cdf, 1, -1)


def _with_false_boxes(true: Floats, false: Floats) -> Floats:
    """Return P(true + false boxes <= k) by recall, k, precision and the last axis of ``true``.

    Both arguments hold the chance of each number of boxes, by recall and number.
    """
    recalls, size, cases = true.shape
    width = false.shape[1]
    at_most = np.zeros((recalls, width - 1 + size, cases))
    from_zero = at_most[:, width - 1 :]
    from_zero[:, 0] = true[:, 0]
    # Along a middle axis, this loop is several times as fast as cumsum.
    for k in range(1, size):
        np.add(from_zero[:, k - 1], true[:, k], out=from_zero[:, k])
    np.maximum(from_zero, _TINY, out=from_zero)
    # With n false boxes, the count is at most k if the true boxes are at most k - n.
    windows = sliding_window_view(at_most, width, axis=1)
    return np.ascontiguousarray(false[:, None, ::-1].mT) @ windows.mT


def _poisson_top(mean: float, tail: float) -> int:
    """Return a count that a Poisson, or any sum of binomials with its mean, seldom passes."""
    return int(np.ceil(pdtrik(1 - tail, mean)))


def _unit_steps(size: int) -> NDArray[np.complex128]:
    """Return z - 1 at the roots of unity that a real Fourier transform of this size takes."""
    return np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size) - 1


def _product_of_powers(
    bases: NDArray[np.complex128], exponents: NDArray[np.int64]
) -> NDArray[np.complex128]:
    """Return, for each row of exponents, the product over sources of base ** exponent."""
    factors = []
    for source, column in enumerate(exponents.T):
        distinct, rows = np.unique(column, return_inverse=True)
        factors.append((bases[..., source, None] ** distinct).take(rows, axis=-1))
    return reduce(np.multiply, factors)


def _invert(
    log_cdf: Floats, log_unstruck: Floats, struck: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Draw MaxN for labels that share a distribution, given which of them hold a false box."""
    cdf = np.exp(log_cdf)
    none = cdf[..., :1]
    unseen = ~struck & (-rng.exponential(size=struck.shape) < log_cdf[..., :1] - log_unstruck)
    above_none = none + (1 - none) * rng.random(struck.shape)
    seen = 1 + np.count_nonzero(cdf[..., None, 1:-1] < above_none[..., None], axis=-1)
    return np.where(unseen, 0, seen)
