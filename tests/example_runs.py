"""Every tool's example, run once by the command for all the tests that need its results.

The inputs are the sample data with a person planted in them: in the folder's name, as the
observer, in a column of remarks, in the videos' paths, and in the names of the files that private
options take.
"""

import fcntl
import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import pandas as pd
import pytest
from matplotlib.text import Text

from geotools.declare.tool import TOOLS
from geotools.doors.cli import main
from geotools.doors.samples import examples

NAME = "Quillfeather"
FOLDER = "Forêt de Zwartkop"
HOME_FILE = "home.gpkg"
_OBSERVERS = re.compile(r"observer( id)?|recorder|reporter", re.IGNORECASE)
_PAGES = {"summary": "json", "report": "html", "map": "html"}


def _with_every_page(number, example):
    """Return an example that also writes its summary, its report and any web map."""
    parameters = {parameter.name: parameter for parameter in TOOLS[example.tool].parameters}
    pages = {
        name: f"results/{number}_{name}.{ending}"
        for name, ending in _PAGES.items()
        if name in parameters and ending in parameters[name].extensions
    }
    private = {
        name: value.replace("sample_data/", f"sample_data/{NAME} ")
        for name, value in example.options.items()
        if parameters[name].private
    }
    return replace(example, options=pages | example.options | private)


EXAMPLES = [_with_every_page(*numbered) for numbered in enumerate(examples())]


class ExampleRuns:
    """A folder with ``sample_data`` and ``results``, which the test processes share."""

    def __init__(self, folder, samples):
        self.folder = folder
        self.home = gpd.read_file(samples / HOME_FILE).geometry
        folder.mkdir(exist_ok=True)
        with self._turn("inputs"):
            if not (folder / "results").exists():
                _plant(samples, folder / "sample_data", self.home.to_crs(4326)[0])
                (folder / "results").mkdir()

    def make_inputs(self, example):
        for earlier in EXAMPLES[: EXAMPLES.index(example)]:
            if example.reads(earlier):
                self.run(earlier)

    def run(self, example):
        """Run an example unless that was done, and return the texts that its figures show."""
        self.make_inputs(example)
        number = EXAMPLES.index(example)
        lettering = self.folder / "results" / f"{number}_lettering.txt"
        with self._turn(number):
            if not lettering.exists():
                with patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw:
                    assert main([*example.arguments(self.folder), "--quiet"]) == 0
                texts = {call.args[0].get_text() for call in draw.call_args_list}
                lettering.write_text("\n".join(texts), encoding="utf-8")
        return lettering.read_text(encoding="utf-8")

    def outputs(self, example):
        """Return the files that an example writes, by option."""
        given = example.given(self.folder)
        written = (p.name for p in TOOLS[example.tool].parameters if p.kind == "output")
        return {name: Path(given[name]) for name in written if name in given}

    @contextmanager
    def _turn(self, job):
        with (self.folder / f"{job}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


@pytest.fixture(scope="session")
def example_runs(tmp_path_factory, samples):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return ExampleRuns(shared / FOLDER, samples)


def _plant(samples, folder, home):
    shutil.copytree(samples, folder)
    remark = f"{NAME} at home ({home.y:.5f} {home.x:.5f}) see /Users/{FOLDER}/photo.jpg"
    for file in list(folder.iterdir()):
        if file.suffix in (".csv", ".txt"):
            separator = "," if file.suffix == ".csv" else "\t"
            table = pd.read_csv(file, sep=separator, dtype=str, keep_default_na=False)
            _with_person(table, remark).to_csv(file, sep=separator, index=False)
        elif file.suffix in (".gpkg", ".geojson"):
            layer = _with_person(gpd.read_file(file), remark)
            file.unlink()
            layer.to_file(file)
        (folder / f"{NAME} {file.name}").symlink_to(file)


def _with_person(table, remark):
    observers = {name: NAME + table[name] for name in table if _OBSERVERS.fullmatch(name)}
    # Detectors name each video by its full path.
    videos = {"video": f"/Users/{FOLDER}/" + table["video"] + ".mp4"} if "video" in table else {}
    return table.assign(**observers, **videos, remarks=remark)
