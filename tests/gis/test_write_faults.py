"""Nothing is lost to a slip of the user, a kill or a full disk."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import geopandas as gpd
import pytest
import shapely

from geotools.core.errors import InputError
from geotools.declare.param import Parameter
from geotools.doors.outputs import check_outputs

TOOL = SimpleNamespace(
    parameters=[
        Parameter("input", "", "", name="records"),
        Parameter("output", "", "", name="output", content="layer"),
        Parameter("output", "", "", name="visits", content="layer"),
    ]
)
WRITE = """
import os, resource, signal, sys
from pathlib import Path
import geopandas, numpy, shapely
from geotools.core.errors import InputError
from geotools.gis.staging import Staging
from geotools.gis.writing import write

x = numpy.arange(3000)
frame = geopandas.GeoDataFrame(
    {"n": numpy.random.default_rng(1).random(3000)}, geometry=shapely.box(x, 0, x + 1, 1), crs=3035
)
fault, *targets = sys.argv[1:]
if fault == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
if fault == "nearly full":
    frame["note"] = "x" * 200
    resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
for target in map(Path, targets):
    try:
        with Staging() as staging:
            write("new", target.with_suffix(".json"), staging)
            write(frame, target, staging)
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
    except InputError as error:
        print(error)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels").mkdir()
    for name in ("a.csv", "b.dbf", "labels/a.csv", "datapackage.json", "media.csv"):
        Path(name).write_text("x\n1\n")
    Path("link.csv").symlink_to("a.csv")
    Path("hard.csv").hardlink_to("a.csv")
    gpd.GeoSeries([shapely.Point(0, 0)], crs=4326).to_file("a.gpkg", layer="sites")

    def run(records, output, visits=None, overwrite=True):
        paths = {"records": records, "output": output, "visits": visits}
        given = {name: path and Path(path) for name, path in paths.items()}
        check_outputs(TOOL, SimpleNamespace(**given, overwrite=overwrite))

    return run


@pytest.mark.parametrize(
    "paths",
    [
        ("a.csv", "labels/../a.csv"),
        ("a.csv", "link.csv"),
        ("link.csv", "a.csv"),
        ("a.csv", "hard.csv"),
        ("b.dbf", "b.shp"),
        ("labels", "labels/a.csv"),
        ("datapackage.json", "media.csv"),
        ("a.gpkg", "a.gpkg"),
        ("a.gpkg", "a.gpkg|layername=SITES"),
        ("a.gpkg|layername=sites", "a.gpkg|layername=sites"),
        ("a.csv", "new.csv", "new.csv"),
        ("a.csv", "new.gpkg|layername=new", "new.gpkg"),
    ],
)
def test_no_output_replaces_an_input_or_another_output(check, paths):
    with pytest.raises(InputError, match="would overwrite"):
        check(*paths)


def test_a_file_named_by_a_text_option_is_an_input(check):
    tool = SimpleNamespace(
        parameters=[Parameter("text", "", "", name="legend"), TOOL.parameters[1]]
    )
    with pytest.raises(InputError, match="would overwrite --legend"):
        check_outputs(tool, SimpleNamespace(legend="a.csv", output=Path("a.csv"), overwrite=True))


def test_only_what_would_be_replaced_needs_overwrite(check):
    check("a.gpkg", "a.gpkg|layername=cells", "a.gpkg|layername=visits", overwrite=False)
    check("labels", "labels/new.csv", overwrite=False)
    for taken in ("media.csv", "a.gpkg", "a.gpkg|layername=sites"):
        with pytest.raises(InputError, match="--overwrite"):
            check("a.csv", taken, overwrite=False)


def write_with(fault, targets):
    for target in targets:
        target.write_text("old")
    command = [sys.executable, "-c", WRITE, fault, *targets]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@posix
def test_a_full_disk_leaves_every_format_as_it_was(tmp_path):
    names = ["a.gpkg", "a.geojson", "a.shp", "a.parquet", "a.csv", "a.xlsx", "a.tif"]
    done = write_with("full", [tmp_path / name for name in names])
    assert done.stdout.count("could not be written") == len(names), done.stderr
    assert "Traceback" not in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "old"
    )


@posix
def test_a_shapefile_whose_table_alone_is_cut_is_not_kept(tmp_path):
    assert "a.dbf was cut short" in write_with("nearly full", [tmp_path / "a.shp"]).stdout
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@posix
def test_a_kill_leaves_the_old_output(tmp_path):
    assert write_with("kill", [tmp_path / "a.csv"]).returncode == -9
    assert {path.name: path.read_text() for path in tmp_path.glob("a.*")} == {"a.csv": "old"}
