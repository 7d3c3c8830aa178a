"""The XML of a QGIS style."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring  # nosec B405

import numpy as np
import pandas as pd
import shapely

from geotools.publish import colours
from geotools.publish.classes import NO_VALUE, Classes, classify_layer
from geotools.publish.content import Style

# QGIS drops comments when it saves, so a style that a user has changed no longer counts as ours.
MARK = "<!-- Written by geotools, which replaces it along with its layer."
_REMEMBERED = re.compile(re.escape(MARK) + r" Format 1: (\{.*\}) -->")
_KEPT = ("column", "label", "ramp", "caution", "visit", "time", "withheld")
_SYMBOLS = ("marker", "line", "fill")
_MOST_BORDERED = 5000
# The limits of a period that is written as 2023, 2023-09 or 2015-2019, in QGIS's expressions.
# QGIS compares a plain date with a time as text, and then counts a period's first day twice.
_START = "make_datetime(left({0}, 4), if(length({0}) = 7, right({0}, 2), 1), 1, 0, 0, 0)"
_END = (
    "if(length({0}) = 7, "
    "make_datetime(left({0}, 4) + right({0}, 2) // 12, right({0}, 2) % 12 + 1, 1, 0, 0, 0), "
    "make_datetime(right({0}, 4) + 1, 1, 1, 0, 0, 0))"
)


class Rule(NamedTuple):
    label: str
    condition: str
    symbol: Element


def vector_style(
    layer: pd.DataFrame, style: Style, stored: Mapping[str, str], aliases: Mapping[str, str]
) -> str:
    """Return a layer's style; ``stored`` has the columns' names in the file."""
    root = _theme(layer, style, stored, aliases)
    if style.themes:
        # QGIS passes over this element. The plugin makes a layer of each theme in it.
        SubElement(root, "geotools-themes").extend(
            _theme(layer, replace(theme, time=style.time), stored, aliases)
            for theme in style.themes
        )
    as_stored = replace(
        style,
        column=stored[style.column],
        withheld=tuple(stored.get(column, column) for column in style.withheld),
    )
    return _document(root, as_stored)


def _rules(layer: pd.DataFrame, style: Style, stored: Mapping[str, str], kind: str) -> list[Rule]:
    classes = classify_layer(layer, style)
    conditions = list(_conditions(classes, _field(stored[style.column])))
    if style.blank_unless and classes.has_blank:
        blank = f"NOT coalesce({_field(stored[style.blank_unless[0]])}, 0)"
        known = conditions[: len(classes.labels) - 1]
        conditions = [*(f"{condition} AND NOT ({blank})" for condition in known), blank]
    rules = [
        Rule(label, condition, _coloured(kind, colour, len(layer)))
        for label, colour, condition in zip(
            classes.labels, classes.colours, conditions, strict=False
        )
    ]
    if kind == "fill" and style.ramp == "categories":
        # Such areas, as the hives' ellipses, often overlap.
        for rule in rules:
            rule.symbol.set("alpha", "0.6")
    if style.hatch_unless:
        column, label = style.hatch_unless
        rules.append(Rule(label, f"NOT {_field(stored[column])}", _hatched(kind)))
    if style.outline:
        column, label = style.outline
        rules.append(Rule(label, _field(stored[column]), _outlined(kind)))
    return rules


def _theme(
    layer: pd.DataFrame, style: Style, stored: Mapping[str, str], aliases: Mapping[str, str]
) -> Element:
    """Return a style with a rule for each class.

    Rules, because a graduated style has no class for cells without a value, and no second column.
    """
    kind = _SYMBOLS[max(shapely.get_dimensions(layer.geometry.array).max(), 0)]
    rules, title = _rules(layer, style, stored, kind), style.label
    root = Element(
        "qgis", version="3.34.0", styleCategories="Symbology|Fields|Temporal", title=title
    )
    named = SubElement(root, "aliases")
    for column, alias in aliases.items():
        SubElement(named, "alias", field=stored[column], name=alias)
    if style.time:
        period, last = _field(stored[style.time]), layer[style.time].dropna().astype("str").max()
        limits = {"startExpression": _START.format(period), "endExpression": _END.format(period)}
        SubElement(root, "temporal", limits, enabled="1", mode="4")
        # Without a time range QGIS would draw all periods on top of each other.
        shown = f"(@map_start_time IS NOT NULL OR {period} = {_literal(last)})"
        rules = [rule._replace(condition=f"{rule.condition} AND {shown}") for rule in rules]
        title += f": {last}, or the Temporal Controller's period"
    renderer = SubElement(root, "renderer-v2", type="RuleRenderer", symbollevels="1")
    everything = SubElement(renderer, "rules", key="all")
    # A rule that draws nothing gives the legend its title.
    SubElement(everything, "rule", key="title", label=title, filter="FALSE")
    symbols = SubElement(renderer, "symbols")
    for number, rule in enumerate(rules):
        name = str(number)
        SubElement(
            everything, "rule", key=name, symbol=name, label=rule.label, filter=rule.condition
        )
        rule.symbol.set("name", name)
        # Later passes are drawn on top: high classes over low ones, and marks over both.
        rule.symbol[0].set("pass", "0" if rule.label == NO_VALUE else str(number + 1))
        symbols.append(rule.symbol)
    return root


def raster_style(classes: Classes, style: Style, band: int) -> str:
    """Return a style that colours one band by classes, and leaves pixels without a value clear."""
    root = Element("qgis", version="3.34.0", styleCategories="Symbology")
    renderer = SubElement(
        SubElement(root, "pipe"), "rasterrenderer", type="singlebandpseudocolor", band=str(band)
    )
    shader = SubElement(
        SubElement(renderer, "rastershader"),
        "colorrampshader",
        colorRampType="DISCRETE" if classes.limits else "EXACT",
        classificationMode="2",
    )
    values = (*classes.limits[1:-1], np.inf) if classes.limits else classes.categories
    # Pixels are 32-bit, and a pixel of 0.1 must not fall above a limit of 0.1.
    values = tuple(np.array(values, dtype=np.float32).tolist())
    for value, label, colour in zip(values, classes.labels, classes.colours, strict=False):
        SubElement(shader, "item", value=str(value), label=label, color=colour, alpha="255")
    return _document(root, style)


def remembered_style(text: str) -> Style | None:
    """Return what a style of ours remembers of the run that wrote it."""
    found = _REMEMBERED.search(text)
    if found is None:
        return None
    style = Style(**json.loads(found[1]))
    return replace(style, withheld=tuple(style.withheld))


def _document(root: Element, style: Style) -> str:
    indent(root)
    # Two hyphens may not stand together in a comment.
    remembered = json.dumps({name: getattr(style, name) for name in _KEPT}).replace("-", r"\u002d")
    xml = tostring(root, encoding="unicode")
    return f"<!DOCTYPE qgis>\n{MARK} Format 1: {remembered} -->\n{xml}\n"


def _conditions(classes: Classes, field: str) -> Iterator[str]:
    """Yield an expression for each legend entry, in order."""
    if classes.limits:
        inner = classes.limits[1:-1]
        for lower, upper in zip((None, *inner), (*inner, None), strict=True):
            tests = [(">", lower), ("<=", upper)]
            bounded = [f"{field} {sign} {limit!r}" for sign, limit in tests if limit is not None]
            yield " AND ".join(bounded) or f"{field} IS NOT NULL"
    else:
        literals = [_literal(value) for value in classes.categories]
        yield from (f"{field} = {literal}" for literal in literals)
        if colours.OTHER in classes.colours:
            yield f"{field} NOT IN ({', '.join(literals)})"
    yield f"{field} IS NULL"


def _field(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(value: Any) -> str:
    if pd.api.types.is_bool(value) or pd.api.types.is_number(value):
        return str(value).lower()
    return "'" + str(value).replace("\\", "\\\\").replace("'", "''") + "'"


def _coloured(kind: str, colour: str, features: int) -> Element:
    if kind == "marker":
        return _symbol(
            kind, color=colour, outline_color=colours.INK, outline_width="0.1", size="2.4"
        )
    if kind == "line":
        return _symbol(kind, line_color=colour, line_width="0.7")
    # Borders would blacken a dense grid, where a hairline of the fill closes the seams instead.
    border = "29,42,48,50" if features <= _MOST_BORDERED else colour
    return _symbol(kind, color=colour, outline_color=border, outline_width="0")


def _hatched(kind: str) -> Element:
    if kind == "marker":
        return _symbol(kind, name="cross2", outline_color=colours.INK, size="2")
    if kind == "line":
        return _symbol(kind, line_color="#ffffff", line_style="dot", line_width="0.5")
    return _symbol(kind, color=colours.INK, style="b_diagonal", outline_style="no")


def _outlined(kind: str) -> Element:
    if kind == "line":
        return _symbol(kind, line_color=colours.OUTLINE, line_width="0.25")
    look = {"outline_color": colours.OUTLINE, "outline_width": "0.35", "size": "3"}
    return _symbol(kind, color="0,0,0,0", **look)


def _symbol(kind: str, **settings: str) -> Element:
    symbol = Element("symbol", type=kind, alpha="1")
    layer = SubElement(symbol, "layer", {"class": f"Simple{kind.title()}", "enabled": "1"})
    options = SubElement(layer, "Option", type="Map")
    for name, value in settings.items():
        SubElement(options, "Option", type="QString", name=name, value=value)
    return symbol
