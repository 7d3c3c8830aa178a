"""What a path stands for: a file, a layer within it, and the companions beside it."""

import os
from pathlib import Path

_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".columns.csv")
# Statistics, overviews and journals, which describe one version of a file only.
_APPENDED = {".tif": (".aux.xml", ".ovr"), ".gpkg": ("-wal", "-shm", "-journal")}
_CAMTRAP_TABLES = ("deployments.csv", "media.csv", "observations.csv")


def split_layer(path: Path) -> tuple[Path, str | None]:
    """Split ``file.gpkg|layername=name`` into the file and the layer's name."""
    file, _, layer = str(path).partition("|layername=")
    return Path(file), layer or None


def exists(path: str | Path) -> bool:
    """As ``Path.exists``, which raises if an option's text is too long for a file's name."""
    return os.path.exists(path)  # noqa: PTH110


def companions(file: Path) -> list[Path]:
    """Return the files that belong to a file, whether or not they exist."""
    suffix = file.suffix.lower()
    if suffix in (".shp", ".dbf"):
        return [file.with_suffix(part) for part in _SHAPEFILE_PARTS if part != suffix]
    return [file.with_name(file.name + ending) for ending in _APPENDED.get(suffix, ())]


def would_replace(target: Path, other: Path) -> bool:
    """Say whether writing a target touches what another path stands for, under any of its names."""
    file, other = split_layer(target)[0], split_layer(other)[0]
    written = [file, *companions(file)]
    if other.is_dir():
        # Only a file that is there already can be part of the input.
        return any(
            path.exists() and path.resolve().is_relative_to(other.resolve()) for path in written
        )
    kept = [other, *companions(other)]
    if other.name == "datapackage.json":
        kept += [other.with_name(name) for name in _CAMTRAP_TABLES]
    return any(_same(one, another) for one in written for another in kept)


def _same(one: Path, another: Path) -> bool:
    if one.exists() and another.exists():
        return one.samefile(another)
    return one.resolve() == another.resolve()
