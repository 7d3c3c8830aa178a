"""A plain table: a row for each animal, or for each count of a taxon in a frame."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.core.progress import track
from geotools.declare.param import Source
from geotools.tables.reading import read_batches, read_header
from geotools.tables.table import Table
from geotools.tables.taxon_columns import RANKS, higher_taxa, whole_names
from geotools.video.detections import CORNERS, STILL
from geotools.video.read.collector import Collector
from geotools.video.read.fields import MOST_FRAMES, MOST_IN_A_ROW, bounded, require_filled
from geotools.video.shared_options import Detected
from geotools.video.spec import VideoCalibrate

_RECORDINGS = ("video", "video_id", "video_name")
_SAMPLES = ("sample", "opcode", "deployment", "deployment_id")
VIDEOS = (*_RECORDINGS, *_SAMPLES)
TAXA = ("taxon", "species", "scientific_name", "label", "class_name", "class", "category")
_CLIPS = ("clip", "file", "file_name")
_PLACES = (*_SAMPLES, "site", "station", "camera", "camera_id", "folder", "relative_path")
# Rows with one frame number, name or time are of different pictures if they differ in any of these.
_VIEWS = (*_RECORDINGS, *_PLACES, "date")
_LABELLERS = ("annotator", "labeller", "labeler", "classified_by", "observer", "user_name", "model")
_NUMBERED = ("frame", "frame_number", "frame_id", "frame_index", "frame_no")
_SECONDS = ("seconds", "second", "time_s")
_NAMED = ("image", "image_id", "image_name", "image_path", "photo", "time", "timestamp")
_COUNTS = ("count", "number", "n", "individuals", "individual_count", "abundance")
_SCORES = ("score", "confidence", "conf", "probability")
_FAILED = ("error", "failed", "failure")
_CORNER_NAMES = (CORNERS, ("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"))
_SIZE_NAMES = (("left", "top", "width", "height"), ("x", "y", "width", "height"), "xywh")


@dataclass(frozen=True)
class _Columns:
    video: str
    frame: str
    taxon: str
    clips: list[str]
    # Where each video was made, if its name may be one that every camera gives its files.
    places: list[str]
    # What rows must share if they are to be added up: a labeller, and in a calibration a view.
    shared: list[str]
    count: str | None
    score: str | None
    status: str | None

    @classmethod
    def find(cls, header: Table, options: Detected, second: bool) -> Self:
        def given(column: str | None) -> str | None:
            return header.find(column) if column and second else column

        video = header.require(
            *VIDEOS, *_CLIPS, named=given(options.video_field), option="--video-field"
        )
        others = Table(header.frame.drop(columns=video), header.name)
        frames = (*_NUMBERED, *_SECONDS, *_NAMED, *_CLIPS)
        frame = others.require(*frames, named=given(options.frame_field), option="--frame-field")
        others = Table(others.frame.drop(columns=frame), header.name)
        # A calibration pairs the frames of two tables, which need not both have these.
        views = () if isinstance(options, VideoCalibrate) else _VIEWS
        shared = _LABELLERS if views else _LABELLERS + _VIEWS
        places = () if options.video_field or video == header.find(*_SAMPLES) else _PLACES
        return cls(
            video,
            frame,
            header.require(*TAXA, named=given(options.species_field), option="--species-field"),
            list(filter(None, [others.find(*_CLIPS), *map(others.find, views)])),
            list(filter(None, map(others.find, places))),
            list(filter(None, map(others.find, shared))),
            header.find(*_COUNTS, named=given(options.count_field)),
            header.find(*_SCORES, named=given(options.score_field)),
            header.find("status", "outcome"),
        )

    def wanted(self, header: Table) -> list[str]:
        optional = self.count, self.score, self.status, *map(header.find, RANKS)
        return [
            self.video,
            self.frame,
            self.taxon,
            *self.clips,
            *self.places,
            *self.shared,
            *filter(None, optional),
        ]


def read_plain(source: Source, label: str, collector: Collector) -> None:
    """Add a table's rows. One without a taxon says that its frame or video was looked at."""
    header = read_header(source, label)
    columns = _Columns.find(header, collector.options, collector.second)
    if not columns.count:
        collector.notes.append(f"{header.name} has no count column, so each row is one animal.")
    wanted = None if collector.corners else columns.wanted(header)
    seen: dict[str, dict[str, str]] = {place: {} for place in columns.places}
    sharing = []
    for table in track(read_batches(source, label, wanted), f"Reading {header.name}"):
        for place, by_video in seen.items():
            _require_one_place(table, columns.video, place, by_video)
        sharing.append(_add_batch(table, columns, collector))
    _require_shared(pd.concat(sharing), header.name)
    collector.skip_footer(table)


