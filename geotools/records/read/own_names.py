"""Find the date and the observer under a name of the user's own, such as "Date of record".

Without either, the outings to one cell would merge into fewer and richer visits.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from geotools.core.errors import InputError, listing
from geotools.records.read.columns import Layout
from geotools.tables.date_forms import TIME_OF_DAY, readings
from geotools.tables.table import Table

_DATE = re.compile(r"\bdate|(date|datum)\b")
_START = re.compile(r"\b(start|begin|from\b|first\b|van\b|début)")
_END = re.compile(r"\b(end|eind|to\b|last\b|stop|tot\b|fin\b)")
# Parts of a date, and the dates of what was done with a record afterwards.
_OTHER_DATE = re.compile(
    r"modif|updat|creat|chang|edit|ident|determ|verif|valid|review|check|entry|enter|input|added"
    r"|submi|upload|import|export|download|publi|georef|access|invoer|wijzig|saisie"
    r"|\b(year|month|day)\b"
)
_OBSERVER = re.compile(
    r"\b(observer|recorder|surveyor|waarnemer|observateur)s?\b|\b(observed|seen|collected) by\b"
)
_ABOUT_OBSERVER = re.compile(
    r"\b(n|no|nr|num|number|count|aantal|nombre|type|comments?|notes?|remarks?|skill|score"
    r"|experience|level|certainty|confidence|effort|effect|distance|position|location|lat|lon"
    r"|latitude|longitude|e ?mail|phone|address|date)\b"
)
_SAMPLE_ROWS = 200


def with_own_names(layout: Layout, header: Table, first_rows: Callable[[], Table]) -> Layout:
    """Complete a layout that has no date or no observer with the one column that can be it."""
    columns = dict(layout.columns)
    free = {name: _words(name) for name in header.frame.columns if name not in columns.values()}
    dated = _fitting(free, _DATE, _OTHER_DATE)
    if dated and not columns.keys() & {"date", "day"}:
        sample = first_rows()
        dated = [name for name in dated if _holds_dates(sample, name)]
        ends = [name for name in dated if _END.search(free[name])]
        starts = [name for name in dated if name not in ends]
        columns |= _only("date", starts or ends, header)
        if starts and len(ends) == 1 and _START.search(free[starts[0]]):
            columns["end_date"] = ends[0]
    if "observer" not in columns:
        columns |= _only("observer", _fitting(free, _OBSERVER, _ABOUT_OBSERVER), header)
    return replace(layout, columns=columns)


def _words(name: object) -> str:
    """Return a column's name as words in lower case.

    >>> _words("dateOfRecord"), _words("START_DATE")
    ('date of record', 'start date')
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).casefold()


def _fitting(names: dict[str, str], wanted: re.Pattern[str], other: re.Pattern[str]) -> list[str]:
    return [name for name, text in names.items() if wanted.search(text) and not other.search(text)]


def _holds_dates(sample: Table, column: str) -> bool:
    texts = sample.text(column).dropna().head(_SAMPLE_ROWS).str.replace(TIME_OF_DAY, "", regex=True)
    found = sum(bool(one.day_first or one.month_first) for one in map(readings, texts))
    return 2 * found > len(texts)


def _only(role: str, candidates: list[str], header: Table) -> dict[str, str]:
    if len(candidates) > 1:
        raise InputError(
            f"The {role} of {header.name} may be in {listing(candidates)}. "
            f"Choose one with --{role}-field."
        )
    return {role: candidates[0]} if candidates else {}
