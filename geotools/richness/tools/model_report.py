"""The parts of a report that every spatial model has: estimates, residuals and methods."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from geotools.core.version import __version__
from geotools.models.families import Binomial, Shifted
from geotools.publish.colours import ACCENT, MUTED
from geotools.publish.content import Block, Chart, Listing
from geotools.publish.estimates import estimates_table
from geotools.richness.effects import clear_change, varies_with
from geotools.richness.fitting import CheckedFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIELDS = {"matern": "Matérn correlation (κ = 1)", "exponential": "exponential correlation"}
_METHODS = {
    "laplace": "the Laplace approximation",
    "propagation": "expectation propagation (Minka 2001)",
    "mcml": "Monte Carlo integration",
}
_HYPERS = {
    "variance": "Field variance",
    "scale": "Field scale φ (m)",
    "practical_range": "Practical range (m)",
    "nugget": "Nugget variance",
    "size": "Negative binomial size",
    "observer_variance": "Variance between observers",
    "season_variance": "Variance between months",
    "bias_variance": "Bias field variance",
    "bias_scale": "Bias field scale φ (m)",
    "bias_practical_range": "Bias field practical range (m)",
    "citizen_nugget": "Citizens' nugget variance",
    "citizen_size": "Citizens' negative binomial size",
}
_ROUTES = {
    "exact": "",
    "lattice": " The field was approximated by a Gaussian Markov random field on the grid.",
    "nearest neighbours": " The field was approximated from nearest neighbours (Vecchia).",
}


def labelled_hypers(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Return a spatial model's variances and scales under their names in words, with units."""
    return {_HYPERS.get(name, name): value for name, value in summary["hyperparameters"].items()}


def model_blocks(
    model: CheckedFit, labels: Mapping[str, str], residuals: bool = True
) -> list[Block]:
    """Return the tables of estimates, and the plot of the residuals."""
    summary = model.summary()
    coefficients = {
        labels.get(name, name): value for name, value in summary["coefficients"].items()
    }
    hypers = labelled_hypers(summary)
    blocks: list[Block] = [Listing(_effects_caption(model), estimates_table(coefficients))]
    if hypers:
        caption = "Variances and scales. One with no interval is not settled by the data."
        blocks.append(Listing(caption, estimates_table(hypers, "Parameter")))
    if residuals:
        caption = (
            "Simulated residuals, each against the prediction from all other rows. They follow "
            "the line if the model fits."
        )
        blocks.append(Chart(caption, lambda figure: _draw_residuals(figure, model), (4.5, 3.6)))
    if model.monte_carlo:
        errors = pd.DataFrame(model.monte_carlo["error"].items(), columns=["Parameter", "Error"])
        blocks.append(Listing("Monte Carlo standard errors of the estimates.", errors))
    return blocks


def _effects_caption(model: CheckedFit) -> str:
    family = model.fit.counts[0].source.family
    scale = "log of the count less 1" if isinstance(family, Shifted) else "log of the count"
    scale = "logit of the chance" if isinstance(family, Binomial) else scale
    return f"Effects on the {scale}. The intercept is for every term at 0, any year too."


def clear_effects(
    model: CheckedFit, names: list[str], labels: Mapping[str, str], logged: Collection[str] = ()
) -> str:
    """Return the effects that are clear at the 5% level with their sizes, to end a sentence."""
    parts = []
    for name in names:
        label = labels.get(name, name)
        if change := clear_change(model, name, np.log(2) if name in logged else None):
            least, most = sorted(abs(limit - 1) for limit in (change.lower, change.upper))
            step = "doubles" if name in logged else f"goes up by {change.step:,g}"
            parts.append(
                f"{'rises' if change.ratio > 1 else 'falls'} by {_percent(abs(change.ratio - 1))} "
                f"({_percent(least)} to {_percent(most)}) when {label} {step}"
            )
        elif varies_with(model.fit, name):
            parts.append(f"varies with {label}")
    return "; it ".join(parts) or "follows no covariate clearly"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def field_words(model: CheckedFit) -> list[str]:
    kind = model.settings.field
    return [] if kind == "none" else [f"a Gaussian spatial field with {_FIELDS[kind]}"]


def fitting_words(model: CheckedFit) -> str:
    route = _ROUTES[model.fields[0].route] if model.fields else ""
    rule = (
        "as the posterior mode under weakly informative priors"
        if model.settings.has_priors
        else "by maximum likelihood"
    )
    return (
        f"The parameters were estimated {rule}, with {_METHODS[model.method]} for the random "
        f"effects, in geotools {__version__}.{route}"
    )


def _draw_residuals(figure: "Figure", model: CheckedFit) -> None:
    rng = np.random.default_rng(model.settings.seed)
    residuals = np.sort(
        np.concatenate([r.thinned().quantile_residuals(rng) for r in model.residuals])
    )
    expected = special.ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=1)
    axes.plot(expected, residuals, ".", color=ACCENT, markersize=3, rasterized=True)
    axes.set(xlabel="Expected if the model fits", ylabel="Residual")
