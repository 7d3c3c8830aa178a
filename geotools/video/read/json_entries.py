"""A JSON file that is too large to load, whose long list comes one entry at a time."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from geotools.core.errors import InputError
from geotools.tables.decoding import text_chunks
from geotools.tables.json_files import MAX_NESTING

# The key of a file that is one bare list.
BARE = ""
_CHUNK_BYTES = 1 << 16
# Python writes a missing number so, though JSON has no such word.
_NAN = re.compile(rb"(?<=[:,\[ ])NaN(?=\s*[,\]}])")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = np.array([(code in b"[{") - (code in b"]}") for code in range(256)])


def entries(path: Path, key: str) -> Iterator[Any]:
    """Yield each entry of the list under an outer key."""
    with _parsing(path) as file:
        yield from ijson.items(file, f"{key}.item".lstrip("."), use_float=True)


def outer_keys(path: Path) -> Iterator[str]:
    """Yield the outer keys in their order, reading no further than is asked for."""
    with _parsing(path) as file:
        for prefix, event, key in ijson.parse(file, use_float=True):
            if not prefix and event in ("map_key", "start_array"):
                yield key or BARE


def outer_values(path: Path, without: Collection[str]) -> dict[str, Any]:
    """Return the outer keys with their values, but for the long lists, which come back empty."""
    builder = ijson.ObjectBuilder()
    with _parsing(path) as file:
        events = ijson.parse(file, use_float=True)
        for prefix, event, value in events:
            builder.event(event, value)
            # The search uses up the list's events without a step of Python for each.
            if event == "start_array" and prefix in (*without, BARE):
                _ = (prefix, "end_array", None) in events
                builder.event("end_array", None)
    return builder.value if isinstance(builder.value, dict) else {BARE: builder.value}


def is_bare(path: Path) -> bool:
    return next(outer_keys(path), None) == BARE


@contextmanager
def _parsing(path: Path) -> Iterator[Any]:
    try:
        yield ijson.from_iter(_shallow(path))
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:80]
        raise InputError(
            f"{path.name} is truncated or is not valid JSON ({cause}). Copy or export it again."
        ) from None


def _shallow(path: Path) -> Iterator[bytes]:
    """Yield a file as UTF-8, unless it nests so deep that ijson's paths would fill the memory."""
    depth, quoted, escape = 0, False, b""
    for text in filter(None, text_chunks(path, size=_CHUNK_BYTES)):
        chunk = text.encode()
        unescaped = (escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" * unescaped.endswith(b"\\")
        marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
        inside = np.logical_xor.accumulate(np.append(quoted, marks == ord('"')))
        depths = np.cumsum(np.append(depth, _STEP[marks] * ~inside[1:]))
        if depths.max() > MAX_NESTING:
            raise InputError(f"{path.name} nests too deep: the limit is {MAX_NESTING} levels.")
        depth, quoted = depths[-1], inside[-1]
        yield _NAN.sub(b"null", chunk) if b"NaN" in chunk else chunk
