"""The model engine: latent Gaussian models of counts, fitted by the Laplace approximation.

``fit`` takes a formula and a table, and returns a ``Model``. ``fit_occupancy`` allows for visits
that miss a species. ``load`` opens a model that was saved.
"""

from geotools.models.formula_fit import fit
from geotools.models.interface import Model
from geotools.models.loading import load
from geotools.models.occupancy.formula_fit import fit_occupancy
from geotools.models.occupancy.interface import OccupancyModel
from geotools.models.priors import ExponentialSD, LogNormal, Normal, Priors

__all__ = [
    "ExponentialSD",
    "LogNormal",
    "Model",
    "Normal",
    "OccupancyModel",
    "Priors",
    "fit",
    "fit_occupancy",
    "load",
]
