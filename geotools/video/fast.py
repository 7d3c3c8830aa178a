"""MaxN drawn from its distribution, without visiting frames.

Given the animals in view, frames are independent, so the distribution function of a label's MaxN
is the product of those of its count in each frame. Frames with the same animals share one factor,
whichever label and frame rate they serve, and a higher rate only raises the product to a power.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.core.threads import in_threads, slices
from geotools.video.community import frames_by_second
from geotools.video.frame_counts import Floats, Singles, exceeding, false_chances, poisson_top
from geotools.video.pipelines import Grid, Video, false_boxes

# Counts are followed up to a value that a video passes with less than this chance.
_TAIL = 1e-5
# Stands for a chance of 1, so that the logarithm of its complement exists.
_ALMOST = np.float32(1 - 2**-24)
# The numbers in one block of work: as a rule, and at most.
_BLOCK = 100_000
_LARGEST_BLOCK = 50_000_000
# With this many false boxes a label, the chance that one label has none is below the tail.
_SURE_HITS = 12


@dataclass(frozen=True)
class _Rates:
    """The frame rates as multiples of a few patterns of frames by second."""

    patterns: NDArray[np.int64]
    pattern: NDArray[np.intp]
    multiple: NDArray[np.int64]


@dataclass(frozen=True)
class _Family:
    """Labels that differ only in the animals that are in view.

    Species that are equally likely to get a label form one source, and the first source is the
    label's own species. ``chances`` is that of the label by accuracy and source. ``kinds`` lists
    the distinct numbers of animals by source, and ``frames`` how often each comes, by profile and
    pattern. Labels with the same animals throughout, such as the absent ones, share a ``profile``.
    """

    labels: NDArray[np.intp]
    profile: NDArray[np.intp]
    kinds: NDArray[np.int64]
    frames: Singles
    chances: Floats
    spots: int


def draw_maxn(video: Video, grid: Grid, draws: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """Return MaxN by draw, by each of the grid's five settings, and by species."""
    seconds, species = video.counts.shape
    rates = _rates(grid.fps, seconds)
    frames = rates.patterns[rates.pattern] * rates.multiple[:, None]
    families = _families(video, grid, rates.patterns)
    scattered, per_spot = _false_rates(video, grid)
    tail = _TAIL / frames.sum(axis=1).max()
    # Species come first in memory, since all that follows adds up over them.
    maxn = np.empty((species, len(grid.discard), len(grid.fps), draws, *grid.shape[1:4]), np.int32)
    generators = rng.spawn(len(grid.discard))

    def draw_level(level: int) -> None:
        kept, own_rng = 1 - grid.discard[level], generators[level]
        struck = _struck(video, grid, frames, kept, draws, own_rng)
        for family in families:
            shares = np.where(np.arange(family.chances.shape[1]), kept, 1 - grid.loss[level])
            chances = np.multiply.outer(grid.recall, family.chances * shares)
            false = false_chances(scattered * kept, per_spot * kept, family.spots, tail)
            log_cdf = _log_cdf(family, chances, false, tail)
            log_unseen = _log_unseen(family, chances, per_spot * kept)
            hits = struck[family.labels]
            maxn[family.labels, level] = _invert(family, rates, log_cdf, log_unseen, hits, own_rng)

    in_threads(draw_level, range(len(grid.discard)))
    return maxn.transpose(3, 2, 4, 5, 6, 1, 0)


def _rates(rates: tuple[float, ...], seconds: int) -> _Rates:
    frames = np.array([frames_by_second(fps, seconds) for fps in rates])
    multiples = np.gcd.reduce(frames, axis=1)
    places: dict[bytes, int] = {}
    pattern = [
        places.setdefault(row.tobytes(), len(places)) for row in frames // multiples[:, None]
    ]
    patterns = np.array([np.frombuffer(row, frames.dtype) for row in places])
    return _Rates(patterns, np.array(pattern), multiples)


