"""The three dates of a sighting. A junk date is emptied and flagged; its sighting is kept."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.invasives.sightings import Sightings, as_days
from geotools.tables.table import Table

Days = NDArray[np.float32]

# Spreadsheets and databases write an empty date as a day in 1899, 1900, 1904 or 1970.
_EARLIEST, _LATEST = as_days(["1971-01-01", "2100-01-01"])
_LONGEST_SPAN = 31
_FLAGS = (
    "no usable date",
    "no usable detection date: submission date used",
    "no usable submission date: detection date used",
    "detected after it was submitted",
)


@dataclass(frozen=True)
class DateColumns:
    detected: str | None
    submitted: str | None
    decided: str | None

    def read(self, table: Table, date_format: str | None) -> tuple[Days, Days, Days]:
        """Return the days of detection, submission and verdict; NaN where there is none to use."""
        detected, submitted, decided = (
            _days(table, column, date_format)
            for column in (self.detected or self.submitted, self.submitted, self.decided)
        )
        detected[detected > submitted + 365] = np.nan
        return detected, submitted, decided

    def flags(self, sightings: Sightings) -> pd.Categorical:
        """Return what is wrong with each sighting's dates, if anything."""
        # A day's grace, for the two dates may be in different time zones.
        early = sightings.detected > sightings.submitted + 1
        unsent = np.isnan(sightings.submitted) & (self.submitted is not None)
        faults = [np.isnan(sightings.seen), np.isnan(sightings.detected), unsent, early]
        return pd.Categorical.from_codes(np.select(faults, range(len(faults)), -1), _FLAGS)


def parse_day(text: str | None, option: str) -> float | None:
    """Return the day that an option names."""
    if text is None:
        return None
    try:
        return float(as_days(datetime.fromisoformat(text.strip()).date()))
    except ValueError:
        raise InputError(f"{option} must be a date such as 2019-01-31; got {text!r}.") from None


def _days(table: Table, column: str | None, date_format: str | None) -> Days:
    if column is None:
        return np.full(len(table), np.nan, dtype=np.float32)
    dates = table.dates(column, date_format)
    start, end = as_days(dates["start"]), as_days(dates["end"])
    usable = (start >= _EARLIEST) & (end < _LATEST) & (end - start < _LONGEST_SPAN)
    return np.where(usable, (start + end) // 2, np.nan).astype(np.float32)
