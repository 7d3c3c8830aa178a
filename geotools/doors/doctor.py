"""``geotools doctor``: what a bug report needs to know of this installation."""

import platform
import re
import sys
from importlib import metadata

from geotools.core.errors import InputError
from geotools.core.version import __version__


def versions() -> str:
    """Return the versions in use."""
    lines = [
        f"geotools {__version__}",
        f"Python {platform.python_version()} at {sys.executable}",
        platform.platform(),
    ]
    for requirement in metadata.requires("geotools-eco") or []:
        if "extra ==" not in requirement:
            name = re.split(r"[^\w-]", requirement)[0]
            lines.append(f"{name} {_version(name)}")
    lines.append(f"distributed {_version('distributed')} (optional, for --scheduler)")
    return "\n".join(lines)


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "is not installed"


def health() -> str:
    """Say that GDAL and PROJ find their data, or raise ``InputError``."""
    try:
        import pyproj
        import rasterio

        pyproj.CRS.from_epsg(3035)
        rasterio.CRS.from_epsg(3035)
    except Exception as error:
        raise InputError(
            f"GDAL or PROJ is broken: {error}. Unset PROJ_DATA and PROJ_LIB, or install again."
        ) from error
    return f"GDAL {rasterio.__gdal_version__} and PROJ {pyproj.proj_version_str} find their data."
