"""Walk a JSON file that is too large to load: its outer lists come one entry at a time.

The standard library decodes each entry. Only the outer brackets and commas are read here.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError
from geotools.tables.decoding import text_chunks
from geotools.video.read.text import CHUNK_BYTES

# An entry is one image or video. This many characters hold some two million boxes.
LARGEST_ENTRY = 1 << 28
# A number or word that the end of the buffer cuts short fails, or ends, this close to that end.
_LONGEST_TOKEN = 64
_NEXT_MARK = re.compile(r"[^ \t\n\r]")
_DECODER = json.JSONDecoder()


def stream_json(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each outer key with its value, or once for each entry if the value is a list.

    A bare list has the key "". An empty list yields nothing.
    """
    cursor = _Cursor(text_chunks(path, size=CHUNK_BYTES), path.name)
    if cursor.peek() == "[":
        yield from (("", cursor.value()) for _ in cursor.members("[", "]"))
    else:
        for _ in cursor.members("{", "}"):
            key = str(cursor.value())
            cursor.take(":")
            if cursor.peek() == "[":
                yield from ((key, cursor.value()) for _ in cursor.members("[", "]"))
            else:
                yield key, cursor.value()
    if cursor.peek():
        raise cursor.broken("more text follows its end", cursor.position)


class _Cursor:
    def __init__(self, chunks: Iterator[str], name: str) -> None:
        self.position = 0
        self._chunks, self._name = chunks, name
        self._text = ""
        self._lines_before = 0

    def peek(self) -> str:
        """Move to the next character that is not a space and return it; "" at the end."""
        while not (mark := _NEXT_MARK.search(self._text, self.position)):
            self.position = len(self._text)
            if not self._read_on():
                return ""
        self.position = mark.start()
        return mark[0]

    def take(self, marks: str) -> str:
        mark = self.peek()
        if not mark:
            raise self._cut_short()
        if mark not in marks:
            raise self.broken(f"expecting {' or '.join(map(repr, marks))}", self.position)
        self.position += 1
        return mark

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each member of a list or object, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.position)
            except json.JSONDecodeError as error:
                if not (self._near_end(error.pos) or error.msg.startswith("Unterminated string")):
                    raise self.broken(error.msg, error.pos) from None
                if not self._read_on():
                    raise self._cut_short() from None
            except (RecursionError, ValueError):
                raise self.broken(
                    "it nests too deep, or a number is endless", self.position
                ) from None
            else:
                if not (self._near_end(end) and self._read_on()):
                    self.position = end
                    return value

    def broken(self, cause: str, position: int) -> InputError:
        line = self._lines_before + self._text.count("\n", 0, position) + 1
        return InputError(
            f"{self._name}, line {line:,}, is not valid JSON: {cause}. Export the file again."
        )

    def _cut_short(self) -> InputError:
        return InputError(
            f"{self._name} is truncated or broken at its end: its JSON stops before it is "
            "complete. Copy or export the file again."
        )

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _read_on(self) -> bool:
        unread = len(self._text) - self.position
        if unread >= LARGEST_ENTRY:
            raise InputError(
                f"{self._name} has an entry of more than {LARGEST_ENTRY:,} characters. Export "
                "it with a higher confidence threshold."
            )
        # Doubling keeps the work on a long entry in proportion to its length.
        more = ""
        while len(more) <= unread and (chunk := next(self._chunks, "")):
            more += chunk
        if more:
            self._lines_before += self._text.count("\n", 0, self.position)
            self._text, self.position = self._text[self.position :] + more, 0
        return bool(more)
