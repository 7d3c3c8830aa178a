"""Counts that vary more or less than Poisson ones, as the species on a list do."""

import numpy as np
from scipy import special

from geotools.models.families import Derivatives, Poisson
from geotools.models.hyper import Array, Hyper
from geotools.models.priors import LogNormal


class QuasiPoisson(Poisson):
    """Counts with variance φμ, by the double Poisson likelihood of Efron (1986).

    Its normalising constant is taken as 1, which is close for means above about 2.
    """

    name = "quasi-poisson"

    @property
    def hypers(self) -> tuple[Hyper, ...]:
        return (Hyper("dispersion", 1.0, 0.02, 1e3, LogNormal(1.0, 1.0)),)

    def derivatives(self, y: Array, eta: Array, theta: Array) -> Derivatives:
        plain, share = super().derivatives(y, eta, theta), np.exp(-theta[0])
        log_density = share * (plain.log_density - _saturated(y)) - theta[0] / 2
        weight = share * plain.weight
        return Derivatives(log_density, share * plain.score, weight, weight)

    def constants(self, y: Array) -> Array:
        return super().constants(y) + _saturated(y)

    def variance(self, eta: Array, theta: Array) -> Array:
        return np.exp(theta[0]) * self.mean(eta, theta)

    def cdf(self, y: Array, eta: Array, theta: Array) -> Array:
        """Take the count over φ to be Poisson, whose distribution runs smoothly between counts."""
        share = np.exp(-theta[0])
        return special.gammaincc(share * (y + 0.5) + 0.5, share * self.mean(eta, theta))


def _saturated(y: Array) -> Array:
    return y * (np.log(np.maximum(y, 1)) - 1)
