"""The worker's side of the exchange. These tests need no QGIS."""

import json
import subprocess
import sys

from geotools.doors.worker import FORMAT

START = "import sys; from geotools.doors.worker import main; sys.exit(main())"


def ask(job, version=FORMAT, **arguments):
    """Return the worker's exit status and its answers."""
    request = json.dumps({"format": version, "job": job, "arguments": arguments}, default=str)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", START], **pipes) as worker:
        print(request, file=worker.stdin, flush=True)
        answers = [json.loads(line) for line in worker.stdout]
        return worker.wait(), answers


def test_a_run_tells_of_its_progress_and_ends_with_a_result(samples, tmp_path):
    options = {
        "features": samples / "moss_survey.csv",
        "raster": samples / "land_use.tif",
        "output": tmp_path / "cover.csv",
    }
    status, answers = ask("tool", name="landcover", options=options)
    assert (status, answers[-1]) == (0, {"kind": "result", "value": None})
    last_progress = [answer for answer in answers if answer["kind"] == "progress"][-1]
    assert last_progress["done"] == last_progress["total"]
    assert options["output"].exists()


def test_bad_input_is_one_plain_message():
    status, [answer] = ask("tool", name="make_grid", options={"grid": "eea1km"})
    assert (status, answer["kind"]) == (2, "error")
    assert answer["text"].startswith("make-grid needs --area.")


def test_another_format_is_refused():
    status, [answer] = ask("tool", FORMAT + 1)
    assert status == 2
    assert "differ in version" in answer["text"]


def test_the_check_names_a_package_that_is_too_old():
    status, [answer] = ask("check", requirements=["numpy>=2", "pandas>=999"])
    assert status == 2
    assert "lacks pandas>=999" in answer["text"]
