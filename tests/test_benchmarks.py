"""The benchmarks leave no tool out, and the table of targets can say that one is missed."""

import json
from importlib import import_module

import pytest

from benchmarks import harness
from benchmarks.doors import exponents
from benchmarks.table import target_row
from benchmarks.targets import faster, memory, race
from geotools.declare.tool import TOOLS
from geotools.doors.subjects import subjects


def test_every_tool_is_measured_once():
    workloads = [import_module(f"geotools.{name}.workload") for name in subjects()]
    assert sorted(run.tool for workload in workloads for run in workload.RUNS) == sorted(TOOLS)


def test_exponents_see_through_the_memory_of_starting():
    sizes = {
        size: {"python_seconds": 3 * scale, "megabytes": 200 + 50 * scale**2}
        for size, scale in {"small": 0.1, "usual": 1, "tenfold": 10}.items()
    }
    assert list(exponents(sizes).values()) == pytest.approx([1, 2], abs=0.01)


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        (faster("", "", "run.ratio", 4), "met"),
        (faster("", "", "run.ratio", 6), "**SHORTFALL**"),
        (memory("", "run", 2), "met"),
        (memory("", "run", 1), "**SHORTFALL**"),
        (race("", "", "run", 4), "**SHORTFALL**"),
        (faster("", "", "absent.ratio", 4), "not measured"),
    ],
)
def test_a_verdict_follows_from_the_result(target, verdict, tmp_path, monkeypatch):
    result = {"ratio": 5, "peer": "bam", "ours_within_2_percent": False, "megabytes": 1500}
    (tmp_path / "run.json").write_text(json.dumps(result))
    monkeypatch.setattr(harness, "RESULTS", tmp_path)
    assert verdict in target_row(target)
