"""A map in two parts: the chance of more than the least count, times the excess (Mullahy 1986).

Barren plots and casual records pile up on the least count, far below the other visits. One field
then either spans the gap, with so huge a variance that it invents peaks between the plots, or
takes the gap for noise and loses the pattern that the full lists show.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from geotools.core.errors import FitError, InputError
from geotools.core.threads import slices
from geotools.models.fitted import Z95
from geotools.models.hyper import Array
from geotools.richness.confounding import hot_spots
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import Settings
from geotools.richness.visits import RESPONSE

Mapper = Callable[[pd.DataFrame, Settings], RichnessMap]

# Two parts need a pile on the least count, and enough visits that are well above it.
_PILE, _FEWEST_ABOVE, _LEAST_EXCESS = 0.1, 30, 2
# The chance is often the same everywhere, so that its field's own parameters say nothing.
_CHECKS_OF_CHANCE = ("convergence", "level", "cross_validation")
# A Fibonacci lattice of pairs of normal scores, for the quantiles of a product.
_POINTS, _STRIDE = 987, 610
_PLACES_AT_ONCE = 5000


def in_parts_if_needed(
    visits: pd.DataFrame, settings: Settings, counts: Mapper, chance: Mapper, floor: int
) -> RichnessMap:
    """Map the visits' counts, or both parts if one model fails on a pile at ``floor``."""
    excess = visits[RESPONSE] - floor
    above = excess > 0
    is_piled = above.mean() <= 1 - _PILE and above.sum() >= _FEWEST_ABOVE
    if not is_piled or excess[above].mean() < _LEAST_EXCESS:
        return counts(visits, settings)
    quick = replace(settings, method="laplace", folds=None)
    whole = counts(visits, quick)
    if _has_failed(whole):
        # The visits above the floor may be too few for the model's terms.
        with suppress(FitError, InputError):
            outcomes = visits.assign(**{RESPONSE: above.astype(float)})
            first = chance(outcomes, replace(settings, method="laplace"))
            second = counts(visits.assign(**{RESPONSE: excess})[above], settings)
            return _combined(first, second, floor)
    return whole if quick == settings else counts(visits, settings)


def _has_failed(whole: RichnessMap) -> bool:
    source = whole.model.fit.counts[0].source
    is_off = any(check.name == "level" and check.verdict == "fail" for check in whole.model.checks)
    return source.may_switch and (
        whole.share < 1 or is_off or "size" in whole.model.fit.hyperparameters
    )


def _combined(chance: RichnessMap, excess: RichnessMap, floor: int) -> RichnessMap:
    p, e = chance.columns, excess.columns
    product = p["richness"] * e["richness"]
    known = product.notna()
    if not known.any():
        raise FitError("No place has a prediction from both parts.")
    mean, even = floor + product, floor + p["richness_even"] * e["richness_even"]
    lower, upper = floor + _interval(chance, e)
    columns = e.assign(
        richness=mean,
        cv=np.sqrt((1 + p["cv"] ** 2) * (1 + e["cv"] ** 2) - 1) * product / mean,
        lower=np.minimum(lower, mean),
        upper=np.maximum(upper, mean),
        # Where the part that the map is less sure of is informed, so is the map.
        informed=p["informed"].where(p["cv"] > e["cv"], e["informed"]) & known,
        richness_even=even,
        rate=np.nan if floor or chance.roles.exposure else mean,
        richness_recorded=mean if floor else e["richness"].where(known),
    )
    if "hot_spot" in columns:
        columns["hot_spot"] = hot_spots(mean, even)
    model, share = excess.model, 1 - chance.model.fit.problem.y.mean()
    model.remedies[:] = [
        f"{share:.0%} of the counts are {floor}, and one model could not fit them together with "
        f"the others. So the map has two parts: the chance of a count above {floor}, and that "
        f"count{' less 1' if floor else ''}.",
        *(f"For the chance: {words}" for words in chance.model.all_notes),
        *(f"For the count: {words}" for words in model.remedies),
    ]
    model.checks += [
        replace(check, name=f"chance_{check.name}")
        for check in chance.model.checks
        if check.name in _CHECKS_OF_CHANCE
    ]
    return replace(excess, columns=columns, chance=chance, floor=floor)


def _interval(chance: RichnessMap, excess: pd.DataFrame) -> Array:
    """Return the limits of the product, with the excess lognormal between its own limits."""
    steps = np.arange(_POINTS)
    first, second = special.ndtri((np.array([steps, steps * _STRIDE % _POINTS]) + 0.5) / _POINTS)
    logit = chance.expected.predictor
    parts = pd.DataFrame({"mean": logit.mean, "sd": np.sqrt(logit.variance)}, chance.places.index)
    values = np.log(excess[["lower", "upper"]]).join(parts).to_numpy()
    limits = []
    for some in slices(len(values), _PLACES_AT_ONCE):
        low, high, mean, sd = values[some].T[..., None]
        counts = np.exp((low + high + (high - low) * second / Z95) / 2)
        limits.append(np.quantile(special.expit(mean + sd * first) * counts, [0.025, 0.975], 1))
    return np.hstack(limits)
