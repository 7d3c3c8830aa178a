"""The table of all videos that were made: where, and whether each could be counted."""

from dataclasses import dataclass, replace

import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.geometry_text import LATITUDES, LONGITUDES
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.video.detections import Detections, video_key
from geotools.video.read.fields import require_filled
from geotools.video.read.table_roles import VIDEOS
from geotools.video.spec import VideoMaxn

_SUCCESS = ("successful_count", "successful", "processed")


@dataclass(frozen=True)
class Deployments:
    """A row for each video, and under the same order its name and whether it was processed.

    ``unlisted`` names the videos of the detections that the user's table lacked.
    """

    table: Table
    processed: pd.Series
    unlisted: list[str]


def read_deployments(source: Source, found: Detections, options: VideoMaxn) -> Deployments:
    """Join a table of deployments to the videos of the detections.

    A video that only the table has is empty, unless the format would have listed it.
    """
    table = read_table(source, "the deployments")
    column = table.find(options.video_field or "video") or table.require(
        *VIDEOS, "file", "file_name", option="--video-field"
    )
    names = _names(table, column, found.videos.index)
    unlisted = sorted(set(found.videos.index) - set(names))
    silent = names[~names.isin(found.videos.index)]
    if unlisted and len(silent):
        raise InputError(
            f"{table.name} lacks the videos {listing(unlisted, 3)}, and the detections lack "
            f"{listing(silent, 3)}, so the names may not match. Give every video a row, under its "
            "name in the detections."
        )
    processed = found.videos["processed"].reindex(
        [*names, *unlisted], fill_value=not found.lists_empty
    )
    if success := table.find(*_SUCCESS):
        processed[names[~table.flags(success).fillna(False)].to_numpy()] = False
    if _has_places(table, options):
        from geotools.gis.layers import locate

        table = locate(table, options)
    frame = table.frame.reset_index(drop=True).reindex(range(len(processed)))
    if column.casefold() == "video":
        frame = frame.drop(columns=column)
    return Deployments(replace(table, frame=frame, row_numbers=None), processed, unlisted)


def _names(table: Table, column: str, videos: pd.Index) -> pd.Series:
    """Return each row's video as the detections spell it, if they have it."""
    names = table.text(column)
    require_filled(table, column, names.isna())
    by_key = pd.Series(videos, [video_key(video) for video in videos])
    by_key = by_key[~by_key.index.duplicated(keep=False)]
    names = names.where(names.isin(videos), names.map(video_key).map(by_key)).fillna(names)
    if names.duplicated().any():
        position = int(names.duplicated().argmax())
        raise InputError(
            f"{table.row(position)} repeats the video {names.iloc[position]!r}. Keep one row."
        )
    return names


def _has_places(table: Table, options: VideoMaxn) -> bool:
    in_columns = options.x_field or table.find(*LONGITUDES, *LATITUDES, "easting", "x", "wkt")
    return bool(in_columns or getattr(table.frame, "active_geometry_name", None))
