"""Which column of a table of detections plays which role."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from geotools.core.columns import NO_COLUMN
from geotools.records.read.roles import COUNT, SCIENTIFIC_NAMES, SPECIES, VERDICT
from geotools.tables.roles import Role, assign_roles
from geotools.tables.table import Table
from geotools.video.detections import CORNERS
from geotools.video.read.exports import Export, table_export
from geotools.video.read.fields import events_only
from geotools.video.shared_options import Detected
from geotools.video.spec import VideoCalibrate

_RECORDINGS = ("video", "video_id", "video_name")
_SAMPLES = ("sample", "opcode", "deployment", "deployment_id")
VIDEOS = (*_RECORDINGS, *_SAMPLES)
NUMBERED = ("frame", "frame_number", "frame_id", "frame_index", "frame_no", "frame_num")
SECONDS = ("seconds", "second", "time_s")
EVENTS = ("event_id", "sequence_id", "seq_id", "sequence")
_FILES = ("clip", "file", "file_name", "file_path")
_PICTURES = ("image", "image_id", "image_name", "image_path", "photo", "picture", "media_id")
_TIMES = ("time", "timestamp")
_PLACES = (*_SAMPLES, "site", "station", "camera", "camera_id", "folder", "relative_path")
# Rows with one frame number, name or time are of different pictures if they differ in any of these.
_VIEWS = (*_RECORDINGS, *_PLACES, "date", *EVENTS)
_LABELLERS = ("annotator", "labeller", "labeler", "classified_by", "observer", "user_name", "model")
_CORNER_NAMES = (CORNERS, ("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"))
_SIZE_NAMES = (("left", "top", "width", "height"), ("x", "y", "width", "height"), "xywh")


def _are_chances(texts: pd.Series) -> bool:
    return bool(texts.str.fullmatch(r"0?[.,]\d+|[01]([.,]0*)?|\d([.,]\d+)?[eE]-\d+").all())


_TAXA = ("taxon", "species", "scientific_name", "label", "class_name", "class", "category")
_COUNTS = ("count", "number", "n", "individuals", "individual_count", "abundance")
_HOW_MANY = r"^((number|no|nr|num|n) (of )?(fish|objects)|(fish|animal|object) count|group size)$"
_ROLES = (
    Role("video", VIDEOS, "video_field"),
    Role("frame", (*NUMBERED, *SECONDS, *_PICTURES, *_TIMES), "frame_field"),
    replace(
        SPECIES,
        name="taxon",
        usual=(*_TAXA, *SPECIES.usual),
        last_resort=("prediction", "predicted_class", "predicted_label"),
    ),
    replace(
        COUNT,
        usual=(*_COUNTS, *COUNT.usual),
        words=rf"{COUNT.words}|{_HOW_MANY}",
        unless=rf"{COUNT.unless}|\b(frames?|detections?|box(es)?|pixels?|humans?|new|sequence)\b",
    ),
    Role(
        "score",
        ("score", "confidence", "conf", "probability"),
        "score_field",
        words=r"\b(score|confidence|conf|probability|prob)\b",
        unless=r"\b(max|min|mean|threshold|quality|visibility)\b",
        holds=_are_chances,
    ),
    Role("status", ("status", "outcome")),
    replace(VERDICT, option=None),
    Role("kind", ("observation_type",)),
    Role("track", ("track", "track_id", "tracker_id")),
    Role("file", _FILES),
    *(Role(rank, (rank,)) for rank in ("order", "family", "genus")),
)


@dataclass(frozen=True)
class Layout:
    """The columns of one table.

    Attributes
    ----------
    roles
        The column of each role. Without ``video``, a ``path`` says where each picture belongs.
    clips
        The columns that, with the frame, tell a video's pictures apart.
    places
        Where each video was made, if its name may be one that every camera gives its files.
    shared
        What rows must share if they are to be added up, such as a labeller.
    box
        The four columns of a box, or none; ``sized`` if the last two are its width and height.
    """

    export: Export | None
    roles: dict[str, str]
    clips: list[str]
    places: list[str]
    shared: list[str]
    box: list[str]
    sized: bool
    scientific: bool

    @property
    def wanted(self) -> list[str]:
        return [*self.roles.values(), *self.clips, *self.places, *self.shared, *self.box]


def find_layout(
    header: Table, first_rows: Callable[[], Table], options: Detected, second: bool
) -> Layout:
    """Give the columns their roles. A tool's ``second`` input may lack those of the options."""
    named = {role.option: getattr(options, role.option) for role in _ROLES if role.option}
    if second:
        named = {k: v for k, v in named.items() if v and (header.find(v) or v == NO_COLUMN)}
    export, (box, sized) = table_export(header), _box(header)
    export = export if export and export.columns else None
    roles = assign_roles(header, _roles(header, export, bool(box), named), named, first_rows, box)
    _require_frames(header, roles, export)
    scientific = roles["taxon"] == header.find(*SCIENTIFIC_NAMES)
    files = [roles["file"]] if "file" in roles else []
    if export:
        return Layout(export, roles, files, [], [], box, sized, scientific)

    def others(*names: str) -> list[str]:
        return [c for c in dict.fromkeys(map(header.find, names)) if c and c not in roles.values()]

    # A name beside a frame number may be that of one box's crop, so it cannot be trusted.
    numbered = roles.get("frame") == header.find(*NUMBERED)
    views, shared = others(*_VIEWS), others(*_LABELLERS)
    (shared if numbered else views).extend(others(*_PICTURES))
    if isinstance(options, VideoCalibrate):
        # It pairs the frames of two tables, which need not both have these.
        views, shared = [], shared + views
    is_sample = named.get("video_field") or roles.get("video") == header.find(*_SAMPLES)
    places = [] if is_sample and "video" in roles else others(*_PLACES)
    return Layout(None, roles, files + views, places, shared, box, sized, scientific)


