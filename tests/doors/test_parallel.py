"""Work that splits gives one result on one core, on two, and on a cluster that loses a worker."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import geotools
from geotools.core.progress import listening
from geotools.observers.simulation import simulate_birders
from geotools.richness.landscapes import appeal, landscape

SIMULATION = {"videos": 120, "fps": [1, 30], "discard": [0, 0.9]}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback."""
    dask, address_file = str(Path(sys.executable).with_name("dask")), tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--scheduler-file", address_file, "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *2 * [["worker", "--nthreads", "1", "--no-nanny"]]]
    processes = [subprocess.Popen([dask, *words, *shared], cwd=tmp_path) for words in commands]
    try:
        with Client(scheduler_file=address_file, set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def on_one_core():
    return geotools.video_simulate(**SIMULATION).table


def test_jobs_do_not_change_the_result(on_one_core):
    pd.testing.assert_frame_equal(geotools.video_simulate(**SIMULATION, jobs=2).table, on_one_core)


def assert_split_and_unchanged(label, tool, **options):
    labels = set()
    with listening(lambda label, done, total: labels.add(label)):
        shared = tool(**options, jobs=2)
    alone = tool(**options)
    assert label in labels
    pd.testing.assert_frame_equal(shared.table, alone.table)
    assert shared.summary | {"parameters": {}} == alone.summary | {"parameters": {}}


def test_regions_are_shared_out():
    lists = simulate_birders(1500, 40, seed=1).checklists.assign(half=lambda rows: rows.index % 2)
    assert_split_and_unchanged(
        "Regions", geotools.observer_skill, checklists=lists, region_field="half"
    )


def test_folds_are_shared_out():
    rng = np.random.default_rng(1)
    cells = landscape(rng, 15).assign(visits=lambda cells: rng.poisson(400 * appeal(cells)))
    assert_split_and_unchanged(
        "Testing on hidden places", geotools.lgcp, cells=cells, count="visits", folds=2
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_result(cluster, on_one_core):
    client, worker = cluster
    progress_at_kill = []

    def kill_in_mid_run(label, done, total):
        if done and not progress_at_kill:
            progress_at_kill.append(done / total)
            worker.kill()

    with listening(kill_in_mid_run):
        table = geotools.video_simulate(**SIMULATION, scheduler=client.scheduler.address).table
    assert progress_at_kill[0] < 0.5
    assert len(client.nthreads()) == 1
    pd.testing.assert_frame_equal(table, on_one_core)
