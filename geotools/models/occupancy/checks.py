"""Whether a fitted occupancy model can be trusted."""

from collections.abc import Mapping

import numpy as np

from geotools.core.checks import Check
from geotools.core.errors import listing
from geotools.models.occupancy.interface import FittedPart
from geotools.models.occupancy.likelihood import Likelihood

# A coefficient this uncertain, over one standard deviation of its column, has run off to infinity.
_UNBOUNDED_ERROR = 8.0


def curvature(parts: Mapping[str, FittedPart]) -> Check:
    unbounded = []
    for name, part in parts.items():
        errors = part.coefficients()["se"] * np.append(0, part.columns.free.spreads)
        errors.iloc[0] = np.sqrt(part.covariance[0, 0])
        unbounded += [f"{name}.{term}" for term in errors.index[~(errors < _UNBOUNDED_ERROR)]]
    if unbounded:
        message = f"The data put no bound on {listing(unbounded)}. Use fewer terms, or weak priors."
        return Check("curvature", "fail", message)
    return Check("curvature", "pass", "The data settle every coefficient.")


def dispersion(likelihood: Likelihood) -> Check:
    """Compare the numbers of detections at the sites that had any with the model's."""
    of_season, chance = (
        likelihood.surveys.visits_of,
        likelihood.detection_chance.clip(1e-9, 1 - 1e-9),
    )
    count, total = of_season @ likelihood.detected.astype(float), of_season @ chance
    found = -np.expm1(of_season @ np.log1p(-chance))
    mean = total / found
    variance = (of_season @ (chance * (1 - chance)) + total**2) / found - mean**2
    used = (count > 0) & (variance > 1e-6)
    if used.sum() < 5:
        message = "Too few sites had a detection and a second visit to check the model."
        return Check("dispersion", "warn", message)
    squares = (count - mean)[used] ** 2 / variance[used]
    ratio, error = squares.mean(), squares.std() / np.sqrt(len(squares))
    message = (
        f"The sites' numbers of detections vary {ratio:.2f} times as much as the model expects"
    )
    if ratio > max(1.15, 1 + 2 * error):
        return Check(
            "dispersion",
            "warn",
            f"{message}, so occupancy comes out too low. Add to `detection` what makes the species "
            "easier to find at some sites, or pool a camera's days into weeks.",
        )
    return Check("dispersion", "pass", f"{message}.")
