"""The one classification behind figures, web maps and QGIS styles."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.publish import colours
from geotools.publish.breaks import Values, class_limits, is_whole
from geotools.publish.content import Style
from geotools.publish.wording import is_quantity, number_text, value_text

NO_VALUE = "No value"


class LegendEntry(NamedTuple):
    # "fill", "hatch" or "outline".
    kind: str
    colour: str
    label: str


@dataclass(frozen=True)
class Classes:
    """A legend, and the entry of it that each value falls in.

    Numbers have ``limits``, one more than their classes; other values have ``categories``.
    Entries past those are "Other" and "No value", where there is a value to need them.
    """

    labels: tuple[str, ...]
    colours: tuple[str, ...]
    codes: NDArray[np.intp]
    limits: tuple[float, ...] = ()
    categories: tuple[Any, ...] = ()
    # Whether the last entry holds the features that the style's ``blank_unless`` leaves unknown.
    has_blank: bool = False

    def legend(self, style: Style) -> list[LegendEntry]:
        """Return an entry for each class, and for each of the style's marks."""
        marks = {"hatch": style.hatch_unless, "outline": style.outline}
        return [
            *(LegendEntry("fill", *entry) for entry in zip(self.colours, self.labels, strict=True)),
            *(LegendEntry(kind, colours.OUTLINE, mark[1]) for kind, mark in marks.items() if mark),
        ]


def classify_layer(layer: pd.DataFrame, style: Style) -> Classes:
    """Put a layer's features into classes. Those whose value is unknown get the last.

    >>> layer = pd.DataFrame({"species": [0, 3, 5], "visits": [0, 1, 1]})
    >>> classify_layer(layer, Style("species", "", blank_unless=("visits", "Not visited"))).labels
    ('3', '5', 'Not visited')
    """
    blank = is_blank(layer, style)
    if style.blank_unless is None or not blank.any():
        return classify(layer[style.column], style)
    known = classify(layer[style.column][~blank], style)
    codes = np.full(len(layer), len(known.labels))
    codes[~blank] = known.codes
    # Knowing nothing is the far end of uncertainty, and must not look like the near end.
    colour = colours.UNKNOWN if style.ramp == "uncertainty" else colours.NOT_VISITED
    return replace(
        known,
        labels=(*known.labels, style.blank_unless[1]),
        colours=(*known.colours, colour),
        codes=codes,
        has_blank=True,
    )


def hatched(layer: pd.DataFrame, style: Style) -> NDArray[np.bool_]:
    """Return where a value is a guess. Where there is no value, there is nothing to hatch."""
    if style.hatch_unless is None:
        return np.zeros(len(layer), bool)
    has_value = layer[style.column].notna().to_numpy() & ~is_blank(layer, style)
    return has_value & marked(layer, style.hatch_unless[0], False)


def is_blank(layer: pd.DataFrame, style: Style) -> NDArray[np.bool_]:
    """Return where a style's ``blank_unless`` column is 0, false or empty."""
    if style.blank_unless is None:
        return np.zeros(len(layer), bool)
    return layer[style.blank_unless[0]].to_numpy(float, na_value=0) == 0


def classify(values: pd.Series, style: Style) -> Classes:
    """Put a column into coloured classes.

    >>> classify(pd.Series([0, 1, 2, None]), Style("visits", "Visits")).labels
    ('0', '1', '2', 'No value')
    """
    if is_quantity(values) and style.ramp != "categories":
        classes = _ranges(values.to_numpy(float, na_value=np.nan), style)
    else:
        classes = _categories(values)
    empty = classes.codes < 0
    if not empty.any():
        return classes
    return Classes(
        (*classes.labels, NO_VALUE),
        (*classes.colours, colours.NO_VALUE),
        np.where(empty, len(classes.labels), classes.codes),
        classes.limits,
        classes.categories,
    )


