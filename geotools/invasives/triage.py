"""From scores to a morning's work: ranks, reasons, and the two queues."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from geotools.invasives.globe import Array, Mask
from geotools.invasives.model import MANY_MISTAKES, MISTAKE_REACH, Model, Scores
from geotools.invasives.sightings import UNCHECKED, Sightings, as_dates

KNOWN_RANGE, NEW_AREA, ANYWHERE = "known range", "new area", "all reports"
BREAKS = {"probability": (0, 0.01, 0.03, 0.1, 0.3, 1), "credibility": (0, 0.2, 0.4, 0.6, 0.8, 1)}
_SEASONS = ("out of season", "at the edge of the season", "in season", "no usable date", "")
_SEASON_LIMITS = (0.6, 1.2)
# With fewer finds than this, the season is too uncertain to be given as a reason.
_FINDS_FOR_SEASON = 5
# So many verdicts tell as much as one that is independent of all others.
_CLUSTERED = 4


def triage(model: Model, sightings: Sightings, knows_range: bool) -> pd.DataFrame:
    """Return the scores of some sightings of one species, and their rank among themselves.

    Until some species has a verdict, nothing ``knows_range``, and no area is new or old.
    """
    scores = model.score(sightings)
    first = scores.probability if model.has_verdicts else scores.credibility
    # Rounded, so that noise in the last digits does not choose between equals.
    falling = -np.array([scores.credibility, first], dtype=np.float32)
    rank = np.empty(len(sightings), dtype=np.int64)
    rank[np.lexsort((sightings.key, *falling))] = np.arange(1, len(sightings) + 1)
    metres = scores.confirmed_metres
    new_area = metres > model.settings.radius
    return pd.DataFrame(
        {
            "season_score": scores.season,
            "location_score": scores.location,
            "credibility": scores.credibility,
            "error": 1 - scores.credibility,
            "probability": scores.probability if model.is_calibrated else np.nan,
            "rank": rank,
            "new_area": new_area if knows_range else pd.array([None] * len(rank), "boolean"),
            "confirmed_km": np.where(np.isinf(metres), np.nan, metres / 1000),
            "reason": _reasons(model, sightings, scores, new_area, knows_range),
        }
    )


def queues(model: Model, ids: pd.Series, size: int, knows_range: bool) -> pd.DataFrame:
    """Return the likeliest unchecked sightings in the known range, and then those in new areas."""
    rows = np.flatnonzero(model.sightings.verdict == UNCHECKED)
    scored = triage(model, model.sightings[rows], knows_range)
    scored["queue"] = (
        np.where(scored["new_area"], NEW_AREA, KNOWN_RANGE) if knows_range else ANYWHERE
    )
    scored = scored.sort_values(["queue", "rank"]).groupby("queue").head(size)
    sightings = model.sightings[rows[scored.index]]
    queue = pd.DataFrame(
        {
            "queue": scored["queue"],
            "position": scored.groupby("queue").cumcount() + 1,
            "id": ids.take(rows[scored.index]).array,
            "probability": scored["probability"],
            "reason": scored["reason"],
            "latitude": sightings.degrees[:, 1],
            "longitude": sightings.degrees[:, 0],
            "detected": as_dates(sightings.detected),
            "submitted": as_dates(sightings.submitted),
            "credibility": scored["credibility"],
        }
    )
    return queue.reset_index(drop=True)


def expected_finds(model: Model, chances: Array) -> tuple[float, int, int]:
    """Return how many of a few sightings should be confirmed, with a 95% interval.

    Besides luck, it allows for an error that all the log odds share, which shrinks with the
    verdicts. Verdicts come in clusters, so each is worth a fraction of an independent one.
    """
    error = np.sqrt(sum(_CLUSTERED / count for count in model.verdicts))
    shifts = error * ndtri(np.linspace(0.005, 0.995, 100))
    # For each shift, the chance of each number of finds so far.
    counts = np.eye(1, len(chances) + 1).repeat(len(shifts), axis=0)
    for chance in expit(logit(chances)[:, None] + shifts)[..., None]:
        counts = (1 - chance) * counts + chance * np.roll(counts, 1, axis=1)
    lower, upper = np.searchsorted(counts.mean(axis=0).cumsum(), [0.025, 0.975])
    return float(chances.sum()), int(lower), int(upper)


def checked_places(model: Model) -> pd.DataFrame:
    """Return the finds, the latest last; until there is one, where the team has looked."""
    evidence = model.learner.evidence
    found = len(evidence.confirmed) > 0
    degrees = (evidence.confirmed if found else evidence.rejected).degrees
    places = pd.DataFrame(degrees, columns=["longitude", "latitude"])
    return places.assign(verdict="Confirmed" if found else "Rejected")


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the species' tables as one, which names the species first if there are several."""
    table = pd.concat(tables, names=["species"]).reset_index("species").reset_index(drop=True)
    return table if len(tables) > 1 else table.drop(columns="species")


def _reasons(
    model: Model, sightings: Sightings, scores: Scores, new_area: Mask, knows_range: bool
) -> pd.Series:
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
        if knows_range:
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
        return "New area: no other report of this species is confirmed"
    return f"{'New area: ' * int(new_area)}{_length(metres)} from the nearest confirmed find"


def _two_digits(metres: Array) -> Array:
    unit = 10 ** np.floor(np.log10(np.clip(metres, 100, 1e8)) - 1)
    return np.round(metres / unit) * unit


def _length(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{round(metres / 1000, 1):,g} km"
