import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools.core.errors import InputError
from geotools.tables.table import Table


def numbers(values, decimal="", **options):
    return Table(pd.DataFrame({"n": values}, dtype="str"), "t", decimal).numbers("n", **options)


@pytest.mark.parametrize(
    ("values", "decimal", "expected"),
    [
        (["1,234", "0,5"], "", [1.234, 0.5]),
        (["1.234", "12.25"], ",", [1.234, 12.25]),
        (["1,234"], ",", [1.234]),
        (["1.234"], ".", [1.234]),
        (["1.234", "1.234,5"], "", [1234, 1234.5]),
        (["1,234", "1,234,567"], ".", [1234, 1234567]),
        (["1 234,5", "12\u00a0000", "1'000"], "", [1234.5, 12000, 1000]),
        (["1.5", "2,5"], "", [1.5, 2.5]),
        ([" −3 ", "1E-3", "2,5e3", "+4", ".5"], "", [-3, 0.001, 2500, 4, 0.5]),
        (["NA", "#N/A", " ", None, "NaN"], ".", [np.nan] * 5),
    ],
)
def test_spellings(values, decimal, expected):
    np.testing.assert_array_equal(numbers(values, decimal), expected)


@pytest.mark.parametrize(
    ("values", "decimal"),
    [
        (["12", "1,234"], "."),
        (["12", "1,234"], ""),
        (["12", "1.234"], ","),
        (["12", "1.234"], ""),
        (["2.5", "1,234"], ","),
    ],
)
def test_thousands_or_decimals_is_never_guessed(values, decimal):
    with pytest.raises(InputError, match=r"row 3.*decimals or thousands"):
        numbers(values, decimal, junk_is_blank=True)


def test_other_columns_show_the_decimal_mark(read):
    assert read("a;b\n1,234;0,5\n").numbers("a").tolist() == [1.234]


@pytest.mark.parametrize(
    "junk", ["X", "inf", "1e999", "1,2,3", "12 m", "0x10", "1_000", "5-", "1 2"]
)
def test_junk(junk):
    with pytest.raises(InputError, match="not a number"):
        numbers(["1", junk], ".")
    np.testing.assert_array_equal(numbers(["1", junk], ".", junk_is_blank=True), [1, np.nan])


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=6),
    st.integers(0, 4),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ",")]),
)
def test_a_formatted_column_is_read_right_or_refused(integers, places, marks):
    values = [integer / 10**places for integer in integers]
    swap = str.maketrans({",": marks[0], ".": marks[1]})
    try:
        found = numbers([f"{value:,.{places}f}".translate(swap) for value in values])
    except InputError:
        assert places in (0, 3)
    else:
        assert found.tolist() == values
