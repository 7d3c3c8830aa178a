"""Simulated public sightings of an invasive hornet: those so far, and a fortnight's news."""

from pathlib import Path

import pandas as pd

from geotools.declare.example import Example
from geotools.invasives.simulation import sightings_on, simulate_invasion

_TODAY, _LATER = pd.Timestamp("2023-08-20"), pd.Timestamp("2023-09-03")
_SIGHTINGS = "sample_data/hornet_reports.csv"

EXAMPLES = [
    Example(
        "hive-clusters",
        {
            "reports": _SIGHTINGS,
            "output": "results/hives.gpkg",
            "ellipses": "results/hive_ellipses.gpkg",
            "report": "results/hive_clusters.html",
        },
    ),
    Example(
        "credibility",
        {
            "reports": _SIGHTINGS,
            "output": "results/credibility.gpkg",
            "model": "results/hornet_model.sqlite",
            "queue": "results/hornet_queue.xlsx",
            "map": "results/hornet_field_map.html",
            "report": "results/credibility.html",
        },
    ),
    Example(
        "credibility-update",
        {
            "model": "results/hornet_model.sqlite",
            "reports": "sample_data/hornet_news.csv",
            "updated": "results/hornet_model_updated.sqlite",
            "output": "results/credibility_update.gpkg",
        },
    ),
    Example(
        "credibility-backtest",
        {
            "reports": _SIGHTINGS,
            "output": "results/credibility_backtest.csv",
            "report": "results/credibility_backtest.html",
        },
    ),
]


def write(folder: Path) -> None:
    """Write the sightings as they stand today, and the rows that are new a fortnight later."""
    invasion = simulate_invasion(seed=7, size=0.6)
    today, later = sightings_on(invasion, _TODAY), sightings_on(invasion, _LATER)
    news = later[later["status"] != today["status"].reindex(later.index)]
    for name, table in (("hornet_reports.csv", today), ("hornet_news.csv", news)):
        table.to_csv(folder / name, index=False, lineterminator="\n")
