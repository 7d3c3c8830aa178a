"""A Camtrap DP package: deployments, their media, and what was observed in each."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.archives import member_names
from geotools.tables.json_files import read_json
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.video.detections import STILL
from geotools.video.read.collector import Collector
from geotools.video.read.fields import (
    MOST_IN_A_ROW,
    bounded,
    optional_text,
    require_filled,
    understood,
)

DESCRIPTOR = "datapackage.json"
_TABLES = ("deployments", "media", "observations")
_BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")


def is_observations(header: Table) -> bool:
    return all(header.find(column) for column in ("observationLevel", "deploymentID"))


def zipped_tables(path: Path) -> dict[str, Source]:
    """Return the tables of a zipped package, whose files may be in a folder; none if it is none."""
    members = member_names(path) if path.suffix.lower() == ".zip" else []
    descriptors = [name for name in members if PurePosixPath(name).name == DESCRIPTOR]
    if len(descriptors) != 1:
        return {}
    folder = PurePosixPath(descriptors[0]).parent
    return {
        name: Path(f"{path}|layername={folder / file}")
        for name, file in _files(read_json(path, descriptors[0]), path.name).items()
        if name == "observations" or str(folder / file) in members
    }


def read_camtrap_dp(source: Source, label: str, collector: Collector) -> None:
    """Add the media-level observations of a package, or of its observations table alone."""
    tables = _tables(source)
    table = read_table(tables["observations"], label)
    collector.skip_footer(table)
    deployment = table.text(table.require("deploymentID"))
    require_filled(table, "deploymentID", deployment.isna())
    kind = table.text(table.require("observationType")).str.lower()
    of_media = table.text(table.require("observationLevel")).str.lower() == "media"
    if len(table) and not of_media.any():
        raise InputError(
            f"{table.name} has observations of events only. An event's count is not a count in "
            "one frame, so it gives no MaxN. Export the package with media-level observations."
        )
    classified = of_media & (kind != "unclassified")
    superseded = _superseded(table, classified)
    kept = collector.keep(
        {
            "event level": ~of_media,
            "unclassified": ~classified,
            "classified again": superseded,
            "not an animal": ~kind.isin(["animal", "blank"]),
        }
    )
    _add_animals(table.where(kept), deployment[kept], kind[kept] == "animal", collector)

    recorded = set(deployment)
    if "media" in tables:
        media = read_table(tables["media"], label, ["deploymentID"])
        recorded |= set(media.text(media.require("deploymentID")).dropna())
    # Animals that are known only from events must not leave a deployment looking empty.
    only_events = set(deployment[kind == "animal"]) - set(deployment[kept & (kind == "animal")])
    only_events -= set(deployment[superseded])
    collector.failed |= (recorded - set(deployment[classified])) | only_events
    if "deployments" in tables:
        recorded |= _add_places(read_table(tables["deployments"], label), collector)
    for name in sorted(recorded):
        collector.video(name)
    collector.lists_empty = True


def _tables(source: Source) -> dict[str, Source]:
    """Return the package's tables. None may lie outside its folder."""
    if not isinstance(source, Path):
        return {"observations": source}
    if zipped := zipped_tables(source):
        return zipped
    folder = source if source.is_dir() else source.parent
    descriptor = source if source.suffix.lower() == ".json" else folder / DESCRIPTOR
    files = _files(read_json(descriptor) if descriptor.is_file() else {}, descriptor.name)
    paths = {name: folder / file for name, file in files.items()}
    if outside := [p for p in paths.values() if not p.resolve().is_relative_to(folder.resolve())]:
        raise InputError(
            f"{descriptor.name} points outside its folder, to {listing(outside)}. Put the tables "
            "beside it."
        )
    if source.is_file() and source != descriptor:
        paths["observations"] = source
    return {name: path for name, path in paths.items() if name == "observations" or path.is_file()}


def _files(descriptor: Any, name: str) -> dict[str, PurePosixPath]:
    """Return where each table lies, from the descriptor's own folder."""
    with understood(name, "a Camtrap DP package"):
        stated = {entry["name"]: entry.get("path") for entry in descriptor.get("resources", ())}
        return {table: PurePosixPath(stated.get(table) or f"{table}.csv") for table in _TABLES}


def _superseded(table: Table, classified: pd.Series) -> pd.Series:
    """Return the rows of all classifiers of a file but one: a person if any, then the latest."""
    media = table.text(table.require("mediaID"))
    require_filled(table, "mediaID", classified & media.isna())
    stamps = optional_text(table, "classificationTimestamp")
    rows = pd.DataFrame(
        {
            "media": media,
            "human": optional_text(table, "classificationMethod").str.lower() == "human",
            "when": pd.to_datetime(stamps, utc=True, format="ISO8601", errors="coerce"),
            "by": optional_text(table, "classifiedBy"),
        }
    )[classified]
    ranked = rows.sort_values(["human", "when", "by"], na_position="first")
    chosen = ranked.groupby("media")[["human", "by"]].transform("last").reindex(rows.index)
    return (rows[["human", "by"]] != chosen).any(axis=1).reindex(media.index, fill_value=False)


def _add_animals(
    table: Table, deployment: pd.Series, animal: pd.Series, collector: Collector
) -> None:
    counts = bounded(table, table.require("count"), 0, MOST_IN_A_ROW, whole=True)
    if uncounted := np.count_nonzero(animal & np.isnan(counts)):
        collector.notes.append(f"{uncounted:,} observations without a count were counted as 1.")
    columns = {"count": np.nan_to_num(counts, nan=1), "frame": np.array(STILL)}
    if probability := table.find("classificationProbability"):
        columns["confidence"] = bounded(table, probability, 0, 1)
    if collector.corners and all(map(table.find, _BOX)):
        left, top, width, height = (table.numbers(table.require(name)) for name in _BOX)
        columns |= {"left": left, "top": top, "right": left + width, "bottom": top + height}
    taxon = table.text(table.require("scientificName")).fillna("unknown").where(animal)
    # The rows of a video file may describe different moments of it.
    clip = table.text(table.require("mediaID")) + " " + optional_text(table, "eventStart")
    collector.add_batch(
        deployment, taxon, clip=clip, stage=optional_text(table, "lifeStage"), **columns
    )


def _add_places(table: Table, collector: Collector) -> set[str]:
    places = pd.DataFrame({"video": table.text(table.require("deploymentID"))})
    for name in ("longitude", "latitude"):
        places[name] = table.numbers(table.require(name))
    collector.deployments.append(places.dropna(subset="video").sort_values("video"))
    return set(places["video"].dropna())
