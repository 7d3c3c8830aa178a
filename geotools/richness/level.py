"""Whether a model predicts as many species as the visits found, and the remedies if not.

Where nearly all counts are the least possible, Laplace's method runs off to a huge nugget, or to a
field so short that it acts as one. The remedy is to integrate the nugget exactly.

Casual records mixed with full lists give counts with two humps. A lognormal nugget that spans both
has so long a tail that its mean is many times that of the counts. A negative binomial fit matches
the mean whatever the counts' shape (Gourieroux et al. 1984).
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from geotools.core.checks import Check
from geotools.core.errors import FitError
from geotools.models.families import NegativeBinomial, Shifted
from geotools.models.fields.term import FieldEffect
from geotools.models.fitted import Fit
from geotools.models.model import with_held
from geotools.models.residuals import Predictive, left_out
from geotools.models.sources import Source

# A level is wrong if it is off by more than this factor, and by two standard errors.
_TOLERATED = 1.1
LARGE_NUGGET = 0.3
# Real and lognormal counts stay under 0.05, and a mix of casual records reaches 0.2.
_MISFIT = 0.1
# A size within this factor of the likelihood's changes the intervals too little for another fit.
_SAME_SIZE = 1.5


def level_ratio(predictive: Predictive) -> float:
    """Return the predicted total over the observed one."""
    return float(predictive.expected.sum() / predictive.y.sum())


def is_off(predictive: Predictive) -> bool:
    ratio, y = level_ratio(predictive), predictive.y
    misses = y - predictive.expected / ratio
    if predictive.sites is not None:
        misses = np.bincount(predictive.sites, misses)
    error = np.linalg.norm(misses) / y.sum()
    return bool(abs(np.log(ratio)) > np.log(_TOLERATED) and abs(ratio - 1) > 2 * error)


def _has_two_humps(predictive: Predictive) -> bool:
    """Tell whether a large nugget is plainly not normal, even if its mean happens to be right."""
    if predictive.counts.nugget <= LARGE_NUGGET or not predictive.counts.source.may_switch:
        return False
    some = predictive.thinned()
    return bool(some.misfit() > max(_MISFIT, 2 / np.sqrt(len(some.y))))


def level_check(predictive: Predictive) -> Check:
    name = f"{predictive.counts.source.prefix}level"
    found = (
        f"Predicting each count from the others gives a mean of {predictive.expected.mean():.4g}, "
        f"against {predictive.y.mean():.4g} observed"
    )
    if not is_off(predictive):
        return Check(name, "pass", f"{found}.")
    message = (
        f"{found}, so the map's level is wrong. Add what sets the long lists apart, such as their "
        "effort, or map casual records and full lists separately."
    )
    return Check(name, "fail", message)


def fit_at_level(fit_to: Callable[..., Fit], sources: Sequence[Source]) -> tuple[Fit, list[str]]:
    """Fit the sources, and try the remedies while one misses its level. Notes say what was done."""
    try:
        fit, notes = fit_to(sources), []
    except FitError:
        if not any(source.nugget for source in sources):
            raise
        fit = fit_to(sources, exact_nugget=True)
        notes = ["The nugget is integrated exactly, since Laplace's method did not converge."]
    for number in range(len(sources)):
        first = best = left_out(fit, fit.counts[number])
        done = None
        for remedy, words in _remedies(fit_to, fit, first):
            if not is_off(best) and not _has_two_humps(best):
                break
            with suppress(FitError):
                other = _with_wide_fields(remedy(), number)
                tried = left_out(other, other.counts[number])
                is_nearer = abs(np.log(level_ratio(tried))) < abs(np.log(level_ratio(best)))
                if is_nearer or not is_off(tried):
                    fit, best, done = other, tried, words
        if done:
            source = first.counts.source
            counts = f"{source.prefix.replace('_', ' ')}counts"
            fault = (
                f"predicted {level_ratio(first):.3g} times the {counts} observed"
                if is_off(first)
                else f"missed the shape of the {counts}"
            )
            notes.append(f"A first fit of the {source.family.name} family {fault}, {done}")
    return fit, notes + [
        f"The {name} is held at {metres:,.0f} m, since a shorter one acts as a nugget."
        for name, metres in fit.problem.held.items()
    ]


def _remedies(
    fit_to: Callable[..., Fit], fit: Fit, missed: Predictive
) -> Iterator[tuple[Callable[[], Fit], str]]:
    source, sources = missed.counts.source, fit.problem.likelihood.sources
    if missed.y.mean() < source.family.least + 1:
        exactly = " The nugget is now integrated exactly." if source.nugget else ""
        yield (
            partial(fit_to, sources, exact_nugget=True),
            f"as when they are too sparse for Laplace's method.{exactly}",
        )
    if source.may_switch:
        family = Shifted(NegativeBinomial()) if source.family.least else NegativeBinomial()
        switched = replace(source, family=family, nugget=False)
        yield (
            partial(fit_to, [switched if other is source else other for other in sources]),
            f"as when they have two humps. The family is now {family.name}, with no nugget.",
        )


def _with_wide_fields(fit: Fit, source: int) -> Fit:
    """While a source's level is off, widen each field that has shrunk into a nugget."""
    for field in fit.design.effects:
        if isinstance(field, FieldEffect) and is_off(left_out(fit, fit.counts[source])):
            variance, scale = (hyper.name for hyper in field.hypers)
            if fit.hyperparameters[scale].estimate < field.diameter / 10:
                wider = with_held(fit, scale, field.diameter / 10)
                # If the variance grows, the differences between sites are real.
                fit = min(fit, wider, key=lambda one: one.hyperparameters[variance].estimate)
    return fit


def with_pearson_size(fit: Fit, predictive: Predictive) -> Fit | None:
    """Fit again with the size that the counts' variance shows (Breslow 1984), if that is larger.

    A surplus of the least count makes the likelihood choose too small a size. The fit then takes
    part of the field for noise, and is too sure of its map.
    """
    source = predictive.counts.source
    if source.nugget or source.family not in (NegativeBinomial(), Shifted(NegativeBinomial())):
        return None
    above = predictive.expected - source.family.least
    squares = (predictive.y - predictive.expected) ** 2 - above + above**2
    spread = np.mean(squares / (above**2 * np.exp(predictive.variance))) - 1
    if not 0 < spread * _SAME_SIZE < np.exp(-predictive.counts.theta[0]):
        return None
    return _with_wide_fields(with_held(fit, "size", float(1 / spread)), 0)
