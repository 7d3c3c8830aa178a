"""The ways in which one date is written, and the days that each may mean."""

import calendar
import re
import unicodedata
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

Span = tuple[date, date]

# Years outside these are slips of the keyboard.
YEARS = range(1700, 2200)
# A spreadsheet counts days from here, and shows an empty date as this day or the next.
_DAY_ZERO = date(1899, 12, 30)
_EMPTY_DATES = (_DAY_ZERO, _DAY_ZERO + timedelta(1))

# English, Dutch, French and German, without accents.
_MONTH_NAMES = (
    "january januari janvier januar janner",
    "february februari fevrier februar",
    "march maart mars marz maerz mrt mrz",
    "april avril",
    "may mei mai",
    "june juni juin",
    "july juli juillet",
    "august augustus aout",
    "september septembre",
    "october oktober octobre",
    "november novembre",
    "december decembre dezember",
)
# Field notebooks and herbarium labels have Roman months.
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
} | {numeral: month for month, numeral in enumerate(_ROMAN, start=1)}
_WEEKDAY_NAMES = """
    monday tuesday wednesday thursday friday saturday sunday
    maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    montag dienstag mittwoch donnerstag freitag samstag sonntag
"""
_FILLERS = {"st", "nd", "rd", "th", "er", "of", "the", "le", "den"} | {
    name[:length] for name in _WEEKDAY_NAMES.split() for length in (2, 3, 4, None)
}

_TIME = (
    r"[0-9]{1,2}[:hu][0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
    r"(?:\s*[ap]\.?m\.?)?(?: ?(?:Z|UTC|GMT|[A-Z]{1,3}T))?(?: ?[-+][0-9]{2}(?::?[0-9]{2})?)?"
)
# Python and Arrow both read this pattern. The zone goes with the time, so the day never shifts.
TIME_OF_DAY = rf"(?i)(?:T|,? +(?:at |om |um |à )?){_TIME}(?:(?:/| - |–){_TIME})?"
SERIAL = re.compile(r"([0-9]{5})(?:[.,][0-9]+)?")
# Seconds or milliseconds since 1970, from 2001 on.
_UNIX_TIME = re.compile(r"(1[0-9]{9})(?:[0-9]{3})?(?:[.,][0-9]+)?")
_BETWEEN_DATES = re.compile(r" (?:to|tot|au|bis|-) |\s*–\s*|(?<=[0-9]{4})-(?=[0-9]{4}$)")
_YEAR = re.compile(r"([0-9]{4})(?:[.,]0)?")
_COMPACT = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})(?:t[0-9]{2,6}z?)?")
_RANGE = re.compile(r"([0-9]{4}(?:-[0-9]{2}){0,2})/([0-9]{4}(?:-[0-9]{2}){0,2})")
_SHORT_RANGE = re.compile(r"([0-9]{4}-[0-9]{2}(?:-[0-9]{2})?)/([0-9]{2}(?:-[0-9]{2})?)")
_PARTS = re.compile(r"[0-9]+|[^-0-9\s/.,']+")


class Readings(NamedTuple):
    """A date read with the day first and with the month first; None where that is no date."""

    day_first: Span | None
    month_first: Span | None
    # The three numbers, where the text does not say which of them is the month.
    numbers: tuple[str, ...] = ()


@lru_cache(maxsize=2**16)
def readings(text: str) -> Readings:
    """Return what a date without its time of day may mean.

    >>> [str(day) for day in readings("févr. 2024").day_first]
    ['2024-02-01', '2024-02-29']
    """
    decomposed = unicodedata.normalize("NFKD", text[:100].strip("\"' ").casefold())
    text = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    if len(ends := _BETWEEN_DATES.split(text)) == 2:
        first, last = map(readings, ends)
        day_first, month_first = map(_from_to, first[:2], last[:2])
        if day_first or month_first:
            return Readings(day_first, month_first, first.numbers or last.numbers)
    parts = [part for part in _PARTS.findall(text) if part in _MONTHS or part not in _FILLERS]
    if not text.isascii():
        return Readings(None, None)
    if len(parts) == 3 and all(map(str.isdigit, parts)) and len(parts[0]) <= 2:
        one, other, year = parts
        return Readings(_span(year, other, one), _span(year, one, other), tuple(parts))
    span = _range(text) or _one_number(text) or _from_parts(parts)
    return Readings(span, span)


def real_day(day: date) -> Span | None:
    """Return a day as a span, or None for one that nobody meant."""
    return (day, day) if day.year in YEARS and day not in _EMPTY_DATES else None


def _range(text: str) -> Span | None:
    if match := _RANGE.fullmatch(text):
        first, last = match.groups()
    elif match := _SHORT_RANGE.fullmatch(text):
        first, last = match[1], match[1][: -len(match[2])] + match[2]
    else:
        return None
    return _from_to(_span(*first.split("-")), _span(*last.split("-")))


def _from_to(start: Span | None, end: Span | None) -> Span | None:
    return (start[0], end[1]) if start and end and start[0] <= end[1] else None


def _one_number(text: str) -> Span | None:
    if match := SERIAL.fullmatch(text):
        return real_day(_DAY_ZERO + timedelta(int(match[1])))
    if match := _UNIX_TIME.fullmatch(text):
        day = datetime.fromtimestamp(int(match[1]), UTC).date()
        return real_day(day) if day <= date.today() + timedelta(1) else None
    match = _YEAR.fullmatch(text) or _COMPACT.fullmatch(text)
    return _span(*match.groups()) if match else None


def _from_parts(parts: list[str]) -> Span | None:
    numbers = [part for part in parts if part.isdigit()]
    months = [str(_MONTHS.get(part, 99)) for part in parts if not part.isdigit()]
    if len(parts) not in (2, 3) or len(months) > 1:
        return None
    if len(numbers[0]) == 4:
        return _span(numbers[0], *months, *numbers[1:])
    # "Mar-21" may be a month of 2021 or a day of March.
    if len(parts) == 2 and len(numbers[-1]) != 4:
        return None
    return _span(numbers[-1], *months, *numbers[:-1]) if months or len(parts) == 2 else None


def _span(year: str, month: str | None = None, day: str | None = None) -> Span | None:
    number = full_year(int(year)) if len(year) == 2 else int(year)
    if number not in YEARS or len(month or "") > 2 or len(day or "") > 2:
        return None
    # Databases write an unknown day or month as 0. So does a spreadsheet's empty 0 January 1900.
    if len(year) == 4 and number != 1900:
        day = day if (day or "").strip("0") else None
        month = month if day or (month or "").strip("0") else None
    try:
        if month is None:
            return date(number, 1, 1), date(number, 12, 31)
        if day is None:
            first = date(number, int(month), 1)
            return first, first.replace(day=calendar.monthrange(number, first.month)[1])
        return real_day(date(number, int(month), int(day)))
    except ValueError:
        return None


def full_year(two_digits: int) -> int:
    """Return the latest year that ends so and is not in the future, since records are not."""
    this_year = date.today().year
    return this_year - (this_year - two_digits) % 100
