"""Scoring a million sightings, and updating that model with one sighting, in one process."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

import geotools
from benchmarks.harness import measured, record, timed
from geotools.invasives.simulation import simulate_invasion

SIGHTINGS = 1_000_000


def work(path):
    sightings = pd.read_parquet(path)
    refit, fitted = timed(lambda: geotools.credibility(reports=sightings))
    last, old = (
        sightings.tail(1),
        sightings[sightings["status"] == "unverified"].iloc[[SIGHTINGS // 4]],
    )
    news = {
        "new_report": last.assign(id="new", status="unverified"),
        "new_confirmed_report": last.assign(id="new", status="positive"),
        "old_report_confirmed": old.assign(status="positive"),
        "old_report_rejected": old.assign(status="negative"),
    }
    figures = {"reports": len(sightings), **fitted.summary["verdicts"], "refit_seconds": refit}
    for name, row in news.items():
        seconds, _ = timed(
            lambda row=row: geotools.credibility_update(model=fitted, reports=row), 5
        )
        figures[name] = {"seconds": seconds, "times_as_fast": refit / seconds}
    print(json.dumps(figures))


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reports.parquet"
        sightings = simulate_invasion(seed=1, size=450).drop(columns="real")
        sightings.sample(SIGHTINGS, random_state=1).sort_index().to_parquet(path, index=False)
        run = measured([sys.executable, "-m", "benchmarks.invasives_speed", path])
    record("invasives_speed", **json.loads(run.stdout), peak_megabytes=run.megabytes)


if __name__ == "__main__":
    work(sys.argv[1]) if sys.argv[1:] else main()
