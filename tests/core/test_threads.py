"""Threads change no result, and end when their work is no longer wanted."""

import os
import subprocess
import sys
from concurrent.futures import CancelledError
from itertools import count

import pytest

from geotools.core.progress import track
from geotools.core.threads import meanwhile
from geotools.species import workload


def test_work_on_the_side_ends_when_the_main_work_fails():
    def endless():
        for _ in track(count(), "Counting"):
            pass

    with pytest.raises(KeyboardInterrupt), meanwhile(endless) as side:
        raise KeyboardInterrupt
    assert side.cancelled() or isinstance(side.exception(), CancelledError)


def test_the_number_of_blas_threads_changes_no_digit(tmp_path):
    workload.scheme(20_000, 80, 1000, 15).to_csv(tmp_path / "records.csv", index=False)
    words = [sys.executable, "-m", "geotools", "species-maps", "--grid", "bng1km", "--quiet"]
    words += ["--records", tmp_path / "records.csv"]
    one, two = (
        subprocess.check_output(words, env=os.environ | {"OPENBLAS_NUM_THREADS": threads})
        for threads in "12"
    )
    assert b"total_richness" in one
    assert one == two
