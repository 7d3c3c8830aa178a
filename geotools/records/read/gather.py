"""Gather an input's batches into compact columns: numbers as arrays, text as categories."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS

from geotools.core.ground import WGS84, ground_crs, to_crs
from geotools.core.progress import track
from geotools.core.threads import in_threads, slices
from geotools.declare.common import Located
from geotools.gis.layers import locate
from geotools.records.read.columns import Layout
from geotools.records.read.status import PLAINLY_ABSENT, PRIVACY, metres, obscured_metres
from geotools.records.records import code_type
from geotools.tables.date_forms import TIME_OF_DAY
from geotools.tables.table import Table
from geotools.tables.text_values import as_text

_DATES = ("date", "end_date")
_AMOUNTS = ("count", "quantity")
_MEASURES = ("uncertainty", "minutes", "occurrences")
_ISO_WITH_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)?"
_SAMPLE = 10_000
_ROWS_PER_PIECE = 600_000


@dataclass(frozen=True)
class Gathered:
    """Each role's whole column. ``date_rows`` has, by role, where each date's text first occurs.

    ``unread`` counts the file's rows that are in no column.
    """

    rows: int
    columns: dict[str, Any]
    crs: CRS
    date_rows: dict[str, pd.Series]
    unread: dict[str, int]


@dataclass(frozen=True)
class _Coded:
    """A piece of a column, as each row's place among distinct values."""

    codes: np.ndarray
    values: pd.Series


class _Collected:
    """The batches read so far."""

    def __init__(self) -> None:
        self.rows = 0
        self._arrays: dict[str, np.ndarray] = {}
        self._coded: dict[str, list[_Coded]] = defaultdict(list)
        self._series: dict[str, list[pd.Series]] = defaultdict(list)

    def add(self, pieces: list[dict[str, Any]], rows: int) -> None:
        """Take the pieces of a batch of so many rows."""
        for role, first in pieces[0].items():
            own = [piece[role] for piece in pieces]
            if isinstance(first, np.ndarray):
                np.concatenate(own, out=self._room(role, first, rows))
            else:
                (self._coded if isinstance(first, _Coded) else self._series)[role].extend(own)
        self.rows += rows

    def _room(self, role: str, like: np.ndarray, rows: int) -> np.ndarray:
        """Return an array's next rows. Keeping pieces to join later would hold them twice."""
        array, end = self._arrays.setdefault(role, like[:0]), self.rows + rows
        if len(array) < end:
            # The spare half takes no memory until it is written.
            self._arrays[role] = np.empty(2 * end, like.dtype)
            self._arrays[role][: self.rows] = array[: self.rows]
        return self._arrays[role][self.rows : end]

    def finish(self) -> tuple[dict[str, Any], dict[str, pd.Series]]:
        """Return the whole columns and, for those of text, where each text came first."""
        columns = {role: pd.concat(parts).array for role, parts in self._series.items()}
        columns |= {role: array[: self.rows] for role, array in self._arrays.items()}
        first_rows = {}
        for role in list(self._coded):
            columns[role], first_rows[role] = _categorical(self._coded.pop(role))
        return columns, first_rows


def gather(batches: Iterable[Table], layout: Layout, located: Located) -> Gathered:
    """Read batches, of which there is at least one, and keep only their compact form."""
    collected, compact = _Collected(), partial(_compact_piece, layout=layout, located=located)
    for batch in track(batches, "Reading records"):
        batch = locate(batch, located) if "wkt" in layout.columns else batch
        parts = slices(len(batch), _ROWS_PER_PIECE)
        pieces = [replace(batch, frame=batch.frame.iloc[part]) for part in parts]
        collected.add(in_threads(compact, pieces), len(batch))
    pa.default_memory_pool().release_unused()
    columns, first_rows = collected.finish()
    pa.default_memory_pool().release_unused()
    crs = _checked_crs(columns, batch, layout, located)
    date_rows = {role: first_rows[role] for role in _DATES if role in first_rows}
    return Gathered(collected.rows, columns, crs, date_rows, batch.rows().dropped)


def _compact_piece(piece: Table, layout: Layout, located: Located) -> dict[str, Any]:
    read_apart = ("wkt", *PRIVACY, *(layout.coordinates.columns if layout.coordinates else ()))
    compact = {
        role: _compact(piece, role, column)
        for role, column in layout.columns.items()
        if role not in read_apart
    }
    if layout.columns.keys() & PRIVACY:
        stated = compact.get("uncertainty", np.full(len(piece), np.nan))
        blur = obscured_metres(piece, stated)
        compact |= {"obscured": ~np.isnan(blur), "uncertainty": np.fmax(stated, blur)}
    if layout.has_geometry:
        compact |= _positions(piece, located)
    elif layout.coordinates:
        compact["x"], compact["y"] = layout.coordinates.read(piece)
    return compact


