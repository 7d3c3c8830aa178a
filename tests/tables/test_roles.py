"""Properties of the rule that gives columns their roles, and what a run says of them."""

import contextlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools.core.columns import watching_columns
from geotools.core.errors import InputError
from geotools.tables.roles import Role, are_dates, are_numbers, assign_roles
from geotools.tables.table import Table

ROLES = [
    Role("date", ["date"], "date_field", words="date", last_resort=["time"], holds=are_dates),
    Role("count", ["count"], "count_field", words="count", doubtful="total", holds=are_numbers),
]
NAMES = ["date", "Date seen", "count date", "time", "count", "bird count", "total", "plot"]


def outcome(columns):
    with contextlib.suppress(InputError):
        return assign_roles(Table(pd.DataFrame(columns, [0]), "a table"), ROLES)
    return None


@given(st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["2020-05-01", "3", "oak", None])))
def test_values_alone_give_no_role_and_no_column_has_two(columns):
    found = outcome(columns) or {}
    assert "plot" not in found.values()
    assert "total" not in found.values()
    assert len(set(found.values())) == len(found)
    turned = outcome(dict(reversed(columns.items()))) or {}
    assert {r: columns[c] for r, c in turned.items()} == {r: columns[c] for r, c in found.items()}


def test_a_run_knows_the_columns_that_it_took_and_the_options_that_it_passed_over():
    table = Table(pd.DataFrame({"Seen on": ["2020-05-01"], "east": ["4"]}), "a.csv")
    with watching_columns() as read:
        assign_roles(table, ROLES, {"date_field": "seen_on"})
    assert read.roles == {"a.csv": {"date": "Seen on"}}
    read.refuse_unused({"date_field": "seen_on", "count_field": "none"})
    with pytest.raises(InputError, match="--x-field names the column 'east'"):
        read.refuse_unused({"x_field": "east"})
