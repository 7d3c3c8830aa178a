"""This version against 0.1.0, through the command, on the same files and with its own defaults.

Three tools run at ten times their usual size. The atlas maps the real liverworts of all Flanders,
with a web map and a report; only this version also tests itself and estimates totals.
"""

import io
import subprocess
import sys
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import DATA, GEOTOOLS, measured, record, recorded
from geotools.declare.example import Run

RELEASE = "2a00615"
ROOT = Path(__file__).parents[1]
SUBJECTS = {
    "fuse-surveys": "richness",
    "credibility-backtest": "invasives",
    "video-advise": "video",
}
FLANDERS = Run(
    "atlas",
    {
        "records": str(DATA / "flanders/liverworts_cube.tsv"),
        "area": str(DATA / "flanders/provinces.gpkg"),
        "grid": "eea1km",
        "landcover": str(DATA / "flanders/land_use_100m.tif"),
        "polygons": str(DATA / "flanders/natura2000.gpkg"),
        "output": "atlas.gpkg",
        "map": "atlas.html",
        "report": "report.html",
    },
    "all Flanders",
)


def unpack_release(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE, "geotools"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)


def tenfold(tool, folder):
    workload = import_module(f"geotools.{SUBJECTS[tool]}.workload")
    workload.write(folder, 10)
    return next(run for run in workload.RUNS if run.tool == tool).at(10)


def race(tool, release):
    with tempfile.TemporaryDirectory() as scratch:
        run = FLANDERS if tool == "atlas" else tenfold(tool, Path(scratch))
        words = [*GEOTOOLS, *run.arguments(Path(scratch)), "--overwrite", "--quiet"]
        # Python takes the package in its working folder before an installed one.
        before, now = (measured(words, cwd=folder).seconds for folder in (release, ROOT))
    return {"release_seconds": before, "seconds": now, "speedup": before / now}


def main(tools):
    figures = recorded("first_release") if tools else {}
    with tempfile.TemporaryDirectory() as release:
        unpack_release(release)
        figures |= {tool: race(tool, release) for tool in tools or [*SUBJECTS, "atlas"]}
    record("first_release", **figures)


if __name__ == "__main__":
    main(sys.argv[1:])
