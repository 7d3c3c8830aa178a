"""Spell a frame as CSV: commas, decimal points, ISO dates, and no cell that is a formula."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geotools.tables.formula_escaping import neutralised
from geotools.tables.geometry_text import flattened

_CELLS_AT_ONCE = 2_000_000


def csv_pieces(frame: pd.DataFrame) -> Iterator[str]:
    """Yield the header and then the rows, in pieces of bounded size.

    >>> "".join(csv_pieces(pd.DataFrame({"a": ["x, y", None], "b": [2.0, 0.5]})))
    'a,b\\n"x, y",2.0\\n,0.5\\n'
    """
    plain = flattened(frame)
    yield ",".join(_quoted(pd.Series(plain.columns, dtype="str"))) + "\n"
    columns = [_prepared(column) for _, column in plain.items()]
    step = _CELLS_AT_ONCE // max(len(columns), 1)
    for start in range(0, len(plain), step):
        cells = [_cells(column[start : start + step]) for column in columns]
        lines = pc.binary_join_element_wise(*cells, _text(","), null_handling="replace")
        listed = pa.ListArray.from_arrays([0, len(lines)], lines)
        yield pc.binary_join(listed, _text("\n"))[0].as_py() + "\n"


def _prepared(column: pd.Series) -> pa.Array:
    """Return a column as numbers, or as categories whose text is ready to be written."""
    if column.dtype.kind in "iuf":
        return _whole(pa.array(column, from_pandas=True))
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    texts = pa.array(_quoted(pd.Series(values).astype("str")), pa.large_string())
    return pa.DictionaryArray.from_arrays(codes, _whole(texts), mask=codes < 0)


def _whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _quoted(text: pd.Series) -> pd.Series:
    text = neutralised(text)
    # Semicolons and tabs too, for a spreadsheet that splits on them would expose a formula.
    special = text.str.contains('[",;\t\r\n]')
    return text.mask(special, '"' + text.str.replace('"', '""') + '"') if special.any() else text


def _cells(column: pa.Array) -> pa.Array:
    cells = pc.cast(column, pa.large_string())
    if not pa.types.is_floating(column.type):
        return cells
    # With its ".0", a real number is read back as one.
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
    return pc.if_else(whole, pc.binary_join_element_wise(cells, _text(".0"), _text("")), cells)


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())
