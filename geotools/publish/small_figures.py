"""A gallery's figures. Matplotlib would take minutes and megabytes for hundreds of them."""

import base64
import io
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from PIL import Image

from geotools.core.ground import ground_crs, to_crs
from geotools.publish import colours
from geotools.publish.classes import LegendEntry, classify_layer, hatched, marked
from geotools.publish.content import Gallery, SmallLines, SmallMaps
from geotools.publish.long_tables import LongTable, style_columns
from geotools.publish.wording import number_text

_PIXELS = 160
_HATCH_SPACING = 5
# The part of a line's drawing that holds the line; its labels lie above and below.
_WIDTH, _TOP, _FOOT = 160, 14, 64


def gallery_figures(gallery: Gallery) -> dict[str, Any]:
    """Return what the page needs: a legend, and for each name its text, map and line."""
    legend, maps = _maps(gallery.maps, list(gallery.entries)) if gallery.maps else ([], {})
    lines = _lines(gallery.lines) if gallery.lines else {}
    return {
        "label": gallery.maps and gallery.maps.style.label,
        "legend": legend,
        "entries": [
            {"name": name, "text": text, "png": maps.get(name), "line": lines.get(name)}
            for name, text in gallery.entries.items()
        ],
    }


def _maps(maps: SmallMaps, wanted: list[str]) -> tuple[list[LegendEntry], dict[str, str]]:
    mapped = set(maps.picker.table[maps.picker.column].unique())
    names, style = [name for name in wanted if name in mapped], maps.style
    if not names:
        return [], {}
    table, shape = LongTable(maps.layer, maps.picker, names), (len(names), len(maps.layer))

    def by_name(values: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(values.reshape(-1, shape[1]), shape)

    frame = table.columns([*style_columns(style), *(style.outline or ())[:1]])
    classes = classify_layer(frame, style)
    outlined = marked(frame, style.outline[0], True) if style.outline else np.zeros(shape[1], bool)
    palette = (*classes.colours, colours.MUTED, colours.OUTLINE, "#ffffff")
    hatch, dot, paper = range(len(classes.colours), len(palette))
    feature_at, (rows, columns) = _pixels(maps.layer)
    on_hatching = (np.indices(feature_at.shape).sum(axis=0) % _HATCH_SPACING == 0) & (
        feature_at >= 0
    )
    pictures = {}
    by_feature = map(by_name, (classes.codes, hatched(frame, style), outlined))
    for name, codes, guessed, dotted in zip(names, *by_feature, strict=True):
        picture = np.append(codes, paper).astype(np.uint8)[feature_at]
        picture[on_hatching & guessed[feature_at]] = hatch
        for down, across in np.ndindex(2, 2):
            picture[rows[dotted] + down, columns[dotted] + across] = dot
        pictures[name] = _png(picture, palette)
    legend = [e._replace(kind="dot") if e.kind == "outline" else e for e in classes.legend(style)]
    return legend, pictures


def _pixels(layer: gpd.GeoDataFrame) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the feature at each pixel, or -1; and the row and column of each feature's centre."""
    shapes = to_crs(layer.geometry, ground_crs(layer)).to_numpy()
    west, south, east, north = shapely.total_bounds(shapes)
    size = max(east - west, north - south) / (_PIXELS - 2) or 1.0
    shape = int((north - south) / size) + 2, int((east - west) / size) + 2
    x, y = shapely.get_coordinates(shapely.centroid(shapes)).T
    centres = np.array([north - y, x - west]) // size
    rows, columns = centres.astype(np.intp)
    feature_at = np.full(shape, -1)
    # A feature smaller than a pixel may cover no pixel's middle.
    feature_at[rows, columns] = np.arange(len(shapes))
    down, across = (np.indices(shape).reshape(2, -1) + 0.5) * size
    middles = shapely.points(west + across, north - down)
    pixels, features = shapely.STRtree(shapes).query(middles, "intersects")
    feature_at.flat[pixels] = features
    return feature_at, np.array([rows, columns])


def _png(picture: NDArray[np.uint8], palette: tuple[str, ...]) -> str:
    image, buffer = Image.fromarray(picture), io.BytesIO()
    image.putpalette(bytes.fromhex("".join(colour[1:] for colour in palette)))
    image.save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _lines(lines: SmallLines) -> dict[str, dict[str, str]]:
    table = lines.table.dropna(subset=[lines.x, lines.y]).sort_values(lines.x)
    first, last = table[lines.x].min(), table[lines.x].max()
    ends = {"first": number_text(first), "last": number_text(last)}
    table = table.assign(**{lines.x: (table[lines.x] - first) / (last - first or 1) * _WIDTH})
    return {name: _line(rows, lines) | ends for name, rows in table.groupby(lines.by)}


def _line(rows: pd.DataFrame, lines: SmallLines) -> dict[str, str]:
    x = rows[lines.x].to_numpy(float)
    values = rows[[lines.y, *(lines.band or ())]].to_numpy(float, na_value=np.nan)
    top = values[np.isfinite(values)].max(initial=0)
    y = _FOOT - values.T / (top or 1) * (_FOOT - _TOP)

    def points(across: NDArray[np.float64], up: NDArray[np.float64]) -> str:
        pairs = zip(across.tolist(), up.tolist(), strict=True)
        return " ".join(f"{a:.0f},{b:.1f}" for a, b in pairs if np.isfinite(b))

    band = points(np.r_[x, x[::-1]], np.r_[y[1], y[2, ::-1]]) if lines.band else ""
    return {"points": points(x, y[0]), "band": band, "top": number_text(top, 2)}
