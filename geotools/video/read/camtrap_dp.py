"""A Camtrap DP package: deployments, their media, and what was observed in each."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.archives import member_names
from geotools.tables.json_files import read_json
from geotools.tables.paths import split_layer
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.video.detections import CORNERS, STILL, is_video
from geotools.video.lineages import RANKS
from geotools.video.read.collector import Collector
from geotools.video.read.fields import (
    BY_EVENT,
    MOST_IN_A_ROW,
    UNPLACED,
    bounded,
    events_only,
    hashed,
    optional_text,
    require_filled,
    understood,
)
from geotools.video.read.observations import superseded, surplus_boxes

DESCRIPTOR = "datapackage.json"
_TABLES = ("deployments", "media", "observations")
_BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
# Before version 1.0 an event was a sequence, and a probability a confidence.
_EVENT = ("eventID", "sequenceID")
_PROBABILITY = ("classificationProbability", "classificationConfidence")


def zipped_tables(path: Path) -> dict[str, Source]:
    """Return the tables of a zipped package, whose files may be in a folder; none if it is none."""
    members = member_names(path) if path.suffix.lower() == ".zip" else []
    descriptors = [name for name in members if PurePosixPath(name).name == DESCRIPTOR]
    if len(descriptors) != 1:
        return {}
    folder = PurePosixPath(descriptors[0]).parent
    descriptor = read_json(path, descriptors[0])
    return {"descriptor": descriptor} | {
        name: Path(f"{path}|layername={folder / file}")
        for name, file in _files(descriptor, path.name).items()
        if name == "observations" or str(folder / file) in members
    }


def read_camtrap_dp(source: Source, label: str, collector: Collector) -> None:
    """Add the media-level observations of a package, or of its observations table alone."""
    tables = _tables(source)
    table = read_table(tables["observations"], label)
    collector.skip_footer(table)
    media = read_table(tables["media"], label) if "media" in tables else None
    rows = _observations(table)
    by_event = _is_by_event(table, rows, collector)
    events, level = rows[~rows["of_media"]], rows["of_media"] != by_event
    classified = level & (rows["kind"] != "unclassified")
    picture = table.require(*_EVENT) if by_event else table.require("mediaID")
    rows["media"] = table.text(picture)
    require_filled(table, picture, classified & rows["media"].isna())
    again = superseded(rows[classified]).reindex(rows.index, fill_value=False)
    animal = classified & ~again & (rows["kind"] == "animal")
    surplus, unplaced = surplus_boxes(rows[animal], events, _are_videos(rows["media"], media))
    if unplaced:
        collector.warn("frames_unknown", UNPLACED)
    kept = collector.keep(
        {
            "media level" if by_event else "event level": ~level,
            "unclassified": ~classified,
            "classified again": again,
            "box in another frame of its video": surplus.reindex(rows.index, fill_value=False),
        }
    )
    _add_rows(table.where(kept), rows[kept], by_event, collector)

    recorded = set(rows["video"])
    if media is not None:
        recorded |= set(media.text(media.require("deploymentID")).dropna())
    collector.failed |= recorded - set(rows["video"][classified])
    if not by_event:
        _mind_events(events, rows[animal], set(rows["video"][again]), collector)
    if "deployments" in tables:
        recorded |= add_places(read_table(tables["deployments"], label), collector)
    for name in sorted(recorded):
        collector.video(name)
    _add_ranks(tables.get("descriptor", {}), collector)
    collector.lists_empty = collector.scientific = True


def add_places(table: Table, collector: Collector) -> set[str]:
    """Take the positions from an export's table of deployments, and return their names."""
    places = pd.DataFrame({"video": table.text(table.require("deploymentID"))})
    for name in ("longitude", "latitude"):
        places[name] = table.numbers(table.require(name))
    places = places.dropna(subset="video").drop_duplicates().sort_values("video")
    collector.deployments.append(places if places["latitude"].notna().any() else places[["video"]])
    return set(places["video"])


def _tables(source: Source) -> dict[str, Any]:
    """Return the package's descriptor and tables. None may lie outside its folder."""
    if not isinstance(source, Path) or split_layer(source)[1]:
        return {"observations": source}
    if zipped := zipped_tables(source):
        return zipped
    folder = source if source.is_dir() else source.parent
    path = source if source.suffix.lower() == ".json" else folder / DESCRIPTOR
    descriptor = read_json(path) if path.is_file() else {}
    paths = {name: folder / file for name, file in _files(descriptor, path.name).items()}
    if outside := [p for p in paths.values() if not p.resolve().is_relative_to(folder.resolve())]:
        raise InputError(
            f"{path.name} points outside its folder, to {listing(outside)}. Put the tables "
            "beside it."
        )
    if source.is_file() and source != path:
        paths["observations"] = source
    found = {name: file for name, file in paths.items() if name == "observations" or file.is_file()}
    return {"descriptor": descriptor, **found}


