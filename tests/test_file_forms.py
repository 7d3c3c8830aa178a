"""Each kind of input, however it was saved, gives a real tool the clean file's result."""

import os
import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd
import pytest

import geotools
from geotools.tables.headers import header_key
from tests import forms


@dataclass(frozen=True)
class Kind:
    """The first rows of a sample file, its columns of names, and a tool that reads it."""

    file: str
    rows: int
    names: tuple[str, ...]
    run: Callable
    # The columns that identify a row of the output, where that keeps the input's order.
    keys: tuple[str, ...] = ()


def land_cover(legend, samples):
    sites = gpd.read_file(samples / "home.gpkg")
    raster = samples / "land_use.tif"
    return geotools.landcover(sites, raster, legend=str(legend), window=20_000)


KINDS = {
    "records": Kind(
        "moss_records.csv",
        300,
        ("species", "observer"),
        lambda path, _: geotools.aggregate(records=path, grid="eea10km"),
    ),
    "checklists": Kind(
        "bird_checklists.csv", 300, ("observer",), lambda path, _: geotools.observer_skill(path)
    ),
    "checklist detections": Kind(
        "bird_detections.csv", 200, ("species",), lambda path, _: geotools.accumulation_curves(path)
    ),
    "reports": Kind(
        "hornet_reports.csv",
        700,
        (),
        lambda path, _: geotools.credibility(path, clusters=2),
        keys=("id",),
    ),
    "video detections": Kind(
        "reef_detections.csv", 500, ("taxon",), lambda path, _: geotools.video_maxn(path)
    ),
    "legend": Kind("land_use_legend.csv", 9, (), land_cover),
}


def accented(name):
    return f"{name} é" if name.startswith("obs") else name


def misspelt(rows, columns):
    """Spell a name in another case and spacing, once it has been spelt properly twice."""
    seen = {}
    respelt = [list(row) for row in rows]
    for position in map(rows[0].index, columns):
        for row in respelt[1:]:
            name = row[position]
            seen[name] = seen.get(name, 0) + 1
            if seen[name] % 3 == 0:
                row[position] = name.upper().replace(" ", "  ") + " "
    return respelt


class Case:
    def __init__(self, kind, samples, folder):
        self.kind, self.samples, self.folder = kind, samples, folder
        rows = forms.read_rows(samples / kind.file)[: kind.rows + 1]
        self.rows = [rows[0], *([accented(cell) for cell in row] for row in rows[1:])]
        self.clean = self.result(self.rows)

    def result(self, rows, form="crlf.csv"):
        return self.kind.run(forms.save(rows, form, self.folder), self.samples)

    def assert_same(self, result):
        pd.testing.assert_frame_equal(self.computed(result), self.computed(self.clean), rtol=1e-6)
        rows = result.summary["rows"]
        rows["read"] -= rows["dropped"].pop("total or note under the table", 0)
        assert rows == self.clean.summary["rows"]
        assert result.summary.get("classes") == self.clean.summary.get("classes")

    def computed(self, result):
        table = result.table.rename(columns=header_key)
        if not self.kind.keys:
            return table
        # The input's own columns are handed back as they were typed.
        table = table.sort_values(list(self.kind.keys), ignore_index=True)
        return table.drop(columns=list(map(header_key, self.rows[0])))


@pytest.fixture(scope="module", params=KINDS)
def case(request, samples, tmp_path_factory):
    return Case(KINDS[request.param], samples, tmp_path_factory.mktemp("forms"))


@pytest.mark.parametrize("form", forms.FORMS)
def test_form(case, form):
    case.assert_same(case.result(case.rows, form))


def test_spelling_of_names(case):
    case.assert_same(case.result(misspelt(case.rows, case.kind.names)))


def test_row_order(case):
    header, *body = case.rows
    random.Random(1).shuffle(body)
    case.assert_same(case.result([header, *body]))


def test_locale_and_time_zone(samples, tmp_path):
    header, *body = forms.read_rows(samples / "moss_records.csv")[:50]
    rows = [header, *([accented(cell) for cell in row] for row in body)]
    path = tmp_path / "records.csv"
    path.write_text(forms.delimited(forms.dated(rows, "{}T23:30:00-08:00".format)), "utf-8")
    command = [sys.executable, "-m", "geotools", "import-records", "--records", path]
    places = [
        {"LC_ALL": "C.UTF-8", "TZ": "UTC"},
        {"LC_ALL": "C", "TZ": "Pacific/Kiritimati", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ]
    first, second = (
        subprocess.run(command, env=os.environ | place, capture_output=True, check=True).stdout
        for place in places
    )
    assert first == second
    assert body[0][header.index("date")].encode() in first.splitlines()[1]
