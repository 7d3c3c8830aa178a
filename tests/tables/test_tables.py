import csv
import gzip
import io
import queue
import tarfile
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from geotools.core.errors import InputError
from geotools.tables import decoding, delimited
from geotools.tables.dialects import Dialect
from geotools.tables.reading import joined, read_batches, read_header, read_table
from tests import forms

ROWS = [
    ["plot_id", "species", "date", "latitude", "count", "remark"],
    ["007", "Radula complanata", "2024-02-01", "51.234", "12", 'Liège, near "the" oak; wet'],
    ["010", "Frullania dilatata", "2023-11-25", "-0.5", "", "Zoë’s"],
    ["123", "Radula complanata", "2022-01-02", "50", "3", ""],
]


def cells(table):
    return table.frame.astype(object).fillna("").to_numpy().tolist()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 64)


@pytest.mark.parametrize("form", forms.FORMS)
def test_every_form_reads_alike(form, tmp_path):
    path = forms.save(ROWS, form, tmp_path)
    table = read_table(path, "the table")
    plot, species, date, latitude, count, remark = map(table.require, ROWS[0])
    assert len(table.frame.columns) == 6
    assert list(read_header(path, "the table").frame) == list(table.frame)
    assert table.typed()[plot].str.strip().tolist() == ["007", "010", "123"]
    assert table.names(species).tolist() == [row[1] for row in ROWS[1:]]
    assert table.dates(date)["start"].astype(str).tolist() == [row[2] for row in ROWS[1:]]
    assert table.numbers(latitude).tolist() == [51.234, -0.5, 50]
    np.testing.assert_array_equal(table.numbers(count), [12, np.nan, 3])
    assert table.text(remark).fillna("").tolist() == [row[5] for row in ROWS[1:]]


@pytest.mark.parametrize("form", [form for form in forms.FORMS if form.endswith((".csv", ".txt"))])
def test_batches_hold_the_whole_table_wherever_they_are_cut(form, tmp_path, monkeypatch):
    path = forms.save(ROWS + ROWS[1:] * 3, form, tmp_path)
    whole = read_table(path, "the table")
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 100)
    batches = list(read_batches(path, "the table"))
    assert len(batches) > 1
    pd.testing.assert_frame_equal(joined(batches).frame, whole.frame, check_index_type=False)
    assert joined(batches).row(11) == whole.row(11)