def _require_one_place(table: Table, video: str, place: str, places: dict[str, str]) -> None:
    pairs = pd.DataFrame({"video": table.text(video), "place": table.text(place)})
    for name, where in pairs.dropna().drop_duplicates().itertuples(index=False):
        if places.setdefault(name, where) != where:
            raise InputError(
                f"In {table.name}, {name!r} has both {places[name]!r} and {where!r} as its "
                f"{place}, so different videos may share that name. Give each its own, or name "
                f"the column to count by, {video} or {place}, with --video-field."
            )


def _require_shared(values: pd.DataFrame, name: str) -> None:
    for column in values.columns[values.nunique() > 1]:
        pairs = values[column].dropna().reset_index(name="value").drop_duplicates()
        repeated = pairs.loc[pairs["index"].duplicated(), "index"]
        if len(repeated):
            first, second, *_ = pairs.loc[pairs["index"] == repeated.iloc[0], "value"]
            raise InputError(
                f"In {name}, one taxon in one frame has both {first!r} and {second!r} as its "
                f"{column}. If those rows show the same animals, keep one {column}'s. If they are "
                f"of different pictures, give each its own name. To add them up, remove {column}."
            )


def _add_batch(table: Table, columns: _Columns, collector: Collector) -> pd.DataFrame:
    """Add rows, and return the animals' ``shared`` columns by a hash of frame and taxon."""
    video, taxon = table.text(columns.video), whole_names(table, columns.taxon)
    if taxon.hasnans:
        taxon = taxon.fillna(higher_taxa(table))
    require_filled(table, columns.video, video.isna())
    if columns.status:
        failed = table.text(columns.status).str.lower().isin(_FAILED)
        for name in video[failed].unique():
            collector.video(name)
            collector.failed.add(name)
        kept = collector.keep({"video failed": failed})
        table, video, taxon = table.where(kept), video[kept], taxon[kept]
    values: dict[str, Any] = {"count": np.ones(len(table))}
    # A box or count without a name is still an animal.
    evidence = np.zeros(len(table), dtype=bool)
    if columns.score:
        values["confidence"] = bounded(table, columns.score, 0, 1)
        evidence = values["confidence"] > 0
    if columns.count:
        counts = bounded(table, columns.count, 0, MOST_IN_A_ROW, whole=True)
        require_filled(table, columns.count, np.isnan(counts) & taxon.notna())
        values["count"], evidence = np.nan_to_num(counts), counts > 0
    taxon = taxon.mask(taxon.isna() & evidence, "unknown")
    animal = taxon.notna() & (values["count"] > 0)
    clip, frame = _frames(table, columns, animal, collector)
    if collector.corners:
        values |= _corners(table)
    collector.add_batch(video, taxon, clip=clip, frame=frame, **values)
    if not columns.shared:
        return pd.DataFrame()
    keys = pd.DataFrame({"video": video, "clip": clip, "frame": frame, "taxon": taxon})
    shared = pd.DataFrame({column: table.text(column) for column in columns.shared})
    return shared.set_axis(pd.util.hash_pandas_object(keys, index=False).array)[animal.to_numpy()]


def _frames(
    table: Table, columns: _Columns, animal: pd.Series, collector: Collector
) -> tuple[Any, NDArray[np.float64]]:
    """Return each row's clip and frame number. A frame that has a name is a clip of its own."""
    numbers = table.numbers(columns.frame, junk_is_blank=True)
    rate = collector.options.video_fps
    if rate and table.find(*_SECONDS) == columns.frame:
        numbers = np.rint(numbers * rate)
    numbered = (numbers >= 0) & (numbers <= MOST_FRAMES) & (np.floor(numbers) == numbers)
    if table.find(*_NUMBERED, *_SECONDS) != columns.frame and not collector.options.frame_field:
        # The number of an image, or a time in unknown units, tells frames apart and no more.
        numbered[:] = False
    clip: Any = ""
    for column in columns.clips:
        clip = clip + table.text(column).fillna("") + "/"
    if not numbered.all():
        names = table.text(columns.frame)
        require_filled(table, columns.frame, names.isna() & animal)
        names = names.where(np.isnan(numbers), pd.Series(numbers, names.index).astype("str"))
        clip = clip + names.mask(numbered).fillna("")
    return clip, np.where(numbered, numbers, STILL)


def _corners(table: Table) -> dict[str, NDArray[np.float64]]:
    for names in (*_CORNER_NAMES, *_SIZE_NAMES):
        if all(map(table.find, names)):
            left, top, *far = (table.numbers(table.require(name)) for name in names)
            right, bottom = (left + far[0], top + far[1]) if names in _SIZE_NAMES else far
            return dict(zip(CORNERS, (left, top, right, bottom), strict=True))
    return {}
