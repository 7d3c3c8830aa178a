import pandas as pd
import pytest

from geotools import InputError
from geotools.records.spec import GridOptions
from geotools.species.read.gridded import read_gridded
from geotools.species.read.names import read_names
from geotools.species.shared_options import SpeciesOptions

ROWS = pd.DataFrame(
    [
        ("Lasius niger", "SU1234", "2020-02-01", "Ann"),
        ("Lasius niger", "SU1234", "2020-02-01", "Ann"),
        ("Formica rufa", "SU1234", "2020-02-01", "Bob"),
        ("Formica rufa", "SU1234", "2021", "Bob"),
        ("Lasius niger", "SU1334", None, "Bob"),
        ("Myrmica rubra", "SU13", "2020-02-01", "Bob"),
    ],
    columns=["species", "grid_reference", "date", "observer"],
)


def gridded(rows=ROWS):
    return read_gridded(SpeciesOptions(records=rows), GridOptions(grid="bng1km"), None)


def test_a_visit_is_a_cell_and_a_date():
    placed = gridded()
    visits = placed.visits()
    assert placed.cells["cell"].tolist() == ["SU1234", "SU1334"]
    assert visits.species.tolist() == ["Formica rufa", "Lasius niger"]
    assert visits.listed.toarray().tolist() == [[1, 1], [1, 0], [0, 1]]
    assert visits.cell.tolist() == [0, 0, 1]
    assert visits.year.tolist() == [2020, 2021, -1]
    assert visits.day.tolist() == [32, -1, -1]
    assert placed.records.rows().dropped == {"too coarse": 1}
    assert placed.visits(by_party=True).length.tolist() == [1, 1, 1, 1]


def test_undated_records_make_one_visit_to_each_cell():
    visits = gridded(ROWS.drop(columns="date")).visits()
    assert visits.length.tolist() == [2, 1]
    assert visits.year.tolist() == visits.day.tolist() == [-1, -1]


def test_names_match_in_any_case_and_a_misspelt_one_is_refused():
    placed = gridded()

    def named(**given):
        options = SpeciesOptions(records=ROWS, **given)
        return read_names(options, placed.visits().species, placed.records)

    assert named(species=("lasius NIGER",)).reported.tolist() == [False, True]
    assert named(sensitive=("Formica rufa L.", "Myrmica rubra")).sensitive.tolist() == [True, False]
    listed = pd.DataFrame({"species": ["Lasius niger", "Bubo bubo"]})
    assert named(sensitive_list=listed).sensitive.tolist() == [False, True]
    with pytest.raises(InputError, match="names no species"):
        named(sensitive_list=pd.DataFrame({"species": ["Formica sp."], "status": "rare"}))
    with pytest.raises(InputError, match="Did you mean 'Formica rufa'"):
        named(sensitive=("Formica ruffa",))