@given(
    st.lists(st.lists(st.text('ab1é ,;\t"\n', max_size=5), min_size=3, max_size=3), max_size=8),
    st.sampled_from(",;"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, encoding):
    rows = [["7", *row] for row in rows]
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    content = forms.delimited([["id", "a", "b", "c"], *rows], separator, quoting=csv.QUOTE_ALL)
    path.write_bytes(content.encode(encoding))
    assert cells(read_table(path, "the table")) == rows


def test_tab_files_have_no_quoting(read):
    table = read('id\tplace\tn\n1\t"Oak wood\t2\n2\tpond 5"\t3\n3\t"De Zegge"\t4\n')
    assert table.text("place").tolist() == ['"Oak wood', 'pond 5"', '"De Zegge"']


def test_a_spreadsheet_may_quote_a_line_break_in_a_tab_file(read):
    assert cells(read('id\tnote\tn\n1\t"two\nlines"\t2\n2\tx\t3\n'))[0] == ["1", "two\nlines", "2"]


def test_a_nameless_last_column_is_dropped_and_short_rows_are_padded(read):
    table = read("a\tb\tc\t\n1\t2\t3\t\n4\t5\n6\t7\t8\n")
    assert cells(table) == [["1", "2", "3"], ["4", "5", ""], ["6", "7", "8"]]


def test_a_nameless_column_with_data_is_kept(read):
    assert list(read("a;b;\nx;y;\nx;y;note\nx;y;\nx;y;\nx;y;\n").frame) == ["a", "b", "column_3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,note\n1,2,\n1,2,5,\n3,4,\n", "row 3 has 4 cells"),
        ("id,length\n1,2,5\n2,3,5\n", "row 2 has 3 cells"),
        ("a\tb\n1\t2\n1\t2\n1\t2\t3\n", "row 4 has 3 cells"),
        ('a,b\n1,"pond\n2,wood\n3,heath\n', "row 2 opens a quote"),
        ('a,b,c\n1,"pond,5\n2,wood,6\n3,"heath,7\n', "row 2 opens a quote"),
        ('a,b\n1,wood\n2,"pond\n', "row 3 opens a quote"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "row 4 stops after 2 of 3 cells"),
        ("a,b,c\n" + "1,2,3\n" * 30 + "1,3\n1,2,3\n", "row 32 has 2 cells"),
        ("", "is empty"),
        (",,\n\n", "is empty"),
        (b"\x00\x01\x02", "not a text table"),
    ],
)
def test_rows_never_shift_or_merge_silently(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_quoted_cell_may_run_over_blocks(read, small_blocks):
    note = "line\n" * 60 + "end"
    assert cells(read(f'a,b\n1,"{note}"\n2,x\n')) == [["1", note], ["2", "x"]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 2**18)
    table = read(("place,n\n" + "Gent,1\n" * 200_000 + "Liège,2\n").encode(encoding))
    assert table.text("place").iloc[-1] == "Liège"


@given(st.text(st.characters(categories=["L", "S"], min_codepoint=128), min_size=1))
@example("腑榔掉豆腑")
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_text(f"id,name\n1,{name}\n2,Zoë\n", encoding="utf-8")
    assert cells(read_table(path, "the table"))[0] == ["1", name]


def test_two_encodings_in_one_file_are_refused(read, small_blocks, monkeypatch):
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 64)
    with pytest.raises(InputError, match="one text encoding"):
        read(("a,b\n" + "Liège,1\n" * 50).encode() + "Liège,2\n".encode("cp1252"))


def test_messages_number_rows_as_a_spreadsheet_does(read):
    table = read("Title\n\nsite,count\na,1\n\nb,many\n")
    with pytest.raises(InputError, match=r"table\.csv, row 6: count is 'many'"):
        table.where([False, True]).numbers("count")


def test_a_row_is_blank_only_if_its_unread_cells_are_too(read):
    assert cells(read("a,b\n1,x\n,y\n,\n", columns=["A", "absent"])) == [["1"], [""]]
    assert len(read("a,b\n1,x\n,y\n", columns=["absent"])) == 2


def test_one_column_and_no_rows(read):
    assert cells(read("species\nRadula complanata\nFrullania\n")) == [
        ["Radula complanata"],
        ["Frullania"],
    ]
    empty = read("a;b")
    assert (list(empty.frame), len(empty)) == (["a", "b"], 0)
    assert empty.numbers("a").size == len(empty.dates("a")) == len(empty.names("a")) == 0


def test_one_column_keeps_its_commas(read):
    assert read("length\n1,5\n2,5\n").numbers("length").tolist() == [1.5, 2.5]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_carriage_return_in_a_cell_does_not_end_its_row(read, quote):
    table = read(f"id,note,n\n1,a\rb,3\n2,{quote}c{quote},4\n")
    assert cells(table) == [["1", "a b", "3"], ["2", "c", "4"]]


def test_text_in_a_workbook_may_have_thousands(read):
    assert read(forms.xlsx([["a", "b"], ["1.234", "2"]]), "a.xlsx").numbers("a") == [1.234]
    with pytest.raises(InputError, match="decimals or thousands"):
        read(forms.xlsx([["a", "b"], ["1.200 ", "2,5"]]), "a.xlsx").numbers("a")


def test_a_header_of_years(read):
    assert list(read("Counts\nsite,2019,2020\na,x,2\nb,3,4\n").frame) == ["site", "2019", "2020"]


