"""Gathers what a reader finds into compact columns, so that millions of boxes fit in memory."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.tables.table import Table
from geotools.tables.taxon_names import bare_name
from geotools.tables.text_values import name_key, spellings
from geotools.video.detections import CORNERS, Detections
from geotools.video.keys import FRAME
from geotools.video.lineages import lineage
from geotools.video.read.labels import (
    NOT_AN_ANIMAL,
    LeftOut,
    is_no_animal,
    is_unidentified,
    ranks_in,
    taxon_of,
)
from geotools.video.shared_options import Detected

NO_CORNERS = (math.nan,) * 4
# The values that wait to become arrays. They form one flat list, which the garbage collector
# passes over far sooner than a tuple for each box.
_BUFFER = 200_000
_TYPES: dict[str, Any] = {
    "video": np.int32,
    "clip": object,
    "frame": np.int64,
    "taxon": np.int32,
    "count": np.int32,
    "confidence": np.float64,
    "label_score": np.float64,
    "shape": np.int64,
    "track": np.int64,
    **dict.fromkeys(CORNERS, np.float64),
}
_REPEAT = LeftOut("repeat of another box")


class Collector:
    """Takes boxes one by one or by the batch, from one input or several.

    A label is a taxon's name, one of SpeciesNet's, or a ``LeftOut``. Each row that is added counts
    as read, and a reader counts the others with ``skip`` or ``keep``.

    Attributes
    ----------
    ranks
        The names of ``lineages.RANKS`` that came with a label.
    scientific
        Whether the labels are known to be scientific names.
    exact_taxa
        For a format whose every label is a taxon of its own: those that are unidentified.
    last_label_wins
        Whether a track takes the label of its last frame, and not that of its surest.
    """

    def __init__(self, options: Detected, corners: bool, second: bool, stages: bool) -> None:
        self.options = options
        self.corners = corners
        self.second = second
        self.rows = Rows()
        self.ranks: dict[str, Sequence[str]] = {}
        self.scientific = False
        self.exact_taxa: set[str] | None = None
        self.last_label_wins = False
        self.failed: set[str] = set()
        self.frame_rates: dict[str, float] = {}
        self.strides: dict[str, int] = {}
        self.deployments: list[pd.DataFrame] = []
        self.threshold = 0.0
        self.lists_empty = False
        self.first_frame = 0
        self.notes: list[str] = []
        self.checks: list[Check] = []
        self._types = _TYPES | ({"stage": object} if stages else {})
        self._videos: dict[str, int] = {}
        self._labels: dict[Hashable, int] = {None: 0}
        self._earlier_videos = 0
        self._source = ""
        self._buffer: list[Any] = []
        self._chunks: dict[str, list[NDArray[Any]]] = defaultdict(list)

    def begin(self, source: str) -> None:
        """Start on another input."""
        self._source, self._earlier_videos = source, len(self._videos)

    def video(self, name: str) -> int:
        """Return the code of a video, which from now on is known even if it stays empty."""
        code = self._videos.setdefault(name, len(self._videos))
        if code < self._earlier_videos:
            raise InputError(
                f"{self._source} holds the video {name!r}, as an earlier input does, and its "
                "animals would be counted twice. Rename one of them, or join the files."
            )
        return code

    def skip(self, reason: str, count: int = 1) -> None:
        """Count rows that are read and left out."""
        self.rows.read += count
        self.rows.drop(reason, count)

    def skip_footer(self, table: Table) -> None:
        """Count the total and notes under a table, or under its last batch."""
        for reason, count in table.rows().dropped.items():
            self.skip(reason, count)

    def keep(self, faults: dict[str, ArrayLike]) -> NDArray[np.bool_]:
        """Return which rows of a batch have no fault, and skip the others."""
        kept = self.rows.keep(faults)
        self.rows.read += int(np.count_nonzero(~kept))
        return kept

    def warn(self, name: str, message: str) -> None:
        """Add a check, unless an earlier input has raised the same doubt."""
        if all(check.name != name for check in self.checks):
            self.checks.append(Check(name, "warn", message))

    def add(
        self,
        video: int,
        clip: str,
        frame: int,
        label: str | LeftOut | None,
        confidence: float = math.nan,
        label_score: float = math.nan,
        corners: Sequence[float] = NO_CORNERS,
        count: int = 1,
        shape: int = 0,
        track: int = 0,
    ) -> None:
        """Add an animal or ``count`` of them, or with the label None a frame that holds none.

        ``shape`` is a hash of whatever else than corners tells one animal's mark from another's,
        and ``track`` is shared by the boxes of one animal. Both are 0 where there is none.
        """
        code = self._labels.setdefault(label, len(self._labels))
        self._buffer += video, clip, frame, code, count, confidence, label_score, shape, track
        self._buffer += corners
        if len(self._buffer) >= _BUFFER:
            self._flush()

    def looked_at(self, video: int, clip: str, frames: Sequence[int]) -> None:
        """Add frames that hold nothing and are no rows of the input."""
        for frame in frames:
            self.add(video, clip, frame, None)
        self.rows.read -= len(frames)

    def add_batch(self, video: pd.Series, taxon: pd.Series, **columns: ArrayLike) -> None:
        """Add rows with ``clip``, ``frame``, ``count``, any other field of ``add``, and ``stage``.

        A row without a taxon, or with the count 0, marks a frame as looked at.
        """
        videos, names = pd.factorize(video)
        taxa, labels = pd.factorize(taxon)
        codes = [self._labels.setdefault(label, len(self._labels)) for label in labels]
        columns["video"] = np.array([self.video(name) for name in names], dtype=int)[videos]
        columns["taxon"] = np.array([*codes, 0])[taxa] * (np.asarray(columns["count"]) > 0)
        self._store(len(video), columns)

    def finish(self) -> Detections:
        """Return everything that was added."""
        self._flush()
        columns = {name: np.concatenate(self._chunks.pop(name)) for name in list(self._chunks)}
        labels = columns["taxon"]
        self._mark_repeats(labels, columns.pop("shape"))
        self._follow_tracks(columns, columns.pop("track"))
        taxa, code_of_label = self._taxa(np.bincount(labels, minlength=len(self._labels)))
        columns["taxon"] = code_of_label[labels]
        animal = columns["taxon"] >= 0
        empty = pd.DataFrame({name: columns[name][~animal] for name in FRAME})
        boxes = pd.DataFrame({key: columns.pop(key)[animal] for key in list(columns)}, copy=False)
        names = pd.Index(list(self._videos), dtype="str")
        for table in (boxes, empty):
            table["video"] = pd.Categorical.from_codes(table["video"], names)
        boxes["taxon"] = pd.Categorical.from_codes(boxes["taxon"], taxa)
        rates = [self.options.video_fps or self.frame_rates.get(name, np.nan) for name in names]
        videos = pd.DataFrame({"processed": ~names.isin(self.failed), "frame_rate": rates}, names)
        videos["stride"] = [self.strides.get(name, 0) for name in names]
        found = Detections(
            boxes,
            empty,
            videos.sort_index(),
            self.rows,
            threshold=self.threshold if self.options.threshold is None else self.options.threshold,
            lists_empty=self.lists_empty,
            first_frame=self.first_frame,
            deployments=pd.concat(self.deployments) if self.deployments else None,
            notes=list(dict.fromkeys(self.notes)),
            checks=self.checks,
        )
        self._place_taxa(found, taxa)
        return found

    def _mark_repeats(self, labels: NDArray[np.int32], shapes: NDArray[np.uint64]) -> None:
        marked = np.flatnonzero((shapes != 0) & (labels != 0))
        order = marked[np.argsort(shapes[marked], kind="stable")]
        repeats = order[1:][np.diff(shapes[order]) == 0]
        labels[repeats] = self._labels.setdefault(_REPEAT, len(self._labels))
        if len(repeats):
            self.notes.append(
                f"Boxes that repeat another's frame, label, place and score ({len(repeats):,}) "
                "were left out. A detector may have written to one file twice."
            )

    def _follow_tracks(self, columns: dict[str, NDArray[Any]], tracks: NDArray[np.uint64]) -> None:
        """Give all boxes of a track one label, or one animal would count as several taxa."""
        labels = columns["taxon"]
        rows = np.flatnonzero((tracks != 0) & (labels != 0) & (labels != self._labels[_REPEAT]))
        rows = rows[np.lexsort((columns["frame"][rows], tracks[rows]))]
        follows = np.diff(tracks[rows]) == 0
        # An id that stands twice in one frame is no track's.
        if not follows.any() or (follows & (np.diff(columns["frame"][rows]) == 0)).any():
            return
        if not self.last_label_wins:
            rows = rows[np.lexsort((np.nan_to_num(columns["confidence"][rows]), tracks[rows]))]
        ends = np.flatnonzero(np.append(~follows, True))
        final = np.repeat(labels[rows[ends]], np.diff(ends, prepend=-1))
        if changed := len(np.unique(tracks[rows[labels[rows] != final]])):
            rule = "last" if self.last_label_wins else "surest"
            self.notes.append(
                f"Tracks that change label ({changed:,}) took that of their {rule} box."
            )
        labels[rows] = final

    def _taxa(self, uses: NDArray[np.int64]) -> tuple[pd.Index, NDArray[np.int32]]:
        """Return the taxa, and each label's place among them: -1 if it is no animal."""
        meanings = [self._meaning(label) for label in self._labels]
        for meaning, count in zip(meanings, uses, strict=True):
            if isinstance(meaning, LeftOut):
                self.rows.drop(meaning.reason, count)
        spelt = pd.Series([m if isinstance(m, str) else None for m in meanings], dtype="str")
        spelt = spelt.where(uses > 0)
        chosen = spellings(pd.Series(uses).groupby(spelt).sum())
        codes, taxa = pd.factorize(spelt.map(chosen).astype("str"), sort=True)
        return taxa, codes.astype(np.int32)

    def _meaning(self, label: Hashable) -> Hashable:
        if not isinstance(label, str):
            return label
        name = taxon_of(label).strip()
        name = bare_name(name) or "unknown"
        return NOT_AN_ANIMAL if is_no_animal(name) else name

    def _place_taxa(self, found: Detections, taxa: pd.Index) -> None:
        if self.exact_taxa is not None:
            vague = set(map(name_key, self.exact_taxa))
            found.unidentified = {taxon for taxon in taxa if name_key(taxon) in vague}
            return
        ranks = {}
        for label in self._labels:
            if isinstance(label, str) and isinstance(name := self._meaning(label), str):
                ranks[name_key(name)] = self.ranks.get(label) or ranks_in(label)
        found.unidentified = set(filter(is_unidentified, taxa))
        found.lineages = {
            taxon: lineage(taxon, ranks[name_key(taxon)], self.scientific)
            for taxon in taxa
            if taxon not in found.unidentified
        }

    def _flush(self) -> None:
        columns = {name: self._buffer[at :: len(_TYPES)] for at, name in enumerate(_TYPES)}
        self._store(len(columns["video"]), columns)
        self._buffer.clear()

    def _store(self, length: int, given: dict[str, Any]) -> None:
        self.rows.read += length
        columns = {name: np.empty(length, kind) for name, kind in self._types.items()}
        for name, values in columns.items() if length else ():
            values[:] = given.get(name, 0 if name in ("shape", "track") else np.nan)
        # The names of millions of images would outweigh their boxes, as would their corners.
        columns["clip"] = pd.util.hash_array(columns["clip"])
        left, top, right, bottom = (columns[name] for name in CORNERS)
        marked = (columns["shape"] != 0) | ((right > left) & (bottom > top))
        tracked = columns["track"] != 0
        tracks = _hashes([columns[name] for name in ("video", "clip", "track")], tracked)
        shapes = _hashes([values for name, values in columns.items() if name != "track"], marked)
        for name, values in (columns | {"shape": shapes, "track": tracks}).items():
            if self.corners or name not in CORNERS:
                self._chunks[name].append(values)


def _hashes(columns: list[NDArray[Any]], rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Return a hash of each of some rows, and 0 for the others."""
    hashes = np.zeros(len(rows), np.uint64)
    if rows.any():
        table = pd.DataFrame({at: values[rows] for at, values in enumerate(columns)}, copy=False)
        hashes[rows] = pd.util.hash_pandas_object(table, index=False)
    return hashes
