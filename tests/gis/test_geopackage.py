"""A GeoPackage is shared: with other layers, other runs and other programs."""

import multiprocessing
import os
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import geotools
from geotools.core.errors import InputError
from geotools.core.ground import LOCAL
from geotools.doors import outputs
from geotools.gis import geopackage
from geotools.gis.batched_output import Pieces
from geotools.gis.staging import Staging
from geotools.gis.writing import write

# Two without a code get the same number in their own files, and 4979 needs a further column.
SYSTEMS = [31370, 4326, 4979, LOCAL, "+proj=laea +lat_0=3 +lon_0=4", "+proj=laea +lat_0=5"]


def points(count, crs=31370):
    x = np.arange(count)
    return gpd.GeoDataFrame({"n": x}, geometry=shapely.points(x, x), crs=crs)


def save(content, file, layer, **settings):
    with Staging(**settings) as staging:
        write(content, Path(f"{file}|layername={layer}"), staging)


def sizes(file):
    names = pyogrio.list_layers(file)[:, 0]
    return {name: len(pyogrio.read_dataframe(file, layer=name)) for name in names}


def connected(file):
    return closing(sqlite3.connect(file, isolation_level=None, check_same_thread=False))


def in_processes(*jobs):
    """Run functions at once, each in a process of its own, and return their exit statuses."""
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


@pytest.fixture
def file(tmp_path):
    save(points(3), tmp_path / "a.gpkg", "sites")
    return tmp_path / "a.gpkg"


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "A", 'b "é" c']),
            st.integers(0, 120),
            st.none() | st.sampled_from(SYSTEMS),
        ),
        min_size=2,
        max_size=5,
    )
)
def test_each_layer_is_as_gdal_writes_it_alone(tmp_path_factory, steps):
    folder, last = tmp_path_factory.mktemp("layers"), {}
    for name, count, crs in steps:
        frame = points(count, crs) if crs else pd.DataFrame({"n": range(count)})
        save(frame, folder / "all.gpkg", name)
        last[name.lower()] = name, frame
    assert sizes(folder / "all.gpkg") == {name: len(frame) for name, frame in last.values()}
    for number, (name, frame) in enumerate(last.values()):
        save(frame, folder / f"{number}.gpkg", name)
        ours, alone = (pyogrio.read_info(folder / f"{stem}.gpkg", name) for stem in ("all", number))
        np.testing.assert_equal(ours, alone)
        if "geometry" in frame:
            within = pyogrio.read_dataframe(folder / "all.gpkg", name, bbox=(9.5, 0, 70.5, 99))
            assert sorted(within["n"]) == list(frame["n"][10:71])
    with connected(folder / "all.gpkg") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        columns = database.execute("SELECT table_name, srs_id FROM gpkg_geometry_columns")
        systems = dict(columns.fetchall())
        indexes = database.execute("SELECT 1 FROM sqlite_master WHERE sql LIKE '%USING rtree%'")
        assert len(indexes.fetchall()) == len(systems)
        for name, srs_id in systems.items():
            for (blob,) in database.execute(f"SELECT geom FROM [{name}]"):
                assert int.from_bytes(blob[4:8], "little") == srs_id


def test_an_added_layer_keeps_its_index_and_count_when_gdal_edits_it(file):
    save(points(2), file, "added")
    pyogrio.write_dataframe(points(9)[8:], file, layer="added", append=True)
    assert pyogrio.read_info(file, "added")["features"] == 3
    assert pyogrio.read_dataframe(file, "added", bbox=(7, 7, 9, 9))["n"].tolist() == [8]


@pytest.mark.parametrize("name", ["a.gpkg", "new.gpkg"])
def test_ten_runs_at_once_lose_nothing(file, samples, name):
    target, start = file.with_name(name), multiprocessing.get_context("fork").Barrier(10)
    before = sizes(target) if target.exists() else {}
    area = gpd.read_file(samples / "limburg_outline.gpkg")
    grids = {f"grid{number}": f"square:{3000 + 500 * number}" for number in range(10)}
    expected = {
        layer: len(geotools.make_grid(area=area, grid=g).table) for layer, g in grids.items()
    }

    def run(layer):
        commit = Staging._commit
        # All ten have their layer ready before any of them stores it.
        Staging._commit = lambda staging: (start.wait(120), commit(staging))
        geotools.make_grid(area=area, grid=grids[layer], output=f"{target}|layername={layer}")

    assert in_processes(*(lambda layer=layer: run(layer) for layer in grids)) == [0] * 10
    assert sizes(target) == before | expected
    assert not list(file.parent.glob(".*"))


