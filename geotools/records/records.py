"""Species records in one shape, whatever file they came from, and why some are left out.

Text columns are categorical, so that the work on names and dates grows with the number of
distinct values, and ten million records fit in a few hundred megabytes.
"""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pyproj import CRS

from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.core.threads import in_threads, slices

# Joins the names of a party, which are sorted so that one party has one spelling.
PARTY_SEPARATOR = " | "
_ROWS_PER_STEP = 1 << 18


@dataclass
class Records:
    """Every row of an input, with the first reason, if any, to leave it out.

    ``frame`` has ``species``, and those of these columns that the input has: ``x`` and ``y`` in
    ``crs``; ``cell``, for rows without coordinates; ``date``, as ISO text at its own precision;
    ``observer``; ``collectors``; ``minutes``; ``count``; ``occurrences``, the records that a row
    stands for; ``uncertainty`` in metres; ``obscured``; and ``id``. ``unread`` counts the
    file's rows that are not in ``frame``.
    """

    frame: pd.DataFrame
    crs: CRS
    name: str
    notes: list[str] = field(default_factory=list)
    unread: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._reasons: list[str] = []
        self._remarks: list[str] = []
        self._fault = np.full(len(self.frame), -1, np.int8)

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def __getitem__(self, column: str) -> Any:
        """Return a column as a Categorical if it is text, and otherwise as an array."""
        return self.frame[column].values

    @property
    def kept(self) -> NDArray[np.bool_]:
        return self._fault < 0

    @property
    def reasons(self) -> pd.Categorical:
        """Why each row is left out; missing for one that is kept."""
        return pd.Categorical.from_codes(self._fault, self._reasons)

    def reject(self, reason: str, faulty: ArrayLike) -> None:
        """Leave rows out, unless an earlier reason has done so."""
        faulty = np.asarray(faulty, dtype=bool)
        if faulty.any() and (new := faulty & self.kept).any():
            if reason not in self._reasons:
                self._reasons.append(reason)
            self._fault[new] = self._reasons.index(reason)

    def reject_unreadable(
        self, reason: str, faulty: NDArray[np.bool_], written: pd.Categorical, remedy: str
    ) -> None:
        """As ``reject``, with a remark that shows what one of these rows has ``written``."""
        shown = faulty & self.kept & (written.codes >= 0)
        self.reject(reason, faulty)
        if shown.any():
            example = str(written[int(shown.argmax())])[:80]
            self._remarks.append(f"Left out as {reason}, for example: {example!r}. {remedy}")
            self.notes.append(self._remarks[-1])

    def rows(self) -> Rows:
        dropped = zip(self._reasons, counts(self.reasons).tolist(), strict=True)
        return Rows(len(self.frame) + sum(self.unread.values()), dict(dropped) | self.unread)

    def require_some(self, complaint: str, remedy: str = "") -> None:
        """Raise an error that counts the reasons, if no row is left."""
        if not self.kept.any():
            parts = [complaint, f"Left out: {self.rows().reasons()}.", *self._remarks, remedy]
            raise InputError(" ".join(filter(None, parts)))


def spread(column: pd.Categorical, values: ArrayLike, missing: Any) -> np.ndarray:
    """Return for each row the value of its category.

    >>> spread(pd.Categorical(["b", None, "a"]), [10, 20], missing=0)
    array([20,  0, 10])
    """
    values = np.asarray(values)
    values, codes = np.append(values, np.array(missing, values.dtype)), column.codes
    by_row = np.empty(len(codes), values.dtype)
    parts = slices(len(codes), _ROWS_PER_STEP)
    in_threads(lambda part: values.take(codes[part], out=by_row[part], mode="wrap"), parts)
    return by_row


def categories(column: pd.Categorical) -> pd.Series:
    return pd.Series(column.categories)


def counts(column: pd.Categorical) -> NDArray[np.int64]:
    """Return the number of rows in each category."""
    codes, size = column.codes, len(column.categories) + 1
    # In pieces, since bincount widens its input to eight bytes a row.
    parts = slices(len(codes), max(_ROWS_PER_STEP, size))
    found = in_threads(lambda part: np.bincount(codes[part] + 1, minlength=size), parts)
    return np.sum(found, axis=0)[1:]


def code_type(categories: Sized) -> np.dtype:
    """Return the smallest type that can number these categories."""
    return np.min_scalar_type(-len(categories) - 2)


def recoded(column: pd.Categorical, values: pd.Series | Sequence[str | None]) -> pd.Categorical:
    """Return a column with a new text for each category; equal ones merge, and all are sorted."""
    codes, merged = pd.factorize(pd.Series(values, dtype="str"), sort=True)
    return pd.Categorical.from_codes(
        spread(column, codes.astype(code_type(merged)), -1), merged, validate=False
    )


def calendar(dates: pd.Series, digits: int) -> pd.Series:
    """Return ISO dates cut to their year (4), month (7) or day (10), if they lie within one.

    >>> calendar(pd.Series(["2023-09-04", "2023", "2023-01-13/2023-03-09"]), 7).tolist()
    ['2023-09', nan, nan]
    """
    first = dates.str.replace("/.*", "", regex=True).str[:digits]
    last = dates.str.replace(".*/", "", regex=True).str[:digits]
    return first.where((first == last) & (first.str.len() == digits))


def years(dates: pd.Categorical) -> pd.arrays.IntegerArray:
    """Return each row's year; missing where its date is, or spans several."""
    known = calendar(categories(dates), 4).astype("Int64").array
    return known.take(dates.codes, allow_fill=True)


def days_spanned(dates: pd.Categorical) -> pd.arrays.IntegerArray:
    """Return how many days each row's date may mean; missing where it has none.

    >>> days_spanned(pd.Categorical(["2023-09-04", "2023-09", "2010/2019"])).tolist()
    [1, 30, 3652]
    """

    def days(date: str) -> int:
        first, last = date.split("/")[0], date.split("/")[-1]
        start, after = np.datetime64(first), np.datetime64(last) + 1
        return int((after.astype("M8[D]") - start.astype("M8[D]")).astype(int))

    return pd.array(list(map(days, dates.categories)), "Int64").take(dates.codes, allow_fill=True)


def parties(observers: pd.Categorical) -> pd.Series:
    """Return every party's members, indexed by the party's category."""
    return categories(observers).str.split(PARTY_SEPARATOR, regex=False).explode()
