"""The parts of a report that every spatial model has: estimates, residuals and methods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from geotools.core.errors import in_prose
from geotools.core.version import __version__
from geotools.models.families import Binomial, Shifted
from geotools.models.fitted import Fit
from geotools.publish.colours import ACCENT, MUTED
from geotools.publish.content import Block, Chart, Listing
from geotools.publish.estimates import estimates_table, labelled_hypers
from geotools.richness.fitting import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIELDS = {"matern": "Matérn correlation (κ = 1)", "exponential": "exponential correlation"}
METHODS = {
    "laplace": "maximum likelihood under the Laplace approximation",
    "propagation": "maximum likelihood under expectation propagation (Minka 2001)",
    "mcml": "Monte Carlo maximum likelihood",
}
_ROUTES = {
    "exact": "",
    "lattice": " The field was approximated by a Gaussian Markov random field on the grid.",
    "nearest neighbours": " The field was approximated from nearest neighbours (Vecchia).",
}


def model_blocks(model: Model, labels: Mapping[str, str], floor: int = 0) -> list[Block]:
    """Return the tables of estimates, the residual plot and any cross-validation.

    The model's counts are the visits' less ``floor``.
    """
    summary = model.summary()
    coefficients = {
        labels.get(name, name): value for name, value in summary["coefficients"].items()
    }
    hypers = labelled_hypers(summary)
    blocks: list[Block] = [
        Listing(_effects_caption(model, floor), estimates_table(coefficients)),
        Chart(
            "Simulated residuals, each against the prediction from all other rows. They follow "
            "the line if the model fits.",
            lambda figure: _draw_residuals(figure, model),
            (4.5, 3.6),
        ),
    ]
    if hypers:
        caption = "Variances and scales. One with no interval was held, or is not settled."
        blocks.insert(1, Listing(caption, estimates_table(hypers, "Parameter")))
    if model.monte_carlo:
        errors = pd.DataFrame(model.monte_carlo["error"].items(), columns=["Parameter", "Error"])
        blocks.append(Listing("Monte Carlo standard errors of the estimates.", errors))
    if scores := model.validation:
        table = {
            "Model": ["With the field", "Without"],
            "Log score (higher is better)": [scores.log_score, scores.log_score_without_field],
            "Root mean square error": [scores.rmse, scores.rmse_without_field],
        }
        caption = f"{scores.folds}-fold cross-validation on blocks of {scores.block_size:,.0f} m."
        blocks.append(Listing(caption, pd.DataFrame(table)))
    return blocks


def _effects_caption(model: Model, floor: int) -> str:
    family = model.fit.counts[0].source.family
    less = floor + isinstance(family, Shifted)
    scale = f"log of the count less {less}" if less else "log of the count"
    scale = "logit of the chance" if isinstance(family, Binomial) else scale
    return f"Effects on the {scale}. The intercept is for every term at 0, any year too."


def clear_effects(model: Model, names: list[str], labels: Mapping[str, str]) -> str:
    """Return the covariates whose effect is clear at the 5% level, as the end of a sentence."""
    found: dict[str, list[str]] = {}
    for name in names:
        if verb := _effect_in_words(model.fit, name):
            found.setdefault(verb, []).append(labels.get(name, name))
    parts = [f"{verb} {in_prose(words)}" for verb, words in found.items()]
    return ", and ".join(parts) or "follows no covariate clearly"


def _effect_in_words(fit: Fit, name: str) -> str | None:
    if slope := fit.coefficients.get(name):
        return "rises with" if slope.lower > 0 else "falls with" if slope.upper < 0 else None
    # A factor or a spline has several coefficients, which a Wald test judges together.
    own = np.array([term.startswith((f"{name}[", f"{name} spline ")) for term in fit.coefficients])
    values = np.array([value.estimate for value in fit.coefficients.values()])[own]
    wald = values @ np.linalg.solve(fit.coefficient_covariance[np.ix_(own, own)], values)
    return "varies with" if own.any() and special.chdtrc(own.sum(), wald) < 0.05 else None


def field_words(model: Model) -> list[str]:
    kind = model.settings.field
    return [] if kind == "none" else [f"a Gaussian spatial field with {_FIELDS[kind]}"]


def fitting_words(model: Model) -> str:
    method = METHODS[model.method]
    route = _ROUTES[model.fields[0].route] if model.fields else ""
    fitted = f"The model was fitted by {method} in geotools {__version__}.{route}"
    return " ".join([fitted, *model.remedies])


def _draw_residuals(figure: "Figure", model: Model) -> None:
    rng = np.random.default_rng(model.settings.seed)
    residuals = np.sort(
        np.concatenate([r.thinned().quantile_residuals(rng) for r in model.residuals])
    )
    expected = special.ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=1)
    axes.plot(expected, residuals, ".", color=ACCENT, markersize=3, rasterized=True)
    axes.set(xlabel="Expected if the model fits", ylabel="Residual")
