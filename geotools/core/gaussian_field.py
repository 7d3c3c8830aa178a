"""Gaussian fields on a square lattice, as known truth for simulated data."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special


def gaussian_field(
    rng: np.random.Generator,
    shape: tuple[int, int],
    scale: float,
    kind: Literal["matern", "exponential"] = "matern",
) -> NDArray[np.float64]:
    """Draw a field of variance 1 by circulant embedding. ``scale`` is φ, in lattice steps."""
    sizes = [fft.next_fast_len(side + max(side, int(12 * scale))) for side in shape]
    rows, columns = (np.minimum(np.arange(size), size - np.arange(size)) for size in sizes)
    lag = np.maximum(np.hypot(rows[:, None], columns) / scale, 1e-12)
    correlation = lag * special.k1(lag) if kind == "matern" else np.exp(-lag)
    amplitude = np.sqrt(np.maximum(fft.fft2(correlation).real, 0))
    field = fft.ifft2(amplitude * fft.fft2(rng.standard_normal(sizes))).real
    return field[: shape[0], : shape[1]]
