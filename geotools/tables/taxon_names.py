"""Reduce what people and classifiers write for a taxon to the name of a species, or to nothing."""

import re
import unicodedata
from collections import Counter

_SEX_OR_STAGE = r"males?|females?|juv|juveniles?|adults?|imm|immatures?|larvae?|[♂♀]+"
_REMARK = (
    rf"{_SEX_OR_STAGE}|[mfv]|ad|sub-?adults?|young|chicks?|pull|eggs?|nests?|pairs?|queens?"
    r"|workers?|heard|seen|singing|calling|dead|tracks?|man|vrouw|mâle|femelle"
)
_ASIDE = re.compile(
    rf" ?[(\[](?:(?:{_REMARK})\.?[ ,/&+]*){{1,4}}[)\]]$"
    rf"|(?:,| -)? (?:{_SEX_OR_STAGE})$|[♂♀]+$",
    re.IGNORECASE,
)
_QUESTION_MARK = re.compile(r"\(\?+\)|\?+(?!\w)|(?<!\w)\?+")
_NOTHING = re.compile(
    r"""-* | (no|geen|aucune?|keine?)\ .* | no-species
    | (nothing|none|nil|niets|niks|rien|nichts)(\ .*)? | empty(\ (image|frame|trap|list))?
    | blank | leeg | bait | bait\ (bag|box|arm) | vehicle | false\ (trigger|detection|positive)
    | car | misfire | (camera\ )?(set.?up|pick.?up)(.pick.?up)?
    | calibration | test | time.?lapse""",
    re.VERBOSE,
)
_PERSON = re.compile(r"homo( (sapiens|species|spp?))?|humans?([ -].*)?|persons?|people|mens")
_ONLY_A_GROUP = re.compile(
    r"""(unknown|unidentified|unidentifiable|unclassified|unid|indet|onbekende?|inconnu)\b.*
    | .+\ \(?(species|family|order|genus|unknown|unidentified|unid|onbekend)\)?
    | \w+\ (agg|aggr|group|complex|hybrids?|cultivars?|s\.\ ?l)
    | (other\ )?(animal|bird|mammal|fish|insect|plant|reptile|amphibian|rodent)s?
    | other | unsure | no\ cv\ result | [a-z]+(aceae|idae|inae|iformes)""",
    re.VERBOSE,
)
_SUBGENUS = re.compile(r"^(\w+) \([A-Z]\w+\) (?=[a-z])")
# "Carex sp. 2" is a morphospecies, told apart from the others, so it is not matched here.
_NO_SPECIES = re.compile(
    r"""\ (sp|spp|spec|indet|sect|subg)\.?$
    | \ (sp|spp|spec|indet|sect|subg)\.?\ (?!\d|[a-z]\d*$)
    | ^\S+\ [^\s/]+\ ?/ | ^\S+\ \S+\ [x×]\ """,
    re.IGNORECASE | re.VERBOSE,
)
_BINOMIAL = re.compile(r"([^\W\d_]+ (?:× )?[^\W\d_][\w-]+)(?: (.*))?")
_UNDERSCORE = re.compile(r"^([A-Z][a-z]+)_(?=[a-z]+$)")
_HYBRID_SIGN = re.compile(r"^(\w+) (?:[xX] |×(?=\w))")
_QUALIFIER = re.compile(r" (cf|aff)\.? ", re.IGNORECASE)
# What can only be a lower rank or an author, where a third word might be part of a common name.
_LATIN_TAIL = re.compile(
    r"(subsp|ssp|var|forma|f|agg|s\. ?l|s\. ?str)(\.|\s|$) | \(?[A-Z][\w-]*\. | .*\b\d{4}\)?$",
    re.VERBOSE,
)
_PARTICLES = r"(?:(?:van|von|de|den|der|del|della|des|du|da|di|la|le|ter|ten|zur)\ |d['’])"
# What follows a genus, and can only be its author.
_AUTHOR = re.compile(
    rf"""\(?{_PARTICLES}*[A-ZÀ-Þ][^\s,]*(,?\ (&|et|ex|in)\ .*)?,?\ \[?\d{{4}}\]?\)?
    | \(?[A-Z]\.\S*(\ .*[.)\d])? | \(?(Linnaeus|Fabricius|Latreille|Hübner|Walker)\)?
    | (auct|sensu)\b.*""",
    re.VERBOSE,
)
# The same in a column of Latin names, where an epithet may have been given a capital.
_LIKELY_AUTHOR = re.compile(
    rf"{_PARTICLES}+[A-ZÀ-Þ].*|[A-ZÀ-Þ]\w+(\..*| (&|et|ex) .*)|[A-Z][a-z]*([^\Waeiosmxrn]|[^\Wo]n)"
)
# About two in three Latin binomials have such an ending, and hardly any common name.
_LATIN_ENDING = re.compile(r"[a-z]{2}(us|um|is|ii|ens|ans|ae)\b")
# Forms that a recorder tells apart, such as "Chironomus type B".
_NUMBERED = re.compile(r"\d| [^L]$")


