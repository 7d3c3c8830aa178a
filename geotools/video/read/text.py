"""A text file that is no table, line by line and in any of the usual encodings."""

import io
from collections.abc import Iterator
from pathlib import Path

from geotools.tables.decoding import text_chunks

# Small, since a folder may hold thousands of files and the first lines tell their format.
CHUNK_BYTES = 1 << 20
_OPENING = 20_000


def first_lines(path: Path) -> list[str]:
    """Return the lines with which a file opens. The last may be cut short."""
    return next(text_chunks(path, size=CHUNK_BYTES), "")[:_OPENING].splitlines()


def text_lines(path: Path) -> Iterator[str]:
    """Yield a file's lines, whatever ends them."""
    unfinished = ""
    for chunk in text_chunks(path, size=CHUNK_BYTES):
        *lines, unfinished = io.StringIO(unfinished + chunk, newline=None)
        yield from lines
    if unfinished:
        yield unfinished
