"""Normal priors of random effects, each at a variance of 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geotools.models.hyper import Array
from geotools.models.structures import with_values


@dataclass(frozen=True)
class Precision:
    """A precision matrix Q and, for a field, its derivatives in the log of the scale."""

    matrix: sparse.csr_array
    log_determinant: float = 0.0
    slope: sparse.csr_array | None = None
    log_determinant_slope: float = 0.0
    # Multiplies by the covariance Q⁻¹.
    solve: Callable[[Array], Array] = np.asarray

    def times(self, effects: Array) -> Array:
        return self.matrix @ effects

    def drift(self, effects: Array) -> Array:
        """Return how effects drawn from this prior would move with the log of the scale."""
        return 0 * effects if self.slope is None else -self.solve(self.slope @ effects)


class _Identity(Precision):
    def times(self, effects: Array) -> Array:
        return effects


class Prior(ABC):
    """``structure`` has sorted indices, and each precision and slope stores just its entries."""

    # Where the effects lie, in metres, if they lie anywhere.
    locations: Array | None = None

    def __init__(self, structure: sparse.csr_array) -> None:
        structure.sort_indices()
        self.structure, self.size = structure, structure.shape[0]

    @property
    def layout(self) -> Array | None:
        """Coordinates along whose axes the effects are cheapest to cut apart."""
        return self.locations

    def matrix(self, values: Array) -> sparse.csr_array:
        return with_values(self.structure, values)

    @abstractmethod
    def precision(self, scale: float) -> Precision: ...


class Independent(Prior):
    def __init__(self, size: int) -> None:
        super().__init__(sparse.eye_array(size, format="csr"))

    def precision(self, scale: float) -> Precision:
        return _Identity(self.structure)
