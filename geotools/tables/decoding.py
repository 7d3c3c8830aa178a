"""Turn a file's bytes into UTF-8, from UTF-8, UTF-16 or Windows-1252."""

import codecs
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from geotools.core.errors import InputError
from geotools.tables.archives import CHUNK_BYTES, read_chunks

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path, member: str | None = None) -> str:
    """Return the whole text of a plain file, a ``.gz`` file, or a member of an archive."""
    return "".join(text_chunks(path, member))


def text_chunks(path: Path, member: str | None = None, size: int = CHUNK_BYTES) -> Iterator[str]:
    """As ``read_text``, in chunks of about so many bytes, which end with a line where they can."""
    with _decoding(path.name):
        yield from codecs.iterdecode(as_utf8(read_chunks(path, member, size), path.name), "utf-8")


def decoded(utf8: bytes, name: str) -> str:
    """Return what ``as_utf8`` gave as text."""
    with _decoding(name):
        return utf8.decode()


def as_utf8(chunks: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[bytes]:
    """Yield chunks in UTF-8 without a byte-order mark. Those in UTF-8 already go unchecked.

    ASCII is the same in UTF-8 and Windows-1252, so the encoding is settled by the first chunk that
    holds anything else, however late that comes.
    """
    chunks = iter(chunks)
    for chunk in chunks:
        if encoding is None and chunk.isascii():
            yield chunk
            continue
        with _decoding(name):
            codec = codecs.lookup(encoding or _encoding_of(chunk, name)).name
            rest = itertools.chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
            yield from rest if codec == "utf-8" else map(str.encode, codecs.iterdecode(rest, codec))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} is cut short or is not in one text encoding ({error}). Save it as UTF-8."
        ) from None


def _encoding_of(chunk: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # With no sample to score, the first encoding in which the bytes are valid wins. Scores would
    # take one UTF-8 table in twenty for Windows-1252, since codes and numbers are not prose.
    match = from_bytes(
        chunk, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return match.encoding
