"""A sparse Matérn field (κ = 1) for sites on a square lattice.

The precision is a quadratic in the lattice's Laplacian, as in the SPDE of Lindgren et al. (2011).
The SPDE's own coefficients are biased once the cells are as large as the scale. Here they are
fitted to the spectrum of the true field sampled on the lattice, so that any scale is right.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.spatial import KDTree

from geotools.core.nearest import nearest
from geotools.models.effect_priors import Precision, Prior
from geotools.models.hyper import Array, Indices
from geotools.models.structures import values_on

# Beyond this many nodes for each site, nearest neighbours cost less than the empty lattice.
_MOST_NODES_PER_SITE = 6
# Gaps in the padding widen, so that a few nodes push the edge beyond any scale.
_PADDING = np.cumsum([1, 1.2, 1.8, *(3 * 2.3 ** np.arange(20))])
_ALIASES = np.arange(-2, 3) * 2 * np.pi


@dataclass(frozen=True)
class Lattice:
    """Site i lies at ``origin + step * (column[i] + 1j * row[i])``, as complex numbers."""

    origin: complex
    step: complex
    column: Indices
    row: Indices


def find_lattice(sites: Array) -> Lattice | None:
    """Return the square lattice, at any angle, that the sites lie on and fairly fill."""
    spots = sites @ [1, 1j]
    gaps = spots[nearest(KDTree(sites), sites, [2])[1][:, 0]] - spots
    gaps = gaps[np.abs(gaps) < 1.05 * np.median(np.abs(gaps))]
    step = np.abs(gaps).mean() * np.exp(1j * np.angle((gaps**4).sum()) / 4)
    steps = (spots - spots[len(spots) // 2]) / step
    whole = steps.round()
    whole -= whole.real.min() + 1j * whole.imag.min()
    nodes = (whole.real.max() + 1) * (whole.imag.max() + 1)
    if np.abs(steps - steps.round()).max() > 0.2 or nodes > _MOST_NODES_PER_SITE * len(sites):
        return None
    origin = (spots - step * whole).mean()
    return Lattice(origin, step, whole.real.astype(np.intp), whole.imag.astype(np.intp))


class LatticeField(Prior):
    locations: Array

    def __init__(self, lattice: Lattice) -> None:
        counts = lattice.column.max() + 1, lattice.row.max() + 1
        self._step = abs(lattice.step)
        self._x, self._y = (_Axis(count, reach=max(*counts, 40) / 2) for count in counts)
        spots = lattice.origin + lattice.step * np.add.outer(self._x.places, 1j * self._y.places)
        self.locations = np.column_stack([spots.real.ravel(), spots.imag.ravel()])
        mass = sparse.kron(self._x.mass, self._y.mass, format="csr")
        stiffness = sparse.kron(self._x.stiffness, self._y.mass, format="csr") + sparse.kron(
            self._x.mass, self._y.stiffness, format="csr"
        )
        powers = [mass, stiffness, stiffness @ mass.power(-1) @ stiffness]
        super().__init__(powers[2])
        self._powers = np.array([values_on(self.structure, power) for power in powers])
        self._eigenvalues = np.add.outer(self._x.eigenvalues, self._y.eigenvalues)
        self._log_mass = float(np.log(mass.data).sum())

    @property
    def layout(self) -> Array:
        """A diagonal cut takes √2 times fewer nodes for its length, which halves the factor."""
        column, row = np.indices(self._eigenvalues.shape, float).reshape(2, -1)
        return np.column_stack([column + row, column - row])

    def precision(self, scale: float) -> Precision:
        nudge = 1e-4
        below, at, above = (
            _coefficients(scale / self._step * np.exp(k * nudge)) for k in (-1, 0, 1)
        )
        slope = (above - below) / (2 * nudge)
        spectrum, spectrum_slope = (np.polyval(c[::-1], self._eigenvalues) for c in (at, slope))

        def solve(right: Array) -> Array:
            x, y = self._x.modes, self._y.modes
            return (x @ (x.T @ right.reshape(spectrum.shape) @ y / spectrum) @ y.T).ravel()

        return Precision(
            self.matrix(at @ self._powers),
            float(np.log(spectrum).sum()) + self._log_mass,
            self.matrix(slope @ self._powers),
            float((spectrum_slope / spectrum).sum()),
            solve,
        )


class _Axis:
    """Linear finite elements along one padded axis, in lattice steps, and their eigenmodes."""

    def __init__(self, count: int, reach: float) -> None:
        padding = _PADDING[: np.searchsorted(_PADDING, reach) + 1]
        self.places = np.concatenate([-padding[::-1], np.arange(count), count - 1 + padding])
        gaps = np.diff(self.places)
        mass = np.convolve(gaps, [0.5, 0.5])
        difference = np.diff(np.eye(len(mass)), axis=0)
        stiffness = difference.T @ (difference / gaps[:, None])
        self.eigenvalues, self.modes = linalg.eigh(stiffness, np.diag(mass))
        self.mass, self.stiffness = sparse.diags_array(mass), sparse.csr_array(stiffness)


def _coefficients(scale: float) -> Array:
    """Return c such that 1 / (c₀ + c₁λ + c₂λ²) follows the field's spectrum, with variance 1."""
    # Frequencies are dense near 0, where a field of large scale has its variance.
    nodes, weights = _QUADRATURE
    stretch = np.arcsinh(np.pi * scale)
    frequency = np.sinh(stretch * nodes) / scale
    width = weights * stretch * np.cosh(stretch * nodes) / (np.pi * scale)
    share = np.outer(width, width)
    aliased = np.add.outer(frequency, _ALIASES).ravel() ** 2
    density = 4 * np.pi * scale**2 / (1 + scale**2 * np.add.outer(aliased, aliased)) ** 2
    spectrum = density.reshape(2 * [len(nodes), len(_ALIASES)]).sum(axis=(1, 3))
    # The aliases left out are nearly flat, and hold the rest of the variance.
    spectrum += 1 - (share * spectrum).sum()
    along = 2 - 2 * np.cos(frequency)
    powers = np.add.outer(along, along).reshape(-1, 1) ** np.arange(3)
    # Relative errors, weighted by each frequency's share of the variance.
    root = np.sqrt(share * spectrum).ravel()
    design = powers * (root * spectrum.ravel())[:, None]
    norms = np.linalg.norm(design, axis=0)
    fitted = np.linalg.lstsq(design / norms, root)[0] / norms
    return fitted * (share.ravel() / (powers @ fitted)).sum()


_LEGENDRE = np.polynomial.legendre.leggauss(24)
_QUADRATURE = (_LEGENDRE[0] + 1) / 2, _LEGENDRE[1] / 2
