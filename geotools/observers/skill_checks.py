"""What can make the scores of observers mislead, and what their model did without."""

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import listing
from geotools.models.fitted import Estimate, Fit
from geotools.observers.standard_search import Search, covers, share_columns

_RARE_PROTOCOL = 5
# A value is extreme at so many times the 99th percentile.
_EXTREME_FACTORS = {"species_count": 4, "distance_km": 10, "party_size": 10}
_FEWEST_OBSERVERS = 10
# Observers whose counts differ by a smaller share than this are alike for any purpose.
_NIL_SD = 0.04


def spread_check(spread: Estimate, observers: int) -> Check:
    if observers < _FEWEST_OBSERVERS:
        message = (
            f"{observers} observers are too few to show how much observers differ, so the "
            "intervals may be too narrow. Use more data or wider regions."
        )
        return Check("observer_variance", "warn", message)
    if not spread.lower > _NIL_SD:
        message = (
            "The observers may differ no more than by chance, so their ranks and quartiles mean "
            "little. More checklists for each may tell them apart."
        )
        return Check("observer_variance", "warn", message)
    return Check("observer_variance", "pass", "The observers differ by more than chance.")


def places_check(observers: pd.DataFrame, wants_places: bool) -> Check:
    if "shared_places" not in observers:
        remedy = "Give each list a position, or name the column of sites with --place-field."
        message = (
            "The model has no places, so it takes a rich home patch for skill. "
            f"{remedy if wants_places else 'The default method allows for places.'}"
        )
        return Check("shared_places", "warn", message)
    alone = np.count_nonzero(observers["shared_places"] == 0)
    message = f"{alone:,} of {len(observers):,} observers share no place with anybody else."
    if 2 * alone <= len(observers):
        return Check("shared_places", "pass", message)
    return Check(
        "shared_places",
        "warn",
        f"{message} Their skill cannot be told from the richness of their places, so none of them "
        "is marked as distinct. Ask some observers to visit each other's sites.",
    )


def season_check(lists: pd.DataFrame, search: Search) -> Check:
    if covers(lists["day"], search.values["day"]):
        return Check("standard_date", "pass", "There are checklists around the standard date.")
    return Check(
        "standard_date",
        "warn",
        "Few checklists are near the standard date, so the level of the indices is a guess, though "
        "their order holds. Choose a --standard-date within the season.",
    )


def extremes_check(lists: pd.DataFrame) -> Check:
    """One slip, such as metres for kilometres, can sway a coefficient or an observer's index."""
    extremes = [
        f"{column} = {lists[column].max():g}"
        for column, factor in _EXTREME_FACTORS.items()
        if column in lists
        and lists[column].max() > factor * max(np.quantile(lists[column], 0.99), 1)
    ]
    if not extremes:
        return Check("extreme_values", "pass", "No checklist lies far beyond all the others.")
    return Check(
        "extreme_values",
        "warn",
        f"A checklist has {' or '.join(extremes)}, far beyond the others, and sways the fit. Mend "
        "it, or leave it out with --max-distance-km or --max-party-size.",
    )


def model_notes(fit: Fit, lists: pd.DataFrame) -> list[str]:
    optional = {"start": "start_time"} | {c: c for c in ("distance_km", "protocol", "party_size")}
    absent = [name for column, name in optional.items() if column not in lists]
    absent += [] if share_columns(lists) else ["land cover"]
    notes = []
    if absent:
        notes.append(f"Few or no checklists give {', '.join(absent)}, so the model does without.")
    protocols = lists["protocol"].value_counts() if "protocol" in lists else pd.Series()
    if rare := sorted(protocols.index[protocols < _RARE_PROTOCOL]):
        notes.append(
            f"Each of these protocols is on fewer than {_RARE_PROTOCOL} lists, and has an effect "
            f"of its own: {listing(rare)}. Mend any that "
            "is misspelt."
        )
    if fit.aliased:
        notes.append(f"Constant or fixed by other columns, and left out: {listing(fit.aliased)}.")
    if "untimed" in lists:
        notes.append(
            f"{lists['untimed'].sum():,.0f} checklists have no start time. They are kept, with an "
            "effect of their own in place of that of the time of day."
        )
    return notes
