"""Public sightings of an invasion, and the newest hundredth of them as news."""

from pathlib import Path

from geotools.declare.example import Run
from geotools.invasives.simulation import simulate_invasion

_USUAL = "5,000 reports"
_SIGHTINGS = {"reports": "reports.csv"}
RUNS = [
    Run("hive-clusters", _SIGHTINGS | {"output": "hives.gpkg"}, _USUAL),
    Run("credibility", _SIGHTINGS | {"output": "scored.gpkg", "model": "model.sqlite"}, _USUAL),
    Run(
        "credibility-update",
        {
            "model": "model.sqlite",
            "reports": "news.csv",
            "updated": "updated.sqlite",
            "output": "news.gpkg",
        },
        f"{_USUAL}, 50 new ones",
    ),
    Run("credibility-backtest", _SIGHTINGS | {"output": "backtest.csv"}, _USUAL),
]


def write(folder: Path, scale: float) -> None:
    old, new = round(5000 * scale), round(50 * scale)
    invasion = simulate_invasion(seed=1, size=2.5 * scale).drop(columns="real")
    sightings = invasion.sample(old + new, random_state=1).sort_values("submission_date")
    sightings[:old].to_csv(folder / "reports.csv", index=False)
    sightings[old:].to_csv(folder / "news.csv", index=False)
