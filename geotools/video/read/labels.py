"""What a detector's label means: no animal, some animal, or a taxon."""

import re
from dataclasses import dataclass
from functools import lru_cache

from geotools.tables.taxon_names import is_nothing, is_person
from geotools.tables.text_values import name_key
from geotools.video.read.exports import EXPORTS

_NOTHING = {label for export in EXPORTS for label in export.nothing}
_UNIDENTIFIED = {label for export in EXPORTS for label in export.unidentified}
_UNKNOWN = re.compile(r"(unknown|unidentifi(ed|able)|unclassified|undefined|unsure)([ _].*)?")


@dataclass(frozen=True)
class LeftOut:
    """The meaning of a label whose boxes are not animals."""

    reason: str


NOT_AN_ANIMAL = LeftOut("not an animal")
# MegaDetector's repeat detection elimination gives rocks and branches a negative confidence.
ELIMINATED = LeftOut("marked as a repeat detection")


@lru_cache(maxsize=10_000)
def is_no_animal(label: str) -> bool:
    key = name_key(label)
    return bool(key) and (key in _NOTHING or is_nothing(key) or is_person(key))


def is_unidentified(label: str) -> bool:
    """Tell whether a label says that there is an animal, but not which."""
    key = name_key(label)
    return key in _UNIDENTIFIED or bool(_UNKNOWN.fullmatch(key))


def ranks_in(label: str) -> list[str]:
    """Return class, order, family, genus and epithet from a label that spells them out, or none.

    >>> ranks_in("id;mammalia;carnivora;ursidae;;;bear family"), ranks_in("bear")
    (['mammalia', 'carnivora', 'ursidae', '', ''], [])
    """
    parts = [part.strip() for part in label.split(";")]
    if parts[0].lower() == "animalia":
        # MegaDetector's manual runs from the kingdom, and joins genus and epithet.
        return [*parts[2:5], "", "", ""][:3] + (parts[5:7] if len(parts) > 6 else ["", *parts[5:6]])
    return parts[1:6] if len(parts) == 7 else parts if len(parts) == 5 else []


@lru_cache(maxsize=10_000)
def taxon_of(label: str) -> str:
    """Return the finest scientific name in SpeciesNet's label; any other label is the name itself.

    >>> taxon_of("id;mammalia;carnivora;ursidae;ursus;americanus;american black bear")
    'Ursus americanus'
    >>> taxon_of("id;mammalia;carnivora;ursidae;;;bear family"), taxon_of("id;;;;;;animal")
    ('Ursidae', 'animal')
    """
    if label.count(";") != 6:
        return label
    *higher, genus, species = ranks_in(label)
    if genus == "no cv result":
        return "unknown"
    finest = next(filter(None, [f"{genus} {species}".strip(), *reversed(higher)]), "")
    return finest.capitalize() or label.rpartition(";")[2].strip()
