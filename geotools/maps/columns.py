"""What a layer's columns mean, and which of them are safe to publish unasked."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import geopandas as gpd
import pandas as pd

from geotools.declare.tool import TOOLS, Column, Tool
from geotools.maps.location_privacy import Places
from geotools.publish.content import Style
from geotools.publish.wording import in_visits_of

# Words that mark a number as a person's, an identifier or a position.
_PERSONAL = re.compile(
    r"\b(observer|recorder|collector|reporter|user|owner|author|person|volunteer|login"
    r"|[fgou]?id|tel|gsm|zip|address|(recorded|identified) by|(house|street|mobile) (number|n[or])"
    r"|(obs|observer|user|gbif|object|record|global)id|waarnemer|observateur|beobachter)\b"
    r"|\b(name|key|code|mobile)$|^(street|house)$|phone|telefoon|postcode|postal|birth ?(d|year)"
    r"|of birth",
)
_HOME = re.compile(r"home(?! ?range)|thuis|woonp|wohn(ort|ung|sitz)|domicil|residence(?! time)")
_POSITION = re.compile(r"\b([xy]|lat|lon|lng|utm)\b|latitud|longitud|coord|easting|northing")
# These are ordinary words too, as in long_grass, so the values decide.
_PERHAPS_POSITION = re.compile(r"\b(long|east|north)\b")
_SAFE_TEXT = ("cell", "species")
# A tool's own are harmless, but a user's column of the same name may hold anything.
_UNSAFE_TEXT = ("date", "reason")
# This many of a tool's columns together, and a quarter of them all, show that it wrote them.
_TELLING = 3
_MEASURE = True, "a measure"
_FROM_A_HOME = False, "a distance from a point, which may be a home"
_MODELLED_ON_IT = False, "modelled on a distance from a point, which could be worked out from it"


@dataclass(frozen=True)
class Choice:
    """Whether a column is published, and why."""

    column: str
    meaning: Column
    published: bool
    why: str


def choose_columns(
    layer: gpd.GeoDataFrame, named: Collection[str], of_points: bool, own: Style | None
) -> list[Choice]:
    """Judge each column of a layer. The user asked for the ``named``; a tool left ``own``."""
    frame = layer.drop(columns=layer.active_geometry_name)
    authors = _likely_authors([_key(column) for column in frame.columns])
    places = Places(layer.geometry)
    meanings, verdicts = {}, {}
    for column, values in frame.items():
        vouched = _declarations(_key(column), authors)
        meaning = vouched[0] if vouched else _by_name_alone(column, frame.columns)
        if own and own.column == column:
            meaning = replace(meaning, label=own.label, ramp=own.ramp)
        elif own and vouched:
            meaning = replace(meaning, label=in_visits_of(meaning.label, own.visit))
        verdict = _verdict(values, meaning, of_points, places)
        if verdict == _MEASURE and not vouched and places.is_distance_from_a_spot(values):
            verdict = _FROM_A_HOME
        meanings[column], verdicts[column] = meaning, verdict
    revealing = [*(own.withheld if own else ())]
    if _FROM_A_HOME in verdicts.values():
        revealing += filter(_reveals_covariates, frame.columns)
    verdicts |= {column: _MODELLED_ON_IT for column in revealing if column in verdicts}
    verdicts |= dict.fromkeys(named, (True, "named by you"))
    return [Choice(column, meaning, *verdicts[column]) for column, meaning in meanings.items()]


def _by_name_alone(column: str, present: Collection[str]) -> Column:
    """Return a stranger's column under its own name, with any marks that its layer bears out."""

    def evidence(declared: Column) -> int:
        marks = (declared.hatch_unless, declared.blank_unless, declared.outline, declared.rival)
        return sum(mark[0] in present for mark in marks if mark)

    declarations = _declarations(_key(column), TOOLS.values()) or [Column(column)]
    likeliest = max(declarations, key=lambda declared: (evidence(declared), declared.answer))
    if evidence(likeliest):
        return replace(likeliest, label=column)
    return Column(column, answer=likeliest.answer, doubt=likeliest.doubt)


def _reveals_covariates(column: str) -> bool:
    # By the name's end, since a tool's columns may have been given a prefix.
    return any(
        declared.reveals_covariates and _key(column).endswith(key)
        for tool in TOOLS.values()
        for key, declared in tool.columns.items()
    )


def is_never_published(column: str) -> bool:
    """Tell iNaturalist's columns for the true places of obscured records."""
    return _words(column).startswith("private ")


def _verdict(
    values: pd.Series, meaning: Column, of_points: bool, places: Places
) -> tuple[bool, str]:
    column = _key(str(values.name))
    words = _words(str(values.name))
    declared = _declarations(column, TOOLS.values())
    if _HOME.search(f"{words} {_words(meaning.label)}"):
        return _FROM_A_HOME
    if is_never_published(str(values.name)) or any(known.private for known in declared):
        return False, "private"
    is_position = _PERHAPS_POSITION.search(words) and places.may_be_a_coordinate(values)
    if is_position or _POSITION.search(words) or (of_points and column == "cell"):
        return False, "may give a position"
    if not declared and any(map(_PERSONAL.search, (words, _words(meaning.label)))):
        return False, "may identify a person or a record"
    if values.isna().all():
        return False, "empty"
    if column in _UNSAFE_TEXT:
        return False, "text or dates"
    if not pd.api.types.is_numeric_dtype(values):
        if meaning.ramp == "categories" or column in _SAFE_TEXT:
            return True, "a class or a code"
        return False, "text or dates"
    if of_points and not declared:
        return False, "an unknown number on a point, which may be a coordinate"
    return _MEASURE


def _likely_authors(columns: Collection[str]) -> list[Tool]:
    """Return the tools that seem to have written a layer, the likeliest first.

    A name alone is not enough: somebody else's ``richness`` is no modelled one.
    """
    fits = {}
    for tool in TOOLS.values():
        if not any(
            p.kind == "output" and p.content in ("layer", "raster") for p in tool.parameters
        ):
            continue
        found = sum(any(fnmatchcase(name, key) for name in columns) for key in tool.columns)
        if found >= max(min(_TELLING, len(tool.columns)), len(tool.columns) / 4) > 1:
            fits[tool.name] = (found / len(tool.columns), found)
    return [TOOLS[name] for name in sorted(fits, key=fits.__getitem__, reverse=True)]


def _declarations(column: str, tools: Iterable[Tool]) -> list[Column]:
    found = []
    for tool in tools:
        families = [key for key in tool.columns if key != "*" and fnmatchcase(column, key)]
        if column in tool.columns:
            found.append(tool.columns[column])
        elif families:
            family = tool.columns[families[0]]
            member = column.removeprefix(families[0].rstrip("*"))
            found.append(replace(family, label=f"{family.label}: {member}"))
    return found


def _key(column: str) -> str:
    return column.strip().lower()


def _words(column: str) -> str:
    """Return a column's name as lower-case words.

    >>> _words("decimalLatitude"), _words("POINT_X2")
    ('decimal latitude', 'point x')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()