def test_a_layer_that_another_run_has_added_meanwhile_is_not_replaced_unasked(file):
    with pytest.raises(InputError, match="gained a layer 'sites'"):
        save(points(9), file, "sites", overwrite=False)
    assert sizes(file) == {"sites": 3}


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_another_program_keeps_its_edits_from_before_and_after(file, journal):
    with connected(file) as other:
        other.execute(f"PRAGMA journal_mode = {journal}")
        other.execute("CREATE TABLE notes (note TEXT)")
        other.execute("INSERT INTO notes VALUES ('before')")
        save(points(2), file, "added")
        other.execute("INSERT INTO notes VALUES ('after')")
    with connected(file) as database:
        assert database.execute("SELECT * FROM notes").fetchall() == [("before",), ("after",)]
        assert database.execute("PRAGMA journal_mode").fetchall() == [(journal.lower(),)]
    assert sizes(file)["added"] == 2


def test_a_write_waits_for_another_program_and_else_changes_nothing(file, monkeypatch):
    with connected(file) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.5, other.commit).start()
        save(points(2), file, "added")
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(geopackage, "SECONDS_TO_WAIT", 0)
        steps = []
        with (
            pytest.raises(InputError, match="gpkg: database is locked"),
            Staging(last_step=lambda: steps.append("taken")) as staging,
        ):
            write("text", file.with_suffix(".json"), staging)
            write(points(5), file, staging)
    assert (sizes(file), steps) == ({"sites": 3, "added": 2}, [])
    assert list(file.parent.iterdir()) == [file]


def test_a_kill_in_mid_write_leaves_the_layers_as_they_were(file):
    def job():
        save(points(60_000), file, "sites", last_step=lambda: os.kill(os.getpid(), signal.SIGKILL))

    assert in_processes(job) == [-signal.SIGKILL]
    assert file.with_name("a.gpkg-wal").stat().st_size > 1_000_000
    assert sizes(file) == {"sites": 3}
    assert pyogrio.read_dataframe(file, bbox=(0, 0, 99, 99))["n"].tolist() == [0, 1, 2]
    save(points(2), file, "added")
    assert sizes(file) == {"sites": 3, "added": 2}


def test_the_journal_of_a_deleted_file_is_not_replayed(file):
    journal = file.with_name("a.gpkg-wal")
    with connected(file) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("DELETE FROM gpkg_contents")
        left_behind = journal.read_bytes()
    file.unlink()
    journal.write_bytes(left_behind)
    save(points(2), file, "new")
    assert not journal.exists()
    assert sizes(file) == {"new": 2}


def test_a_disk_without_hard_links(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    save(points(2), tmp_path / "a.gpkg", "first")
    save(points(3), tmp_path / "a.gpkg", "second")
    assert sizes(tmp_path / "a.gpkg") == {"first": 2, "second": 3}


def test_a_raster_of_the_same_name_is_kept(file):
    with connected(file) as database:
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('dem', 'tiles')"
        )
    with pytest.raises(InputError, match="is a raster"):
        save(points(2), file, "dem")


def test_ctrl_c_while_gdal_writes_is_one_line(file, samples, command, monkeypatch):
    def frames():
        yield points(5)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(outputs, "_content", lambda *_: Pieces(frames))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        words = ["make-grid", "--area", samples / "limburg_outline.gpkg", "--grid", "eea10km"]
        ended = command(*words, "--output", f"{file}|layername=new")
        assert ended == (130, "", "geotools: Interrupted.\n")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert sizes(file) == {"sites": 3}
    assert list(file.parent.iterdir()) == [file]
