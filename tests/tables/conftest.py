import pytest

from geotools.tables.reading import read_table


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(file):
    return lambda content, name="table.csv", **options: read_table(
        file(content, name), "the table", **options
    )
