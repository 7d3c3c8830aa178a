"""What the plugin adds to QGIS's start, and to a run of a tool.

Targets: under 0.2 s for the start, and under 1 s more than the command for a run.
"""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import GEOTOOLS, record, timed
from geotools.doors.samples import examples
from scripts.qgis_driver import Profile, algorithm_id, qgis_parameters

TOOLS = ("make-grid", "aggregate", "landcover", "credibility", "video-maxn")
REPEATS = 3


@contextmanager
def open_qgis():
    """Yield a running QGIS with the plugin, whose worker uses this Python."""
    with tempfile.TemporaryDirectory() as folder, Profile(Path(folder)).desktop() as qgis:
        yield qgis


def seconds_in_qgis(qgis, tool, options, repeats=1):
    """Return the shortest time of a tool's run in QGIS. Options go by their Python names."""
    parameters = qgis_parameters(options | {"overwrite": True})
    return timed(lambda: qgis.run(algorithm_id(tool), parameters), repeats)[0]


def seconds_by_command(example, folder):
    words = [*GEOTOOLS, *example.arguments(folder), "--overwrite", "--quiet"]
    return timed(lambda: subprocess.run(words, check=True, capture_output=True))[0]


def compare(qgis, tool, folder):
    *earlier, example = examples(tool)
    for step in earlier:
        seconds_by_command(step, folder)
    # The two take turns, so that a busy spell of the machine falls on both.
    turns = [
        (seconds_by_command(example, folder), seconds_in_qgis(qgis, tool, example.given(folder)))
        for _ in range(REPEATS)
    ]
    command, inside = map(min, zip(*turns, strict=True))
    return {"command_seconds": command, "qgis_seconds": inside, "extra_seconds": inside - command}


def main():
    with tempfile.TemporaryDirectory() as scratch, open_qgis() as qgis:
        folder = Path(scratch)
        shutil.copytree(Path(__file__).parents[1] / "sample_data", folder / "sample_data")
        (folder / "results").mkdir()
        start = max(qgis.seconds_to_start() for _ in range(REPEATS))
        runs = {tool: compare(qgis, tool, folder) for tool in TOOLS}
    worst = max(run["extra_seconds"] for run in runs.values())
    record("qgis_overhead", start_seconds=start, most_extra_seconds=worst, runs=runs)


if __name__ == "__main__":
    main()
