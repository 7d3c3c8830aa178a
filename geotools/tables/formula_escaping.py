"""Keep a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import pandas as pd

# Text that already starts with apostrophes gets one more, so that reading can always drop one.
_FORMULA = r"'*(?:[\t\r]|\s*[-=+@][\s\S])"
_SIGNED_NUMBER = r"\s*[-+](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"


def neutralised(text: pd.Series) -> pd.Series:
    """Return text with an apostrophe before each formula.

    >>> neutralised(pd.Series(["=1+1", "-1.5", "+", "'t Zand"])).tolist()
    ["'=1+1", '-1.5', '+', "'t Zand"]
    """
    risky = text.str.match(_FORMULA)
    if not risky.any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_SIGNED_NUMBER), "'" + text)


def restored(text: pd.Series) -> pd.Series:
    """Undo ``neutralised``."""
    marked = text.str.startswith("'")
    if not marked.any():
        return text
    return text.mask(marked & text.str.match(_FORMULA), text.str[1:])