def marked(layer: pd.DataFrame, column: str, state: bool) -> NDArray[np.bool_]:
    """Return where a true-or-false column has a state. A blank has neither."""
    return layer[column].astype("boolean").eq(state).to_numpy(bool, na_value=False)


def _ranges(values: Values, style: Style) -> Classes:
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Classes((), (), np.full(len(values), -1))
    if style.breaks:
        limits = _covering(style.breaks, finite)
    else:
        limits = class_limits(finite, style.ramp == "diverging")
    codes = np.where(np.isnan(values), -1, np.searchsorted(limits[1:-1], values))
    counts = is_whole(finite) and is_whole(np.array(limits)) and limits[0] >= 0
    if counts and np.array_equal(np.unique(finite), limits[1:]) and not style.breaks:
        labels = tuple(map(number_text, limits[1:]))
    else:
        labels = _count_labels(limits) if counts else _range_labels(limits)
    return Classes(labels, colours.along(style.ramp, _positions(limits, style)), codes, limits)


def _covering(breaks: tuple[float, ...], values: Values) -> tuple[float, ...]:
    below = [values.min()] if values.min() < breaks[0] else []
    above = [values.max()] if values.max() > breaks[-1] else []
    limits = tuple(map(float, (*below, *breaks, *above)))
    return limits * 2 if len(limits) == 1 else limits


def _positions(limits: tuple[float, ...], style: Style) -> Values:
    """Return each class's place on its ramp: the first rank darkest, no difference palest."""
    if style.ramp == "rank":
        return np.linspace(1, 0, len(limits) - 1)
    if style.ramp != "diverging":
        if len(limits) == 2:
            return np.array([0.0 if limits[1] == 0 else 0.6])
        return np.linspace(0, 1, len(limits) - 1)
    lower, upper = np.array(limits[:-1]), np.array(limits[1:])
    above = np.cumsum((lower >= 0) & (upper > 0))
    below = np.cumsum(((upper <= 0) & (lower < 0))[::-1])[::-1]
    return 0.5 + np.divide(above - below, 2 * max(above.max(), below.max(), 1))


def _count_labels(limits: tuple[float, ...]) -> tuple[str, ...]:
    starts = (limits[0], *(limit + 1 for limit in limits[1:-1]))
    return tuple(
        number_text(end) if start >= end else f"{number_text(start)} – {number_text(end)}"
        for start, end in zip(starts, limits[1:], strict=True)
    )


def _range_labels(limits: tuple[float, ...]) -> tuple[str, ...]:
    for digits in range(3, 16):
        texts = [number_text(limit, digits) for limit in limits]
        inner_exact = all(float(f"{limit:.{digits}g}") == limit for limit in limits[1:-1])
        if len(set(texts)) == len(set(limits)) and (inner_exact or digits > 3):
            break
    joint = " to " if limits[0] < 0 else " – "
    labels = [start if start == end else start + joint + end for start, end in pairwise(texts)]
    if len(labels) > 1 and limits[0] == limits[1]:
        labels[1] = f"> {labels[1]}"
    return tuple(labels)


def _categories(values: pd.Series) -> Classes:
    counts = values.dropna().astype(object).value_counts()
    by_frequency = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))
    kept = [value for value, _ in by_frequency[: len(colours.CATEGORIES)]]
    kept.sort(key=None if is_quantity(values) else str)
    codes = pd.Index(kept, dtype=object).get_indexer(values.astype(object))
    labels, fills = tuple(map(value_text, kept)), colours.CATEGORIES[: len(kept)]
    if pd.api.types.is_bool_dtype(values):
        fills = colours.along("sequential", 0.8 * np.array(kept, dtype=float))
    if len(counts) > len(kept):
        codes[(codes < 0) & values.notna().to_numpy()] = len(kept)
        labels, fills = (*labels, "Other"), (*fills, colours.OTHER)
    return Classes(labels, fills, codes, categories=tuple(kept))
