"""Read the occurrences of a Darwin Core Archive, zipped or unpacked, as its meta.xml describes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
from defusedxml import DefusedXmlException, ElementTree

from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.tables.archives import member_names
from geotools.tables.decoding import open_text, read_text
from geotools.tables.delimited import read_delimited
from geotools.tables.dialects import Dialect
from geotools.tables.headers import MAX_COLUMNS
from geotools.tables.reading import joined
from geotools.tables.table import Table

_META = "meta.xml"
# The column on which an extension's rows join the core's.
_LINK = "core id"
_HEAD_BYTES = 2**16
_EVENT, _PARENT = "eventID", "parentEventID"
_MOST_ANCESTORS = 20
# Terms that are inherited only together, and only by a row that has none of the first few.
_TOGETHER = {
    ("decimalLongitude", "decimalLatitude"): (
        "coordinateUncertaintyInMeters",
        "dataGeneralizations",
    ),
    ("eventDate", "year"): ("month", "day"),
}


@dataclass(frozen=True)
class _Part:
    """The core or an extension: its files, and each term's column number, default or both."""

    files: list[tuple[Path, str | None]]
    dialect: Dialect
    indexes: dict[str, int]
    defaults: dict[str, str]

    @property
    def terms(self) -> list[str]:
        return list(self.indexes | self.defaults)

    def batches(self, terms: Collection[str]) -> Iterator[Table]:
        terms = [term for term in self.terms if term in terms]
        cells = {term: f"cell {self.indexes[term]}" for term in terms if term in self.indexes}
        for path, member in self.files:
            names = tuple(f"cell {index}" for index in range(self._width(path, member)))
            dialect = replace(self.dialect, names=names)
            for batch in read_delimited(path, set(cells.values()), member, dialect):
                columns = {term: batch.frame[cell] for term, cell in cells.items()}
                frame = pd.DataFrame(columns, batch.frame.index).reindex(columns=terms)
                yield replace(batch, frame=frame.astype("str").fillna(self.defaults))

    def _width(self, path: Path, member: str | None) -> int:
        """A file may have more columns than are described."""
        with open_text(path, member, self.dialect.encoding) as text:
            lines = text.read(_HEAD_BYTES).splitlines()
        first: list[str] = next(self.dialect.reader(lines), [])
        return max(len(first), max(self.indexes.values(), default=0) + 1)


@dataclass(frozen=True)
class Archive:
    """The occurrences and, if they are an extension, the events or taxa that they belong to."""

    name: str
    occurrences: _Part
    core: _Part | None

    def header(self) -> Table:
        terms = self.occurrences.terms + (self.core.terms if self.core else [])
        names = [term for term in dict.fromkeys(terms) if term != _LINK]
        return Table(pd.DataFrame(columns=names, dtype="str"), self.name)

    def batches(self, columns: Collection[str] | None) -> Iterator[Table]:
        """Yield the occurrences. What one leaves blank, it takes from its event or taxon."""
        wanted = list(self.header().frame.columns if columns is None else columns)
        if self.core is None:
            yield from self.occurrences.batches(wanted)
            return
        core = joined(self.core.batches([*wanted, _LINK, _EVENT, _PARENT])).frame
        core = core.dropna(subset=_LINK).set_index(_LINK)
        if not core.index.is_unique:
            raise InputError(
                f"{self.name}: the core has the id {core.index[core.index.duplicated()][0]!r} "
                "twice, so its occurrences cannot be placed. Ask its publisher to mend it."
            )
        core = _with_ancestors(core).filter(wanted)
        for batch in self.occurrences.batches([*wanted, _LINK]):
            above = core.reindex(batch.frame[_LINK])
            yield replace(batch, frame=_inheriting(batch.frame.drop(columns=_LINK), above))


def _with_ancestors(events: pd.DataFrame) -> pd.DataFrame:
    """Complete each event from its parent, then from that one's parent, and so on."""
    if _PARENT not in events:
        return events
    named = events.set_axis(events.get(_EVENT, events.index))
    named = named[named.index.notna() & ~named.index.duplicated(keep=False)]
    parents = events[_PARENT]
    for _ in range(_MOST_ANCESTORS):
        if parents.isna().all():
            break
        above = named.reindex(parents)
        events, parents = _inheriting(events, above), above[_PARENT]
    return events


