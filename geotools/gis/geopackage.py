"""Put layers into a GeoPackage that other programs may be using, in one SQLite transaction.

GDAL writes the layers to a file of their own first. It cannot do this step, since through pyogrio
it drops an old layer, creates the new one and fills it in separate transactions.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from geotools.core.errors import InputError

log = logging.getLogger(__name__)

SECONDS_TO_WAIT = 60.0
_FIRST_OWN_SRS_ID = 100_000
_NAMED = "SELECT type FROM main.sqlite_master WHERE name = ? COLLATE NOCASE"
_OF_LAYER = "WHERE table_name = ? COLLATE NOCASE"
_SYSTEMS = "gpkg_spatial_ref_sys"
# The column for systems that the first version of WKT cannot describe.
_WKT2 = "definition_12_063"

Row = dict[str, Any]


def is_geopackage(file: Path) -> bool:
    return file.is_file() and bool(_ask(file, _NAMED, "gpkg_contents"))


def has_layer(file: Path, layer: str) -> bool:
    """Say whether writing this layer would replace anything: a layer, or a file of another kind."""
    return not is_geopackage(file) or bool(_ask(file, _NAMED, layer))


def spatial_layers(file: Path) -> set[str]:
    """Return the names of the layers that QGIS draws, in lower case."""
    query = "SELECT lower(table_name) FROM gpkg_contents WHERE data_type <> ?"
    return {name for (name,) in _ask(file, query, "attributes")} if is_geopackage(file) else set()


@contextmanager
def adding_layers(source: Path, target: Path, overwrite: bool) -> Iterator[None]:
    """Copy one GeoPackage's layers into another. They count only if the block ends well."""
    try:
        with closing(_locked(target, "EXCLUSIVE")) as database, _writing_ahead(database):
            database.execute("ATTACH ? AS new", [str(source)])
            for row in _rows(database, "new", "gpkg_contents"):
                layer = row["table_name"]
                if not overwrite and _kind(database, layer):
                    raise InputError(
                        f"{target.name} gained a layer {layer!r} during this run. Add --overwrite "
                        "to replace it."
                    )
                _drop(database, layer)
                _copy(database, layer)
            yield
            database.commit()
    except sqlite3.Error as error:
        raise OSError(f"{target.name}: {error}") from error


@contextmanager
def _writing_ahead(database: Connection) -> Iterator[None]:
    """Have a locked database use a write-ahead log for the time being, as QGIS does to edit.

    After a kill, GDAL can read a file beside such a log, but not beside a rollback journal.
    """
    if database.execute("PRAGMA journal_mode").fetchall() == [("wal",)]:
        yield
        return
    # This keeps the lock, and spares the log the shared memory that a network drive lacks.
    database.execute("PRAGMA main.locking_mode = EXCLUSIVE").fetchall()
    database.commit()
    database.execute("PRAGMA main.journal_mode = WAL").fetchall()
    try:
        database.execute("BEGIN")
        yield
    finally:
        database.rollback()
        # If this fails the log stays beside the file, and still holds what was committed.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA main.journal_mode = DELETE").fetchall()


def _ask(file: Path, query: str, value: str) -> list[tuple]:
    """Return a query's rows; none from a file that is no database."""
    try:
        with closing(_locked(file, "DEFERRED")) as database:
            return database.execute(query, [value]).fetchall()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            return []
        raise InputError(f"{file} cannot be opened as a GeoPackage: {error}.") from None


def _locked(file: Path, kind: str) -> Connection:
    """Return a connection within a transaction. It waits in short spells, so that Ctrl-C works."""
    database = sqlite3.connect(file, timeout=0.2, isolation_level=None)
    start, has_told = time.monotonic(), False
    while True:
        try:
            database.execute(f"BEGIN {kind}")
            database.execute("SELECT count(*) FROM sqlite_master").fetchall()
            return database
        except sqlite3.Error as error:
            database.rollback()
            waited = time.monotonic() - start
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > SECONDS_TO_WAIT:
                database.close()
                raise
            if waited > 2 and not has_told:
                log.warning("Waiting for another program to finish with %s.", file.name)
                has_told = True


def _drop(database: Connection, layer: str) -> None:
    """Remove any layer of this name, with its spatial index and all that describes it."""
    for row in _rows(database, "main", "gpkg_contents", layer):
        if row["data_type"] not in ("features", "attributes", "aspatial"):
            raise InputError(f"The layer {layer!r} is a raster. Give the output another name.")
    for table in (layer, *_spatial_index(database, "main", layer)):
        if kind := _kind(database, table):
            database.execute(f"DROP {kind} main.{_quoted(table)}")
    for register in _registers(database, "main"):
        database.execute(f"DELETE FROM main.{_quoted(register)} {_OF_LAYER}", [layer])  # nosec B608


