"""Layers with a row for each place and period, or species, whose shapes would hide each other."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from geotools.publish.content import MapLayer, Picker
from geotools.publish.wording import is_quantity

# No column of a file has this name, so it cannot clash.
_PLACE = "the\tplace"
# A few repeated shapes are slips of digitising, and no long table.
_LEAST_HIDDEN = 0.1
_YEARS = (1500, 2200)


def unstacked(entry: MapLayer, time: str | None) -> tuple[MapLayer, list[str]]:
    """Return a layer with each area once and a picker, if it needs one; and notes for its reader.

    ``time`` is the column of periods, where the run that wrote the layer has said so.
    """
    layer = entry.layer
    if not shapely.area(layer.geometry.array).all():
        return entry, []
    place, distinct = pd.factorize(shapely.to_wkb(layer.geometry.array))
    table = pd.DataFrame(layer[list(entry.popup)]).assign(**{_PLACE: place})
    is_stacked = len(distinct) <= (1 - _LEAST_HIDDEN) * len(layer)
    candidates = [name for name in entry.popup if name == time or is_stacked]
    # A name that few places share is an identifier, and would pick one area at a time.
    most = max(len(layer) / 2, np.bincount(place).max())
    keys = [
        name
        for name in candidates
        if _tells_apart(table, name) and (name == time or table[name].nunique() <= most)
    ]
    if not keys:
        note = (
            f"Areas of {entry.name} lie exactly on top of each other, and no column on this map "
            "tells them apart. The map shows the last of each; a click lists them all."
        )
        return entry, [note] if is_stacked else []
    key = time if time in keys else min(keys, key=lambda name: table[name].nunique())
    places = layer.iloc[np.unique(place, return_index=True)[1]]
    steady = [name for name in entry.popup if name != key and _is_steady(table, name)]
    places = places[[*steady, layer.active_geometry_name]].assign(**{_PLACE: range(len(places))})
    styles = [style for style in entry.styles if style.column != key]
    # The last period is often a few weeks of a year, and nearly empty.
    filled = table[styles[0].column].replace(0, np.nan).notna() if styles else table[key].notna()
    first = filled.groupby(table[key]).sum()[::-1].idxmax()
    picker = Picker(key, entry.popup[key], table.drop(columns=steady), _PLACE, first)
    popup = {column: label for column, label in entry.popup.items() if column != key}
    return replace(entry, layer=places, styles=styles, popup=popup, picker=picker), []


def _tells_apart(table: pd.DataFrame, name: str) -> bool:
    """Tell whether a column has names or years, of which each place has at most one row."""
    values = table[name]
    if values.isna().any() or table.duplicated([_PLACE, name]).any():
        return False
    if not is_quantity(values):
        return True
    # A measure differs between a place's rows too, but by chance, and not alike in all places.
    is_complete = values.nunique() * table[_PLACE].nunique() == len(table) > values.nunique()
    return bool((values % 1 == 0).all() and (is_complete or values.between(*_YEARS).all()))


def _is_steady(table: pd.DataFrame, name: str) -> bool:
    """Tell text that only names its place. Numbers hold for the parts that have a row, no more."""
    if pd.api.types.is_numeric_dtype(table[name]):
        return False
    return len(table[[_PLACE, name]].drop_duplicates()) == table[_PLACE].nunique()
