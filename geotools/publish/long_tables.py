"""A picker's long table, laid out with a row for each part and each feature."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.publish.content import Picker, Style

_MOST_VALUES = 30_000_000


def parts_of(pickers: Iterable[Picker]) -> list[Any]:
    """Return the values that a reader can pick, in order."""
    values = pd.concat([pd.Series(p.table[p.column].dropna().unique()) for p in pickers])
    return sorted(set(values), key=lambda value: (isinstance(value, str), value))


def style_columns(style: Style) -> list[str]:
    """Return the columns that decide a feature's class, and whether it is hatched."""
    return [style.column, *(mark[0] for mark in (style.blank_unless, style.hatch_unless) if mark)]


class LongTable:
    """A layer's columns and its picker's, as though they were one table."""

    def __init__(self, layer: pd.DataFrame, picker: Picker | None, parts: Sequence[Any]) -> None:
        self._layer, self._parts = layer, len(parts)
        self._table = pd.DataFrame()
        if picker is None:
            return
        if len(parts) * len(layer) > _MOST_VALUES:
            raise InputError(
                f"{len(layer):,} places for each of {len(parts):,} values of {picker.column} are "
                "too many for one page. Map fewer of them, or use larger cells."
            )
        present = pd.MultiIndex.from_frame(picker.table[[picker.column, picker.key]])
        self._rows = present.get_indexer(pd.MultiIndex.from_product([parts, layer[picker.key]]))
        self._table = picker.table.drop(columns=picker.key)

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Return a row for each feature; if any column follows the picker, that for each part."""
        if not any(name in self._table for name in names):
            return pd.DataFrame({name: self._layer[name].array for name in names})
        return pd.DataFrame({name: self._in_every_part(name) for name in names})

    def _in_every_part(self, name: str) -> Any:
        if name not in self._table:
            return self._layer[name].array.take(np.tile(np.arange(len(self._layer)), self._parts))
        values = self._table[name]
        if pd.api.types.is_bool_dtype(values):
            values = values.astype("boolean")
        return values.array.take(self._rows, allow_fill=True)
