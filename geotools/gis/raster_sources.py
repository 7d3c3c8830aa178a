"""Refuse a raster file that would have GDAL fetch its pixels from a server."""

import re
from collections.abc import Iterator
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from geotools.core.errors import InputError
from geotools.tables.archives import read_chunks
from geotools.tables.decoding import read_text

_HEAD_BYTES = 4096
_SERVICE = re.compile(
    rb"<(GDAL_WM|WCS_GDAL|\w*:?\w*Capabilities|TileMap|GDALTileIndex)|stac_version"
)
# An address, a description in place of a name, or a driver's prefix other than a container's.
_REMOTE = re.compile(r"://|<|/vsi(?!zip/|gzip/|tar/)|^(?!NETCDF|HDF|GPKG)\w{2,}:", re.IGNORECASE)


def require_local(path: Path) -> None:
    """Follow a VRT to all its sources, before GDAL does so."""
    waiting, seen = [path], set()
    while waiting:
        file = waiting.pop()
        if not file.is_file() or file.resolve() in seen:
            continue
        seen.add(file.resolve())
        head = next(read_chunks(file, None, _HEAD_BYTES), b"").partition(b"\0")[0]
        if _SERVICE.search(head):
            raise _remote(path, f"the service in {file.name}")
        for source in _sources(file) if b"<VRTDataset" in head else ():
            if _REMOTE.search(source):
                raise _remote(path, repr(source[:80]))
            waiting += [file.parent / source, Path(source)]


def _sources(vrt: Path) -> Iterator[str]:
    try:
        root = ElementTree.fromstring(read_text(vrt))
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise InputError(f"{vrt.name} is no valid VRT ({error}). Build it again.") from None
    for element in root.iter():
        for name, text in [(element.tag, element.text or ""), *element.items()]:
            if name.lower().endswith(("sourcefilename", "sourcedataset")):
                yield text.strip()


def _remote(path: Path, source: str) -> InputError:
    return InputError(
        f"{path.name} takes its pixels from {source}, which is not a file on this computer. "
        "Download the part that you need, and give that."
    )
