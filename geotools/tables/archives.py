"""Open files, compressed or not, without letting a small archive fill the memory."""

import gzip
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
    """Yield the bytes of a file, or of one member of a zip or tar file. Either may be gzipped."""
    with _reading(path), _opened(path, member) as file:
        if not (member or path.name).lower().endswith(".gz"):
            yield from _chunks(file, size, looks_ahead=member is None)
            return
        with gzip.open(file) as unpacked:
            for chunk in _chunks(unpacked, size):
                _check_expansion(path, unpacked.tell(), min(file.tell(), path.stat().st_size))
                yield chunk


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


def _chunks(
    file: IO[bytes] | gzip.GzipFile, size: int, looks_ahead: bool = False
) -> Iterator[bytes]:
    """Yield chunks that end with a line, so that none ends in half a UTF-8 character."""
    while chunk := file.read(_to_line_end(file, size) if looks_ahead else size):
        end = bytearray(b"" if chunk.endswith(b"\n") else file.readline(size))
        # Only a very long line is cut, and then after an ASCII byte.
        while end[-1:] >= b"\x80" and len(end) < size + 4096 and (byte := file.read(1)):
            end += byte
        chunk += end
        # A line feed of UTF-16 has a second byte.
        yield chunk + file.read(1) if len(chunk) % 2 and b"\0" in chunk[-4:] else chunk


def _to_line_end(file: IO[bytes] | gzip.GzipFile, size: int) -> int:
    """Round a size up to a line's end. One read then gives the chunk, which saves copying it."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline(size))
    file.seek(start)
    return size + rest * (rest < size)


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
