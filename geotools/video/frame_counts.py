"""The chance that one frame holds more than k boxes of a label.

A frame's count is a sum of binomials (animals that get the label) and of false boxes. Its
distribution comes from the product of their generating functions, by a Fourier transform.
"""

from functools import reduce

import numpy as np
from numpy.fft import irfft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Chances of exceeding a count stay exact in single precision however small they are, which halves
# the work. Chances of not exceeding it would round to 1.
Singles = NDArray[np.float32]


def poisson_top(mean: float, tail: float) -> int:
    """Return a count that a Poisson, or any sum of binomials with its mean, seldom passes.

    >>> poisson_top(0, 1e-6), poisson_top(2, 1e-6)
    (0, 12)
    """
    counts = np.arange(1, mean + 12 * np.sqrt(mean) + 30)
    chances = np.exp(np.cumsum(np.log(max(mean, 1e-300) / counts)) - mean)
    return int(np.count_nonzero(np.cumsum(chances[::-1]) > tail))


def false_chances(scattered: Floats, per_spot: Floats, spots: int, tail: float) -> Singles:
    """Return the chances of a label's false boxes in a frame, by recall, number and precision."""
    size = spots + poisson_top(scattered.max(), tail) + 1
    step = _unit_steps(size)[:, None]
    generating = np.exp(scattered[:, None] * step) * (1 + per_spot[:, None] * step) ** spots
    return np.maximum(irfft(generating, size, axis=1), 0).astype(np.float32)


def exceeding(kinds: NDArray[np.int64], chances: Floats, false: Singles, size: int) -> Singles:
    """Return P(boxes > k) by recall, k up to ``size``, precision, accuracy and kind of frame.

    ``kinds`` holds the animals in view by source, and ``chances`` that of one of them to get the
    label, by recall, accuracy and source.
    """
    recalls, width, precisions = false.shape
    step = _unit_steps(size)[:, None, None]
    generating = _product_of_powers(1 + chances[:, None] * step, kinds)
    # The chances of exceeding have the generating function (G(z) - 1) / (z - 1), the mean at 1.
    generating -= 1
    generating[:, 1:] *= 1 / step[1:]
    generating[:, 0] = chances @ kinds.T
    true = np.ones((recalls, width - 1 + size, generating[0, 0].size), dtype=np.float32)
    true[:, width - 1 :] = irfft(generating, size, axis=1).reshape(recalls, size, -1)
    # With n false boxes, the count exceeds k if the true boxes exceed k - n.
    windows = sliding_window_view(true, width, axis=1)
    both = np.ascontiguousarray(false[:, None, ::-1].mT) @ windows.mT
    return both.reshape(recalls, size, precisions, -1, len(kinds))


def _unit_steps(size: int) -> NDArray[np.complex128]:
    """Return z - 1 at the roots of unity that a real Fourier transform of this size takes."""
    return np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size) - 1


def _product_of_powers(
    bases: NDArray[np.complex128], exponents: NDArray[np.int64]
) -> NDArray[np.complex128]:
    """Return, for each row of exponents, the product over sources of base ** exponent."""
    factors = []
    for source, column in enumerate(exponents.T):
        least = column.min()
        steps = np.repeat(bases[..., source, None], column.max() - least + 1, axis=-1)
        steps[..., 0] **= least
        factors.append(np.cumprod(steps, axis=-1).take(column - least, axis=-1))
    return reduce(np.multiply, factors)
