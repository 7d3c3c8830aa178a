import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools.core.errors import InputError
from geotools.tables.reading import read_table
from geotools.tables.table import Table


def column(values):
    return Table(pd.DataFrame({"date": values}), "t")


def days(values, date_format=None):
    return column(values).dates("date", date_format)["start"].astype("str").fillna("").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05",
        "2024/3/5",
        "2024.03.05",
        "20240305",
        "2024-03-05T23:30:00-08:00",
        "2024-03-05T00:10+13",
        "2024-03-05T23",
        "2024-03-05 23:59:59.123 UTC",
        "2024-03-05 11:30 PM PST",
        "2024-03-05T08:00/2024-03-05T09:00Z",
        "5 March 2024",
        "Tuesday, March 5th, 2024",
        "05-Mar-24",
        "05MAR2024",
        "di 5 mrt. 2024",
        "dinsdag 5 maart 2024 om 14u30",
        "mardi 5 mars 2024",
        "5. März 2024",
        "5.iii.2024",
        "45356",
        "45356,75",
    ],
)
def test_one_day(text):
    found = column([text]).dates("date").iloc[0]
    assert found["start"] == found["end"] == pd.Timestamp("2024-03-05")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2023", "2023-01-01", "2023-12-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("août 2023", "2023-08-01", "2023-08-31"),
        ("09/2023", "2023-09-01", "2023-09-30"),
        ("2023-01-13/2024-03-09", "2023-01-13", "2024-03-09"),
        ("2023-09/2024", "2023-09-01", "2024-12-31"),
        ("2023-01-13/15", "2023-01-13", "2023-01-15"),
    ],
)
def test_a_vague_date_keeps_its_start_and_end(text, start, end):
    assert column([text]).dates("date").iloc[0].tolist()[:2] == [
        pd.Timestamp(start),
        pd.Timestamp(end),
    ]


@pytest.mark.parametrize(
    "text",
    ["<Null>", "12/30/1899", "6/21/515", "2023-02-30", "Mar-21", "spring", "2024/2023", "0", "?"],
)
def test_junk_stays_junk_and_does_not_decide_the_order(text):
    found = column([text, "01/02/2020", "13/02/2020", None]).dates("date")
    assert found["junk"].tolist() == [True, False, False, False]
    assert found["start"][1] == pd.Timestamp("2020-02-01")


def test_an_impossible_day_among_iso_dates():
    assert days(["2023-02-28", "2023-02-30"]) == ["2023-02-28", ""]


def test_the_order_is_the_whole_columns():
    assert days(["01/02/2020", "02/13/2020"]) == ["2020-01-02", "2020-02-13"]
    assert days(["01/01/2020"]) == ["2020-01-01"]
    assert days(["25/12/98", "01/02/05"]) == ["1998-12-25", "2005-02-01"]


@pytest.mark.parametrize(
    "values",
    [
        ["01/02/2020", "2020-05-20", "12/30/1899"],
        ["13/02/2020", "02/13/2020"],
        ["24-03-15", "24-03-02", "24-04-20"],
    ],
)
def test_a_column_that_cannot_decide_asks(values):
    with pytest.raises(InputError, match=r"row \d: date is .*--date-format"):
        days(values)


def test_a_mistyped_year_is_no_serial_number():
    assert days(["2022", "20233"]) == ["2022-01-01", ""]


def test_the_format_decides():
    assert days(["01/02/2020 08:00", "2020-05-20", "13/13/2020"], "%m/%d/%Y") == [
        "2020-01-02",
        "2020-05-20",
        "",
    ]
    assert days(["24-03-15"], "%y-%m-%d") == days(["15032024"], "%d%m%Y") == ["2024-03-15"]
    assert days(["65-03-15"], "%y-%m-%d") == days(["150365"], "%d%m%y") == ["1965-03-15"]
    with pytest.raises(InputError, match="--date-format"):
        days(["01/02/2020"], "day first")


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    swapped = [datetime.date(2020, day, 6) for day in range(1, 7)]
    with pytest.raises(InputError, match="swapped their day and month"):
        days(swapped + [f"{day}/06/2020" for day in range(13, 19)])


