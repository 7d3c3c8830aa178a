"""Spell a frame as CSV: commas, decimal points, ISO dates, and no cell that is a formula."""

import csv
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from geotools.tables.formula_escaping import neutralised
from geotools.tables.geometry_text import flattened

_CELLS_AT_ONCE = 2_000_000


def csv_pieces(frame: pd.DataFrame) -> Iterator[str]:
    """Yield the header and then the rows, in pieces of bounded size.

    >>> "".join(csv_pieces(pd.DataFrame({"a": ["x, y", None], "b": [2.0, 0.5]})))
    'a,b\\n"x, y",2.0\\n,0.5\\n'
    """
    plain = flattened(frame)
    yield _spelled(pd.DataFrame([plain.columns.astype("str")]))
    step = _CELLS_AT_ONCE // max(len(plain.columns), 1)
    for start in range(0, len(plain), step):
        yield _spelled(plain.iloc[start : start + step])


def _spelled(rows: pd.DataFrame) -> str:
    rows = rows.set_axis(range(len(rows.columns)), axis=1)
    texts = rows.columns[[dtype.kind == "O" for dtype in rows.dtypes]]
    for column in texts:
        rows[column] = neutralised(rows[column].astype("str"))
    # A spreadsheet that splits on semicolons or tabs would expose a formula that follows one.
    may_split = any(rows[column].str.contains("[;\t\r]").any() for column in texts)
    for column in () if may_split else rows.columns[rows.dtypes == "float64"]:
        rows[column] = _decimals(rows[column])
    quoting = csv.QUOTE_NONNUMERIC if may_split else csv.QUOTE_MINIMAL
    return str(rows.to_csv(index=False, header=False, lineterminator="\n", quoting=quoting))


def _decimals(numbers: pd.Series) -> pd.Series:
    """Spell numbers with all their digits, several times faster than pandas would."""
    texts = pd.Series(pa.array(numbers).cast(pa.string()), numbers.index, "str")
    # Whole numbers keep their point, so that the column is read back as it was.
    return texts.mask(texts.str.fullmatch(r"-?\d+", na=False), texts + ".0")
