"""A table with a row for each animal, or for each count of a taxon in a frame."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from geotools.core.errors import InputError
from geotools.core.progress import track
from geotools.declare.param import Source
from geotools.records.read.verdicts import verdict_of
from geotools.tables.reading import joined, read_batches, read_header
from geotools.tables.table import Table
from geotools.tables.taxon_columns import whole_names
from geotools.video.detections import CORNERS, STILL, is_video
from geotools.video.lineages import RANKS
from geotools.video.read.collector import Collector
from geotools.video.read.fields import (
    BY_EVENT,
    MOST_FRAMES,
    MOST_IN_A_ROW,
    UNPLACED,
    bounded,
    hashed,
    is_image,
    require_filled,
    sample_of,
)
from geotools.video.read.labels import is_no_animal, is_unidentified
from geotools.video.read.table_roles import EVENTS, NUMBERED, SECONDS, Layout, find_layout
from geotools.video.spec import VideoMaxn

_FAILED = ("error", "failed", "failure")
_MACHINE = "computer vision"


def read_plain(source: Source, label: str, collector: Collector) -> None:
    """Add a table's rows. One without a taxon says that its frame or video was looked at."""
    header, options = read_header(source, label), collector.options
    layout = find_layout(
        header, lambda: next(read_batches(source, label)), options, collector.second
    )
    _explain(header, layout, collector)
    has_places = isinstance(options, VideoMaxn) and options.x_field and options.deployments is None
    seen: dict[str, dict[str, str]] = {place: {} for place in layout.places}
    sharing, places = [], []
    batches = read_batches(source, label, None if has_places else layout.wanted)
    for table in track(batches, f"Reading {header.name}"):
        video, clip = _videos(table, layout, collector)
        for place, by_video in seen.items():
            _require_one_place(table, video, place, by_video)
        if has_places and isinstance(options, VideoMaxn):
            places.append(_first_places(table, video, str(options.x_field)))
        sharing.append(_add_batch(table, video, clip, layout, collector))
    _require_shared(pd.concat(sharing), header.name)
    collector.skip_footer(table)
    if places and isinstance(options, VideoMaxn):
        from geotools.gis.layers import locate

        located = locate(joined(places), options).frame
        located = located[["video", located.active_geometry_name]]
        collector.deployments = [located.drop_duplicates("video")]


def _explain(header: Table, layout: Layout, collector: Collector) -> None:
    collector.scientific = layout.scientific
    if layout.export:
        collector.threshold = layout.export.threshold
        collector.notes.append(f"The table has the columns of {layout.export.name}.")
    elif "count" not in layout.roles:
        collector.notes.append(f"{header.name} has no count column, so each row is one animal.")
    if layout.roles.get("frame", "") in map(header.find, EVENTS):
        collector.notes.append(BY_EVENT)


def _videos(table: Table, layout: Layout, collector: Collector) -> tuple[pd.Series, Any]:
    """Return each row's video, and the name of its file if that is not the video's own."""
    column = layout.roles.get("video") or layout.roles["path"]
    names = table.text(column)
    require_filled(table, column, names.isna())
    if "video" in layout.roles:
        return names, ""
    frame = layout.roles.get("frame")
    framed = set(names[table.text(frame).notna()].unique()) if frame else set()
    samples = {
        name: sample_of(name, name in framed or is_video(name), collector.options.sample)
        for name in names.unique()
    }
    video, clip = (names.map({n: parts[at] for n, parts in samples.items()}) for at in (0, 1))
    return video.astype("str"), clip.astype("str")


def _first_places(table: Table, video: pd.Series, x_field: str) -> Table:
    """Return the first row with a position of each video, or else its first row."""
    blank = table.text(table.require(x_field)).isna()
    rows = table.frame.assign(video=video).loc[blank.sort_values(kind="stable").index]
    return replace(table, frame=rows.drop_duplicates("video").sort_index())