def test_typed_dates_keep_their_local_day():
    assert days(pd.to_datetime(["2024-03-05 23:30"]).tz_localize("America/Vancouver")) == [
        "2024-03-05"
    ]
    assert column([2023.0, np.nan]).dates("date")["end"][0] == pd.Timestamp("2023-12-31")


@given(
    st.lists(st.dates(datetime.date(1930, 1, 1), datetime.date(2099, 12, 31)), min_size=1),
    st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y 10:00", "%d %B %Y", "%b %d, %Y"]
    ),
)
def test_a_column_is_read_right_or_asks_for_its_format(dates, form):
    texts, expected = [date.strftime(form) for date in dates], list(map(str, dates))
    assert days(texts, form) == expected
    try:
        assert days(texts) == expected
    except InputError:
        assert all(date.day <= 12 for date in dates)


@given(st.lists(st.text("0123456789/-.: TZmarjui", max_size=12), min_size=1, max_size=4))
def test_any_text_is_a_span_or_junk_or_a_message(texts):
    try:
        found = column(texts).dates("date").dropna()
    except InputError:
        return
    assert (found["start"] <= found["end"]).all()


def test_the_junk_of_real_reports(data):
    found = read_table(data / "hornets/reports.xlsx", "").dates("Detection Date")
    assert found["junk"].sum() == 14
    assert found["start"].min() == pd.Timestamp("1980-05-03")


@pytest.mark.parametrize(
    ("values", "hours"),
    [
        (["05:00 PM", "12:30 AM", "12:00 pm", "7 am"], [17, 0.5, 12, 7]),
        (["15:10:48", "7h30", "2024-03-05 06:15:00", None], [15.18, 7.5, 6.25, np.nan]),
        (["0,3125", "0.5"], [7.5, 12]),
        (["730", "1615"], [7.5, 16.25]),
        ([datetime.time(7, 30), datetime.timedelta(hours=8)], [7.5, 8]),
    ],
)
def test_times(values, hours):
    np.testing.assert_allclose(column(values).times("date"), hours)


@pytest.mark.parametrize("junk", ["dawn", "25:00", "13:00 PM", "7.30"])
def test_junk_times(junk):
    with pytest.raises(InputError, match=r"row 3.*no time"):
        column(["07:00", junk]).times("date")


def spans(texts, date_format=None):
    days = Table(pd.DataFrame({"date": texts}, dtype="str"), "a.csv").dates("date", date_format)
    return days[["start", "end"]].astype("str").fillna("").values.tolist()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("1994-06-00", "1994-06-01", "1994-06-30"),
        ("00/06/1994", "1994-06-01", "1994-06-30"),
        ("19940000", "1994-01-01", "1994-12-31"),
        ("1994-00-05", "", ""),
        ("0000-00-00", "", ""),
        ("00/01/1900", "", ""),
        ('"2017-06-05T15:21:50.000Z"', "2017-06-05", "2017-06-05"),
        ("2024-06-15T10:00/12:00", "2024-06-15", "2024-06-15"),
        ("2024-06-15T22:00Z/2024-06-16T06:00Z", "2024-06-15", "2024-06-16"),
        ("2010-2019", "2010-01-01", "2019-12-31"),
        ("01/06/2024 to 15/06/2024", "2024-06-01", "2024-06-15"),
        ("1712750000", "2024-04-10", "2024-04-10"),
        ("1712750000000", "2024-04-10", "2024-04-10"),
    ],
)
def test_dates_as_databases_write_them(text, first, last):
    assert spans([text]) == [[first, last]]


def test_low_day_numbers_need_their_origin():
    with pytest.raises(InputError, match="1955-02-20 in a spreadsheet, 2025-02-21 in R"):
        spans(["20140", "20150"])
    assert [day for day, _ in spans(["20140", "2000"], "R")] == ["2025-02-21", "1975-06-24"]
    assert spans(["20140"], "excel")[0][0] == spans(["20140", "45000"])[0][0] == "1955-02-20"
