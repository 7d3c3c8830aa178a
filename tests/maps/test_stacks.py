import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.publish.content import Picker
from geotools.publish.long_tables import LongTable
from tests.publish.reader import data_of, numbers_of


def page(*layers, **options):
    return geotools.web_map(list(layers), **options).outputs["output"]


def test_the_years_of_aggregate_get_a_picker(tmp_path):
    records = pd.DataFrame(
        {
            "species": "Procyon lotor",
            "date": ["2010-05-01", "2015-05-01", "2024-05-01"],
            "latitude": [50.2, 50.5, 50.9],
            "longitude": [5.7, 5.2, 4.6],
        }
    )
    geotools.aggregate(records, grid="eea10km", period="year", output=tmp_path / "cells.gpkg")
    html = page(tmp_path / "cells.gpkg")
    parts = data_of(html)["pickers"]["period"]["parts"]
    assert data_of(html)["layers"][0]["count"] == 3
    by_year = dict(zip(parts, numbers_of(html)["records"].reshape(-1, 3), strict=True))
    assert [np.nansum(by_year[year]) for year in ("2010", "2015", "2024")] == [1, 1, 1]
    assert len({np.nanargmax(by_year[year]) for year in ("2010", "2015", "2024")}) == 3


@pytest.mark.parametrize(
    ("column", "parts"), [("jaar", [2001, 2005]), ("species", ["Jay", "Wren"]), ("month", [4, 5])]
)
def test_anybodys_long_layer_gets_a_picker(cells, column, parts):
    stacked = pd.concat(
        cells[["geometry"]].assign(n=np.arange(9) + 10 * number, **{column: part})
        for number, part in enumerate(parts)
    )
    # Names and years are known for what they are, even where a place lacks one.
    complete = column == "month"
    html = page(stacked if complete else stacked[:-1])
    assert data_of(html)["pickers"][column]["parts"] == list(map(str, parts))
    expected = [*range(9), *range(10, 18), 18 if complete else np.nan]
    np.testing.assert_array_equal(numbers_of(html)["n"], expected)


def test_a_stack_that_only_a_withheld_column_explains_says_so(cells):
    stacked = pd.concat(cells.assign(observer=name) for name in ("obs001", "obs002"))
    result = geotools.web_map(stacked)
    assert "on top of each other" in result.notes[0]
    assert "obs001" not in result.outputs["output"]
    assert "observer" in data_of(page(stacked, fields="observer"))["pickers"]


def test_areas_of_odd_sizes_are_outlined_in_either_order_unless_they_are_compared(cells):
    reserves = cells.dissolve(np.minimum(cells.index, [0, 0, 0, 0, 0, 1, 1, 1, 2]))[["geometry"]]
    reserves["hectares"] = reserves.area / 1e4

    def outlined(*layers):
        return [layer["asOutline"] for layer in data_of(page(*layers))["layers"]]

    assert outlined(cells, reserves) == outlined(reserves, cells)[::-1] == [False, True]
    assert outlined(reserves) + outlined(reserves, reserves) == [False] * 3


@given(
    st.dictionaries(st.tuples(st.sampled_from("ab"), st.integers(0, 3)), st.booleans(), min_size=1)
)
def test_a_long_table_puts_each_value_at_its_part_and_place(values):
    table = pd.DataFrame([(*key, value) for key, value in values.items()], columns=[*"pkv"])
    layer = pd.DataFrame({"k": [2, 0, 1], "own": [7, 8, 9]})
    laid_out = LongTable(layer, Picker("p", "Part", table, "k"), ["b", "a"]).columns(["v", "own"])
    expected = [values.get((part, key), pd.NA) for part in "ba" for key in layer["k"]]
    assert laid_out["v"].equals(pd.Series(expected, dtype="boolean"))
    assert laid_out["own"].tolist() == 2 * [7, 8, 9]