def test_notes_above_a_narrow_table(read):
    table = read("Year,2024\nVersion,2\n\nchecklist,species\nc1,Radula\n")
    assert cells(table) == [["c1", "Radula"]]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    ("below", "rows"),
    [
        ([["", ""], ["Source: our survey, 2024", ""], ["* Seen once", ""]], 2),
        ([["Total", "5"], ["Source: our survey", ""]], 2),
        ([["", ""], ["Source: our survey", ""], ["```", ""]], 2),
        ([["Total", "5"], ["", ""], ["Source: our survey", ""], ["", ""]], 2),
        ([["wych elm", ""]], 3),
        ([["", ""], ["S12", ""]], 3),
        ([["", ""], ["wych elm", ""], ["", ""], ["Taxus baccata L. (Linnaeus, 1753)", ""]], 4),
        ([["", ""], ["wych elm", ""], ["yew", "1"]], 4),
    ],
)
def test_notes_under_a_table_are_counted_and_shown(read, caplog, name, below, rows):
    sheet = [["tree", "count"], ["oak", "2"], ["ash", "3"], *below]
    content = forms.xlsx(sheet) if name.endswith("xlsx") else forms.delimited(sheet)
    table = read(content, name)
    assert len(table) == table.rows().used == rows
    assert table.rows().read == sum(map(any, sheet[1:]))
    assert ("Source: our survey" in caplog.text) == (rows == 2)


@pytest.mark.parametrize("size", range(8, 60, 3))
def test_only_the_end_of_a_file_has_a_footer_wherever_its_blocks_end(read, monkeypatch, size):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", size)
    table = read("site,n\noak,2\nTotal,7\nash,3\n\n#12,\nyew,1\n\nTotal,13\n* Seen once,\n")
    assert list(table.frame["site"]) == ["oak", "Total", "ash", "#12", "yew"]
    assert list(table.row_numbers) == [2, 3, 4, 6, 7]
    assert table.footer == ("Total 13", "* Seen once")


def test_an_abandoned_reader_does_not_wait_for_its_thread():
    """The garbage collector may close it in a thread that the reading one is waiting for."""
    busy, closed, waits = threading.Event(), threading.Event(), queue.SimpleQueue()

    def blocks():
        yield b"first"
        busy.set()
        waits.put(closed.wait(5))

    reader = delimited._one_ahead(blocks())
    next(reader)
    busy.wait()
    reader.close()
    closed.set()
    assert waits.get()


