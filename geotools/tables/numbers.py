"""Read a column of text as numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from geotools.tables.text_values import CellError

_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_PLAIN = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_SPACE = "[ '’\u00a0\u202f]"
_SPACED = rf"[-+]?[1-9][0-9]{{0,2}}(?:{_SPACE}[0-9]{{3}})+(?:[.,][0-9]+)?"
_GROUPED = {
    mark: rf"[-+]?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+(?:[{other}][0-9]+)?"
    for mark, other in _OTHER.items()
}
_DECIMAL = re.compile(rf"(?!{_EITHER_WAY}$)-?[0-9]+([.,])[0-9]+")
# A leading zero or plus, more digits than a float holds, or the like of 12E3.
_CODE = r"\+.*|-?0[0-9].*|-?[0-9]{16,}|[0-9]+[eE][0-9]+"


def decimal_mark(cells: Iterable[str]) -> str:
    """Return the one decimal mark that the cells show beyond doubt, or "".

    >>> decimal_mark(["1.234", "51,05", "oak"])
    ','
    """
    marks = {match[1] for cell in set(cells) if (match := _DECIMAL.fullmatch(cell.strip()))}
    return marks.pop() if len(marks) == 1 else ""


def any_in_doubt(cells: Iterable[str]) -> bool:
    """Say whether any cell has a mark that may be for decimals or for thousands."""
    return any(map(re.compile(_EITHER_WAY).fullmatch, cells))


def plain_numbers(text: pd.Series, decimal: str) -> NDArray[np.float64] | None:
    """Return the numbers at once if all are finite and have the file's decimal mark, else None."""
    if decimal != "." and text.str.contains(".", regex=False).any():
        return None
    try:
        numbers = _cast(text.str.replace(",", ".") if decimal == "," else text)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(numbers).any() else numbers


def parse_numbers(text: pd.Series, decimal: str) -> NDArray[np.float64]:
    """Return stripped text as numbers, NaN where it is none.

    ``1,234`` is read as the rest of the column says, or else by ``decimal``, the marks known to be
    decimal in the file. Where neither says, it is an error.

    >>> parse_numbers(pd.Series(["1,234", "0,5", "many"]), "").tolist()
    [1.234, 0.5, nan]
    """
    text = text.str.replace("−", "-")
    text = text.mask(text.str.fullmatch(_SPACED), text.str.replace(_SPACE, "", regex=True))
    doubtful = text.str.fullmatch(_EITHER_WAY)
    certain = text[text.str.fullmatch(_PLAIN) & ~doubtful]
    grouped = {mark: text.str.fullmatch(pattern) & ~doubtful for mark, pattern in _GROUPED.items()}
    decimals = {
        mark
        for mark, other in _OTHER.items()
        if certain.str.contains(mark, regex=False).any() or grouped[other].any()
    }
    for mark, thousands in grouped.items():
        open_cases = doubtful & text.str.contains(mark, regex=False)
        if thousands.any() and mark not in decimals:
            thousands = thousands | open_cases
        elif open_cases.any() and (thousands.any() or mark not in (decimals or decimal)):
            raise CellError(
                int(open_cases.argmax()),
                f"where {mark!r} may mark decimals or thousands. Save the column without "
                "thousands separators, or with four decimals.",
            )
        text = text.mask(thousands, text.str.replace(mark, ""))
    numbers = _cast(text.where(text.str.fullmatch(_PLAIN)).str.replace(",", "."))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def are_codes(text: pd.Series) -> bool:
    """Say whether distinct values that read as numbers would lose something by it, as 007 would."""
    if text.str.fullmatch(_CODE).any():
        return True
    # Plot 1.10 is not plot 1.1.
    tens = text[text.str.fullmatch(r"[0-9]+\.[1-9]0")]
    return bool(text.isin(tens.str[:-1]).any())


def _cast(text: pd.Series) -> NDArray[np.float64]:
    return np.array(pc.cast(pa.array(text), pa.float64()), dtype=float)
