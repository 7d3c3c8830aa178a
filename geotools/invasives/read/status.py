"""A reporting scheme's status words, as verdicts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.invasives.globe import Mask
from geotools.invasives.read.columns import filled_text
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED
from geotools.invasives.spec import SightingInput
from geotools.tables.table import Table
from geotools.tables.text_values import as_text, name_key

# Words such as "verified" and "no" are left out: they may tell only whether somebody looked.
_USUAL = {
    **dict.fromkeys(["positive id", "positive", "confirmed"], CONFIRMED),
    **dict.fromkeys(["negative id", "negative", "rejected"], REJECTED),
    **dict.fromkeys(["unverified", "unprocessed", "unchecked", "pending"], UNCHECKED),
}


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
    meaning = _USUAL | dict(words)
    codes, spellings = pd.factorize(filled_text(table, column))
    unknown = [code for code, word in enumerate(spellings) if _plain(word) not in meaning]
    if unknown:
        raise InputError(
            f"{table.row(int(np.argmax(codes == unknown[0])))}: the meaning of "
            f"{listing(spellings[unknown])} in the column {column!r} is not known. "
            "List each word under --positive, --negative or --unchecked."
        )
    verdicts = [meaning[_plain(word)] for word in spellings]
    return np.array([*verdicts, UNCHECKED], dtype=np.int8)[codes], codes >= 0


def _plain(word: str) -> str:
    return name_key(word.replace("_", " ")).removesuffix(".0")
