"""What the species' trends add up to: an indicator, and each cell's gains and losses."""

from collections.abc import Container

import numpy as np
import pandas as pd
from scipy import stats

from geotools.species.trends.verdicts import Trends, period_columns

# As a share of the species' mean. Without it, one species' last few sites would rule the mean.
_FLOOR = 0.01


def indicator(trends: Trends) -> pd.DataFrame:
    """Chain the geometric means of the species' changes from each period to the next, from 100.

    A species joins with its first record. The interval comes from how much the species differ.
    """
    history = trends.history
    count = len(history.periods)
    levels = np.reshape([series.smoothed for series in trends.series.values()], (-1, count))
    first = np.array([history.seasons_listing(species)[1].min() for species in trends.series])
    joined = first[:, None] <= np.arange(count)
    changes = np.diff(np.log(np.maximum(levels, _FLOOR * levels.mean(axis=1, keepdims=True))))
    members = joined[:, :-1].sum(axis=0)
    weight = joined[:, :-1] / members.clip(1)
    mean = np.sum(weight * changes, axis=0)
    influence = np.cumsum(weight * (changes - mean), axis=1)
    spare = np.where(members > 1, members - 1, np.nan)
    reach = stats.t.ppf(0.975, spare) * np.sqrt(np.sum(influence**2, axis=0) * members / spare)
    level, reach = np.append(0, mean.cumsum()), np.append(0, reach)
    level[~joined.any(axis=0)] = np.nan
    return pd.DataFrame(period_columns(history)).assign(
        indicator=100 * np.exp(level),
        lower=100 * np.exp(level - reach),
        upper=100 * np.exp(level + reach),
        species=joined.sum(axis=0),
    )


def latest_occupancy(trends: Trends, hidden: Container[int]) -> pd.DataFrame:
    """Return the last period's occupancy: a row for each modelled cell, a column for each name."""
    names = trends.table["species"]
    shown = {names[k]: series.latest for k, series in trends.series.items() if k not in hidden}
    return pd.DataFrame(shown, trends.history.cells, dtype=np.float32)


def cell_changes(trends: Trends, hidden: Container[int]) -> pd.DataFrame:
    """Return each cell's expected gains and losses of species; NaN where none was modelled."""
    visits, cells = trends.history.visits, trends.history.cells
    gains, losses = np.full((2, visits.cell_count), np.nan)
    shown = [series for species, series in trends.series.items() if species not in hidden]
    if shown:
        gains[cells] = sum(series.gained for series in shown)
        losses[cells] = sum(series.lost for series in shown)
    periods = np.zeros(visits.cell_count, int)
    periods[cells] = np.bincount(trends.history.season_site)
    return pd.DataFrame(
        {"gains": gains, "losses": losses, "net_change": gains - losses, "periods_visited": periods}
    )
