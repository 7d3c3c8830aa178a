"""``geotools demo``: write the sample data, and run each tool's example on it."""

import logging
import shlex
from pathlib import Path

from geotools.declare.tool import TOOLS
from geotools.doors.run import run_tool
from geotools.doors.samples import examples, write_samples

log = logging.getLogger(__name__)


def run_demo(folder: Path, only: str | None = None) -> None:
    """Fill ``folder/sample_data`` and ``folder/results``, and print where the pages are."""
    write_samples(folder / "sample_data")
    (folder / "results").mkdir(exist_ok=True)
    for example in examples(only):
        log.info("geotools %s", shlex.join(example.arguments(folder)))
        given = example.given(folder)
        run_tool(TOOLS[example.tool], given | {"overwrite": True})
        for name, value in given.items():
            if value.endswith(".html"):
                print(f"{example.tool} {name}: {Path(value).resolve()}")
