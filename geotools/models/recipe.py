"""From a user's table to the columns that a model's terms read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.core.errors import InputError, listing
from geotools.core.ground import centres
from geotools.models.expressions import (
    Expression,
    Variable,
    evaluate,
    is_numeric,
    is_sound,
    labels,
    numbers,
    variables,
)

# The columns that hold a place from the geometry, in ground metres, and the one of the offset.
EAST, NORTH, OFFSET = " east", " north", " offset"


@dataclass(frozen=True)
class Span:
    """What the fitted rows held in one of the user's columns: two limits, or the classes."""

    usual: float | str
    values: Sequence[Any]
    is_whole: bool = False

    @classmethod
    def of(cls, values: pd.Series, as_classes: bool = False) -> "Span":
        if as_classes or not is_numeric(values):
            return cls(labels(values).mode().iloc[0], classes(values))
        values = numbers(values)
        limits, is_whole = [values.min(), values.max()], bool((values % 1 == 0).all())
        return cls(values.quantile(0.5, interpolation="lower"), limits, is_whole)

    @property
    def grid(self) -> np.ndarray:
        """The classes, or enough values to draw a curve: whole ones, if all were, as years are."""
        if not self.is_numeric:
            return np.array(self.values, object)
        steps = np.linspace(self.values[0], self.values[1], 101)
        return np.unique(steps.round()) if self.is_whole else steps

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.usual, str)


@dataclass(frozen=True)
class Recipe:
    """How each column is made. ``crs`` is that of ``EAST`` and ``NORTH``, if the model has them."""

    columns: Mapping[str, Expression]
    # The columns that only name groups. A table may lack them, and then has new groups.
    groups: Sequence[str] = ()
    crs: str | None = None
    spans: Mapping[str, Span] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(map(is_sound, self.columns.values())):
            raise ValueError("A column is made by a function that formulas do not have.")

    @classmethod
    def unchanged(cls, frame: pd.DataFrame, groups: Sequence[str]) -> "Recipe":
        """Return the recipe of a model whose terms read the table itself."""
        spans = {name: Span.of(frame[name]) for name in frame if name not in groups}
        return cls({name: Variable(name) for name in frame}, groups, spans=spans)

    @property
    def variables(self) -> list[str]:
        return variables(*self.columns.values())

    def applied(self, table: pd.DataFrame, wanted: Collection[str]) -> pd.DataFrame:
        """Return these columns for a table's rows, numbered from 0."""
        table, made = table.reset_index(drop=True), {}
        for name, expression in self.columns.items():
            if name in self.groups and not set(variables(expression)) <= set(table):
                made[name] = pd.Series(None, table.index, object)
            elif name in wanted:
                require_columns(table, variables(expression))
                made[name] = evaluate(expression, table)
        if self.crs and EAST in wanted:
            made[EAST], made[NORTH] = centres(located(table), CRS(self.crs)).T
        return pd.DataFrame(made, table.index)


def classes(values: pd.Series) -> list[str]:
    """Return the labels that occur: in the order of a categorical column, or else sorted."""
    distinct = values.dropna().drop_duplicates()
    is_ordered = isinstance(values.dtype, pd.CategoricalDtype) or is_numeric(distinct)
    ordered = labels(distinct.sort_values()) if is_ordered else labels(distinct).sort_values()
    return ordered.dropna().unique().tolist()


def is_known(values: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(values):
        return np.isfinite(values.to_numpy(float, na_value=np.nan))
    return values.notna().to_numpy()


def require_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in table]:
        raise InputError(
            f"The model needs {listing(missing)}, and the table has only "
            f"{listing(table.columns, 30)}."
        )
    if twice := [name for name in names if (table.columns == name).sum() > 1]:
        raise InputError(f"The table has several columns named {listing(twice)}. Keep one.")


def located(table: pd.DataFrame) -> gpd.GeoDataFrame:
    if not isinstance(table, gpd.GeoDataFrame) or table.active_geometry_name not in table:
        raise InputError(
            "A field takes its places from the geometry, so the table must be a GeoDataFrame."
        )
    if table.crs is None:
        raise InputError(
            "The table's geometry has no CRS. Give it one with set_crs(), or name two columns of "
            "metres in the formula, as in field(x='east', y='north')."
        )
    return table
