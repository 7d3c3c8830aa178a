"""Stream delimited text as tables, a block of lines at a time."""

import csv
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from geotools.core.errors import InputError
from geotools.tables.archives import CHUNK_BYTES
from geotools.tables.block_parser import BlockParser
from geotools.tables.decoding import encoding_of, open_text
from geotools.tables.dialects import MAX_LINE_BYTES, Dialect, sniff
from geotools.tables.headers import positions_of
from geotools.tables.table import Table

Item = TypeVar("Item")

_SAMPLE_BYTES = 2**20


def sniff_file(path: Path, member: str | None = None) -> Dialect:
    """Return the dialect of a text file, or of a member of a zip file."""
    name, encoding = _name(path, member), encoding_of(path, member)
    head = next(_blocks(path, member, encoding, _SAMPLE_BYTES), "")
    if "\0" in head[:200].partition("\n")[0]:
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    try:
        dialect = sniff(head.replace("\r\n", "\n").replace("\r", "\n"), name)
        return replace(dialect, encoding=encoding)
    except csv.Error as error:
        raise InputError(f"{name} is not a text table ({error}).") from None


def read_delimited(
    path: Path,
    columns: Collection[str] | None = None,
    member: str | None = None,
    dialect: Dialect | None = None,
) -> Iterator[Table]:
    """Yield one or more batches of a text file, or of a member of a zip file.

    Without a ``dialect``, the file's first lines give it. Rows are numbered on across batches.
    """
    dialect = dialect or sniff_file(path, member)
    parser = BlockParser(dialect, positions_of(dialect.names, columns), _name(path, member))
    blocks = map(str.encode, _blocks(path, member, dialect.encoding, CHUNK_BYTES, dialect.skip))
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


def _blocks(
    path: Path, member: str | None, encoding: str | None, size: int, skip: int = 0
) -> Iterator[str]:
    """Yield one or more blocks of whole lines. Only the file's last line may lack its line feed."""
    with open_text(path, member, encoding) as text:

        def rest_of_line() -> str:
            if len(line := text.readline(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
                name, limit = _name(path, member), MAX_LINE_BYTES >> 20
                raise InputError(f"{name} has a line of over {limit} MB, the limit.")
            return line

        for _ in range(skip):
            if not rest_of_line():
                break
        block = text.read(size)
        while True:
            block += rest_of_line()
            if "\n" not in block:
                block = block.replace("\r", "\n")  # As Excel for Mac ends its lines.
            # Among line feeds, a lone carriage return is part of a comment.
            while block.endswith("\r") and (more := rest_of_line()):
                block += more
            yield block
            if not (block := text.read(size)):
                return
