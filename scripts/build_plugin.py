"""Build the QGIS plugin's ZIP, with the standard library alone.

Usage: python scripts/build_plugin.py [ZIP]
"""

import json
import sys
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = "geotools_eco"
_COPIED = {"plugin": "", "qgis_metadata": "", "geotools": "library/geotools/"}


def build(target: Path) -> Path:
    """Write the ZIP. The same sources give the same bytes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted((dict(_copied_files()) | _generated_files()).items()):
            entry = zipfile.ZipInfo(f"{FOLDER}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def _copied_files() -> Iterator[tuple[str, bytes]]:
    yield "LICENSE", (ROOT / "LICENSE").read_bytes()
    for source, destination in _COPIED.items():
        for file in (ROOT / source).rglob("*"):
            relative = file.relative_to(ROOT / source)
            hidden = any(part.startswith((".", "__pycache__")) for part in relative.parts)
            if file.is_file() and not hidden:
                yield destination + relative.as_posix(), file.read_bytes()


def _generated_files() -> dict[str, bytes]:
    from geotools import __version__
    from geotools.doors.catalogue import catalogue

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    metadata = (ROOT / "qgis_metadata" / "metadata.txt").read_text(encoding="utf-8")
    texts = {
        "catalogue.json": json.dumps(catalogue(), indent=1),
        "requirements.txt": "\n".join(project["dependencies"]),
        "metadata.txt": f"{metadata}version={__version__}",
    }
    return {name: f"{text}\n".encode() for name, text in texts.items()}


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist" / f"{FOLDER}.zip"))
