"""Read a column of clock times as hours after midnight."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.tables.text_values import CellError

_CLOCK = re.compile(
    r"(?:\S{6,10}[ T])?(?P<hour>[0-9]{1,2})"
    r"(?:[:hu](?P<minute>[0-5][0-9])?(?::(?P<second>[0-5][0-9])(?:[.,][0-9]+)?)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?(?:Z|[-+][0-9]{2}:?[0-9]{2})?",
    re.IGNORECASE,
)
# As in 0730 or 730. But 7.30 may be decimal hours, and is refused.
_DIGITS = re.compile(r"([0-9]{1,2})([0-5][0-9])")
_FRACTION_OF_DAY = re.compile(r"0(?:[.,][0-9]+)?")


def parse_times(text: pd.Series) -> NDArray[np.float64]:
    """Return times of 12 or 24 hours as hours after midnight.

    >>> parse_times(pd.Series(["05:30 PM", "12:15 am", "7u45"])).tolist()
    [17.5, 0.25, 7.75]
    """
    times = text.str.strip("\"'").tolist()
    if all(map(_FRACTION_OF_DAY.fullmatch, times)):
        # A spreadsheet's time that has lost its format.
        return np.round([float(time.replace(",", ".")) * 86400 for time in times]) / 3600
    if all(map(_DIGITS.fullmatch, times)):
        times = [_DIGITS.sub(r"\1:\2", time) for time in times]
    hours = np.array([_hours(time) for time in times])
    if np.isnan(hours).any():
        raise CellError(int(np.isnan(hours).argmax()), "which is no time. Write it like 07:30.")
    return hours


def _hours(time: str) -> float:
    match = _CLOCK.fullmatch(time)
    if not match:
        return np.nan
    hour = int(match["hour"])
    if match["half"]:
        if hour > 12:
            return np.nan
        hour = hour % 12 + 12 * (match["half"] in "pP")
    hours = hour + int(match["minute"] or 0) / 60 + int(match["second"] or 0) / 3600
    return hours if hours <= 24 else np.nan
