"""Open files, compressed or not, without letting a small archive fill the memory."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from geotools.core.errors import InputError, listing

# Real tables shrink 5 to 30 times. Small archives may shrink by any factor.
MAX_EXPANSION = 200
SMALL_BYTES = 100 * 2**20
ARCHIVES = (".zip", ".tar")
# Below 32 MB the C library reuses freed memory, which halves the cost of reading.
CHUNK_BYTES = 24 * 2**20


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file. Nothing is ever extracted, so a member's name cannot lead outside it."""
    with _reading(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{path.name} is locked with a password. Unpack it first.")
        # zipfile stops at a member's declared size, so that size can be trusted.
        _check_expansion(path, sum(member.file_size for member in members), path.stat().st_size)
        yield archive


def member_names(path: Path) -> list[str]:
    """Return the files in a zip or tar file, without links or the hidden files that macOS adds."""
    if path.suffix.lower() == ".tar":
        with _reading(path), tarfile.open(path, "r:") as tar:
            names = [member.name for member in tar if member.isfile() and not member.issparse()]
    else:
        with open_archive(path) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
    return [name for name in names if not PurePosixPath(name).name.startswith(".")]


def read_chunks(path: Path, member: str | None = None, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """Yield the bytes of what ``open_bytes`` opens."""
    with open_bytes(path, member) as file:
        yield from iter(lambda: file.read(size), b"")


@contextmanager
def open_bytes(path: Path, member: str | None = None) -> Iterator[Any]:
    """Open a file, or one member of a zip or tar file. Either may be gzipped."""
    with _reading(path), _opened(path, member) as file:
        is_packed = (member or path.name).lower().endswith(".gz")
        yield io.BufferedReader(_Unpacked(file, path)) if is_packed else file


class _Unpacked(io.RawIOBase):
    """A gzip file does not declare its size, so its expansion is checked as it is read."""

    def __init__(self, packed: IO[bytes], path: Path) -> None:
        self._packed, self._path, self._size = packed, path, path.stat().st_size
        self._unpacked = gzip.GzipFile(fileobj=packed, mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        _check_expansion(self._path, self._unpacked.tell(), min(self._packed.tell(), self._size))
        return count


@contextmanager
def _opened(path: Path, member: str | None) -> Iterator[Any]:
    if member is None:
        with path.open("rb") as file:
            yield file
    elif member not in (names := member_names(path)):
        raise InputError(f"{path.name} holds no {member!r}; it holds {listing(names)}.")
    elif path.suffix.lower() == ".tar":
        with tarfile.open(path, "r:") as tar:
            yield tar.extractfile(member)
    else:
        with open_archive(path) as archive, archive.open(member) as zipped:
            yield zipped


def _check_expansion(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(SMALL_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{path.name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path.name} is damaged, cut short, or no {path.suffix} file ({error}). "
            "Download or save it again."
        ) from None
    except NotImplementedError as error:
        raise InputError(f"{path.name} cannot be unpacked ({error}). Unpack it first.") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
