"""The examples, the tutorials and the sample data do what the manual says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest

from geotools.doors.samples import write_samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIALS = [
    ROOT / "README.md",
    ROOT / "docs/python.md",
    *sorted((ROOT / "docs/tutorials").glob("*.md")),
]


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs_as_written(page, samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif not code.startswith("make "):  # That is how these tests were started.
            subprocess.run(["bash", "-euc", code], check=True)
    assert len(list(tmp_path.iterdir())) > 2


def test_the_notebook_runs(samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path / "sample_data")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / "docs/python.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == 2
    assert any("leaflet" in data.get("text/html", "") for data in shown)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_in_the_manual_lead_somewhere():
    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?(.*?)\)", page.read_text("utf-8"))
        if not (target := page.parent / (file or page.name)).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_sample_data_are_what_the_seeded_script_writes(samples, tmp_path):
    write_samples(tmp_path)
    kept = {path.name for path in samples.iterdir()} - {"generate.py", "README.md", "__pycache__"}
    assert {path.name for path in tmp_path.iterdir()} == kept
    for path in tmp_path.glob("*.csv"):
        pd.testing.assert_frame_equal(
            pd.read_csv(path), pd.read_csv(samples / path.name), atol=1e-3
        )
