"""Reduce what people write in a species column to the name of a species, or to nothing."""

import re
import unicodedata
from collections import Counter

_SUBGENUS = re.compile(r"^(\w+) \([A-Z]\w+\) (?=[a-z])")
# "Carex sp. 2" is a morphospecies, told apart from the others, so it is not matched here.
_NO_SPECIES = re.compile(
    r"""\ (sp|spp|spec|indet|sect)\.?$ | \ (sp|spp|spec|indet|sect)\.?\ (?!\d|[a-z]\d*$)
    | ^(unknown|unidentified|indet|onbekend)\b | ^(-*|none|no\ species)$
    | ^\S+\ [^\s/]+\ ?/ | ^\S+\ \S+\ [x×]\ """,
    re.IGNORECASE | re.VERBOSE,
)
_BINOMIAL = re.compile(r"([^\W\d_]+ (?:× )?[^\W\d_][\w-]+)(?: (.*))?")
_HYBRID_SIGN = re.compile(r"^(\w+) (?:[xX] |×(?=\w))")
_QUALIFIER = re.compile(r" (cf|aff)\.? ", re.IGNORECASE)
_QUESTION_MARK = re.compile(r"\(\?+\)|\?+(?!\w)|(?<!\w)\?+")
# What can only be a lower rank or an author, where a third word might be part of a common name.
_LATIN_TAIL = re.compile(
    r"(subsp|ssp|var|forma|f|agg|s\. ?l|s\. ?str)(\.|\s|$) | \(?[A-Z][\w-]*\. | .*\b\d{4}\)?$",
    re.VERBOSE,
)
_AUTHOR = re.compile(r"(&|et|ex) |\d{4}$")
# About two in three Latin binomials have such an ending, and hardly any common name.
_LATIN_ENDING = re.compile(r"[a-z]{2}(us|um|is|ii|ens|ans|ae)\b")
# Forms that a recorder tells apart, such as "Chironomus type B".
_NUMBERED = re.compile(r"\d| [^L]$")
_FAMILY = re.compile(r"[a-z]+(aceae|idae|inae)")


def species_names(written: list[str], scientific: bool) -> list[str | None]:
    """As ``species_name``, for a column's distinct names, where one may explain another.

    In a list that looks Latin, a genus or a subspecies is no extra species beside its relatives.

    >>> species_names(["Parus major", "Parus major newtoni", "Parus", "Merel"], scientific=False)
    ['Parus major', 'Parus major', None, 'Merel']
    """
    names = [species_name(name, scientific) for name in written]
    distinct = {name.casefold() for name in names if name}
    if scientific or 3 * sum(bool(_LATIN_ENDING.search(name)) for name in distinct) < len(distinct):
        return names
    forms = Counter(filter(None, (species_name(name, scientific=True) for name in distinct)))
    genera = {binomial.split()[0] for binomial in forms}

    def settled(name: str) -> str | None:
        if name.casefold() in genera or _FAMILY.fullmatch(name.casefold()):
            return None
        binomial = species_name(name, scientific=True)
        has_relatives = binomial and forms[binomial.casefold()] > 1
        return binomial if has_relatives and not _NUMBERED.search(name) else name

    return [name and settled(name) for name in names]


def species_name(name: str, scientific: bool) -> str | None:
    """Return the species that a name belongs to, or None for a higher taxon or a hybrid formula.

    A ``scientific`` name is cut to its first two words. Any other may be a common name or a code,
    and is cut only where what follows is plainly Latin.

    >>> species_name("Motacilla alba yarrellii Gould, 1837", scientific=True)
    'Motacilla alba'
    >>> species_name("Great spotted woodpecker", scientific=False)
    'Great spotted woodpecker'
    >>> species_name("Bryum sp.", scientific=False) is None
    True
    """
    # macOS may store the ë of Isoëtes as two characters, of which the second is no letter.
    name = " ".join(_QUESTION_MARK.sub(" ", unicodedata.normalize("NFC", name)).split())
    name = _HYBRID_SIGN.sub(r"\1 × ", _QUALIFIER.sub(" ", _SUBGENUS.sub(r"\1 ", name)))
    if _NO_SPECIES.search(name):
        return None
    parts = _BINOMIAL.fullmatch(name)
    if parts is None:
        return name if not scientific or re.search(r" sp\.? ", name) else None
    binomial, tail = parts[1], parts[2] or ""
    if scientific:
        is_genus_with_authors = binomial.split()[-1].istitle() and _AUTHOR.match(tail)
        return None if is_genus_with_authors else name if binomial.endswith(" sp") else binomial
    return binomial if binomial.split()[-1].islower() and _LATIN_TAIL.match(tail) else name
