"""What the benchmarks share: timing, peak memory, the peers' programs, and recording figures."""

import compileall
import json
import os
import platform
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("GEOTOOLS_CACHE", Path.home() / ".cache" / "geotools"))
RSCRIPT = CACHE / "r" / "bin" / "Rscript"
DATA = Path(os.environ.get("GEOTOOLS_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
RESULTS = Path(__file__).parent / "results"
GEOTOOLS = [sys.executable, "-m", "geotools"]
# pip compiles what it installs, as it has the libraries; a checkout may not be compiled.
compileall.compile_dir(Path(__file__).parents[1] / "geotools", quiet=1)

# A child starts with its parent's peak memory, so a fresh, small parent does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(status)
"""


@dataclass
class Measured:
    seconds: float
    megabytes: float
    stdout: str


def timed(work, repeats=1):
    """Return the shortest time of ``work()`` in seconds, and its last answer."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def measured(command, **settings):
    """Run a command, and return its wall time and the peak memory of its largest process."""
    words = [sys.executable, "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, **settings)
    stdout, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Measured(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), stdout)


def machine():
    """Describe the hardware and the Python that a figure was measured on."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    facts = dict(re.findall(r"(model name|cpu family)\s*: (.*)", text))
    # A virtual machine gives several generations of processor the same name.
    family = f" (family {facts['cpu family']})" if "cpu family" in facts else ""
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{facts.get('model name', platform.machine())}{family}, {os.cpu_count()} cores, "
        f"{gigabytes:.0f} GB, {platform.system()}, Python {platform.python_version()}"
    )


def recorded(name):
    """Return a benchmark's current result, which is empty if it has not been run."""
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def record(name, **figures):
    """Print a benchmark's figures, and keep them as its current result."""
    text = json.dumps(figures | {"machine": machine()}, indent=2, default=float)
    print(f"{name}: {text}")
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(text + "\n")
