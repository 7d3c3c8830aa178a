"""Fill a web map's page with its layers."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from geotools.publish import colours
from geotools.publish.classes import is_blank
from geotools.publish.content import MapLayer, Picker, Ranking, WebMap
from geotools.publish.long_tables import LongTable, parts_of, style_columns
from geotools.publish.pages import render
from geotools.publish.webmap.packing import coded_texts, packed, packed_shapes
from geotools.publish.webmap.plane import on_plane
from geotools.publish.webmap.themes import themes_of
from geotools.publish.wording import value_text

_OSM = ("© OpenStreetMap contributors", "https://www.openstreetmap.org/copyright")
BASE_MAPS = (
    {
        # Terms: https://opentopomap.org/about
        "name": "OpenTopoMap",
        "host": "https://a.tile.opentopomap.org",
        "credits": (
            _OSM,
            ("SRTM; style © OpenTopoMap (CC-BY-SA)", "https://opentopomap.org/about"),
        ),
        "zoom": 17,
        "needsSite": False,
    },
    {
        # https://operations.osmfoundation.org/policies/tiles/ asks for a Referer, which a page
        # opened from a file cannot send. The refusal is a picture, so a page cannot detect it.
        "name": "OpenStreetMap",
        "host": "https://tile.openstreetmap.org",
        "credits": (_OSM,),
        "zoom": 19,
        "needsSite": True,
    },
)
_SCRIPTS = (
    *("elements", "shapes", "painting", "legend", "popup", "base_map", "pane"),
    *("ranking", "search", "picture", "address", "map"),
)
_POPUP_DIGITS = 3
_ALL_DIGITS = 7
# A column with more values than this, as one of cells by species has, keeps two digits.
_MANY_VALUES = 150_000


def render_web_map(web_map: WebMap) -> str:
    """Return the whole page."""
    entries = web_map.layers
    plane, paths = on_plane([entry.layer.geometry for entry in entries])
    pickers = [entry.picker for entry in entries if entry.picker]
    parts = {p.column: parts_of(q for q in pickers if q.column == p.column) for p in pickers}
    tables = [
        LongTable(entry.layer, entry.picker, parts[entry.picker.column] if entry.picker else ())
        for entry in entries
    ]
    areas = [
        own.signed_areas.sum() if entry.styles and not entry.as_outline else 0
        for entry, own in zip(entries, paths, strict=True)
    ]
    layers = [
        {
            "name": entry.name,
            "count": len(entry.layer),
            "shapes": packed_shapes(own),
            "themes": themes,
            "fields": _fields(entry, table),
            "asOutline": entry.as_outline,
            # Layers that would hide each other take turns; smaller ones lie on top.
            "covers": bool(area > max(areas) / 2),
            "picker": entry.picker and entry.picker.column,
            "ranking": entry.ranking and _ranking(entry.layer, entry.ranking),
        }
        for entry, table, own, themes, area in zip(
            entries, tables, paths, themes_of(entries, tables), areas, strict=True
        )
    ]
    base_maps = BASE_MAPS if plane.mercator else ()
    data = {
        "plane": asdict(plane),
        "layers": layers,
        "pickers": {p.column: _picker(p, parts[p.column]) for p in reversed(pickers)},
        "sideBySide": web_map.side_by_side,
        "baseMaps": base_maps,
        "colours": {"ink": colours.INK, "outline": colours.OUTLINE},
    }
    return render(
        "map/page.html",
        web_map=web_map,
        data=data,
        base_maps=base_maps,
        scripts=_SCRIPTS,
        leaflet_css=_leaflet("leaflet.css"),
        leaflet_js=_leaflet("leaflet.js"),
    )


def _leaflet(name: str) -> str:
    text = (files("xstatic.pkg.leaflet") / "data" / name).read_text(encoding="utf-8")
    return text.partition("//# sourceMappingURL")[0]


def _picker(picker: Picker, parts: Sequence[Any]) -> dict[str, Any]:
    return {
        "label": picker.label,
        "parts": [value_text(part, _ALL_DIGITS) for part in parts],
        "first": parts.index(picker.first) if picker.first in parts else 0,
    }


def _ranking(layer: pd.DataFrame, ranking: Ranking) -> dict[str, Any]:
    entries = pd.DataFrame(
        {"rank": layer[ranking.column].array, "list": layer[ranking.group].array}
        if ranking.group
        else {"rank": layer[ranking.column].array, "list": ""}
    )
    lists = entries.dropna().sort_values("rank", kind="stable").groupby("list")["rank"]
    return {
        "title": ranking.title,
        "details": list(ranking.details),
        "lists": [
            {"name": value_text(name), "features": own.index.tolist(), "ranks": own.tolist()}
            for name, own in lists
        ],
    }


def _fields(entry: MapLayer, table: LongTable) -> list[dict[str, Any]]:
    """Return the popup's columns, each as its distinct texts and the number of each feature's."""
    styles = {style.column: style for style in entry.styles}
    themed = {column: style.label for column, style in styles.items() if column not in entry.popup}
    fields = []
    for column, label in (entry.popup | themed).items():
        style = styles.get(column)
        frame = table.columns(style_columns(style) if style else [column])
        digits = 2 if len(frame) > max(_MANY_VALUES, len(entry.layer)) else _POPUP_DIGITS
        named = column in entry.in_full
        codes, texts = coded_texts(frame[column], _ALL_DIGITS if named else digits)
        # A model's uncertainty holds far from its data too, whereas a count of nothing is no 0.
        if style and style.blank_unless and style.ramp != "uncertainty":
            codes = np.where(is_blank(frame, style), len(texts), codes)
            texts.append(style.blank_unless[1])
        is_text = not pd.api.types.is_numeric_dtype(frame[column])
        fields.append(
            {
                "column": column,
                "label": label,
                "texts": texts,
                "codes": packed(codes),
                "searched": is_text or named,
            }
        )
    return fields
