"""Split what people write in an observer column into the members of a party."""

import re
from collections.abc import Container

_BETWEEN_PEOPLE = re.compile(r"\s*[|;&]\s*|\s+(?:and|en|et|und|[+/])\s+")
_OTHERS = re.compile(r",?\s+(et al|e\.a)\.?$", re.IGNORECASE)
_INITIALS = re.compile(r"([^\W\d_]{1,2}\.[\s-]*)+([a-z ]*|[^\W\d_])|[A-Z]{1,3}|[^\W\d_]")
_PARTICLE = re.compile(r"(van|von|de|den|der|du|da|di|le|la|ter|ten) ", re.IGNORECASE)
_NOBODY = re.compile(r"unknown|anonymous|anon\.?|onbekend|anoniem|inconnu|[?-]*", re.IGNORECASE)


def members(party: str, known: Container[str] = ()) -> list[str]:
    """Return the people in a list. ``known`` holds the case-folded names that occur alone.

    >>> members("obs002 | obs001", ())
    ['obs002', 'obs001']
    >>> members("Surname, A., Other, B.C. & First Last")
    ['Surname, A.', 'Other, B.C.', 'First Last']
    >>> members("Surname, First")
    ['Surname, First']
    """
    pieces = _BETWEEN_PEOPLE.split(_OTHERS.sub("", party))
    people = (person for piece in pieces for person in _split_at_commas(piece, known))
    return [person for person in people if not _NOBODY.fullmatch(person)]


def _split_at_commas(text: str, known: Container[str]) -> list[str]:
    """A comma parts two people, or one person's surname from their first name."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) < 2 or all(part.casefold() in known for part in parts):
        return parts
    if all(_INITIALS.fullmatch(part) for part in parts):
        return parts
    people: list[str] = []
    for part in parts:
        if people and _INITIALS.fullmatch(part):
            people[-1] += f", {part}"
        else:
            people.append(part)
    if len(parts) == 2 and (_PARTICLE.match(text) or not all(map(_can_stand_alone, parts))):
        return [", ".join(parts)]
    return people


def _can_stand_alone(name: str) -> bool:
    return bool(re.search(r"[\s\d_.]", name))