def _compact(piece: Table, role: str, column: str) -> Any:
    cells = piece.frame[column]
    if role in _AMOUNTS:
        # A count may be "X" or "many": present, but not counted.
        numbers = piece.numbers(column, junk_is_blank=True)
        if (is_word := np.isnan(numbers) & cells.notna().to_numpy()).any():
            is_none = as_text(cells[is_word]).str.fullmatch(PLAINLY_ABSENT, case=False)
            numbers[is_word] = np.where(is_none, 0, np.nan)
        return numbers
    if role in _MEASURES:
        numbers = metres(piece, column) if role == "uncertainty" else piece.numbers(column)
        return np.where(numbers < 0, np.nan, numbers)
    if role == "captive":
        return piece.flags(column).to_numpy(bool, na_value=False)
    if role == "id":
        return cells.astype("Int64") if cells.dtype.kind in "iu" else piece.text(column)
    codes, values = _factorized(cells)
    if role in _DATES:
        days, values = _factorized(_without_times(values))
        codes = _renumbered(codes, days)
        first = _first_places(codes, len(values))
        rows = piece.row_numbers
        values.index = cells.index[first] + 2 if rows is None else rows[cells.index[first]]
    return _Coded(codes, values)


def _renumbered(codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Return each code's new number. A blank stays -1."""
    return np.append(numbers, np.int8(-1)).take(codes)


def _first_places(codes: np.ndarray, count: int) -> np.ndarray:
    """Return where each code first occurs, of codes that are numbered in that order."""
    head = codes[: codes.argmax() + 1] if count else codes
    return np.searchsorted(np.maximum.accumulate(head), np.arange(count, dtype=codes.dtype))


def _factorized(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """As ``pd.factorize``, which makes several copies of the codes of a column of text."""
    if cells.dtype != "str":
        codes, values = pd.factorize(cells)
        return codes.astype(code_type(values)), pd.Series(values)
    encoded = pa.table({"text": cells})["text"].combine_chunks().dictionary_encode()
    # The codes stay in Arrow's memory, which unlike NumPy's small arrays can be handed back.
    narrow = pa.from_numpy_dtype(code_type(encoded.dictionary))
    codes = encoded.indices.fill_null(-1).cast(narrow, safe=False).to_numpy()
    return codes, pd.Series(encoded.dictionary, dtype="str")


def _without_times(dates: pd.Series) -> pd.Series:
    """Without their times, the distinct dates are few however long the file is."""
    if dates.dtype.kind == "M":
        return dates.dt.normalize()
    if dates.dtype != "str" or not dates.str.contains(":", regex=False).any():
        return dates
    # Matching and slicing is ten times as fast as replacing.
    is_iso = dates.str.fullmatch(_ISO_WITH_TIME)
    return dates.str[:10].where(is_iso, dates.mask(is_iso).str.replace(TIME_OF_DAY, "", regex=True))


def _categorical(parts: list[_Coded]) -> tuple[pd.Categorical, pd.Series]:
    """Return the pieces as one column of text, and the index under which each text came first."""
    values = pd.concat([part.values for part in parts])
    merged, distinct = pd.factorize(values)
    tidied, texts = pd.factorize(as_text(pd.Series(distinct)))
    merged = tidied[merged]
    ends = np.cumsum([len(part.values) for part in parts])
    recodings = np.split(merged.astype(code_type(texts)), ends[:-1])
    codes = in_threads(lambda n: _renumbered(parts[n].codes, recodings[n]), range(len(parts)))
    first = _first_places(merged, len(texts))
    column = pd.Categorical.from_codes(np.concatenate(codes), texts, validate=False)
    return column, pd.Series(values.index[first], texts)


def _positions(batch: Table, located: Located) -> dict[str, np.ndarray]:
    """Return each feature's centre and, unless it is a point, the metres to its farthest vertex."""
    shapes = np.asarray(batch.frame.geometry.array)
    x, y, east, north = shapely.bounds(shapes).T
    reach = np.full(len(shapes), np.nan, np.float32)
    is_other = (east > x) | (north > y)
    if is_other.any() and len(
        others := locate(batch.where(is_other), located).frame.geometry.dropna()
    ):
        rows = batch.frame.index.get_indexer(others.index)
        x[rows], y[rows] = shapely.get_coordinates(shapely.centroid(others.array)).T
        on_ground = to_crs(others, ground_crs(others)).array
        farthest = shapely.hausdorff_distance(shapely.centroid(on_ground), on_ground)
        reach[rows] = np.where(farthest > 0, farthest, np.nan)
    # Copies, so that the next piece can use the memory of the bounds.
    return {"x": x.copy(), "y": y.copy(), "reach": reach}


def _checked_crs(columns: dict[str, Any], batch: Table, layout: Layout, located: Located) -> CRS:
    """Put a typical record through the checks that a whole layer gets, such as for swapped axes."""
    if "x" not in columns:
        return WGS84
    xy = np.array([columns[axis][:: len(columns["x"]) // _SAMPLE + 1] for axis in "xy"])
    xy = xy[:, np.isfinite(xy).all(axis=0) & xy.any(axis=0)]
    claimed = layout.coordinates.crs if layout.coordinates else batch.frame.crs
    if not xy.size:
        return claimed or WGS84
    x, y = np.quantile(xy, [0.5], axis=1, method="lower").T
    if layout.has_geometry:
        typical = gpd.GeoDataFrame(geometry=shapely.points(x, y), crs=claimed)
    else:
        typical = pd.DataFrame({layout.columns["x"]: x, layout.columns["y"]: y})
    return locate(Table(typical, batch.name), located).frame.crs
