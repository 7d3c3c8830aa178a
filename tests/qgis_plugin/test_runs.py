"""Results, messages, batches, and runs that end badly."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import geopandas as gpd
import pytest

from scripts.qgis_driver import QgisError

# A tool that never ends, and has a child, in place of one of the bundled library's.
ENDLESS = """
import logging, os, time
from joblib import Parallel, delayed
from geotools.core.progress import track

def run(options):
    child = Parallel(2)([delayed(os.getpid)(), delayed(os.getpid)()])[0]
    options.output.with_name("new").write_text(f"{os.getpid()} {child}")
    options.output.with_name("new").rename(options.output.with_name("pids"))
    print("noise on standard output")
    for _ in track(range(2), "Waiting"):
        logging.getLogger("geotools").warning("Now waiting.")
        %s
"""
SLEEPING, DEAF = ENDLESS % "time.sleep(600)", ENDLESS % "sum(range(10**12))"


@pytest.fixture
def grid(samples, tmp_path):
    area = samples / "limburg_outline.gpkg"
    return {"AREA": area, "GRID": "eea10km", "OUTPUT": tmp_path / "grid.gpkg"}


@pytest.fixture
def replace_make_grid(profile):
    module = profile.plugin / "library" / "geotools" / "records" / "tools" / "make_grid.py"
    original = module.read_bytes()
    yield module.write_text
    module.write_bytes(original)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def worker_pids(folder):
    eventually((folder / "pids").exists)
    return (folder / "pids").read_text().split()


def any_alive(pids):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True)
    return any(not state.startswith(b"Z") for state in listed.stdout.split())


def test_results_open_named_and_styled_and_the_report_in_the_viewer(qgis, samples):
    boxes = {"RECORDS": samples / "moss_records.csv", "GRID": "eea10km"}
    outcome = qgis.run_in_dialog("geotools:aggregate", boxes)
    [layer] = qgis.project_layers()
    assert (layer["name"], layer["renderer"]) == ("Cells", "RuleRenderer")
    assert outcome["results"]["REPORT"] in qgis.viewer_pages()


def test_a_grid_saved_as_a_geotiff_opens_as_a_styled_raster(qgis, samples, tmp_path):
    parameters = {"RECORDS": samples / "moss_records.csv", "GRID": "eea10km"}
    qgis.run_and_load("geotools:aggregate", parameters | {"OUTPUT": tmp_path / "mosses.tif"})
    [layer] = qgis.project_layers()
    assert (layer["name"], layer["renderer"]) == ("mosses", "singlebandpseudocolor")


def test_a_script_opens_nothing_and_may_ask_for_memory(qgis, grid):
    results = qgis.run("geotools:make_grid", grid | {"OUTPUT": "memory:"})
    assert len(gpd.read_file(results["OUTPUT"])) > 20
    assert qgis.project_layers() == []


def test_batch_mode(qgis, grid, tmp_path):
    sides = {"square:10000": 1e8, "square:20000": 4e8}
    files = {name: tmp_path / f"{name[7:]}.gpkg" for name in sides}
    qgis.run_batch("geotools:make_grid", [grid | {"GRID": n, "OUTPUT": files[n]} for n in sides])
    for name, area in sides.items():
        assert gpd.read_file(files[name]).area.mean() == pytest.approx(area, rel=0.01)
    assert {layer["name"] for layer in qgis.project_layers()} == {"10000", "20000"}


def test_a_file_is_replaced_only_with_overwrite(qgis, grid):
    grid["OUTPUT"] = grid["OUTPUT"].with_suffix(".csv")
    grid["OUTPUT"].write_text("mine")
    with pytest.raises(QgisError, match=r"“Overwrite” \(OVERWRITE\)"):
        qgis.run("geotools:make_grid", grid)
    assert grid["OUTPUT"].read_text() == "mine"
    qgis.run("geotools:make_grid", grid | {"OVERWRITE": "true"})
    assert grid["OUTPUT"].read_text().startswith("cell")


def test_an_open_result_that_is_replaced_shows_the_new_one(qgis, grid):
    qgis.run_and_load("geotools:make_grid", grid)
    [before] = qgis.project_layers()
    qgis.run_and_load("geotools:make_grid", grid | {"GRID": "eea5km", "OVERWRITE": True})
    [after] = qgis.project_layers()
    assert after["features"] == len(gpd.read_file(grid["OUTPUT"])) > before["features"]


def test_a_database_is_refused_as_an_output(qgis, grid):
    with pytest.raises(QgisError, match="must be a file"):
        qgis.run("geotools:make_grid", grid | {"OUTPUT": "ogr:dbname='a.gpkg' table=\"b\" (geom)"})


def test_bad_input_gives_one_plain_message_and_no_output(profile, samples, tmp_path):
    parameters = {"RECORDS": samples / "moss_records.csv", "GRID": "eea10km", "OUTPUT": "out.gpkg"}
    # QGIS would read the first as 0, and the second as the year 0.
    parameters |= {"LAST_YEAR": "soon", "FIRST_YEAR": ""}
    done = profile.qgis_process("geotools:aggregate", parameters, tmp_path)
    assert done.returncode == 1
    assert "(LAST_YEAR) must be a whole number; got soon." in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tool", [SLEEPING, DEAF], ids=["in Python", "in native code"])
def test_cancel_stops_the_worker_and_its_children(qgis, grid, tmp_path, replace_make_grid, tool):
    replace_make_grid(tool)
    log = qgis.cancel_in_dialog("geotools:make_grid", grid, "Now waiting.")
    assert "Cancelled." in log
    eventually(lambda: not any_alive(worker_pids(tmp_path)))
    assert [file.name for file in tmp_path.iterdir()] == ["pids"]


def test_a_killed_worker_leaves_qgis_running(qgis, grid, tmp_path, replace_make_grid):
    replace_make_grid(SLEEPING)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(qgis.run, "geotools:make_grid", grid)
        os.kill(int(worker_pids(tmp_path)[0]), signal.SIGKILL)
        with pytest.raises(QgisError, match=r"stopped unexpectedly \(exit status -9\)"):
            running.result()
    eventually(lambda: not any_alive(worker_pids(tmp_path)))
    assert qgis.project_layers() == []


def test_a_fault_of_ours_shows_its_traceback(qgis, grid, replace_make_grid):
    replace_make_grid("def run(options):\n    return 1 / 0\n")
    with pytest.raises(QgisError, match=r"(?s)please report this.*ZeroDivisionError"):
        qgis.run("geotools:make_grid", grid)


def test_the_worker_ends_when_qgis_is_killed(profile, grid, tmp_path, replace_make_grid):
    replace_make_grid(SLEEPING)
    words = [f"{name}={value}" for name, value in grid.items()]
    command = ["qgis_process", "run", "geotools:make_grid", "--", *words]
    with subprocess.Popen(command, env=profile.variables) as parent:
        try:
            pids = worker_pids(tmp_path)
            assert any_alive(pids)
        finally:
            parent.kill()
    eventually(lambda: not any_alive(pids))
