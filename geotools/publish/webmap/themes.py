"""The classes and colours of a web map's themes, chosen for all its layers together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from geotools.publish import colours
from geotools.publish.classes import NO_VALUE, Classes, classify_layer, hatched, is_blank, marked
from geotools.publish.content import MapLayer, Style
from geotools.publish.long_tables import LongTable, style_columns
from geotools.publish.webmap.packing import packed
from geotools.publish.wording import is_quantity

_Member = tuple[int, Style, pd.DataFrame]


def themes_of(layers: Sequence[MapLayer], tables: Sequence[LongTable]) -> list[list[Any]]:
    """Return each layer's themes.

    A column has the same classes in every layer, so that the layers can be compared. The kinds of
    one layer take other colours than those of the layers before it.
    """
    alike: dict[Any, list[_Member]] = defaultdict(list)
    for number, (entry, table) in enumerate(zip(layers, tables, strict=True)):
        for style in entry.styles:
            frame = table.columns(style_columns(style))
            key = (
                style.column,
                style.ramp,
                tuple(style.breaks or ()),
                is_quantity(frame[style.column]),
            )
            alike[key].append((number, style, frame))
    themes: dict[tuple[int, int], Any] = {}
    colours_used = np.zeros(len(layers), int)
    for members in alike.values():
        classes, first = _shared_classes(members), members[0][0]
        if colours.CATEGORIES[0] in classes.colours:
            classes = _recoloured(classes, colours_used[:first].sum())
            colours_used[first] = max(colours_used[first], len(classes.categories))
        ends = np.cumsum([len(frame) for _, _, frame in members])
        for (number, style, _), codes in zip(members, np.split(classes.codes, ends), strict=False):
            themes[number, id(style)] = _theme(tables[number], style, replace(classes, codes=codes))
    return [[themes[n, id(style)] for style in entry.styles] for n, entry in enumerate(layers)]


def _shared_classes(members: Sequence[_Member]) -> Classes:
    together = pd.concat(
        [
            pd.DataFrame({"value": frame[style.column], "known": ~is_blank(frame, style)})
            for _, style, frame in members
        ]
    )
    words = next((style.blank_unless[1] for _, style, _ in members if style.blank_unless), "")
    style = replace(members[0][1], column="value", blank_unless=("known", words))
    return classify_layer(together, style)


def _recoloured(classes: Classes, shift: int) -> Classes:
    turned = dict(zip(colours.CATEGORIES, np.roll(colours.CATEGORIES, -shift), strict=True))
    return replace(classes, colours=tuple(str(turned.get(c, c)) for c in classes.colours))


def _theme(table: LongTable, style: Style, classes: Classes) -> dict[str, Any]:
    outline = hatch = None
    if style.outline:
        column, label = style.outline
        outline = {"label": label, "codes": packed(marked(table.columns([column]), column, True))}
    if style.hatch_unless:
        guesses = hatched(table.columns(style_columns(style)), style)
        hatch = {"label": style.hatch_unless[1], "codes": packed(guesses)}
    ranges = range(len(classes.limits) - 1)
    return {
        "column": style.column,
        "label": style.label,
        "labels": classes.labels,
        "colours": classes.colours,
        "listed": sorted({*ranges, *np.flatnonzero(np.bincount(classes.codes)).tolist()}),
        "codes": packed(classes.codes),
        "empty": classes.labels.index(NO_VALUE) if NO_VALUE in classes.labels else -1,
        "uncertain": style.ramp == "uncertainty",
        "outline": outline,
        "hatch": hatch,
    }
