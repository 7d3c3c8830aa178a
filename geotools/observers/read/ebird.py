"""The columns of eBird's Basic Dataset, of its sampling file and of a personal export."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from geotools.core.columns import note_roles
from geotools.core.errors import InputError
from geotools.declare.param import Source
from geotools.observers.download import Taxon
from geotools.observers.effort import tidy_effort
from geotools.tables.archives import ARCHIVES, member_names
from geotools.tables.paths import split_layer
from geotools.tables.reading import read_batches, read_header
from geotools.tables.table import Table

# Our name of each column, and its names in eBird's files, the newest first.
_ID = {"checklist": ("SAMPLING EVENT IDENTIFIER", "Submission ID")}
_LIST = {
    "observer": ("OBSERVER ID",),
    "date": ("OBSERVATION DATE", "Date"),
    "start": ("TIME OBSERVATIONS STARTED", "Time"),
    "minutes": ("DURATION MINUTES", "Duration (Min)"),
    "distance_km": ("EFFORT DISTANCE KM", "Distance Traveled (km)"),
    "protocol": ("PROTOCOL NAME", "PROTOCOL TYPE", "OBSERVATION TYPE", "Protocol"),
    "party_size": ("NUMBER OBSERVERS", "Number of Observers"),
    "latitude": ("LATITUDE",),
    "longitude": ("LONGITUDE",),
    "complete": ("ALL SPECIES REPORTED", "All Obs Reported"),
    "shared_group": ("GROUP IDENTIFIER",),
    "state": ("STATE CODE", "State/Province"),
    "bcr": ("BCR CODE",),
}
_RECORD = {
    "name": ("SCIENTIFIC NAME",),
    "subspecies": ("SUBSPECIES SCIENTIFIC NAME",),
    "category": ("CATEGORY",),
    "count": ("OBSERVATION COUNT", "Count"),
    "approved": ("APPROVED",),
    "record": ("GLOBAL UNIQUE IDENTIFIER",),
}
_PLACE = {name: _LIST[name] for name in ("state", "bcr")} | {"county": ("COUNTY CODE",)}
_REQUIRED = {"checklist", "date", "latitude", "longitude", "complete", "name", "count"}
_NUMBERS = ("minutes", "distance_km", "party_size", "latitude", "longitude")
_DATA_FILE = re.compile(r"(ebd_.*|.*_ebd|.*_sampling|myebirddata)\.(txt|csv)(\.gz)?")
_COMPANIONS = ("sampling", "unvetted")
PERSONAL_OBSERVER = "me"


def in_archive(source: Source, kind: str) -> Path | None:
    """Return the "observations", "sampling" or "unvetted" file among those of eBird's archive.

    A member that the user named is the observations, and its companions share its name.
    """
    if not isinstance(source, Path):
        return None
    path, named = split_layer(source)
    if path.suffix.lower() not in ARCHIVES or (named and kind == "observations"):
        return None
    members = [
        member
        for member in member_names(path)
        if _DATA_FILE.fullmatch(name := PurePosixPath(member).name.lower())
        and next((word for word in _COMPANIONS if word in name), "observations") == kind
        and member.startswith(re.sub(r"(_unvetted)?\.(txt|csv)(\.gz)?$", "", named or ""))
    ]
    return Path(f"{path}|layername={members[0]}") if len(members) == 1 else None


class EbirdFile:
    """One file, of which only the columns for its lists, its records or both are read."""

    def __init__(
        self, source: Source, label: str, lists: bool, records: bool, regions: Sequence[str]
    ) -> None:
        self._source, self._label, self._regions = source, label, regions
        self.gives_lists, self.gives_records = lists, records
        header = read_header(source, label)
        wanted = _ID | (_LIST if lists else {}) | (_RECORD if records else {})
        found = {
            ours: header.require(*theirs) if ours in _REQUIRED else header.find(*theirs)
            for ours, theirs in (wanted | (_PLACE if regions else {})).items()
        }
        self._columns = {ours: theirs for ours, theirs in found.items() if theirs}
        note_roles(header.name, self._columns)
        self._taxa: dict[Taxon, int] = {}
        self._counts: dict[str, float] = {}
        self.name = header.name
        self.is_personal = header.find("Submission ID") is not None

    @property
    def taxa(self) -> list[Taxon]:
        """The taxa met so far, in the order in which ``records`` numbers them."""
        return list(self._taxa)

    def batches(self) -> Iterator[Table]:
        return read_batches(self._source, self._label, list(self._columns.values()))

    def ids(self, batch: Table) -> NDArray[np.int64]:
        """Return the number in each row's checklist id, such as 42 in S42; -1 where it is blank."""
        column = self._columns["checklist"]
        digits = pc.ascii_trim(pa.array(batch.frame[column].astype("str")), "Ss ")
        try:
            return pc.cast(digits, pa.int64()).fill_null(-1).to_numpy()
        except pa.ArrowInvalid:
            text = batch.text(column)
            odd = np.flatnonzero(text.notna() & ~text.str.fullmatch(r"[Ss]?\d{1,18}"))
            if not len(odd):
                return self.ids(replace(batch, frame=text.to_frame(column)))
            raise InputError(
                f"{batch.row(odd[0])}: {column} is {text.iloc[odd[0]]!r}, where eBird writes S and "
                "a number. Use the download as eBird sent it."
            ) from None

    def outside_regions(self, batch: Table) -> NDArray[np.bool_]:
        """Return which rows are in none of the regions. A code holds all that extend it."""
        if not self._regions:
            return np.zeros(len(batch), bool)
        regions = tuple(f"{code.upper().replace(' ', '')}-" for code in self._regions)
        inside = np.zeros(len(batch), bool)
        for ours in _PLACE:
            codes, places = self._distinct(batch, ours)
            prefix = "BCR" if ours == "bcr" else ""
            matches = [f"{prefix}{place.upper()}-".startswith(regions) for place in places]
            inside |= np.array(matches, bool)[codes]
        return ~inside

    def lists(self, rows: Table, date_format: str | None) -> pd.DataFrame:
        """Return the checklists of these rows, with NaN for what the file does not say."""
        theirs = self._columns
        lists = pd.DataFrame({"id": self.ids(rows)}, rows.frame.index)
        for ours in ("checklist", "observer", "protocol", "shared_group", "state", "bcr"):
            lists[ours] = rows.text(theirs[ours]) if ours in theirs else pd.Series(dtype="str")
        for ours in _NUMBERS:
            lists[ours] = rows.numbers(theirs[ours]) if ours in theirs else np.nan
        lists["start"] = rows.times(theirs["start"]) if "start" in theirs else np.nan
        dates = rows.dates(theirs["date"], date_format)
        lists["date"] = dates["start"].where(dates["start"] == dates["end"])
        lists["complete"] = rows.flags(theirs["complete"]).fillna(False).astype(bool)
        if self.is_personal:
            lists["observer"] = PERSONAL_OBSERVER
        return tidy_effort(lists)

    def records(self, batch: Table) -> dict[str, NDArray]:
        """Return each row's ``taxon``, ``count`` (NaN for an X) and ``approved``."""
        approval, verdicts = self._distinct(batch, "approved")
        approved = np.array([verdict.lower() not in ("0", "0.0", "false") for verdict in verdicts])
        return {
            "taxon": self._taxon_numbers(batch),
            "count": self._numbers_seen(batch),
            "approved": approved[approval],
        }

    def record_numbers(self, batch: Table, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the number that ends these rows' record ids, as 42 in OBS42; else NaN."""
        if "record" not in self._columns or not len(rows):
            return np.full(len(rows), np.nan)
        ids = batch.frame[self._columns["record"]].take(rows).astype("str")
        return ids.str.extract(r"OBS(\d+)\s*$")[0].to_numpy(float)

    def _taxon_numbers(self, batch: Table) -> NDArray[np.int32]:
        parts = [self._distinct(batch, ours) for ours in ("name", "subspecies", "category")]
        codes, (names, subspecies, categories) = zip(*parts, strict=True)
        sizes = len(names), len(subspecies), len(categories)
        taxon, combinations = pd.factorize(np.ravel_multi_index(codes, sizes))
        numbers = [
            self._taxa.setdefault((names[a], subspecies[b], categories[c]), len(self._taxa))
            for a, b, c in np.transpose(np.unravel_index(combinations, sizes)).tolist()
        ]
        return np.array(numbers, np.int32)[taxon]

    def _numbers_seen(self, batch: Table) -> NDArray[np.float32]:
        codes, spellings = self._distinct(batch, "count")
        if new := [spelling for spelling in spellings if spelling not in self._counts]:
            # Birds are counted whole, so in 1,500 or 1.500 the mark is one of thousands.
            whole = [re.sub(r"[.,](?=\d{3}\b)", "", spelling) or None for spelling in new]
            cells = Table(pd.DataFrame({"count": whole}, dtype="str"), batch.name, batch.decimal)
            self._counts.update(zip(new, cells.numbers("count", junk_is_blank=True), strict=True))
        return np.array([self._counts[spelling] for spelling in spellings], np.float32)[codes]

    def _distinct(self, batch: Table, ours: str) -> tuple[NDArray[np.intp], list[str]]:
        """A column as codes and the few texts that they stand for, of which the first is blank."""
        if ours not in self._columns:
            return np.zeros(len(batch), np.intp), [""]
        codes, values = pd.factorize(batch.frame[self._columns[ours]])
        return codes + 1, ["", *(str(value).strip() for value in values.tolist())]
