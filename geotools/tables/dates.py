"""Read a column of dates, with one order of day and month for all of it."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.tables.date_forms import (
    SERIAL,
    TIME_OF_DAY,
    Readings,
    Span,
    full_year,
    readings,
    real_day,
)
from geotools.tables.text_values import CellError

_REMEDY = "Give --date-format, such as %d/%m/%Y or %m/%d/%Y."
_HOW_TO_WRITE = "Write it like %d/%m/%Y, or as excel, r or stata for day numbers."
# Older dates in a column of recent ones are slips, in whatever order they were typed.
_FIRST_TRUSTED_YEAR = 1900
# What --date-format calls the day from which a program numbers its days.
_ORIGINS = {"excel": date(1899, 12, 30), "r": date(1970, 1, 1), "stata": date(1960, 1, 1)}


def parse_dates(text: pd.Series, date_format: str | None = None) -> NDArray[np.datetime64]:
    """Return the first and last day that each text may mean, as two columns; NaT for junk.

    >>> parse_dates(pd.Series(["01/02/2024", "13/02/2024 08:00"]))[:, 0].astype(str).tolist()
    ['2024-02-01', '2024-02-13']
    """
    codes, distinct = pd.factorize(text.str.replace(TIME_OF_DAY, "", regex=True))
    if date_format is None and (plain := _iso_days(distinct)) is not None:
        return np.column_stack([plain, plain])[codes]
    days = distinct.tolist()
    try:
        if origin := _ORIGINS.get((date_format or "").lower()):
            spans = _by_column([_counted_from(origin, day) for day in days])
        else:
            spans = _by_format(days, date_format) if date_format else _by_column(days)
    except CellError as error:
        error.position = int(np.argmax(codes == error.position))
        raise
    ends = np.array([span or (None, None) for span in spans], dtype="datetime64[D]")
    return ends.reshape(-1, 2)[codes]


def _iso_days(distinct: pd.Index) -> NDArray[np.datetime64] | None:
    """Return the days at once if all are plain ISO dates of trusted years, as in a download."""
    if not distinct.str.fullmatch(r"(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}").all():
        return None
    try:
        return np.array(distinct.tolist(), dtype="datetime64[D]")
    except ValueError:
        return None


def _by_column(days: list[str]) -> list[Span | None]:
    days = _without_mistyped_years(days)
    _check_origin_is_plain(days)
    both = [readings(day) for day in days]
    _check_year_is_last(both)
    _check_not_half_converted(both)
    day_first = _proof([(one.day_first, one.month_first) for one in both])
    month_first = _proof([(one.month_first, one.day_first) for one in both])
    if day_first is not None and month_first is not None:
        raise CellError(
            month_first,
            f"with the month first, but {days[day_first]!r} has the day first. "
            f"Mend the dates that are wrong. Or: {_REMEDY}",
        )
    if day_first is not None or month_first is not None:
        return [one.day_first if month_first is None else one.month_first for one in both]
    for position, one in enumerate(both):
        if one.day_first and one.month_first and one.day_first != one.month_first:
            raise CellError(position, f"and no date in the column tells day from month. {_REMEDY}")
    return [one.day_first if one.day_first == one.month_first else None for one in both]


def _without_mistyped_years(days: list[str]) -> list[str]:
    """Among years, 20233 is a slip and not a spreadsheet's number for a day in 1955."""
    lengths = [len(day) for day in days if day.isdigit()]
    if lengths.count(5) > lengths.count(4):
        return days
    return ["" if day.isdigit() and len(day) == 5 else day for day in days]


def _check_origin_is_plain(days: list[str]) -> None:
    """Refuse a column of day numbers so low that they are past days in R or Stata too."""
    serials = [SERIAL.fullmatch(day) for day in days]
    numbers = [int(serial[1]) for serial in serials if serial]
    # Only a spreadsheet leaves a few numbers among its dates.
    if 2 * len(numbers) > len(days) and max(numbers) <= (date.today() - _ORIGINS["stata"]).days:
        position = next(position for position, serial in enumerate(serials) if serial)
        excel, r, stata = (origin + timedelta(numbers[0]) for origin in _ORIGINS.values())
        raise CellError(
            position,
            f"which is {excel} in a spreadsheet, {r} in R and {stata} in Stata or SAS. "
            "Say which with --date-format excel, --date-format r or --date-format stata.",
        )


def _counted_from(origin: date, day: str) -> str:
    number = re.fullmatch(r"(-?[0-9]{1,5})(?:[.,][0-9]+)?", day)
    return str(origin + timedelta(int(number[1]))) if number else day


def _proof(pairs: Sequence[tuple[Span | None, Span | None]]) -> int | None:
    """Return the position of a date that only the first of its two readings can explain."""
    years = [span[0].year for pair in pairs for span in pair if span]
    earliest = _FIRST_TRUSTED_YEAR if max(years, default=0) >= _FIRST_TRUSTED_YEAR else 0
    for position, (span, other) in enumerate(pairs):
        if span and not other and span[0].year >= earliest:
            return position
    return None


def _check_year_is_last(both: list[Readings]) -> None:
    """Refuse the like of 24-03-15 where the last number varies as a day and the first as a year."""
    short = {
        position: one.numbers
        for position, one in enumerate(both)
        if one.numbers and len(one.numbers[0]) == len(one.numbers[2]) == 2
    }
    if not short:
        return
    first, middle, last = ({int(numbers[i]) for numbers in short.values()} for i in range(3))
    if max(middle) <= 12 and max(last) <= 31 and len(last) > len(first):
        raise CellError(
            next(iter(short)),
            "where the year may be first or last. Give --date-format, like %y-%m-%d or %d-%m-%y.",
        )


def _check_not_half_converted(both: list[Readings]) -> None:
    """Refuse a column in which a spreadsheet swapped day and month wherever it could.

    It leaves real dates that all fall before the 13th, among text that all falls after the 12th.
    """
    real = [one.day_first for one in both if one.day_first and not one.numbers]
    text = [p for p, one in enumerate(both) if one.numbers and (one.day_first or one.month_first)]
    if (
        len(real) >= 5
        and len(text) >= 5
        and all(end.day <= 12 for _, end in real)
        and not any(both[position].day_first and both[position].month_first for position in text)
    ):
        raise CellError(
            text[0],
            "while only the dates before the 13th are real dates, so a spreadsheet has probably "
            "swapped their day and month. Import the original file again with the dates as text.",
        )


def _by_format(days: list[str], date_format: str) -> list[Span | None]:
    """The format settles the order. Dates in a form that leaves no doubt are read as well."""
    if not re.search("%[yY]", date_format):
        raise InputError(f"--date-format {date_format!r} has no year. {_HOW_TO_WRITE}")
    day_format = re.sub(r"[ T,]*%[HI].*", "", date_format)
    month_first = bool(re.search("%[mbB].*%d", day_format))
    year_first = bool(re.match("%[yY]", day_format))
    spans = []
    for day in days:
        one = readings(day)
        if one.numbers and not year_first:
            spans.append(one.month_first if month_first else one.day_first)
        else:
            spans.append(_exactly(day, day_format) or (None if one.numbers else one.day_first))
    return spans


def _exactly(day: str, day_format: str) -> Span | None:
    if not re.search("%[dj]", day_format):
        return None
    try:
        found = datetime.strptime(day, day_format).date()
        # strptime would put 55 in 2055.
        year = full_year(found.year % 100) if "%y" in day_format else found.year
        return real_day(found.replace(year=year))
    except (ValueError, re.error):
        return None
