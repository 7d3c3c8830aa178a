"""Open a file as text, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from geotools.core.errors import InputError
from geotools.tables.archives import CHUNK_BYTES, open_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**20
_NOT_ASCII = bytes(range(128, 256))
# An accented letter in UTF-8, which Windows-1252 would show as the likes of Ã©.
_UTF8_ACCENT = re.compile(rb"\xc3[\xa0-\xbf]")


@contextmanager
def open_text(
    path: Path, member: str | None = None, encoding: str | None = None
) -> Iterator[TextIO]:
    """Open a plain file, a ``.gz`` file, or a member of an archive. Line ends stay as they are."""
    try:
        codec = codecs.lookup(encoding or encoding_of(path, member)).name
        with open_bytes(path, member) as file:
            yield io.TextIOWrapper(file, "utf-8-sig" if codec == "utf-8" else codec, newline="")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} is cut short or is not in one text encoding ({error}). Save it as UTF-8."
        ) from None


def read_text(path: Path, member: str | None = None) -> str:
    """Return the whole text of what ``open_text`` opens."""
    return "".join(text_chunks(path, member))


def text_chunks(path: Path, member: str | None = None, size: int = CHUNK_BYTES) -> Iterator[str]:
    """As ``read_text``, in chunks of about so many letters, ending with a line where they can."""
    with open_text(path, member) as text:
        while chunk := text.read(size):
            yield chunk + text.readline(size)


def encoding_of(path: Path, member: str | None = None) -> str:
    """Return the encoding that a file's first bytes beyond ASCII show, however late they come."""
    with open_bytes(path, member) as file:
        chunks = iter(lambda: file.read(_SAMPLE_BYTES), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii()), b"")
        more = next(chunks, b"")
    if not sample:
        return "utf-8"
    from charset_normalizer import from_bytes

    # The sample must not end in half a letter, of UTF-8 or of UTF-16.
    sample += more.rstrip(_NOT_ASCII) if len(more) == _SAMPLE_BYTES else more
    sample += b" " * (len(sample) % 2)
    # With no text to score, the first encoding in which the bytes are valid wins. Scores would
    # take one UTF-8 table in twenty for Windows-1252, since codes and numbers are not prose.
    match = from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or (match.encoding == "cp1252" and _UTF8_ACCENT.search(sample)):
        raise InputError(
            f"{path.name} is not in one text encoding of UTF-8, UTF-16 and Windows-1252. "
            "Save it as UTF-8."
        )
    return match.encoding
