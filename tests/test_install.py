"""Installed away from the checkout, the product runs its demo."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from geotools.doors.samples import examples

ROOT = Path(__file__).parents[1]


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installation(source, tmp_path):
    uv, project = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "project"
    shutil.copytree(ROOT / "geotools", project / "geotools")
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        run(*uv, "build", "--wheel", cwd=project)
        [requirement] = (project / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in ["init"], ["add", "."], [*identity, "commit", "-m", "Test"]:
            run("git", *words, cwd=project)
        requirement = f"geotools-eco @ git+{project.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*uv, "pip", "install", "--python", "env", requirement, cwd=tmp_path)
    shutil.rmtree(project)

    # The code is the same from either source, so one runs every example and the other the atlas.
    only = None if source == "wheel" else "atlas"
    chosen = ["--only", only] if only else []
    printed = run(tmp_path / "env/bin/geotools", "demo", "demo", *chosen, cwd=tmp_path)
    assert next((tmp_path / "env").rglob("geotools/__init__.pyi")).with_name("py.typed").exists()
    assert str(tmp_path / "demo/results/atlas.html") in printed
    for example in examples(only):
        assert Path(example.given(tmp_path / "demo")["output"]).stat().st_size > 0
