"""Read a JSON file, with plain messages and a limit on nesting."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from geotools.core.errors import InputError
from geotools.tables.decoding import read_text

MAX_NESTING = 100
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def read_json(path: Path, member: str | None = None) -> Any:
    """Return the content of a JSON file, which may be gzipped or a member of a zip file."""
    text = read_text(path, member)
    if _nesting(text) > MAX_NESTING:
        raise InputError(f"{path.name} is nested more than {MAX_NESTING} deep, which is the limit.")
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(
            f"{path.name} is cut short or is not valid JSON ({error}). Export it again."
        ) from None


def _nesting(text: str) -> int:
    """Return the greatest depth of brackets outside strings.

    >>> _nesting('[{"a": "[[["}, []]')
    2
    """
    unescaped = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opening = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(2 * opening.astype(np.int8) - 1, dtype=np.int32).max(initial=0))