def test_what_only_looks_like_a_note_stays(read):
    assert len(read("species\nRadula complanata\n\nFrullania dilatata\n")) == 2
    assert cells(read('a,b\n1,"wet\n\nand cold"\n')) == [["1", "wet\n\nand cold"]]
    assert cells(read('a,b\nx,1\n"Sum\nTotal",2\n'))[-1] == ["Sum\nTotal", "2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("size", [12, 14, 16, 18])
def test_the_sample_that_tells_the_encoding_may_end_anywhere(read, monkeypatch, encoding, size):
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", size)
    table = read(("place,n\n" + "Gent,1\n" * 3 + "Sèvé,2\n" * 9).encode(encoding))
    assert set(table.text("place")) == {"Gent", "Sèvé"}


def test_repeated_headers_are_kept_and_must_agree_to_be_used(read):
    table = read("site,count,count,site,X,x\na,1,2,a,1,5\n")
    assert table.require("site") == "site"
    assert table.require("x") == "x"
    with pytest.raises(InputError, match="two columns named 'count'"):
        table.require("count")


def test_na_is_missing_except_as_namibia(read):
    table = read("countryCode,observer\nNA,NA\n")
    assert table.text("countryCode").tolist() == ["NA"]
    assert table.frame["observer"].isna().all()


def test_names_take_the_commonest_spelling_in_any_row_order(read):
    names = [
        "parus  major",
        "Parus major",
        "PARUS MAJOR",
        "obs1",
        "obs1",
        "OBS1",
        "Zoe\u0308",
        "Zoë",
    ]
    for order in (names, names[::-1]):
        found = read("name\n" + "\n".join(order)).names("name")
        assert set(found) == {"Parus major", "obs1", "Zoë"}


def test_flags(read):
    assert read("a,b\nTRUE,1\nnee,1\n,1\n").flags("a").tolist() == [True, False, pd.NA]
    with pytest.raises(InputError, match=r"row 2.*neither yes nor no"):
        read("a\nperhaps\n").flags("a")


def test_identifiers_stay_text_in_outputs(read):
    typed = read(
        "zero;long;plot;code;phone;whole;real\n"
        "007;12345678901234567;1.1;12E3;+3247;1;1,5\n"
        "8;1;1.10;1;1;;2\n"
    ).typed()
    assert typed.dtypes.astype(str).tolist() == ["str"] * 5 + ["Int64", "float64"]


def test_a_new_column_never_replaces_an_old_one(read):
    table = read("Rank\n1\n")
    with pytest.raises(InputError, match="--prefix"):
        table.with_columns(pd.DataFrame({"rank": [2]}))
    assert list(table.with_columns(pd.DataFrame({"rank": [2]}), "new_")) == ["Rank", "new_rank"]


def test_an_explicit_dialect_overrules_the_header(file):
    path = file(forms.zipped({"core.txt": 'x|y|z\n1|"é|3\n'.encode("latin-1")}), "archive.zip")
    dialect = Dialect(("id", "place", ""), "|", quote="", encoding="latin-1")
    table = joined(delimited.read_delimited(path, None, "core.txt", dialect))
    assert table.frame.to_dict("list") == {"id": ["1"], "place": ['"é']}


def test_an_archive_of_several_tables_needs_a_name(file):
    path = file(forms.zipped({"a.csv": "x\n1\n", "b.csv": "x\n2\n"}), "two.zip")
    with pytest.raises(InputError, match=r"two\.zip\|layername=a\.csv"):
        read_table(path, "the table")
    assert cells(read_table(Path(f"{path}|layername=b.csv"), "the table")) == [["2"]]


def test_a_tar_file_is_read_only_from_within_itself(file, tmp_path):
    outside = file("x\nsecret\n", "outside.csv")
    with tarfile.open(tmp_path / "release.tar", "w") as tar:
        tar.add(file(gzip.compress(b"x\n1\n"), "data.txt.gz"), "data.txt.gz")
        link = tarfile.TarInfo("link.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        tar.addfile(link)
    assert cells(read_table(tmp_path / "release.tar", "the table")) == [["1"]]
    with pytest.raises(InputError, match="Name one"):
        read_table(tmp_path / "release.tar|layername=link.csv", "the table")


@pytest.mark.parametrize("name", ["a.zip", "a.csv.gz", "a.xlsx", "a.ods", "a.parquet", "a.gpkg"])
def test_a_damaged_file_gives_a_message(read, name):
    with pytest.raises(InputError, match=name):
        read(forms.xlsx(ROWS)[:300], name)


def test_sheets_are_chosen_by_name_and_merged_cells_hold_for_each_row(file):
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, workbook.create_sheet("2024")):
        for row in (["site", "species"], [sheet.title, "a"], [None, "b"]):
            sheet.append(row)
        sheet.merge_cells("A2:A3")
    content = io.BytesIO()
    workbook.save(content)
    path = file(content.getvalue(), "years.xlsx")
    with pytest.raises(InputError, match="has the sheets 'Sheet', '2024'"):
        read_table(path, "the table")
    table = read_table(Path(f"{path}|layername=2024"), "the table")
    assert cells(table) == [["2024", "a"], ["2024", "b"]]


def test_frames_and_results_in_memory_are_read_and_left_alone():
    frame = pd.DataFrame({"code": ["12", "13"], 5: [1.0, 2.0]}, pd.Index(["a", "b"], name="cell"))
    table = read_table(SimpleNamespace(table=frame), "the cells")
    assert table.typed().to_dict("list") == {"cell": ["a", "b"], "code": ["12", "13"], "5": [1, 2]}
    assert table.text("5").tolist() == ["1", "2"]
    assert list(frame.index) == ["a", "b"]
    with pytest.raises(InputError, match="not list"):
        read_table([1, 2], "the cells")


def test_real_downloads(data):
    assert read_table(data / "ebird/ebd_older_columns.txt", "").frame.shape == (1399, 49)
    assert len(read_table(data / "flanders/impatiens_gbif.txt", "")) == 261
    assert read_table(data / "flanders/birds_mgrs_cube.csv", "").text("mgrscode")[0] == "31UES0980"
