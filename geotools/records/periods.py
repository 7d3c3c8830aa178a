"""Divide dated records into periods."""

import pandas as pd

from geotools.records.records import Records, calendar, categories, recoded

_YEARS = {"5years": 5, "decade": 10}


def periods(records: Records, period: str) -> pd.Categorical:
    """Return each record's period, and leave out those whose date does not lie within one."""
    of_record = reject_between_periods(records, period)
    return of_record.set_categories(of_record[records.kept].remove_unused_categories().categories)


def reject_between_periods(records: Records, period: str) -> pd.Categorical:
    """As ``periods``, with every period of the file among the categories."""
    dates = categories(records["date"])
    if period in _YEARS:
        length = _YEARS[period]
        first, last = (year // length * length for year in _year_span(dates))
        labels = (first.astype("str") + "-" + (first + length - 1).astype("str")).where(
            first == last
        )
    else:
        labels = calendar(dates, 7 if period == "month" else 4)
    of_record = recoded(records["date"], labels)
    records.reject("date too vague for the period", of_record.codes < 0)
    return of_record


def within_years(dates: pd.Series, first: int | None, last: int | None) -> pd.Series:
    """Tell which ISO dates lie wholly within these years."""
    start, end = _year_span(dates)
    return (start >= (first or 0)) & (end <= (last or 9999))


def _year_span(dates: pd.Series) -> tuple[pd.Series, pd.Series]:
    ends = dates.str.replace(".*/", "", regex=True)
    return dates.str[:4].astype(int), ends.str[:4].astype(int)
