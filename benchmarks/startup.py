"""What starting costs: ``geotools --help``, and light tools on the sample data.

Targets: under 0.3 s for the help, and for a tool under 0.5 s more than importing its libraries.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.declare.example import Example
from geotools.doors.samples import examples

REPEATS = 5
# The light tools, which fit no model, and the libraries that each cannot do without.
LAYERS = "geopandas, pyogrio, pyarrow"
LIBRARIES = {
    "import-records": LAYERS,
    "make-grid": LAYERS,
    "aggregate": LAYERS,
    "landcover": f"{LAYERS}, rasterio",
    "polygon-cover": LAYERS,
    "distance": LAYERS,
    "compare-maps": LAYERS,
    "import-ebird": LAYERS,
    "video-maxn": LAYERS,
    "video-calibrate": "pandas, pyarrow",
    "web-map": f"{LAYERS}, jinja2",
}


def shortest(*commands):
    """Return each command's shortest time. They take turns, so that a busy spell hits all alike."""
    rounds = [[measured(command).seconds for command in commands] for _ in range(REPEATS)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def command(example, folder):
    """Return the words that run an example without its report, which is no light work."""
    options = {name: value for name, value in example.options.items() if name != "report"}
    return [*GEOTOOLS, *Example(example.tool, options).arguments(folder), "--overwrite", "--quiet"]


def main():
    tools = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copytree(Path(__file__).parents[1] / "sample_data", folder / "sample_data")
        (folder / "results").mkdir()
        needed = [step for tool in LIBRARIES for step in examples(tool)]
        for example in (example for example in examples() if example in needed):
            if libraries := LIBRARIES.get(example.tool):
                importing = [sys.executable, "-c", f"import {libraries}"]
                seconds, imports = shortest(command(example, folder), importing)
                tools[example.tool] = {
                    "libraries": libraries,
                    "seconds": seconds,
                    "import_seconds": imports,
                    "extra_seconds": seconds - imports,
                }
            else:
                measured(command(example, folder))
    record("startup", help_seconds=shortest([*GEOTOOLS, "--help"])[0], tools=tools)


if __name__ == "__main__":
    main()
