"""Gathers what a reader finds into compact columns, so that millions of boxes fit in memory."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.tables.table import Table
from geotools.tables.text_values import name_key, spellings
from geotools.video.detections import CORNERS, FRAME, Detections
from geotools.video.shared_options import Detected

NO_CORNERS = (math.nan,) * 4
# Labels that say that there is an animal, but not which.
UNIDENTIFIED = {"animal", "no cv result", "other", "sus", "unidentified", "unknown", "unsure"}
_NOT_ANIMALS = {
    "blank",
    "empty",
    "homo",
    "homo sapiens",
    "human",
    "no-species",
    "person",
    "vehicle",
}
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
}


@dataclass(frozen=True)
class LeftOut:
    """The meaning of a label whose boxes are not animals."""

    reason: str


NOT_AN_ANIMAL = LeftOut("not an animal")


def is_no_animal(label: Hashable) -> bool:
    return isinstance(label, str) and name_key(label) in _NOT_ANIMALS


class Collector:
    """Takes boxes one by one or by the batch, from one input or several.

    A reader may give any label, and say what it means in ``meanings`` once the file has told it.
    Any other label is the taxon's name. Each row that is added counts as read, and a reader counts
    the others with ``skip`` or ``keep``.
    """

    def __init__(self, options: Detected, corners: bool, second: bool, stages: bool) -> None:
        self.options = options
        self.corners = corners
        self.second = second
        self.rows = Rows()
        self.meanings: dict[Hashable, str | LeftOut] = {}
        self.unidentified: set[str] = set()
        self.failed: set[str] = set()
        self.frame_rates: dict[str, float] = {}
        self.strides: dict[str, int] = {}
        self.deployments: list[pd.DataFrame] = []
        self.threshold = 0.0
        self.lists_empty = False
        self.first_frame = 0
        self.notes: list[str] = []
        self.checks: list[Check] = []
        self._types = _TYPES | dict.fromkeys(CORNERS if corners else [], np.float64)
        self._types |= {"stage": object} if stages else {}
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

    def add(
        self,
        video: int,
        clip: str,
        frame: int,
        label: Hashable,
        confidence: float = math.nan,
        label_score: float = math.nan,
        corners: Sequence[float] = NO_CORNERS,
        count: int = 1,
    ) -> None:
        """Add an animal or ``count`` of them, or with the label None a frame that holds none."""
        code = self._labels.setdefault(label, len(self._labels))
        self._buffer += video, clip, frame, code, count, confidence, label_score
        if self.corners:
            self._buffer += corners
        if len(self._buffer) >= _BUFFER:
            self._flush()

    def add_batch(self, video: pd.Series, taxon: pd.Series, **columns: ArrayLike) -> None:
        """Add rows with ``clip``, ``frame``, ``count`` and any scores, corners and ``stage``.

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
        columns = {name: np.concatenate(self._chunks.pop(name)) for name in self._types}
        labels = columns["taxon"]
        taxa, code_of_label = self._taxa(np.bincount(labels, minlength=len(self._labels)))
        columns["taxon"] = code_of_label[labels]
        animal = columns["taxon"] >= 0
        empty = pd.DataFrame({name: columns[name][~animal] for name in FRAME})
        boxes = pd.DataFrame({name: columns.pop(name)[animal] for name in self._types}, copy=False)
        names = pd.Index(list(self._videos), dtype="str")
        for table in (boxes, empty):
            table["video"] = pd.Categorical.from_codes(table["video"], names)
        boxes["taxon"] = pd.Categorical.from_codes(boxes["taxon"], taxa)
        rates = [self.options.video_fps or self.frame_rates.get(name, np.nan) for name in names]
        videos = pd.DataFrame({"processed": ~names.isin(self.failed), "frame_rate": rates}, names)
        videos["stride"] = [self.strides.get(name, 0) for name in names]
        vague = UNIDENTIFIED | set(map(name_key, self.unidentified))
        return Detections(
            boxes,
            empty,
            videos.sort_index(),
            self.rows,
            {taxon for taxon in taxa if name_key(taxon) in vague},
            self.threshold if self.options.threshold is None else self.options.threshold,
            self.lists_empty,
            self.first_frame,
            pd.concat(self.deployments) if self.deployments else None,
            list(dict.fromkeys(self.notes)),
            self.checks,
        )

    def _taxa(self, uses: NDArray[np.int64]) -> tuple[pd.Index, NDArray[np.int32]]:
        """Return the taxa, and each label's place among them: -1 if it is no animal."""
        given = (self.meanings.get(label, label) for label in self._labels)
        meanings = [NOT_AN_ANIMAL if is_no_animal(meaning) else meaning for meaning in given]
        for meaning, count in zip(meanings, uses, strict=True):
            if isinstance(meaning, LeftOut):
                self.rows.drop(meaning.reason, count)
        spelt = pd.Series(
            [(m.strip() or "unknown") if isinstance(m, str) else None for m in meanings],
            dtype="str",
        )
        chosen = spellings(pd.Series(uses).groupby(spelt).sum())
        codes, taxa = pd.factorize(spelt.map(chosen).astype("str"), sort=True)
        return taxa, codes.astype(np.int32)

    def _flush(self) -> None:
        names = [name for name in self._types if name != "stage"]
        columns = {name: self._buffer[at :: len(names)] for at, name in enumerate(names)}
        self._store(len(columns["video"]), columns)
        self._buffer.clear()

    def _store(self, length: int, columns: dict[str, Any]) -> None:
        self.rows.read += length
        for name, kind in self._types.items():
            values = np.empty(length, kind)
            if length:
                values[:] = columns.get(name, np.nan)
            # The names of millions of images would outweigh their boxes.
            self._chunks[name].append(pd.util.hash_array(values) if name == "clip" else values)