def _inheriting(rows: pd.DataFrame, above: pd.DataFrame) -> pd.DataFrame:
    """Fill the blanks of each row from the row in the same place of ``above``."""
    above = above.set_axis(rows.index)
    for leading, following in _TOGETHER.items():
        own, offered = (part.filter(leading).notna().any(axis=1) for part in (rows, above))
        # A row above that only qualifies, such as with one uncertainty for all, does apply.
        above.loc[own & offered, above.columns.intersection([*leading, *following])] = None
    return rows.combine_first(above)


def find_archive(source: Source) -> Archive | None:
    """Return the archive that a zip file, a folder or a meta.xml is, or None for other input."""
    if not isinstance(source, Path):
        return None
    member = None
    if source.suffix.lower() == ".zip" and source.is_file():
        metas = [name for name in member_names(source) if PurePosixPath(name).name == _META]
        if not metas:
            return None
        path, member = source, min(metas, key=len)
    else:
        path = source / _META if source.is_dir() else source
        if path.name != _META or not path.is_file():
            return None
    try:
        return _described(
            ElementTree.fromstring(read_text(path, member)), path, member, source.name
        )
    except InputError:
        raise
    except (ElementTree.ParseError, DefusedXmlException, ValueError) as error:
        raise InputError(
            f"The {_META} of {source.name} cannot be read ({error}). Download the archive again."
        ) from None


def _described(root: Any, path: Path, member: str | None, name: str) -> Archive:
    cores = _children(root, "core")
    holders = [
        element
        for element in cores + _children(root, "extension")
        if _last_word(element.get("rowType", "")) == "Occurrence"
    ]
    if not cores or not holders:
        raise InputError(
            f"{name} holds no occurrences. Take an archive of occurrences or of events."
        )
    occurrences = _part(holders[0], path, member)
    if holders[0] is cores[0]:
        return Archive(name, occurrences, None)
    core = _part(cores[0], path, member)
    if _LINK not in core.indexes or _LINK not in occurrences.indexes:
        raise ValueError("no id joins the occurrences to the core")
    return Archive(name, occurrences, core)


def _part(element: Any, path: Path, member: str | None) -> _Part:
    indexes, defaults = {}, {}
    for link in _children(element, "id") + _children(element, "coreid"):
        indexes[_LINK] = int(link.get("index", 0))
    for field in reversed(_children(element, "field")):
        term = _last_word(field.get("term", ""))
        if field.get("index") is not None:
            indexes[term] = int(field.get("index"))
        if field.get("default"):
            defaults[term] = field.get("default")
    dialect = Dialect(
        names=(),
        separator=element.get("fieldsTerminatedBy", ",").replace(r"\t", "\t"),
        quote=element.get("fieldsEnclosedBy", '"'),
        skip=int(element.get("ignoreHeaderLines") or 0),
        encoding=element.get("encoding") or "utf-8",
    )
    marks = dialect.separator + dialect.quote
    if (
        len(dialect.separator) != 1
        or len(set(marks)) != len(marks)
        or not re.fullmatch("[\t -~]{1,2}", marks)
    ):
        raise ValueError("its separator or its quote is not one plain character")
    if not all(0 <= index < MAX_COLUMNS for index in indexes.values()):
        raise ValueError("a column's number is impossible")
    locations = [
        place for files in _children(element, "files") for place in _children(files, "location")
    ]
    if not locations:
        raise ValueError("it names no data file")
    files = [_within((place.text or "").strip(), path, member) for place in locations]
    return _Part(files, dialect, indexes, defaults)


def _within(location: str, path: Path, member: str | None) -> tuple[Path, str | None]:
    """Return where a data file is, which must be in the archive itself."""
    if member is not None:
        inside = str(PurePosixPath(member).parent / location)
        if inside in member_names(path):
            return path, inside
    else:
        file = (path.parent / location).resolve()
        if file.is_relative_to(path.parent.resolve()) and file.is_file():
            return file, None
    raise InputError(
        f"{path.name} refers to {location!r}, which is not in the archive. "
        "Nothing outside an archive is read; take one that holds its data."
    )


def _children(element: Any, tag: str) -> list[Any]:
    return [child for child in element if _last_word(child.tag).lower() == tag]


def _last_word(address: str) -> str:
    return re.split(r"[/#:}]", address)[-1]
