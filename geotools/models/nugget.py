"""A normal effect of its own for each row, integrated out row by row.

The engine then sees one more likelihood with one more parameter, and no more random effects.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from geotools.models.families import Derivatives, Family, Likelihood
from geotools.models.hyper import Array, Hyper, variance
from geotools.models.tabulation import tabulated

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(13)


@dataclass(frozen=True)
class LaplaceNugget(Likelihood):
    """Holds each row's effect at its mode, which equals one Laplace fit of all effects."""

    family: Family

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        return (*self.family.hypers, variance("nugget", 0.1))

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        nugget = np.exp(theta[-1])
        effect, at = self.mode(y, eta, theta)
        shrink = 1 / (1 + nugget * at.weight)
        return Derivatives(
            at.log_density - effect**2 / (2 * nugget),
            at.score,
            at.weight * shrink,
            at.weight_slope * shrink**2 * shrink,
            np.log(shrink) / 2,
            -nugget * at.weight_slope * shrink**2 / 2,
        )

    def mode(self, y: Array, eta: Array, theta: Array) -> tuple[Array, Derivatives]:
        """Return each row's most likely effect, and the family's derivatives there."""
        precision = np.exp(-theta[-1])
        effect = np.zeros_like(eta)
        for _ in range(100):
            at = self.family.derivatives(y, eta + effect, theta[:-1])
            curvature = at.weight + precision
            step = (at.score - precision * effect) / curvature
            if np.abs(step).max() < 1e-8:
                break
            # Halley's method needs half of Newton's passes; the limits keep it from overshooting.
            bend = np.clip(step * at.weight_slope / (2 * curvature), -0.5, 1)
            effect += np.clip(step / (1 + bend), -1.5, 1.5)
        return effect, at


class ExactNugget(LaplaceNugget):
    """Integrates each row's effect by adaptive Gauss-Hermite quadrature."""

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        log_density, score, weight, slope = tabulated(partial(self._integrated, theta), y, eta)
        return Derivatives(log_density, score, np.maximum(weight, 1e-12), slope)

    def _integrated(self, theta: Array, y: Array, eta: Array) -> Array:
        nugget = np.exp(theta[-1])
        centre, at = self.mode(y, eta, theta)
        spread = (at.weight + 1 / nugget) ** -0.5
        peak = at.log_density - centre**2 / (2 * nugget)
        # The moments, in steps of ``spread`` from the centre, of the effect given the count.
        moments = np.zeros((4, *eta.shape))
        for node, node_weight in zip(_NODES, _NODE_WEIGHTS, strict=True):
            effect = centre + spread * node
            joint = self.family.log_density(y, eta + effect, theta[:-1]) - effect**2 / (2 * nugget)
            mass = np.exp(joint - peak + node**2 / 2)
            moments += np.multiply.outer(node_weight * node ** np.arange(4), mass)
        first, second, third = moments[1:] / moments[0]
        # The derivatives of a normal mixture are those moments' cumulants.
        scaled = spread / nugget
        return np.array(
            [
                peak + np.log(moments[0] * spread / np.sqrt(2 * np.pi * nugget)),
                centre / nugget + scaled * first,
                1 / nugget - scaled**2 * (second - first**2),
                scaled**2 * scaled * (first * (3 * second - 2 * first**2) - third),
            ]
        )
