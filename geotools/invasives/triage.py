"""From scores to a morning's work: ranks, reasons, and the two queues."""

import numpy as np
import pandas as pd

from geotools.invasives.globe import Array, Mask
from geotools.invasives.model import MANY_MISTAKES, MISTAKE_REACH, Model, Scores
from geotools.invasives.sightings import UNCHECKED, Sightings, as_dates

KNOWN_RANGE, NEW_AREA = "known range", "new area"
BREAKS = {"probability": (0, 0.01, 0.03, 0.1, 0.3, 1), "credibility": (0, 0.2, 0.4, 0.6, 0.8, 1)}
_SEASONS = ("out of season", "at the edge of the season", "in season", "no usable date", "")
_SEASON_LIMITS = (0.6, 1.2)
# With fewer finds than this, the season is too uncertain to be given as a reason.
_FINDS_FOR_SEASON = 5


def triage(model: Model, sightings: Sightings) -> pd.DataFrame:
    """Return the scores of some sightings, and their rank among themselves."""
    scores = model.score(sightings)
    probability = scores.probability if model.has_verdicts else np.full(len(sightings), np.nan)
    # Rounded, so that noise in the last digits does not choose between equals.
    falling = -np.array([scores.credibility, probability], dtype=np.float32)
    rank = np.empty(len(sightings), dtype=np.int64)
    rank[np.lexsort((sightings.key, falling[0], falling[1]))] = np.arange(1, len(sightings) + 1)
    metres = scores.confirmed_metres
    new_area = metres > model.settings.radius
    return pd.DataFrame(
        {
            "season_score": scores.season,
            "location_score": scores.location,
            "credibility": scores.credibility,
            "error": 1 - scores.credibility,
            "probability": probability,
            "rank": rank,
            "new_area": new_area,
            "confirmed_km": np.where(np.isinf(metres), np.nan, metres / 1000),
            "reason": _reasons(model, sightings, scores, new_area),
        }
    )


def queues(model: Model, ids: pd.Series, size: int) -> pd.DataFrame:
    """Return the likeliest unchecked sightings in the known range, and then those in new areas."""
    rows = np.flatnonzero(model.sightings.verdict == UNCHECKED)
    scored = triage(model, model.sightings[rows]).sort_values(["new_area", "rank"])
    scored = scored.groupby("new_area").head(size)
    sightings = model.sightings[rows[scored.index]]
    queue = pd.DataFrame(
        {
            "queue": np.where(scored["new_area"], NEW_AREA, KNOWN_RANGE),
            "position": scored.groupby("new_area").cumcount() + 1,
            "id": ids.take(rows[scored.index]).array,
            "latitude": sightings.degrees[:, 1],
            "longitude": sightings.degrees[:, 0],
            "detected": as_dates(sightings.detected),
            "submitted": as_dates(sightings.submitted),
        }
    )
    return queue.join(scored[["probability", "credibility", "reason"]]).reset_index(drop=True)


def checked_places(model: Model) -> pd.DataFrame:
    """Return the finds, the latest last; until there is one, where the team has looked."""
    evidence = model.learner.evidence
    found = len(evidence.confirmed) > 0
    degrees = (evidence.confirmed if found else evidence.rejected).degrees
    places = pd.DataFrame(degrees, columns=["longitude", "latitude"])
    return places.assign(verdict="Confirmed" if found else "Rejected")


def _reasons(model: Model, sightings: Sightings, scores: Scores, new_area: Mask) -> pd.Series:
    """Word each distinct combination once: a million sightings have a few thousand."""
    season = model.learner.evidence.season
    fit = np.digitize(
        season.density(sightings.seen, np.zeros(len(sightings), bool)), _SEASON_LIMITS
    )
    if len(season.days) < _FINDS_FOR_SEASON:
        fit[:] = _SEASONS.index("")
    fit[np.isnan(sightings.seen)] = _SEASONS.index("no usable date")
    distance, lengths = pd.factorize(_two_digits(scores.confirmed_metres))
    facts = distance, new_area, fit, scores.among_mistakes, scores.location > 0
    shape = len(lengths) + 1, 2, len(_SEASONS), 2, 2
    codes, distinct = pd.factorize(np.ravel_multi_index(facts, shape))
    reach = _length(MISTAKE_REACH * model.settings.radius)
    mistakes = f"{MANY_MISTAKES} or more rejected within {reach} and a year"
    lines = []
    for length, new, when, mistaken, near_hive in zip(
        *np.unravel_index(distinct, shape), strict=True
    ):
        if model.has_verdicts:
            parts = [_place(lengths[length], new), _SEASONS[when], mistakes * mistaken]
        else:
            parts = [
                "No verdicts yet",
                f"{'near' if near_hive else 'far from'} a cluster of reports",
            ]
        lines.append("; ".join(filter(None, parts)) + ".")
    return pd.Series(pd.array(lines, dtype="str").take(codes))


def _place(metres: float, new_area: bool) -> str:
    if np.isinf(metres):
        return "New area: no other report is confirmed"
    return f"{'New area: ' * int(new_area)}{_length(metres)} from the nearest confirmed find"


def _two_digits(metres: Array) -> Array:
    unit = 10 ** np.floor(np.log10(np.clip(metres, 100, 1e8)) - 1)
    return np.round(metres / unit) * unit


def _length(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{round(metres / 1000, 1):,g} km"