def _require_one_place(table: Table, video: pd.Series, place: str, places: dict[str, str]) -> None:
    pairs = pd.DataFrame({"video": video, "place": table.text(place)})
    for name, where in pairs.dropna().drop_duplicates().itertuples(index=False):
        if places.setdefault(name, where) != where:
            raise InputError(
                f"In {table.name}, {name!r} has both {places[name]!r} and {where!r} as its "
                f"{place}, so different videos may share that name. Give each its own, or name "
                f"the column to count by, {video.name} or {place}, with --video-field."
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


def _add_batch(
    table: Table, video: pd.Series, clip: Any, layout: Layout, collector: Collector
) -> pd.DataFrame:
    """Add rows, and return the animals' ``shared`` columns by a hash of frame and taxon."""
    roles = layout.roles
    taxon = _taxa(table, layout, collector)
    if faults := _faults(table, video, taxon, layout, collector):
        kept = collector.keep(faults)
        table, video, taxon = table.where(kept), video[kept], taxon[kept]
        clip = clip if isinstance(clip, str) else clip[kept]
    values: dict[str, Any] = {"count": np.ones(len(table)), **_scores(table, roles)}
    # A box or count without a name is still an animal.
    evidence = values.get("confidence", np.zeros(len(table))) > 0
    if "count" in roles:
        counts = bounded(table, roles["count"], 0, MOST_IN_A_ROW, whole=True)
        if layout.export:
            counts = np.where(np.isnan(counts), taxon.notna(), counts)
        require_filled(table, roles["count"], np.isnan(counts) & taxon.notna())
        values["count"], evidence = np.nan_to_num(counts), counts > 0
    taxon = taxon.mask(taxon.isna() & evidence, "unknown")
    if "blank" in roles:
        taxon = taxon.mask(table.flags(roles["blank"]).fillna(False))
    animal = taxon.notna() & (values["count"] > 0)
    clip, frame = _frames(table, clip, animal, layout, collector)
    if layout.box:
        left, top, *far = (table.numbers(name, not collector.corners) for name in layout.box)
        right, bottom = (left + far[0], top + far[1]) if layout.sized else far
        values |= zip(CORNERS, (left, top, right, bottom), strict=True)
    if "track" in roles:
        values["track"] = hashed(table.text(roles["track"]).replace("-1", None).to_frame())
    if "stage" in roles:
        values["stage"] = table.text(roles["stage"]).fillna("")
    collector.add_batch(video, taxon, clip=clip, frame=frame, **values)
    if not layout.shared:
        return pd.DataFrame()
    keys = pd.DataFrame({"video": video, "clip": clip, "frame": frame, "taxon": taxon})
    shared = pd.DataFrame({column: table.text(column) for column in layout.shared})
    return shared.set_axis(hashed(keys))[animal.to_numpy()]


def _taxa(table: Table, layout: Layout, collector: Collector) -> pd.Series:
    """Return each row's label: its taxon, or else its finest rank, or else any other name."""
    roles = layout.roles
    taxon = whole_names(table, roles["taxon"])
    if roles.keys() & RANKS:
        wanted = [*RANKS, *({"epithet"} & roles.keys())]
        ranks = pd.DataFrame({rank: table.names(roles[rank]) for rank in wanted if rank in roles})
        ranks = ranks.apply(lambda names: names.mask(names.str.lower() == "unknown"))
        for rank in reversed(ranks.columns.intersection(RANKS)):
            taxon = taxon.fillna(ranks[rank])
        first = ranks[~taxon.duplicated() & taxon.notna()].reindex(columns=wanted)
        collector.ranks |= zip(
            taxon[first.index], first.astype("str").fillna("").to_numpy().tolist(), strict=True
        )
    if "other_name" in roles:
        other = table.names(roles["other_name"])
        if layout.export and layout.export.taxa_have_ranks:
            things = [name for name in other[taxon.isna()].dropna() if not is_unidentified(name)]
            other = other.mask(other.isin(things), "nothing")
        taxon = taxon.fillna(other)
    if "kind" in roles:
        kind = table.names(roles["kind"])
        others = list(filter(is_no_animal, kind.dropna().unique()))
        taxon = taxon.mask(kind.isin(others) | (taxon.isna() & kind.str.lower().eq("animal")), kind)
    return taxon


def _faults(
    table: Table, video: pd.Series, taxon: pd.Series, layout: Layout, collector: Collector
) -> dict[str, ArrayLike]:
    faults: dict[str, ArrayLike] = {}
    if "status" in layout.roles:
        faults["video failed"] = failed = (
            table.text(layout.roles["status"]).str.lower().isin(_FAILED)
        )
        collector.failed.update(video[failed].unique())
    if verdicts := layout.roles.get("verdict") or layout.roles.get("status"):
        words = table.text(verdicts)
        rejected = [word for word in words.dropna().unique() if verdict_of(word) == "rejected"]
        faults["rejected by a reviewer"] = words.isin(rejected)
    if layout.export and layout.export.unclassified:
        faults["unclassified"] = unjudged = taxon.str.lower().isin(layout.export.unclassified)
        if unjudged.any():
            collector.warn(
                "partly_classified",
                f"Some pictures of {table.name} have not been identified, so its counts are lower "
                "bounds. Identify them, and export it again.",
            )
    for name in video.unique() if faults else ():
        collector.video(name)
    return faults


def _scores(table: Table, roles: dict[str, str]) -> dict[str, NDArray[np.float64]]:
    """Return the scores. A label that a person gave or confirmed has none, and always counts."""
    fields = {"score": "confidence", "label_score": "label_score"}
    scores = {to: bounded(table, roles[role], 0, 1) for role, to in fields.items() if role in roles}
    by_person = np.zeros(len(table), dtype=bool)
    if "percent" in roles and "labeller" in roles and not scores:
        given = bounded(table, roles["percent"], 0, 100)
        scores["confidence"] = given / (100 if (given > 1).any() else 1)
        by_person = (table.text(roles["labeller"]).str.lower() != _MACHINE).to_numpy()
    if "verified" in roles:
        by_person = table.flags(roles["verified"]).to_numpy(bool, na_value=False)
    return {name: np.where(by_person, np.nan, values) for name, values in scores.items()}


def _frames(
    table: Table, clip: Any, animal: pd.Series, layout: Layout, collector: Collector
) -> tuple[Any, NDArray[np.float64]]:
    """Return each row's clip and frame number. A frame that has a name is a clip of its own."""
    for column in layout.clips:
        clip = clip + table.text(column).fillna("") + "/"
    roles, frame = layout.roles, layout.roles.get("frame")
    numbers = table.numbers(frame, junk_is_blank=True) if frame else np.full(len(table), np.nan)
    rate = collector.options.video_fps
    if rate and table.find(*SECONDS) == frame:
        numbers = np.rint(numbers * rate)
    numbered = (numbers >= 0) & (numbers <= MOST_FRAMES) & (np.floor(numbers) == numbers)
    if frame not in map(table.find, (*NUMBERED, *SECONDS)) and not collector.options.frame_field:
        # The number of an image, or a time in unknown units, tells frames apart and no more.
        numbered[:] = False
    if numbered.all():
        return clip, numbers
    names = table.text(frame) if frame else pd.Series(index=table.frame.index, dtype="str")
    files = names.fillna(table.text(roles["path"])) if "path" in roles else names
    if frame and not (layout.export and "file" in roles):
        require_filled(table, frame, files.isna() & animal)
    names = names.where(np.isnan(numbers), pd.Series(numbers, names.index).astype("str"))
    clip = clip + names.mask(numbered).fillna("")
    whole = animal & files.isin(list(filter(is_video, files.dropna().unique())))
    from_model = bool(layout.box) or "score" in roles
    if not (frame or layout.export or all(map(is_image, files[~(whole & from_model)].unique()))):
        raise table.missing("frame", "--frame-field")
    if from_model and whole.any():
        if files[whole].duplicated().any():
            collector.warn("frames_unknown", UNPLACED)
        clip = clip.mask(whole, clip + " " + clip.index.astype("str"))
    return clip, np.where(numbered, numbers, STILL)