def _families(video: Video, grid: Grid, patterns: NDArray[np.int64]) -> list[_Family]:
    confusions = np.stack([grid.classifier.confusion(accuracy) for accuracy in grid.accuracy])
    # Rounded, so that chances which differ only by the order of a sum count as equal.
    confusions = confusions.round(12)
    present = np.flatnonzero(video.truth)
    counts = np.asfortranarray(video.counts)
    found: dict[tuple[bytes, int], dict[bytes, list[int]]] = {}
    for label in np.argsort(video.truth, kind="stable"):
        alike: dict[bytes, list[int]] = {}
        for other in present[(present != label) & confusions[:, present, label].any(axis=0)]:
            alike.setdefault(confusions[:, other, label].tobytes(), []).append(other)
        animals = np.array([counts[:, source].sum(axis=1) for source in [[label], *alike.values()]])
        chances = b"".join([confusions[:, label, label].tobytes(), *alike])
        family = found.setdefault((chances, int(np.count_nonzero(video.spots == label))), {})
        family.setdefault(animals.tobytes(), []).append(label)
    # A family's distributions are held together, so a large one is taken in parts.
    numbers = len(patterns) * np.prod(grid.shape[1:4]) * (counts.sum(axis=1).max() + 1)
    most = max(int(_LARGEST_BLOCK // numbers // 10), 1)
    return [
        _family(np.frombuffer(chances).reshape(-1, len(grid.accuracy)).T, spots, some, patterns)
        for (chances, spots), profiles in found.items()
        for some in (dict([*profiles.items()][part]) for part in slices(len(profiles), most))
    ]


def _family(
    chances: Floats, spots: int, profiles: dict[bytes, list[int]], patterns: NDArray[np.int64]
) -> _Family:
    sources, seconds = chances.shape[1], patterns.shape[1]
    animals = np.hstack([np.frombuffer(each, np.int64).reshape(sources, -1) for each in profiles])
    order = np.lexsort(animals[::-1])
    starts = np.append(True, np.diff(animals[:, order]).any(axis=0))
    kinds = animals[:, order[starts]].T
    cells = order // seconds * len(kinds) + starts.cumsum() - 1
    frames = [
        np.bincount(cells, each[order % seconds], len(profiles) * len(kinds)) for each in patterns
    ]
    return _Family(
        np.concatenate(list(profiles.values())),
        np.repeat(np.arange(len(profiles)), [len(labels) for labels in profiles.values()]),
        kinds,
        np.stack([each.reshape(len(profiles), -1) for each in frames], axis=1).astype(np.float32),
        chances,
        spots,
    )


def _false_rates(video: Video, grid: Grid) -> tuple[Floats, Floats]:
    """Return the false boxes a frame by recall and precision: on each label, and at each spot."""
    in_view = video.counts.sum(axis=1).mean()
    false = in_view * np.outer(grid.recall, 1 / np.array(grid.precision) - 1)
    at_spots = np.minimum(false * grid.recurring, len(video.spots))
    return (false - at_spots) / video.counts.shape[1], at_spots / max(len(video.spots), 1)


def _struck(
    video: Video,
    grid: Grid,
    frames: NDArray[np.int64],
    kept: float,
    draws: int,
    rng: np.random.Generator,
) -> NDArray[np.bool_]:
    """Draw which labels keep a scattered false box: by label, rate, draw and the model's rates.

    The number of false boxes is tied to that of true ones. Labels drawn one by one would miss
    this, and richness would vary too much from run to run.
    """
    species = video.counts.shape[1]
    animals, _, recall, precision, _ = np.ix_(
        frames @ video.counts.sum(axis=1), range(draws), grid.recall, grid.precision, grid.accuracy
    )
    found = rng.binomial(animals, recall, (len(frames), draws, *grid.shape[1:4]))
    room = frames.sum(axis=1).reshape(animals.shape) * len(video.spots)
    boxes = rng.binomial(false_boxes(found, precision, grid.recurring, room)[0], kept)
    struck = np.broadcast_to(boxes > 0, (species, *boxes.shape)).copy()
    few = np.flatnonzero((boxes > 0) & (boxes < _SURE_HITS * species))
    struck.reshape(species, -1)[:, few] = _occupied(boxes.ravel()[few], species, rng)
    return struck


def _occupied(boxes: NDArray[np.int64], labels: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Draw which labels get any of so many boxes that fall evenly; by label, and then by case."""
    # With j labels struck, the wait for a box on a new one is geometric.
    waits = rng.standard_exponential((labels - 1, len(boxes)), np.float32)
    waits /= -np.log(np.arange(1, labels, dtype=np.float32) / labels)[:, None]
    left = 1 + (np.cumsum(np.floor(waits) + 1, axis=0) < boxes).sum(axis=0, dtype=np.float32)
    chosen = rng.random((labels, len(boxes)), np.float32)
    chosen *= np.arange(labels, 0, -1, dtype=np.float32)[:, None]
    struck = np.empty(chosen.shape, dtype=bool)
    for label, chance in zip(struck, chosen, strict=True):
        left -= np.less(chance, left, out=label)
    return struck


def _log_cdf(family: _Family, chances: Floats, false: Singles, tail: float) -> Singles:
    """Return log P(MaxN <= k) by k, profile, pattern, recall, precision and accuracy.

    ``chances`` is that of an animal to keep the label, by recall, accuracy and source.
    """
    recalls, width, precisions = false.shape
    strays = family.kinds[:, 1:] @ chances.max(axis=(0, 1))[1:]
    most_false = (np.arange(width) @ false).max()
    beyond_own = family.spots + poisson_top(strays.max() + most_false, tail) + 1
    sizes = family.kinds[:, 0] + beyond_own
    per_count = recalls * max(width, precisions) * chances.shape[1]
    if per_count * sizes[-1] > _LARGEST_BLOCK:
        raise InputError(
            f"A frame may hold {sizes[-1]:,} boxes of one species, which is too many for so many "
            "settings. Give fewer values of --recall and --accuracy, or a higher --precision."
        )
    shape = (recalls, precisions, chances.shape[1])
    log_cdf = np.zeros((sizes[-1], *family.frames.shape[:2], *shape), dtype=np.float32)
    blocks = np.cumsum(sizes) * per_count // _BLOCK
    for part in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(blocks)) + 1):
        size = sizes[part[-1]]
        # The sign of the false boxes' chances carries through, which saves a pass over the result.
        above = exceeding(family.kinds[part], chances, -false, size + size % 2)
        logs = _log1p(np.clip(above, -_ALMOST, 0, out=above))
        frames = family.frames[..., part]
        used = np.flatnonzero(frames.any(axis=(1, 2)))
        own = slice(used[0], used[-1] + 1) if len(used) else slice(0)
        sums = frames[own].reshape(-1, len(part)) @ logs.reshape(-1, len(part)).T
        sums = sums.reshape(*frames[own].shape[:2], *logs.shape[:-1])
        log_cdf[:size, own] += np.moveaxis(sums, 3, 0)[:size]
    return log_cdf


def _log1p(x: Singles) -> Singles:
    """Overwrite x, from −1 to 0, with log(1 + x): as exact as NumPy's own, and thrice as fast.

    >>> x = np.float32([-0.9, -1e-3, -1e-9])
    >>> np.allclose(np.log1p(x), _log1p(x), rtol=1e-6, atol=0)
    True
    """
    rounded = 1 + x
    # What rounding lost is added back.
    x -= rounded - 1
    x += np.log(rounded, out=rounded)
    return x


def _log_unseen(family: _Family, chances: Floats, per_spot: Floats) -> Singles:
    """Return log P(no box from an animal or a spot), in the shape of one k of ``_log_cdf``."""
    missed, idle = (np.log1p(-np.minimum(each, _ALMOST)) for each in (chances, per_spot))
    of_animals = np.einsum("lps,ras->lpra", family.frames @ family.kinds, missed)
    of_spots = np.multiply.outer(family.frames.sum(axis=-1) * family.spots, idle)
    return (of_animals[:, :, :, None] + of_spots[..., None]).astype(np.float32)


def _invert(
    family: _Family,
    rates: _Rates,
    log_cdf: Singles,
    log_unseen: Singles,
    struck: NDArray[np.bool_],
    rng: np.random.Generator,
) -> NDArray[np.unsignedinteger]:
    """Draw MaxN in the shape of ``struck``, which tells the labels that hold a false box."""
    multiple = rates.multiple.astype(np.float32).reshape(-1, 1, 1, 1, 1)
    seen, any_box = (
        -np.expm1(logs[:, rates.pattern, None] * multiple)[family.profile]
        for logs in (log_unseen, log_cdf[0])
    )
    # A uniform number under the chance of being seen is, as a share of it, uniform again.
    uniform, chance = rng.random(struck.shape, np.float32), np.maximum(seen, struck)
    is_seen = uniform < chance
    above = np.minimum(uniform / np.maximum(chance, 1e-30) * any_box, _ALMOST)
    bar = _log1p(-above) / multiple
    maxn = np.ones(struck.shape, np.min_scalar_type(len(log_cdf)))
    # Profiles rise in abundance, so the labels that can still reach a count are the last ones.
    reachable = log_cdf.min(axis=(2, 3, 4, 5)) * multiple.max() < -_TAIL / 10
    for k in np.flatnonzero(reachable[1:].any(axis=1)) + 1:
        first = np.searchsorted(family.profile, reachable[k].argmax())
        logs = log_cdf[k][family.profile[first:, None], rates.pattern, None]
        maxn[first:] += logs < bar[first:]
    return maxn * is_seen
