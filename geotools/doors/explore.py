"""A result as a folium map. It shows what a web map of the result would, and no more."""

import html
from collections.abc import Sequence
from functools import partial
from typing import Any

import folium
import geopandas as gpd
import numpy as np
import shapely

from geotools.core.errors import InputError, listing
from geotools.core.ground import WGS84, is_local
from geotools.maps.columns import is_never_published
from geotools.maps.layers import publishable
from geotools.publish import colours
from geotools.publish.classes import Classes, classify_layer, marked
from geotools.publish.content import MapLayer, Style
from geotools.publish.result import Result
from geotools.publish.shapes import rim
from geotools.publish.wording import value_text

MOST_FEATURES = 100_000
# folium passes its own output through Jinja again, and puts some of it in JavaScript's templates.
_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "{}`$\\\n\r"}
# Whether folium's own tooltip escapes text depends on its version.
_TOOLTIP = "(feature, layer) => layer.bindTooltip(feature.properties.tip, {sticky: true})"
_COLUMNS_IN_A_TOOLTIP = 6
_HATCH = (
    '<svg width="0" height="0" style="position:absolute"><pattern id="geotools-hatch" width="6" '
    'height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0V6" '
    f'stroke="white"/><path d="M2 0V6" stroke="{colours.MUTED}"/></pattern></svg>'
)
_SWATCHES = {
    "fill": "background:{}",
    "hatch": f"background:repeating-linear-gradient(135deg,white 0 3px,{colours.MUTED} 3px 4px)",
    "outline": "outline:2px solid {};outline-offset:-2px",
}


class _Legends(folium.MacroElement):
    """Puts a block of HTML in a corner of its map, under any that is there."""

    _template = folium.template.Template(
        """{% macro script(this, kwargs) %}
        Object.assign(L.control({position: "bottomright"}), {onAdd: () =>
            Object.assign(L.DomUtil.create("div"), {innerHTML: {{ this.html|tojson }}})
        }).addTo({{ this._parent.get_name() }});
        {% endmacro %}"""
    )

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__()
        box = "background:white;padding:6px 8px;border-radius:4px;max-width:230px;font-size:12px"
        self.html = f'<div style="{box}">{"<br>".join(lines)}</div>{_HATCH}'


def explore(
    result: Result,
    column: str | None,
    fields: Sequence[str],
    exact_points: bool,
    onto: folium.Map | None,
    tiles: str | None,
) -> folium.Map:
    """See ``Result.explore``."""
    layer = _placed(result)
    named = [*filter(None, [column]), *([fields] if isinstance(fields, str) else fields)]
    for name in named:
        if name not in layer or name == layer.active_geometry_name:
            raise InputError(f"The table has no column {name!r}; it has {listing(layer, 30)}.")
        if is_never_published(name):
            raise InputError(f"{name!r} holds what its observer chose to hide, and is never shown.")
    own = result.styles.get("output")
    published = publishable(layer, "the table", named, exact_points, None, own)
    if (count := sum(len(entry.layer) for entry in published.layers)) > MOST_FEATURES:
        raise InputError(
            f"The map would have {count:,} features, and explore() draws up to {MOST_FEATURES:,}. "
            "Use geotools.web_map(), which is made for more."
        )
    page = folium.Map(tiles=tiles, control_scale=True) if onto is None else onto
    opening = column or (own.column if own else None)
    answers = [name for name in result.tool.columns if name in layer]
    wanted = [*named, *answers[:_COLUMNS_IN_A_TOOLTIP]]
    lines = [line for entry in published.layers for line in _add(page, entry, opening, wanted)]
    caution = (own and own.caution) or published.caution
    lines += [f"<i>{_text(note)}</i>" for note in filter(None, [caution, *published.notes])]
    if lines:
        _Legends(lines).add_to(page)
    if onto is None:
        # From what is shown, since the table's own bounds would give its outermost points away.
        west, south, east, north = published.layers[-1].layer.to_crs(WGS84).total_bounds.tolist()
        page.fit_bounds([[south, west], [north, east]])
    return page