def _roles(
    header: Table, export: Export | None, boxed: bool, named: dict[str, str | None]
) -> list[Role]:
    roles = {role.name: role for role in _ROLES}
    if export:
        known = {name: Role(name, option=role.option) for name, role in roles.items()}
        for name, column in export.columns.items():
            known[name] = replace(known.get(name, Role(name)), usual=(column,))
        if named.get("frame_field"):
            known.pop("event", None)
        return list(known.values())
    if boxed:
        # Beside boxes, such a column is as often the picture's total, repeated on each row.
        count = roles["count"]
        roles["count"] = replace(count, words=None, doubtful=f"{count.words}|{count.doubtful}")
    if header.find("order", "family") and header.find(*_TAXA) != header.find("class"):
        roles["class"] = Role("class", ("class",))
    if not (named.get("video_field") or header.find(*VIDEOS)):
        roles["path"] = replace(roles.pop("file"), name="path", usual=(*_FILES, "relative_path"))
    elif not (named.get("frame_field") or header.find(*roles["frame"].usual)):
        roles["frame"] = replace(roles["frame"], usual=roles.pop("file").usual)
    return list(roles.values())


def _require_frames(header: Table, roles: dict[str, str], export: Export | None) -> None:
    if not roles.keys() & {"video", "path"}:
        raise header.missing("video", "--video-field")
    if "taxon" not in roles:
        raise header.missing("taxon", "--species-field")
    if "frame" in roles or "path" in roles or (export and "file" in roles):
        return
    if event := header.find(*EVENTS):
        raise events_only(header.name, event)
    raise header.missing("frame", "--frame-field")


def _box(header: Table) -> tuple[list[str], bool]:
    for names in (*_CORNER_NAMES, *_SIZE_NAMES):
        for prefix in ("", "bbox", "box"):
            if len(columns := [c for n in names if (c := header.find(prefix + n))]) == len(names):
                return columns, names in _SIZE_NAMES
    return [], False