def _files(descriptor: Any, name: str) -> dict[str, PurePosixPath]:
    """Return where each table lies, from the descriptor's own folder."""
    with understood(name, "a Camtrap DP package"):
        stated = {entry["name"]: entry.get("path") for entry in descriptor.get("resources", ())}
        return {table: PurePosixPath(stated.get(table) or f"{table}.csv") for table in _TABLES}


def _observations(table: Table) -> pd.DataFrame:
    """Return the columns that ``observations`` describes, but for ``media``."""
    rows = pd.DataFrame({"video": table.text(table.require("deploymentID"))})
    require_filled(table, "deploymentID", rows["video"].isna())
    level = table.find("observationLevel")
    rows["of_media"] = (
        table.text(level).str.lower() == "media" if level else optional_text(table, "mediaID") != ""
    )
    rows["kind"] = table.text(table.require("observationType")).str.lower()
    rows["taxon"] = table.text(table.require("scientificName"))
    rows["count"] = bounded(table, table.require("count"), 0, MOST_IN_A_ROW, whole=True)
    rows["human"] = optional_text(table, "classificationMethod").str.lower() == "human"
    stamps = optional_text(table, "classificationTimestamp")
    rows["when"] = pd.to_datetime(stamps, utc=True, format="ISO8601", errors="coerce")
    texts = {"by": ["classifiedBy"], "event": _EVENT, "start": ["eventStart"], "end": ["eventEnd"]}
    rows = rows.assign(**{name: optional_text(table, *usual) for name, usual in texts.items()})
    left, top, width, height = (
        table.numbers(column) if (column := table.find(name)) else np.nan for name in _BOX
    )
    return rows.assign(left=left, top=top, right=left + width, bottom=top + height)


def _is_by_event(table: Table, rows: pd.DataFrame, collector: Collector) -> bool:
    """Agouti's volunteers label whole sequences, whose counts serve only if the user says so."""
    event, asked = table.find(*_EVENT), collector.options.frame_field
    if event and asked and table.find(asked) == event:
        collector.notes.append(BY_EVENT)
        return True
    if len(rows) and not rows["of_media"].any():
        raise events_only(table.name, event or _EVENT[0])
    return False


def _are_videos(files: pd.Series, media: Table | None) -> pd.Series:
    """Tell which rows are of video files; missing where the package does not say."""
    if media is None or not media.find("mediaID"):
        return pd.Series(pd.NA, files.index, dtype="boolean")
    moving = optional_text(media, "fileMediatype").str.lower().str.startswith("video")
    moving |= optional_text(media, "filePath").map(is_video).astype(bool)
    return files.isin(optional_text(media, "mediaID")[moving]).astype("boolean")


def _add_rows(table: Table, rows: pd.DataFrame, by_event: bool, collector: Collector) -> None:
    animal = rows["kind"] == "animal"
    if uncounted := np.count_nonzero(animal & rows["count"].isna()):
        collector.notes.append(f"{uncounted:,} observations without a count were counted as 1.")
    columns: dict[str, Any] = {name: rows[name] for name in CORNERS}
    if probability := table.find(*_PROBABILITY):
        # A person's probability is only approximate, and no threshold is meant for it.
        columns["confidence"] = np.where(rows["human"], np.nan, bounded(table, probability, 0, 1))
    # One box may hold animals of two sexes, on two rows. A row without a box has only its id.
    traits = {name: optional_text(table, name) for name in ("sex", "lifeStage", "individualID")}
    ids = optional_text(table, "observationID").replace("", None).to_frame()
    columns["shape"] = np.where(rows["left"].notna(), hashed(pd.DataFrame(traits)), hashed(ids))
    taxon = rows["taxon"].fillna("unknown").where(animal, "nothing").mask(rows["kind"] == "blank")
    collector.add_batch(
        rows["video"],
        taxon,
        # The rows of a video file may describe different moments of it.
        clip=rows["media"] if by_event else rows["media"] + " " + rows["start"],
        frame=np.array(STILL),
        count=rows["count"].fillna(1),
        stage=traits["lifeStage"],
        **columns,
    )


def _mind_events(
    events: pd.DataFrame, animals: pd.DataFrame, corrected: set[str], collector: Collector
) -> None:
    """Animals that are known only from events must not pass for absent."""
    events = events[events["kind"] == "animal"]
    collector.failed |= set(events["video"]) - set(animals["video"]) - corrected
    named, pictured = (
        set(rows[["video", "taxon"]].dropna().itertuples(index=False)) for rows in (events, animals)
    )
    if missed := sorted(
        {taxon for video, taxon in named - pictured if video not in collector.failed}
    ):
        collector.warn(
            "taxa_of_events_only",
            f"Some deployments have events, but no single picture, of {listing(missed, 5)}, which "
            "were therefore not counted there. To count by event, give --frame-field eventID.",
        )


def _add_ranks(descriptor: Any, collector: Collector) -> None:
    with understood(DESCRIPTOR, "a Camtrap DP package"):
        for taxon in descriptor.get("taxonomic") or ():
            name = str(taxon["scientificName"])
            ranks = {**taxon, taxon.get("taxonRank"): name}
            collector.ranks[name] = [str(ranks.get(rank) or "") for rank in RANKS]
