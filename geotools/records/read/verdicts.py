"""What the validators of recording schemes call their verdicts."""

import re
from typing import Literal

import pandas as pd

from geotools.tables.text_values import name_key

Verdict = Literal["accepted", "rejected", "unchecked"]

# Patterns for whole cells. An accepted or rejected record may give its grounds after the word.
# iRecord and NBN Atlas: Indicia's status terms and the NBN's identificationVerificationStatus.
# Observation.org and waarnemingen.be: their exports, and their data sets on GBIF.
# A word such as "verified" or "no" is missing, since it may tell only whether somebody looked.
_WORDS: dict[Verdict, str] = {
    "unchecked": (
        r"(accepted \()?plausible\)?|aannemelijk|unconfirmed.*|not reviewed|unverified|unchecked"
        r"|unvalidated|unprocessed|pending.*|queried|query|dubious|doubtful|unknown|onbekend"
        r"|in behandeling|onbehandeld|niet te beoordelen|(cannot|can't) be validated.*"
        r"|not evaluable.*|needs id|awaiting .*|inconnu|en cours.*"
    ),
    "rejected": (
        r"(not accepted|rejected|refused|disapproved|afgekeurd|afgewezen|rejeté|refusé|abgelehnt)"
        r"\b.*|(.*\()?(rejected|afgekeurd|rejeté|incorrect)\)?|unable to verify|invalid"
        r"|not valid|not approved|misidentified|erroneous|wrong|negative( id)?"
    ),
    "accepted": (
        r"(accepted|approved|confirmed|goedgekeurd|approuvé|accepté|validé|bestätigt)\b.*"
        r"|(considered )?correct|valid|research( grade)?|positive( id)?"
    ),
}


def verdict_of(word: str) -> Verdict | None:
    """Return what a scheme's status word means, or None if that is not known.

    >>> verdict_of("Not accepted - incorrect"), verdict_of("Goedgekeurd (met bewijs)")
    ('rejected', 'accepted')
    """
    key = name_key(word.replace("_", " "))
    return next((verdict for verdict, words in _WORDS.items() if re.fullmatch(words, key)), None)


def are_verdicts(texts: pd.Series) -> bool:
    """One rejection among words of a scheme's own is enough."""
    verdicts = texts.map(verdict_of)
    return bool(verdicts.notna().mean() > 0.5 or (verdicts == "rejected").any())