def _placed(result: Result) -> gpd.GeoDataFrame:
    table = result.table
    if isinstance(table, gpd.GeoDataFrame):
        table = table[~(table.geometry.isna() | table.geometry.is_empty)]
    if not isinstance(table, gpd.GeoDataFrame) or table.empty:
        raise InputError("This result has no places to put on a map. Look at its .table instead.")
    if is_local(table.crs):
        raise InputError("This result is in local metres, with no place on Earth. Use .plot().")
    return table.rename(columns=str)


def _add(page: folium.Map, entry: MapLayer, column: str | None, wanted: Sequence[str]) -> list[str]:
    """Add a layer in the theme of a column, or else its first; return the lines of its legend."""
    layer, part = entry.layer.to_crs(WGS84), ""
    if picker := entry.picker:
        chosen = picker.table[picker.table[picker.column] == picker.first]
        layer, part = layer.merge(chosen, "left", picker.key), f", {value_text(picker.first)}"
    style = next(iter([s for s in entry.styles if s.column == column] or entry.styles), None)
    classes = style and classify_layer(layer, style)
    fills = np.array(classes.colours)[classes.codes] if classes else "none"
    shown = dict.fromkeys(["cell", *([style.column] if style else []), *wanted])
    lines = [
        [f"{_text(entry.popup[name])}: <b>{_text(value_text(value))}</b>" for value in layer[name]]
        for name in shown
        if name in entry.popup
    ]
    tips = ["<br>".join(tip) for tip in zip(*lines, strict=True)] or ""
    shapes = layer.geometry.reset_index(drop=True)
    group = folium.FeatureGroup(_text(style.label + part if style else entry.name))
    group.add_to(page)
    folium.GeoJson(
        gpd.GeoDataFrame({"tip": tips, "fill": fills}, shapes.index, geometry=shapes),
        style_function=_look,
        marker=folium.CircleMarker(radius=4, fill=True),
        on_each_feature=folium.JsCode(_TOOLTIP) if lines else None,
    ).add_to(group)
    if not (style and classes):
        return []
    _add_marks(group, layer, style)
    return _legend(classes, style, part)


def _look(feature: dict[str, Any]) -> dict[str, Any]:
    fill = feature["properties"]["fill"]
    if fill == "none":
        return {"color": colours.MUTED, "weight": 1, "fillOpacity": 0}
    is_area = feature["geometry"]["type"].endswith("Polygon")
    return {"color": fill, "weight": 0 if is_area else 2, "fillColor": fill, "fillOpacity": 0.8}


def _always(look: dict[str, Any], feature: object) -> dict[str, Any]:
    return look


def _add_marks(group: folium.FeatureGroup, layer: gpd.GeoDataFrame, style: Style) -> None:
    hatch = {"stroke": False, "fillColor": "url(#geotools-hatch)", "fillOpacity": 1}
    outline = {"color": colours.OUTLINE, "weight": 2, "fill": False}
    for mark, state, look in (style.hatch_unless, False, hatch), (style.outline, True, outline):
        if mark and (chosen := marked(layer, mark[0], state)).any():
            shapes = layer.geometry.to_numpy()[chosen]
            folium.GeoJson(
                gpd.GeoSeries(
                    [shapely.geometrycollections(rim(shapes) if state else shapes)]
                ).to_json(),
                style_function=partial(_always, look),
                marker=folium.CircleMarker(radius=6),
                interactive=False,
            ).add_to(group)


def _legend(classes: Classes, style: Style, part: str) -> list[str]:
    box = "display:inline-block;width:12px;height:12px;margin-right:6px;vertical-align:-1px"
    entries = (
        f'<span style="{box};{_SWATCHES[kind].format(colour)}"></span>{_text(label)}'
        for kind, colour, label in classes.legend(style)
    )
    return [f"<b>{_text(style.label + part)}</b>", *entries]


def _text(text: str) -> str:
    return html.escape(text).translate(_ENTITIES)
