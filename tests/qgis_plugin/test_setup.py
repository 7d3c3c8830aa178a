"""The set-up, from an empty profile. It installs from this machine's package index."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import geopandas as gpd
import pytest

from scripts.qgis_driver import Profile, QgisError


@pytest.fixture
def fresh(profile, tmp_path):
    fresh = Profile(tmp_path / "Zoë Müller", python=None)
    fresh.variables["UV_PYTHON_DOWNLOADS"] = "never"
    cache = subprocess.check_output([sys.executable, "-m", "uv", "cache", "dir"], text=True)
    fresh.variables["UV_CACHE_DIR"] = cache.strip()
    return fresh


@pytest.fixture
def grid(samples):
    area = samples / "limburg_outline.gpkg"
    return {"AREA": area, "GRID": "eea10km", "OUTPUT": "TEMPORARY_OUTPUT"}


def files_in(folders):
    return {
        file: (file.stat().st_size, file.stat().st_mtime_ns)
        for folder in folders
        for file in Path(folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc"
    }


def makes_a_grid(qgis, grid):
    return len(gpd.read_file(qgis.run("geotools:make_grid", grid)["OUTPUT"])) > 20


def test_from_an_empty_profile_to_a_result_and_back(fresh, inside, grid):
    home = fresh.folder / "geotools"
    with fresh.desktop(inside) as qgis:
        before = files_in(qgis.package_folders())
        assert "is not set up yet" in qgis.algorithms()["make_grid"]["help"]
        with pytest.raises(QgisError, match="Run “Set up geotools”"):
            qgis.run("geotools:make_grid", grid)

        assert qgis.offers() == ["Download and set up"]
        outcome = qgis.accept_offer()
        assert "geotools is ready" in outcome["log"]
        assert Path(outcome["results"]["INTERPRETER"]).is_relative_to(home)
        assert makes_a_grid(qgis, grid)
        assert len(before) > 1000
        assert files_in(qgis.package_folders()) == before
        assert qgis.scientific_modules() == []

        log = qgis.cancel_in_dialog("geotools:setup", {"ACTION": "repair"}, "Downloading uv")
        assert "Cancelled." in log
        assert [folder.name for folder in home.iterdir()] == ["environment"]
        assert makes_a_grid(qgis, grid)

        with (fresh.plugin / "requirements.txt").open("a") as requirements:
            requirements.write("six\n")
        with pytest.raises(QgisError, match="needs an update"):
            qgis.run("geotools:make_grid", grid)

        qgis.run("geotools:setup", {"ACTION": "remove"})
        assert not home.exists()


def test_one_set_up_at_a_time(qgis):
    with pytest.raises(QgisError, match="Another set-up is running"):
        qgis.remove_during_a_set_up()


def test_a_named_interpreter_is_checked_and_remembered(fresh, grid, tmp_path):
    venv.create(tmp_path / "bare")
    done = fresh.qgis_process("geotools:setup", {"PYTHON": tmp_path / "bare" / "bin" / "python"})
    assert done.returncode == 1
    assert "lacks the package" in done.stderr

    done = fresh.qgis_process("geotools:setup", {"PYTHON": sys.executable})
    assert json.loads(done.stdout)["results"] == {"INTERPRETER": sys.executable}
    assert fresh.qgis_process("geotools:make_grid", grid).returncode == 0
