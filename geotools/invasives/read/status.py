"""A reporting scheme's status words, as verdicts."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.invasives.globe import Mask
from geotools.invasives.read.columns import filled_text
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED
from geotools.invasives.spec import SightingInput
from geotools.records.read.verdicts import verdict_of
from geotools.tables.roles import name_words
from geotools.tables.table import FLAGS, Table
from geotools.tables.text_values import as_text, name_key

_VERDICTS = {"accepted": CONFIRMED, "rejected": REJECTED, "unchecked": UNCHECKED}
# A yes under such a heading is a find. Under "verified" it may tell only that somebody looked,
# and a no may mean "not yet" under either.
_ASKS_IF_REAL = r"\b(confirmed|positive|accepted|approved|correct)\b"


def status_words(options: SightingInput) -> dict[str, int]:
    """Return the verdict of each word that the options name."""
    words: dict[str, int] = {}
    for verdict, given in (
        (CONFIRMED, options.positive),
        (REJECTED, options.negative),
        (UNCHECKED, options.unchecked),
    ):
        for word in given:
            if verdict != UNCHECKED and as_text(pd.Series([word])).hasnans:
                raise InputError(
                    f"{word!r} reads as a blank, which is an unchecked report. "
                    "Give that verdict another word in the table."
                )
            if words.setdefault(_plain(word), verdict) != verdict:
                raise InputError(
                    f"{word!r} is in more than one of --positive, --negative and --unchecked."
                )
    return words


def read_verdicts(
    table: Table, column: str | None, words: Mapping[str, int]
) -> tuple[NDArray[np.int8], Mask]:
    """Return each row's verdict, and whether it states one.

    A blank is unchecked, and an unknown word is an error.
    """
    if column is None:
        return np.full(len(table), UNCHECKED, np.int8), np.zeros(len(table), dtype=bool)
    codes, spellings = pd.factorize(filled_text(table, column))
    verdicts = [words.get(_plain(word), _usual_meaning(word, column)) for word in spellings]
    unknown = [code for code, verdict in enumerate(verdicts) if verdict is None]
    if unknown:
        raise InputError(
            f"{table.row(int(np.argmax(codes == unknown[0])))}: the meaning of "
            f"{listing(spellings[unknown])} in the column {column!r} is not known. "
            "List each word under --positive, --negative or --unchecked."
        )
    return np.array([*verdicts, UNCHECKED], dtype=np.int8)[codes], codes >= 0


def _usual_meaning(word: str, column: str) -> int | None:
    if FLAGS.get(word.lower()) and re.search(_ASKS_IF_REAL, name_words(column)):
        return CONFIRMED
    return _VERDICTS.get(verdict_of(word) or "")


def _plain(word: str) -> str:
    return name_key(word.replace("_", " ")).removesuffix(".0")
