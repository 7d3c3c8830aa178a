"""Keep the predictions for places without data within what the data can support."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geotools.models.expectation import Expected
from geotools.models.residuals import Predictive, left_out_by_site
from geotools.richness.fitting import Model
from geotools.richness.level import is_off, level_ratio

WILD_FACTOR, _WILD_CV = 3, 10
# A field with less variance than this has too little tail to matter.
_SHORT_TAIL = 0.5
# Past this overshoot, simulated maps stayed off twofold between the sites, whatever the share.
_HOPELESS = 1000


@dataclass(frozen=True)
class Tail:
    """The share of η's variance that enters a mean, and the predictions that then judge the level.

    Where some sites are always empty and others rich, the field's variance is huge, and its upper
    tail reaches far past the richest site. The mean at a place without data would be nearly all
    tail. So the share is the one under which sites, each predicted from the others, sum right.
    """

    share: float
    predictive: Predictive
    is_hopeless: bool = False

    @classmethod
    def of(cls, model: Model) -> "Tail":
        if not model.fields or model.fit.hyperparameters["variance"].estimate < _SHORT_TAIL:
            return cls(1.0, model.residuals[0])
        unseen = left_out_by_site(model.fit, model.residuals[0], model.fields[0])
        if level_ratio(unseen) < 1 or not is_off(unseen):
            return cls(1.0, model.residuals[0])

        def shortened(share: float) -> Predictive:
            return replace(unseen, variance=share * unseen.variance)

        if level_ratio(shortened(0)) > 1:
            return cls(1.0, unseen)
        # SciPy's optimisers take as long to import as a small model takes to fit.
        from scipy.optimize import brentq

        share = brentq(lambda share: np.log(level_ratio(shortened(share))), 0, 1, xtol=1e-4)
        model.remedies.append(
            f"Sites without data would get {level_ratio(unseen):.3g} times the counts observed, "
            f"since the field is more lopsided than a normal one. So means and cv take only "
            f"{share:.0%} of the variance; the intervals take all."
        )
        return cls(share, shortened(share), level_ratio(unseen) > _HOPELESS)


def wild_guesses(expected: Expected, beyond: pd.DataFrame, largest: float) -> np.ndarray:
    """Return the places whose prediction rests on the model's form, and not on the data.

    ``beyond`` marks covariates outside the data's range, and ``largest`` is the largest count.
    """
    outside = beyond.to_numpy(bool).any(axis=1)
    medians = np.sqrt(expected.lower * expected.upper)[~outside]
    too_high = expected.mean > WILD_FACTOR * (medians.max() if medians.size else largest)
    return np.where(
        outside, too_high | (expected.cv > _WILD_CV), too_high & (expected.mean > largest)
    )