def bare_name(name: str) -> str:
    """Return a name of any rank without a question mark, a last full stop, a sex or a stage.

    >>> [bare_name(name) for name in ("cod.", "Blackbird (male)", "Fox?", "Gadus sp.")]
    ['cod', 'Blackbird', 'Fox', 'Gadus sp.']
    """
    name = _without_asides(name)
    is_abbreviation = re.search(r"(?i) (spp?|spec|indet|agg|(\w\.)*\w)\.$", name)
    return name if is_abbreviation else name.rstrip(".,;") or name


def is_nothing(name: str) -> bool:
    """Say whether a label stands for no living thing, as "Nothing", "bait" and "blank" do."""
    return bool(_NOTHING.fullmatch(_key(name))) and _key(name) != "no cv result"


def is_person(name: str) -> bool:
    """Say whether a label stands for people, as "human" and "homo species" do."""
    return bool(_PERSON.fullmatch(_key(name)))


def is_species(name: str) -> bool:
    """Say whether a Latin name, a common name or a code stands for one species.

    A lone word may be a common name, so a bare genus passes; ``species_names`` can tell more.

    >>> [is_species(name) for name in ("Merel", "gull sp.", "Cervidae", "no birds seen")]
    [True, False, False, False]
    """
    return species_name(name) is not None


def species_names(written: list[str], scientific: bool = False) -> list[str | None]:
    """As ``species_name``, for a column's distinct names, where one may explain another.

    In a list that looks Latin, a genus or a subspecies is no extra species beside its relatives.

    >>> species_names(["Parus major", "Parus major newtoni", "Parus", "Merel"])
    ['Parus major', 'Parus major', None, 'Merel']
    """
    names = [species_name(name, scientific) for name in written]
    distinct = {name.casefold() for name in names if name}
    if scientific or 3 * sum(bool(_LATIN_ENDING.search(name)) for name in distinct) < len(distinct):
        return names
    forms = Counter(filter(None, (species_name(name, scientific=True) for name in distinct)))
    genera = {binomial.split()[0] for binomial in forms}

    def settled(name: str, as_written: str) -> str | None:
        first, _, rest = as_written.strip().partition(" ")
        binomial = species_name(name, scientific=True)
        has_relatives = binomial and forms[binomial.casefold()] > 1
        is_cited = first.casefold() in genera or rest.endswith(".")
        if name.casefold() in genera or (is_cited and _LIKELY_AUTHOR.fullmatch(rest)):
            return None
        return binomial if has_relatives and not _NUMBERED.search(name) else name

    return [name and settled(name, own) for name, own in zip(names, written, strict=True)]


def species_name(name: str, scientific: bool = False) -> str | None:
    """Return the species that a name belongs to; None for a higher taxon, a cross, or nothing.

    A ``scientific`` name is cut to its first two words. Any other may be a common name or a code,
    and is cut only where what follows is plainly Latin.

    >>> species_name("Motacilla alba yarrellii Gould, 1837", scientific=True)
    'Motacilla alba'
    >>> species_name("Great spotted woodpecker")
    'Great spotted woodpecker'
    """
    name = _UNDERSCORE.sub(r"\1 ", _without_asides(name))
    name = _HYBRID_SIGN.sub(r"\1 × ", _QUALIFIER.sub(" ", _SUBGENUS.sub(r"\1 ", name)))
    if _NOTHING.fullmatch(_key(name)) or _ONLY_A_GROUP.fullmatch(_key(name)):
        return None
    rest = name.partition(" ")[2]
    has_author = _AUTHOR.fullmatch(rest) or (scientific and _LIKELY_AUTHOR.fullmatch(rest))
    if has_author or _NO_SPECIES.search(name):
        return None
    parts = _BINOMIAL.fullmatch(name) or _BINOMIAL.fullmatch(bare_name(name))
    if parts is None:
        return bare_name(name) if not scientific or re.search(r" sp\.? ", name) else None
    binomial, tail = parts[1], parts[2] or ""
    if scientific:
        return name if binomial.endswith(" sp") else binomial
    is_latin = binomial.split()[-1].islower() and _LATIN_TAIL.match(tail)
    return binomial if is_latin else bare_name(name)


def _without_asides(name: str) -> str:
    # macOS may store the ë of Isoëtes as two characters, of which the second is no letter.
    name = " ".join(_QUESTION_MARK.sub(" ", unicodedata.normalize("NFC", name)).split())
    shorter = _ASIDE.sub("", name.removesuffix(".")).strip()
    return shorter if shorter and shorter != name.removesuffix(".") else name


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split()).rstrip(".!")
