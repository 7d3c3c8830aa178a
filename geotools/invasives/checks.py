"""What can make a ranking of sightings mislead."""

import numpy as np

from geotools.core.checks import Check
from geotools.invasives.learner import FEWEST_VERDICTS
from geotools.invasives.model import Model
from geotools.invasives.sightings import UNCHECKED, Sightings

# With fewer of either verdict, probabilities and a replay's figures are loose.
_ENOUGH = 30
_STRAY_METRES = 500_000


def verdict_check(model: Model) -> Check:
    confirmed, rejected = model.verdicts
    if not model.has_verdicts:
        message = (
            "There are no verdicts yet, so the probability is empty and the ranking falls back "
            "on the credibility index. Check some reports, and update the model."
        )
    elif not model.is_calibrated:
        message = (
            f"With {confirmed:,} confirmed and {rejected:,} rejected, only the order is known, and "
            f"the probability is empty. It needs {FEWEST_VERDICTS} of each, so record the mistaken "
            "reports as well as the finds."
        )
    elif min(confirmed, rejected) < _ENOUGH:
        scarce = f"{confirmed} confirmed" if confirmed < rejected else f"{rejected} rejected"
        message = (
            f"With {scarce} so far, the probabilities lean on simulated invasions. Trust their "
            "order more than their size, and keep adding verdicts of both kinds."
        )
    else:
        return Check("verdicts", "pass", "There are enough verdicts of both kinds to learn from.")
    return Check("verdicts", "warn", message)


def stray_check(sightings: Sightings) -> Check:
    points = sightings.space
    metres = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    strays = np.count_nonzero(metres > max(_STRAY_METRES, 5 * np.quantile(metres, 0.9)))
    if not strays:
        return Check("stray_positions", "pass", "No report lies far from all the rest.")
    message = (
        f"{strays:,} reports lie far from all the rest, and may be clusters of their own. "
        "Look for a lost minus sign or swapped coordinates."
    )
    return Check("stray_positions", "warn", message)


def withdrawal_check(before: Sightings, after: Sightings) -> Check:
    withdrawn = np.count_nonzero((before.verdict != UNCHECKED) & (after.verdict == UNCHECKED))
    if not withdrawn:
        return Check("withdrawn_verdicts", "pass", "No report lost its verdict.")
    message = (
        f"{withdrawn:,} reports had a verdict and are now unchecked. "
        "If this file is older than the model, feed the newest one again."
    )
    return Check("withdrawn_verdicts", "warn", message)


def replay_check(confirmed: int) -> Check:
    if confirmed >= _ENOUGH:
        return Check("finds", "pass", f"The replay holds {confirmed:,} confirmed reports.")
    message = (
        f"With {confirmed} confirmed reports, differences between the scores are mostly noise. "
        "Read the intervals, and replay again when there are more."
    )
    return Check("finds", "warn", message)
