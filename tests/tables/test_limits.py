"""Input past a stated limit is refused, in a process whose memory is capped."""

import gzip
import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from geotools.core.errors import InputError
from geotools.tables.json_files import read_json
from tests import forms

READ = """
import resource, sys
from pathlib import Path
from geotools.core.errors import InputError
from geotools.tables.json_files import read_json
from geotools.tables.reading import read_table

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in map(Path, sys.argv[1:]):
    try:
        read_json(path) if ".json" in path.name else read_table(path, "the table")
    except InputError as error:
        print(error)
"""


def far_cell():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "x"
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def repeated_cells():
    with zipfile.ZipFile(io.BytesIO(forms.ods([["x"]]))) as small:
        members = {name: small.read(name) for name in small.namelist()}
    members["content.xml"] = (
        members["content.xml"]
        .replace(b"<table:table-row", b'<table:table-row table:number-rows-repeated="90000"')
        .replace(b"<table:table-cell", b'<table:table-cell table:number-columns-repeated="1000"')
    )
    return forms.zipped(members)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory limit")
def test_each_limit_is_refused_under_a_memory_cap(file):
    rows = (b"1," + b"0" * 1021 + b"\n") * 1024
    files = {
        "bomb.csv.gz": gzip.compress(b"a,b\n") + gzip.compress(rows) * 5000,
        "bomb.json.gz": gzip.compress(b" " * 2**20) * 5000,
        "bomb.zip": forms.zipped({"a.csv": b"a,b\n" + rows * 101}),
        "line.csv.gz": gzip.compress(b"a" * 2**20) * 90,
        "wide.csv": b"a," * 30_000 + b"\n",
        "far.xlsx": far_cell(),
        "repeated.ods": repeated_cells(),
        "deep.json": b"[" * 10**6,
    }
    command = [
        sys.executable,
        "-c",
        READ,
        *(file(content, name) for name, content in files.items()),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    messages = done.stdout.splitlines()
    assert [message.split()[0] for message in messages] == list(files), done.stderr
    assert all("limit" in message for message in messages)


def test_json_may_have_any_encoding_and_brackets_in_its_text(file):
    content = '{"é": "\\\\\\"' + "[" * 200 + '"}'
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        assert read_json(file(content.encode(encoding), "a.json")) == {"é": '\\"' + "[" * 200}


def test_json_that_is_cut_short(file):
    with pytest.raises(InputError, match=r"a\.json is cut short.*line 1"):
        read_json(file('{"images": [{"file": "a', "a.json"))
