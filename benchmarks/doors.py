"""Every tool through Python, the command and QGIS: at a tenth of the usual size, at it, and at ten.

The baseline is a plain read of the tool's inputs and write of its outputs. Name tools as arguments
to measure only those, and keep the recorded figures of the others.
"""

import logging
import math
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import geopandas as gpd
import pandas as pd
import rasterio

import geotools
from benchmarks.harness import GEOTOOLS, measured, record, recorded, timed
from benchmarks.qgis_overhead import open_qgis, seconds_in_qgis
from geotools.declare.tool import TOOLS
from geotools.doors.subjects import subjects

SCALES = {"small": 0.1, "usual": 1, "tenfold": 10}
# Smaller differences in peak memory are the allocator's doing, not the job's.
LEAST_MEGABYTES = 20


def in_python(run, folder, repeats=1):
    function = getattr(geotools, TOOLS[run.tool].function_name)
    return timed(lambda: function(**run.given(folder), overwrite=True), repeats)[0]


def read_plainly(path):
    if path.suffix == ".gpkg":
        return gpd.read_file(path, use_arrow=True)
    if path.suffix in (".csv", ".txt"):
        return pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t")
    if path.suffix == ".tif":
        with rasterio.open(path) as raster:
            return raster.read()
    return path.read_bytes()


def write_plainly(content, path):
    if isinstance(content, gpd.GeoDataFrame):
        content.to_file(path, use_arrow=True)
    elif isinstance(content, pd.DataFrame):
        content.to_csv(path, index=False)
    else:
        path.write_bytes(content)


def baseline(run, folder):
    """Return the seconds that pandas, pyogrio and rasterio take over a finished run's files."""
    kinds = {parameter.name: parameter.kind for parameter in TOOLS[run.tool].parameters}
    seconds = 0.0
    for name, path in run.given(folder).items():
        if kinds[name] == "input":
            seconds += timed(lambda path=path: read_plainly(Path(path)))[0]
        elif kinds[name] == "output":
            copy = read_plainly(Path(path)), folder / f"plain_{Path(path).name}"
            seconds += timed(lambda copy=copy: write_plainly(*copy))[0]
    return seconds


def through_each_door(run, folder, qgis, size):
    command = measured([*GEOTOOLS, *run.arguments(folder), "--overwrite", "--quiet"])
    return {
        # The small size comes first, and its first run does the importing.
        "python_seconds": in_python(run, folder, repeats=2 if size == "small" else 1),
        "command_seconds": command.seconds,
        "qgis_seconds": seconds_in_qgis(qgis, run.tool, run.given(folder)),
        "megabytes": command.megabytes,
        "baseline_seconds": baseline(run, folder),
    }


def exponents(sizes):
    """Return the growth from the usual size to ten times that, above start-up: 1 is linear."""
    small, usual, tenfold = (sizes[size] for size in SCALES)
    before, after = (
        max(run["megabytes"] - small["megabytes"], LEAST_MEGABYTES) for run in (usual, tenfold)
    )
    return {
        "time_exponent": math.log10(tenfold["python_seconds"] / usual["python_seconds"]),
        "memory_exponent": math.log10(after / before),
    }


def measure(subject, tools, qgis):
    """Return the figures of those of a subject's tools that are asked for."""
    asked = [run for run in subject.RUNS if run.tool in tools]
    figures = {run.tool: {"usual_size": run.usual} for run in asked}
    for size, scale in SCALES.items() if asked else ():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            subject.write(folder, scale)
            for run in subject.RUNS:
                if run in asked:
                    print(run.tool, size, file=sys.stderr)
                    figures[run.tool][size] = through_each_door(run.at(scale), folder, qgis, size)
                elif any(later.reads(run) for later in asked):
                    in_python(run.at(scale), folder)
    return {tool: sizes | exponents(sizes) for tool, sizes in figures.items()}


def main(tools):
    if unknown := set(tools) - set(TOOLS):
        raise SystemExit(f"No such tool: {', '.join(sorted(unknown))}.")
    logging.disable(logging.WARNING)
    figures = recorded("doors").get("tools", {}) if tools else {}
    with open_qgis() as qgis:
        # Any answer shows that QGIS has started, which the first run must not be charged for.
        qgis.seconds_to_start()
        for name in subjects():
            figures |= measure(import_module(f"geotools.{name}.workload"), tools or TOOLS, qgis)
            record("doors", tools=figures)


if __name__ == "__main__":
    main(sys.argv[1:])
