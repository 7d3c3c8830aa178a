"""Which method the records can support, and whether they suit it."""

import numpy as np

from geotools.core.checks import Check
from geotools.core.errors import FitError, listing
from geotools.species.trends.periods import History
from geotools.species.trends.verdicts import Trends

# Repeat visits are what tells absence from being missed.
_FEWEST_REPEATS = 30
# Presence lasts from one year to the next, so a cell's years can stand in for repeat visits.
_FEWEST_YEARS, _FEWEST_YEARS_OF_CELL = 5, 3
_FEWEST_SPECIES = 10


def choose_method(history: History, asked: str) -> tuple[str, str]:
    """Return the method to use, and a sentence on why."""
    repeats, followed = history.repeated_seasons, _followed_cells(history)
    if asked == "auto":
        again = f"the records hold {repeats:,} repeated visits to a cell within a period"
        if repeats >= _FEWEST_REPEATS:
            return "occupancy", f"The method is occupancy, since {again}."
        if followed >= _FEWEST_REPEATS:
            return "occupancy", (
                f"The method is occupancy, since {followed:,} cells were visited in "
                f"{_FEWEST_YEARS_OF_CELL} years or more."
            )
        return "frescalo", (
            f"The method is frescalo, since {again}, too few for an occupancy model. "
            "It tells how each species changed beside the common ones."
        )
    if not repeats and (asked == "sparta" or (asked == "occupancy" and not followed)):
        raise FitError(
            f"--method {asked} needs repeat visits, and no cell was visited on two dates within "
            "one period. Use --method frescalo, a longer --period or a coarser --grid."
        )
    return asked, f"The method is {asked}, as asked."


def _followed_cells(history: History) -> int:
    """Count the cells with a run of years, if the series is a yearly one."""
    first = history.periods.first
    if len(first) < _FEWEST_YEARS or np.median(np.diff(first)) > 1:
        return 0
    return int(np.sum(np.bincount(history.season_site) >= _FEWEST_YEARS_OF_CELL))


def trend_checks(trends: Trends, method: str) -> list[Check]:
    checks = [_fits(trends), _background(trends.history), _revisits(trends.history)]
    return checks if method == "frescalo" else [*checks, _repeats(trends.history)]


def _fits(trends: Trends) -> Check:
    if trends.failed:
        message = f"The fit failed for {listing(trends.failed)}, so they have no trend."
        return Check("convergence", "warn", f"{message} Try a longer --period.")
    if not trends.series:
        message = "No species has enough records. Try more years or a larger area."
        return Check("convergence", "warn", message)
    return Check("convergence", "pass", f"All {len(trends.series):,} fits converged.")


def _background(history: History) -> Check:
    visits = history.visits
    found = (
        f"The visits list {len(visits.species):,} species, {visits.length.mean():.1f} on average"
    )
    if len(visits.species) < _FEWEST_SPECIES or visits.length.mean() < 1.2:
        message = f"{found}, so a decline of one can pass for an increase of the others."
        return Check("lists", "warn", f"{message} Add the records of the rest of the group.")
    return Check("lists", "pass", f"{found}.")


def _revisits(history: History) -> Check:
    share = np.mean(np.bincount(history.season_site) > 1)
    found = f"{share:.0%} of the cells were visited in more than one period"
    if share < 0.1:
        message = f"{found}, so a change in where people go can pass for a trend."
        return Check("revisits", "warn", f"{message} Try a coarser --grid.")
    return Check("revisits", "pass", f"{found}.")


def _repeats(history: History) -> Check:
    found = f"The records hold {history.repeated_seasons:,} repeated visits within a period"
    if history.repeated_seasons < _FEWEST_REPEATS:
        message = (
            f"{found}, so absence is hard to tell from being missed. Trust the changes more than "
            "the level of occupancy, and give full dates if you have them."
        )
        return Check("repeat_visits", "warn", message)
    return Check("repeat_visits", "pass", f"{found}.")
