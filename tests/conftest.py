import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from geotools.doors.cli import main
from tests.example_runs import example_runs  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """Under GEOTOOLS_NO_SKIPS, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("GEOTOOLS_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("Tests were skipped, and GEOTOOLS_NO_SKIPS forbids that.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    """The folder of real data and expected values."""
    folder = os.environ.get("GEOTOOLS_TEST_DATA")
    if not folder:
        pytest.skip("GEOTOOLS_TEST_DATA does not name the folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "sample_data"


@pytest.fixture
def command(capsys):
    """Run the command line in this process; return its exit status, output and messages."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return status, captured.out, captured.err

    return run