def _copy(database: Connection, layer: str) -> None:
    _create(database, layer)
    _copy_rows(database, layer)
    for index in _spatial_index(database, "new", layer):
        _create(database, index)
        # Node by node, since building a spatial index from its boxes is many times as slow.
        for part in ("node", "parent", "rowid"):
            _copy_rows(database, f"{index}_{part}")
    system = {}
    for row in _rows(database, "new", "gpkg_geometry_columns", layer):
        system = {"srs_id": _srs_id(database, row["srs_id"])}
        if system["srs_id"] != row["srs_id"]:
            _renumber(database, layer, row["column_name"], system["srs_id"])
    for register in _registers(database, "new"):
        for row in _rows(database, "new", register, layer):
            _insert(database, register, row | system if "srs_id" in row else row)
    # Last, since they call functions that only GDAL has.
    triggers = "SELECT sql FROM new.sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    for (statement,) in database.execute(triggers, [layer]).fetchall():
        database.execute(statement)


def _srs_id(database: Connection, number: int) -> int:
    """Return the target's number for a CRS of the new file, and add the CRS if it is not there."""
    wanted = next(row for row in _rows(database, "new", _SYSTEMS) if row["srs_id"] == number)
    known = {row["srs_id"]: row for row in _rows(database, "main", _SYSTEMS)}
    for srs_id, row in known.items():
        if _identity(row) == _identity(wanted):
            return srs_id
    # Each file numbers the systems that have no code in its own way.
    if number in known:
        number = max(*known, _FIRST_OWN_SRS_ID) + 1
    if _WKT2 in _column_names(database, "main", _SYSTEMS):
        wanted.setdefault(_WKT2, "undefined")
    elif _WKT2 in wanted:
        database.execute(f"ALTER TABLE {_SYSTEMS} ADD {_WKT2} TEXT NOT NULL DEFAULT 'undefined'")
        for row in _rows(database, "new", "gpkg_extensions", _SYSTEMS):
            _insert(database, "gpkg_extensions", row)
    _insert(database, _SYSTEMS, wanted | {"srs_id": number})
    return number


def _identity(system: Row) -> tuple:
    if system["organization"].upper() != "NONE" or system["srs_id"] <= 0:
        return system["organization"].upper(), system["organization_coordsys_id"]
    return (system[_WKT2] if system["definition"] == "undefined" else system["definition"],)


def _renumber(database: Connection, layer: str, column: str, srs_id: int) -> None:
    """Change the CRS's number in the header of each geometry, whose flags give its byte order."""

    def renumbered(blob: bytes | None) -> bytes | None:
        return blob and blob[:4] + srs_id.to_bytes(4, "little" if blob[3] & 1 else "big") + blob[8:]

    database.create_function("renumbered", 1, renumbered)
    table, geometry = _quoted(layer), _quoted(column)
    database.execute(f"UPDATE main.{table} SET {geometry} = renumbered({geometry})")  # nosec B608


def _spatial_index(database: Connection, schema: str, layer: str) -> list[str]:
    columns = _rows(database, schema, "gpkg_geometry_columns", layer)
    return [f"rtree_{row['table_name']}_{row['column_name']}" for row in columns]


def _registers(database: Connection, schema: str) -> list[str]:
    """Return the format's own tables that have rows about layers."""
    return [
        row["name"]
        for row in _rows(database, schema, "sqlite_master")
        if row["type"] == "table"
        and row["name"].startswith("gpkg_")
        and "table_name" in _column_names(database, schema, row["name"])
    ]


def _rows(database: Connection, schema: str, table: str, layer: str | None = None) -> list[Row]:
    """Return a small table's rows, or those about one layer; none if there is no such table."""
    names = _column_names(database, schema, table)
    query = f"SELECT * FROM {schema}.{_quoted(table)} {_OF_LAYER if layer else ''}"  # nosec B608
    rows = database.execute(query, [layer] if layer else []) if names else ()
    return [dict(zip(names, row, strict=True)) for row in rows]


def _column_names(database: Connection, schema: str, table: str) -> list[str]:
    query = "SELECT name FROM pragma_table_info(?, ?)"
    return [name for (name,) in database.execute(query, [table, schema])]


def _kind(database: Connection, name: str) -> str | None:
    """Return "table" or "view" if the target has one of this name."""
    return next((kind for (kind,) in database.execute(_NAMED, [name]).fetchall()), None)


def _create(database: Connection, table: str) -> None:
    query = "SELECT sql FROM new.sqlite_master WHERE type = 'table' AND name = ?"
    database.execute(database.execute(query, [table]).fetchall()[0][0])


def _copy_rows(database: Connection, table: str) -> None:
    name = _quoted(table)
    database.execute(f"INSERT OR REPLACE INTO main.{name} SELECT * FROM new.{name}")  # nosec B608


def _insert(database: Connection, table: str, row: Row) -> None:
    if not _kind(database, table):
        _create(database, table)
    names, marks = ", ".join(map(_quoted, row)), ", ".join("?" * len(row))
    statement = f"INSERT INTO main.{_quoted(table)} ({names}) VALUES ({marks})"  # nosec B608
    database.execute(statement, list(row.values()))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
