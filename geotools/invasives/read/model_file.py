"""The saved credibility model: an SQLite file that is also a GeoPackage of plain tables.

It holds the settings, the cluster centres and the sightings. All else is fitted again on reading,
so the file cannot disagree with itself.
"""

import json
import operator
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import reduce
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.invasives.globe import Array
from geotools.invasives.model import Model
from geotools.invasives.read.scheme import Scheme
from geotools.invasives.sightings import UNNAMED, Settings, Sightings, keys_of, rows_by_species

# Format 1 had no species.
FORMAT_VERSION = 2
_SPECIES = "species TEXT NOT NULL DEFAULT ''"
_DAYS = ("detected", "submitted", "decided")
_SCHEMA = """
PRAGMA application_id = 0x47504B47;
PRAGMA user_version = 10200;
CREATE TABLE gpkg_spatial_ref_sys (
    srs_name TEXT NOT NULL, srs_id INTEGER PRIMARY KEY, organization TEXT NOT NULL,
    organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
CREATE TABLE gpkg_contents (
    table_name TEXT PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE, description TEXT,
    last_change DATETIME, min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE, srs_id INTEGER);
CREATE TABLE gpkg_geometry_columns (
    table_name TEXT, column_name TEXT, geometry_type_name TEXT, srs_id INTEGER,
    z TINYINT, m TINYINT);
INSERT INTO gpkg_contents (table_name, data_type)
    VALUES ('reports', 'attributes'), ('centres', 'attributes');
CREATE TABLE credibility_model (
    format_version INTEGER NOT NULL, settings TEXT NOT NULL, scheme TEXT NOT NULL);
CREATE TABLE centres (
    fid INTEGER PRIMARY KEY, longitude REAL NOT NULL, latitude REAL NOT NULL,
    species TEXT NOT NULL DEFAULT '');
CREATE TABLE reports (
    fid INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
    longitude REAL NOT NULL, latitude REAL NOT NULL,
    detected INTEGER, submitted INTEGER, decided INTEGER,
    verdict INTEGER NOT NULL CHECK (verdict IN (-1, 0, 1)),
    species TEXT NOT NULL DEFAULT '');
"""


@dataclass(frozen=True, repr=False)
class SavedModel:
    """Each species' model and ids, and how their tables are written. Call it to write it."""

    models: dict[str, Model]
    ids: dict[str, pd.Series]
    scheme: Scheme

    @property
    def settings(self) -> Settings:
        return next(iter(self.models.values())).settings

    def matching(self, keys: NDArray[np.uint64]) -> tuple[Sightings, pd.Series]:
        """Return the sightings that have these keys, and their species by key."""
        parts = {
            species: model.sightings[np.isin(model.sightings.key, keys, kind="sort")]
            for species, model in self.models.items()
        }
        found = reduce(operator.add, parts.values())
        species = np.repeat(list(parts), [len(part) for part in parts.values()])
        return found, pd.Series(species, found.key, dtype="str")

    def __call__(self, path: Path) -> None:
        with _transaction(path, "rwc") as database:
            database.executescript(_SCHEMA)
            header = FORMAT_VERSION, _as_json(self.settings), _as_json(self.scheme)
            database.execute("INSERT INTO credibility_model VALUES (?, ?, ?)", header)
            for species, model in self.models.items():
                centres = [(*centre, species) for centre in model.hives.centres.tolist()]
                database.executemany("INSERT INTO centres VALUES (NULL, ?, ?, ?)", centres)
                _put(database, self.ids[species], repeat(species), model.sightings)


def amend_model(
    path: Path, ids: pd.Series, species: pd.Series, sightings: Sightings, scheme: Scheme
) -> None:
    """Put sightings and their scheme into a model's file: all of them, or if interrupted none."""
    with _transaction(path, "rw") as database:
        database.execute("BEGIN")
        if _version(database) == 1:
            for table in ("centres", "reports"):
                database.execute(f"ALTER TABLE {table} ADD COLUMN {_SPECIES}")
            database.execute("UPDATE credibility_model SET format_version = ?", [FORMAT_VERSION])
        _put(database, ids, species, sightings)
        database.execute(
            "UPDATE credibility_model SET scheme = ?1 WHERE scheme != ?1",
            [_as_json(scheme)],
        )


def read_model(source: Source) -> SavedModel:
    """Return the model in a file, or in a result of ``credibility`` or ``credibility_update``."""
    if isinstance(source, Path):
        return _read_file(source)
    for candidate in (source, *getattr(source, "outputs", {}).values()):
        if isinstance(candidate, SavedModel):
            return candidate
    raise InputError("--model is a model's file, or a result of credibility or credibility_update.")


def _read_file(path: Path) -> SavedModel:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Save a model with 'credibility --model'.")
    try:
        # Opened for writing where the file allows, so that SQLite can undo an interrupted update.
        with _transaction(path, "rw") as database:
            database.execute("BEGIN")
            settings, scheme = _read_header(database, path)
            centres = pd.read_sql("SELECT * FROM centres", database)
            parts = pd.read_sql("SELECT * FROM reports", database, chunksize=100_000)
            frame = pd.concat(parts, ignore_index=True)
            if _version(database) == 1:
                centres["species"] = frame["species"] = UNNAMED
        ids = frame["id"].astype("str")
        days = {name: frame[name].to_numpy(np.float32) for name in _DAYS}
        verdict = frame["verdict"].to_numpy(np.int8)
        sightings = Sightings(keys_of(ids), _degrees(frame), verdict=verdict, **days)
        rows = rows_by_species(frame["species"]) or {UNNAMED: np.empty(0, np.intp)}
        models = {
            name: Model.fit(sightings[own], _degrees(centres[centres["species"] == name]), settings)
            for name, own in rows.items()
        }
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, pd.errors.DatabaseError) as error:
        raise InputError(f"{path} is damaged ({error}). Fit the model again.") from None
    own_ids = {name: ids.take(own).reset_index(drop=True) for name, own in rows.items()}
    return SavedModel(models, own_ids, scheme)


def _degrees(frame: pd.DataFrame) -> Array:
    return np.ascontiguousarray(frame[["longitude", "latitude"]], dtype=float)


def _version(database: sqlite3.Connection) -> int:
    return database.execute("SELECT format_version FROM credibility_model").fetchone()[0]


def _read_header(database: sqlite3.Connection, path: Path) -> tuple[Settings, Scheme]:
    if (version := _version(database)) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has model format {version}, and this geotools reads up to {FORMAT_VERSION}. "
            "Use the geotools that wrote it, or fit the model again."
        )
    query = "SELECT settings, scheme FROM credibility_model"
    settings, scheme = map(json.loads, database.execute(query).fetchone())
    return Settings(**settings), Scheme(**scheme)


def _as_json(part: Settings | Scheme) -> str:
    return json.dumps(asdict(part))


def _put(
    database: sqlite3.Connection, ids: pd.Series, species: Iterable[str], sightings: Sightings
) -> None:
    days = sightings.detected, sightings.submitted, sightings.decided
    # SQLite stores NaN as NULL.
    numbers = (map(float, column) for column in (*sightings.degrees.T, *days, sightings.verdict))
    rows = zip(ids, *numbers, species, strict=False)
    database.executemany(
        "INSERT OR REPLACE INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows
    )


@contextmanager
def _transaction(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        address = f"{path.resolve().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(address, uri=True)) as database, database:
            yield database
    except sqlite3.Error as error:
        raise InputError(
            f"{path.name} cannot be used as a credibility model ({error}). It must be a file from "
            "'credibility --model' that no other program has locked; to update one that is "
            "read-only, add --updated."
        ) from None
