"""Cut a few columns out of unquoted lines, and keep the lines to parse some of them later.

For a few columns of many this takes half the time of a full parse.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from geotools.core.threads import in_threads

# So much text, and the places of its separators, stay in the processor's cache.
_SLICE_BYTES = 2**20


class Lines:
    """A block's lines, given the place after each."""

    def __init__(self, block: bytes, ends: NDArray[np.int64]) -> None:
        self._lines = _spans(pa.py_buffer(block), np.r_[0, ends])

    def at(self, numbers: NDArray[np.intp]) -> bytes:
        """Return these lines as one block."""
        return self._lines.take(numbers).buffers()[2].to_pybytes()


def cut(
    block: bytes, separator: str, width: int, columns: list[int]
) -> tuple[pa.Table, Lines] | None:
    r"""Return these ascending columns and the lines, or None unless each line has ``width`` cells.

    >>> cells, lines = cut(b"a,b,c\nd,e,\n", ",", 3, [0, 2])
    >>> cells.to_pydict(), lines.at(np.array([1]))
    ({'0': ['a', 'd'], '2': ['c', None]}, b'd,e,\n')
    """
    if not block.endswith(b"\n"):
        return None
    stops = [0]
    while stops[-1] < len(block):
        stops.append(block.find(b"\n", stops[-1] + _SLICE_BYTES) + 1 or len(block))

    def cut_slice(span: tuple[int, int]) -> tuple[list[pa.Array], NDArray[np.int64]] | None:
        start, stop = span
        if block.find(b"\r", start, stop) >= 0:
            return None
        text = np.frombuffer(block, np.uint8, stop - start, start)
        ends = _cell_ends(text, ord(separator), width)
        return None if ends is None else (_cells(text, ends, columns), start + ends[:, -1] + 1)

    parts = in_threads(cut_slice, list(pairwise(stops)))
    if not all(parts):
        return None
    slices, line_ends = zip(*filter(None, parts), strict=True)
    try:
        cells = [_as_text(chunks) for chunks in zip(*slices, strict=True)]
    except pa.ArrowInvalid:
        return None
    return pa.table(cells, list(map(str, columns))), Lines(block, np.concatenate(line_ends))


def _cell_ends(text: NDArray[np.uint8], separator: int, width: int) -> NDArray[np.int64] | None:
    """Return the place of the separator or line feed after each cell, by line and column."""
    marks = text == ord("\n")
    lines = np.count_nonzero(marks)
    marks |= text == separator
    ends = np.flatnonzero(marks)
    if len(ends) != lines * width or (text[ends[width - 1 :: width]] != ord("\n")).any():
        return None
    return ends.reshape(lines, width)


def _cells(text: NDArray[np.uint8], ends: NDArray[np.int64], columns: list[int]) -> list[pa.Array]:
    """Copy the columns out of an array in which cells alternate with the text between them."""
    edges = ends.take([edge for column in columns for edge in (column - 1, column)], axis=1)
    edges[:, ::2] += 1
    if columns[0] == 0:
        edges[:, 0] = np.r_[0, ends[:-1, -1] + 1]
    by_column = np.arange(0, edges.size, 2).reshape(len(ends), -1).T.ravel()
    cells = _spans(pa.py_buffer(text), edges).take(by_column)
    return [cells.slice(first, len(ends)) for first in range(0, len(cells), len(ends))]


def _as_text(chunks: Sequence[pa.Array]) -> pa.Array:
    """Join chunks of bytes as text that is missing where empty. Raises unless they are UTF-8."""
    cells = pa.concat_arrays(chunks)
    _, edges, text = cells.buffers()
    is_filled = np.diff(np.frombuffer(edges, np.int64, len(cells) + 1)) > 0
    validity = pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    column = pa.Array.from_buffers(pa.large_string(), len(cells), [validity, edges, text])
    column.validate(full=not text.to_pybytes().isascii())
    return column


def _spans(text: pa.Buffer, edges: NDArray[np.int64]) -> pa.Array:
    """Return the bytes between each two edges, without a copy."""
    buffers = [None, pa.py_buffer(edges), text]
    return pa.Array.from_buffers(pa.large_binary(), edges.size - 1, buffers)
