"""Read any table: delimited text, a spreadsheet, Parquet, a GIS layer, or a frame in memory."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.archives import ARCHIVES, member_names
from geotools.tables.delimited import read_delimited, sniff_file
from geotools.tables.geometry_text import CRS_COLUMN, WKT_COLUMN, with_stated_geometry
from geotools.tables.gis_formats import parquet_parts, read_gis, read_parquet
from geotools.tables.headers import numbered, positions_of
from geotools.tables.paths import split_layer
from geotools.tables.table import Table
from geotools.tables.text_values import lists_as_text

log = logging.getLogger(__name__)

_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".geoparquet")
_LAYERS = (".gpkg", ".shp", ".dbf", ".geojson", ".json", ".fgb", ".kml", ".gpx", ".gdb")
_OTHER_LAYERS = (".kmz", ".gml", ".sqlite", ".mif", ".dxf", ".mdb")
_TEXT = (".csv", ".tsv", ".txt")
# What portals such as the NBN Atlas pack beside a download.
_ABOUT_THE_DATA = re.compile(
    r"(^|/)(readme|citations?|headings|rights|licen[cs]e)\.", re.IGNORECASE
)


def read_table(source: Source, label: str, columns: Collection[str] | None = None) -> Table:
    """Read a whole table. ``label`` names one that has no file name, such as "the records".

    With ``columns``, only those are read, matched by ``header_key``; any geometry is kept.
    """
    return joined(read_batches(source, label, columns))


def read_header(source: Source, label: str) -> Table:
    """Return a table's columns and no rows, at once whatever its size."""
    table = next(_read(source, label, None, header_only=True))
    return replace(table, frame=table.frame.iloc[:0])


def read_batches(
    source: Source, label: str, columns: Collection[str] | None = None
) -> Iterator[Table]:
    """As ``read_table``, in one or more batches, of bounded size for text and Parquet."""
    return _read(source, label, columns, header_only=False)


def joined(batches: Iterable[Table]) -> Table:
    """Return the batches of one file as one table."""
    *others, last = tables = list(batches)
    if not others:
        return last
    numbers = [table.row_numbers for table in tables if table.row_numbers is not None]
    return replace(
        last,
        frame=pd.concat([table.frame for table in tables]),
        row_numbers=pd.concat(numbers) if numbers else None,
    )


def _read(
    source: Source, label: str, columns: Collection[str] | None, header_only: bool
) -> Iterator[Table]:
    if not isinstance(source, Path):
        yield from _typed([_in_memory(source, label, columns)], label)
        return
    path, layer = split_layer(source)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    suffix = path.suffix.lower()
    if suffix in _OTHER_LAYERS:
        raise InputError(f"{path.name} is in a format that is not read. Save it as a .gpkg file.")
    is_parquet = suffix in _PARQUET or (suffix == ".zip" and not layer and parquet_parts(path))
    member = _member(path, layer) if suffix in ARCHIVES and not is_parquet else None
    if is_parquet:
        yield from _typed(read_parquet(path, columns, header_only), path.name)
    elif (_suffix(member) if member else suffix) in _LAYERS:
        yield from _typed([read_gis(path, member or layer, columns, header_only)], path.name)
    else:
        wanted = None if columns is None else [*columns, WKT_COLUMN, CRS_COLUMN]
        for table in _untyped(path, member or layer, wanted, header_only):
            yield replace(table, frame=with_stated_geometry(table))
        if table.footer:
            log.warning(
                "%s ends with a total or notes, which are not read as data: %s.",
                table.name,
                listing(table.footer),
            )


def _untyped(
    path: Path, part: str | None, columns: Collection[str] | None, header_only: bool
) -> Iterable[Table]:
    """Read a spreadsheet or a text file. ``part`` is the sheet, or the member of a zip file."""
    if path.suffix.lower() in _SPREADSHEETS:
        from geotools.tables.spreadsheets import read_sheet

        return [read_sheet(path, part, columns)]
    member = part if path.suffix.lower() in ARCHIVES else None
    if not header_only:
        return read_delimited(path, columns, member)
    dialect = sniff_file(path, member)
    names = numbered(filter(None, dialect.names))
    return [Table(pd.DataFrame(columns=names, dtype="str"), path.name, dialect.decimal)]


def _typed(frames: Iterable[pd.DataFrame], name: str) -> Iterator[Table]:
    rows = 0
    for frame in frames:
        frame.index = pd.RangeIndex(rows, rows + len(frame))
        rows += len(frame)
        if getattr(frame, "active_geometry_name", None) and WKT_COLUMN not in frame:
            frame = frame.rename_geometry(WKT_COLUMN)
        yield Table(lists_as_text(frame), name, has_types=True)


def _in_memory(source: Source, label: str, columns: Collection[str] | None) -> pd.DataFrame:
    frame = (
        source if isinstance(source, pd.DataFrame | pd.Series) else getattr(source, "table", None)
    )
    if isinstance(frame, pd.Series):
        frame = frame.to_frame(frame.name or WKT_COLUMN)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Give {label} as a path, a frame or a result, not {type(source).__name__}."
        )
    # An index with a name holds data, such as the cell codes after a groupby.
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    geometry = getattr(frame, "active_geometry_name", None)
    names = [str(column) for column in frame.columns]
    wanted = None if columns is None else [*columns, geometry or WKT_COLUMN]
    return frame.set_axis(numbered(names), axis=1).iloc[:, positions_of(names, wanted)]


def _member(path: Path, named: str | None) -> str:
    """Return the named member of a zip file, or else its only layer or table."""
    members = member_names(path)
    if named is not None and named in members:
        return named
    layers = [name for name in members if _suffix(name) in (".shp", ".gpkg", ".geojson")]
    tables = [name for name in members if _suffix(name) in _TEXT]
    tables = [name for name in tables if not _ABOUT_THE_DATA.search(name)] or tables
    found = layers + ([name for name in tables if _suffix(name) != ".txt"] or tables * (not layers))
    if not found:
        raise InputError(f"{path.name} holds no text table or layer. Unpack it first.")
    if named is not None or len(found) > 1:
        raise InputError(
            f"{path.name} holds {listing(found)}. "
            f'Name one, as in "{path.name}|layername={found[0]}".'
        )
    return found[0]


def _suffix(member: str) -> str:
    return PurePosixPath(member.lower().removesuffix(".gz")).suffix
