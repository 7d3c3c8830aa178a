"""A checklist's effort and place in its observer's career, in any recording scheme."""

import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.observers.shared_options import EffortLimits

STATIONARY, TRAVELING = "stationary", "traveling"
_PROTOCOLS = {
    "travelling": TRAVELING,
    "casual observation": "incidental",
    "exhaustive area": "area",
    "p20": "incidental",
    "p21": STATIONARY,
    "p22": TRAVELING,
    "p23": "area",
    "p62": "historical",
}


def protocol_name(spelling: str) -> str:
    """Return one name for each of a protocol's spellings.

    >>> [protocol_name(s) for s in ("eBird - Traveling Count", "Travelling", "P21", "Transect")]
    ['traveling', 'traveling', 'stationary', 'transect']
    """
    plain = " ".join(unicodedata.normalize("NFKC", spelling).lower().split()).strip(" .,;")
    name = re.sub(r"^ebird ?- ?| count$", "", plain)
    return _PROTOCOLS.get(name, name)


def tidy_effort(lists: pd.DataFrame) -> pd.DataFrame:
    """Name protocols alike, give stationary counts no distance, and read 0 minutes as unknown."""
    codes, spellings = pd.factorize(lists["protocol"])
    names = pd.array([protocol_name(spelling) for spelling in spellings], dtype="str")
    protocol = pd.Series(names.take(codes, allow_fill=True), lists.index)
    standing = protocol.str.startswith(STATIONARY) & lists["distance_km"].isna()
    return lists.assign(
        protocol=protocol,
        distance_km=lists["distance_km"].mask(standing, 0.0),
        minutes=lists["minutes"].where(lists["minutes"] != 0),
    )


def beyond_limits(lists: pd.DataFrame, limits: EffortLimits) -> dict[str, ArrayLike]:
    """Return which lists break each limit. One that does not state its effort cannot meet it."""
    given = {
        "minutes": (limits.max_minutes, "minutes"),
        "distance_km": (limits.max_distance_km, "km"),
        "party_size": (limits.max_party_size, "people"),
    }
    faults: dict[str, ArrayLike] = {}
    for column, (limit, unit) in given.items():
        if limit is not None:
            faults[f"with no {column}"] = lists[column].isna()
            faults[f"of more than {limit:g} {unit}"] = lists[column] > limit
    return faults


def beyond_best_practices(lists: pd.DataFrame) -> NDArray[np.bool_]:
    """Return which lists fail the effort filter that eBird recommends."""
    within = (
        lists["protocol"].isin([STATIONARY, TRAVELING])
        & (lists["minutes"] <= 360)
        & (lists["distance_km"] <= 10)
        & (lists["distance_km"] <= 100 * lists["minutes"] / 60)
        & (lists["party_size"] <= 10)
    )
    return ~within.to_numpy()


def career_numbers(ordered: pd.DataFrame) -> pd.Series:
    """Number each observer's lists from 1, given all lists in order of date, time and id."""
    return ordered.groupby("observer", dropna=False, sort=False).cumcount() + 1


def clock_text(hours: pd.Series) -> pd.Series:
    """Return hours after midnight as clock times.

    >>> clock_text(pd.Series([7.5, None])).tolist()
    ['07:30', nan]
    """
    clock = pd.Series([f"{minute // 60:02}:{minute % 60:02}" for minute in range(24 * 60)])
    minute = np.floor(hours * 60 + 1e-6).fillna(-1).astype(int)
    return clock.reindex(minute).set_axis(hours.index)
