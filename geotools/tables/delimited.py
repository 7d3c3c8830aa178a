"""Stream delimited text as tables, a block of lines at a time."""

import csv
import io
import itertools
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from geotools.core.errors import InputError
from geotools.tables.archives import CHUNK_BYTES, read_chunks
from geotools.tables.block_parser import BlockParser
from geotools.tables.decoding import as_utf8, decoded
from geotools.tables.dialects import MAX_LINE_BYTES, Dialect, sniff
from geotools.tables.headers import positions_of
from geotools.tables.table import Table

Item = TypeVar("Item")

_SAMPLE_BYTES = 2**20


def sniff_file(path: Path, member: str | None = None) -> Dialect:
    """Return the dialect of a text file, or of a member of a zip file."""
    name = _name(path, member)
    head = next(_blocks(path, member, None, _SAMPLE_BYTES), b"")
    if b"\0" in head[:200].partition(b"\n")[0]:
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    try:
        return sniff(decoded(head, name).replace("\r\n", "\n").replace("\r", "\n"), name)
    except csv.Error as error:
        raise InputError(f"{name} is not a text table ({error}).") from None


def read_delimited(
    path: Path,
    columns: Collection[str] | None = None,
    member: str | None = None,
    dialect: Dialect | None = None,
    early: Collection[str] = (),
) -> Iterator[Table]:
    """Yield one or more batches of a text file, or of a member of a zip file.

    Without a ``dialect``, the file's first lines give it. Rows are numbered on across batches.
    ``early`` is as in ``read_batches``.
    """
    dialect = dialect or sniff_file(path, member)
    positions = positions_of(dialect.names, columns), positions_of(dialect.names, early)
    parser = BlockParser(dialect, *positions, _name(path, member))
    # Few columns make a small table of a block, and each table has a fixed cost.
    size = 2 * CHUNK_BYTES if early else CHUNK_BYTES
    blocks = _below_header(_blocks(path, member, dialect.encoding, size), dialect.skip)
    yield from _one_ahead(map(parser.parse, _one_ahead(blocks)))
    parser.finish()


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, making the next in a thread. Reading, parsing and use then overlap."""
    thread = ThreadPoolExecutor(1)
    try:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
    finally:
        # After an error the garbage collector may get here, in any thread, where a wait deadlocks.
        thread.shutdown(wait=False)


def _name(path: Path, member: str | None) -> str:
    return path.name if member is None else f"{member} in {path.name}"


def _blocks(path: Path, member: str | None, encoding: str | None, size: int) -> Iterator[bytes]:
    """Yield UTF-8 in whole lines. Only the file's last line may lack its line feed."""
    name = _name(path, member)
    rest = b""
    for chunk in as_utf8(read_chunks(path, member, size), name, encoding):
        text = rest + chunk
        if b"\n" not in text:
            text = text.replace(b"\r", b"\n")  # As Excel for Mac ends its lines.
        end = text.rfind(b"\n") + 1
        rest = text[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB, the limit.")
        if len(chunk) < size // 4:
            end, rest = len(text), b""  # Only the last chunk is this short.
        if end:
            yield text[:end]
    if rest:
        yield rest


def _below_header(blocks: Iterator[bytes], skip: int) -> Iterator[bytes]:
    first = io.BytesIO(next(blocks, b""))
    for _ in range(skip):
        if not first.readline():
            break
    return itertools.chain([first.read()], blocks)
