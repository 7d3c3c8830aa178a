import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotools.records.read.observers import members
from geotools.tables.taxon_names import is_nothing, is_person, species_name, species_names


@pytest.mark.parametrize(
    ("written", "as_scientific", "as_any"),
    [
        ("Bryum capillare Hedw.", "Bryum capillare", "Bryum capillare"),
        ("Radula complanata (L.) Dumort.", "Radula complanata", "Radula complanata"),
        ("Parus major Linnaeus, 1758", "Parus major", "Parus major"),
        ("Carex flava var. alpina", "Carex flava", "Carex flava"),
        ("Bombus (Pyrobombus) pratorum", "Bombus pratorum", "Bombus pratorum"),
        ("Polygonia c-album", "Polygonia c-album", "Polygonia c-album"),
        ("Mentha × piperita L.", "Mentha × piperita", "Mentha × piperita"),
        ("Mentha x piperita", "Mentha × piperita", "Mentha × piperita"),
        ("Mentha ×piperita", "Mentha × piperita", "Mentha × piperita"),
        ("Quercus robur?", "Quercus robur", "Quercus robur"),
        ("Quercus robur (?)", "Quercus robur", "Quercus robur"),
        ("Quercus ?robur", "Quercus robur", "Quercus robur"),
        ("??", None, None),
        ("None", None, None),
        ("Salix alba x fragilis", None, None),
        ("Larus fuscus/marinus", None, None),
        ("Carex spec.", None, None),
        ("Carex sp. 2", "Carex sp. 2", "Carex sp. 2"),
        ("Rubus L.", None, None),
        ("Lestes de Vries, 1900", None, None),
        ("Lestes (van der Hoeven, 1828)", None, None),
        ("Bombus Latreille", None, None),
        ("Rubus species", None, None),
        ("Taraxacum agg.", None, None),
        ("Parus Major", "Parus Major", "Parus Major"),
        ("Parus_major", "Parus major", "Parus major"),
        ("Parus major.", "Parus major", "Parus major"),
        ("Parus major (juv.)", "Parus major", "Parus major"),
        ("Blackbird (male)", None, "Blackbird"),
        ("Blackbird, female", None, "Blackbird"),
        ("Blackbird.", None, "Blackbird"),
        ("Great C. Grebe", None, "Great C. Grebe"),
        ("Male fern", "Male fern", "Male fern"),
        ("no birds seen", None, None),
        ("Nothing", None, None),
        ("bait", None, None),
        ("homo species", None, None),
        ("Cervidae", None, None),
        ("Apis Linnaeus 1758", None, None),
        ("Merel", None, "Merel"),
        ("Great Spotted Woodpecker", "Great Spotted", "Great Spotted Woodpecker"),
        ("Isoe\u0308tes lacustris L.", "Isoëtes lacustris", "Isoëtes lacustris"),
    ],
)
def test_species_names(written, as_scientific, as_any):
    assert species_name(written, scientific=True) == as_scientific
    assert species_name(written, scientific=False) == as_any


@pytest.mark.parametrize(
    ("written", "people"),
    [
        ("obs001, obs002", 2),
        ("First Last, Other Name and Third Name", 3),
        ("Surname, First", 1),
        ("Surname, First Second", 1),
        ("van der Surname, First Second", 1),
        ("Surname, F.", 1),
        ("Two Surnames, F.", 1),
        ("Surname, F.; Other, G.", 2),
        ("Surname, F., Other, G.H.", 2),
        ("Surname, First | Other, Second", 2),
        ("F. Surname, G. Other", 2),
        ("F. Surname et al.", 1),
        ("AB, CD", 2),
        ("unknown", 0),
    ],
)
def test_parties(written, people):
    assert len(members(written)) == people


def test_two_bare_names_are_two_people_if_each_also_records_alone():
    assert members("First, Second", known={"first", "second"}) == ["First", "Second"]


@given(st.text() | st.text("Aab .,;|&x×(/)1", max_size=40))
def test_any_text_is_read_and_no_member_holds_the_separator(text):
    assert all(person and "|" not in person for person in members(text))
    for scientific in True, False:
        name = species_name(text, scientific) or ""
        assert len(name) <= len(unicodedata.normalize("NFC", text)) + text.count("×")


def test_genera_subspecies_and_authors_add_no_species_to_a_latin_list():
    meant = {
        "Bryum argenteum": "Bryum argenteum",
        "Bryum": None,
        "Poaceae": None,
        "Bryum Hedw.": None,
        "Bellis de Candolle": None,
        "Motacilla alba alba": "Motacilla alba",
        "Motacilla alba yarrellii": "Motacilla alba",
        "Bellis perennis": "Bellis perennis",
        "Bellis perennis Linnaeus": "Bellis perennis",
        "Bryum type A": "Bryum type A",
        "Bryum type 2": "Bryum type 2",
        "Great spotted woodpecker": "Great spotted woodpecker",
    }
    assert species_names(list(meant), scientific=False) == list(meant.values())


def test_common_names_that_start_alike_stay_apart():
    names = ["Fox", "Fox moth", "Common reed", "Common reed bunting", "Brown argus"]
    assert species_names(names, scientific=False) == names


def test_labels_for_nothing_and_for_people():
    labels = ["Nothing", "false_trigger", "bait", "homo species", "Human", "no cv result", "Carp"]
    assert list(filter(is_nothing, labels)) == labels[:3]
    assert list(filter(is_person, labels)) == labels[3:5]
