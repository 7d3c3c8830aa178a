"""The model engine: latent Gaussian models of counts, fitted by the Laplace approximation.

``fit`` takes a formula and a table, and returns a ``Model``; ``load`` opens one that was saved.
"""

from geotools.models.formula_fit import fit
from geotools.models.interface import Model, load
from geotools.models.priors import ExponentialSD, LogNormal, Normal, Priors

# A saved model may hold any term, so each must be imported before a file is read.
from geotools.models import slopes, splines, walks  # noqa: F401  # isort: skip

__all__ = ["ExponentialSD", "LogNormal", "Model", "Normal", "Priors", "fit", "load"]
